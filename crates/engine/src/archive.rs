//! The best tests so far: for each outcome, for each count of it, and for each fault.
//!
//! Every table has a fixed size, so memory stays bounded however long the search runs.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::hint::select_unpredictable;
use std::sync::Arc;

use casewright_model::{Ending, Fault, FaultKind, Hit, Outcome, Relaxation, TestCase, Want};
use casewright_search::Goal;

use crate::Space;
use crate::corpus::Corpus;
use crate::kept::{BUCKETS, FinishedRun, KeptTest, Lead, Rank, bucket};
use crate::niches::Niches;
use crate::success::Attempts;

const MAX_FAULTS: usize = 512;

/// The kinds of run, which do not compete with each other for being closest.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RunKind {
    Ordinary,
    /// It returned, but its test relaxes a contract.
    Relaxed,
    /// It faulted or was rejected, but a small change may cure that.
    Failed,
}

impl RunKind {
    const ALL: [Self; 3] = [Self::Ordinary, Self::Relaxed, Self::Failed];

    fn of(run: &FinishedRun) -> Self {
        match run.trace.ending {
            Ending::Returned if run.rank.relaxations.is_empty() => Self::Ordinary,
            Ending::Returned => Self::Relaxed,
            _ => Self::Failed,
        }
    }
}

/// What a run has to stay below to be kept for one outcome. There is an ordinal of a rank for each bucket of counts,
/// and then a distance for each kind of run. Zero means that nothing is wanted.
#[derive(Clone)]
struct Thresholds([u64; BUCKETS + RunKind::ALL.len()]);

/// For each kind of run and each count of an outcome, the index of the threshold that applies. A failed run never
/// enters the corpus: where it takes an outcome, it competes as one at a distance of zero.
static THRESHOLD_INDICES: [[u8; 256]; RunKind::ALL.len()] = {
    let mut indices = [[0; 256]; RunKind::ALL.len()];
    let mut cell = 0;
    while cell < 256 * RunKind::ALL.len() {
        let kind = cell / 256;
        let count = cell % 256;
        let is_by_distance = count == 0 || kind == RunKind::Failed as usize;
        indices[kind][count] = if is_by_distance { BUCKETS + kind } else { bucket(count as u8) } as u8;
        cell += 1;
    }
    indices
};

impl Thresholds {
    fn new(want: Want) -> Self {
        let mut thresholds = Self([u64::MAX; _]);
        match want {
            Want::Fault => thresholds.0[..BUCKETS].fill(0),
            Want::Nothing => thresholds.0[BUCKETS..].fill(0),
            _ => {}
        }
        thresholds
    }

    fn distance(&self, kind: RunKind) -> u64 {
        self.0[BUCKETS + kind as usize]
    }

    fn set_distance(&mut self, kind: RunKind, distance: u64) {
        self.0[BUCKETS + kind as usize] = distance;
    }

    fn set_rank(&mut self, bucket: usize, rank: Rank) {
        self.0[bucket] = rank.ordinal();
    }
}

/// What decides how soon an outcome gets its next turn.
#[derive(Clone)]
pub struct GoalEffort {
    /// The fuel spent on coming closer.
    pub spent: Cell<u64>,
    /// The cost of a variant of its first closest test, or zero if it has none.
    pub next_run: u64,
    /// Whether a criterion still lacks the outcome.
    pub is_lacking: bool,
    /// Whether it is in a set-up function that has not yet succeeded, so that much else waits for it.
    pub is_urgent: bool,
    /// Whether it is a goal that only tests take which go behind the unit's interface.
    pub lacks_public_test: bool,
}

/// All that one lane has found, apart from kills.
pub struct Archive {
    thresholds: Vec<Thresholds>,
    /// For each outcome, the best test that takes it.
    pub covering: Vec<Option<Arc<KeptTest>>>,
    /// For each outcome and each kind of run, the test that came closest.
    pub closest: Vec<[Option<Lead>; RunKind::ALL.len()]>,
    /// For each outcome, the effort that it has had.
    pub efforts: Vec<GoalEffort>,
    /// The outcomes that have a closest test.
    pub open: Vec<Goal>,
    pub corpus: Corpus,
    pub faults: BTreeMap<Fault, Arc<KeptTest>>,
    /// Tests with new behaviour, for the other lanes.
    pub discoveries: Vec<TestCase>,
    /// How often an outcome was covered, or covered with fewer relaxations.
    pub advances: u64,
    pub niches: Niches,
    pub attempts: Attempts,
    /// The runs of this lane so far.
    pub runs: u64,
    /// For each outcome, how many runs there had been when it was first taken.
    pub first_taken: Vec<Option<u64>>,
}

/// A hit's distance to the outcome that it did not take. Zero and the greatest number have meanings of their own.
fn distance_of_miss(hit: &Hit) -> u64 {
    hit.distance.clamp(1, u64::MAX - 1)
}

