//! Runs a few tests at a time after the search, and counts what that costs.

use std::io;

use casewright_model::{Executor, RunOptions, TestCase, Traces};

use crate::Space;
use crate::archive::cost;

/// A round trip to a worker, in fuel.
const EXCHANGE_COST: u64 = 6000;
/// Reduction does more work on a candidate before it runs than the search does.
const HANDLING_FACTOR: u64 = 4;

pub struct Runner<'a> {
    pub space: &'a Space,
    executor: &'a mut dyn Executor,
    pub traces: Traces,
    /// In fuel, which unlike time is the same in every run.
    pub spent: u64,
}

impl<'a> Runner<'a> {
    pub fn new(space: &'a Space, executor: &'a mut dyn Executor) -> Self {
        Self { space, executor, traces: Traces::default(), spent: 0 }
    }

    pub fn run(&mut self, tests: &[TestCase], options: RunOptions) -> io::Result<&Traces> {
        self.executor.run(tests, options, &mut self.traces)?;
        let costs = self.traces.traces.iter().map(|trace| {
            HANDLING_FACTOR * (cost(trace) - u64::from(trace.fuel_used)) + u64::from(trace.fuel_used)
        });
        self.spent += EXCHANGE_COST + costs.sum::<u64>();
        Ok(&self.traces)
    }

    pub fn run_one(&mut self, test: &TestCase, options: RunOptions) -> io::Result<&Traces> {
        self.run(std::slice::from_ref(test), options)
    }
}
