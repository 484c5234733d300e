//! One search for costs, with its own executor, records and random stream.

use std::collections::BTreeSet;
use std::io;
use std::sync::Arc;

use casewright_model::{
    Ending, FIRST_PLACE, Field, Figures, Relaxation, RunOptions, STREAKS, TestCase, Traces,
};
use casewright_search::{Algorithm, Rng, Strategy};

use super::Question;
use super::aborted::Aborted;
use super::costing::{Candidate, Costing, Costs};
use super::records::{Records, Run};
use super::walk::Walk;
use crate::SearchSettings;
use crate::entry::cost;
use crate::runner::{Runner, asking_cost};

/// A call that outlasts this is costly enough, and may never end.
pub const MAX_STEPS: u32 = 50_000_000;
const MIN_FUEL: u32 = 100_000;
/// The walk moves once for each batch.
const BATCH: usize = 32;

pub struct Lane<'a> {
    pub costing: Costing<'a>,
    strategy: Strategy,
    pub algorithm: Box<dyn Algorithm<Costing<'a>>>,
    pub runner: Runner<'a>,
    pub rng: Rng,
    pub runs: u64,
    /// The algorithm has nothing left to try.
    pub has_ended: bool,
    seeds: Vec<TestCase>,
    /// A test whose measured call did not end.
    pub unfinished: Option<TestCase>,
    /// The costliest call that ended in a fault.
    pub aborted: Option<Aborted>,
    /// For each place, whether any run came there, however that run ended.
    pub is_visited: Vec<bool>,
}

/// None unless the test returned from a measured call.
pub fn costs_in(traces: &Traces, index: usize) -> Option<Figures> {
    let mut costs = None;
    for hit in traces.hits_of(index).iter().filter(|hit| hit.site < STREAKS) {
        costs.get_or_insert(Figures::default())[hit.site as usize] = hit.distance;
    }
    costs.filter(|_| traces.traces[index].ending == Ending::Returned)
}

/// Whether a test ran out of fuel in its last call, having spent most of it there and not on earlier ones.
pub fn is_cut_short(traces: &Traces, index: usize, test: &TestCase) -> bool {
    let (trace, places) =
        (&traces.traces[index], traces.hits_of(index).iter().filter(|hit| hit.site > STREAKS));
    let (in_call, in_test) = places.fold((0, 0), |(call, test), hit| {
        (hit.distance.saturating_add(call), hit.operands[0].saturating_add(test))
    });
    trace.ran_dry()
        && usize::from(trace.last_step) + 1 == test.steps.len()
        && in_call >= in_test - in_test / 10
}

impl<'a> Lane<'a> {
    pub fn new(
        runner: Runner<'a>,
        question: &'a Question,
        settings: SearchSettings,
        rng: Rng,
        seeds: Vec<TestCase>,
    ) -> Self {
        let strategy = settings.strategy;
        let is_array = |parameter: &Field| {
            runner
                .space
                .fresh_of(parameter.domain)
                .is_some_and(|fresh| fresh.max_len > 1 && !fresh.is_output() && !fresh.is_text())
        };
        let takes_arrays = runner.space.operation(question.subject).parameters.iter().any(is_array);
        let costing = Costing {
            takes_arrays,
            space: runner.space,
            question,
            records: Records::new(question),
            walk: Walk::default(),
            learns: strategy.learns(),
            goals: question
                .costs
                .iter()
                .map(|&cost| cost as u32)
                .collect::<BTreeSet<_>>()
                .into_iter()
                .collect(),
        };
        Self {
            costing,
            strategy,
            algorithm: strategy.start(settings.seed),
            runner,
            rng,
            seeds,
            unfinished: None,
            aborted: None,
            is_visited: Vec::new(),
            runs: 0,
            has_ended: false,
        }
    }

    fn fuel(&self) -> u32 {
        let most = self.costing.records.front.iter().map(|run| run.fuel).max().unwrap_or(0);
        most.saturating_mul(2).clamp(MIN_FUEL, MAX_STEPS)
    }

