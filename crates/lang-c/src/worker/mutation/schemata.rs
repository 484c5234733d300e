//! The file as written with all its mutants behind a switch, so that any compiler builds them at once.
//!
//! This is known as mutant schemata (Untch, Offutt and Harrold, 1993).

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::process::Command;

use casewright_subject::{Error, Result};

use super::text::{one_line, patch, start_of_text};
use super::{Mutation, Sensing, Sensor, Switch, Table, tables_in};
use crate::read::Code;
use crate::read::syntax::{Node, Tree};
use crate::read::tools::{excerpt, run};

/// Each round drops the mutants on the lines that the compiler refuses.
const MAX_ROUNDS: usize = 4;
const SENSING_PROBES: &str = include_str!("../../../support/sensing.h");
/// What a table has in place of `const` if a header may declare it so. No compiler folds the reads of a weak table.
const WRITABLE_CONST: &str = "const __attribute__((weak,section(\".data.cw_tables\")))";

/// Text around a range of the source. Of two with the same range, the one with the lower rank is outside.
struct Wrapper {
    range: Range<usize>,
    /// The kind of switch that it is. A sensor has none, and is innermost.
    rank: Option<Switch>,
    before: Vec<u8>,
    after: &'static str,
}

/// The order of the splices at one offset of the source.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum SpliceOrder {
    /// The ends of wrappers come first, the innermost before the others.
    Closing(Reverse<usize>),
    Operator,
    /// The starts of wrappers come last, the outermost before the others.
    Opening(usize),
}

/// Text that goes into the source at an offset, in place of `removed` bytes.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Splice {
    at: usize,
    order: SpliceOrder,
    removed: usize,
    inserted: Vec<u8>,
}

/// A function's body, and the text that runs in its place while coverage is measured.
pub struct ProbedCopy<'a> {
    pub body: &'a Node,
    pub text: Vec<u8>,
}

/// The changes that turn a source into its schemata.
#[derive(Default)]
struct Schemata {
    /// The declarations that go before the source.
    prologue: String,
    wrappers: Vec<Wrapper>,
    splices: Vec<Splice>,
}

/// A second copy of a function's body, as a statement.
fn body_copy(tree: &Tree, mutant: &Mutation) -> Vec<u8> {
    let body = tree.functions.get(&mutant.function).and_then(|function| function.body.as_ref());
    let labels = body.map(|body| tree.local_labels(body)).unwrap_or_default();
    let copy = patch(&tree.source, mutant.range.clone(), &mutant.edits);
    let line = format!("}}else\n#line {}\n", mutant.first_line);
    [b"{", labels.as_bytes(), &copy, line.as_bytes()].concat()
}

/// The text around a mutant's code that runs the mutated code instead if the expression `switch` holds.
fn wrapper(tree: &Tree, mutant: &Mutation, switch: &str) -> Wrapper {
    let mutated = || one_line(&patch(&tree.source, mutant.range.clone(), &mutant.edits));
    let (open, copy, middle, after) = match mutant.switch {
        Switch::Body => (format!("{{if({switch})"), body_copy(tree, mutant), "", "}"),
        Switch::Jump => (format!("if({switch}){{}}else "), Vec::new(), "", ""),
        Switch::Effect => (format!("({switch}?(void)0:(void)("), Vec::new(), "", "))"),
        Switch::Truth => (format!("({switch}?!!("), mutated(), "):!!(", "))"),
        Switch::Value => (format!("({switch}?("), mutated(), "):(", "))"),
    };
    let before = [open.as_bytes(), &copy, middle.as_bytes()].concat();
    Wrapper { range: mutant.range.clone(), rank: Some(mutant.switch), before, after }
}

impl Schemata {
    /// Puts a copy with probes before a function's own body, unless a macro makes that body.
    fn add_probed_copy(&mut self, tree: &Tree, ProbedCopy { body, text }: &ProbedCopy) {
        if tree.source.get(body.origin.range.start) != Some(&b'{') {
            return;
        }
        let opening = format!("{{if(cw_board()->measures){{{}", tree.local_labels(body));
        let closing = format!("}}else\n#line {}\n", body.origin.line);
        let before = [opening.as_bytes(), text, closing.as_bytes()].concat();
        self.wrappers.push(Wrapper {
            range: body.origin.range.clone(),
            rank: Some(Switch::Body),
            before,
            after: "}",
        });
    }

