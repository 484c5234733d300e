//! A whole search: lanes in parallel, epoch after epoch, until it is told to stop or nothing is left.

use std::collections::BTreeSet;
use std::io;
use std::ops::ControlFlow;

use casewright_model::{Executors, MutantExecutor, MutantId, Outcome, TestCase, Want};
use casewright_search::Rng;

use crate::fitness::proven_pair;
use crate::lane::Lane;
use crate::runner::Runner;
use crate::{SearchResult, SearchSettings, Space};

/// The fuel that each lane spends in an epoch: some tens of milliseconds.
pub const EPOCH_COST: u64 = 8_000_000;
/// Epochs without an advance after which relaxations are tried, and the epoch from which they are in any case.
const STALL_EPOCHS: u32 = 4;
const BOLD_EPOCH: u32 = 10;
/// Once every goal is covered, so many more epochs look for faults and for tests with fewer relaxations.
const GRACE_EPOCHS: u32 = 12;
/// Coverage comes first, as it gives the hunt its starting points.
const FIRST_HUNT_EPOCH: u32 = 6;

#[derive(Debug, Clone, Copy, Default)]
pub struct Progress {
    pub runs: u64,
    pub covered: usize,
    pub goals: usize,
    pub killed: usize,
    /// Every goal is covered and every condition is proven.
    pub is_covered: bool,
    /// The least distance to the program's objective, while that is not reached.
    pub distance: Option<u64>,
}

/// What a search asks of its caller between epochs.
pub struct Hooks<'a> {
    /// Can end the search. One that it ended is repeated exactly by one with that many `max_runs`.
    pub report: &'a mut dyn FnMut(Progress) -> ControlFlow<()>,
    /// Gives those of some mutants that it proves equivalent. It is asked once only they keep the search going.
    pub prove: &'a mut dyn FnMut(&[MutantId]) -> BTreeSet<MutantId>,
}

/// One of the two kinds of epoch.
struct Phase {
    /// For each lane, in the next epoch.
    runs: u64,
    spent: u64,
    epochs: u32,
    advances: u64,
    /// Epochs since the last advance.
    stalled: u32,
}

impl Phase {
    const START: Self = Self { runs: 16, spent: 0, epochs: 0, advances: 0, stalled: 0 };

    fn finish_epoch(&mut self, runs: u64, spent: u64, advances: u64) {
        self.runs = (EPOCH_COST * runs / spent.max(1)).clamp(16, self.runs * 2);
        self.stalled = if advances == self.advances { self.stalled + 1 } else { 0 };
        (self.spent, self.epochs, self.advances) = (self.spent + spent, self.epochs + 1, advances);
    }
}

