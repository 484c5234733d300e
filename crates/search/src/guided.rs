//! The default search: many goals at once.
//!
//! A goal opens when its decision is reached, as in DynaMOSA (Panichella et al., 2018), and stalled goals are
//! sampled less, as in MIO (Arcuri, 2018). Each batch mixes variants of the closest candidates, steps of local
//! searches, variants of corpus entries (candidates that showed new behaviour) and a few new candidates.

use casewright_random::Rng;

use crate::local::{AlternatingVariable, AvmMode};
use crate::problem::{Algorithm, Goal, Problem, Scores};
use crate::subproblem::Subproblem;

/// One candidate in this many is a step of a local search.
const CLIMBER_SHARE: usize = 8;

/// A local search that is under way for one goal.
struct GoalClimber<C> {
    goal: Goal,
    climber: AlternatingVariable<C>,
}

/// The algorithm `guided`.
pub struct Guided<C> {
    climbers: Vec<GoalClimber<C>>,
    /// How many climbers proposed a candidate for the last batch. Their candidates come first in it.
    proposed: usize,
    batches: u64,
}

impl<C> Guided<C> {
    pub fn new() -> Self {
        Self { climbers: Vec::new(), proposed: 0, batches: 0 }
    }
}

/// The least stale of three goals drawn at random. Stalled goals thus get less effort, but never none.
fn choose_goal<P: Problem>(problem: &P, rng: &mut Rng) -> Option<Goal> {
    let goals = problem.leads();
    let drawn = [*rng.pick(goals)?, *rng.pick(goals)?, *rng.pick(goals)?];
    drawn.into_iter().min_by_key(|&goal| problem.staleness(goal))
}

/// Starts a local search from the closest candidate for some goal.
fn new_climber<P: Problem>(problem: &P, rng: &mut Rng) -> Option<GoalClimber<P::Candidate>> {
    let goal = choose_goal(problem, rng)?;
    if !problem.work_on(goal) {
        return None;
    }
    let (start, fitness) = problem.closest(goal)?;
    let climber =
        AlternatingVariable::new(&Subproblem::new(problem, Some(goal)), start, fitness, AvmMode::Quick, rng);
    Some(GoalClimber { goal, climber })
}

/// A candidate that is no step of a local search. Of sixteen, one is new, eight are variants of the closest
/// candidate for a goal, and seven are variants of corpus entries.
fn sample<P: Problem>(problem: &P, rng: &mut Rng) -> P::Candidate {
    match rng.below(16) {
        0 => problem.random(None, rng),
        1..=8 => match choose_goal(problem, rng) {
            Some(goal) => problem.approach(goal, rng),
            None => problem.explore(rng),
        },
        _ => problem.explore(rng),
    }
}

impl<P: Problem> Algorithm<P> for Guided<P::Candidate> {
    fn ask(&mut self, problem: &P, rng: &mut Rng, count: usize, batch: &mut Vec<P::Candidate>) {
        let slots = count / CLIMBER_SHARE;
        // Each climber that has room proposes a candidate. Those that have ended are dropped.
        self.climbers.retain_mut(|GoalClimber { goal, climber }| {
            if batch.len() == slots {
                return true;
            }
            if problem.work_on(*goal)
                && let Some(candidate) = climber.propose(&Subproblem::new(problem, Some(*goal)))
            {
                batch.push(candidate);
                return true;
            }
            false
        });
        self.proposed = batch.len();
        self.batches += 1;
        for _ in self.climbers.len()..slots {
            self.climbers.extend(new_climber(problem, rng));
        }
        while batch.len() < count {
            batch.push(sample(problem, rng));
        }
    }

    fn tell(&mut self, problem: &P, batch: &mut Vec<P::Candidate>, scores: &dyn Scores) {
        let proposals = batch.drain(..self.proposed).enumerate();
        for (GoalClimber { goal, climber }, (index, candidate)) in self.climbers.iter_mut().zip(proposals) {
            climber.learn(&Subproblem::new(problem, Some(*goal)), candidate, scores.fitness(index, *goal));
        }
    }

    fn iterations(&self) -> u64 {
        self.batches
    }
}
