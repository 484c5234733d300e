//! A whole search: lanes in parallel, epoch after epoch, until it is told to stop or nothing is left.

use std::collections::BTreeMap;
use std::io;
use std::ops::ControlFlow;
use std::sync::Arc;

use casewright_model::{Executor, Fault, Hit, Outcome, Want};
use casewright_search::{AlgorithmName, Rng};

use crate::Space;
use crate::archive::{Archive, Entry};
use crate::fitness::{Miss, nearest, proven_pair};
use crate::lane::Lane;

/// The fuel that each lane spends in an epoch: some tens of milliseconds.
const EPOCH_COST: u64 = 8_000_000;
/// Epochs without an advance after which liberties are tried, and the epoch from which they are in any case.
const STALL_EPOCHS: u32 = 4;
const BOLD_EPOCH: u32 = 60;
/// Once every goal is covered, so many more epochs look for faults and for tests with fewer liberties.
const GRACE_EPOCHS: u32 = 12;

#[derive(Debug, Clone, Copy)]
pub struct SearchSettings {
    pub algorithm: AlgorithmName,
    pub seed: u64,
    pub max_runs: Option<u64>,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Progress {
    pub runs: u64,
    pub covered: usize,
    pub goals: usize,
}

/// What the lanes found, merged.
pub struct Harvest {
    pub runs: u64,
    pub(crate) holders: Vec<Option<Arc<Entry>>>,
    pub(crate) faults: BTreeMap<Fault, Arc<Entry>>,
    pub(crate) stones: Vec<Arc<Entry>>,
    /// For each outcome that is not covered. A distance of zero means that the run then failed.
    closest: Vec<Option<Hit>>,
}

/// Searches with one lane for each executor. `report` is called between epochs and can end the search;
/// a search that it ended is repeated exactly by one with that many `max_runs`.
pub fn search<E: Executor>(
    space: &Space,
    executors: &mut [E],
    settings: SearchSettings,
    report: &mut dyn FnMut(Progress) -> ControlFlow<()>,
) -> io::Result<Harvest> {
    let mut lanes: Vec<Lane> = (executors.iter_mut().zip(0..))
        .map(|(executor, lane)| Lane::new(space, executor, settings.algorithm, Rng::new(settings.seed, lane)))
        .collect();
    let lane_count = lanes.len() as u64;
    let program = &space.program;
    let goals: Vec<Outcome> =
        program.outcomes().filter(|&outcome| program.want(outcome) == Want::Goal).collect();
    let (mut runs, mut epoch_runs, mut advances, mut stalled) = (0, 16, 0, 0);

    for epoch in 0.. {
        let total = settings.max_runs.map_or(u64::MAX, |max| max - runs).min(epoch_runs * lane_count);
        let spent_before: u64 = lanes.iter().map(|lane| lane.spent).sum();
        run_epoch(&mut lanes, total)?;
        runs += total;
        let spent = lanes.iter().map(|lane| lane.spent).sum::<u64>() - spent_before;
        epoch_runs = (EPOCH_COST * total / spent.max(1)).clamp(16, epoch_runs * 2);
        exchange_news(&mut lanes);

        let now: u64 = lanes.iter().map(|lane| lane.testing.archive.advances).sum();
        stalled = if now == advances { stalled + 1 } else { 0 };
        advances = now;
        if stalled >= STALL_EPOCHS || epoch >= BOLD_EPOCH {
            lanes.iter_mut().for_each(|lane| lane.testing.bold = true);
        }

        let is_covered =
            |goal: Outcome| lanes.iter().any(|lane| lane.testing.archive.holders[goal.index()].is_some());
        let covered = goals.iter().filter(|&&goal| is_covered(goal)).count();
        let mut conditions = program.decisions.iter().flat_map(|decision| &decision.pairs);
        let complete = covered == goals.len()
            && stalled >= GRACE_EPOCHS
            && conditions.all(|pairs| pairs.is_empty() || proven_pair(pairs, is_covered).is_some());
        let stop = report(Progress { runs, covered, goals: goals.len() }).is_break();
        if stop || complete || Some(runs) == settings.max_runs {
            break;
        }
    }
    Ok(Harvest::merge(lanes.into_iter().map(|lane| lane.testing.archive).collect(), runs))
}

fn run_epoch(lanes: &mut [Lane], total: u64) -> io::Result<()> {
    let count = lanes.len() as u64;
    let share = |index: u64| ((total + count - 1 - index) / count) as usize;
    let Some((first, others)) = lanes.split_first_mut() else { return Ok(()) };
    std::thread::scope(|scope| {
        let threads: Vec<_> = others
            .iter_mut()
            .zip(1..)
            .map(|(lane, index)| scope.spawn(move || lane.run_epoch(share(index))))
            .collect();
        first.run_epoch(share(0))?;
        threads
            .into_iter()
            .try_for_each(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

fn exchange_news(lanes: &mut [Lane]) {
    for sender in 0..lanes.len() {
        let news = std::mem::take(&mut lanes[sender].testing.archive.news);
        for (_, lane) in lanes.iter_mut().enumerate().filter(|(receiver, _)| *receiver != sender) {
            lane.inbox.extend_from_slice(&news);
        }
    }
}

impl Harvest {
    fn merge(archives: Vec<Archive>, runs: u64) -> Self {
        let outcomes = archives.first().map_or(0, |archive| archive.holders.len());
        let best = |index: usize| {
            archives.iter().filter_map(|a| a.holders[index].clone()).min_by_key(|entry| entry.rank)
        };
        let mut faults: BTreeMap<Fault, Arc<Entry>> = BTreeMap::new();
        for (fault, entry) in archives.iter().flat_map(|archive| &archive.faults) {
            if faults.get(fault).is_none_or(|known| entry.rank < known.rank) {
                faults.insert(*fault, Arc::clone(entry));
            }
        }
        let mut seen = std::collections::HashSet::new();
        let stones =
            archives.iter().flat_map(Archive::stones).filter(|entry| seen.insert(Arc::as_ptr(entry)));
        let stones = stones.cloned().collect();
        let closest = |index: usize| {
            let kept = archives.iter().flat_map(|archive| archive.closest[index].iter().flatten());
            kept.map(|kept| kept.hit).min_by_key(|hit| hit.distance)
        };
        Self {
            runs,
            holders: (0..outcomes).map(best).collect(),
            faults,
            stones,
            closest: (0..outcomes).map(closest).collect(),
        }
    }

    pub fn reached(&self, outcome: Outcome) -> bool {
        self.holders[outcome.index()].is_some()
    }

    /// How close the search came to an outcome that no test reached.
    pub fn miss(&self, space: &Space, goal: Outcome) -> Miss {
        let closest = |outcome: Outcome| self.closest[outcome.index()];
        if closest(goal).is_some_and(|hit| hit.distance == 0) {
            return Miss::OnlyWithFault;
        }
        match nearest(&space.program, goal, u32::MAX, |outcome| Some(closest(outcome)?.distance)) {
            Some((by, fitness)) if fitness.approach > 0 => Miss::Blocked { by, approach: fitness.approach },
            _ => closest(goal).map_or(Miss::NeverCalled, Miss::Near),
        }
    }
}
