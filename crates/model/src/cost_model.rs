//! What running tests costs with one front end, so that the engine assumes no speed.

use std::time::Duration;

/// Costs are in *fuel*. Unlike time, it is the same in every run. One unit stands for about 3 ns of work: C charges one
/// for each probe, and an interpreter has to charge many.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CostModel {
    /// The cost of one run, beyond the fuel that its trace reports.
    pub run: u64,
    /// The cost of sending one batch and getting its traces back.
    pub batch: u64,
    /// How many lanes may run side by side. A subject that shares state between its runs allows one.
    pub max_lanes: usize,
    /// Runs spend their time waiting, as for a server, so processor time does not show how far a search has got.
    pub waits: bool,
}

impl CostModel {
    /// About as much fuel as a processor core spends in a second.
    pub const FUEL_PER_SECOND: u64 = 300_000_000;

    /// The costs of compiled code in a worker process.
    pub const NATIVE: Self = Self { run: 100, batch: 6000, max_lanes: usize::MAX, waits: false };

    /// The costs of a subject whose every run takes about so long.
    pub fn with_run_time(time: Duration) -> Self {
        let run = (time.as_secs_f64() * Self::FUEL_PER_SECOND as f64) as u64;
        Self { run: run.max(Self::NATIVE.run), ..Self::NATIVE }
    }
}

impl Default for CostModel {
    fn default() -> Self {
        Self::NATIVE
    }
}
