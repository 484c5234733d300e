//! Turns a run that breaks a property into the shortest and simplest one that does.

use std::io;

use casewright_model::{Executor, Hit, Outcome, Relaxations, RunOptions, TestCase, Traces, Value};
use casewright_search::Rng;

use crate::runner::Runner;
use crate::shrink::Shrinker;
use crate::suite_test::{options_for, returned_and_took};
use crate::vary::{ChangeFocus, NoDonors, Spares, Varier};
use crate::{SearchResult, Space};

/// The fuel for shortening, and again for simplifying.
const REDUCTION_BUDGET: u64 = 150_000_000;
const BATCH: usize = 32;

/// How many steps of time a scenario lasts.
fn length(space: &Space, test: &TestCase) -> i128 {
    let segments = test.steps.iter().filter(|step| space.operation(step.operation).is_segment);
    segments.map(|step| step.arguments[0].as_int() * i128::from(step.repeat)).sum()
}

/// The scenario with one segment lasting through its neighbour too, in every way.
fn merged(space: &Space, test: &TestCase) -> Vec<TestCase> {
    if length(space, test) <= 0 {
        return Vec::new();
    }
    let pairs = (1..test.steps.len()).flat_map(|later| [(later - 1, later), (later, later - 1)]);
    let merge = |(kept, dropped): (usize, usize)| {
        let mut shorter = test.clone();
        let both = TestCase { steps: vec![test.steps[kept].clone(), test.steps[dropped].clone()] };
        let step = shorter.step_mut(kept);
        step.arguments[0] = Value::Int(length(space, &both));
        step.repeat = 1;
        shorter.steps.remove(dropped);
        shorter
    };
    pairs.map(merge).collect()
}

/// Makes a scenario that `serves` as short as it can. Simplifying alone cannot make a signal stronger so that it can be
/// shorter.
pub fn shorten(
    runner: &mut Runner,
    mut test: TestCase,
    options: RunOptions,
    serves: &dyn Fn(&Traces, usize) -> bool,
) -> io::Result<TestCase> {
    let space = runner.space;
    let mut rng = Rng::new(0, 0);
    let spares = Spares::default();
    let deadline = runner.reduction_deadline(REDUCTION_BUDGET);
    while length(space, &test) > 1 && runner.spent < deadline {
        let variant = |_| {
            let hit = Hit { step: rng.below(test.steps.len()) as u8, ..Hit::default() };
            Varier::ordinary(space, &mut rng, &NoDonors, &spares)
                .variant(&test, ChangeFocus { hit, function: 0, missed: false })
        };
        let mut batch: Vec<TestCase> = (0..space.pace().runs_without_delay(BATCH)).map(variant).collect();
        batch.retain(|other| {
            length(space, other) <= length(space, &test) && other.steps.len() <= test.steps.len() + 1
        });
        batch.sort_by_key(|other| length(space, other));
        if let Some(index) = runner.first_that(&batch, options, serves)? {
            test = batch.swap_remove(index);
        }
    }
    loop {
        let mut shorter = merged(space, &test);
        let Some(index) = runner.first_that(&shorter, options, serves)? else { break };
        test = shorter.swap_remove(index);
    }
    Ok(test)
}

/// The simplest test that breaks a property, with the hits of its run.
pub struct ReducedViolation {
    pub test: TestCase,
    pub hits: Vec<Hit>,
    pub relaxations: Relaxations,
}

/// The search's simplest run that breaks the property, with the fuel that it needs.
pub fn violating_run(search_result: &SearchResult, violation: Outcome) -> Option<(TestCase, u32)> {
    let kept = search_result.covering[violation.index()].as_ref()?;
    Some((kept.test.clone(), options_for(kept).fuel))
}

/// Reduces a run that breaks the property, and avoids the `excluded` outcomes. Gives none if the run does not repeat.
pub fn reduce_violation(
    space: &Space,
    executor: &mut dyn Executor,
    (mut test, fuel): (TestCase, u32),
    violation: Outcome,
    excluded: &[Outcome],
) -> io::Result<Option<ReducedViolation>> {
    let mut runner = Runner::new(space, executor);
    let options = RunOptions::with_fuel(fuel);
    let violates = |traces: &Traces, index: usize| returned_and_took(traces, index, violation);
    let is_clean =
        |traces: &Traces, index: usize| !traces.outcomes_of(index).any(|outcome| excluded.contains(&outcome));
    let simplify = |runner: &mut Runner, test: TestCase| {
        let must_be_clean = is_clean(runner.run_one(&test, options)?, 0);
        let serves =
            |traces: &Traces, index| violates(traces, index) && (!must_be_clean || is_clean(traces, index));
        Shrinker {
            deadline: runner.reduction_deadline(REDUCTION_BUDGET),
            runner,
            first_serving: &|runner, tests| runner.first_that(tests, options, serves),
            relaxations: &|test| space.relaxations(test),
        }
        .shrink(test)
    };
    test = simplify(&mut runner, test)?;

    let serves = |traces: &Traces, index| violates(traces, index) && is_clean(traces, index);
    test = shorten(&mut runner, test, options, &serves)?;
    test = simplify(&mut runner, test)?;

    let traces = runner.run_one(&test, options)?;
    Ok(violates(traces, 0).then(|| ReducedViolation {
        hits: traces.hits.clone(),
        relaxations: space.relaxations(&test),
        test,
    }))
}
