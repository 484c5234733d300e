//! Whether a test, as it would be written, fails on a mutant.

use std::io;

use casewright_model::{
    Check, Ending, Hit, MAX_CHECKED_BYTES, MutantId, MutantRun, Observable, Observe, Reading, ReadingKind,
    Root, RunOptions, StepReadings, Target, TestCase, Trace, Traces,
};

use crate::Space;
use crate::checks::{is_steady, was_left};
use crate::kept::KeptTest;
use crate::runner::Runner;

/// One test of a batch, and a mutant to run it on.
#[derive(Debug, Clone, Copy)]
pub struct MutantPairing {
    pub test: usize,
    pub mutant: MutantId,
}

/// What a mutant does to one test.
#[derive(Debug, Clone, PartialEq)]
pub enum MutantEffect {
    /// Nothing differs.
    Survives,
    /// Something differs, but nothing that a check could hold.
    Hidden,
    /// The mutant does something undefined, which a build without sanitizers may or may not show.
    Undefined,
    /// It crashes or hangs, whatever the test checks.
    Dies,
    /// Any of these checks kills it. Those after later calls come first.
    Differs(Vec<Check>),
    /// The same, but each of these checks is of private state.
    DiffersInPrivate(Vec<Check>),
}

impl MutantEffect {
    pub fn is_kill(&self) -> bool {
        self.is_outward_kill() || matches!(self, Self::DiffersInPrivate(_))
    }

    /// Whether a caller of the unit would notice the mutant.
    pub fn is_outward_kill(&self) -> bool {
        matches!(self, Self::Dies | Self::Differs(_))
    }
}

/// The mutants that would have changed the state in a run with these hits.
pub fn infected(hits: &[Hit]) -> impl Iterator<Item = MutantId> {
    hits.iter().filter(|hit| hit.took(true)).map(|hit| hit.site)
}

/// On how many mutants a test with this trace can run for so much fuel.
pub fn affordable_mutants(space: &Space, trace: &Trace, fuel: u64) -> usize {
    (fuel / space.pace().mutant_run_cost(trace)) as usize
}

/// The fuel for a first look at a mutant, given the run of the original.
fn first_fuel(original: &Trace) -> u32 {
    original.fuel_used.saturating_mul(3).saturating_add(1000)
}

/// The fuel that tells a slow mutant from an endless one, given the run of the original.
fn final_fuel(original: &Trace) -> u32 {
    original.fuel_used.saturating_mul(20).saturating_add(100_000)
}

/// The number of bytes that a check has to compare to see a difference, or zero for a reading of another kind.
/// None if no check would see it.
fn visible_difference(observable: &Observable, expected: &Reading, actual: &Reading) -> Option<usize> {
    let differs = match (expected, actual) {
        (Reading::Bytes(expected), Reading::Bytes(actual)) => {
            return expected
                .iter()
                .zip(actual)
                .take(MAX_CHECKED_BYTES)
                .position(|(a, b)| a != b)
                .map(|at| at + 1);
        }
        _ if expected.same(actual) => false,
        // Twice the tolerance of the written check, so that no compiler's rounding decides.
        (Reading::Float(expected), Reading::Float(actual)) => {
            let tolerance =
                if observable.kind == (ReadingKind::Float { single: true }) { 2e-5 } else { 2e-12 };
            !expected.is_finite() || actual.is_nan() || (expected - actual).abs() > expected.abs() * tolerance
        }
        (Reading::Pointer(Target::Elsewhere), _) => *actual == Reading::Pointer(Target::Null),
        (Reading::Text(_), Reading::Pointer(target)) => *target == Target::Null,
        _ => *actual != Reading::Missing,
    };
    differs.then_some(0)
}