    /// Gives each candidate's run, if it counts, and what they all cost.
    fn run(&mut self, batch: &[Candidate], fuel: u32) -> io::Result<(Vec<Option<Arc<Run>>>, u64)> {
        let (space, question) = (self.runner.space, self.costing.question);
        let tests: Vec<TestCase> = batch.iter().map(|candidate| candidate.test.clone()).collect();
        let traces = self.runner.run(&tests, RunOptions::with_fuel(fuel))?;
        let (mut runs, mut spent, mut cut_short) = (Vec::new(), 0, None);
        for (index, (test, trace)) in tests.into_iter().zip(&traces.traces).enumerate() {
            spent += cost(trace);
            for hit in traces.hits_of(index).iter().filter(|hit| hit.site >= FIRST_PLACE) {
                self.is_visited.resize(self.is_visited.len().max(hit.site as usize + 1), false);
                self.is_visited[hit.site as usize] = true;
            }
            if let Some(aborted) = Aborted::of(space, &test, traces, index) {
                let first = question.costs[0];
                if self.aborted.as_ref().is_none_or(|known| aborted.rank(first) > known.rank(first)) {
                    self.aborted = Some(aborted);
                }
            }

            // Forged state turns up only where nothing builds it. Other relaxations would make a cost unbelievable.
            let is_allowed =
                space.relaxations(&test).iter().all(|relaxation| relaxation == Relaxation::ForgedState);
            if is_cut_short(traces, index, &test) && is_allowed && !question.wants_cheapest {
                cut_short.get_or_insert(index);
            }
            let streaks = traces
                .hits_of(index)
                .iter()
                .find(|hit| hit.site == STREAKS)
                .map_or(0.0, |hit| f64::from_bits(hit.distance).sqrt().sqrt());
            let run = costs_in(traces, index)
                .filter(|_| is_allowed)
                .map(|costs| Arc::new(Run { test, costs, streaks, fuel: trace.fuel_used }));
            if let Some(run) = &run {
                self.costing.records.offer(run);
                self.costing.records.note_places(run, traces.hits_of(index));
            }
            runs.push(run);
        }
        // It may be the best yet. Where time does not matter, it is mostly just slow.
        let counts_time = question.costs.iter().any(|cost| cost.is_time());
        match cut_short.filter(|_| counts_time || self.rng.one_in(64)) {
            Some(index) if fuel < MAX_STEPS => {
                let (mut again, cost) = self.run(&batch[index..=index], MAX_STEPS)?;
                (runs[index], spent) = (again.remove(0), spent + cost);
            }
            Some(index) if counts_time => self.unfinished = Some(batch[index].test.clone()),
            _ => {}
        }
        Ok((runs, spent))
    }

    /// Runs so many tests, unless one does not end. Gives what they cost.
    pub fn run_epoch(&mut self, mut left: usize) -> io::Result<u64> {
        let (mut batch, mut spent) = (Vec::new(), 0);
        while left > 0 && self.unfinished.is_none() && !self.has_ended {
            batch.clear();
            let count = BATCH.min(left);
            let seeds = self.seeds.split_off(self.seeds.len().saturating_sub(count));
            let is_asked = seeds.is_empty();
            if is_asked {
                self.algorithm.ask(&self.costing, &mut self.rng, count, &mut batch);
                (spent, self.has_ended) =
                    (spent + asking_cost(&self.strategy, count, batch.len()), batch.is_empty());
            }
            batch.extend(seeds.into_iter().map(|test| self.costing.candidate(test, &mut self.rng)));
            let (runs, cost) = self.run(&batch, self.fuel())?;
            (left, spent, self.runs) = (left - batch.len(), spent + cost, self.runs + batch.len() as u64);
            let steps: Vec<_> = batch
                .iter()
                .zip(&runs)
                .filter_map(|(candidate, run)| candidate.step.zip(run.clone()))
                .collect();
            if is_asked {
                self.algorithm.tell(
                    &self.costing,
                    &mut batch,
                    &Costs { question: self.costing.question, runs: &runs },
                );
            }
            self.costing.walk.advance(self.costing.question, &self.costing.records, &steps, &mut self.rng);
        }
        Ok(spent)
    }
}
