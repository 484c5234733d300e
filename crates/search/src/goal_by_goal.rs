//! Runs a search for one goal on each goal in turn.
//!
//! Such a search waits for its results, so several share a batch, each with a goal of its own.

use std::collections::VecDeque;

use crate::aim::{Aim, Candidate, Optimiser, Scored};
use crate::problem::{Algorithm, Fitness, Goal, Problem, Scores, Standing};
use crate::rng::Rng;

const MAX_ATTEMPTS: usize = 32;
/// The next goal is chosen among so many.
const GOALS_IN_VIEW: usize = 128;
/// How often, in batches, to look whether more goals have opened.
const LOOK_INTERVAL: u64 = 16;

struct Attempt<C> {
    goal: Goal,
    optimiser: Box<dyn Optimiser<C>>,
    /// What it proposed that has not been in a batch yet.
    waiting: Vec<C>,
    /// How many candidates it has in the current batch.
    sent: usize,
    results: Vec<Scored<C>>,
    best: Fitness,
    runs_without_gain: u64,
    patience: u64,
}

pub struct GoalByGoal<C> {
    start: Box<dyn Fn() -> Box<dyn Optimiser<C>> + Send>,
    is_seeded: bool,
    patience: u64,
    attempts: VecDeque<Attempt<C>>,
    /// As many as there were open goals at the last look.
    wanted_attempts: usize,
    /// In runs, for each goal.
    effort: Vec<u64>,
    batches: u64,
    iterations: u64,
}

impl<C: Candidate> GoalByGoal<C> {
    pub fn new(
        start: impl Fn() -> Box<dyn Optimiser<C>> + Send + 'static,
        is_seeded: bool,
        patience: u32,
    ) -> Self {
        Self {
            start: Box::new(start),
            is_seeded,
            patience: patience.into(),
            attempts: VecDeque::new(),
            wanted_attempts: 1,
            effort: Vec::new(),
            batches: 0,
            iterations: 0,
        }
    }

    fn effort(&self, goal: Goal) -> u64 {
        self.effort.get(goal as usize).copied().unwrap_or(0)
    }

    /// Starts on the goal that has had least effort for its worth, if there is room for another.
    fn start_attempt(&mut self, problem: &dyn Problem<Candidate = C>, rng: &mut Rng) -> bool {
        let goals = problem.goals();
        let (before, after) = goals.split_at(rng.below(goals.len()));
        let (mut open, mut chosen) = (0, None);
        for &goal in after.iter().chain(before).take(GOALS_IN_VIEW) {
            let standing = problem.standing(goal);
            let Some(discount) = standing.discount() else { continue };
            open += usize::from(standing == Standing::Open);
            let burden = (self.effort(goal) + self.patience) * discount;
            if chosen.is_none_or(|(least, _)| burden < least)
                && self.attempts.iter().all(|attempt| attempt.goal != goal)
            {
                chosen = Some((burden, goal));
            }
        }
        self.wanted_attempts = (open * goals.len().div_ceil(GOALS_IN_VIEW)).clamp(1, MAX_ATTEMPTS);
        let Some((_, goal)) = chosen.filter(|_| self.attempts.len() < self.wanted_attempts) else {
            return false;
        };
        self.attempts.push_back(Attempt {
            goal,
            optimiser: (self.start)(),
            waiting: Vec::new(),
            sent: 0,
            results: Vec::new(),
            best: Fitness::WORST,
            runs_without_gain: 0,
            // A goal that short attempts have missed gets ever longer ones.
            patience: self.patience.max(self.effort(goal) / 4),
        });
        true
    }
}

impl<P: Problem> Algorithm<P> for GoalByGoal<P::Candidate> {
    fn ask(&mut self, problem: &P, rng: &mut Rng, count: usize, batch: &mut Vec<P::Candidate>) {
        self.attempts.retain(|attempt| {
            attempt.runs_without_gain < attempt.patience && problem.standing(attempt.goal) != Standing::Idle
        });
        let is_time_to_look = self.batches.is_multiple_of(LOOK_INTERVAL);
        self.batches += 1;
        let mut index = 0;
        while batch.len() < count {
            if index == self.attempts.len()
                && !((index < self.wanted_attempts || is_time_to_look) && self.start_attempt(problem, rng))
            {
                break;
            }
            let attempt = &mut self.attempts[index];
            if attempt.waiting.is_empty() {
                let aim = Aim { problem, goal: Some(attempt.goal), is_seeded: self.is_seeded };
                attempt.optimiser.step(&aim, &mut attempt.results, rng, &mut attempt.waiting);
                attempt.results.clear();
                self.iterations += 1;
            }
            attempt.sent = attempt.waiting.len().min(count - batch.len());
            batch.extend(attempt.waiting.drain(..attempt.sent));
            if attempt.sent == 0 {
                self.attempts.remove(index);
            } else {
                index += 1;
            }
        }
        // With no goal left, any run may still show a fault.
        if batch.is_empty() {
            batch.extend((0..count).map(|_| problem.random(None, rng)));
        }
    }

    fn tell(&mut self, _: &P, batch: &mut Vec<P::Candidate>, scores: &dyn Scores) {
        let (mut candidates, mut served) = (batch.drain(..).enumerate(), 0);
        for attempt in self.attempts.iter_mut().take_while(|attempt| attempt.sent > 0) {
            let goal = attempt.goal as usize;
            self.effort.resize(self.effort.len().max(goal + 1), 0);
            self.effort[goal] += attempt.sent as u64;
            for (index, candidate) in candidates.by_ref().take(std::mem::take(&mut attempt.sent)) {
                let fitness = scores.fitness(index, attempt.goal);
                attempt.runs_without_gain =
                    if fitness < attempt.best { 0 } else { attempt.runs_without_gain + 1 };
                attempt.best = attempt.best.min(fitness);
                attempt.results.push(Scored { candidate, fitness, bulk: scores.bulk(index) });
            }
            served += usize::from(attempt.waiting.is_empty());
        }
        // Those that had no room go first next time.
        self.attempts.rotate_left(served);
    }

    fn iterations(&self) -> u64 {
        self.iterations
    }
}
