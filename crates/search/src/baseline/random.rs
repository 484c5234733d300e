//! Random search.

use casewright_random::Rng;

use crate::problem::{Algorithm, Problem};

/// The algorithm `random`, which draws every candidate anew.
#[derive(Default)]
pub struct Random {
    draws: u64,
}

impl<P: Problem> Algorithm<P> for Random {
    fn ask(&mut self, problem: &P, rng: &mut Rng, count: usize, batch: &mut Vec<P::Candidate>) {
        batch.extend((0..count).map(|_| problem.random(None, rng)));
        self.draws += count as u64;
    }

    fn iterations(&self) -> u64 {
        self.draws
    }
}
