//! What a search for costs hands over: its best tests, made simple, and typical ones to compare them with.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::Arc;

use casewright_model::{
    Cost, Counters, Figures, PointerDomain, Program, RunOptions, Shape, SiteId, TestCase, Traces, Value,
};

use super::aborted::{Aborted, costs_so_far};
use super::growth::Growth;
use super::lane::{CostLane, MAX_COUNTED_FUEL, costs_in, is_cut_short};
use super::pump::steep_growth;
use super::records::{MeasuredRun, Records};
use crate::shrink::Shrinker;

const REDUCTION_BUDGET: u64 = 150_000_000;
const MAX_STACK_CANDIDATES: usize = 24;
/// How many random calls the typical one is the median of. A slow subject gets fewer, but not fewer than the least.
const TYPICAL_RUNS: usize = 101;
const MIN_TYPICAL_RUNS: usize = 5;
const TYPICAL_FUEL: u32 = 2_000_000;

/// What the measured call spent at one place in the code.
#[derive(Debug, Clone, Copy)]
pub struct Visit {
    pub place: SiteId,
    pub steps: u64,
    pub instructions: u64,
}

/// A test, with what its measured call costs.
#[derive(Debug, Clone)]
pub struct Costly {
    pub test: TestCase,
    pub costs: Figures,
    /// Whether the call was stopped. Then its steps and instructions are those that it outlasted, and its memory is
    /// unknown.
    pub is_unfinished: bool,
    pub visits: Vec<Visit>,
    /// The parameter with whose length its steps grow faster than a cube.
    pub steep_growth: Option<(String, Growth)>,
}

/// The result of a search for costs.
pub struct Extremes {
    pub runs: u64,
    /// Generations, moves or batches, as the algorithm counts them.
    pub iterations: u64,
    /// The best tests, led by the best in the first cost. None beats another in every cost, unless the stack is a cost.
    pub front: Vec<Costly>,
    /// For each cost that was asked about, the median of random calls. It is empty if none of them returned.
    pub typical: Vec<Costly>,
    /// A call that ends in a fault, if it costs more by then than any that returns.
    pub aborted: Option<Aborted>,
    /// The places in the code that any run came to.
    pub visited: BTreeSet<SiteId>,
}

/// The number of items in all buffers of a test.
fn lengths(program: &Program, test: &TestCase) -> u32 {
    let mut total = 0;
    for step in &test.steps {
        program.walk_step(step, &mut |_, value| total += value.buffer_len().unwrap_or(0));
    }
    total
}

/// The test with ranks in place of the numbers in its arrays. Often only their order matters.
fn ranked(program: &Program, test: &TestCase) -> TestCase {
    let mut ranked = test.clone();
    for position in 0..test.steps.len() {
        let step = ranked.step_mut(position);
        for (parameter, argument) in
            program.operations[step.operation].parameters.iter().zip(&mut step.arguments)
        {
            if let Value::Items { head, .. } = argument
                && let Shape::Pointer(PointerDomain { fresh: Some(fresh), .. }) =
                    program.shape(parameter.domain)
                && let Shape::Int(int) = program.shape(fresh.item)
                && int.choices.is_empty()
            {
                let distinct: BTreeSet<i128> = head.iter().map(Value::as_int).collect();
                for item in head {
                    *item = Value::Int(int.clamp(distinct.range(..item.as_int()).count() as i128));
                }
            }
        }
    }
    ranked
}

fn observe(lane: &mut CostLane, test: TestCase) -> io::Result<Costly> {
    let traces = lane.runner.run_one(&test, RunOptions::with_fuel(MAX_COUNTED_FUEL))?;
    let counters = Counters(&traces.hits);
    let visits = counters.places().map(|visits| Visit {
        place: visits.place,
        steps: visits.in_call,
        instructions: visits.instructions,
    });
    let costs = costs_in(traces, 0);
    Ok(Costly {
        test,
        costs: costs.unwrap_or_else(|| costs_so_far(counters)),
        is_unfinished: costs.is_none(),
        visits: visits.filter(|visit| visit.steps > 0 || visit.instructions > 0).collect(),
        steep_growth: None,
    })
}

/// The way that a measured call took: its depth, and the places that it came to.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Footprint {
    depth: u64,
    places: BTreeSet<SiteId>,
}

