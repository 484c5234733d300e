//! The genetic algorithm together with another search.

use crate::aim::{Aim, Candidate, Optimiser, Scored};
use crate::genetic::{Breeder, Islands, Selector};
use crate::local::search_from;
use crate::rng::Rng;
use crate::settings::{Genetic, Local, Memetic, Swarm};
use crate::swarm::{Particle, Pull};

/// Juang (2004): in each generation the better half flies as a swarm, and its children replace the other half.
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
    fn step(&mut self, aim: &Aim<C>, results: &mut Vec<Scored<C>>, rng: &mut Rng, next: &mut Vec<C>) {
        let size = self.genetic.population as usize;
        if results.is_empty() {
            return aim.add_starts(size, rng, next);
        }
        let mut results = results.drain(..);
        self.particles.iter_mut().zip(results.by_ref()).for_each(|(particle, at)| particle.land(aim, at));
        self.particles.splice(0..0, results.map(|child| Particle::new(aim, child)));
        self.particles.sort_by_key(|particle| (particle.best, particle.at.bulk));
        self.particles.truncate(size / 2);
        let Some(pull) = Pull::at(self.iteration, self.swarm, &self.particles) else { return };
        self.iteration += 1;
        next.extend(self.particles.iter_mut().map(|particle| particle.fly(aim, &pull, rng)));
        let selector =
            Selector::new(self.genetic, size / 2, |index| aim.problem.energy(self.particles[index].best));
        for _ in size / 2..size {
            let parents =
                [selector.pick(rng), selector.pick(rng)].map(|index| &self.particles[index].at.candidate);
            next.push(self.breeder.child(aim, parents, rng));
        }
    }
}

/// Now and then a local search improves the best member, and the population keeps what it finds.
pub struct MemeticSearch<C> {
    settings: Memetic,
    local: Local,
    islands: Islands<C>,
    /// While the local search has its turn: it, and the runs that it has left.
    search: Option<(Box<dyn Optimiser<C>>, usize)>,
}

impl<C: Candidate> MemeticSearch<C> {
    pub fn new(settings: Memetic, genetic: Genetic, local: Local) -> Self {
        Self { settings, local, islands: Islands::new(genetic), search: None }
    }
}

impl<C: Candidate> Optimiser<C> for MemeticSearch<C> {
    fn step(&mut self, aim: &Aim<C>, results: &mut Vec<Scored<C>>, rng: &mut Rng, next: &mut Vec<C>) {
        if self.search.is_none() {
            self.islands.absorb(results);
            let interval = self.islands.steps_in(self.settings.interval);
            let is_due = self.islands.steps % interval == 1 % interval;
            self.search = self.islands.best().filter(|_| is_due).map(|best| {
                (
                    search_from(self.settings.local, self.local, aim, best.clone(), rng),
                    self.settings.runs as usize,
                )
            });
        }
        if let Some((search, runs_left)) = &mut self.search {
            if let Some((found, best)) =
                results.iter().min_by_key(|found| found.rank()).zip(self.islands.best())
                && found.rank() < best.rank()
            {
                *best = found.clone();
            }
            if *runs_left > 0 {
                search.step(aim, results, rng, next);
                *runs_left = runs_left.saturating_sub(next.len());
            }
        }
        if next.is_empty() {
            self.search = None;
            self.islands.breed(aim, rng, next);
        }
    }
}
