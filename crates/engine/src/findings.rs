//! Turns the faults that a search met into minimal reproducers, one for each location.

use std::collections::BTreeMap;
use std::io;

use casewright_model::{
    Ending, Executor, Fault, FaultKind, Finding, Location, Relaxation, RunOptions, TestCase, Traces,
};

use crate::entry::ample;
use crate::lane::MAX_FUEL;
use crate::runner::Runner;
use crate::shrink::Shrinker;
use crate::{SearchResult, Space};

const REDUCTION_BUDGET: u64 = 4_000_000;
/// Hints are many and mostly not faults, so only those with the mildest relaxations are kept.
const MAX_HINTS: usize = 12;
/// A few seconds of a real machine's time. A call that outlasts it on a minimal input is taken not to end.
const HANG_FUEL: u32 = 8 * MAX_FUEL;
const MAX_HANGS_TRIED: usize = 3;

fn fault_of(traces: &Traces, index: usize) -> Option<Fault> {
    if let Ending::Fault(fault) = traces.traces[index].ending { Some(fault) } else { None }
}

/// `locate` gives the place of each fault that involves the unit. Faults of one kind in one place are the same fault.
pub fn reduce_findings(
    space: &Space,
    executor: &mut dyn Executor,
    search_result: &SearchResult,
    locate: &dyn Fn(&[Fault]) -> Vec<Option<Location>>,
) -> io::Result<Vec<Finding>> {
    let mut runner = Runner::new(space, executor);
    let mut met: Vec<(Fault, &TestCase, u32)> =
        search_result.faults.iter().map(|(fault, entry)| (*fault, &entry.test, entry.fuel)).collect();
    for stone in
        search_result.stones.iter().filter(|stone| stone.relaxations.is_empty() && stone.fuel < 100_000)
    {
        let options = RunOptions { find_leaks: true, ..RunOptions::with_fuel(200_000) };
        met.extend(
            fault_of(runner.run_one(&stone.test, options)?, 0).map(|leak| (leak, &stone.test, stone.fuel)),
        );
    }
    // Calls to internal functions with made-up state fault all the time, and show nothing.
    met.retain(|(fault, test, _)| {
        let relaxations = space.excuses(test, fault.kind);
        // A test that loses track of its own objects leaks by itself.
        let is_own_leak = fault.kind == FaultKind::Leak
            && relaxations.iter().any(|relaxation| relaxation != Relaxation::OddStub);
        !is_own_leak && !relaxations.contains(Relaxation::FalseLength) && relaxations.iter().count() <= 2
    });
    met.sort_by_cached_key(|(fault, test, _)| space.simplicity(test, space.excuses(test, fault.kind)));

    let locations = locate(&met.iter().map(|(fault, ..)| *fault).collect::<Vec<_>>());
    let mut findings: BTreeMap<(Location, FaultKind), Finding> = BTreeMap::new();
    let mut hung_operations = Vec::new();
    for ((fault, test, fuel), location) in met.into_iter().zip(locations) {
        let Some(location) = location else { continue };
        let kind = fault.kind;
        let hints = findings.values().filter(|finding| !finding.relaxations.is_empty()).count();
        let is_hint = !space.excuses(test, kind).is_empty();
        if findings.contains_key(&(location.clone(), kind)) || (is_hint && hints >= MAX_HINTS) {
            continue;
        }
        // One buffer that is too short is overrun on line after line of a function.
        let is_same_overrun = |known: &Finding| {
            let last_call = |test: &TestCase| test.steps.last().map(|step| step.operation);
            known.kind == kind
                && known.location.function == location.function
                && last_call(&known.test) == last_call(test)
        };
        if kind == FaultKind::OutOfBounds && findings.values().any(is_same_overrun) {
            continue;
        }
        // Where fuel runs out is chance, so hangs are told apart by the call that hangs.
        let operation = test.steps.last().map(|step| step.operation);
        if kind == FaultKind::Hang {
            if hung_operations.contains(&operation) || hung_operations.len() == MAX_HANGS_TRIED || is_hint {
                continue;
            }
            hung_operations.push(operation);
        }
        let serves = |traces: &Traces, index| {
            fault_of(traces, index)
                .is_some_and(|seen| seen == fault || (seen.kind == kind && kind == FaultKind::Hang))
        };
        let fuel = if kind == FaultKind::Hang { fuel } else { ample(fuel) };
        let options = RunOptions { find_leaks: kind == FaultKind::Leak, ..RunOptions::with_fuel(fuel) };
        let test = Shrinker {
            deadline: runner.spent + REDUCTION_BUDGET.max(u64::from(fuel) * 4),
            runner: &mut runner,
            first_serving: &|runner, tests| runner.first_that(tests, options, serves),
            relaxations: &|test| space.excuses(test, kind),
        }
        .shrink(test.clone())?;
        let is_one_call = test.steps.iter().all(|step| step.repeat == 1);
        let confirming =
            if kind == FaultKind::Hang && is_one_call { RunOptions::with_fuel(HANG_FUEL) } else { options };
        if serves(runner.run_one(&test, confirming)?, 0) && (kind != FaultKind::Hang || is_one_call) {
            let relaxations = space.excuses(&test, kind);
            findings.insert((location.clone(), kind), Finding { kind, location, test, relaxations });
        }
    }
    Ok(findings.into_values().collect())
}
