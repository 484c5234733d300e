//! The search for the call that costs most, or least.

mod aborted;
mod answer;
mod costing;
mod growth;
mod lane;
mod lengths;
mod pump;
mod records;
mod walk;

use std::io;
use std::ops::ControlFlow;

use casewright_model::{Cost, Executor, OperationId, TestCase};
use casewright_search::Rng;

use crate::campaign::share_runs;
use crate::runner::Runner;
use crate::{SearchSettings, Space};
pub use aborted::{Abort, Aborted};
pub use answer::{Costly, Extremes};
pub use growth::{Growth, fit_growth};
use lane::CostLane;
pub use lengths::needed_length;
use records::Records;

/// Progress has ended once each lane has gone without a gain for so much fuel or so many runs, which is about two
/// cycles of its walk, and for longer than it took to make the last.
const PATIENCE_FUEL: u64 = 2_000_000_000;
const PATIENCE_RUNS: u64 = 500_000;
/// The runs in the smallest epoch, which is only that small where the calls themselves use very much fuel.
const MIN_EPOCH_RUNS: u64 = 2;

/// What a search had used at some moment.
#[derive(Clone, Copy, Default)]
struct Usage {
    /// The runs of all lanes together.
    runs: u64,
    /// The fuel of an average lane.
    fuel: u64,
}

/// What a search for costs is asked.
#[derive(Clone)]
pub struct CostQuestion {
    /// The call that is measured.
    pub subject: OperationId,
    /// The costs that matter. There is at least one.
    pub costs: Vec<Cost>,
    /// Whether the least cost is wanted. Then every array has its greatest length, as an empty one is nearly always
    /// cheapest.
    pub wants_cheapest: bool,
    /// The most calls in a loop. The program's domains bound the lengths of inputs.
    pub size: u32,
    /// Whether only the figures are wanted, so that no test is simplified and no typical one is looked for.
    pub wants_costs_only: bool,
}

/// Searches on counting executors. `report` is given the runs so far and the best of the first cost, and can end it.
pub fn search_costs<E: Executor>(
    space: &Space,
    executors: &mut [&mut E],
    question: &CostQuestion,
    settings: SearchSettings,
    seeds: &[TestCase],
    report: &mut dyn FnMut(u64, Option<u64>) -> ControlFlow<()>,
) -> io::Result<Extremes> {
    let unseeded = (!settings.strategy.seeding).then(|| space.unseeded());
    let seeds = if unseeded.is_some() { &[] } else { seeds };
    let space = unseeded.as_ref().unwrap_or(space);
    let lane_count = executors.len().min(settings.most_lanes(space));
    let mut lanes = Vec::new();
    for (index, executor) in executors.iter_mut().take(lane_count).enumerate() {
        let own_seeds = seeds.iter().skip(index).step_by(lane_count).cloned().collect();
        let rng = Rng::new(settings.seed, index as u64);
        lanes.push(CostLane::new(Runner::new(space, &mut **executor), question, settings, rng, own_seeds));
    }
    let lane_count = lane_count as u64;
    let pace = space.pace();
    let least_runs = if pace.is_slow() { pace.least_epoch() } else { MIN_EPOCH_RUNS };
    let mut epoch_runs = pace.least_epoch();
    let mut records = Records::new(question);
    let mut used = Usage::default();
    let mut at_last_gain = used;
    loop {
        let runs = settings.max_runs.map_or(u64::MAX, |max| max - used.runs).min(epoch_runs * lane_count);
        let spent = share_runs(&mut lanes, runs, CostLane::run_epoch)?;
        epoch_runs = pace.runs_per_epoch(runs, spent).clamp(least_runs, epoch_runs * 2);
        used.runs = lanes.iter().map(|lane| lane.runs).sum();
        used.fuel += spent / lane_count;
        // Lanes keep apart, so that they climb different hills.
        for run in lanes.iter().flat_map(|lane| &lane.costing.records.front) {
            if records.offer(run) {
                at_last_gain = used;
            }
        }
        let best = records.best(question.costs[0]).map(|run| run.costs[question.costs[0] as usize]);
        let has_stalled = (used.runs - at_last_gain.runs) / lane_count > PATIENCE_RUNS
            || used.fuel - at_last_gain.fuel > PATIENCE_FUEL;
        let has_ended = lanes[0].has_ended
            || (settings.max_runs.is_none() && has_stalled && used.runs > 2 * at_last_gain.runs);
        let unfinished = lanes.iter().find_map(|lane| lane.unfinished.clone());
        let is_stopped = report(used.runs, best).is_break();
        if is_stopped || has_ended || unfinished.is_some() || Some(used.runs) == settings.max_runs {
            return answer::conclude(&mut lanes, &records, unfinished);
        }
    }
}
