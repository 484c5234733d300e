//! A test of a suite, and the runs that show what it does.

use std::collections::BTreeSet;
use std::io;

use casewright_model::{Ending, Hit, Liberties, MutantId, Observe, Outcome, RunOptions, TestCase, Traces};

use crate::Space;
use crate::checks::{Check, choose_checks};
use crate::entry::{Entry, ample};
use crate::runner::Runner;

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

pub fn options_for(entry: &Entry) -> RunOptions {
    RunOptions::with_fuel(ample(entry.fuel))
}
