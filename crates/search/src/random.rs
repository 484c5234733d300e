//! Random search: the baseline that every other algorithm has to beat.

use crate::{Algorithm, Fitness, Goal, Problem, Rng};

pub struct Random;

impl<P: Problem> Algorithm<P> for Random {
    fn ask(&mut self, problem: &P, rng: &mut Rng, count: usize, batch: &mut Vec<P::Candidate>) {
        batch.extend((0..count).map(|_| problem.random(rng)));
    }

    fn tell(&mut self, _: &[P::Candidate], _: &dyn Fn(usize, Goal) -> Fitness) {}
}
