//! One search with its own executor, archive and random stream. Lanes meet only between epochs,
//! so no result depends on which of them is faster.

use std::io;

use casewright_model::{Ending, Executor, FaultKind, Liberties, Outcome, RunOptions, TestCase, Traces, Want};
use casewright_search::{Algorithm, AlgorithmName, Fitness, Goal, Problem, Rng};

use crate::Space;
use crate::archive::{Archive, Class, Kept, cost};
use crate::fitness::{distance_in, nearest};
use crate::vary::{Donors, Focus, NEW_VALUES, Varier};

const MIN_FUEL: u32 = 1000;
/// One batch in this many gets so many times the fuel, so that tests can outgrow the kept ones.
const GENEROUS_FACTOR: u32 = 8;
const GENEROUS_SHARE: usize = 16;
/// About a tenth of a second.
pub const MAX_FUEL: u32 = 30_000_000;
const MAX_SEEN_WORDS: usize = 256;
/// A local search only ever holds a candidate that reaches its goal's site, so farther misses are all alike.
const MAX_APPROACH: u32 = 1;

pub struct Testing<'a> {
    space: &'a Space,
    pub archive: Archive,
    seen_words: Vec<Vec<u8>>,
    /// Whether the ordinary search has stalled, so that liberties may be tried.
    pub bold: bool,
    guided: bool,
}

struct NoDonors;

impl Donors for NoDonors {
    fn donor(&self, _: &mut Rng) -> Option<&TestCase> {
        None
    }
}

impl Testing<'_> {
    fn varier<'a>(&'a self, rng: &'a mut Rng) -> Varier<'a> {
        let bold = self.bold && rng.one_in(4);
        let donors: &dyn Donors = if self.guided { &self.archive } else { &NoDonors };
        Varier { space: self.space, rng, donors, seen_words: &self.seen_words, bold, values_left: NEW_VALUES }
    }

    fn closest_that_returned(&self, goal: Goal) -> Option<&Kept> {
        self.archive.closest[goal as usize][..Class::Failed as usize]
            .iter()
            .flatten()
            .min_by_key(|kept| kept.hit.distance)
    }
}

impl Problem for Testing<'_> {
    type Candidate = TestCase;

    fn random(&self, rng: &mut Rng) -> TestCase {
        self.varier(rng).random_test()
    }

    fn explore(&self, rng: &mut Rng) -> TestCase {
        match self.archive.stepping_stone(rng) {
            Some(Kept { entry, hit }) => {
                let missed = hit.operands[0] != hit.operands[1];
                self.varier(rng).variant(&entry.test, Focus { hit: *hit, missed })
            }
            None => self.random(rng),
        }
    }

    fn open_goals(&self) -> &[Goal] {
        &self.archive.open
    }

    fn staleness(&self, goal: Goal) -> u64 {
        let is_covered = self.archive.holders[goal as usize].is_some();
        let discount = match self.space.program.want(Outcome(goal)) {
            Want::Goal | Want::Vector if !is_covered => 1,
            _ => 6,
        };
        self.archive.effort[goal as usize].get() * discount
    }

    fn approach(&self, goal: Goal, rng: &mut Rng) -> TestCase {
        let slots = &self.archive.closest[goal as usize];
        let preferred = [Class::Ordinary, Class::Ordinary, Class::Bold, Class::Failed][rng.below(4)];
        let Some(Kept { entry, hit }) = slots[preferred as usize].as_ref().or(slots.iter().flatten().next())
        else {
            return self.explore(rng);
        };
        self.archive.effort[goal as usize].update(|effort| effort + entry.cost);
        // The closest test may be a dead end, so go on from another that reaches the site now and then.
        let other = self.archive.holders[Outcome(goal).opposite().index()].as_ref().filter(|_| rng.one_in(8));
        self.varier(rng).variant(&other.unwrap_or(entry).test, Focus { hit: *hit, missed: hit.distance > 0 })
    }

    fn closest(&self, goal: Goal) -> Option<(&TestCase, Fitness)> {
        let kept = self.closest_that_returned(goal)?;
        self.archive.effort[goal as usize].update(|effort| effort + kept.entry.cost);
        Some((&kept.entry.test, Fitness { approach: 0, distance: kept.hit.distance }))
    }

    fn variables(&self, test: &TestCase) -> usize {
        self.space.variable_count(test)
    }

    fn shifted(&self, test: &TestCase, variable: usize, delta: i128) -> Option<TestCase> {
        self.space.shifted(test, variable, delta)
    }
}

pub struct Lane<'a> {
    pub testing: Testing<'a>,
    algorithm: Box<dyn Algorithm<Testing<'a>> + 'a>,
    executor: &'a mut dyn Executor,
    rng: Rng,
    traces: Traces,
    /// Other lanes' discoveries, to run here too.
    pub inbox: Vec<TestCase>,
    /// In fuel.
    pub spent: u64,
    spent_on_retries: u64,
    /// Tests that ran out of fuel somewhere new, and may only be slow.
    retries: Vec<TestCase>,
    checks_liberties: bool,
}

