//! Metaheuristics behind one ask/tell interface. Nothing here knows test cases, C or clocks.

mod climber;
mod guided;
mod random;
mod rng;
mod strategy;

pub use rng::Rng;
pub use strategy::{AlgorithmName, Quest, Strategy};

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
}

/// A space of candidates with many goals, and the archive of the best candidates so far.
pub trait Problem {
    type Candidate: Clone + Send;

    fn random(&self, rng: &mut Rng) -> Self::Candidate;

    /// A variant of one of the candidates that showed new behaviour.
    fn explore(&self, rng: &mut Rng) -> Self::Candidate;

    /// The goals that are not reached, but whose decision is.
    fn open_goals(&self) -> &[Goal];

    /// Higher for an open goal that has had much effort since a candidate last came closer.
    fn staleness(&self, goal: Goal) -> u64;

    /// A variant of the candidate that came closest to an open goal. Counts as effort on it.
    fn approach(&self, goal: Goal, rng: &mut Rng) -> Self::Candidate;

    fn closest(&self, goal: Goal) -> Option<(Self::Candidate, Fitness)>;

    /// How many numbers a candidate holds.
    fn variables(&self, candidate: &Self::Candidate) -> usize;

    /// The candidate with one number moved by `delta` steps, unless that changes nothing.
    fn shifted(&self, candidate: &Self::Candidate, variable: usize, delta: i128) -> Option<Self::Candidate>;
}

pub trait Algorithm<P: Problem>: Send {
    /// Fills the empty `batch` with `count` candidates.
    fn ask(&mut self, problem: &P, rng: &mut Rng, count: usize, batch: &mut Vec<P::Candidate>);

    /// Reports on the last batch; `fitness` scores the candidate at an index for a goal.
    fn tell(&mut self, batch: &[P::Candidate], fitness: &dyn Fn(usize, Goal) -> Fitness);
}

impl Strategy {
    pub fn start<'a, P: Problem + 'a>(&self) -> Box<dyn Algorithm<P> + 'a> {
        match self.algorithm {
            AlgorithmName::Guided => Box::new(guided::Guided::new()),
            AlgorithmName::Random => Box::new(random::Random),
        }
    }
}
