//! The executors that a search runs its tests on.

use std::collections::BTreeSet;
use std::io;
use std::sync::Arc;

use casewright_model::{
    Cost, Ending, Executor, FIRST_PLACE, Hit, MutantExecutor, MutantId, MutantRun, Observe, RunOptions,
    SiteId, TestCase, Trace, Traces,
};

use crate::machine::{Build, Machine};
use crate::unit::Unit;

/// What the hits of an executor's runs stand for.
#[derive(Clone, Copy)]
pub enum Probes {
    Sites,
    Mutants,
    Counters,
}

pub struct ClosureExecutor {
    unit: Arc<Unit>,
    probes: Probes,
    retired: BTreeSet<MutantId>,
}

/// The cost in steps, and then a hit for each site that the measured call came to.
fn counters(machine: &Machine) -> Vec<Hit> {
    if machine.visits.is_empty() {
        return Vec::new();
    }
    let counter = |site, count| Hit { site, counts: [0, 1], distance: count, operands: [count, 0], ..Hit::default() };
    let steps = counter(Cost::Steps as SiteId, machine.visits.values().sum());
    let places = machine.visits.iter().map(|(site, &count)| counter(FIRST_PLACE + site, count));
    [steps].into_iter().chain(places).collect()
}

impl ClosureExecutor {
    pub fn new(unit: &Arc<Unit>, probes: Probes) -> Self {
        Self { unit: Arc::clone(unit), probes, retired: BTreeSet::new() }
    }

    fn hits(&self, machine: &Machine) -> Vec<Hit> {
        match self.probes {
            Probes::Sites => machine.site_hits.values().copied().collect(),
            Probes::Mutants => {
                machine.mutant_hits.values().filter(|hit| !self.retired.contains(&hit.site)).copied().collect()
            }
            Probes::Counters => counters(machine),
        }
    }

    fn add_trace(&self, test: &TestCase, mutant: Option<MutantId>, options: RunOptions, traces: &mut Traces) {
        std::thread::sleep(self.unit.code.run_time);
        let machine = Machine::run(&self.unit, test, Build::Search, mutant, options.fuel);
        let first_hit = traces.hits.len();
        if mutant.is_none() {
            traces.hits.extend(self.hits(&machine));
        }
        let mut trace = Trace { hits: first_hit..traces.hits.len(), digest: machine.digest(), ..machine.trace };
        if options.observe != Observe::Readings || trace.ending != Ending::Returned {
            trace.readings.clear();
        }
        traces.traces.push(trace);
    }
}

impl Executor for ClosureExecutor {
    fn run(&mut self, tests: &[TestCase], options: RunOptions, traces: &mut Traces) -> io::Result<()> {
        *traces = Traces::default();
        for test in tests {
            self.add_trace(test, None, options, traces);
        }
        Ok(())
    }

    fn take_words(&mut self) -> Vec<Vec<u8>> {
        Vec::new()
    }
}

impl MutantExecutor for ClosureExecutor {
    fn run_mutants(
        &mut self,
        tests: &[TestCase],
        runs: &[MutantRun],
        options: RunOptions,
        traces: &mut Traces,
    ) -> io::Result<()> {
        *traces = Traces::default();
        for run in runs {
            self.add_trace(&tests[run.test], Some(run.mutant), RunOptions { fuel: run.fuel, ..options }, traces);
        }
        Ok(())
    }

    fn retire(&mut self, mutant: MutantId) {
        self.retired.insert(mutant);
    }
}
