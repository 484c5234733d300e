//! Runs a few tests at a time, and counts what that costs.

use std::io;

use casewright_model::{Executor, Executors, MutantExecutor, RunOptions, TestCase, Traces};
use casewright_search::Strategy;

use crate::Space;
use crate::pace::Pace;

/// The fuel that it takes to measure the distance between two tests.
const COMPARISON_COST: u64 = 10;

/// The fuel that a batch costs beyond its runs, when an algorithm was `asked` for so many tests and has `given` so many.
/// The round trip of a full batch to a worker process is too cheap to count.
pub fn asking_cost(pace: Pace, strategy: &Strategy, asked: usize, given: usize) -> u64 {
    let round_trip = if given < asked { pace.round_trip() } else { pace.round_trip_surcharge() };
    strategy.comparisons() * COMPARISON_COST * given as u64 + round_trip
}

/// A subject's executors, with a count of what their runs have cost.
pub struct Runner<'a> {
    pub space: &'a Space,
    pub executor: &'a mut dyn Executor,
    pub mutants: Option<&'a mut dyn MutantExecutor>,
    /// The traces of the last batch on `executor`.
    pub traces: Traces,
    /// The cost so far in fuel, which unlike time is the same in every run.
    pub spent: u64,
    pub mutant_runs: u64,
}

impl<'a> Runner<'a> {
    pub fn new(space: &'a Space, executor: &'a mut dyn Executor) -> Self {
        Self { space, executor, mutants: None, traces: Traces::default(), spent: 0, mutant_runs: 0 }
    }

    pub fn with_mutants<E: MutantExecutor>(space: &'a Space, executors: &'a mut Executors<E>) -> Self {
        let mutants = match &mut executors.mutants {
            Some(executor) if !space.program.mutants.is_empty() => Some(executor as &mut dyn MutantExecutor),
            _ => None,
        };
        Self { mutants, ..Self::new(space, &mut executors.plain) }
    }

    /// Counts one round trip, whose runs cost so much.
    pub fn charge(&mut self, cost: u64) {
        self.spent += self.space.pace().round_trip() + cost;
    }

    /// The value of `spent` at which a reduction should stop that gets `native_budget` with compiled code.
    pub fn reduction_deadline(&self, native_budget: u64) -> u64 {
        self.spent + self.space.pace().reduction_budget(native_budget)
    }

    pub fn run(&mut self, tests: &[TestCase], options: RunOptions) -> io::Result<&Traces> {
        self.executor.run(tests, options, &mut self.traces)?;
        let pace = self.space.pace();
        self.charge(self.traces.traces.iter().map(|trace| pace.reduction_run_cost(trace)).sum());
        Ok(&self.traces)
    }

    pub fn run_one(&mut self, test: &TestCase, options: RunOptions) -> io::Result<&Traces> {
        self.run(std::slice::from_ref(test), options)
    }

    /// Runs tests, and gives the index of the first whose run `serves`.
    pub fn first_that(
        &mut self,
        tests: &[TestCase],
        options: RunOptions,
        serves: impl Fn(&Traces, usize) -> bool,
    ) -> io::Result<Option<usize>> {
        let traces = self.run(tests, options)?;
        Ok((0..tests.len()).find(|&index| serves(traces, index)))
    }
}