/// Finds the checks that tell a mutant from the original. Each was run twice, with different contents in fresh memory.
fn compare(
    space: &Space,
    test: &TestCase,
    originals: [&[StepReadings]; 2],
    mutated: [&[StepReadings]; 2],
) -> MutantEffect {
    let mut checks = Vec::new();
    for (position, step) in test.steps.iter().enumerate().rev() {
        let observables = &space.operation(step.operation).observables;
        let [first, second] = originals.map(|run| &run[position]);
        let was_left = |readings| was_left(observables, readings);
        if was_left(first) != was_left(&mutated[0][position]) {
            return MutantEffect::Dies;
        }
        for (index, observable) in observables.iter().enumerate() {
            let expected = &first.after[index];
            let seen =
                mutated.map(|run| visible_difference(observable, expected, &run[position].after[index]));
            if let [Some(bytes), Some(other)] = seen
                && !(was_left(first) && observable.path.root == Root::Result)
                && is_steady(space, test, observable, [expected, &second.after[index]])
            {
                checks.push(Check {
                    position,
                    observable: index,
                    expected: expected.clone(),
                    echoes: None,
                    min_bytes: bytes.max(other),
                });
            }
        }
    }
    if checks.is_empty() {
        MutantEffect::Hidden
    } else if checks.iter().all(|check| is_private(space, test, check)) {
        MutantEffect::DiffersInPrivate(checks)
    } else {
        // The sort is stable, and a check that a test has already is used whatever its place.
        checks.sort_by_key(|check| is_private(space, test, check));
        MutantEffect::Differs(checks)
    }
}

/// Whether a check reads private state.
pub fn is_private(space: &Space, test: &TestCase, check: &Check) -> bool {
    space.operation(test.steps[check.position].operation).observables[check.observable].is_private
}

/// The effect of a mutant on which a test does not return.
fn effect_of_ending(ending: Ending) -> MutantEffect {
    match ending {
        Ending::Fault(fault) if fault.kind.fails_every_build() => MutantEffect::Dies,
        Ending::Rejected(_) => MutantEffect::Dies,
        _ => MutantEffect::Undefined,
    }
}

