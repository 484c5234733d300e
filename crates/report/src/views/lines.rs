//! Coverage by line, for the formats that know nothing else. Only lines with a goal are known.

use std::collections::BTreeMap;

use crate::format::{Tally, Unit};

#[derive(Default)]
pub struct Line<'a> {
    pub function: &'a str,
    pub is_run: bool,
    /// Whether each outcome is taken.
    pub branches: Vec<bool>,
}

pub fn lines(unit: &Unit) -> BTreeMap<u32, Line<'_>> {
    let mut lines = BTreeMap::<u32, Line>::new();
    // A path, a flow or an edge that was missed says nothing about whether its line ran.
    let telling =
        unit.goals.iter().filter(|goal| ["function", "statement", "branch"].contains(&&*goal.criterion));
    for goal in telling {
        let line = lines.entry(goal.line).or_default();
        line.function = &goal.function;
        line.is_run |= goal.test.is_some();
        line.branches.extend((goal.criterion == "branch").then_some(goal.test.is_some()));
    }
    lines
}

/// The lines that ran, and the branches that were taken.
pub fn tallies<'a>(lines: impl IntoIterator<Item = &'a Line<'a>>) -> [Tally; 2] {
    let [mut run, mut taken] = [Tally::default(); 2];
    for line in lines {
        run.count(line.is_run);
        line.branches.iter().for_each(|&is_taken| taken.count(is_taken));
    }
    [run, taken]
}
