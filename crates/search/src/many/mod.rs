//! Searches that work on many goals at once.

mod evolution;
mod mio;
mod whole_suite;

pub use evolution::{Evolution, EvolutionKind};
pub use mio::ManyIndependent;
pub use whole_suite::SuiteEvolution;

use crate::problem::{Goal, Problem, Standing};

/// The goals that have one of these standings. If there is none, the minor goals get their turn.
fn objectives<P: Problem>(problem: &P, standings: &[Standing]) -> Vec<Goal> {
    let with = |standings: &[Standing]| -> Vec<Goal> {
        problem.goals().iter().copied().filter(|&goal| standings.contains(&problem.standing(goal))).collect()
    };
    let goals = with(standings);
    if goals.is_empty() { with(&[Standing::Minor]) } else { goals }
}

/// Moves up to `count` of a generation's candidates into a batch.
fn send<C>(waiting: &mut Vec<C>, count: usize, batch: &mut Vec<C>) {
    batch.extend(waiting.drain(..count.min(waiting.len())));
}
