//! The interface of the algorithms that work on one goal at a time. `goal_by_goal` runs them.

use casewright_random::Rng;

use crate::problem::Fitness;
use crate::subproblem::Subproblem;

/// A short name for the bounds that [`Problem::Candidate`](crate::Problem::Candidate) has.
pub trait Candidate: Clone + Send + Sync + 'static {}

impl<C: Clone + Send + Sync + 'static> Candidate for C {}

/// A candidate that has run, with its fitness for one goal.
#[derive(Clone)]
pub struct Scored<C> {
    pub candidate: C,
    pub fitness: Fitness,
    /// How large and slow the candidate is. See [`Scores::bulk`](crate::Scores::bulk).
    pub bulk: u32,
}

impl<C> Scored<C> {
    /// The key that sorts the best candidate first: the closest one, and among those the smallest.
    pub fn rank(&self) -> (Fitness, u32) {
        (self.fitness, self.bulk)
    }
}

/// A search for one goal.
pub trait Optimiser<C>: Send {
    /// Learns from the `results` of the candidates that it proposed last, which come in the same order, and
    /// proposes more by adding them to the empty `next`. The search has ended if it adds nothing.
    fn step(
        &mut self,
        subproblem: &Subproblem<C>,
        results: &mut Vec<Scored<C>>,
        rng: &mut Rng,
        next: &mut Vec<C>,
    );
}

/// Empties `results`, and returns the best of them.
pub fn take_best<C>(results: &mut Vec<Scored<C>>) -> Option<Scored<C>> {
    results.drain(..).min_by_key(Scored::rank)
}
