//! Runs a search for one goal on each goal in turn.
//!
//! Such a search waits for its results, so several share a batch, each with a goal of its own.

use std::collections::VecDeque;

use casewright_random::Rng;

use crate::optimiser::{Candidate, Optimiser, Scored};
use crate::problem::{Algorithm, Fitness, Goal, Problem, Scores, Standing};
use crate::subproblem::Subproblem;

/// The most searches that run side by side.
const MAX_SEARCHES: usize = 32;
/// The next goal is chosen among this many, so that a choice takes little time however many goals there are.
const GOALS_IN_VIEW: usize = 128;
/// The number of batches after which to look whether more goals have opened.
const LOOK_INTERVAL: u64 = 16;

/// The search for one goal, while it is under way.
struct GoalSearch<C> {
    goal: Goal,
    optimiser: Box<dyn Optimiser<C>>,
    /// The candidates that it proposed and that have not been in a batch yet.
    waiting: Vec<C>,
    /// How many candidates it has in the current batch.
    sent: usize,
    /// The results of its last proposals, as far as they have run.
    results: Vec<Scored<C>>,
    best: Fitness,
    runs_without_gain: u64,
    /// The number of runs without a gain after which it is given up.
    patience: u64,
}

/// An algorithm for many goals that is made of searches for one goal each.
pub struct GoalByGoal<C> {
    /// Makes the search for one goal.
    start: Box<dyn Fn() -> Box<dyn Optimiser<C>> + Send>,
    /// Whether those searches may start from the archive.
    is_seeded: bool,
    /// The patience of the first search for a goal.
    patience: u64,
    searches: VecDeque<GoalSearch<C>>,
    /// How many searches should run side by side: as many as there were open goals at the last look.
    wanted_searches: usize,
    /// The runs that have been spent on each goal.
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
            searches: VecDeque::new(),
            wanted_searches: 1,
            effort: Vec::new(),
            batches: 0,
            iterations: 0,
        }
    }

    fn effort(&self, goal: Goal) -> u64 {
        self.effort.get(goal as usize).copied().unwrap_or(0)
    }

    /// Starts a search for the goal that has had the least effort for its worth. Returns false if there is no
    /// such goal, or no room for another search.
    fn start_search(&mut self, problem: &dyn Problem<Candidate = C>, rng: &mut Rng) -> bool {
        let goals = problem.goals();
        let (before, after) = goals.split_at(rng.below(goals.len()));
        let mut open = 0;
        let mut chosen = None;
        for &goal in after.iter().chain(before).take(GOALS_IN_VIEW) {
            let standing = problem.standing(goal);
            let Some(discount) = standing.discount() else { continue };
            open += usize::from(standing == Standing::Open);
            let weighted_effort = (self.effort(goal) + self.patience) * discount;
            let is_least = chosen.is_none_or(|(least, _)| weighted_effort < least);
            if is_least && self.searches.iter().all(|search| search.goal != goal) {
                chosen = Some((weighted_effort, goal));
            }
        }
        self.wanted_searches = (open * goals.len().div_ceil(GOALS_IN_VIEW)).clamp(1, MAX_SEARCHES);
        let Some((_, goal)) = chosen else { return false };
        if self.searches.len() >= self.wanted_searches {
            return false;
        }
        self.searches.push_back(GoalSearch {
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
        self.searches.retain(|search| {
            search.runs_without_gain < search.patience && problem.standing(search.goal) != Standing::Idle
        });
        let is_time_to_look = self.batches.is_multiple_of(LOOK_INTERVAL);
        self.batches += 1;
        let mut index = 0;
        while batch.len() < count {
            if index == self.searches.len() {
                let may_start = index < self.wanted_searches || is_time_to_look;
                if !may_start || !self.start_search(problem, rng) {
                    break;
                }
            }
            let search = &mut self.searches[index];
            if search.waiting.is_empty() {
                let subproblem = Subproblem { problem, goal: Some(search.goal), is_seeded: self.is_seeded };
                search.optimiser.step(&subproblem, &mut search.results, rng, &mut search.waiting);
                search.results.clear();
                self.iterations += 1;
            }
            search.sent = search.waiting.len().min(count - batch.len());
            batch.extend(search.waiting.drain(..search.sent));
            if search.sent == 0 {
                self.searches.remove(index);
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
        let mut candidates = batch.drain(..).enumerate();
        let mut served = 0;
        for search in self.searches.iter_mut().take_while(|search| search.sent > 0) {
            let goal = search.goal as usize;
            self.effort.resize(self.effort.len().max(goal + 1), 0);
            self.effort[goal] += search.sent as u64;
            for (index, candidate) in candidates.by_ref().take(std::mem::take(&mut search.sent)) {
                let fitness = scores.fitness(index, search.goal);
                search.runs_without_gain =
                    if fitness < search.best { 0 } else { search.runs_without_gain + 1 };
                search.best = search.best.min(fitness);
                search.results.push(Scored { candidate, fitness, bulk: scores.bulk(index) });
            }
            served += usize::from(search.waiting.is_empty());
        }
        // Those that had no room go first next time.
        self.searches.rotate_left(served);
    }

    fn iterations(&self) -> u64 {
        self.iterations
    }
}
