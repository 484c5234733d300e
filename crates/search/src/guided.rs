//! The default search: many goals at once.
//!
//! A goal opens when its decision is reached, as in DynaMOSA (Panichella et al., 2018), and stalled goals are
//! sampled less, as in MIO (Arcuri, 2018). Each batch mixes variants of the closest candidates, steps of local
//! searches, variants of stepping stones and a few new candidates.

use crate::climber::Climber;
use crate::{Algorithm, Fitness, Goal, Problem, Rng};

/// One candidate in this many is a step of a local search.
const CLIMBER_SHARE: usize = 8;

pub struct Guided<C> {
    climbers: Vec<Climber<C>>,
    /// How many climbers have a candidate at the start of the last batch.
    proposed: usize,
}

impl<C> Guided<C> {
    pub fn new() -> Self {
        Self { climbers: Vec::new(), proposed: 0 }
    }
}

/// The fresher of two goals drawn at random: stalled goals get less effort, but never none.
fn choose_goal<P: Problem>(problem: &P, rng: &mut Rng) -> Option<Goal> {
    let goals = problem.open_goals();
    let drawn = [*rng.pick(goals)?, *rng.pick(goals)?, *rng.pick(goals)?];
    drawn.into_iter().min_by_key(|&goal| problem.staleness(goal))
}

impl<P: Problem> Algorithm<P> for Guided<P::Candidate> {
    fn ask(&mut self, problem: &P, rng: &mut Rng, count: usize, batch: &mut Vec<P::Candidate>) {
        let slots = count / CLIMBER_SHARE;
        self.climbers.retain_mut(|climber| {
            if batch.len() == slots {
                return true;
            }
            let proposal = problem.closest(climber.goal).and_then(|_| climber.propose(problem));
            proposal.map(|candidate| batch.push(candidate)).is_some()
        });
        self.proposed = batch.len();
        for _ in self.climbers.len()..slots {
            self.climbers
                .extend(choose_goal(problem, rng).and_then(|goal| Climber::start(problem, goal, rng)));
        }
        while batch.len() < count {
            let candidate = match rng.below(16) {
                0 => problem.random(rng),
                1..=8 if let Some(goal) = choose_goal(problem, rng) => problem.approach(goal, rng),
                _ => problem.explore(rng),
            };
            batch.push(candidate);
        }
    }

    fn tell(&mut self, batch: &[P::Candidate], fitness: &dyn Fn(usize, Goal) -> Fitness) {
        for (index, climber) in self.climbers.iter_mut().enumerate().take(self.proposed) {
            climber.learn(&batch[index], fitness(index, climber.goal));
        }
    }
}
