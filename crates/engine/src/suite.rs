//! Chooses few, short tests that together cover what the search reached.

use std::collections::BTreeSet;
use std::io;
use std::sync::Arc;

use casewright_model::{
    Ending, Executor, Hit, Liberties, MAX_STEPS, Outcome, RunOptions, Step, TestCase, Traces, Value, Want,
};

use crate::checks::{Check, choose_checks};
use crate::enrich::enrich;
use crate::runner::Runner;
use crate::shrink::Shrinker;
use crate::{Harvest, Space};

/// The fuel for reducing a whole suite, which is some seconds' worth.
const REDUCTION_BUDGET: u64 = 500_000_000;

#[derive(Debug, Clone)]
pub struct SuiteTest {
    pub test: TestCase,
    /// The outcome that it was reduced for, and what it did at that site.
    pub purpose: Outcome,
    pub hit: Hit,
    /// Every outcome that it takes, in order.
    pub outcomes: Vec<Outcome>,
    pub liberties: Liberties,
    pub checks: Vec<Check>,
    /// The steps from this position on only free what the test made.
    pub cleanup: usize,
}

fn returned_and_took(traces: &Traces, index: usize, outcome: Outcome) -> bool {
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

pub fn build_suite(
    space: &Space,
    executor: &mut dyn Executor,
    harvest: &Harvest,
) -> io::Result<Vec<SuiteTest>> {
    let mut runner = Runner::new(space, executor);
    let needed = needed_outcomes(space, harvest);
    let mut order: Vec<_> =
        needed.iter().filter_map(|&goal| Some((goal, harvest.holders[goal.index()].as_ref()?))).collect();
    // The hardest goal comes first, because its test covers many easier ones on the way.
    order.sort_by_key(|(goal, holder)| std::cmp::Reverse((holder.liberties.is_empty(), holder.rank, *goal)));

    let counts_for = |test: &SuiteTest, outcome: &Outcome| {
        let best = harvest.holders[outcome.index()].as_ref().filter(|_| needed.contains(outcome));
        best.is_some_and(|best| test.liberties.is_empty() || !best.liberties.is_empty())
    };
    let mut cover_counts = vec![0u32; harvest.holders.len()];
    let mut suite: Vec<SuiteTest> = Vec::new();
    for (index, &(goal, holder)) in order.iter().enumerate() {
        if cover_counts[goal.index()] > 0 {
            continue;
        }
        let uncovered =
            order[index..].iter().filter(|(goal, _)| cover_counts[goal.index()] == 0).count() as u64;
        // Most of the uncovered goals will need no test of their own.
        let allowance = REDUCTION_BUDGET.saturating_sub(runner.spent) / (2 + uncovered / 6);
        let options = RunOptions::with_fuel(holder.fuel.saturating_mul(2).saturating_add(10_000));
        let reduced = Shrinker {
            deadline: runner.spent + allowance.max(u64::from(holder.fuel) * 8),
            runner: &mut runner,
            options,
            serves: &|traces, index| returned_and_took(traces, index, goal),
            liberties: &|test| space.liberties(test),
        }
        .shrink(holder.test.clone())?;
        let deadline = runner.spent + allowance / 4;
        let reduced = enrich(&mut runner, reduced, options, deadline)?;
        let finished = match finish(&mut runner, reduced, goal, options)? {
            None => finish(&mut runner, holder.test.clone(), goal, options)?,
            finished => finished,
        };
        if let Some(test) = finished {
            test.outcomes.iter().filter(|o| counts_for(&test, o)).for_each(|o| cover_counts[o.index()] += 1);
            suite.push(test);
        }
    }

    suite.retain(|test| {
        let counted = || test.outcomes.iter().filter(|outcome| counts_for(test, outcome));
        let is_redundant = counted().all(|outcome| cover_counts[outcome.index()] > 1);
        if is_redundant {
            counted().for_each(|outcome| cover_counts[outcome.index()] -= 1);
        }
        !is_redundant
    });
    Ok(suite)
}

/// Adds the clean-up and the checks. Gives none if the test's purpose depends on uninitialised memory.
fn finish(
    runner: &mut Runner,
    mut test: TestCase,
    purpose: Outcome,
    options: RunOptions,
) -> io::Result<Option<SuiteTest>> {
    let cleanup = test.steps.len();
    free_objects(runner, &mut test, RunOptions { fuel: options.fuel.saturating_add(1_000_000), ..options })?;
    let observed = RunOptions { observe: true, fuel: options.fuel.saturating_add(8_000_000), ..options };
    let first = runner.run_one(&test, observed)?.clone();
    let second = runner.run_one(&test, RunOptions { fill: 0, ..observed })?.clone();
    if !returned_and_took(&first, 0, purpose) || !returned_and_took(&second, 0, purpose) {
        return Ok(None);
    }
    let steady: BTreeSet<Outcome> = second.outcomes_of(0).collect();
    let mut outcomes: Vec<Outcome> =
        first.outcomes_of(0).filter(|outcome| steady.contains(outcome)).collect();
    outcomes.sort();
    let mut hit = first.hits.iter().copied().find(|hit| hit.site == purpose.site()).unwrap_or_default();
    hit.step = hit.step.min(cleanup.saturating_sub(1) as u8);
    let readings = [&first.traces[0].readings[..cleanup], &second.traces[0].readings[..cleanup]];
    let checks = choose_checks(runner.space, &test, readings);
    let liberties = runner.space.liberties(&test);
    Ok(Some(SuiteTest { test, purpose, hit, outcomes, liberties, checks, cleanup }))
}

/// Appends each destructor that frees something without a fault. Trying them is how ownership is learnt.
fn free_objects(runner: &mut Runner, test: &mut TestCase, options: RunOptions) -> io::Result<()> {
    let space = runner.space;
    let mut live = runner.run_one(test, options)?.traces[0].live_blocks;
    while live > 0 && test.steps.len() < MAX_STEPS {
        let objects = space.objects_after(&test.steps);
        let mut candidates = Vec::new();
        for (reference, product) in objects.iter().rev().filter(|(_, product)| !product.borrowed) {
            for &operation in space.consumers.get(product.kind).into_iter().flatten() {
                let destructor = space.operation(operation);
                let Some(released) = destructor.releases.filter(|_| destructor.is_destructor) else {
                    continue;
                };
                let argument = |(index, parameter): (usize, &casewright_model::Field)| {
                    let kinds = space.kinds_of(parameter.domain);
                    let context = objects.iter().find(|(_, other)| kinds.contains(&other.kind));
                    match context {
                        _ if index == released => Value::Object(*reference),
                        Some((context, _)) => Value::Object(*context),
                        None => space.simplest(parameter.domain),
                    }
                };
                let arguments = destructor.parameters.iter().enumerate().map(argument).collect();
                let step = Step { id: test.ids().trailing_ones() as u8, operation, arguments, repeat: 1 };
                candidates.push(TestCase { steps: [&test.steps[..], &[Arc::new(step)]].concat() });
            }
        }
        candidates.retain(|candidate| space.first_dangling(candidate).is_none());
        let traces = &runner.run(&candidates, options)?.traces;
        // What frees the most comes first: that is the owner of the others.
        let best = (traces.iter().enumerate())
            .filter(|(_, trace)| trace.ending == Ending::Returned && trace.live_blocks < live)
            .min_by_key(|(_, trace)| trace.live_blocks);
        let Some((index, trace)) = best else { break };
        (*test, live) = (candidates.swap_remove(index), trace.live_blocks);
    }
    Ok(())
}