impl Archive {
    pub fn new(space: &Space) -> Self {
        let program = &space.program;
        let wants = || program.outcomes().map(|outcome| program.want(outcome));
        let no_effort = |want| GoalEffort {
            spent: Cell::new(0),
            next_run: 0,
            is_urgent: false,
            lacks_public_test: false,
            is_lacking: matches!(want, Want::Goal | Want::Vector),
        };
        let count = program.sites.len() * 2;
        let mut efforts: Vec<GoalEffort> = wants().map(no_effort).collect();
        for goal in space.success_goals() {
            efforts[goal.index()].is_lacking = true;
        }
        let setups = space.setup_functions();
        for outcome in program.outcomes() {
            efforts[outcome.index()].is_urgent = setups.contains(&program.function_of(outcome));
        }
        Self {
            attempts: Attempts::new(space),
            thresholds: wants().map(Thresholds::new).collect(),
            covering: vec![None; count],
            closest: vec![[None, None, None]; count],
            efforts,
            open: Vec::new(),
            corpus: Corpus::new(count),
            faults: BTreeMap::new(),
            discoveries: Vec::new(),
            advances: 0,
            runs: 0,
            first_taken: vec![None; count],
            niches: Niches::default(),
        }
    }

    /// Keeps a test wherever it is the best. With `drift`, it also replaces tests that are only as close,
    /// which carries the search across plateaus.
    pub fn judge(&mut self, run: &mut FinishedRun, hits: &[Hit], drift: bool) {
        self.runs += 1;
        let kind = RunKind::of(run);
        let mut is_discovery = false;
        let mut rest = hits;
        while let Some((hit, improved)) = self.next_improvement(&mut rest, kind, run.rank, drift) {
            for holds in [false, true] {
                if improved[usize::from(holds)] {
                    is_discovery |= self.keep(Outcome::new(hit.site, holds), kind, hit, run);
                }
            }
        }
        if kind == RunKind::Ordinary
            && let Some(objective) = run.space.program.objective
            && let Some(hit) = hits.iter().find(|hit| hit.site == objective.site())
        {
            self.niches.offer(run, hit, hits);
        }
        if run.trace.novel
            && self.corpus.has_room_for_foreign()
            && let Some(&hit) = hits.last()
        {
            self.corpus.add_foreign(run.keep_for(hit));
        }
        if is_discovery {
            self.discoveries.push(run.test.clone());
        }
        // To go on after a set-up has failed is the caller's mistake.
        if let Some(fault) = run.trace.ending.possible_fault()
            && !run.rank.relaxations.contains(Relaxation::FailedSetup)
            && (fault.kind != FaultKind::FailedAssertion
                || run.test.steps.iter().any(|step| run.space.operation(step.operation).is_outside_data))
        {
            self.keep_fault(fault, run);
        }
    }

