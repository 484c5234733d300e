//! The default search: many goals at once.
//!
//! A goal opens when its decision is reached, as in DynaMOSA (Panichella et al., 2018), and stalled goals are
//! sampled less, as in MIO (Arcuri, 2018). Each batch mixes variants of the closest candidates, steps of local
//! searches, variants of stepping stones and a few new candidates.

use crate::aim::Aim;
use crate::local::{Climber, Manner};
use crate::problem::{Algorithm, Goal, Problem, Scores};
use crate::rng::Rng;

/// One candidate in this many is a step of a local search.
const CLIMBER_SHARE: usize = 8;

pub struct Guided<C> {
    climbers: Vec<(Goal, Climber<C>)>,
    /// How many climbers have a candidate at the start of the last batch.
    proposed: usize,
    batches: u64,
}

impl<C> Guided<C> {
    pub fn new() -> Self {
        Self { climbers: Vec::new(), proposed: 0, batches: 0 }
    }
}

/// The freshest of three goals drawn at random: stalled goals get less effort, but never none.
fn choose_goal<P: Problem>(problem: &P, rng: &mut Rng) -> Option<Goal> {
    let goals = problem.leads();
    let drawn = [*rng.pick(goals)?, *rng.pick(goals)?, *rng.pick(goals)?];
    drawn.into_iter().min_by_key(|&goal| problem.staleness(goal))
}

fn new_climber<P: Problem>(problem: &P, rng: &mut Rng) -> Option<(Goal, Climber<P::Candidate>)> {
    let goal = choose_goal(problem, rng).filter(|&goal| problem.work_on(goal))?;
    let (start, fitness) = problem.closest(goal)?;
    Some((goal, Climber::new(&Aim::at(problem, Some(goal)), start, fitness, Manner::Hasty, rng)))
}

impl<P: Problem> Algorithm<P> for Guided<P::Candidate> {
    fn ask(&mut self, problem: &P, rng: &mut Rng, count: usize, batch: &mut Vec<P::Candidate>) {
        let slots = count / CLIMBER_SHARE;
        self.climbers.retain_mut(|(goal, climber)| {
            if batch.len() == slots {
                return true;
            }
            let proposal = problem.work_on(*goal).then(|| climber.propose(&Aim::at(problem, Some(*goal))));
            proposal.flatten().map(|candidate| batch.push(candidate)).is_some()
        });
        (self.proposed, self.batches) = (batch.len(), self.batches + 1);
        for _ in self.climbers.len()..slots {
            self.climbers.extend(new_climber(problem, rng));
        }
        while batch.len() < count {
            let candidate = match rng.below(16) {
                0 => problem.random(None, rng),
                1..=8 if let Some(goal) = choose_goal(problem, rng) => problem.approach(goal, rng),
                _ => problem.explore(rng),
            };
            batch.push(candidate);
        }
    }

    fn tell(&mut self, problem: &P, batch: &mut Vec<P::Candidate>, scores: &dyn Scores) {
        let proposals = batch.drain(..).take(self.proposed).enumerate();
        for ((goal, climber), (index, candidate)) in self.climbers.iter_mut().zip(proposals) {
            climber.learn(&Aim::at(problem, Some(*goal)), candidate, scores.fitness(index, *goal));
        }
    }

    fn iterations(&self) -> u64 {
        self.batches
    }
}
