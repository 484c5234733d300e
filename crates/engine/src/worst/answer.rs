//! What a search for costs hands over: its best tests, made simple, and typical ones to compare them with.

use std::collections::BTreeSet;
use std::io;

use casewright_model::{
    Cost, FIRST_PLACE, PointerDomain, Program, RunOptions, Shape, SiteId, TestCase, Traces, Value,
};

use super::growth::Growth;
use super::lane::{Lane, MAX_STEPS, costs_in, is_cut_short};
use super::pump::steep_growth;
use super::records::{Records, Run};
use crate::nodes::int_of;
use crate::shrink::Shrinker;

const REDUCTION_BUDGET: u64 = 150_000_000;
const TYPICAL_RUNS: usize = 101;
const TYPICAL_FUEL: u32 = 2_000_000;

#[derive(Debug, Clone)]
pub struct Costly {
    pub test: TestCase,
    /// One for each of [`Cost::ALL`].
    pub costs: [u64; 3],
    /// The call was stopped. Its steps are those that it outlasted, and its other costs are unknown.
    pub is_unfinished: bool,
    /// The visits to each place in the measured call.
    pub visits: Vec<(SiteId, u64)>,
    /// The parameter with whose length its steps grow faster than a cube.
    pub steep_growth: Option<(String, Growth)>,
}

pub struct Extremes {
    pub runs: u64,
    /// Generations, moves or batches, as the algorithm counts them.
    pub iterations: u64,
    /// No test here beats another in every cost. The best in the first cost comes first.
    pub front: Vec<Costly>,
    /// For each cost that was asked about, the median of random calls. It is empty if none of them returned.
    pub typical: Vec<Costly>,
}

fn lengths(program: &Program, test: &TestCase) -> u32 {
    let mut total = 0;
    test.steps
        .iter()
        .for_each(|step| program.walk_step(step, &mut |_, value| total += value.buffer_len().unwrap_or(0)));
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
                let distinct: BTreeSet<i128> = head.iter().map(int_of).collect();
                head.iter_mut().for_each(|item| {
                    *item = Value::Int(int.clamp(distinct.range(..int_of(item)).count() as i128))
                });
            }
        }
    }
    ranked
}

fn observe(lane: &mut Lane, test: TestCase) -> io::Result<Costly> {
    let traces = lane.runner.run_one(&test, RunOptions::with_fuel(MAX_STEPS))?;
    let places = traces.hits.iter().filter(|hit| hit.site >= FIRST_PLACE && hit.distance > 0);
    let (costs, visits): (_, Vec<_>) =
        (costs_in(traces, 0), places.map(|hit| (hit.site, hit.distance)).collect());
    let outlasted = [visits.iter().map(|(_, count)| count).sum(), 0, 0];
    Ok(Costly {
        test,
        costs: costs.unwrap_or(outlasted),
        is_unfinished: costs.is_none(),
        visits,
        steep_growth: None,
    })
}

/// `run` is none for a test whose call does not end.
fn simplify(
    lane: &mut Lane,
    test: &TestCase,
    run: Option<&Run>,
    fuel: u32,
    budget: u64,
) -> io::Result<Costly> {
    let (space, question) = (lane.runner.space, lane.costing.question);
    let options = RunOptions::with_fuel(fuel);
    let serves = |tests: &[TestCase], traces: &Traces, index: usize| {
        let steps = &tests[index].steps;
        let is_as_good = |run| {
            costs_in(traces, index).is_some_and(|costs| {
                question.is_as_good(&Run { test: TestCase::default(), costs, streaks: 0.0, fuel: 0 }, run)
            })
        };
        steps.last().is_some_and(|step| step.operation == question.subject)
            && (!question.wants_cheapest
                || lengths(&space.program, &tests[index]) == lengths(&space.program, test))
            && run.map_or(is_cut_short(traces, index, &tests[index]), is_as_good)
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
        liberties: &|test| space.liberties(test),
    }
    .shrink(start.clone())?;
    observe(lane, simplest)
}

fn typical(lane: &mut Lane) -> io::Result<Vec<Costly>> {
    let tests: Vec<TestCase> = (0..TYPICAL_RUNS).map(|_| lane.costing.typical(&mut lane.rng)).collect();
    let traces = lane.runner.run(&tests, RunOptions::with_fuel(TYPICAL_FUEL))?;
    let costs =
        |index: usize| costs_in(traces, index).or(traces.traces[index].ran_dry().then_some([u64::MAX, 0, 0]));
    let mut ranked: Vec<([u64; 3], usize)> =
        (0..tests.len()).filter_map(|index| Some((costs(index)?, index))).collect();
    let mut median = |&cost: &Cost| {
        ranked.sort_by_key(|(costs, _)| costs[cost as usize]);
        ranked.get(ranked.len() / 2).map(|&(_, index)| tests[index].clone())
    };
    let medians: Vec<TestCase> = lane.costing.question.costs.iter().filter_map(&mut median).collect();
    medians.into_iter().map(|test| observe(lane, test)).collect()
}

pub fn conclude(
    lane: &mut Lane,
    records: &Records,
    unfinished: Option<TestCase>,
    runs: u64,
    iterations: u64,
) -> io::Result<Extremes> {
    let question = lane.costing.question;
    let mut best = records.front.clone();
    best.sort_by_key(|run| -question.merit(run, question.costs[0]));
    if question.wants_costs_only {
        let tests = unfinished.into_iter().chain(best.iter().map(|run| run.test.clone()));
        let front = tests.map(|test| observe(lane, test)).collect::<io::Result<_>>()?;
        return Ok(Extremes { runs, iterations, front, typical: Vec::new() });
    }
    let mut front = Vec::new();
    if let Some(test) = &unfinished {
        // Each try at the full fuel is slow, and what outlasts far less may well outlast all of it.
        let hasty = simplify(lane, test, None, MAX_STEPS / 100, REDUCTION_BUDGET)?;
        let still_outlasts = is_cut_short(&lane.runner.traces, 0, &hasty.test);
        front.push(if still_outlasts {
            hasty
        } else {
            simplify(lane, test, None, MAX_STEPS, 2 * REDUCTION_BUDGET)?
        });
        best.retain(|_| question.costs.len() > 1);
    }
    for run in &best {
        front.push(simplify(
            lane,
            &run.test,
            Some(run),
            run.fuel.saturating_add(run.fuel / 8 + 1000),
            REDUCTION_BUDGET / best.len() as u64,
        )?);
    }
    if let Some(first) =
        front.first_mut().filter(|_| question.costs[0] == Cost::Steps && !question.wants_cheapest)
    {
        first.steep_growth = steep_growth(&mut lane.runner, &first.test)?;
    }
    Ok(Extremes { runs, iterations, front, typical: typical(lane)? })
}
