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

pub use aborted::{Abort, Aborted};
pub use answer::{Costly, Extremes};
pub use growth::{Growth, fit_growth};
pub use lengths::needed_length;

use crate::campaign::{EPOCH_COST, share_runs};
use crate::runner::Runner;
use crate::{SearchSettings, Space};
use lane::Lane;
use records::Records;

/// Progress has ended once each lane has gone without a gain for so much fuel or so many runs, which is about two
/// cycles of its walk, and for longer than it took to make the last.
const PATIENCE_FUEL: u64 = 2_000_000_000;
const PATIENCE_RUNS: u64 = 500_000;

#[derive(Clone)]
pub struct Question {
    pub subject: OperationId,
    /// At least one.
    pub costs: Vec<Cost>,
    /// Then every array has its greatest length, as an empty one is nearly always cheapest.
    pub wants_cheapest: bool,
    /// The most calls in a loop. The program's domains bound the lengths of inputs.
    pub size: u32,
    /// Only the figures are wanted, so no test is simplified and no typical one is looked for.
    pub wants_costs_only: bool,
}

/// Searches on counting executors. `report` is given the runs so far and the best of the first cost, and can end it.
pub fn search_costs<E: Executor>(
    space: &Space,
    executors: &mut [&mut E],
    question: &Question,
    settings: SearchSettings,
    seeds: &[TestCase],
    report: &mut dyn FnMut(u64, Option<u64>) -> ControlFlow<()>,
) -> io::Result<Extremes> {
    let unseeded = (!settings.strategy.seeding).then(|| space.unseeded());
    let (space, seeds) = unseeded.as_ref().map_or((space, seeds), |unseeded| (unseeded, &[]));
    let count = executors.len().min(settings.most_lanes()) as u64;
    let start = |(executor, index): (_, u64)| {
        let own = seeds.iter().skip(index as usize).step_by(count as usize).cloned().collect();
        Lane::new(Runner::new(space, executor), question, settings, Rng::new(settings.seed, index), own)
    };
    let mut lanes: Vec<Lane> = executors
        .iter_mut()
        .map(|executor| &mut **executor as &mut dyn Executor)
        .zip(0..count)
        .map(start)
        .collect();
    let (mut all, mut runs, mut epoch_runs) = (Records::new(question), 0, 16);
    let (mut spent, mut last_gain) = (0, (0, 0));
    loop {
        let total = settings.max_runs.map_or(u64::MAX, |max| max - runs).min(epoch_runs * count);
        let cost = share_runs(&mut lanes, total, Lane::run_epoch)?;
        epoch_runs = (EPOCH_COST * total / cost.max(1)).clamp(2, epoch_runs * 2);
        (runs, spent) = (lanes.iter().map(|lane| lane.runs).sum(), spent + cost / count);
        // Lanes keep apart, so that they climb different hills.
        for run in lanes.iter().flat_map(|lane| &lane.costing.records.front) {
            last_gain = if all.offer(run) { (runs, spent) } else { last_gain };
        }
        let best = all.best(question.costs[0]).map(|run| run.costs[question.costs[0] as usize]);
        let has_stalled = (runs - last_gain.0) / count > PATIENCE_RUNS || spent - last_gain.1 > PATIENCE_FUEL;
        let has_ended =
            lanes[0].has_ended || (settings.max_runs.is_none() && has_stalled && runs > 2 * last_gain.0);
        let unfinished = lanes.iter().find_map(|lane| lane.unfinished.clone());
        if report(runs, best).is_break()
            || has_ended
            || unfinished.is_some()
            || Some(runs) == settings.max_runs
        {
            return answer::conclude(&mut lanes, &all, unfinished);
        }
    }
}
