//! Chooses few, short tests that together cover what the search reached and kill what it killed.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::io;

use casewright_model::{
    Ending, Executor, Hit, Liberties, MutantExecutor, MutantId, Observe, Outcome, RunOptions, TestCase,
    Traces, Want,
};

use crate::checks::{Check, choose_checks};
use crate::cleanup::free_objects;
use crate::enrich::enrich;
use crate::entry::Entry;
use crate::kills::{Credits, TRIAL_FUEL, affordable, infected};
use crate::lane::MAX_FUEL;
use crate::runner::{Executors, Runner};
use crate::shrink::{FirstServing, Shrinker};
use crate::{Harvest, Space};

/// The fuel for reducing the tests for goals, and again for kills, which is some seconds' worth.
const REDUCTION_BUDGET: u64 = 500_000_000;
/// A test is reduced for so many kills at once at most. With one, nearly every mutant gets a test of its own.
const MAX_KILLS_KEPT: usize = 6;

/// What a test was reduced for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Aim {
    Goal(Outcome),
    Kill(MutantId),
}

/// A test as the front end wrote it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Wording {
    pub name: String,
    pub section: String,
    pub comment: String,
    pub body: Vec<String>,
}

#[derive(Debug, Clone)]
pub struct SuiteTest {
    pub test: TestCase,
    pub aim: Aim,
    /// What it did at its aim's site. For a kill, only the step is known.
    pub hit: Hit,
    /// Every outcome that it takes, in order.
    pub outcomes: Vec<Outcome>,
    pub liberties: Liberties,
    pub checks: Vec<Check>,
    /// The steps from this position on only free what the test made.
    pub cleanup: usize,
    /// The mutants that it reaches, those that it infects, in order, and those that the suite relies on it to kill.
    pub reaches: Vec<MutantId>,
    pub infects: Vec<MutantId>,
    pub kills: Vec<MutantId>,
    /// The mutants that were seen to behave as the original on it, and those that did something undefined.
    pub spares: BTreeSet<MutantId>,
    pub undefined: BTreeSet<MutantId>,
    /// Its place in the earlier suite, if it comes from there.
    pub place: Option<usize>,
    /// The text that it keeps from there. Such a test gets no further check.
    pub wording: Option<Wording>,
}

impl SuiteTest {
    /// With the outcomes and checks on which both `runs` agree.
    pub(crate) fn observed(
        space: &Space,
        test: TestCase,
        aim: Aim,
        cleanup: usize,
        runs: &[Traces; 2],
    ) -> Self {
        let [first, second] = runs;
        let steady: BTreeSet<Outcome> = second.outcomes_of(0).collect();
        let mut outcomes: Vec<Outcome> =
            first.outcomes_of(0).filter(|outcome| steady.contains(outcome)).collect();
        outcomes.sort();
        let own =
            first.hits.iter().copied().find(|hit| matches!(aim, Aim::Goal(goal) if hit.site == goal.site()));
        let mut hit = own.unwrap_or(Hit { step: u8::MAX, ..Hit::default() });
        hit.step = hit.step.min(cleanup.saturating_sub(1) as u8);
        let checks =
            choose_checks(space, &test, runs.each_ref().map(|run| &run.traces[0].readings[..cleanup]));
        let liberties = space.liberties(&test);
        let (reaches, infects, kills, spares, undefined, place, wording) = Default::default();
        Self {
            test,
            aim,
            hit,
            outcomes,
            liberties,
            checks,
            cleanup,
            reaches,
            infects,
            kills,
            spares,
            undefined,
            place,
            wording,
        }
    }
}

/// Two runs that differ in what fresh memory holds, if both return.
pub fn observe_twice(
    runner: &mut Runner,
    test: &TestCase,
    options: RunOptions,
) -> io::Result<Option<[Traces; 2]>> {
    let observed =
        RunOptions { observe: Observe::Readings, fuel: options.fuel.saturating_add(8_000_000), ..options };
    let first = runner.run_one(test, observed)?.clone();
    let runs = [first, runner.run_one(test, RunOptions { fill: 0, ..observed })?.clone()];
    Ok(runs.iter().all(|run| run.traces[0].ending == Ending::Returned).then_some(runs))
}

pub fn returned_and_took(traces: &Traces, index: usize, outcome: Outcome) -> bool {
    let took = |hit: &Hit| hit.site == outcome.site() && hit.took(outcome.holds());
    traces.traces[index].ending == Ending::Returned && traces.hits_of(index).iter().any(took)
}

