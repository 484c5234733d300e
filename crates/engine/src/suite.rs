//! Chooses few, short tests that together cover what the search reached and kill what it killed.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::io;

use casewright_model::{
    Aim, Executor, Executors, MutantExecutor, MutantId, Outcome, RunOptions, SuiteTest, TestCase, Traces,
    Want,
};

use crate::cleanup::free_objects;
use crate::enrich::enrich;
use crate::entry::Entry;
use crate::kills::{Credits, TRIAL_FUEL, affordable, infected};
use crate::lane::MAX_FUEL;
use crate::runner::Runner;
use crate::shrink::{FirstServing, Shrinker};
use crate::suite_test::{observe_twice, observed_test, options_for, returned_and_took};
use crate::{SearchResult, Space};

/// The fuel for reducing the tests for goals, and again for kills, which is some seconds' worth.
const REDUCTION_BUDGET: u64 = 500_000_000;
/// A test is reduced for so many kills at once at most. With one, nearly every mutant gets a test of its own.
const MAX_KILLS_KEPT: usize = 6;

/// Every goal that was reached, and for each condition the cheapest pair of evaluations that proves it.
fn needed_outcomes(space: &Space, search_result: &SearchResult) -> BTreeSet<Outcome> {
    let program = &space.program;
    let mut needed: BTreeSet<Outcome> = program
        .outcomes()
        .filter(|&outcome| {
            matches!(program.want(outcome), Want::Goal | Want::Extra) && search_result.reached(outcome)
        })
        .collect();
    for pairs in program.decisions.iter().flat_map(|decision| &decision.pairs) {
        let cost = |outcome: Outcome| {
            let rank = search_result.holders[outcome.index()].as_ref()?.rank;
            Some(if needed.contains(&outcome) { 0 } else { rank })
        };
        let best = pairs.iter().filter_map(|&(a, b)| Some((cost(a)? + cost(b)?, [a, b]))).min();
        needed.extend(best.into_iter().flat_map(|(_, pair)| pair));
    }
    needed
}

struct Builder<'a> {
    runner: Runner<'a>,
    search_result: &'a SearchResult,
    needed: BTreeSet<Outcome>,
    /// For each outcome, the tests that count as covering it.
    cover_counts: Vec<u32>,
    credits: Credits,
    suite: Vec<SuiteTest>,
}

pub fn build_suite<E: MutantExecutor>(
    space: &Space,
    executors: &mut Executors<E>,
    search_result: &SearchResult,
) -> io::Result<Vec<SuiteTest>> {
    let mut builder = Builder {
        runner: Runner::with_mutants(space, executors),
        search_result,
        needed: needed_outcomes(space, search_result),
        cover_counts: vec![0; search_result.holders.len()],
        credits: Credits {
            best: search_result
                .kills
                .iter()
                .map(|kill| kill.as_ref().map(|entry| entry.relaxations))
                .collect(),
            is_credited: space.program.mutants.iter().map(|mutant| !mutant.is_wanted).collect(),
            trials: vec![0; space.program.mutants.len()],
        },
        suite: Vec::new(),
    };
    builder.cover()?;
    builder.kill()?;
    builder.without_redundant_tests()
}

impl Builder<'_> {
    /// A test that takes relaxations does not stand in for one that takes none.
    fn counted(&self, test: &SuiteTest) -> Vec<Outcome> {
        let counts = |outcome: &Outcome| {
            let best = self.search_result.holders[outcome.index()]
                .as_ref()
                .filter(|_| self.needed.contains(outcome));
            best.is_some_and(|best| test.relaxations.is_empty() || !best.relaxations.is_empty())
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
            relaxations: &|test| space.relaxations(test),
        }
        .shrink(entry.test.clone())
    }

    fn cover(&mut self) -> io::Result<()> {
        let holders = &self.search_result.holders;
        let mut order: Vec<_> =
            self.needed.iter().filter_map(|&goal| Some((goal, holders[goal.index()].as_ref()?))).collect();
        // The hardest goal comes first, because its test covers many easier ones on the way.
        order.sort_by_key(|(goal, holder)| Reverse((holder.relaxations.is_empty(), holder.rank, *goal)));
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
            let is_as_bold = self.credits.best[other as usize].is_some_and(|best| best >= entry.relaxations);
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
            .zip(&self.search_result.kills)
            .filter_map(|(mutant, kill)| Some((mutant, kill.as_ref()?)))
            .collect();
        order.sort_by_key(|(mutant, entry)| Reverse((entry.relaxations.is_empty(), entry.rank, *mutant)));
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
    Ok(runs.map(|runs| observed_test(runner.space, test, aim, cleanup, &runs)))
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
