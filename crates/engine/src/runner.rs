//! Runs a few tests at a time, and counts what that costs.

use std::io;

use casewright_model::{Executor, Executors, MutantExecutor, RunOptions, TestCase, Traces};
use casewright_search::Strategy;

use crate::Space;
use crate::entry::cost;

/// A round trip to a worker, in fuel.
const EXCHANGE_COST: u64 = 6000;
/// Reduction does more work on a candidate before it runs than the search does.
const HANDLING_FACTOR: u64 = 4;

/// In fuel: what a batch costs beyond its runs, where that is enough to make an epoch long. A full batch's round
/// trip is not.
pub fn asking_cost(strategy: &Strategy, asked: usize, given: usize) -> u64 {
    /// Of measuring the distance between two tests.
    const COMPARISON_COST: u64 = 10;
    strategy.comparisons() * COMPARISON_COST * given as u64 + if given < asked { EXCHANGE_COST } else { 0 }
}

pub struct Runner<'a> {
    pub space: &'a Space,
    pub executor: &'a mut dyn Executor,
    pub mutants: Option<&'a mut dyn MutantExecutor>,
    pub traces: Traces,
    /// In fuel, which unlike time is the same in every run.
    pub spent: u64,
    pub mutant_runs: u64,
}

impl<'a> Runner<'a> {
    pub fn new(space: &'a Space, executor: &'a mut dyn Executor) -> Self {
        Self { space, executor, mutants: None, traces: Traces::default(), spent: 0, mutant_runs: 0 }
    }

    pub fn with_mutants<E: MutantExecutor>(space: &'a Space, executors: &'a mut Executors<E>) -> Self {
        let mutants = executors
            .mutants
            .as_mut()
            .filter(|_| !space.program.mutants.is_empty())
            .map(|executor| executor as &mut dyn MutantExecutor);
        Self { mutants, ..Self::new(space, &mut executors.plain) }
    }

    /// Counts one round trip, whose runs cost so much.
    pub fn charge(&mut self, cost: u64) {
        self.spent += EXCHANGE_COST + cost;
    }

    pub fn run(&mut self, tests: &[TestCase], options: RunOptions) -> io::Result<&Traces> {
        self.executor.run(tests, options, &mut self.traces)?;
        let costs = self.traces.traces.iter().map(|trace| {
            HANDLING_FACTOR * (cost(trace) - u64::from(trace.fuel_used)) + u64::from(trace.fuel_used)
        });
        self.charge(costs.sum());
        Ok(&self.traces)
    }

    pub fn run_one(&mut self, test: &TestCase, options: RunOptions) -> io::Result<&Traces> {
        self.run(std::slice::from_ref(test), options)
    }

    /// The first test whose run `serves`.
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
