//! One search with its own executor, archive and random stream. Lanes meet only between epochs,
//! so no result depends on which of them is faster.

use std::io;

use casewright_model::{Ending, Liberties, Outcome, RunOptions, TestCase, Traces, Want};
use casewright_search::{Algorithm, Fitness, Rng};

use crate::SearchSettings;
use crate::archive::Archive;
use crate::entry::cost;
use crate::fitness::{distance_in, nearest};
use crate::kills::Hunt;
use crate::runner::Runner;
use crate::testing::Testing;

/// Tests that are new to the hunt run with many of the mutants that they infect, so few go together.
const SEED_BATCH: usize = 4;
const MIN_FUEL: u32 = 1000;
/// One batch in this many gets so many times the fuel, so that tests can outgrow the kept ones.
const GENEROUS_FACTOR: u32 = 8;
const GENEROUS_SHARE: usize = 16;
/// About a tenth of a second.
pub const MAX_FUEL: u32 = 30_000_000;
const MAX_SEEN_WORDS: usize = 256;
/// A local search only ever holds a candidate that reaches its goal's site, so farther misses are all alike.
const MAX_APPROACH: u32 = 1;

pub struct Lane<'a> {
    pub testing: Testing<'a>,
    algorithm: Box<dyn Algorithm<Testing<'a>> + 'a>,
    hunter: Box<dyn Algorithm<Testing<'a>> + 'a>,
    pub runner: Runner<'a>,
    /// How many of the archive's stones the hunt has started from.
    seeded: usize,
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
    min_fuel: u32,
    pub iterations: u64,
}

impl<'a> Lane<'a> {
    pub fn new(runner: Runner<'a>, settings: SearchSettings, rng: Rng) -> Self {
        let (space, algorithm) = (runner.space, settings.strategy);
        let guided = !algorithm.algorithm.is_blind();
        Self {
            testing: Testing {
                space,
                archive: Archive::new(space),
                hunt: Hunt::new(space),
                is_hunting: false,
                seen_words: Vec::new(),
                bold: false,
                guided,
            },
            algorithm: algorithm.start(),
            hunter: algorithm.start(),
            runner,
            seeded: 0,
            rng,
            traces: Traces::default(),
            inbox: Vec::new(),
            spent: 0,
            iterations: 0,
            spent_on_retries: 0,
            retries: Vec::new(),
            checks_liberties: space.can_take_liberties(),
            min_fuel: settings.min_fuel.clamp(MIN_FUEL, MAX_FUEL),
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
        usual.max(needed).saturating_mul(2).clamp(self.min_fuel, MAX_FUEL)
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
            self.iterations += 1;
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

    /// Runs exactly `runs` tests in search of kills, each with some of the mutants that it infects.
    pub fn hunt_epoch(&mut self, runs: usize) -> io::Result<()> {
        let (fuel, before) = (self.fuel_limit(), self.runner.spent);
        let batch_size = (runs / 8).clamp(16, 256);
        let (mut left, mut batch) = (runs, Vec::new());
        self.testing.is_hunting = true;
        while left > 0 {
            batch.clear();
            let seeds = self.testing.archive.stones().skip(self.seeded).take(SEED_BATCH.min(left));
            batch.extend(seeds.map(|stone| stone.test.clone()));
            self.seeded += batch.len();
            if batch.is_empty() {
                self.hunter.ask(&self.testing, &mut self.rng, batch_size.min(left), &mut batch);
                let traces = self.testing.hunt.run(&mut self.runner, &batch, fuel, false, &mut self.rng)?;
                self.hunter.tell(&batch, &|index, mutant| {
                    let distance = distance_in(traces.hits_of(index), Outcome::new(mutant, true));
                    let distance = distance.filter(|_| traces.traces[index].ending == Ending::Returned);
                    distance.map_or(Fitness::WORST, |distance| Fitness { approach: 0, distance })
                });
            } else {
                self.testing.hunt.run(&mut self.runner, &batch, MAX_FUEL, true, &mut self.rng)?;
            }
            left -= batch.len();
        }
        self.testing.is_hunting = false;
        self.testing.archive.runs += runs as u64;
        self.spent += self.runner.spent - before;
        Ok(())
    }

    fn run(&mut self, batch: &[TestCase], fuel: u32) -> io::Result<()> {
        self.runner.executor.run(batch, RunOptions::with_fuel(fuel), &mut self.traces)?;
        let Testing { space, archive, .. } = &mut self.testing;
        for (index, (test, trace)) in batch.iter().zip(&self.traces.traces).enumerate() {
            let hits = self.traces.hits_of(index);
            let liberties = if self.checks_liberties { space.liberties(test) } else { Liberties::NONE };
            self.spent += cost(trace);
            if trace.ran_dry() && archive.shows_promise(hits) {
                self.retries.truncate(15);
                self.retries.push(test.clone());
            }
            archive.judge(space, test, liberties, trace, hits, self.rng.one_in(32));
        }
        Ok(())
    }

    fn learn_words(&mut self) {
        let known = &mut self.testing.seen_words;
        for word in self.runner.executor.take_words() {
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
