//! Mutants of the file as written: finding them, putting them behind a switch, and judging them.

mod equivalence;
mod expressions;
mod find;
mod judge;
mod operators;
mod schemata;
mod text;
mod worker;

use std::ops::{Range, RangeInclusive};

pub use find::find;
pub use judge::Fate;
pub use operators::{Operator, Operators};
use text::{Edit, one_line, patch};

/// Lines of context around a diff.
const CONTEXT: usize = 2;

#[derive(Debug, Clone)]
pub struct MutantInfo {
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

impl MutantInfo {
    /// How settings name it. It holds no position, so it outlasts edits elsewhere.
    pub fn name(&self) -> String {
        if self.after.is_empty() {
            format!("{} -> (deleted)", self.before)
        } else {
            format!("{} -> {}", self.before, self.after)
        }
    }

    /// The bytes of the source that change, and what they become.
    pub fn change(&self, source: &[u8]) -> (Range<usize>, Vec<u8>) {
        let range = self.edits[0].0.start..self.edits[self.edits.len() - 1].0.end;
        (range.clone(), patch(source, range, &self.edits))
    }

    /// The line of a place at or after the start of its range.
    fn line_at(&self, source: &[u8], offset: usize) -> usize {
        self.first_line + source[self.range.start..offset].iter().filter(|&&byte| byte == b'\n').count()
    }

    /// The lines that change.
    pub fn lines(&self, source: &[u8]) -> RangeInclusive<usize> {
        let changed = self.change(source).0;
        self.line_at(source, changed.start)..=self.line_at(source, changed.end)
    }

    /// A hunk of a unified diff.
    pub fn diff(&self, source: &[u8]) -> String {
        let changed = self.change(source).0;
        let is_newline = |byte: &u8| *byte == b'\n';
        let start = source[..changed.start].iter().rposition(is_newline).map_or(0, |at| at + 1);
        let end =
            source[changed.end..].iter().position(is_newline).map_or(source.len(), |at| changed.end + at + 1);
        let patched = patch(source, start..end, &self.edits);
        let [old, new] =
            [&source[start..end], &patched].map(|text| text.split_inclusive(is_newline).collect::<Vec<_>>());
        let mut above: Vec<&[u8]> = source[..start].split_inclusive(is_newline).rev().take(CONTEXT).collect();
        above.reverse();
        let below: Vec<&[u8]> = source[end..].split_inclusive(is_newline).take(CONTEXT).collect();
        let first = self.line_at(source, changed.start) - above.len();
        let shared = above.len() + below.len();
        let mut hunk = format!("@@ -{first},{} +{first},{} @@\n", shared + old.len(), shared + new.len());
        for (mark, lines) in [(' ', above), ('-', old), ('+', new), (' ', below)] {
            for line in lines {
                let ending = if line.ends_with(b"\n") { "" } else { "\n\\ No newline at end of file\n" };
                hunk += &format!("{mark}{}{ending}", String::from_utf8_lossy(line));
            }
        }
        hunk
    }
}

fn shown(code: &[u8]) -> String {
    String::from_utf8_lossy(&one_line(code)).into_owned()
}
