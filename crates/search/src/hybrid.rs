//! The genetic algorithm together with another search.

use casewright_random::Rng;

use crate::genetic::{Breeder, Islands, Selector};
use crate::local::search_from;
use crate::optimiser::{Candidate, Optimiser, Scored};
use crate::settings::{Genetic, Local, Memetic, Swarm};
use crate::subproblem::Subproblem;
use crate::swarm::{Particle, Pull};

/// The algorithm `genetic-swarm` (Juang, 2004). In each generation the better half flies as a swarm, and its
/// children replace the other half.
pub struct BreedingSwarm<C> {
    genetic: Genetic,
    swarm: Swarm,
    breeder: Breeder,
    particles: Vec<Particle<C>>,
    iteration: u32,
}

impl<C> BreedingSwarm<C> {
    pub fn new(genetic: Genetic, swarm: Swarm) -> Self {
        Self { genetic, swarm, breeder: Breeder::new(genetic), particles: Vec::new(), iteration: 0 }
    }
}

impl<C: Candidate> Optimiser<C> for BreedingSwarm<C> {
    fn step(
        &mut self,
        subproblem: &Subproblem<C>,
        results: &mut Vec<Scored<C>>,
        rng: &mut Rng,
        next: &mut Vec<C>,
    ) {
        let size = self.genetic.population as usize;
        if results.is_empty() {
            return subproblem.add_starts(size, rng, next);
        }
        let mut results = results.drain(..);
        for (particle, at) in self.particles.iter_mut().zip(results.by_ref()) {
            particle.land(subproblem, at);
        }
        self.particles.splice(0..0, results.map(|child| Particle::new(subproblem, child)));
        self.particles.sort_by_key(|particle| (particle.best, particle.at.bulk));
        self.particles.truncate(size / 2);
        let Some(pull) = Pull::at(self.iteration, self.swarm, &self.particles) else { return };
        self.iteration += 1;
        next.extend(self.particles.iter_mut().map(|particle| particle.fly(subproblem, &pull, rng)));
        let selector = Selector::new(self.genetic, size / 2, |index| {
            subproblem.problem.energy(self.particles[index].best)
        });
        for _ in size / 2..size {
            let parents =
                [selector.pick(rng), selector.pick(rng)].map(|index| &self.particles[index].at.candidate);
            next.push(self.breeder.child(subproblem, parents, rng));
        }
    }
}

/// The algorithm `memetic`. Now and then a local search improves the best member, and the population keeps
/// what it finds.
pub struct MemeticSearch<C> {
    settings: Memetic,
    local: Local,
    islands: Islands<C>,
    /// The local search, while it has its turn.
    turn: Option<LocalTurn<C>>,
}

/// One turn of the local search within a memetic search.
struct LocalTurn<C> {
    search: Box<dyn Optimiser<C>>,
    runs_left: usize,
}

impl<C: Candidate> MemeticSearch<C> {
    pub fn new(settings: Memetic, genetic: Genetic, local: Local) -> Self {
        Self { settings, local, islands: Islands::new(genetic), turn: None }
    }

    /// Starts a local search from the best member, if one is due after this generation.
    fn start_turn(&mut self, subproblem: &Subproblem<C>, rng: &mut Rng) -> Option<LocalTurn<C>> {
        let interval = self.islands.steps_in(self.settings.interval);
        // The first turn comes after the first step.
        if self.islands.steps % interval != 1 % interval {
            return None;
        }
        let best = self.islands.best()?.clone();
        let search = search_from(self.settings.local, self.local, subproblem, best, rng);
        Some(LocalTurn { search, runs_left: self.settings.runs as usize })
    }
}

impl<C: Candidate> Optimiser<C> for MemeticSearch<C> {
    fn step(
        &mut self,
        subproblem: &Subproblem<C>,
        results: &mut Vec<Scored<C>>,
        rng: &mut Rng,
        next: &mut Vec<C>,
    ) {
        if self.turn.is_none() {
            self.islands.absorb(results);
            self.turn = self.start_turn(subproblem, rng);
        }
        if let Some(LocalTurn { search, runs_left }) = &mut self.turn {
            if let Some(found) = results.iter().min_by_key(|found| found.rank())
                && let Some(best) = self.islands.best()
                && found.rank() < best.rank()
            {
                *best = found.clone();
            }
            if *runs_left > 0 {
                search.step(subproblem, results, rng, next);
                *runs_left = runs_left.saturating_sub(next.len());
            }
        }
        if next.is_empty() {
            self.turn = None;
            self.islands.breed(subproblem, rng, next);
        }
    }
}
