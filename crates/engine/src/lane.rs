//! One search with its own executor, archive and random stream. Lanes meet only between epochs,
//! so no result depends on which of them is faster.

use std::io;

use casewright_model::{Relaxations, RunOptions, TestCase, Traces};
use casewright_search::{Algorithm, FitnessFunction, Rng, Strategy};

use crate::SearchSettings;
use crate::entry::cost;
use crate::runner::{Runner, asking_cost};
use crate::scoring::{Scorer, forget_distances};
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

pub struct Lane<'a> {
    pub testing: Testing<'a>,
    strategy: Strategy,
    algorithm: Box<dyn Algorithm<Testing<'a>>>,
    hunter: Box<dyn Algorithm<Testing<'a>>>,
    /// Whether the algorithm, and the hunter, have nothing left to try.
    pub has_ended: [bool; 2],
    scorer: Scorer<'a>,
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
    checks_relaxations: bool,
    min_fuel: u32,
}

impl<'a> Lane<'a> {
    pub fn new(runner: Runner<'a>, settings: SearchSettings, rng: Rng) -> Self {
        let (space, strategy) = (runner.space, settings.strategy);
        Self {
            testing: Testing::new(space, &settings),
            strategy,
            algorithm: strategy.start(settings.seed),
            hunter: strategy.start(settings.seed),
            has_ended: [false; 2],
            scorer: Scorer::new(&space.program, &strategy),
            runner,
            seeded: 0,
            rng,
            traces: Traces::default(),
            inbox: Vec::new(),
            spent: 0,
            spent_on_retries: 0,
            retries: Vec::new(),
            checks_relaxations: space.can_take_relaxations(),
            min_fuel: settings.min_fuel.clamp(MIN_FUEL, MAX_FUEL),
        }
    }

    pub fn iterations(&self) -> u64 {
        self.algorithm.iterations() + self.hunter.iterations()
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

    /// Runs `runs` tests, unless the algorithm ends.
    pub fn run_epoch(&mut self, runs: usize) -> io::Result<()> {
        self.testing.start_epoch(false);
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
            self.spent += asking_cost(&self.strategy, batch_size.min(left), batch.len());
            if batch.is_empty() {
                self.has_ended[0] = true;
                break;
            }
            left -= batch.len();
            let factor = if self.rng.one_in(GENEROUS_SHARE) { GENEROUS_FACTOR } else { 1 };
            self.run(&batch, fuel.saturating_mul(factor).min(MAX_FUEL))?;
            self.algorithm.tell(&self.testing, &mut batch, &self.scorer.scores(&self.traces, false));
        }
        if self.testing.learns {
            self.learn_words();
        }
        Ok(())
    }

    /// Runs `runs` tests in search of kills, each with some of the mutants that it infects.
    pub fn hunt_epoch(&mut self, runs: usize) -> io::Result<()> {
        let (fuel, before) = (self.fuel_limit(), self.runner.spent);
        let batch_size = (runs / 8).clamp(16, 256);
        let (mut left, mut batch) = (runs, Vec::new());
        // A fixed list gets no second chance at a mutant, and holds the stones already.
        let is_list = self.strategy.algorithm.is_finite();
        self.testing.start_epoch(true);
        while left > 0 && !self.has_ended[1] {
            batch.clear();
            let seeds = self.testing.archive.stones().skip(self.seeded).take(SEED_BATCH.min(left));
            batch.extend(seeds.filter(|_| !is_list).map(|stone| stone.test.clone()));
            (self.seeded, left) = (self.seeded + batch.len(), left - batch.len());
            if batch.is_empty() {
                self.hunter.ask(&self.testing, &mut self.rng, batch_size.min(left), &mut batch);
                self.spent += asking_cost(&self.strategy, batch_size.min(left), batch.len());
                (self.has_ended[1], left) = (batch.is_empty(), left - batch.len());
                let traces = self.testing.hunt.run(&mut self.runner, &batch, fuel, is_list, &mut self.rng)?;
                self.hunter.tell(&self.testing, &mut batch, &self.scorer.scores(&traces, true));
            } else {
                self.testing.hunt.run(&mut self.runner, &batch, MAX_FUEL, true, &mut self.rng)?;
            }
        }
        self.testing.archive.runs += (runs - left) as u64;
        self.spent += self.runner.spent - before;
        Ok(())
    }

    fn run(&mut self, batch: &[TestCase], fuel: u32) -> io::Result<()> {
        self.runner.executor.run(batch, RunOptions::with_fuel(fuel), &mut self.traces)?;
        if self.strategy.fitness == FitnessFunction::Coverage {
            forget_distances(&mut self.traces);
        }
        let Testing { space, archive, .. } = &mut self.testing;
        for (index, (test, trace)) in batch.iter().zip(&self.traces.traces).enumerate() {
            let hits = self.traces.hits_of(index);
            let relaxations =
                if self.checks_relaxations { space.relaxations(test) } else { Relaxations::NONE };
            self.spent += cost(trace);
            if trace.ran_dry() && archive.shows_promise(hits) {
                self.retries.truncate(15);
                self.retries.push(test.clone());
            }
            archive.judge(space, test, relaxations, trace, hits, self.rng.one_in(32));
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
