//! Whether a test, as it would be written, fails on a mutant.

use std::io;

use casewright_model::{
    Check, Ending, FaultKind, Hit, MAX_CHECKED_BYTES, MutantId, MutantRun, Observable, Observe, Reading,
    ReadingKind, Root, RunOptions, StepReadings, Target, TestCase, Trace, Traces,
};

use crate::Space;
use crate::checks::{is_steady, was_left};
use crate::entry::cost;
use crate::runner::Runner;

#[derive(Debug, Clone, PartialEq)]
pub enum Verdict {
    Survives,
    /// Something differs, but nothing that a check could hold.
    Hidden,
    /// The mutant does something undefined, which a build without sanitizers may or may not show.
    Undefined,
    /// It crashes or hangs, whatever the test checks.
    Dies,
    /// Any of these checks kills it. Those after later calls come first.
    Differs(Vec<Check>),
}

impl Verdict {
    pub fn is_kill(&self) -> bool {
        matches!(self, Self::Dies | Self::Differs(_))
    }
}

pub fn infected(hits: &[Hit]) -> impl Iterator<Item = MutantId> {
    hits.iter().filter(|hit| hit.took(true)).map(|hit| hit.site)
}

/// Watching costs about as much again as running. Only loops and calls spend fuel here, in code that is not optimised.
fn trial_cost(trace: &Trace) -> u64 {
    2 * cost(trace) + 10 * u64::from(trace.fuel_used)
}

/// On how many mutants a test with this trace can run for so much fuel.
pub fn affordable(trace: &Trace, fuel: u64) -> usize {
    (fuel / trial_cost(trace)) as usize
}

