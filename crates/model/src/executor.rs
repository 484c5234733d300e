//! What a front end gives the search to run test cases on.

use crate::{MutantId, MutantRun, TestCase, Traces};

/// Runs test cases, each from the program's initial state.
pub trait Executor: Send {
    /// Replaces `traces` with one trace for each test. An error means that nothing more can be run.
    fn run(&mut self, tests: &[TestCase], options: RunOptions, traces: &mut Traces) -> std::io::Result<()>;

    /// Byte strings that the code compared its input with since the last call.
    fn take_words(&mut self) -> Vec<Vec<u8>>;
}

/// Runs the code with its mutants behind a switch. In [`Executor::run`] none is on, and each hit is a mutant's:
/// its `site` is a [`MutantId`], and it holds where the mutant would have infected the state.
///
/// All of a lane's [`Executors`] have this type, but only the one for mutants is ever asked for these two methods.
pub trait MutantExecutor: Executor {
    /// Replaces `traces` with one trace for each run. They have no hits. Each run has its own fuel, in the place
    /// of that in `options`.
    fn run_mutants(
        &mut self,
        tests: &[TestCase],
        runs: &[MutantRun],
        options: RunOptions,
        traces: &mut Traces,
    ) -> std::io::Result<()>;

    /// Stops the hits of a mutant that is no longer of interest.
    fn retire(&mut self, mutant: MutantId);
}

/// How much of what a test leaves behind is read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Observe {
    Nothing,
    /// One hash of every observable after every step, which is quick to compare.
    Digest,
    /// Every observable before and after every step.
    Readings,
}

/// What holds for every run of one batch.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RunOptions {
    /// What one test may spend; see [`crate::CostModel`]. A run that uses it up ends in [`crate::FaultKind::Hang`].
    pub fuel: u32,
    pub observe: Observe,
    /// End in a fault if memory was lost. A language that manages its memory ignores this and `fill`.
    pub find_leaks: bool,
    /// What memory holds before the program writes it.
    pub fill: u8,
}

impl RunOptions {
    pub fn with_fuel(fuel: u32) -> Self {
        Self { fuel, observe: Observe::Nothing, find_leaks: false, fill: 0xBE }
    }
}

/// What one lane of a search runs its tests on.
pub struct Executors<E = Box<dyn MutantExecutor>> {
    /// Runs the code with a probe at each site.
    pub plain: E,
    /// Runs the code with its mutants, if it has any.
    pub mutants: Option<E>,
    /// Runs the code with counters, if costs are measured.
    pub costs: Option<E>,
}

impl<E> Executors<E> {
    /// The same executors, each within a wrapper.
    pub fn map<W>(self, mut wrap: impl FnMut(E) -> W) -> Executors<W> {
        Executors {
            plain: wrap(self.plain),
            mutants: self.mutants.map(&mut wrap),
            costs: self.costs.map(wrap),
        }
    }
}

impl<E: Executor + ?Sized> Executor for Box<E> {
    fn run(&mut self, tests: &[TestCase], options: RunOptions, traces: &mut Traces) -> std::io::Result<()> {
        (**self).run(tests, options, traces)
    }

    fn take_words(&mut self) -> Vec<Vec<u8>> {
        (**self).take_words()
    }
}

impl<E: MutantExecutor + ?Sized> MutantExecutor for Box<E> {
    fn run_mutants(
        &mut self,
        tests: &[TestCase],
        runs: &[MutantRun],
        options: RunOptions,
        traces: &mut Traces,
    ) -> std::io::Result<()> {
        (**self).run_mutants(tests, runs, options, traces)
    }

    fn retire(&mut self, mutant: MutantId) {
        (**self).retire(mutant);
    }
}