    /// Turns each comparison that senses mutants into a probe, which gets a table of their windows.
    fn add_sensors(&mut self, mutants: &[Mutation]) {
        let mut sensors: BTreeMap<usize, (&Sensor, String)> = BTreeMap::new();
        for (id, mutant) in mutants.iter().enumerate() {
            let Some(Sensing { sensor, window }) = &mutant.sensing else { continue };
            let [low, high] = window.map(|bound| bound as u64);
            let (_, windows) = sensors.entry(sensor.token.start).or_insert((sensor, String::new()));
            *windows += &format!("{id},(long){low}UL,(long){high}UL,");
        }
        for (at, (Sensor { range, token, truth, family }, windows)) in sensors {
            let cast = family.cast;
            self.prologue += &format!("static const long cw_windows{at}[]={{{windows}-1}};\n");
            let before = format!(" cw_sense_{}(cw_windows{at},{truth},{cast}(", family.metric.suffix());
            self.wrappers.push(Wrapper {
                range: range.clone(),
                rank: None,
                before: before.into(),
                after: "))",
            });
            let inserted = format!("),{cast}(").into();
            self.splices.push(Splice { at, order: SpliceOrder::Operator, removed: token.len(), inserted });
        }
    }

    /// Makes a table writable, and follows it with a copy for each of its mutants. The active mutant's copy is written
    /// over the table, so that it shows through macros and pointers too.
    ///
    /// Gives the call that does that for a table at file scope. Each function that reads the table starts with it.
    fn add_table(&mut self, tree: &Tree, table: &Table, mutants: &[Mutation]) -> Option<String> {
        let Table { name, text, .. } = table;
        let mut replace = |range: Range<usize>, inserted: Vec<u8>| {
            self.splices.push(Splice {
                at: range.start,
                order: SpliceOrder::Operator,
                removed: range.len(),
                inserted,
            });
        };
        replace(text.qualifier.clone(), if table.is_exported { WRITABLE_CONST.into() } else { Vec::new() });

        let mut copies = Vec::new();
        let mut switches = String::new();
        for (id, mutant) in mutants.iter().enumerate().filter(|(_, mutant)| mutant.is_of(table)) {
            copies.extend(format!("static __typeof__({name}) cw_table{id}=").bytes());
            copies.extend(one_line(&patch(&tree.source, text.initialiser.clone(), &mutant.edits)));
            copies.push(b';');
            switches +=
                &format!("if(cw_on({id}))__builtin_memcpy((void*){name},cw_table{id},sizeof {name});");
        }
        if table.owner.is_some() {
            replace(text.end..text.end, [copies, switches.into()].concat());
            return None;
        }
        let head = format!("static void cw_switch_{name}(void)");
        // Other files may read it before any function of this one runs.
        let attribute = if table.is_exported { "__attribute__((constructor))" } else { "" };
        replace(text.end..text.end, [copies, format!("{attribute}{head}{{{switches}}}").into()].concat());
        self.prologue += &format!("{head};\n");
        let call = format!("cw_switch_{name}();");
        let bodies = table.readers.iter().filter_map(|reader| tree.functions.get(reader)?.body.as_ref());
        for body in bodies.filter(|body| tree.source.get(body.origin.range.start) == Some(&b'{')) {
            self.wrappers.push(Wrapper {
                range: body.origin.range.clone(),
                rank: Some(Switch::Body),
                before: format!("{{{call}").into(),
                after: "}",
            });
        }
        Some(call)
    }

    /// Adds the mutants of tables, and gives the calls that switch those at file scope.
    fn add_tables(&mut self, tree: &Tree, mutants: &[Mutation]) -> String {
        tables_in(mutants).into_iter().filter_map(|table| self.add_table(tree, table, mutants)).collect()
    }

    /// Adds the mutants of functions, each behind the switch that `switch_of` names.
    fn add_mutants(
        &mut self,
        tree: &Tree,
        mutants: &[Mutation],
        switch_of: impl Fn(&Mutation) -> &'static str,
    ) {
        for (id, mutant) in mutants.iter().enumerate().filter(|(_, mutant)| mutant.table.is_none()) {
            self.wrappers.push(wrapper(tree, mutant, &format!("{}({id})", switch_of(mutant))));
        }
    }

    /// The mutants of functions with their sensors. The search leaves tables alone.
    fn sensing(tree: &Tree, mutants: &[Mutation]) -> Self {
        let mut schemata = Self { prologue: SENSING_PROBES.into(), ..Self::default() };
        schemata.add_mutants(
            tree,
            mutants,
            |mutant| if mutant.sensing.is_some() { "cw_is" } else { "cw_on" },
        );
        schemata.add_sensors(mutants);
        schemata
    }

