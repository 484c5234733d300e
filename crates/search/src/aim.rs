//! A problem as seen by a search for one goal.

use crate::gene::Gene;
use crate::problem::{Fitness, Goal, Problem};
use crate::rng::Rng;

pub struct Aim<'a, C> {
    pub problem: &'a dyn Problem<Candidate = C>,
    /// None where any goal will do.
    pub goal: Option<Goal>,
    /// Whether a search may start from the archive.
    pub is_seeded: bool,
}

#[derive(Clone)]
pub struct Scored<C> {
    pub candidate: C,
    pub fitness: Fitness,
    pub bulk: u32,
}

impl<C> Scored<C> {
    /// Less is better.
    pub fn rank(&self) -> (Fitness, u32) {
        (self.fitness, self.bulk)
    }
}

/// A search for one goal.
pub trait Optimiser<C>: Send {
    /// Takes the `results` of what it proposed last, in their order, and adds to the empty `next`. It has ended
    /// if it adds nothing.
    fn step(&mut self, aim: &Aim<C>, results: &mut Vec<Scored<C>>, rng: &mut Rng, next: &mut Vec<C>);
}

/// What every candidate is.
pub trait Candidate: Clone + Send + Sync + 'static {}

impl<C: Clone + Send + Sync + 'static> Candidate for C {}

impl<'a, C: Candidate> Aim<'a, C> {
    pub fn at(problem: &'a dyn Problem<Candidate = C>, goal: Option<Goal>) -> Self {
        Self { problem, goal, is_seeded: false }
    }

    pub fn random(&self, rng: &mut Rng) -> C {
        self.problem.random(self.goal, rng)
    }

    pub fn mutated(&self, parent: &C, rng: &mut Rng) -> C {
        self.problem.mutated(parent, self.goal, rng)
    }

    pub fn read_genes(&self, candidate: &C, genes: &mut Vec<Gene>) {
        self.problem.read_genes(candidate, self.goal, genes);
    }

    pub fn genes(&self, candidate: &C) -> Vec<Gene> {
        let mut genes = Vec::new();
        self.read_genes(candidate, &mut genes);
        genes
    }

    /// Adds `count` candidates to start from. With seeding, half of them come from the archive's closest. That may
    /// be a dead end, so one search in four does without it.
    pub fn add_starts(&self, count: usize, rng: &mut Rng, starts: &mut Vec<C>) {
        let goal = self.goal.filter(|_| self.is_seeded && !rng.one_in(4));
        let seed = goal.and_then(|goal| self.problem.closest(goal));
        starts.extend((0..count).map(|index| match &seed {
            Some((seed, _)) if index == 0 => seed.clone(),
            Some((seed, _)) if index < count / 2 => self.mutated(seed, rng),
            _ => self.random(rng),
        }));
    }
}

/// Empties the results, and gives the best.
pub fn take_best<C>(results: &mut Vec<Scored<C>>) -> Option<Scored<C>> {
    results.drain(..).min_by_key(Scored::rank)
}