/// Searches with one lane for each set of executors. The `known` tests are run first.
pub fn search<E: MutantExecutor>(
    space: &Space,
    executors: &mut [Executors<E>],
    settings: SearchSettings,
    known: &[TestCase],
    hooks: Hooks,
) -> io::Result<SearchResult> {
    let unseeded = (!settings.strategy.seeding).then(|| space.unseeded());
    let space = unseeded.as_ref().unwrap_or(space);
    let start = |(executors, lane)| {
        Lane::new(Runner::with_mutants(space, executors), settings, Rng::new(settings.seed, lane))
    };
    let mut lanes: Vec<Lane> = executors.iter_mut().take(settings.most_lanes()).zip(0..).map(start).collect();
    lanes.iter_mut().for_each(|lane| lane.inbox = known.to_vec());
    let program = &space.program;
    let goals: Vec<Outcome> =
        program.outcomes().filter(|&outcome| program.want(outcome) == Want::Goal).collect();
    settle(&mut lanes, (0..).zip(&program.mutants).filter(|(_, mutant)| !mutant.is_wanted).map(|(id, _)| id));
    let (mut covering, mut hunting, mut runs, mut hunts_next) = (Phase::START, Phase::START, 0, false);
    let mut equivalent = None;
    loop {
        let phase = if hunts_next { &mut hunting } else { &mut covering };
        let total = settings.max_runs.map_or(u64::MAX, |max| max - runs).min(phase.runs * lanes.len() as u64);
        let spent = run_epoch(&mut lanes, total, hunts_next)?;
        runs = lanes.iter().map(|lane| lane.testing.archive.runs).sum();
        exchange_news(&mut lanes);
        let killed = lanes[0].testing.hunt.kills().flatten().count();
        let advances = if hunts_next {
            killed as u64
        } else {
            lanes.iter().map(|lane| lane.testing.archive.advances).sum()
        };
        phase.finish_epoch(total, spent, advances);
        if settings.may_relax && (covering.stalled >= STALL_EPOCHS || covering.epochs > BOLD_EPOCH) {
            lanes.iter_mut().for_each(|lane| lane.testing.bold = true);
        }
        let is_covered =
            |goal: Outcome| lanes.iter().any(|lane| lane.testing.archive.holders[goal.index()].is_some());
        let covered = goals.iter().filter(|&&goal| is_covered(goal)).count();
        let mut conditions = program.decisions.iter().flat_map(|decision| &decision.pairs);
        let is_covered = covered == goals.len()
            && conditions.all(|pairs| pairs.is_empty() || proven_pair(pairs, is_covered).is_some());
        let [has_ended, has_hunt_ended] = lanes[0].has_ended;
        let is_all_covered = has_ended || (is_covered && covering.stalled >= GRACE_EPOCHS);
        if is_all_covered && hunting.stalled >= GRACE_EPOCHS && equivalent.is_none() {
            let proved = (hooks.prove)(&lanes[0].testing.hunt.survivors().collect::<Vec<_>>());
            settle(&mut lanes, equivalent.insert(proved).iter().copied());
        }
        let hunt = &lanes[0].testing.hunt;
        let has_prey = !has_hunt_ended
            && (hunt.survivors().next().is_some()
                || (!hunt.open.is_empty() && hunting.stalled < GRACE_EPOCHS));
        let nearest =
            lanes.iter().filter_map(|lane| lane.testing.closest_that_returned(program.objective?.0));
        let distance = nearest.map(|kept| kept.hit.distance).min();
        let now = Progress { runs, covered, goals: goals.len(), killed, is_covered, distance };
        let stop = (hooks.report)(now).is_break();
        if stop || (is_all_covered && !has_prey) || Some(runs) == settings.max_runs {
            return Ok(SearchResult::merge(lanes, runs, equivalent.unwrap_or_default()));
        }
        // The hunt has a quarter of the effort, and half while coverage has stalled and kills have not dried up.
        let has_dried_up = hunting.stalled > GRACE_EPOCHS && hunting.stalled * 4 > hunting.epochs * 3;
        let share = if covering.stalled > GRACE_EPOCHS && !has_dried_up { 1 } else { 3 };
        let is_due = covering.epochs >= FIRST_HUNT_EPOCH && hunting.spent * share <= covering.spent;
        hunts_next = has_prey && (is_all_covered || is_due);
    }
}

fn settle(lanes: &mut [Lane], mutants: impl Iterator<Item = MutantId>) {
    for mutant in mutants {
        lanes.iter_mut().for_each(|lane| lane.testing.hunt.settle(&mut lane.runner, mutant));
    }
}

/// Gives what the epoch cost.
fn run_epoch(lanes: &mut [Lane], total: u64, hunts: bool) -> io::Result<u64> {
    share_runs(lanes, total, |lane, runs| {
        let before = lane.spent;
        if hunts { lane.hunt_epoch(runs) } else { lane.run_epoch(runs) }.map(|()| lane.spent - before)
    })
}

/// Splits runs among lanes, each on a thread of its own, and adds up what they give.
pub fn share_runs<L: Send>(
    lanes: &mut [L],
    total: u64,
    work: impl Fn(&mut L, usize) -> io::Result<u64> + Sync,
) -> io::Result<u64> {
    let count = lanes.len() as u64;
    let run = &|lane: &mut L, index: u64| work(lane, ((total + count - 1 - index) / count) as usize);
    let Some((first, others)) = lanes.split_first_mut() else { return Ok(0) };
    std::thread::scope(|scope| {
        let threads: Vec<_> =
            others.iter_mut().zip(1..).map(|(lane, index)| scope.spawn(move || run(lane, index))).collect();
        let own = run(first, 0);
        let joined = threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        joined.chain([own]).sum()
    })
}

fn exchange_news(lanes: &mut [Lane]) {
    for sender in 0..lanes.len() {
        let testing = &mut lanes[sender].testing;
        let (news, kills) =
            (std::mem::take(&mut testing.archive.news), std::mem::take(&mut testing.hunt.news));
        for (_, lane) in lanes.iter_mut().enumerate().filter(|(receiver, _)| *receiver != sender) {
            lane.inbox.extend_from_slice(&news);
            for kill in &kills {
                lane.testing.hunt.accept(&mut lane.runner, kill);
            }
        }
    }
}
