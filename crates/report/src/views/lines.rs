//! Coverage by line, for the formats that know nothing else. Only lines with a goal are known.

use std::collections::BTreeMap;

use crate::format::{Goal, Tally, Unit};

#[derive(Default)]
pub struct Line<'a> {
    pub function: &'a str,
    pub is_run: bool,
    /// Whether each outcome is taken.
    pub branches: Vec<bool>,
}

fn is_label(goal: &Goal) -> bool {
    goal.criterion == "branch"
        && goal.name.contains(" taken")
        && ["case ", "default of "].iter().any(|start| goal.text.starts_with(start))
}

/// As gcov has it, the branches of a `switch` are on its own line, and the line of a label runs when it is entered.
pub fn lines(unit: &Unit) -> BTreeMap<u32, Line<'_>> {
    let mut lines = BTreeMap::<u32, Line>::new();
    // A path, a flow or an edge that was missed says nothing about whether its line ran.
    let telling =
        unit.goals.iter().filter(|goal| ["function", "statement", "branch"].contains(&&*goal.criterion));
    // Reports of the first release do not place a `switch`, so the line before stands for it.
    let mut last_line = 0;
    for goal in telling {
        let is_covered = goal.test.is_some();
        if !is_label(goal) {
            last_line = goal.line;
        }
        let line = lines.entry(goal.switch_line.unwrap_or(last_line)).or_default();
        line.function = &goal.function;
        line.is_run |= is_covered;
        line.branches.extend((goal.criterion == "branch").then_some(is_covered));
        // That a label was never jumped to says nothing if the code before it can run on.
        if is_label(goal) && goal.outcome && (is_covered || !goal.is_fallen_into) {
            let line = lines.entry(goal.line).or_default();
            line.function = &goal.function;
            line.is_run |= is_covered;
        }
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