/// For a first look, and then to tell a slow mutant from an endless one.
fn trial_fuel(original: &Trace, is_final: bool) -> u32 {
    let (factor, base) = if is_final { (20, 100_000) } else { (3, 1000) };
    original.fuel_used.saturating_mul(factor).saturating_add(base)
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

/// `runs` and `trials` each differ in what fresh memory held.
fn compare(
    space: &Space,
    test: &TestCase,
    runs: [&[StepReadings]; 2],
    trials: [&[StepReadings]; 2],
) -> Verdict {
    let mut checks = Vec::new();
    for (position, step) in test.steps.iter().enumerate().rev() {
        let observables = &space.operation(step.operation).observables;
        let (first, second) = (&runs[0][position], &runs[1][position]);
        let was_left = |readings| was_left(observables, readings);
        if was_left(first) != was_left(&trials[0][position]) {
            return Verdict::Dies;
        }
        for (index, observable) in observables.iter().enumerate() {
            let expected = &first.after[index];
            let seen =
                trials.map(|trial| visible_difference(observable, expected, &trial[position].after[index]));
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
    if checks.is_empty() { Verdict::Hidden } else { Verdict::Differs(checks) }
}

fn verdict_of_ending(ending: Ending) -> Verdict {
    use FaultKind::{DivisionByZero, Hang, NullDereference, StackOverflow};
    match ending {
        Ending::Fault(fault)
            if matches!(fault.kind, DivisionByZero | Hang | NullDereference | StackOverflow) =>
        {
            Verdict::Dies
        }
        Ending::Rejected => Verdict::Dies,
        _ => Verdict::Undefined,
    }
}

impl Runner<'_> {
    fn on_mutants(
        &mut self,
        tests: &[TestCase],
        trials: Option<&[MutantRun]>,
        options: RunOptions,
    ) -> io::Result<Traces> {
        let mut traces = Traces::default();
        match (self.mutants.as_deref_mut(), trials) {
            (Some(executor), Some(trials)) => executor.run_mutants(tests, trials, options, &mut traces)?,
            (Some(executor), None) => executor.run(tests, options, &mut traces)?,
            (None, _) => return Err(io::Error::other("there is no worker for mutants")),
        }
        self.mutant_runs += trials.map_or(0, <[MutantRun]>::len) as u64;
        self.charge(traces.traces.iter().map(trial_cost).sum());
        Ok(traces)
    }

    /// Runs tests with no mutant on. The hits say how near each mutant came to infecting the state.
    pub fn sense(&mut self, tests: &[TestCase], fuel: u32) -> io::Result<Traces> {
        self.on_mutants(tests, None, RunOptions { observe: Observe::Digest, ..RunOptions::with_fuel(fuel) })
    }

    /// The verdict on each pair of a test and a mutant. `sensed` is what [`Self::sense`] gave for `tests`.
    pub fn examine(
        &mut self,
        tests: &[TestCase],
        sensed: &Traces,
        pairs: &[(usize, MutantId)],
    ) -> io::Result<Vec<Verdict>> {
        let trial = |&(test, mutant): &(usize, MutantId)| MutantRun {
            test,
            mutant,
            fuel: trial_fuel(&sensed.traces[test], false),
        };
        let trials: Vec<MutantRun> = pairs.iter().map(trial).collect();
        let glance = self.on_mutants(
            tests,
            Some(&trials),
            RunOptions { observe: Observe::Digest, ..RunOptions::with_fuel(0) },
        )?;
        let mut verdicts = vec![Verdict::Survives; pairs.len()];
        // Nearly all trials end as the original did, so only the others are looked at closely.
        let (mut suspects, mut closer, mut kept, mut last) = (Vec::new(), Vec::new(), Vec::new(), None);
        for (index, (&(test, mutant), seen)) in pairs.iter().zip(&glance.traces).enumerate() {
            let original = &sensed.traces[test];
            if seen.ending != Ending::Returned && !seen.ran_dry() {
                verdicts[index] = verdict_of_ending(seen.ending);
            } else if seen.ran_dry() || seen.digest != original.digest {
                if last.replace(test) != Some(test) {
                    kept.push(tests[test].clone());
                }
                suspects.push(index);
                closer.push(MutantRun { test: kept.len() - 1, mutant, fuel: trial_fuel(original, true) });
            }
        }
        let Some(fuel) = closer.iter().map(|trial| trial.fuel).max() else { return Ok(verdicts) };
        let patterned = RunOptions { observe: Observe::Readings, ..RunOptions::with_fuel(fuel) };
        let zeroed = RunOptions { fill: 0, ..patterned };
        let runs = [self.on_mutants(&kept, None, patterned)?, self.on_mutants(&kept, None, zeroed)?];
        let trials = [
            self.on_mutants(&kept, Some(&closer), patterned)?,
            self.on_mutants(&kept, Some(&closer), zeroed)?,
        ];
        for (number, (index, trial)) in suspects.into_iter().zip(closer).enumerate() {
            let runs = runs.each_ref().map(|traces| &traces.traces[trial.test]);
            let trials = trials.each_ref().map(|traces| &traces.traces[number]);
            verdicts[index] = match trials.map(|trace| trace.ending) {
                _ if runs.iter().any(|trace| trace.ending != Ending::Returned) => Verdict::Hidden,
                [Ending::Returned, Ending::Returned] => {
                    let [runs, trials] =
                        [runs, trials].map(|pair| pair.map(|trace| trace.readings.as_slice()));
                    compare(self.space, &kept[trial.test], runs, trials)
                }
                [Ending::Returned, _] | [_, Ending::Returned] => Verdict::Undefined,
                [ending, _] => verdict_of_ending(ending),
            };
        }
        Ok(verdicts)
    }

    /// The first test that kills all of `mutants`, and that runs clean under every sanitizer.
    pub fn first_killer(
        &mut self,
        tests: &[TestCase],
        mutants: &[MutantId],
        options: RunOptions,
    ) -> io::Result<Option<usize>> {
        let sensed = self.sense(tests, options.fuel)?;
        let infects_all = |&test: &usize| {
            let count = infected(sensed.hits_of(test)).filter(|mutant| mutants.contains(mutant)).count();
            sensed.traces[test].ending == Ending::Returned && count == mutants.len()
        };
        for test in (0..tests.len()).filter(infects_all) {
            let pairs: Vec<_> = mutants.iter().map(|&mutant| (0, mutant)).collect();
            let own = Traces { traces: vec![sensed.traces[test].clone()], hits: Vec::new() };
            if self.examine(&tests[test..=test], &own, &pairs)?.iter().all(Verdict::is_kill)
                && self.run_one(&tests[test], options)?.traces[0].ending == Ending::Returned
            {
                return Ok(Some(test));
            }
        }
        Ok(None)
    }
}