/// Every goal that was reached, and for each condition the cheapest pair of evaluations that proves it.
fn needed_outcomes(space: &Space, harvest: &Harvest) -> BTreeSet<Outcome> {
    let program = &space.program;
    let mut needed: BTreeSet<Outcome> = program
        .outcomes()
        .filter(|&outcome| {
            matches!(program.want(outcome), Want::Goal | Want::Extra) && harvest.reached(outcome)
        })
        .collect();
    for pairs in program.decisions.iter().flat_map(|decision| &decision.pairs) {
        let cost = |outcome: Outcome| {
            let rank = harvest.holders[outcome.index()].as_ref()?.rank;
            Some(if needed.contains(&outcome) { 0 } else { rank })
        };
        let best = pairs.iter().filter_map(|&(a, b)| Some((cost(a)? + cost(b)?, [a, b]))).min();
        needed.extend(best.into_iter().flat_map(|(_, pair)| pair));
    }
    needed
}

struct Builder<'a> {
    runner: Runner<'a>,
    harvest: &'a Harvest,
    needed: BTreeSet<Outcome>,
    /// For each outcome, the tests that count as covering it.
    cover_counts: Vec<u32>,
    credits: Credits,
    suite: Vec<SuiteTest>,
}

pub fn build_suite<E: MutantExecutor>(
    space: &Space,
    executors: &mut Executors<E>,
    harvest: &Harvest,
) -> io::Result<Vec<SuiteTest>> {
    let mut builder = Builder {
        runner: Runner::with_mutants(space, executors),
        harvest,
        needed: needed_outcomes(space, harvest),
        cover_counts: vec![0; harvest.holders.len()],
        credits: Credits {
            best: harvest.kills.iter().map(|kill| kill.as_ref().map(|entry| entry.liberties)).collect(),
            is_credited: space.program.mutants.iter().map(|mutant| !mutant.is_wanted).collect(),
            trials: vec![0; space.program.mutants.len()],
        },
        suite: Vec::new(),
    };
    builder.cover()?;
    builder.kill()?;
    builder.without_redundant_tests()
}

pub fn options_for(entry: &Entry) -> RunOptions {
    RunOptions::with_fuel(entry.fuel.saturating_mul(2).saturating_add(10_000))
}

