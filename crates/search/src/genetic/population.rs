//! One population of a genetic algorithm, from generation to generation.

use casewright_random::Rng;

use super::breeder::{Breeder, RateFactors};
use super::orthogonal::Snapshot;
use super::selection::Selector;
use crate::optimiser::{Candidate, Scored};
use crate::problem::Fitness;
use crate::settings::{Genetic, Replacement};
use crate::subproblem::Subproblem;

/// The children of one step of a steady-state population.
const STEADY_CHILDREN: usize = 2;

/// The members of one island, and what is needed to breed their next generation.
pub struct Population<C> {
    settings: Genetic,
    /// The members, best first. While their children are being run, it holds only those that will survive.
    pub members: Vec<Scored<C>>,
    breeder: Breeder,
    /// The best fitness since the last restart.
    best: Fitness,
    /// The children so far. Time is counted in children, so that a generation is as long in a steady state.
    born: u64,
    /// The value of `born` when `best` last improved.
    last_gain: u64,
    /// The better half as it was at the last orthogonal exploration.
    snapshot: Option<Snapshot>,
    /// The value of `born` when that snapshot was taken.
    last_snapshot: u64,
}

impl<C: Candidate> Population<C> {
    pub fn new(settings: Genetic) -> Self {
        Self {
            settings,
            members: Vec::new(),
            breeder: Breeder::new(settings),
            best: Fitness::WORST,
            born: 0,
            last_gain: 0,
            snapshot: None,
            last_snapshot: 0,
        }
    }

    fn size(&self) -> usize {
        self.settings.population as usize
    }

    /// Whether so many generations have passed since `born` was `then`. Zero generations stand for never.
    fn have_passed(&self, generations: u32, then: u64) -> bool {
        generations > 0 && self.born - then >= u64::from(generations) * self.size() as u64
    }

    /// Adds new members, and keeps the best. Newcomers go before their equals, which carries the search
    /// across plateaus.
    pub fn absorb(&mut self, newcomers: impl Iterator<Item = Scored<C>>) {
        self.members.splice(0..0, newcomers);
        self.members.sort_by_key(Scored::rank);
        self.members.truncate(self.size());
        if let Some(best) = self.members.first()
            && best.fitness < self.best
        {
            self.best = best.fitness;
            self.last_gain = self.born;
        }
    }

    /// Adds members from another island, which take the places of the worst.
    pub fn admit(&mut self, migrants: Vec<Scored<C>>) {
        self.members.truncate(self.size() - migrants.len());
        self.absorb(migrants.into_iter());
    }

    /// Adds the candidates of the next step to `next`: a first generation, a restart, explorers or children.
    pub fn breed(&mut self, subproblem: &Subproblem<C>, rng: &mut Rng, next: &mut Vec<C>) {
        if self.members.is_empty() {
            subproblem.add_starts(self.size(), rng, next);
        } else if self.have_passed(self.settings.restart_after, self.last_gain) {
            self.restart(subproblem, rng, next);
        } else if !self.explore_orthogonally(subproblem, next) {
            self.reproduce(subproblem, rng, next);
        }
    }

    /// Replaces all but the elite with random candidates.
    fn restart(&mut self, subproblem: &Subproblem<C>, rng: &mut Rng, next: &mut Vec<C>) {
        self.members.truncate(self.settings.elite as usize);
        next.extend((self.members.len()..self.size()).map(|_| subproblem.random(rng)));
        self.best = self.members.first().map_or(Fitness::WORST, |best| best.fitness);
        self.last_gain = self.born;
    }

    /// Replaces the worse half with orthogonal explorers, if it is time to. Returns whether it did.
    fn explore_orthogonally(&mut self, subproblem: &Subproblem<C>, next: &mut Vec<C>) -> bool {
        let interval = self.settings.orthogonal_interval;
        let is_too_soon = self.snapshot.is_some() && !self.have_passed(interval, self.last_snapshot);
        if interval == 0 || is_too_soon {
            return false;
        }
        let better_half = &self.members[..self.members.len() / 2];
        let earlier = self.snapshot.replace(Snapshot::new(subproblem, better_half));
        self.last_snapshot = self.born;
        let explorers =
            earlier.and_then(|earlier| earlier.explorers(subproblem, better_half)).unwrap_or_default();
        let count = explorers.len();
        self.members.truncate(self.size() - count);
        next.extend(explorers);
        count > 0
    }

    /// Selects parents, adds their children to `next`, and drops the members that do not survive.
    fn reproduce(&mut self, subproblem: &Subproblem<C>, rng: &mut Rng, next: &mut Vec<C>) {
        let members = &self.members;
        let settings = self.settings;
        let before = next.len();
        let energy = |index: usize| subproblem.problem.energy(members[index].fitness);
        let selector = Selector::new(settings, members.len(), energy);
        // Srinivas and Patnaik (1994): the nearer a parent is to the best, the less it is disturbed. The median
        // stands for their mean, which one member that misses the goal's function would swamp.
        let best_energy = energy(0);
        let spread = energy(members.len() / 2) - best_energy;
        let rate_factor = |index: usize| {
            if settings.self_adjusting && spread > 0.0 {
                ((energy(index) - best_energy) / spread).min(1.0)
            } else {
                1.0
            }
        };
        let (survivors, children) = match settings.replacement {
            Replacement::Generational => (settings.elite as usize, self.size() - settings.elite as usize),
            Replacement::SteadyState => (self.size(), STEADY_CHILDREN),
        };
        let mut copies = Vec::new();
        for left in (0..children).rev() {
            let first = selector.pick(rng);
            let second = selector.pick(rng);
            let parents = [&members[first].candidate, &members[second].candidate];
            let factors =
                RateFactors { crossover: rate_factor(first.min(second)), mutation: rate_factor(first) };
            match self.breeder.child_or_copy(subproblem, parents, factors, rng) {
                Some(child) => next.push(child),
                // A generation with nothing to run would end the search.
                None if left == 0 && next.len() == before => {
                    next.push(self.breeder.mutated(subproblem, parents[0], rng))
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
