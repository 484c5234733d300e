//! The looping tests that could check a constant table. Each folds numbers into a checksum.

use std::collections::BTreeSet;

use casewright_subject::{Draft, Statement};

use super::Writer;
use crate::read::syntax::{Function, Node, TypeId, TypeKind};
use crate::worker::mutation::Table;

/// The lengths of loop that are tried besides the table's own: all bytes, and the inputs of an interpolation.
const LOOP_LENGTHS: [u32; 3] = [256, 4096, 65536];
/// So many loops over public functions are tried for one table.
const MAX_LOOPS: usize = 16;

/// A test for a table that still lacks the checksum to expect.
pub struct TableLoop {
    draft: Draft,
    /// The variable that holds the checksum. It is named after the table, so that a failure names the table too.
    checksum: String,
}

impl TableLoop {
    /// The test with its check.
    pub fn expecting(&self, checksum: u64) -> Draft {
        let mut draft = self.draft.clone();
        draft.statements.push(Statement::new(format!("CHECK_UINT({checksum}ull, {});", self.checksum)));
        draft
    }
}

/// How a loop calls a function.
struct Call {
    /// The declaration that the arguments need.
    preparation: Option<String>,
    arguments: Vec<String>,
    /// The greatest value that the input which the loop varies can take.
    greatest: i128,
}

/// The statement that adds a number to a checksum. With an odd factor, no change of one number goes unnoticed.
fn fold(checksum: &str, number: &str) -> String {
    format!("{checksum} = {checksum} * 31 + (unsigned long long){number};")
}

fn looped(counter: &str, count: u32, body: Vec<String>) -> Vec<String> {
    let head = format!("for ({counter} = 0; {counter} < {count}; {counter}++) {{");
    [vec![head], body.into_iter().map(|line| format!("    {line}")).collect(), vec!["}".into()]].concat()
}

