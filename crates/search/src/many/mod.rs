//! Searches that work on many goals at once.

mod evolution;
mod mio;
mod whole_suite;

pub use evolution::{Evolution, Variant};
pub use mio::ManyIndependent;
pub use whole_suite::SuiteEvolution;

use crate::problem::{Goal, Problem, Standing};

/// The goals with one of these standings. Minor goals get their turn when there is none.
fn objectives<P: Problem>(problem: &P, standings: &[Standing]) -> Vec<Goal> {
    let with = |standings: &[Standing]| -> Vec<Goal> {
        problem.goals().iter().copied().filter(|&goal| standings.contains(&problem.standing(goal))).collect()
    };
    Some(with(standings)).filter(|goals| !goals.is_empty()).unwrap_or_else(|| with(&[Standing::Minor]))
}

/// Moves up to `count` of a generation's candidates into a batch.
fn send<C>(waiting: &mut Vec<C>, count: usize, batch: &mut Vec<C>) {
    batch.extend(waiting.drain(..count.min(waiting.len())));
}