impl Runner<'_> {
    /// Runs tests on the executor for mutants: as `runs` say, or else each once with no mutant on.
    fn run_on_mutant_executor(
        &mut self,
        tests: &[TestCase],
        runs: Option<&[MutantRun]>,
        options: RunOptions,
    ) -> io::Result<Traces> {
        let Some(executor) = self.mutants.as_deref_mut() else {
            return Err(io::Error::other("there is no worker for mutants"));
        };
        let mut traces = Traces::default();
        if let Some(runs) = runs {
            executor.run_mutants(tests, runs, options, &mut traces)?;
            self.mutant_runs += runs.len() as u64;
        } else {
            executor.run(tests, options, &mut traces)?;
        }
        let pace = self.space.pace();
        self.charge(traces.traces.iter().map(|trace| pace.mutant_run_cost(trace)).sum());
        Ok(traces)
    }

    /// Tells the executor that a mutant is no longer of interest.
    pub fn retire(&mut self, mutant: MutantId) {
        if let Some(executor) = &mut self.mutants {
            executor.retire(mutant);
        }
    }

    /// Runs tests with no mutant on. The hits say how near each mutant came to infecting the state.
    pub fn run_baseline(&mut self, tests: &[TestCase], fuel: u32) -> io::Result<Traces> {
        let options = RunOptions { observe: Observe::Digest, ..RunOptions::with_fuel(fuel) };
        self.run_on_mutant_executor(tests, None, options)
    }

    /// The effect of each pairing's mutant on its test. `baseline` is what [`Self::run_baseline`] gave for `tests`.
    pub fn mutant_effects(
        &mut self,
        tests: &[TestCase],
        baseline: &Traces,
        pairings: &[MutantPairing],
    ) -> io::Result<Vec<MutantEffect>> {
        let first_run = |&MutantPairing { test, mutant }| MutantRun {
            test,
            mutant,
            fuel: first_fuel(&baseline.traces[test]),
        };
        let runs: Vec<MutantRun> = pairings.iter().map(first_run).collect();
        let options = RunOptions { observe: Observe::Digest, ..RunOptions::with_fuel(0) };
        let first_look = self.run_on_mutant_executor(tests, Some(&runs), options)?;

        // Nearly all runs end as the original did, so only the others are looked at closely.
        let mut effects: Vec<MutantEffect> = pairings.iter().map(|_| MutantEffect::Survives).collect();
        let mut differing = Vec::new();
        let mut close_tests = Vec::new();
        let mut close_runs = Vec::new();
        for (index, (&MutantPairing { test, mutant }, seen)) in
            pairings.iter().zip(&first_look.traces).enumerate()
        {
            let original = &baseline.traces[test];
            if seen.ending != Ending::Returned && !seen.ran_dry() {
                effects[index] = effect_of_ending(seen.ending);
            } else if seen.ran_dry() || seen.digest != original.digest {
                if differing.last().is_none_or(|&last: &usize| pairings[last].test != test) {
                    close_tests.push(tests[test].clone());
                }
                differing.push(index);
                close_runs.push(MutantRun {
                    test: close_tests.len() - 1,
                    mutant,
                    fuel: final_fuel(original),
                });
            }
        }
        for (index, effect) in differing.into_iter().zip(self.look_closely(&close_tests, &close_runs)?) {
            effects[index] = effect;
        }
        Ok(effects)
    }

    /// The effect in each of `runs`, from all readings of the mutant and of the original.
    fn look_closely(&mut self, tests: &[TestCase], runs: &[MutantRun]) -> io::Result<Vec<MutantEffect>> {
        let Some(fuel) = runs.iter().map(|run| run.fuel).max() else { return Ok(Vec::new()) };
        let patterned = RunOptions { observe: Observe::Readings, ..RunOptions::with_fuel(fuel) };
        let zeroed = RunOptions { fill: 0, ..patterned };
        let originals = [
            self.run_on_mutant_executor(tests, None, patterned)?,
            self.run_on_mutant_executor(tests, None, zeroed)?,
        ];
        let mutated = [
            self.run_on_mutant_executor(tests, Some(runs), patterned)?,
            self.run_on_mutant_executor(tests, Some(runs), zeroed)?,
        ];
        let effect = |(index, run): (usize, &MutantRun)| {
            let originals = originals.each_ref().map(|traces| &traces.traces[run.test]);
            let mutated = mutated.each_ref().map(|traces| &traces.traces[index]);
            if originals.iter().any(|trace| trace.ending != Ending::Returned) {
                return MutantEffect::Hidden;
            }
            match mutated.map(|trace| trace.ending) {
                [Ending::Returned, Ending::Returned] => compare(
                    self.space,
                    &tests[run.test],
                    originals.map(|trace| trace.readings.as_slice()),
                    mutated.map(|trace| trace.readings.as_slice()),
                ),
                [Ending::Returned, _] | [_, Ending::Returned] => MutantEffect::Undefined,
                [ending, _] => effect_of_ending(ending),
            }
        };
        Ok(runs.iter().enumerate().map(effect).collect())
    }

    /// The effect of each of `mutants` on one test, whose run with no mutant on gave `baseline`.
    pub fn effects_on_one(
        &mut self,
        test: &TestCase,
        baseline: &Trace,
        mutants: &[MutantId],
    ) -> io::Result<Vec<MutantEffect>> {
        let pairings: Vec<MutantPairing> =
            mutants.iter().map(|&mutant| MutantPairing { test: 0, mutant }).collect();
        let baseline = Traces { traces: vec![baseline.clone()], hits: Vec::new() };
        self.mutant_effects(std::slice::from_ref(test), &baseline, &pairings)
    }

    /// The first test that kills all of `mutants`, and that runs clean under every sanitizer.
    ///
    /// If `kept` shows the first of them to a caller, so must the test.
    pub fn first_killer(
        &mut self,
        tests: &[TestCase],
        mutants: &[MutantId],
        kept: &KeptTest,
        options: RunOptions,
    ) -> io::Result<Option<usize>> {
        let baseline = self.run_baseline(tests, options.fuel)?;
        for (index, (test, trace)) in tests.iter().zip(&baseline.traces).enumerate() {
            let infections = infected(baseline.hits_of(index)).filter(|mutant| mutants.contains(mutant));
            if trace.ending != Ending::Returned
                || infections.count() != mutants.len()
                || self.space.ends_with_setup(test)
            {
                continue;
            }
            let effects = self.effects_on_one(test, trace, mutants)?;
            let is_outward = effects.first().is_none_or(MutantEffect::is_outward_kill);
            if effects.iter().all(MutantEffect::is_kill)
                && (is_outward || !kept.relaxations().is_empty())
                && self.run_one(test, options)?.traces[0].ending == Ending::Returned
            {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }
}
