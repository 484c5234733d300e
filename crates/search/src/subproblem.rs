//! A problem as seen by a search for one of its goals.

use casewright_random::Rng;

use crate::gene::Gene;
use crate::optimiser::Candidate;
use crate::problem::{Goal, Problem};

/// The archive's closest candidate may be a dead end, so one search in this many starts without it.
const UNSEEDED_SHARE: usize = 4;

/// A problem together with the goal to work toward, so that an algorithm need not pass that goal to each call.
pub struct Subproblem<'a, C> {
    pub problem: &'a dyn Problem<Candidate = C>,
    /// The goal, or none where any goal will do.
    pub goal: Option<Goal>,
    /// Whether a search may start from the archive.
    pub is_seeded: bool,
}

impl<'a, C: Candidate> Subproblem<'a, C> {
    /// A subproblem whose searches do not start from the archive.
    pub fn new(problem: &'a dyn Problem<Candidate = C>, goal: Option<Goal>) -> Self {
        Self { problem, goal, is_seeded: false }
    }

    pub fn random(&self, rng: &mut Rng) -> C {
        self.problem.random(self.goal, rng)
    }

    pub fn mutated(&self, parent: &C, rng: &mut Rng) -> C {
        self.problem.mutated(parent, self.goal, rng)
    }

    /// Replaces `genes` with those of a candidate. Hot loops use it to keep one buffer.
    pub fn read_genes(&self, candidate: &C, genes: &mut Vec<Gene>) {
        self.problem.read_genes(candidate, self.goal, genes);
    }

    pub fn genes(&self, candidate: &C) -> Vec<Gene> {
        let mut genes = Vec::new();
        self.read_genes(candidate, &mut genes);
        genes
    }

    /// Adds `count` candidates for a search to start from. With seeding, half of them are the archive's closest
    /// candidate and mutations of it. The others are random.
    pub fn add_starts(&self, count: usize, rng: &mut Rng, starts: &mut Vec<C>) {
        let seed = self.archived_start(rng);
        for index in 0..count {
            starts.push(match &seed {
                Some(seed) if index == 0 => seed.clone(),
                Some(seed) if index < count / 2 => self.mutated(seed, rng),
                _ => self.random(rng),
            });
        }
    }

    /// The archive's closest candidate, if this search is to start from it.
    fn archived_start(&self, rng: &mut Rng) -> Option<C> {
        let goal = self.goal?;
        if !self.is_seeded || rng.one_in(UNSEEDED_SHARE) {
            return None;
        }
        self.problem.closest(goal).map(|(candidate, _)| candidate)
    }
}
