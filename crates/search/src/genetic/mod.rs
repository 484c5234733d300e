//! The genetic algorithm for one goal, and the parts that every evolutionary search shares.

mod breeder;
mod orthogonal;
mod population;
mod selection;

pub use breeder::Breeder;
pub use selection::Selector;

use crate::aim::{Aim, Candidate, Optimiser, Scored};
use crate::rng::Rng;
use crate::settings::{Genetic, Replacement};
use population::Population;

/// One population, or several in a ring that pass their best members on.
pub struct Islands<C> {
    settings: Genetic,
    /// Each with the number of candidates that it proposed last.
    islands: Vec<(Population<C>, usize)>,
    /// Generations, or in a steady state pairs of children.
    pub steps: u32,
}

impl<C: Candidate> Islands<C> {
    pub fn new(settings: Genetic) -> Self {
        let islands = (0..settings.islands).map(|_| (Population::new(settings), 0)).collect();
        Self { settings, islands, steps: 0 }
    }

    pub fn steps_in(&self, generations: u32) -> u32 {
        match self.settings.replacement {
            Replacement::Generational => generations,
            Replacement::SteadyState => generations.saturating_mul(self.settings.population.div_ceil(2)),
        }
    }

    pub fn absorb(&mut self, results: &mut Vec<Scored<C>>) {
        let mut results = results.drain(..);
        for (island, proposed) in &mut self.islands {
            island.absorb(results.by_ref().take(*proposed));
        }
        let count = self.islands.len();
        if count > 1 && self.steps.is_multiple_of(self.steps_in(self.settings.migration_interval)) {
            let best = |(island, _): &(Population<C>, _)| {
                Vec::from_iter(island.members.iter().take(self.settings.migrants as usize).cloned())
            };
            for (home, migrants) in Vec::from_iter(self.islands.iter().map(best)).into_iter().enumerate() {
                self.islands[(home + 1) % count].0.admit(migrants);
            }
        }
    }

    pub fn breed(&mut self, aim: &Aim<C>, rng: &mut Rng, next: &mut Vec<C>) {
        for (island, proposed) in &mut self.islands {
            let before = next.len();
            island.breed(aim, rng, next);
            *proposed = next.len() - before;
        }
        self.steps += 1;
    }

    pub fn best(&mut self) -> Option<&mut Scored<C>> {
        self.islands
            .iter_mut()
            .filter_map(|(island, _)| island.members.first_mut())
            .min_by_key(|best| best.rank())
    }
}

impl<C: Candidate> Optimiser<C> for Islands<C> {
    fn step(&mut self, aim: &Aim<C>, results: &mut Vec<Scored<C>>, rng: &mut Rng, next: &mut Vec<C>) {
        self.absorb(results);
        self.breed(aim, rng, next);
    }
}
