//! What an algorithm knows of a problem, and the ask/tell interface that every algorithm has.

use crate::gene::Gene;
use crate::rng::Rng;

/// The number of a goal within its problem.
pub type Goal = u32;

/// How far a candidate is from a goal. Less is better, and zero reaches it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fitness {
    /// The decisions that lie between where the candidate turned away and the goal.
    pub approach: u32,
    /// How far that decision was from going the other way.
    pub distance: u64,
}

impl Fitness {
    pub const REACHED: Self = Self { approach: 0, distance: 0 };
    pub const WORST: Self = Self { approach: u32::MAX, distance: u64::MAX };

    /// One number in the same order. Distances span 64 bits, so it takes their logarithm: `d / (d + 1)` is flat
    /// for all but the least.
    pub fn energy(self) -> f64 {
        const ABOVE_ANY_DISTANCE: f64 = 45.0;
        f64::from(self.approach) * ABOVE_ANY_DISTANCE + (self.distance as f64).ln_1p()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    /// It is not reached, but its decision is.
    Open,
    /// Nothing has reached its decision.
    Remote,
    /// It is open, but no criterion counts it.
    Minor,
    /// It is reached, or of no use yet.
    Idle,
}

impl Standing {
    pub const MINOR_DISCOUNT: u64 = 6;

    /// How many times less effort it deserves than an open goal.
    pub(crate) fn discount(self) -> Option<u64> {
        match self {
            Self::Open => Some(1),
            Self::Minor => Some(Self::MINOR_DISCOUNT),
            Self::Remote => Some(16),
            Self::Idle => None,
        }
    }
}

/// A space of candidates with many goals, and the archive of the best candidates so far.
///
/// Where a method takes a goal to work `toward`, the problem may leave alone what cannot affect that goal.
pub trait Problem {
    type Candidate: Clone + Send + Sync + 'static;

    /// In ascending order. Some may have become idle.
    fn goals(&self) -> &[Goal];

    fn standing(&self, goal: Goal) -> Standing;

    /// A fitness as one number, in which a difference of 0.7 is about twice as bad.
    fn energy(&self, fitness: Fitness) -> f64 {
        fitness.energy()
    }

    fn random(&self, toward: Option<Goal>, rng: &mut Rng) -> Self::Candidate;

    /// A variant that may differ in structure as well as in numbers.
    fn mutated(&self, parent: &Self::Candidate, toward: Option<Goal>, rng: &mut Rng) -> Self::Candidate;

    /// The start of one candidate and the end of another.
    fn spliced(&self, first: &Self::Candidate, second: &Self::Candidate, rng: &mut Rng) -> Self::Candidate;

    /// Replaces `genes` with the numbers of a candidate that can vary.
    fn read_genes(&self, candidate: &Self::Candidate, toward: Option<Goal>, genes: &mut Vec<Gene>);

    /// The candidate with new values for some of its genes, which keep their order.
    fn with_genes(&self, candidate: &Self::Candidate, genes: &[Gene]) -> Self::Candidate;

    /// For each table of boundary values, how many values each of its columns has.
    fn tables(&self) -> Vec<Vec<usize>>;

    fn row(&self, table: usize, row: &[usize], rng: &mut Rng) -> Self::Candidate;

    /// The archive's candidate for a goal that is not reached.
    fn closest(&self, goal: Goal) -> Option<(Self::Candidate, Fitness)>;

    /// The goals for which the archive holds a lead.
    fn leads(&self) -> &[Goal];

    /// Higher for a lead that has had much effort since a candidate last came closer.
    fn staleness(&self, goal: Goal) -> u64;

    /// Counts a run as effort on a goal. False if [`Self::closest`] has nothing for it any more.
    fn work_on(&self, goal: Goal) -> bool;

    /// A variant of a goal's lead. Counts as effort on it.
    fn approach(&self, goal: Goal, rng: &mut Rng) -> Self::Candidate;

    /// A variant of one of the candidates that showed new behaviour.
    fn explore(&self, rng: &mut Rng) -> Self::Candidate;
}

/// What the runs of a batch showed. A candidate is known by its index.
pub trait Scores {
    fn fitness(&self, index: usize, goal: Goal) -> Fitness;

    /// Replaces `all` with the fitness for each of many goals.
    fn fitnesses(&self, index: usize, goals: &[Goal], all: &mut Vec<Fitness>) {
        all.clear();
        all.extend(goals.iter().map(|&goal| self.fitness(index, goal)));
    }

    /// How large and slow the candidate is, roughly. It breaks ties, or candidates would only ever grow.
    fn bulk(&self, index: usize) -> u32;
}

pub trait Algorithm<P: Problem>: Send {
    /// Puts up to `count` candidates into the empty `batch`. It stays empty only if none is left to try.
    fn ask(&mut self, problem: &P, rng: &mut Rng, count: usize, batch: &mut Vec<P::Candidate>);

    /// Reports on the last batch, from which the algorithm may take candidates.
    fn tell(&mut self, _problem: &P, _batch: &mut Vec<P::Candidate>, _scores: &dyn Scores) {}

    /// Its generations or moves so far.
    fn iterations(&self) -> u64;
}