impl<'a> Lane<'a> {
    pub fn new(space: &'a Space, executor: &'a mut dyn Executor, algorithm: AlgorithmName, rng: Rng) -> Self {
        let guided = algorithm != AlgorithmName::Random;
        Self {
            testing: Testing {
                space,
                archive: Archive::new(space),
                seen_words: Vec::new(),
                bold: false,
                guided,
            },
            algorithm: algorithm.start(),
            executor,
            rng,
            traces: Traces::default(),
            inbox: Vec::new(),
            spent: 0,
            spent_on_retries: 0,
            retries: Vec::new(),
            checks_liberties: space.can_take_liberties(),
        }
    }

    /// Enough for nearly all tests like the kept ones, and no more: an endless loop costs all of it.
    fn fuel_limit(&self) -> u32 {
        let mut fuels: Vec<u32> = self.testing.archive.stones().map(|entry| entry.fuel).collect();
        let index = fuels.len() * 19 / 20;
        let usual = if fuels.is_empty() { 0 } else { *fuels.select_nth_unstable(index).1 };
        let closest =
            self.testing.archive.open.iter().filter_map(|&goal| self.testing.closest_that_returned(goal));
        let needed = closest.map(|kept| kept.entry.fuel).max().unwrap_or(0).min(usual.saturating_mul(16));
        usual.max(needed).saturating_mul(2).clamp(MIN_FUEL, MAX_FUEL)
    }

    /// Runs exactly `runs` tests.
    pub fn run_epoch(&mut self, runs: usize) -> io::Result<()> {
        let fuel = self.fuel_limit();
        let batch_size = (runs / 8).clamp(16, 512);
        let mut batch = std::mem::take(&mut self.inbox);
        self.inbox = batch.split_off(batch.len().min(runs / 2));
        self.run(&batch, MAX_FUEL)?;
        let mut left = runs - batch.len();

        while left > 0 {
            batch.clear();
            if self.spent_on_retries <= self.spent / 8
                && let Some(test) = self.retries.pop()
            {
                let before = self.spent;
                let limit = fuel.saturating_mul(8 << self.rng.below(10)).min(MAX_FUEL);
                let queued = std::mem::take(&mut self.retries);
                self.run(&[test], limit)?;
                self.retries = queued;
                self.spent_on_retries += self.spent - before;
                left -= 1;
                continue;
            }
            self.algorithm.ask(&self.testing, &mut self.rng, batch_size.min(left), &mut batch);
            let factor = if self.rng.one_in(GENEROUS_SHARE) { GENEROUS_FACTOR } else { 1 };
            self.run(&batch, fuel.saturating_mul(factor).min(MAX_FUEL))?;
            let (program, traces) = (&self.testing.space.program, &self.traces);
            self.algorithm.tell(&batch, &|index, goal| {
                let goal = Outcome(goal);
                if traces.traces[index].ending != Ending::Returned && program.want(goal) != Want::Fault {
                    return Fitness::WORST;
                }
                let distance = |outcome| distance_in(traces.hits_of(index), outcome);
                nearest(program, goal, MAX_APPROACH, distance).map_or(Fitness::WORST, |(_, fitness)| fitness)
            });
            left -= batch.len();
        }
        if self.testing.guided {
            self.learn_words();
        }
        Ok(())
    }

    fn run(&mut self, batch: &[TestCase], fuel: u32) -> io::Result<()> {
        self.executor.run(batch, RunOptions::with_fuel(fuel), &mut self.traces)?;
        let Testing { space, archive, .. } = &mut self.testing;
        for (index, (test, trace)) in batch.iter().zip(&self.traces.traces).enumerate() {
            let hits = self.traces.hits_of(index);
            let liberties = if self.checks_liberties { space.liberties(test) } else { Liberties::NONE };
            self.spent += cost(trace);
            let ran_dry = matches!(trace.ending, Ending::Fault(fault) if fault.kind == FaultKind::Hang);
            if ran_dry && archive.shows_promise(hits) {
                self.retries.truncate(15);
                self.retries.push(test.clone());
            }
            archive.judge(space, test, liberties, trace, hits, self.rng.one_in(32));
        }
        Ok(())
    }

    fn learn_words(&mut self) {
        let known = &mut self.testing.seen_words;
        for word in self.executor.take_words() {
            if known.contains(&word) {
                continue;
            }
            if known.len() == MAX_SEEN_WORDS {
                known.swap_remove(self.rng.below(MAX_SEEN_WORDS));
            }
            known.push(word);
        }
    }
}
