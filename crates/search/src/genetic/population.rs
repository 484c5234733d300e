//! One population of a genetic algorithm, from generation to generation.

use super::breeder::Breeder;
use super::orthogonal::Snapshot;
use super::selection::Selector;
use crate::aim::{Aim, Candidate, Scored};
use crate::problem::Fitness;
use crate::rng::Rng;
use crate::settings::{Genetic, Replacement};

/// The children of one step of a steady-state population.
const STEADY_CHILDREN: usize = 2;

pub struct Population<C> {
    settings: Genetic,
    /// Best first. While children are out, only those that survive.
    pub members: Vec<Scored<C>>,
    breeder: Breeder,
    best: Fitness,
    /// Counted in children, so that a generation is as long in a steady state.
    born: u64,
    last_gain: u64,
    snapshot: Option<(Snapshot, u64)>,
}

impl<C: Candidate> Population<C> {
    pub fn new(settings: Genetic) -> Self {
        let (members, breeder) = (Vec::new(), Breeder::new(settings));
        Self { settings, members, breeder, best: Fitness::WORST, born: 0, last_gain: 0, snapshot: None }
    }

    fn size(&self) -> usize {
        self.settings.population as usize
    }

    /// Whether so many generations have passed since `then`. Zero of them never do.
    fn have_passed(&self, generations: u32, then: u64) -> bool {
        generations > 0 && self.born - then >= u64::from(generations) * self.size() as u64
    }

    /// Newcomers go before their equals, which carries the search across plateaus.
    pub fn absorb(&mut self, newcomers: impl Iterator<Item = Scored<C>>) {
        self.members.splice(0..0, newcomers);
        self.members.sort_by_key(Scored::rank);
        self.members.truncate(self.size());
        if let Some(best) = self.members.first().filter(|best| best.fitness < self.best) {
            (self.best, self.last_gain) = (best.fitness, self.born);
        }
    }

    /// Migrants take the places of the worst.
    pub fn admit(&mut self, migrants: Vec<Scored<C>>) {
        self.members.truncate(self.size() - migrants.len());
        self.absorb(migrants.into_iter());
    }

    pub fn breed(&mut self, aim: &Aim<C>, rng: &mut Rng, next: &mut Vec<C>) {
        if self.members.is_empty() {
            aim.add_starts(self.size(), rng, next);
        } else if self.have_passed(self.settings.restart_after, self.last_gain) {
            self.members.truncate(self.settings.elite as usize);
            next.extend((self.members.len()..self.size()).map(|_| aim.random(rng)));
            self.best = self.members.first().map_or(Fitness::WORST, |best| best.fitness);
            self.last_gain = self.born;
        } else if !self.explore_orthogonally(aim, next) {
            self.reproduce(aim, rng, next);
        }
    }

    /// Gives whether it was time to replace the worse half.
    fn explore_orthogonally(&mut self, aim: &Aim<C>, next: &mut Vec<C>) -> bool {
        let interval = self.settings.orthogonal_interval;
        if interval == 0 || self.snapshot.as_ref().is_some_and(|(_, then)| !self.have_passed(interval, *then))
        {
            return false;
        }
        let (better, before) = (&self.members[..self.members.len() / 2], next.len());
        if let Some((earlier, _)) = self.snapshot.replace((Snapshot::new(aim, better), self.born)) {
            next.extend(earlier.explorers(aim, better).into_iter().flatten());
        }
        self.members.truncate(self.size() - (next.len() - before));
        next.len() > before
    }

    fn reproduce(&mut self, aim: &Aim<C>, rng: &mut Rng, next: &mut Vec<C>) {
        let (members, settings, before) = (&self.members, self.settings, next.len());
        let energy = |index: usize| aim.problem.energy(members[index].fitness);
        let selector = Selector::new(settings, members.len(), energy);
        // Srinivas and Patnaik (1994): the nearer a parent is to the best, the less it is disturbed. The median
        // stands for their mean, which one member that misses the goal's function would swamp.
        let scale = settings.self_adjusting.then(|| (energy(0), energy(members.len() / 2) - energy(0)));
        let vigour = |index: usize| match scale {
            Some((best, spread)) if spread > 0.0 => ((energy(index) - best) / spread).min(1.0),
            _ => 1.0,
        };
        let (survivors, children) = match settings.replacement {
            Replacement::Generational => (settings.elite as usize, self.size() - settings.elite as usize),
            Replacement::SteadyState => (self.size(), STEADY_CHILDREN),
        };
        let mut copies = Vec::new();
        for left in (0..children).rev() {
            let (first, second) = (selector.pick(rng), selector.pick(rng));
            let parents = [&members[first].candidate, &members[second].candidate];
            match self.breeder.child_or_copy(aim, parents, [vigour(first.min(second)), vigour(first)], rng) {
                Some(child) => next.push(child),
                // A generation with nothing to run would end the search.
                None if left == 0 && next.len() == before => {
                    next.push(self.breeder.mutated(aim, parents[0], rng))
                }
                None if settings.replacement == Replacement::Generational => {
                    copies.push(members[first].clone())
                }
                None => {}
            }
        }
        self.members.truncate(survivors);
        self.members.append(&mut copies);
        self.born += children as u64;
    }
}
