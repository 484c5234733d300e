//! Whole test suite generation (Fraser and Arcuri, 2013): a genetic algorithm whose members are suites, and whose
//! one fitness adds up how close a suite comes to each goal. As in Rojas et al. (2017), goals that the archive holds
//! no longer count.

use std::sync::Arc;

use super::{objectives, send};
use crate::aim::{Aim, Candidate};
use crate::genetic::{Breeder, Selector};
use crate::problem::{Algorithm, Goal, Problem, Scores, Standing};
use crate::rng::Rng;
use crate::settings::{Crossover, Genetic, WholeSuite};

const MAX_FIRST_TESTS: usize = 10;
/// The chance that a mutation adds a test, and then another.
const INSERTION_RATE: f64 = 0.1;

struct Test<C> {
    candidate: C,
    /// The goals whose decision it reached, each with a closeness of up to one.
    closeness: Vec<(Goal, f64)>,
    bulk: u32,
}

struct Suite<C> {
    tests: Vec<Arc<Test<C>>>,
    /// How many more it gets once they have run. The others need not run again.
    expected: usize,
    closeness: f64,
    bulk: u32,
}

pub struct SuiteEvolution<C> {
    settings: WholeSuite,
    genetic: Genetic,
    breeder: Breeder,
    suites: Vec<Suite<C>>,
    waiting: Vec<C>,
    generations: u64,
}

impl<C: Candidate> SuiteEvolution<C> {
    pub fn new(settings: WholeSuite, genetic: Genetic) -> Self {
        let (suites, waiting) = Default::default();
        Self { settings, genetic, breeder: Breeder::new(genetic), suites, waiting, generations: 0 }
    }

    /// Puts the best suite first, and the smaller of equals.
    fn rank(&mut self, goals: &[Goal]) {
        let mut closest = vec![0.0; goals.len()];
        for suite in &mut self.suites {
            closest.fill(0.0);
            for (goal, closeness) in suite.tests.iter().flat_map(|test| &test.closeness) {
                goals.binary_search(goal).into_iter().for_each(|at| closest[at] = closeness.max(closest[at]));
            }
            suite.closeness = closest.iter().sum();
            suite.bulk = suite.tests.iter().map(|test| test.bulk).sum();
        }
        self.suites.sort_by(|a, b| b.closeness.total_cmp(&a.closeness).then(a.bulk.cmp(&b.bulk)));
    }

    /// The start of one suite and the end of another, each cut at the same share of its length.
    fn crossed(&self, selector: &Selector, rng: &mut Rng) -> Vec<Arc<Test<C>>> {
        let [first, second] = [selector.pick(rng), selector.pick(rng)].map(|index| &self.suites[index].tests);
        if self.genetic.crossover == Crossover::None || !rng.chance(self.genetic.crossover_rate) {
            return first.clone();
        }
        let share = rng.fraction();
        let cut = |tests: &[_]| (share * tests.len() as f64).round() as usize;
        [&first[..cut(first)], &second[cut(second)..]].concat()
    }

    /// Changes one test on average, and may add some.
    fn mutated(
        &mut self,
        problem: &dyn Problem<Candidate = C>,
        mut tests: Vec<Arc<Test<C>>>,
        rng: &mut Rng,
    ) -> Suite<C> {
        let (before, count) = (self.waiting.len(), tests.len());
        tests.retain(|test| {
            let is_changed = rng.one_in(count);
            if is_changed {
                let aim = Aim::at(problem, rng.pick(&test.closeness).map(|&(goal, _)| goal));
                self.waiting.push(self.breeder.mutated(&aim, &test.candidate, rng));
            }
            !is_changed
        });
        let mut size = count;
        while size == 0 || (size < self.settings.max_tests as usize && rng.chance(INSERTION_RATE)) {
            self.waiting.push(problem.random(None, rng));
            size += 1;
        }
        Suite { tests, expected: self.waiting.len() - before, closeness: 0.0, bulk: 0 }
    }

    fn breed<P: Problem<Candidate = C>>(&mut self, problem: &P, rng: &mut Rng) {
        let (size, elite) = (self.genetic.population as usize, self.genetic.elite as usize);
        self.generations += 1;
        if self.suites.is_empty() {
            for _ in 0..size {
                let expected = 1 + rng.below(MAX_FIRST_TESTS.min(self.settings.max_tests as usize));
                self.waiting.extend((0..expected).map(|_| problem.random(None, rng)));
                self.suites.push(Suite { tests: Vec::new(), expected, closeness: 0.0, bulk: 0 });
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
        let (goals, mut all) = (objectives(problem, &[Standing::Open]), Vec::new());
        let mut tests = batch.drain(..).enumerate().map(|(index, candidate)| {
            scores.fitnesses(index, &goals, &mut all);
            let near = goals.iter().zip(&all).filter(|(_, fitness)| fitness.approach == 0);
            let closeness = near.map(|(&goal, fitness)| (goal, 1.0 / (1.0 + fitness.energy()))).collect();
            Arc::new(Test { candidate, closeness, bulk: scores.bulk(index) })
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
