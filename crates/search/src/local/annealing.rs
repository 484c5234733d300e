//! Simulated annealing (Kirkpatrick et al., 1983), with geometric cooling.

use casewright_random::Rng;

use super::neighbourhood::Neighbourhood;
use crate::optimiser::{Candidate, Optimiser, Scored};
use crate::settings::Local;
use crate::subproblem::Subproblem;

/// The lowest temperature. Here the search accepts no loss that a fitness can show, and further cooling would
/// soon make the number subnormal.
const FROZEN: f64 = 1e-20;

/// The algorithm `annealing`.
pub struct Annealing<C> {
    neighbourhood: Neighbourhood<C>,
    temperature: f64,
    cooling: f64,
}

impl<C> Annealing<C> {
    pub fn new(settings: Local, neighbourhood: Neighbourhood<C>) -> Self {
        Self { neighbourhood, temperature: settings.temperature, cooling: settings.cooling }
    }
}

impl<C: Candidate> Optimiser<C> for Annealing<C> {
    fn step(
        &mut self,
        subproblem: &Subproblem<C>,
        results: &mut Vec<Scored<C>>,
        rng: &mut Rng,
        next: &mut Vec<C>,
    ) {
        if let Some(neighbour) = results.pop() {
            let here = &self.neighbourhood.current;
            let loss =
                || subproblem.problem.energy(neighbour.fitness) - subproblem.problem.energy(here.fitness);
            // A neighbour that is only bulkier leads out of no local optimum, so it is never accepted.
            let is_accepted = if neighbour.fitness > here.fitness {
                rng.chance((-loss() / self.temperature).exp())
            } else {
                neighbour.rank() <= here.rank()
            };
            if is_accepted {
                self.neighbourhood.go_to(subproblem, neighbour, self.neighbourhood.moves[0]);
            }
            self.temperature = (self.temperature * self.cooling).max(FROZEN);
        }
        self.neighbourhood.sample(subproblem, 1, rng, next);
    }
}
