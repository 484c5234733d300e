//! Simulated annealing (Kirkpatrick et al., 1983), with geometric cooling.

use super::walker::Walker;
use crate::aim::{Aim, Candidate, Optimiser, Scored};
use crate::rng::Rng;
use crate::settings::Local;

/// Colder than this it accepts no loss that a fitness can show, and the temperature would soon be subnormal.
const FROZEN: f64 = 1e-20;

pub struct Annealing<C> {
    walker: Walker<C>,
    temperature: f64,
    cooling: f64,
}

impl<C> Annealing<C> {
    pub fn new(settings: Local, walker: Walker<C>) -> Self {
        Self { walker, temperature: settings.temperature, cooling: settings.cooling }
    }
}

impl<C: Candidate> Optimiser<C> for Annealing<C> {
    fn step(&mut self, aim: &Aim<C>, results: &mut Vec<Scored<C>>, rng: &mut Rng, next: &mut Vec<C>) {
        if let Some(neighbour) = results.pop() {
            let here = &self.walker.at;
            let loss = || aim.problem.energy(neighbour.fitness) - aim.problem.energy(here.fitness);
            // A neighbour that is only bulkier is no way out of anything.
            if neighbour.rank() <= here.rank()
                || (neighbour.fitness > here.fitness && rng.chance((-loss() / self.temperature).exp()))
            {
                self.walker.go_to(aim, neighbour, self.walker.moves[0]);
            }
            self.temperature = (self.temperature * self.cooling).max(FROZEN);
        }
        self.walker.sample(aim, 1, rng, next);
    }
}