    /// The unit's source with all the changes. It keeps the unit's name and the numbers of its lines.
    fn apply(self, code: &Code) -> Vec<u8> {
        let Self { prologue, mut wrappers, mut splices } = self;
        wrappers.sort_by_key(|wrapper| {
            (wrapper.range.start, Reverse(wrapper.range.end), wrapper.rank.is_none(), wrapper.rank)
        });
        for (index, Wrapper { range, before, after, .. }) in wrappers.into_iter().enumerate() {
            let order = SpliceOrder::Closing(Reverse(index));
            splices.push(Splice {
                at: range.start,
                order: SpliceOrder::Opening(index),
                removed: 0,
                inserted: before,
            });
            splices.push(Splice { at: range.end, order, removed: 0, inserted: after.into() });
        }
        splices.sort();

        let source = &code.tree.source;
        let mut text = format!("{prologue}#line 1 \"{}\"\n", code.file.path.display()).into_bytes();
        let mut copied = start_of_text(source);
        for Splice { at, removed, inserted, .. } in splices {
            text.extend_from_slice(&source[copied..at]);
            text.extend(inserted);
            copied = at + removed;
        }
        text.extend_from_slice(&source[copied..]);
        text.push(b'\n');
        text
    }
}

/// The unit with its mutants. What comes before it has to define `cw_on(mutant)`.
///
/// A test may read a table without calling any function, so `cw_switch_tables` has to be called before it.
pub fn schemata(code: &Code, mutants: &[Mutation]) -> Vec<u8> {
    let mut schemata = Schemata::default();
    let calls = schemata.add_tables(&code.tree, mutants);
    schemata.add_mutants(&code.tree, mutants, |_| "cw_on");
    [schemata.apply(code), format!("void cw_switch_tables(void){{{calls}}}\n").into()].concat()
}

/// The unit with its mutants, and with a second body in some functions, which measures their coverage.
pub fn schemata_with(code: &Code, mutants: &[Mutation], copies: &[ProbedCopy]) -> Vec<u8> {
    let mut schemata = Schemata::default();
    schemata.add_tables(&code.tree, mutants);
    for copy in copies {
        schemata.add_probed_copy(&code.tree, copy);
    }
    schemata.add_mutants(&code.tree, mutants, |_| "cw_on");
    schemata.apply(code)
}

/// The unit with its mutants as a worker runs it: its comparisons measure how far a run is from infecting them.
pub fn sensing_schemata(code: &Code, mutants: &[Mutation]) -> Vec<u8> {
    Schemata::sensing(&code.tree, mutants).apply(code)
}

/// clang's messages, if the unit does not compile with these mutants.
pub(super) fn errors_of(code: &Code, mutants: &[Mutation]) -> Result<Option<String>> {
    let copy = code.file.copy_at(code.work.join("schemata.c"));
    let mut schemata = Schemata::sensing(&code.tree, mutants);
    schemata.add_tables(&code.tree, mutants);
    std::fs::write(&copy.path, schemata.apply(code))?;
    let flags = copy.original_flags(&code.prelude, &code.work.join("schemata"))?;
    let mut command = Command::new(&code.toolchain.clang);
    command.args(["-fsyntax-only", "-ferror-limit=0", "-fno-caret-diagnostics"]).args(flags);
    let output = run(command.arg(&copy.path))?;
    Ok((!output.success()).then_some(output.stderr))
}

/// Drops the mutants that do not compile, such as one in a macro's argument that also sizes an array.
pub fn without_invalid(code: &Code, mut mutants: Vec<Mutation>) -> Result<Vec<Mutation>> {
    let prefix = format!("{}:", code.file.path.display());
    for round in 1.. {
        let Some(messages) = errors_of(code, &mutants)? else { break };
        let errors = messages.lines().filter(|line| line.contains("error: "));
        let lines: BTreeSet<usize> =
            errors.filter_map(|line| line.strip_prefix(&prefix)?.split(':').next()?.parse().ok()).collect();
        let source = &code.tree.source;
        let count = mutants.len();
        // A table that is no longer `const` can break a line anywhere, so each table is tried alone.
        if mutants.iter().any(|mutant| mutant.table.is_some()) {
            let (of_tables, others): (Vec<_>, Vec<_>) =
                mutants.into_iter().partition(|mutant| mutant.table.is_some());
            let mut valid = without_invalid(code, others)?;
            for of_table in of_tables.chunk_by(|a, b| a.table.as_deref().is_some_and(|table| b.is_of(table)))
            {
                if errors_of(code, of_table)?.is_none() {
                    valid.extend_from_slice(of_table);
                }
            }
            return Ok(valid);
        }
        mutants.retain(|mutant| {
            let own = mutant.first_line..=mutant.line_at(source, mutant.range.end);
            lines.range(own).next().is_none()
        });
        if round == MAX_ROUNDS || mutants.len() == count {
            return Err(Error::Tool(format!(
                "the mutants of {prefix} do not compile:\n{}",
                excerpt(&messages)
            )));
        }
    }
    Ok(mutants)
}
