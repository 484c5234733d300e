//! Whole test suite generation (Fraser and Arcuri, 2013): a genetic algorithm whose members are suites, and
//! whose one fitness adds up how close a suite comes to each goal. As in Rojas et al. (2017), goals that the
//! archive holds no longer count.

use std::sync::Arc;

use casewright_random::Rng;

use super::{objectives, send};
use crate::genetic::{Breeder, Selector};
use crate::optimiser::Candidate;
use crate::problem::{Algorithm, Goal, Problem, Scores, Standing};
use crate::settings::{Crossover, Genetic, WholeSuite};
use crate::subproblem::Subproblem;

/// The most tests in a suite of the first generation.
const MAX_FIRST_TESTS: usize = 10;
/// The chance that a mutation adds a test, and then another.
const INSERTION_RATE: f64 = 0.1;

/// A candidate that has run. Several suites may share it.
struct ScoredTest<C> {
    candidate: C,
    /// The goals whose decision it reached, each with a closeness of up to one.
    closeness: Vec<(Goal, f64)>,
    bulk: u32,
}

/// One member of the population.
struct CandidateSuite<C> {
    tests: Vec<Arc<ScoredTest<C>>>,
    /// How many new tests it is still to get, once they have run. The tests that it has need not run again.
    expected: usize,
    /// Its fitness: the sum over the goals of its closest test's closeness. More is better.
    closeness: f64,
    bulk: u32,
}

/// The algorithm `whole-suite`.
pub struct SuiteEvolution<C> {
    settings: WholeSuite,
    genetic: Genetic,
    breeder: Breeder,
    suites: Vec<CandidateSuite<C>>,
    /// The new tests of this generation that have not been in a batch yet.
    waiting: Vec<C>,
    generations: u64,
}

impl<C: Candidate> SuiteEvolution<C> {
    pub fn new(settings: WholeSuite, genetic: Genetic) -> Self {
        Self {
            settings,
            genetic,
            breeder: Breeder::new(genetic),
            suites: Vec::new(),
            waiting: Vec::new(),
            generations: 0,
        }
    }

    /// Scores the suites on `goals`, and sorts them best first. Of two equally close suites the smaller is
    /// better.
    fn rank(&mut self, goals: &[Goal]) {
        let mut closest = vec![0.0; goals.len()];
        for suite in &mut self.suites {
            closest.fill(0.0);
            for (goal, closeness) in suite.tests.iter().flat_map(|test| &test.closeness) {
                if let Ok(index) = goals.binary_search(goal) {
                    closest[index] = closeness.max(closest[index]);
                }
            }
            suite.closeness = closest.iter().sum();
            suite.bulk = suite.tests.iter().map(|test| test.bulk).sum();
        }
        self.suites.sort_by(|a, b| b.closeness.total_cmp(&a.closeness).then(a.bulk.cmp(&b.bulk)));
    }

    /// The start of one suite and the end of another, each cut at the same share of its length.
    fn crossed(&self, selector: &Selector, rng: &mut Rng) -> Vec<Arc<ScoredTest<C>>> {
        let [first, second] = [selector.pick(rng), selector.pick(rng)].map(|index| &self.suites[index].tests);
        if self.genetic.crossover == Crossover::None || !rng.chance(self.genetic.crossover_rate) {
            return first.clone();
        }
        let share = rng.fraction();
        let cut = |tests: &[_]| (share * tests.len() as f64).round() as usize;
        [&first[..cut(first)], &second[cut(second)..]].concat()
    }

    /// A mutation of a suite. It changes one test on average, and may add some. The new tests go into
    /// `waiting`.
    fn mutated(
        &mut self,
        problem: &dyn Problem<Candidate = C>,
        mut tests: Vec<Arc<ScoredTest<C>>>,
        rng: &mut Rng,
    ) -> CandidateSuite<C> {
        let before = self.waiting.len();
        let count = tests.len();
        tests.retain(|test| {
            let is_changed = rng.one_in(count);
            if is_changed {
                let subproblem = Subproblem::new(problem, rng.pick(&test.closeness).map(|&(goal, _)| goal));
                self.waiting.push(self.breeder.mutated(&subproblem, &test.candidate, rng));
            }
            !is_changed
        });
        let mut size = count;
        while size == 0 || (size < self.settings.max_tests as usize && rng.chance(INSERTION_RATE)) {
            self.waiting.push(problem.random(None, rng));
            size += 1;
        }
        CandidateSuite { tests, expected: self.waiting.len() - before, closeness: 0.0, bulk: 0 }
    }

    /// Makes the next generation of suites.
    fn breed<P: Problem<Candidate = C>>(&mut self, problem: &P, rng: &mut Rng) {
        let size = self.genetic.population as usize;
        let elite = self.genetic.elite as usize;
        self.generations += 1;
        if self.suites.is_empty() {
            for _ in 0..size {
                let expected = 1 + rng.below(MAX_FIRST_TESTS.min(self.settings.max_tests as usize));
                self.waiting.extend((0..expected).map(|_| problem.random(None, rng)));
                self.suites.push(CandidateSuite { tests: Vec::new(), expected, closeness: 0.0, bulk: 0 });
            }
            return;
        }
        self.rank(&objectives(problem, &[Standing::Open]));
        let selector = Selector::new(self.genetic, size, |index| -self.suites[index].closeness);
        let children: Vec<_> = (elite..size)
            .map(|_| {
                let tests = self.crossed(&selector, rng);
                self.mutated(problem, tests, rng)
            })
            .collect();
        self.suites.splice(elite.., children);
    }
}

impl<P: Problem> Algorithm<P> for SuiteEvolution<P::Candidate> {
    fn ask(&mut self, problem: &P, rng: &mut Rng, count: usize, batch: &mut Vec<P::Candidate>) {
        while self.waiting.is_empty() {
            self.breed(problem, rng);
        }
        send(&mut self.waiting, count, batch);
    }

    fn tell(&mut self, problem: &P, batch: &mut Vec<P::Candidate>, scores: &dyn Scores) {
        let goals = objectives(problem, &[Standing::Open]);
        let mut fitnesses = Vec::new();
        let mut tests = batch.drain(..).enumerate().map(|(index, candidate)| {
            scores.fitnesses(index, &goals, &mut fitnesses);
            let near = goals.iter().zip(&fitnesses).filter(|(_, fitness)| fitness.approach == 0);
            let closeness = near.map(|(&goal, fitness)| (goal, 1.0 / (1.0 + fitness.energy()))).collect();
            Arc::new(ScoredTest { candidate, closeness, bulk: scores.bulk(index) })
        });
        for suite in &mut self.suites {
            let before = suite.tests.len();
            suite.tests.extend(tests.by_ref().take(suite.expected));
            suite.expected -= suite.tests.len() - before;
        }
    }

    fn iterations(&self) -> u64 {
        self.generations
    }
}
