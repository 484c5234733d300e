//! Starts registers from all ones, where zeros would hide what a call does.
//!
//! A reduced test leaves every register at zero. A call that clears a bit then changes nothing, and one that reads a
//! register returns zero, so the test would pass without that code.

use std::io;

use casewright_model::{
    Ending, MAX_STEPS, Observe, OperationId, Outcome, Reading, Relaxation, Root, RunOptions, Shape, Step,
    TestCase, Value,
};

use crate::Space;
use crate::runner::Runner;

/// The most set-ups that one test gets. More would bury its call.
const MAX_PRESETS: usize = 6;

/// What a run of a test shows.
struct Shown {
    /// The outcomes that it takes, in order.
    outcomes: Vec<Outcome>,
    /// The observables of its last step that a caller sees change, or come back as something else than zero.
    telling: Vec<usize>,
}

/// Runs a test. Gives none unless it returns.
fn shown_by(runner: &mut Runner, test: &TestCase, options: RunOptions) -> io::Result<Option<Shown>> {
    let space = runner.space;
    let traces = runner.run_one(test, RunOptions { observe: Observe::Readings, ..options })?;
    let trace = &traces.traces[0];
    let (Ending::Returned, Some(step), Some(readings)) =
        (trace.ending, test.steps.last(), trace.readings.last())
    else {
        return Ok(None);
    };
    let observables = &space.operation(step.operation).observables;
    let is_telling = |&index: &usize| match observables[index].path.root {
        Root::Result => readings.after[index] != Reading::Int(0),
        _ => !observables[index].is_private && !readings.before[index].same(&readings.after[index]),
    };
    let mut outcomes: Vec<Outcome> = traces.outcomes_of(0).collect();
    outcomes.sort();
    Ok(Some(Shown { outcomes, telling: (0..observables.len()).filter(is_telling).collect() }))
}

/// The value with every bit set, if a set-up stores one unsigned number in the unit's surroundings.
fn all_ones(space: &Space, setup: OperationId) -> Option<Value> {
    let operation = space.operation(setup);
    let [parameter] = operation.parameters.as_slice() else { return None };
    let Shape::Int(int) = space.program.shape(parameter.domain) else { return None };
    let is_register =
        operation.relaxation == Some(Relaxation::OddStub) && int.min == 0 && int.choices.is_empty();
    is_register.then_some(Value::Int(int.max))
}

/// The test with those set-ups before its last step that make it show more on the same way through the code, as far as
/// they are found before the runner has spent `deadline`.
pub fn with_presets(
    runner: &mut Runner,
    mut test: TestCase,
    options: RunOptions,
    deadline: u64,
) -> io::Result<TestCase> {
    let space = runner.space;
    let Some(last) = test.steps.last() else { return Ok(test) };
    let related = space.operation(last.operation).related.iter();
    let mut presets: Vec<_> = related.filter_map(|&setup| Some((setup, all_ones(space, setup)?))).collect();
    presets.retain(|(setup, _)| test.steps.iter().all(|step| step.operation != *setup));
    if presets.is_empty() {
        return Ok(test);
    }
    let Some(mut shown) = shown_by(runner, &test, options)? else { return Ok(test) };
    let most_steps = (test.steps.len() + MAX_PRESETS).min(MAX_STEPS / 2);
    for (operation, value) in presets {
        if runner.spent > deadline || test.steps.len() >= most_steps {
            break;
        }
        let step =
            Step { id: test.ids().trailing_ones() as u8, operation, arguments: vec![value], repeat: 1 };
        let mut candidate = test.clone();
        candidate.steps.insert(test.steps.len() - 1, step.into());
        if let Some(now) = shown_by(runner, &candidate, options)?
            && now.outcomes == shown.outcomes
            && now.telling.len() > shown.telling.len()
        {
            test = candidate;
            shown = now;
        }
    }
    Ok(test)
}