    /// Counts and removes `hits` up to the first that beats a threshold. Gives that one, and whether it does so for the
    /// false and for the true outcome.
    ///
    /// This is the search's innermost loop. Which way a site went cannot be predicted, so nothing here branches on it.
    #[inline]
    fn next_improvement<'h>(
        &mut self,
        hits: &mut &'h [Hit],
        kind: RunKind,
        rank: Rank,
        drift: bool,
    ) -> Option<(&'h Hit, [bool; 2])> {
        let indices = &THRESHOLD_INDICES[kind as usize];
        let score_if_taken = if kind == RunKind::Failed { 0 } else { rank.ordinal() };
        let thresholds = self.thresholds.as_chunks::<2>().0;
        let times_taken = self.corpus.times_taken.as_chunks_mut::<2>().0;
        while let Some(hit) = hits.split_off_first() {
            let site = hit.site as usize;
            let score_if_missed = distance_of_miss(hit) - u64::from(drift);
            let mut improved = [false; 2];
            for (side, count) in hit.counts.into_iter().enumerate() {
                times_taken[site][side] += u64::from(count != 0);
                let score = select_unpredictable(count == 0, score_if_missed, score_if_taken);
                improved[side] = score < thresholds[site][side].0[usize::from(indices[usize::from(count)])];
            }
            if improved[0] | improved[1] {
                return Some((hit, improved));
            }
        }
        None
    }

    /// Keeps a run that has beaten a threshold of an outcome. Gives whether the other lanes should know of it.
    #[cold]
    fn keep(&mut self, outcome: Outcome, kind: RunKind, hit: &Hit, run: &mut FinishedRun) -> bool {
        if !hit.took(outcome.holds()) {
            self.keep_closest(outcome, kind, Hit { distance: distance_of_miss(hit), ..*hit }, run);
        } else if kind != RunKind::Failed {
            return self.keep_covering(outcome, hit, run);
        } else if run.space.program.want(outcome) != Want::Fault {
            self.keep_closest(outcome, kind, Hit { distance: 0, ..*hit }, run);
        } else if run.rank.relaxations.is_empty() {
            self.close(outcome, &RunKind::ALL);
        }
        false
    }

    /// Keeps a run that came at least as close to an outcome as any other of its kind.
    fn keep_closest(&mut self, outcome: Outcome, kind: RunKind, hit: Hit, run: &mut FinishedRun) {
        let index = outcome.index();
        let leads = &mut self.closest[index];
        if leads.iter().all(Option::is_none) {
            self.open.push(outcome.0);
        }
        let lead = &mut leads[kind as usize];
        if hit.distance < self.thresholds[index].distance(kind) {
            // Endless small gains, as when a counter is pushed up, should not hold all the attention.
            self.efforts[index].spent.update(|effort| effort - effort / 4);
        } else if lead.as_ref().is_some_and(|old| run.rank > old.kept.rank.with_tolerance()) {
            return;
        }
        self.thresholds[index].set_distance(kind, hit.distance);
        *lead = Some(run.keep_for(hit));
        self.update_next_run(outcome);
    }

    /// Keeps the best run so far that takes an outcome so many times. Gives whether it is new in more than its weight.
    fn keep_covering(&mut self, outcome: Outcome, hit: &Hit, run: &mut FinishedRun) -> bool {
        let index = outcome.index();
        let bucket = bucket(hit.counts[usize::from(outcome.holds())]);
        let relaxations = run.rank.relaxations;
        let is_discovery =
            self.corpus.test_for(outcome, bucket).is_none_or(|old| relaxations < old.relaxations());
        self.thresholds[index].set_rank(bucket, run.rank);
        self.corpus.set(outcome, bucket, run.keep_for(*hit));
        if self.covering[index].as_ref().is_none_or(|old| relaxations < old.relaxations()) {
            self.advances += 1;
            if self.attempts.close(outcome) {
                let program = &run.space.program;
                let is_beside = |&other: &Outcome| program.function_of(other) == program.function_of(outcome);
                for other in program.outcomes().filter(is_beside) {
                    self.efforts[other.index()].is_urgent = false;
                }
            }
            self.first_taken[index].get_or_insert(self.runs);
            let effort = &mut self.efforts[index];
            effort.lacks_public_test =
                (effort.is_lacking || effort.lacks_public_test) && relaxations.reaches_inside();
            effort.is_lacking = false;
            let outdone: &[RunKind] =
                if relaxations.is_empty() { &RunKind::ALL } else { &[RunKind::Relaxed, RunKind::Failed] };
            self.close(outcome, outdone);
        }
        if self.covering[index].as_ref().is_none_or(|old| run.rank < old.rank) {
            self.covering[index] = Some(run.keep());
        }
        is_discovery
    }

    /// Stops looking for runs of these kinds that come close to an outcome.
    fn close(&mut self, outcome: Outcome, kinds: &[RunKind]) {
        for &kind in kinds {
            self.thresholds[outcome.index()].set_distance(kind, 0);
            self.closest[outcome.index()][kind as usize] = None;
        }
        self.update_next_run(outcome);
        if self.closest[outcome.index()].iter().all(Option::is_none) {
            self.open.retain(|&goal| goal != outcome.0);
        }
    }

    fn update_next_run(&mut self, outcome: Outcome) {
        let first = self.closest[outcome.index()].iter().flatten().next();
        self.efforts[outcome.index()].next_run = first.map_or(0, |lead| lead.kept.cost);
    }

    fn keep_fault(&mut self, fault: Fault, run: &FinishedRun) {
        let best = self.faults.get(&fault).map(|kept| kept.rank);
        // The relaxations that could be to blame include the test's own, so this quick rank is a lower bound.
        if best.map_or(self.faults.len() >= MAX_FAULTS, |best| run.rank >= best) {
            return;
        }
        let relaxations = run.space.relaxations_to_blame(run.test, fault.kind);
        if best.is_none_or(|best| Rank { relaxations, ..run.rank } < best) {
            self.faults.insert(fault, KeptTest::new(run.space, run.test, relaxations, run.trace));
        }
    }

    /// Whether a run took a wanted outcome that no test that returned has taken.
    pub fn shows_promise(&self, hits: &[Hit]) -> bool {
        let is_new = |hit: &Hit, holds| {
            let index = Outcome::new(hit.site, holds).index();
            hit.took(holds)
                && self.covering[index].is_none()
                && self.thresholds[index].distance(RunKind::Ordinary) > 0
        };
        hits.iter().any(|hit| is_new(hit, false) || is_new(hit, true))
    }

    /// The test that came closest to an outcome, among those that returned.
    pub fn closest_that_returned(&self, goal: Goal) -> Option<&Lead> {
        let [ordinary, relaxed, _] = &self.closest[goal as usize];
        ordinary.iter().chain(relaxed).min_by_key(|lead| lead.hit.distance)
    }
}
