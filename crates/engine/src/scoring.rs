//! The fitness function: what an algorithm is told about a batch of runs.

use std::cell::{OnceCell, RefCell};

use casewright_model::{Ending, Hit, Outcome, Program, Traces, Want};
use casewright_search::{AlgorithmName, Fitness, FitnessFunction, Goal, Scores, Strategy};

use crate::entry::bulk;
use crate::fitness::{approaches, distance_at};

/// A function with many callers has too many ways in to look at them all for each run.
const MAX_WAYS: usize = 64;

pub struct Scorer<'a> {
    program: &'a Program,
    follows_approach: bool,
    /// For each outcome, those that lead to it, with their approach levels, nearest first.
    ways: Vec<OnceCell<Vec<(Outcome, u32)>>>,
    /// For each site or mutant, the place of its hit in the run that was indexed last. Stale ones are harmless.
    places: RefCell<Vec<u32>>,
}

/// For a fitness function that knows only coverage: every miss is alike.
pub fn forget_distances(traces: &mut Traces) {
    traces.hits.iter_mut().for_each(|hit| hit.distance = hit.distance.min(1));
}

impl<'a> Scorer<'a> {
    pub fn new(program: &'a Program, strategy: &Strategy) -> Self {
        Self {
            program,
            // The default only ever holds candidates that reach their goal's site, so farther misses are all alike.
            follows_approach: strategy.fitness != FitnessFunction::Distance
                && strategy.algorithm != AlgorithmName::Guided,
            ways: vec![OnceCell::new(); program.sites.len() * 2],
            places: RefCell::new(vec![0; program.sites.len().max(program.mutants.len())]),
        }
    }

    /// With `of_mutants`, goals are mutants, and the traces tell how near each came to being infected.
    pub fn scores(&'a self, traces: &'a Traces, of_mutants: bool) -> impl Scores {
        Batch { scorer: self, traces, of_mutants }
    }

    fn ways(&self, goal: Outcome) -> &[(Outcome, u32)] {
        self.ways[goal.index()].get_or_init(|| {
            let levels = approaches(self.program, goal).zip(1..);
            levels
                .flat_map(|(level, approach)| level.into_iter().map(move |way| (way, approach)))
                .take(MAX_WAYS)
                .collect()
        })
    }
}

struct Batch<'a> {
    scorer: &'a Scorer<'a>,
    traces: &'a Traces,
    of_mutants: bool,
}

impl Batch<'_> {
    /// None if a run that ended so is of no use for the goal.
    fn outcome(&self, index: usize, goal: Goal) -> Option<Outcome> {
        let has_returned = self.traces.traces[index].ending == Ending::Returned;
        match self.of_mutants {
            true => has_returned.then(|| Outcome::new(goal, true)),
            false => Some(Outcome(goal))
                .filter(|&goal| has_returned || self.scorer.program.want(goal) == Want::Fault),
        }
    }

    fn follows_approach(&self) -> bool {
        self.scorer.follows_approach && !self.of_mutants
    }

    fn index(&self, hits: &[Hit]) {
        let mut places = self.scorer.places.borrow_mut();
        hits.iter().zip(0..).for_each(|(hit, place)| places[hit.site as usize] = place);
    }

    fn indexed_fitness(&self, hits: &[Hit], goal: Outcome) -> Fitness {
        let places = self.scorer.places.borrow();
        let fitness = |(outcome, approach): (Outcome, u32)| {
            let hit = hits
                .get(places[outcome.site() as usize] as usize)
                .filter(|hit| hit.site == outcome.site())?;
            Some(Fitness { approach, distance: distance_at(hit, outcome) })
        };
        let on_the_way = || {
            let mut levels = self.scorer.ways(goal).chunk_by(|first, second| first.1 == second.1);
            levels.find_map(|level| level.iter().copied().filter_map(fitness).min())
        };
        fitness((goal, 0)).or_else(|| self.follows_approach().then(on_the_way)?).unwrap_or(Fitness::WORST)
    }
}

impl Scores for Batch<'_> {
    fn fitness(&self, index: usize, goal: Goal) -> Fitness {
        let (hits, Some(goal)) = (self.traces.hits_of(index), self.outcome(index, goal)) else {
            return Fitness::WORST;
        };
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

    /// Of one run that missed the first of three nested conditions by 7: for that one, and for the innermost.
    fn told(fitness: FitnessFunction) -> Vec<Fitness> {
        let site = |parents| Site { function: 0, wants: [Want::Goal; 2], parents };
        let sites = vec![site(vec![]), site(vec![Outcome::new(0, true)]), site(vec![Outcome::new(1, false)])];
        let program = Program { sites, ..Program::default() };
        let trace = Trace {
            stop: Default::default(),
            failed_steps: Default::default(),
            ending: Ending::Returned,
            last_step: 0,
            fuel_used: 0,
            size: 0,
            novel: false,
            live_blocks: 0,
            digest: 0,
            hits: 0..1,
            readings: Vec::new(),
        };
        let hit = Hit { site: 0, counts: [1, 0], distance: 7, ..Hit::default() };
        let mut traces = Traces { traces: vec![trace], hits: vec![hit] };
        if fitness == FitnessFunction::Coverage {
            forget_distances(&mut traces);
        }
        let scorer = Scorer::new(
            &program,
            &Strategy { fitness, algorithm: AlgorithmName::Genetic, ..Strategy::default() },
        );
        let (scores, goals, mut all) =
            (scorer.scores(&traces, false), [0, 2].map(|site| Outcome::new(site, true).0), vec![]);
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
