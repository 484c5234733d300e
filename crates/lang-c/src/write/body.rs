//! The body of one test while it is being written: its lines so far, and the names and memory that they declare.
//!
//! `values`, `checks` and `steps` add to it, and [`Body::write`] is where they start.

use std::collections::{BTreeMap, BTreeSet};

use casewright_model::{Check, OperationId, Reading, Reference, Segment, Target, TestCase};
use casewright_subject::Statement;

use crate::read::syntax::TypeId;
use crate::worker::Unit;

/// C's keywords, and other names that a test's variable must not hide.
const RESERVED_NAMES: &str = "\
    auto break case char const continue default do double else enum extern float for goto if inline int long \
    register restrict return short signed sizeof static struct switch typedef union unsigned void volatile \
    while bool true false asm typeof stub_placeholder state memcpy free fclose errno stdin stdout stderr";

/// Memory that a test has declared. Its strings are C expressions.
#[derive(Clone)]
pub struct DeclaredBuffer {
    pub name: String,
    /// The pointer to its first item.
    pub start: String,
    /// The number of its items.
    pub length: String,
    pub item_size: u32,
}

/// The C expressions by which later steps and checks name the values of a finished call.
pub struct WrittenCall {
    pub arguments: Vec<String>,
    pub result: Option<String>,
}

/// The body of one test.
pub struct Body<'a> {
    pub unit: &'a Unit,
    pub test: &'a TestCase,
    pub checks: &'a [Check],
    /// The position of the first step that only frees what the test made.
    pub cleanup: usize,
    /// A reproducer's buffers end exactly where their contents do, so that a sanitizer sees an overrun.
    pub is_reproducer: bool,
    /// An operation whose calls go to the function of this name instead.
    pub wrapper: Option<(OperationId, &'a str)>,
    pub lines: Vec<Statement>,
    /// The variables that are declared so far.
    names: BTreeSet<String>,
    /// The calls so far, by the id of their step.
    pub calls: BTreeMap<u8, WrittenCall>,
    /// The buffers so far, by the id of their step and their number within it.
    pub buffers: BTreeMap<(u8, u32), DeclaredBuffer>,
    /// The id of the step that is being written.
    pub step_id: u8,
    /// The number that the next buffer of that step gets.
    pub next_buffer: u32,
    /// The buffer that the value just written holds, looking through a cursor.
    pub last_array: Option<DeclaredBuffer>,
    /// Whether a length refers to the value that is being written, so that it cannot be a bare literal.
    pub must_name: bool,
}

impl<'a> Body<'a> {
    /// The empty body of a test that makes these checks, and whose steps from `cleanup` on only free what it made.
    pub fn new(unit: &'a Unit, test: &'a TestCase, checks: &'a [Check], cleanup: usize) -> Self {
        Self {
            unit,
            test,
            checks,
            cleanup,
            is_reproducer: false,
            wrapper: None,
            lines: Vec::new(),
            names: BTreeSet::new(),
            calls: BTreeMap::new(),
            buffers: BTreeMap::new(),
            step_id: 0,
            next_buffer: 0,
            last_array: None,
            must_name: false,
        }
    }

    /// The empty body of a test that only makes its calls.
    pub fn unchecked(unit: &'a Unit, test: &'a TestCase) -> Self {
        Self::new(unit, test, &[], test.steps.len())
    }

    /// The empty body of a test that shows a fault.
    pub fn reproducer(unit: &'a Unit, test: &'a TestCase) -> Self {
        Self { is_reproducer: true, ..Self::unchecked(unit, test) }
    }

    /// Sends the calls of an operation to the function `wrapper`.
    pub fn calling(self, operation: OperationId, wrapper: &'a str) -> Self {
        Self { wrapper: Some((operation, wrapper)), ..self }
    }

    pub fn add_line(&mut self, line: String) {
        self.lines.push(Statement::new(line));
    }

    /// Adds an empty line, unless the body starts here or has one already.
    pub fn blank_line(&mut self) {
        if self.lines.last().is_some_and(|line| !line.code.is_empty()) {
            self.add_line(String::new());
        }
    }

    /// Takes a name for a variable that is like `wanted` and hides nothing. If `wanted` is no name, it is like
    /// `otherwise`.
    pub fn free_name(&mut self, wanted: &str, otherwise: &str) -> String {
        let wanted = wanted.trim_start_matches('_');
        let stem =
            if wanted.starts_with(|first: char| first.is_ascii_alphabetic()) { wanted } else { otherwise };
        let unit = self.unit;
        let is_free = |name: &String| {
            !self.names.contains(name)
                && !unit.code.tree.own_names.contains(name)
                && !unit.code.macros.contains_key(name)
                && !RESERVED_NAMES.split_whitespace().any(|keyword| keyword == name)
                && !unit.interface.types.all.iter().any(|ty| ty.name.as_ref() == Some(name))
        };
        let name = super::variable_names::variable_names(stem, &self.names).find(is_free).unwrap_or_default();
        self.names.insert(name.clone());
        name
    }

    /// Whether a check expects a pointer into this buffer of the current step.
    pub fn is_pointed_at(&self, number: u32) -> bool {
        let points_here = |check: &Check| match check.expected {
            Reading::Pointer(Target::Buffer { step, buffer, .. }) => step == self.step_id && buffer == number,
            _ => false,
        };
        self.checks.iter().any(points_here)
    }

    /// The expression for an object that an earlier step made, with a cast if C would not convert it to `wanted`.
    pub fn object(&self, reference: Reference, wanted: TypeId) -> String {
        let Some(step) = self.test.step_with_id(reference.step) else { return "NULL".into() };
        let Some(written) = self.calls.get(&reference.step) else { return "NULL".into() };
        let interface = &self.unit.interface;
        let types = &interface.types;
        let operation = &self.unit.program.operations[step.operation];
        let product = &operation.products[usize::from(reference.product)];
        let (text, ty) = match product.parameter {
            None => (written.result.clone().unwrap_or_default(), interface.bindings[step.operation].result),
            Some(index) => {
                let argument = &written.arguments[index];
                let ty = interface.typed[operation.parameters[index].domain].ty;
                if product.indirect {
                    (follow(argument, &[Segment::Item(0)]), types.pointee(ty))
                } else {
                    (argument.clone(), Some(ty))
                }
            }
        };
        if product.parameter.is_none() && ty.is_some_and(|ty| types.record(ty).is_some()) {
            return format!("&{text}");
        }
        let Some(from) = ty.and_then(|ty| types.pointee(ty)) else { return text };
        let Some(to) = types.pointee(wanted) else { return text };
        let converts = (types.is_void(from) || types.is_void(to) || types[from].kind == types[to].kind)
            && (types[to].is_const || !types[from].is_const);
        if converts { text } else { format!("({}){text}", types.declare(wanted, "")) }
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
    let mut path = path.iter().filter(|segment| **segment != Segment::Member(String::new())).peekable();
    let mut is_array = false;
    while let Some(segment) = path.next() {
        text = match (segment, path.peek()) {
            (Segment::Named(name), _) => name.clone(),
            (Segment::Member(member), _) => format!("{}.{member}", grouped(&text)),
            (Segment::Item(0), _) if text.starts_with('&') => text[1..].to_string(),
            (Segment::Item(0), Some(Segment::Member(member))) if !is_array => {
                path.next();
                format!("{}->{member}", grouped(&text))
            }
            (Segment::Item(index), _) => format!("{}[{index}]", grouped(&text)),
        };
        is_array = matches!(segment, Segment::Named(_));
    }
    text
}
