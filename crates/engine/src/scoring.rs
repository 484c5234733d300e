//! The fitness function: what an algorithm is told about a batch of runs.

use std::cell::{OnceCell, RefCell};

use casewright_model::{Ending, Hit, Outcome, Program, Traces, Want};
use casewright_search::{AlgorithmName, Fitness, FitnessFunction, Goal, Scores, Strategy};

use crate::fitness::{approaches, distance_at};
use crate::kept::bulk;
use crate::testing::GoalKind;

/// The most ways to a goal that are looked at for each run. A function with many callers has too many.
const MAX_WAYS: usize = 64;

/// An outcome that leads to a goal.
#[derive(Clone, Copy)]
struct Way {
    outcome: Outcome,
    /// How many decisions before the goal it lies.
    approach: u32,
}

/// Turns traces into fitness values.
pub struct Scorer<'a> {
    program: &'a Program,
    follows_approach: bool,
    /// For each outcome, those that lead to it, nearest first.
    ways: Vec<OnceCell<Vec<Way>>>,
    /// For each site or mutant, the index of its hit in the run that was indexed last. Stale ones are harmless.
    hit_indices: RefCell<Vec<u32>>,
}

/// Makes every miss alike, for a fitness function that knows only coverage.
pub fn forget_distances(traces: &mut Traces) {
    for hit in &mut traces.hits {
        hit.distance = hit.distance.min(1);
    }
}

impl<'a> Scorer<'a> {
    pub fn new(program: &'a Program, strategy: &Strategy) -> Self {
        Self {
            program,
            // The default only ever holds candidates that reach their goal's site, so farther misses are all alike.
            follows_approach: strategy.fitness != FitnessFunction::Distance
                && strategy.algorithm != AlgorithmName::Guided,
            ways: vec![OnceCell::new(); program.sites.len() * 2],
            hit_indices: RefCell::new(vec![0; program.sites.len().max(program.mutants.len())]),
        }
    }

    /// The scores of a batch. If the goals are mutants, the traces tell how near each came to being infected.
    pub fn scores(&'a self, traces: &'a Traces, goal_kind: GoalKind) -> impl Scores {
        BatchScores { scorer: self, traces, goal_kind }
    }

    fn ways(&self, goal: Outcome) -> &[Way] {
        self.ways[goal.index()].get_or_init(|| {
            let levels = approaches(self.program, goal).zip(1..);
            levels
                .flat_map(|(level, approach)| level.into_iter().map(move |outcome| Way { outcome, approach }))
                .take(MAX_WAYS)
                .collect()
        })
    }
}

struct BatchScores<'a> {
    scorer: &'a Scorer<'a>,
    traces: &'a Traces,
    goal_kind: GoalKind,
}

impl BatchScores<'_> {
    /// The outcome that a goal stands for, or none if the way in which this run ended makes it useless for the goal.
    fn outcome(&self, index: usize, goal: Goal) -> Option<Outcome> {
        let has_returned = self.traces.traces[index].ending == Ending::Returned;
        match self.goal_kind {
            GoalKind::Mutants => has_returned.then(|| Outcome::new(goal, true)),
            GoalKind::Outcomes => {
                let outcome = Outcome(goal);
                (has_returned || self.scorer.program.want(outcome) == Want::Fault).then_some(outcome)
            }
        }
    }

    fn follows_approach(&self) -> bool {
        self.scorer.follows_approach && self.goal_kind == GoalKind::Outcomes
    }

    fn index(&self, hits: &[Hit]) {
        let mut indices = self.scorer.hit_indices.borrow_mut();
        for (hit, index) in hits.iter().zip(0..) {
            indices[hit.site as usize] = index;
        }
    }

    /// The fitness of the run that was indexed last.
    fn indexed_fitness(&self, hits: &[Hit], goal: Outcome) -> Fitness {
        let indices = self.scorer.hit_indices.borrow();
        let fitness = |Way { outcome, approach }| {
            let hit = hits.get(indices[outcome.site() as usize] as usize)?;
            (hit.site == outcome.site()).then(|| Fitness { approach, distance: distance_at(hit, outcome) })
        };
        if let Some(at_goal) = fitness(Way { outcome: goal, approach: 0 }) {
            return at_goal;
        }
        if !self.follows_approach() {
            return Fitness::WORST;
        }
        let mut levels = self.scorer.ways(goal).chunk_by(|first, second| first.approach == second.approach);
        levels.find_map(|level| level.iter().copied().filter_map(fitness).min()).unwrap_or(Fitness::WORST)
    }
}

impl Scores for BatchScores<'_> {
    fn fitness(&self, index: usize, goal: Goal) -> Fitness {
        let Some(goal) = self.outcome(index, goal) else { return Fitness::WORST };
        let hits = self.traces.hits_of(index);
        match hits.iter().find(|hit| hit.site == goal.site()) {
            Some(hit) => Fitness { approach: 0, distance: distance_at(hit, goal) },
            None if self.follows_approach() => {
                self.index(hits);
                self.indexed_fitness(hits, goal)
            }
            None => Fitness::WORST,
        }
    }

    fn fitnesses(&self, index: usize, goals: &[Goal], all: &mut Vec<Fitness>) {
        let hits = self.traces.hits_of(index);
        self.index(hits);
        all.clear();
        let fitness =
            |&goal| self.outcome(index, goal).map_or(Fitness::WORST, |goal| self.indexed_fitness(hits, goal));
        all.extend(goals.iter().map(fitness));
    }

    fn bulk(&self, index: usize) -> u32 {
        bulk(&self.traces.traces[index])
    }
}

#[cfg(test)]
mod tests {
    use casewright_model::{Site, Trace};

    use super::*;

    /// The fitness of a run that missed the first of three nested conditions by 7, for that one and for the innermost.
    fn told(fitness: FitnessFunction) -> Vec<Fitness> {
        let site = |parents| Site { function: 0, wants: [Want::Goal; 2], parents };
        let sites = vec![site(vec![]), site(vec![Outcome::new(0, true)]), site(vec![Outcome::new(1, false)])];
        let program = Program { sites, ..Program::default() };
        let trace = Trace { hits: 0..1, ..Trace::default() };
        let hit = Hit { site: 0, counts: [1, 0], distance: 7, ..Hit::default() };
        let mut traces = Traces { traces: vec![trace], hits: vec![hit] };
        if fitness == FitnessFunction::Coverage {
            forget_distances(&mut traces);
        }
        let scorer = Scorer::new(
            &program,
            &Strategy { fitness, algorithm: AlgorithmName::Genetic, ..Strategy::default() },
        );
        let scores = scorer.scores(&traces, GoalKind::Outcomes);
        let goals = [0, 2].map(|site| Outcome::new(site, true).0);
        let mut all = Vec::new();
        scores.fitnesses(0, &goals, &mut all);
        assert_eq!(all, goals.map(|goal| scores.fitness(0, goal)));
        all
    }

    #[test]
    fn each_fitness_function_tells_its_own_part() {
        let fitness = |approach, distance| Fitness { approach, distance };
        assert_eq!(told(FitnessFunction::ApproachDistance), [fitness(0, 7), fitness(2, 7)]);
        assert_eq!(told(FitnessFunction::Distance), [fitness(0, 7), Fitness::WORST]);
        assert_eq!(told(FitnessFunction::Coverage), [fitness(0, 1), fitness(2, 1)]);
    }
}
