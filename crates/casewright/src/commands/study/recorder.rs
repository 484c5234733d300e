//! Keeps the tests that a search runs, so that they can be scored afterwards without slowing it.

use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

use casewright_lang_c::Worker;
use casewright_model::{
    Ending, Executor, MutantExecutor, MutantId, MutantRun, Observe, RunOptions, TestCase, Traces,
};

#[derive(Default)]
pub struct Recording {
    /// Those that returned, as no other is ever written into a suite.
    pub tests: Vec<TestCase>,
    /// For each, the run that it was.
    pub runs: Vec<u64>,
    /// The most that one of them spent.
    pub fuel: u32,
    count: u64,
}

#[derive(Default)]
pub struct Tape(Mutex<Recording>);

impl Tape {
    pub fn recording(&self) -> MutexGuard<'_, Recording> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A search repeats some runs to confirm them, and does not count those. This sets the count right.
    pub fn set_count(&self, runs: u64) {
        let mut recording = self.recording();
        recording.count = runs;
        recording.runs.iter_mut().rev().take_while(|run| **run > runs).for_each(|run| *run = runs);
    }
}

pub struct Recorder<'a> {
    pub worker: Worker,
    pub tape: Option<&'a Tape>,
}

impl Executor for Recorder<'_> {
    fn run(&mut self, tests: &[TestCase], options: RunOptions, traces: &mut Traces) -> io::Result<()> {
        self.worker.run(tests, options, traces)?;
        // Readings are only taken of tests that have run before.
        if let Some(tape) = self.tape.filter(|_| options.observe != Observe::Readings) {
            let recording = &mut *tape.recording();
            for (test, trace) in tests.iter().zip(&traces.traces) {
                recording.count += 1;
                if trace.ending == Ending::Returned {
                    recording.tests.push(test.clone());
                    recording.runs.push(recording.count);
                    recording.fuel = recording.fuel.max(trace.fuel_used);
                }
            }
        }
        Ok(())
    }

    fn take_words(&mut self) -> Vec<Vec<u8>> {
        self.worker.take_words()
    }
}

impl MutantExecutor for Recorder<'_> {
    fn run_mutants(
        &mut self,
        tests: &[TestCase],
        trials: &[MutantRun],
        options: RunOptions,
        traces: &mut Traces,
    ) -> io::Result<()> {
        self.worker.run_mutants(tests, trials, options, traces)
    }

    fn retire(&mut self, mutant: MutantId) {
        self.worker.retire(mutant);
    }
}