impl Footprint {
    /// The footprint of the run with this index, if its call returned.
    fn of(traces: &Traces, index: usize) -> Option<Self> {
        let depth = costs_in(traces, index)?[Cost::Stack as usize];
        let visited = Counters(traces.hits_of(index)).places().filter(|visits| visits.in_call > 0);
        Some(Self { depth, places: visited.map(|visits| visits.place).collect() })
    }
}

/// What a test has to keep while it is made simpler.
#[derive(Clone, Copy)]
enum Invariant<'a> {
    Costs(&'a MeasuredRun),
    Footprint(&'a Footprint),
    /// Its call outlasts the fuel.
    Endless,
}

/// Enough fuel for a simpler variant of a run.
fn fuel_for(run: &MeasuredRun) -> u32 {
    run.fuel.saturating_add(run.fuel / 8 + 1000)
}

fn simplify(
    lane: &mut CostLane,
    test: &TestCase,
    invariant: Invariant,
    fuel: u32,
    budget: u64,
) -> io::Result<Costly> {
    let space = lane.runner.space;
    let question = lane.costing.question;
    let options = RunOptions::with_fuel(fuel);
    let serves = |tests: &[TestCase], traces: &Traces, index: usize| {
        let steps = &tests[index].steps;
        let keeps_it = match invariant {
            Invariant::Costs(run) => costs_in(traces, index).is_some_and(|costs| {
                question
                    .is_as_good(&MeasuredRun { test: TestCase::default(), costs, streaks: 0.0, fuel: 0 }, run)
            }),
            Invariant::Footprint(footprint) => Footprint::of(traces, index).as_ref() == Some(footprint),
            Invariant::Endless => is_cut_short(traces, index, &tests[index]),
        };
        steps.last().is_some_and(|step| step.operation == question.subject)
            && (!question.wants_cheapest
                || lengths(&space.program, &tests[index]) == lengths(&space.program, test))
            && keeps_it
    };
    let ranked = [ranked(&space.program, test)];
    let keeps_cost =
        lane.runner.first_that(&ranked, options, |traces, index| serves(&ranked, traces, index))?.is_some();
    let start = if keeps_cost { &ranked[0] } else { test };
    let simplest = Shrinker {
        deadline: lane.runner.spent + budget,
        runner: &mut lane.runner,
        first_serving: &|runner, tests| {
            runner.first_that(tests, options, |traces, index| serves(tests, traces, index))
        },
        relaxations: &|test| space.relaxations(test),
    }
    .shrink(start.clone())?;
    observe(lane, simplest)
}

/// For each cost that is asked about, the median of random calls.
fn typical(lane: &mut CostLane) -> io::Result<Vec<Costly>> {
    let count = lane.runner.space.pace().runs_within(REDUCTION_BUDGET).clamp(MIN_TYPICAL_RUNS, TYPICAL_RUNS);
    let tests: Vec<TestCase> = (0..count).map(|_| lane.costing.typical(&mut lane.rng)).collect();
    let traces = lane.runner.run(&tests, RunOptions::with_fuel(TYPICAL_FUEL))?;
    let endless = Cost::ALL.map(|cost| if cost.is_time() { u64::MAX } else { 0 });
    let costs = |index: usize| costs_in(traces, index).or(traces.traces[index].ran_dry().then_some(endless));
    let mut ranked: Vec<(Figures, usize)> =
        (0..tests.len()).filter_map(|index| Some((costs(index)?, index))).collect();
    let mut median = |&cost: &Cost| {
        ranked.sort_by_key(|(costs, _)| costs[cost as usize]);
        ranked.get(ranked.len() / 2).map(|&(_, index)| tests[index].clone())
    };
    let medians: Vec<TestCase> = lane.costing.question.costs.iter().filter_map(&mut median).collect();
    medians.into_iter().map(|test| observe(lane, test)).collect()
}

fn simplify_aborted(lane: &mut CostLane, aborted: Aborted) -> io::Result<Aborted> {
    let space = lane.runner.space;
    let question = lane.costing.question;
    let cost = question.costs[0];
    let options = RunOptions::with_fuel(MAX_COUNTED_FUEL);
    let serves = |test: &TestCase, traces: &Traces, index: usize| {
        test.steps.last().is_some_and(|step| step.operation == question.subject)
            && Aborted::of(space, test, traces, index)
                .is_some_and(|own| own.cause == aborted.cause && own.rank(cost) >= aborted.rank(cost))
    };
    let simplest = Shrinker {
        deadline: lane.runner.reduction_deadline(REDUCTION_BUDGET / 4),
        runner: &mut lane.runner,
        first_serving: &|runner, tests| {
            runner.first_that(tests, options, |traces, index| serves(&tests[index], traces, index))
        },
        relaxations: &|test| space.relaxations(test),
    }
    .shrink(aborted.test.clone())?;
    let traces = lane.runner.run_one(&simplest, options)?;
    Ok(Aborted::of(space, &simplest, traces, 0).unwrap_or(aborted))
}

/// A test for each of the deepest footprints among the records of the places, for the caller to measure too. An
/// optimised build has other frames than a worker, which does not see those of libraries at all.
fn stack_candidates(lane: &mut CostLane) -> io::Result<Vec<Costly>> {
    let records = &lane.costing.records;
    let mut footprints: BTreeMap<Footprint, Arc<MeasuredRun>> = BTreeMap::new();
    for record in records.held.iter().filter_map(|&place| records.place(place)) {
        let traces = lane.runner.run_one(&record.run.test, RunOptions::with_fuel(fuel_for(&record.run)))?;
        if let Some(footprint) = Footprint::of(traces, 0) {
            footprints.insert(footprint, Arc::clone(&record.run));
        }
    }
    let budget = lane.runner.space.pace().reduction_budget(REDUCTION_BUDGET) / MAX_STACK_CANDIDATES as u64;
    let deepest = footprints.iter().rev().take(MAX_STACK_CANDIDATES);
    deepest
        .map(|(footprint, run)| {
            simplify(lane, &run.test, Invariant::Footprint(footprint), fuel_for(run), budget)
        })
        .collect()
}

/// Makes the result from the `records` of all lanes, and from a test whose call did not end, if one was found.
pub fn conclude(
    lanes: &mut [CostLane],
    records: &Records,
    unfinished: Option<TestCase>,
) -> io::Result<Extremes> {
    let question = lanes[0].costing.question;
    let first = question.costs[0] as usize;
    let runs = lanes.iter().map(|lane| lane.runs).sum();
    let iterations = lanes.iter().map(|lane| lane.algorithm.iterations()).sum();
    let aborted = lanes.iter().filter_map(|lane| lane.aborted.clone());
    let aborted = aborted.max_by_key(|aborted| aborted.rank(question.costs[0]));
    let places = lanes.iter().flat_map(|lane| (0..).zip(&lane.is_visited));
    let visited = places.filter(|(_, is_visited)| **is_visited).map(|(place, _)| place).collect();
    let lane = &mut lanes[0];
    let mut best = records.front.clone();
    best.sort_by_key(|run| -question.merit(run, question.costs[0]));
    if question.wants_costs_only {
        let tests = unfinished.into_iter().chain(best.iter().map(|run| run.test.clone()));
        let front = tests.map(|test| observe(lane, test)).collect::<io::Result<_>>()?;
        return Ok(Extremes { runs, iterations, front, typical: Vec::new(), aborted: None, visited });
    }
    let most = best.first().map_or(0, |run| run.costs[first]);
    let aborted = match aborted {
        Some(aborted) if aborted.rank(question.costs[0]) > most && !question.wants_cheapest => {
            Some(simplify_aborted(lane, aborted)?)
        }
        _ => None,
    };
    let budget = lane.runner.space.pace().reduction_budget(REDUCTION_BUDGET);
    let mut front = Vec::new();
    if let Some(test) = &unfinished {
        // Each try at the full fuel is slow, and what outlasts far less may well outlast all of it.
        let hasty = simplify(lane, test, Invariant::Endless, MAX_COUNTED_FUEL / 100, budget)?;
        let still_outlasts = is_cut_short(&lane.runner.traces, 0, &hasty.test);
        front.push(if still_outlasts {
            hasty
        } else {
            simplify(lane, test, Invariant::Endless, MAX_COUNTED_FUEL, 2 * budget)?
        });
        if question.costs.len() == 1 {
            best.clear();
        }
    }
    for run in &best {
        let budget = budget / best.len() as u64;
        front.push(simplify(lane, &run.test, Invariant::Costs(run), fuel_for(run), budget)?);
    }
    if question.costs.contains(&Cost::Stack) && !question.wants_cheapest {
        front.extend(stack_candidates(lane)?);
    }
    if question.costs[0].is_time()
        && !question.wants_cheapest
        && let Some(first) = front.first_mut()
    {
        first.steep_growth = steep_growth(&mut lane.runner, &first.test)?;
    }
    Ok(Extremes { runs, iterations, front, typical: typical(lane)?, aborted, visited })
}