impl Writer<'_> {
    /// `name`, or a longer one if the unit has taken it.
    fn free_name(&self, name: &str) -> String {
        let mut name = name.to_string();
        while self.has_name(&name) {
            name.push('_');
        }
        name
    }

    fn counter(&self, depth: usize) -> String {
        self.free_name(&["i", "j", "k"].get(depth).map_or(format!("i{depth}"), |name| name.to_string()))
    }

    fn checksum_of(&self, table: &Table) -> String {
        self.free_name(&format!("checksum_of_{}", table.name))
    }

    /// A test of these `lines`, whose loops are `depth` deep.
    fn table_loop(
        &self,
        table: &Table,
        name: String,
        comment: String,
        depth: usize,
        lines: &[String],
    ) -> TableLoop {
        let checksum = self.checksum_of(table);
        let counters: Vec<String> = (0..depth).map(|level| self.counter(level)).collect();
        let statements = [
            format!("unsigned long long {checksum} = 0;"),
            format!("long {};", counters.join(", ")),
            String::new(),
            lines.join("\n"),
        ];
        let statements: Vec<Statement> = statements.map(Statement::new).into();
        let draft = Draft {
            name: self.free_name(&name),
            section: format!("The table {}", table.full_name()),
            comment,
            is_private: self.names_a_static(&statements),
            statements,
        };
        TableLoop { draft, checksum }
    }

    /// The lines that fold all numbers within `place` into `checksum`. `deepest` is raised to the depth of their loops.
    fn fold_all(
        &self,
        checksum: &str,
        place: &str,
        ty: TypeId,
        depth: usize,
        deepest: &mut usize,
    ) -> Vec<String> {
        let types = &self.unit.code.tree.types;
        match types[ty].kind {
            TypeKind::Array(item, Some(len)) => {
                let counter = self.counter(depth);
                let body = self.fold_all(checksum, &format!("{place}[{counter}]"), item, depth + 1, deepest);
                if body.is_empty() {
                    return body;
                }
                *deepest = (*deepest).max(depth + 1);
                looped(&counter, len, body)
            }
            TypeKind::Record(index) if !types.records[index].is_union => {
                let mut lines = Vec::new();
                for member in &types.records[index].members {
                    if !member.name.is_empty() {
                        let inner = format!("{place}.{}", member.name);
                        lines.extend(self.fold_all(checksum, &inner, member.ty, depth, deepest));
                    } else if member.bit_width.is_none() {
                        lines.extend(self.fold_all(checksum, place, member.ty, depth, deepest));
                    }
                }
                lines
            }
            // The bits of a constant are the same in every build, however large or small it is.
            TypeKind::Float => {
                vec![fold(
                    checksum,
                    &format!("(union {{ double real; unsigned long long bits; }}){{{place}}}.bits"),
                )]
            }
            _ if types.is_number(ty) => vec![fold(checksum, place)],
            _ => Vec::new(),
        }
    }

    /// The test that reads a table itself. There is none for a table within a function.
    pub fn loop_over_entries(&self, table: &Table) -> Option<TableLoop> {
        let mut depth = 0;
        let lines = self.fold_all(&self.checksum_of(table), &table.name, table.ty, 0, &mut depth);
        let name = format!("test_table_{}_keeps_its_entries", table.name);
        let comment = format!("A wrong entry in {} changes this checksum.", table.name);
        (table.owner.is_none() && depth > 0).then(|| self.table_loop(table, name, comment, depth, &lines))
    }

    /// The tested functions with external linkage that lead to a table, the nearest first.
    fn public_readers(&self, table: &Table) -> Vec<&Function> {
        let own = self.unit.code.tree.own_functions();
        let mut readers: Vec<&Function> =
            own.iter().copied().filter(|function| table.readers.contains(&function.name)).collect();
        loop {
            let known: BTreeSet<&str> = readers.iter().map(|reader| reader.name.as_str()).collect();
            let calls_reader = |node: &Node| node.callee().is_some_and(|name| known.contains(name));
            let is_caller = |function: &&Function| {
                !known.contains(function.name.as_str())
                    && function.body.as_ref().is_some_and(|body| body.any(&calls_reader))
            };
            let callers: Vec<&Function> = own.iter().copied().filter(is_caller).collect();
            if callers.is_empty() {
                break;
            }
            readers.extend(callers);
        }
        readers.retain(|reader| {
            !reader.is_static && reader.name != "main" && self.unit.targets.contains(&reader.name)
        });
        readers
    }

    /// The call that gives the loop's counter to the parameter `varied`, and zero to the other numbers. Only functions
    /// of numbers and of one buffer of constant bytes have one.
    fn call_varying(&self, function: &Function, varied: usize) -> Option<Call> {
        let types = &self.unit.code.tree.types;
        let parameters = &function.signature.parameters;
        let counter = self.counter(0);
        let mut call =
            Call { preparation: None, arguments: vec!["0".into(); parameters.len()], greatest: i128::MAX };
        for (index, &ty) in parameters.iter().enumerate() {
            let item = types.pointee(ty).filter(|&item| types.is_byte(item) || types.is_void(item));
            if let Some(item) = item.filter(|&item| index == varied && types[item].is_const) {
                let item = if types.is_void(item) { "unsigned char".into() } else { types.declare(item, "") };
                let input = self.free_name("input");
                // The second byte ends a string.
                call.preparation = Some(format!("const {item} {input}[] = {{({item}){counter}, 0}};"));
                call.arguments[index] = input;
                call.greatest = u8::MAX.into();
                if parameters.get(index + 1).is_some_and(|&next| types.is_int(next)) {
                    call.arguments[index + 1] = "1".into();
                }
            } else if !types.is_number(ty) || !types.is_nameable(ty) {
                return None;
            } else if index == varied {
                call.arguments[index] = format!("({}){counter}", types.declare(ty, ""));
                call.greatest = types.meant_range(ty).map_or(i128::MAX, |[_, greatest]| greatest);
            }
        }
        Some(call)
    }

    /// The tests that may reach all entries of a table through a public function, the likeliest first.
    pub fn loops_over_calls(&self, table: &Table) -> Vec<TableLoop> {
        let types = &self.unit.code.tree.types;
        let TypeKind::Array(_, Some(len)) = types[table.ty].kind else { return Vec::new() };
        let mut loops = Vec::new();
        for function in self.public_readers(table) {
            let result = function.signature.result;
            if !types.is_number(result) {
                continue;
            }
            let varied = 0..function.signature.parameters.len();
            for call in varied.filter_map(|varied| self.call_varying(function, varied)) {
                let mut number = format!("{}({})", function.name, call.arguments.join(", "));
                if types[result].kind == TypeKind::Float {
                    // The last digits of a computed result can differ between compilers.
                    number = format!("(long long)({number} * 1000)");
                }
                let body = Vec::from_iter(
                    call.preparation.into_iter().chain([fold(&self.checksum_of(table), &number)]),
                );
                let limit = u32::try_from(call.greatest.saturating_add(1)).unwrap_or(u32::MAX);
                let counts: BTreeSet<u32> =
                    LOOP_LENGTHS.into_iter().chain([len]).map(|count| count.min(limit)).collect();
                for count in counts {
                    let name = format!("test_{}_reads_table_{}", function.name, table.name);
                    let comment =
                        format!("A wrong entry in {} changes the checksum of these results.", table.name);
                    loops.push(self.table_loop(
                        table,
                        name,
                        comment,
                        1,
                        &looped(&self.counter(0), count, body.clone()),
                    ));
                }
            }
        }
        loops.truncate(MAX_LOOPS);
        loops
    }
}