impl Builder<'_> {
    /// A test that takes liberties does not stand in for one that takes none.
    fn counted(&self, test: &SuiteTest) -> Vec<Outcome> {
        let counts = |outcome: &Outcome| {
            let best =
                self.harvest.holders[outcome.index()].as_ref().filter(|_| self.needed.contains(outcome));
            best.is_some_and(|best| test.liberties.is_empty() || !best.liberties.is_empty())
        };
        test.outcomes.iter().copied().filter(counts).collect()
    }

    fn add(&mut self, mut test: SuiteTest, prey: &[MutantId]) -> io::Result<()> {
        self.credits.admit(&mut self.runner, &mut test, prey)?;
        self.counted(&test).iter().for_each(|outcome| self.cover_counts[outcome.index()] += 1);
        self.suite.push(test);
        Ok(())
    }

    fn shrink(&mut self, entry: &Entry, allowance: u64, first_serving: FirstServing) -> io::Result<TestCase> {
        let space = self.runner.space;
        let deadline = self.runner.spent + allowance.max(u64::from(entry.fuel) * 8);
        Shrinker {
            deadline,
            runner: &mut self.runner,
            first_serving,
            liberties: &|test| space.liberties(test),
        }
        .shrink(entry.test.clone())
    }

    fn cover(&mut self) -> io::Result<()> {
        let holders = &self.harvest.holders;
        let mut order: Vec<_> =
            self.needed.iter().filter_map(|&goal| Some((goal, holders[goal.index()].as_ref()?))).collect();
        // The hardest goal comes first, because its test covers many easier ones on the way.
        order.sort_by_key(|(goal, holder)| Reverse((holder.liberties.is_empty(), holder.rank, *goal)));
        let mut budget = REDUCTION_BUDGET;
        for (index, &(goal, holder)) in order.iter().enumerate() {
            if self.cover_counts[goal.index()] > 0 {
                continue;
            }
            let uncovered =
                order[index..].iter().filter(|(goal, _)| self.cover_counts[goal.index()] == 0).count() as u64;
            // Most of the uncovered goals will need no test of their own.
            let (allowance, options, before) =
                (budget / (2 + uncovered / 6), options_for(holder), self.runner.spent);
            let reduced = self.shrink(holder, allowance, &|runner, tests| {
                runner.first_that(tests, options, |traces, index| returned_and_took(traces, index, goal))
            })?;
            let deadline = self.runner.spent + allowance / 4;
            let reduced = enrich(&mut self.runner, reduced, options, deadline)?;
            let finished = match finish(&mut self.runner, reduced, Aim::Goal(goal), options)? {
                None => finish(&mut self.runner, holder.test.clone(), Aim::Goal(goal), options)?,
                finished => finished,
            };
            budget = budget.saturating_sub(self.runner.spent - before);
            finished.into_iter().try_for_each(|test| self.add(test, &[]))?;
        }
        Ok(())
    }

    /// `mutant`, and other mutants that the same test kills and that still need one.
    fn prey(&mut self, entry: &Entry, mutant: MutantId) -> io::Result<Vec<MutantId>> {
        let tests = std::slice::from_ref(&entry.test);
        let sensed = self.runner.sense(tests, options_for(entry).fuel)?;
        let is_open = |&other: &MutantId| {
            let is_as_bold = self.credits.best[other as usize].is_some_and(|best| best >= entry.liberties);
            other != mutant && is_as_bold && !self.credits.is_credited[other as usize]
        };
        let pairs: Vec<_> = infected(&sensed.hits)
            .filter(is_open)
            .take(affordable(&sensed.traces[0], TRIAL_FUEL))
            .map(|other| (0, other))
            .collect();
        let verdicts = self.runner.examine(tests, &sensed, &pairs)?;
        let killed =
            pairs.iter().zip(verdicts).filter(|(_, verdict)| verdict.is_kill()).map(|(&(_, other), _)| other);
        Ok([mutant].into_iter().chain(killed).take(MAX_KILLS_KEPT).collect())
    }

    fn kill(&mut self) -> io::Result<()> {
        let mut order: Vec<_> = (0..)
            .zip(&self.harvest.kills)
            .filter_map(|(mutant, kill)| Some((mutant, kill.as_ref()?)))
            .collect();
        order.sort_by_key(|(mutant, entry)| Reverse((entry.liberties.is_empty(), entry.rank, *mutant)));
        let end = self.runner.spent + REDUCTION_BUDGET;
        for (index, &(mutant, entry)) in order.iter().enumerate() {
            let is_open = |mutant: MutantId| !self.credits.is_credited[mutant as usize];
            if !is_open(mutant) {
                continue;
            }
            let open = order[index..].iter().filter(|(mutant, _)| is_open(*mutant)).count() as u64;
            let (allowance, options) =
                (end.saturating_sub(self.runner.spent) / (2 + open / 3), options_for(entry));
            let prey = self.prey(entry, mutant)?;
            let reduced =
                self.shrink(entry, allowance, &|runner, tests| runner.first_killer(tests, &prey, options))?;
            finish(&mut self.runner, reduced, Aim::Kill(mutant), options)?
                .into_iter()
                .try_for_each(|test| self.add(test, &prey))?;
        }
        Ok(())
    }

    /// Leaves out each test that adds neither a goal nor a kill.
    fn without_redundant_tests(mut self) -> io::Result<Vec<SuiteTest>> {
        let mut gone = vec![false; self.suite.len()];
        for index in 0..self.suite.len() {
            let counted = self.counted(&self.suite[index]);
            gone[index] = counted.iter().all(|outcome| self.cover_counts[outcome.index()] > 1)
                && self.credits.hand_over(&mut self.runner, &mut self.suite, &gone, index)?;
            if gone[index] {
                counted.iter().for_each(|outcome| self.cover_counts[outcome.index()] -= 1);
            }
        }
        let mut suite: Vec<SuiteTest> =
            self.suite.into_iter().zip(gone).filter(|(_, gone)| !gone).map(|(test, _)| test).collect();
        for test in &mut suite {
            self.credits.admit(&mut self.runner, test, &[])?;
            // A test is named after something that it is needed for.
            if let Aim::Kill(mutant) = &mut test.aim
                && !test.kills.contains(mutant)
            {
                *mutant = test.kills.first().copied().unwrap_or(*mutant);
            }
        }
        Ok(suite)
    }
}

/// Adds the clean-up and the checks. Gives none if the test's aim depends on uninitialised memory.
fn finish(
    runner: &mut Runner,
    mut test: TestCase,
    aim: Aim,
    options: RunOptions,
) -> io::Result<Option<SuiteTest>> {
    let cleanup = test.steps.len();
    free_objects(runner, &mut test, RunOptions { fuel: options.fuel.saturating_add(1_000_000), ..options })?;
    let serves = |run: &Traces| match aim {
        Aim::Goal(goal) => returned_and_took(run, 0, goal),
        Aim::Kill(_) => true,
    };
    let runs = observe_twice(runner, &test, options)?.filter(|runs| runs.iter().all(serves));
    Ok(runs.map(|runs| SuiteTest::observed(runner.space, test, aim, cleanup, &runs)))
}

/// A test that takes `goal`, with its clean-up and its checks.
pub fn with_checks(
    space: &Space,
    executor: &mut dyn Executor,
    test: TestCase,
    goal: Outcome,
) -> io::Result<Option<SuiteTest>> {
    finish(&mut Runner::new(space, executor), test, Aim::Goal(goal), RunOptions::with_fuel(8 * MAX_FUEL))
}
