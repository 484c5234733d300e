//! Mutants of the file as written: finding them, putting them behind a switch, and proving some equivalent.

mod equivalence;
mod expressions;
mod find;
mod operators;
mod schemata;
mod text;

use std::ops::Range;

use casewright_model::MutantInfo;

pub use equivalence::prove_equivalent;
pub use find::find;
pub use operators::{Operator, Operators};
pub use schemata::{schemata, schemata_with, sensing_schemata, without_invalid};
use text::{Edit, one_line, patch};

/// One change to the file as it is written.
#[derive(Debug, Clone)]
pub struct Mutation {
    pub function: String,
    pub operator: Operator,
    pub line: u32,
    pub column: u32,
    /// The code around the change, on one line, before and after it.
    pub before: String,
    pub after: String,
    /// What the switch chooses between.
    range: Range<usize>,
    first_line: usize,
    edits: Vec<Edit>,
    switch: Switch,
    sensing: Option<Sensing>,
}

/// What is chosen between when a mutant is switched on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Switch {
    Body,
    Jump,
    /// An expression whose value is not used.
    Effect,
    /// A condition, of whose value only the truth matters.
    Truth,
    Value,
}

/// A comparison that can tell how far a run is from infecting a mutant.
#[derive(Debug, Clone, PartialEq)]
struct Sensor {
    range: Range<usize>,
    token: Range<usize>,
    truth: u8,
    /// The suffix of its probe, and the conversion of its operands.
    family: (&'static str, &'static str),
}

#[derive(Debug, Clone)]
struct Sensing {
    sensor: Sensor,
    /// The least and greatest difference of the operands that infects.
    window: [i64; 2],
}

impl Mutation {
    /// How settings name it. It holds no position, so it outlasts edits elsewhere.
    pub fn name(&self) -> String {
        if self.after.is_empty() {
            format!("{} -> (deleted)", self.before)
        } else {
            format!("{} -> {}", self.before, self.after)
        }
    }

    /// The line of a place at or after the start of its range.
    fn line_at(&self, source: &[u8], offset: usize) -> usize {
        self.first_line + source[self.range.start..offset].iter().filter(|&&byte| byte == b'\n').count()
    }

    /// The bytes of the source that change, and what they become.
    fn change(&self, source: &[u8]) -> (Range<usize>, Vec<u8>) {
        let range = self.edits[0].0.start..self.edits[self.edits.len() - 1].0.end;
        (range.clone(), patch(source, range, &self.edits))
    }

    /// The mutant as the catalog has it.
    pub fn describe(&self, source: &[u8]) -> MutantInfo {
        let (bytes, replacement) = self.change(source);
        MutantInfo {
            function: self.function.clone(),
            operator: self.operator.as_str(),
            line: self.line,
            column: self.column,
            name: self.name(),
            replacement,
            lines: self.line_at(source, bytes.start)..=self.line_at(source, bytes.end),
            bytes,
            may_leave_unset: self.operator == Operator::Deletion,
        }
    }
}

fn shown(code: &[u8]) -> String {
    String::from_utf8_lossy(&one_line(code)).into_owned()
}
