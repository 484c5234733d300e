//! The statements of one test.

use std::collections::{BTreeMap, BTreeSet};

use casewright_model::{
    Check, MAX_CHECKED_BYTES, OperationId, Reading, Reference, Root, Segment, Shape, Step, Target, TestCase,
    Value,
};
use casewright_subject::Statement;

use super::framework::Claim;
use super::literals;
use super::support::name_in_suite;
use super::values::spell_integer;
use crate::infer::contract::{Form, Lvalue};
use crate::read::names;
use crate::read::syntax::{TypeId, TypeKind};
use crate::worker::Unit;

const KEYWORDS: &str = "auto break case char const continue default do double else enum extern float for goto if inline int long \
    register restrict return short signed sizeof static struct switch typedef union unsigned void volatile while bool true false \
    asm typeof stub_placeholder state memcpy free fclose errno stdin stdout stderr";

#[derive(Clone)]
pub struct Buffer {
    pub name: String,
    /// The pointer to its first item.
    pub start: String,
    pub length: String,
    pub item_size: u32,
}

/// What a finished step left for later ones to name.
struct Written {
    arguments: Vec<String>,
    result: Option<String>,
}

pub struct Body<'a> {
    pub unit: &'a Unit,
    wrapper: Option<(OperationId, &'a str)>,
    test: &'a TestCase,
    checks: &'a [Check],
    lines: Vec<Statement>,
    names: BTreeSet<String>,
    steps: BTreeMap<u8, Written>,
    pub is_reproducer: bool,
    /// By step id and number.
    pub buffers: BTreeMap<(u8, u32), Buffer>,
    pub step_id: u8,
    pub next_buffer: u32,
    /// The buffer that the value just written holds, looking through a cursor.
    pub last_array: Option<Buffer>,
    /// A length refers to the value that is being written, so it cannot be a bare literal.
    pub must_name: bool,
}

impl<'a> Body<'a> {
    /// Each line, with the index of the check that it makes. A reproducer has no `cleanup`.
    pub fn write(
        unit: &'a Unit,
        test: &'a TestCase,
        checks: &'a [Check],
        cleanup: Option<usize>,
    ) -> Vec<Statement> {
        Self::write_through(None, unit, test, checks, cleanup)
    }

