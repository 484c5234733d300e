//! The best tests so far: for each outcome, for each count of it, and for each fault.
//!
//! Every table has a fixed size, so memory stays bounded however long the search runs.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::Arc;

use casewright_model::{Ending, Fault, Hit, Outcome, Relaxations, TestCase, Trace, Want};
use casewright_search::{Goal, Rng};

use crate::Space;
use crate::entry::{Entry, Kept, bucket, rank};
use crate::niches::Niches;
use crate::vary::Donors;

const BUCKETS: usize = 8;
const MAX_FAULTS: usize = 512;
const MAX_FOREIGN_STONES: usize = 1024;
const STONES_IN_VIEW: usize = 6;
/// The kinds of run, which do not compete with each other for being closest.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Ordinary,
    Bold,
    /// It faulted or was rejected, but a small change may cure that.
    Failed,
}

/// A test that was the first, or is the simplest, to take an outcome some number of times.
struct Stone {
    kept: Kept,
    effort: Cell<u64>,
}

/// What the loop over every hit reads, in one place for the cache's sake.
#[derive(Clone)]
struct Bars {
    /// The rank to beat, for each bucket of counts.
    ranks: [u64; BUCKETS],
    /// The distance to beat, for each class. Zero where nothing is wanted.
    distances: [u64; 3],
    times_taken: u64,
}

pub struct Archive {
    bars: Vec<Bars>,
    pub holders: Vec<Option<Arc<Entry>>>,
    pub closest: Vec<[Option<Kept>; 3]>,
    pub effort: Vec<Cell<u64>>,
    pub open: Vec<Goal>,
    stones: Vec<Stone>,
    stone_of_feature: Vec<u32>,
    foreign_stones: usize,
    pub faults: BTreeMap<Fault, Arc<Entry>>,
    /// Tests with new behaviour, for the other lanes.
    pub news: Vec<TestCase>,
    /// Counts the outcomes that were covered, or covered with fewer relaxations.
    pub advances: u64,
    pub niches: Niches,
    /// The runs of this lane so far, and how many there had been when each outcome was first taken.
    pub runs: u64,
    pub first_taken: Vec<Option<u64>>,
}

/// A run that is being judged. Its entry is made only if something keeps it.
struct Run<'a> {
    test: &'a TestCase,
    trace: &'a Trace,
    relaxations: Relaxations,
    entry: Option<Arc<Entry>>,
    is_news: bool,
}

impl Run<'_> {
    fn entry(&mut self) -> Arc<Entry> {
        let Self { test, trace, relaxations, .. } = *self;
        Arc::clone(self.entry.get_or_insert_with(|| Entry::new(test, relaxations, trace)))
    }
}

impl Archive {
    pub fn new(space: &Space) -> Self {
        let program = &space.program;
        let bars = |outcome| Bars {
            ranks: [if program.want(outcome) == Want::Fault { 0 } else { u64::MAX }; BUCKETS],
            distances: [if program.want(outcome) == Want::Nothing { 0 } else { u64::MAX }; 3],
            times_taken: 0,
        };
        let count = program.sites.len() * 2;
        Self {
            bars: program.outcomes().map(bars).collect(),
            holders: vec![None; count],
            closest: vec![[None, None, None]; count],
            effort: vec![Cell::new(0); count],
            open: Vec::new(),
            stones: Vec::new(),
            stone_of_feature: vec![u32::MAX; count * BUCKETS],
            foreign_stones: 0,
            faults: BTreeMap::new(),
            news: Vec::new(),
            advances: 0,
            runs: 0,
            first_taken: vec![None; count],
            niches: Niches::default(),
        }
    }

    /// Keeps a test wherever it is the best. With `drift`, it also replaces tests that are only as close,
    /// which carries the search across plateaus.
    pub fn judge(
        &mut self,
        space: &Space,
        test: &TestCase,
        relaxations: Relaxations,
        trace: &Trace,
        hits: &[Hit],
        drift: bool,
    ) {
        self.runs += 1;
        let class = match trace.ending {
            Ending::Returned if relaxations.is_empty() => Class::Ordinary,
            Ending::Returned => Class::Bold,
            _ => Class::Failed,
        };
        let rank = if class == Class::Failed { u64::MAX } else { rank(relaxations, trace) };
        let mut run = Run { test, trace, relaxations, entry: None, is_news: false };
        for hit in hits {
            for holds in [false, true] {
                let outcome = Outcome::new(hit.site, holds);
                let bars = &mut self.bars[outcome.index()];
                let count = hit.counts[usize::from(holds)];
                let bar = bars.distances[class as usize];
                if count == 0 {
                    let distance = hit.distance.clamp(1, u64::MAX - 1);
                    if distance < bar || (drift && distance == bar) {
                        self.keep_closest(outcome, class, distance, hit, &mut run);
                    }
                    continue;
                }
                bars.times_taken += 1;
                if rank < bars.ranks[bucket(count)] {
                    self.keep_stone(outcome, bucket(count), hit, &mut run);
                } else if bar > 0 && class == Class::Failed {
                    self.keep_failed(space, outcome, hit, &mut run);
                }
            }
        }
        if let Some(objective) = space.program.objective.filter(|_| class == Class::Ordinary)
            && let Some(hit) = hits.iter().find(|hit| hit.site == objective.site())
        {
            self.niches.offer(hit, hits, rank, &mut || run.entry());
        }
        if trace.novel
            && self.foreign_stones < MAX_FOREIGN_STONES
            && let Some(&hit) = hits.last()
        {
            self.foreign_stones += 1;
            self.stones.push(Stone { kept: Kept { entry: run.entry(), hit }, effort: Cell::new(0) });
        }
        if run.is_news {
            self.news.push(test.clone());
        }
        if let Ending::Fault(fault) = trace.ending {
            self.keep_fault(space, fault, run);
        }
    }

