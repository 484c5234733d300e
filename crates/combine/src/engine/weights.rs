//! Spends the cells that coverage does not need on the levels that the model prefers.

use casewright_random::Rng;

use super::problem::CoveringProblem;
use super::tracker::CoverageTracker;
use crate::{Level, OPEN, Row};

/// Redraws each spare cell in proportion to `weights`, which has one list for each column.
pub fn favour(problem: &CoveringProblem, rows: &[Row], weights: &[Vec<usize>], rng: &mut Rng) -> Vec<Row> {
    let mut tracker = CoverageTracker::new(problem, rows);
    let uneven = |&column: &usize| weights[column].iter().any(|&weight| weight != weights[column][0]);
    for column in (0..problem.width()).filter(uneven) {
        let total: usize = weights[column].iter().sum();
        for row in 0..rows.len() {
            let is_given = problem.given.get(row).is_some_and(|given| given[column] != OPEN);
            if is_given || tracker.losses(row)[column] != 0 {
                continue;
            }
            let mut level = 0;
            let mut draw = rng.below(total);
            while draw >= weights[column][level] {
                draw -= weights[column][level];
                level += 1;
            }
            let mut changed = tracker.table().row(row).to_vec();
            changed[column] = level as Level;
            if problem.checker.holds_at(&changed, column) {
                tracker.set(row, (column, level as Level));
            }
        }
    }
    tracker.table().to_rows()
}