    /// With a `wrapper`, calls of its operation go to the function of its name.
    pub fn write_through(
        wrapper: Option<(OperationId, &'a str)>,
        unit: &'a Unit,
        test: &'a TestCase,
        checks: &'a [Check],
        cleanup: Option<usize>,
    ) -> Vec<Statement> {
        let mut body = Self {
            wrapper,
            unit,
            test,
            checks,
            lines: Vec::new(),
            names: BTreeSet::new(),
            steps: BTreeMap::new(),
            is_reproducer: cleanup.is_none(),
            buffers: BTreeMap::new(),
            step_id: 0,
            next_buffer: 0,
            last_array: None,
            must_name: false,
        };
        for (position, step) in test.steps.iter().enumerate() {
            if Some(position) == cleanup {
                body.blank_line();
            }
            (body.step_id, body.next_buffer) = (step.id, 0);
            body.step(position, step, position + 1 == cleanup.unwrap_or(test.steps.len()));
        }
        body.lines
    }

    pub fn declare(&mut self, line: String) {
        self.lines.push(Statement::new(line));
    }

    fn blank_line(&mut self) {
        if self.lines.last().is_some_and(|line| !line.code.is_empty()) {
            self.declare(String::new());
        }
    }

    /// A variable name like `wanted` that hides nothing.
    pub fn claim(&mut self, wanted: &str, otherwise: &str) -> String {
        let wanted = wanted.trim_start_matches('_');
        let stem =
            if wanted.starts_with(|first: char| first.is_ascii_alphabetic()) { wanted } else { otherwise };
        let unit = self.unit;
        let is_free = |name: &String| {
            !self.names.contains(name)
                && !unit.code.tree.own_names.contains(name)
                && !unit.code.macros.contains_key(name)
                && !KEYWORDS.split_whitespace().any(|keyword| keyword == name)
                && !unit.interface.types.all.iter().any(|ty| ty.name.as_ref() == Some(name))
        };
        let name = [stem.to_string()]
            .into_iter()
            .chain((2..).map(|number| format!("{stem}{number}")))
            .find(is_free)
            .unwrap_or_default();
        self.names.insert(name.clone());
        name
    }

    pub fn is_pointed_at(&self, number: u32) -> bool {
        let points_here = |check: &Check| matches!(check.expected, Reading::Pointer(Target::Buffer { step, buffer, .. }) if (step, buffer) == (self.step_id, number));
        self.checks.iter().any(points_here)
    }

    pub fn object(&self, reference: Reference, wanted: TypeId) -> String {
        let (Some(step), Some(written)) =
            (self.test.step_with_id(reference.step), self.steps.get(&reference.step))
        else {
            return "NULL".into();
        };
        let (interface, types) = (&self.unit.interface, &self.unit.interface.types);
        let operation = &self.unit.program.operations[step.operation];
        let product = &operation.products[usize::from(reference.product)];
        let (text, ty) = match product.parameter {
            None => (written.result.clone().unwrap_or_default(), interface.bindings[step.operation].result),
            Some(index) => {
                let (argument, ty) =
                    (&written.arguments[index], interface.typed[operation.parameters[index].domain].ty);
                if product.indirect {
                    (follow(argument, &[Segment::Item(0)]), types.pointee(ty))
                } else {
                    (argument.clone(), Some(ty))
                }
            }
        };
        let (Some(from), Some(to)) = (ty.and_then(|ty| types.pointee(ty)), types.pointee(wanted)) else {
            return text;
        };
        let converts = (types.is_void(from) || types.is_void(to) || types[from].kind == types[to].kind)
            && (types[to].is_const || !types[from].is_const);
        if converts { text } else { format!("({}){text}", types.declare(wanted, "")) }
    }

    fn step(&mut self, position: usize, step: &Step, is_last_call: bool) {
        let unit = self.unit;
        let (operation, binding) =
            (&unit.program.operations[step.operation], &unit.interface.bindings[step.operation]);
        match &binding.form {
            Form::Statement(text) => self.declare(format!("{text};")),
            // A scenario is written as a table.
            Form::Segment => {}
            Form::Answer(answers) | Form::Reads(Lvalue { written: answers, .. }) => {
                let Shape::Pointer(casewright_model::PointerDomain { fresh: Some(fresh), .. }) =
                    unit.program.shape(operation.parameters[0].domain)
                else {
                    return;
                };
                self.next_buffer += 1;
                let len = step.arguments[0].buffer_len().unwrap_or(1) as usize;
                let mut items: Vec<String> = match &step.arguments[0] {
                    Value::Bytes { head, .. } => {
                        (0..len).map(|index| format!("0x{:02X}", head.get(index).unwrap_or(&0))).collect()
                    }
                    list => (0..len)
                        .map(|index| {
                            self.lone_value(
                                fresh.item,
                                list.children().get(index).unwrap_or(&Value::Zero),
                                "answer",
                            )
                        })
                        .collect(),
                };
                // The last answer repeats anyway.
                while matches!(binding.form, Form::Answer(_))
                    && items.len() > 1
                    && items[items.len() - 1] == items[items.len() - 2]
                {
                    items.pop();
                }
                let name = if matches!(binding.form, Form::Reads(_)) { "READS" } else { "ANSWER" };
                self.declare(format!("{name}({answers}, {});", literals::list(&items)));
            }
            Form::Assign { lvalues, object } => {
                let arguments = self.siblings(&operation.parameters, &step.arguments, false);
                for (lvalue, index) in lvalues.iter().zip(usize::from(*object)..) {
                    let target = if *object {
                        follow(&arguments[0], &[Segment::Item(0), Segment::Member(lvalue.written.clone())])
                    } else {
                        lvalue.written.clone()
                    };
                    let (types, ty) =
                        (&unit.interface.types, unit.interface.typed[operation.parameters[index].domain].ty);
                    if let TypeKind::Array(..) = types[ty].kind {
                        let (values, initialiser) = (
                            self.claim(&format!("new_{target}").replace('.', "_"), "values"),
                            &arguments[index],
                        );
                        let initialiser = if initialiser.starts_with('{') { initialiser } else { "{0}" };
                        self.declare(format!("{} = {initialiser};", types.declare(ty, &values)));
                        self.declare(format!(
                            "memcpy({}{target}, {values}, sizeof {target});",
                            if types[ty].is_volatile { "(void *)" } else { "" }
                        ));
                    } else {
                        self.declare(format!("{target} = {};", arguments[index]));
                    }
                }
            }
            Form::Call(name) => {
                let arguments = self.siblings(&operation.parameters, &step.arguments, false);
                if is_last_call {
                    self.blank_line();
                }
                let name = match self.wrapper {
                    Some((operation, wrapper)) if operation == step.operation => wrapper,
                    _ => name_in_suite(name),
                };
                self.call(position, step, format!("{name}({})", literals::list(&arguments)), arguments);
            }
        }
    }

    fn call(&mut self, position: usize, step: &Step, call: String, arguments: Vec<String>) {
        let unit = self.unit;
        let (operation, binding) =
            (&unit.program.operations[step.operation], &unit.interface.bindings[step.operation]);
        let checks: Vec<(usize, &Check)> =
            self.checks.iter().enumerate().filter(|(_, check)| check.position == position).collect();
        let root = |check: &Check| operation.observables[check.observable].path.root;
        let of_result: Vec<&Check> =
            checks.iter().map(|(_, check)| *check).filter(|check| root(check) == Root::Result).collect();
        let mut is_used =
            self.checks.iter().any(|check| check.expected == Reading::Pointer(Target::ResultOf(step.id)));
        for later in &self.test.steps[position + 1..] {
            later.for_each_reference(|reference| {
                is_used |= reference.step == step.id
                    && operation.products[usize::from(reference.product)].parameter.is_none()
            });
        }
        let is_direct = |check: &Check| operation.observables[check.observable].path.segments.is_empty();
        let is_inline = !is_used && matches!(of_result[..], [only] if is_direct(only));
        let is_kept = binding.result.is_some() && !is_inline && (is_used || !of_result.is_empty());
        let is_left = checks.iter().any(|(_, check)| root(check) == Root::Exit);

        let turns = step.repeat - u32::from(is_inline || is_kept);
        let mut statement = format!("{call};");
        if turns > 1 {
            let counter = self.claim("i", "");
            self.declare(format!("int {counter};"));
            statement = format!("for ({counter} = 0; {counter} < {turns}; {counter}++)\n    {statement}");
        }
        if is_left {
            let inner = statement.replace('\n', "\n    ");
            self.declare(format!("if (setjmp(way_out) == 0) {{\n    {inner}\n    {}\n}}", Claim::Unreached));
        } else if turns > 0 {
            self.declare(statement);
        }
        let mut result = is_inline.then(|| call.clone());
        if let Some(ty) = binding.result.filter(|_| is_kept && !is_left) {
            let name = self.result_name(step, ty, is_used);
            self.declare(format!("{} = {call};", unit.interface.types.declare(ty, &name)));
            result = Some(name);
        }
        self.steps.insert(step.id, Written { arguments, result });
        for (index, check) in checks {
            if let Some(claim) = self.claim_of(step, check) {
                self.lines.push(Statement { code: claim.to_string(), check: Some(index) });
            }
        }
    }

    /// An object is named as the next call names it.
    fn result_name(&mut self, step: &Step, ty: TypeId, is_used: bool) -> String {
        let program = &self.unit.program;
        let uses = self.test.steps.iter().filter(|later| {
            program.operations[later.operation].releases.is_none()
                && !program.operations[later.operation].name.is_empty()
        });
        let mut uses = uses
            .flat_map(|later| program.operations[later.operation].parameters.iter().zip(&later.arguments));
        let parameter = uses
            .find(|(_, argument)| matches!(argument, Value::Object(reference) if reference.step == step.id));
        let types = &self.unit.interface.types;
        let by_type = types
            .pointee(ty)
            .and_then(|item| types[item].name.as_deref().filter(|_| is_used && types.record(item).is_some()));
        let by_type =
            by_type.map(|name| names::identifier(name.trim_start_matches("struct ").trim_end_matches("_t")));
        self.claim(
            &parameter
                .map(|(field, _)| field.name.clone())
                .or(by_type.filter(|_| self.test.steps.len() > 2))
                .unwrap_or_default(),
            "result",
        )
    }

    fn claim_of(&mut self, step: &Step, check: &Check) -> Option<Claim> {
        let unit = self.unit;
        let types = &unit.interface.types;
        let watched = &unit.interface.bindings[step.operation].watched[check.observable];
        let written = &self.steps[&step.id];
        let path = &unit.program.operations[step.operation].observables[check.observable].path;
        let actual = match path.root {
            Root::Exit => return None,
            Root::Result => follow(written.result.as_ref()?, &path.segments),
            Root::Parameter(index) => {
                let (argument, is_array) = (
                    &written.arguments[index],
                    step.arguments[index].buffer_len().is_some_and(|len| len > 1),
                );
                let declared =
                    unit.interface.typed[unit.program.operations[step.operation].parameters[index].domain].ty;
                match path.segments.as_slice() {
                    [Segment::Item(0), rest @ ..] if is_array => follow(&format!("{argument}[0]"), rest),
                    // The object may be held as a `void *`.
                    path if self.is_untyped(&step.arguments[index]) => {
                        follow(&format!("({}){argument}", types.declare(declared, "")), path)
                    }
                    path => follow(argument, path),
                }
            }
            Root::State => follow("", &path.segments),
        };
        Some(match &check.expected {
            Reading::Missing => return None,
            Reading::Int(value) => {
                let expected = spell_integer(unit, watched.ty, watched.holder.as_ref(), *value, false);
                let is_wide = types[watched.ty].size == 8 && types.signedness(watched.ty) == Some(false);
                if is_wide { Claim::Unsigned(expected, actual) } else { Claim::Int(expected, actual) }
            }
            Reading::Float(value) if value.is_nan() => Claim::Holds(format!("isnan({actual})")),
            Reading::Float(value) => Claim::Float(
                literals::float(*value, types[watched.ty].size == 4),
                actual,
                types[watched.ty].size == 4,
            ),
            Reading::Text(text) => Claim::Text(literals::string(text), actual),
            Reading::Bytes(bytes) => {
                let used = bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
                if types.is_char(watched.ty)
                    && used < bytes.len()
                    && used <= MAX_CHECKED_BYTES
                    && check.min_bytes <= used + 1
                    && !bytes[..used].contains(&0)
                {
                    return Some(Claim::Text(literals::string(&bytes[..used]), actual));
                }
                let shown = &bytes[..if bytes.len() <= 4 {
                    bytes.len()
                } else {
                    used.max(check.min_bytes).clamp(1, MAX_CHECKED_BYTES)
                }];
                Claim::Bytes(
                    if literals::is_mostly_text(shown) {
                        literals::string(shown)
                    } else {
                        literals::hex_string(shown)
                    },
                    actual,
                    shown.len(),
                )
            }
            Reading::Pointer(Target::Null) => Claim::Null(actual),
            Reading::Pointer(target) => match self.pointer(*target) {
                Some(expected) if expected != actual => Claim::Pointer(expected, actual),
                _ => Claim::NotNull(actual),
            },
        })
    }

    fn is_untyped(&self, argument: &Value) -> bool {
        let Value::Object(reference) = argument else { return false };
        let result = self
            .test
            .step_with_id(reference.step)
            .and_then(|step| self.unit.interface.bindings[step.operation].result);
        result.is_some_and(|ty| self.unit.interface.types.is_void_pointer(ty))
    }

    fn pointer(&self, target: Target) -> Option<String> {
        match target {
            Target::ResultOf(step) => self.steps.get(&step)?.result.clone(),
            Target::Buffer { step, buffer, offset } => {
                let Buffer { start, item_size, .. } = self.buffers.get(&(step, buffer))?;
                match offset {
                    0 => Some(start.clone()),
                    _ if offset % item_size == 0 => Some(format!("{start} + {}", offset / item_size)),
                    _ => None,
                }
            }
            Target::Null | Target::Elsewhere => None,
        }
    }
}

/// The expression that a path leads to from `start`, as a person would write it.
pub fn follow(start: &str, path: &[Segment]) -> String {
    let mut text = start.to_string();
    let grouped = |text: &str| {
        if text.starts_with(['(', '*']) || (text.contains(" + ") && !text.ends_with(')')) {
            format!("({text})")
        } else {
            text.to_string()
        }
    };
    let mut path = path.iter().filter(|access| **access != Segment::Member(String::new())).peekable();
    let mut is_array = false;
    while let Some(access) = path.next() {
        text = match (access, path.peek()) {
            (Segment::Named(name), _) => name.clone(),
            (Segment::Member(member), _) => format!("{}.{member}", grouped(&text)),
            (Segment::Item(0), _) if text.starts_with('&') => text[1..].to_string(),
            (Segment::Item(0), Some(Segment::Member(member))) if !is_array => {
                path.next();
                format!("{}->{member}", grouped(&text))
            }
            (Segment::Item(index), _) => format!("{}[{index}]", grouped(&text)),
        };
        is_array = matches!(access, Segment::Named(_));
    }
    text
}