    fn keep_closest(&mut self, outcome: Outcome, class: Class, distance: u64, hit: &Hit, run: &mut Run) {
        let index = outcome.index();
        let bar = &mut self.bars[index].distances[class as usize];
        let slots = &mut self.closest[index];
        if slots.iter().all(Option::is_none) {
            self.open.push(outcome.0);
        }
        let slot = &mut slots[class as usize];
        if distance < *bar {
            // Endless small gains, as when a counter is pushed up, should not hold all the attention.
            self.effort[index].update(|effort| effort - effort / 4);
        } else if slot.as_ref().is_some_and(|old| {
            rank(run.relaxations, run.trace) > old.entry.rank + old.entry.rank % (1 << 40) / 8
        }) {
            return;
        }
        *bar = distance;
        *slot = Some(Kept { entry: run.entry(), hit: Hit { distance, ..*hit } });
    }

    fn keep_failed(&mut self, space: &Space, outcome: Outcome, hit: &Hit, run: &mut Run) {
        if space.program.want(outcome) != Want::Fault {
            self.keep_closest(outcome, Class::Failed, 0, hit, run);
        } else if run.relaxations.is_empty() {
            self.close(outcome, &[Class::Ordinary, Class::Bold, Class::Failed]);
        }
    }

    fn keep_stone(&mut self, outcome: Outcome, bucket: usize, hit: &Hit, run: &mut Run) {
        let (index, entry) = (outcome.index(), run.entry());
        let old_rank = std::mem::replace(&mut self.bars[index].ranks[bucket], entry.rank);
        run.is_news |= entry.rank >> 40 < old_rank >> 40;
        let kept = Kept { entry: Arc::clone(&entry), hit: *hit };
        let place = &mut self.stone_of_feature[index * BUCKETS + bucket];
        match self.stones.get_mut(*place as usize) {
            Some(stone) => stone.kept = kept,
            None => {
                *place = self.stones.len() as u32;
                self.stones.push(Stone { kept, effort: Cell::new(0) });
            }
        }
        let holder = self.holders[index].as_ref();
        if holder.is_none_or(|holder| entry.relaxations < holder.relaxations) {
            self.advances += 1;
            self.first_taken[index].get_or_insert(self.runs);
            let all = [Class::Bold, Class::Failed, Class::Ordinary];
            self.close(outcome, if entry.relaxations.is_empty() { &all } else { &all[..2] });
        }
        if self.holders[index].as_ref().is_none_or(|holder| entry.rank < holder.rank) {
            self.holders[index] = Some(entry);
        }
    }

    /// Stops looking for runs of these classes that come close to an outcome.
    fn close(&mut self, outcome: Outcome, classes: &[Class]) {
        for &class in classes {
            self.bars[outcome.index()].distances[class as usize] = 0;
            self.closest[outcome.index()][class as usize] = None;
        }
        if self.closest[outcome.index()].iter().all(Option::is_none) {
            self.open.retain(|&goal| goal != outcome.0);
        }
    }

    fn keep_fault(&mut self, space: &Space, fault: Fault, mut run: Run) {
        let best = self.faults.get(&fault).map(|entry| entry.rank);
        if best.map_or(self.faults.len() >= MAX_FAULTS, |best| rank(run.relaxations, run.trace) >= best) {
            return;
        }
        (run.relaxations, run.entry) = (space.excuses(run.test, fault.kind), None);
        if best.is_none_or(|best| rank(run.relaxations, run.trace) < best) {
            self.faults.insert(fault, run.entry());
        }
    }

    /// Whether a run took an outcome that no test that returned has taken.
    pub fn shows_promise(&self, hits: &[Hit]) -> bool {
        let is_new = |hit: &Hit, holds| {
            let outcome = Outcome::new(hit.site, holds).index();
            hit.took(holds) && self.holders[outcome].is_none() && self.bars[outcome].distances[0] > 0
        };
        hits.iter().any(|hit| is_new(hit, false) || is_new(hit, true))
    }

    /// A stone to go on from: of a few, the one with the least effort, weighted by how common its site is.
    /// The coming run counts too, or each new slow stone would get its turn at once.
    pub fn stepping_stone(&self, rng: &mut Rng) -> Option<&Kept> {
        let score = |stone: &&Stone| {
            let taken = |holds| self.bars[Outcome::new(stone.kept.hit.site, holds).index()].times_taken;
            let times =
                [false, true].into_iter().filter(|&holds| stone.kept.hit.took(holds)).map(taken).min();
            let commonness = u64::from(times.unwrap_or(0).max(2).ilog2()).pow(2);
            let boldness = if stone.kept.entry.relaxations.is_empty() { 1 } else { 4 };
            (stone.effort.get() + stone.kept.entry.cost) * commonness * boldness
        };
        let stone = (0..STONES_IN_VIEW).filter_map(|_| rng.pick(&self.stones)).min_by_key(score)?;
        stone.effort.update(|effort| effort + stone.kept.entry.cost);
        Some(&stone.kept)
    }

    pub fn stones(&self) -> impl ExactSizeIterator<Item = &Arc<Entry>> {
        self.stones.iter().map(|stone| &stone.kept.entry)
    }
}

impl Donors for Archive {
    fn donor(&self, rng: &mut Rng) -> Option<&TestCase> {
        let entry = (0..2).filter_map(|_| rng.pick(&self.stones)).map(|stone| &stone.kept.entry);
        Some(&entry.min_by_key(|entry| entry.relaxations)?.test)
    }
}
