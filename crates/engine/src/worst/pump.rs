//! How the steps of one found call grow with the length of one of its arguments, all else being equal.

use std::io;

use casewright_model::{Cost, RunOptions, TestCase, Value};

use super::growth::{Growth, fit_growth};
use super::lane::costs_in;
use crate::runner::Runner;

const FUEL: u32 = 10_000_000;
/// The most lengths that are tried of one argument. A slow subject gets as many as the budget pays for, or the least.
const MAX_LENGTHS: usize = 128;
const MIN_LENGTHS: usize = 16;
const LENGTHS_BUDGET: u64 = 100_000_000;
/// Costs below so many times the least are mostly overhead.
const MIN_RISE: u64 = 4;
const MIN_POINTS: usize = 5;

/// An array with only its first or its last `kept` items.
fn trimmed(array: &Value, kept: u32, keeps_end: bool) -> Value {
    let dropped = if keeps_end { (array.buffer_len().unwrap_or(0) - kept) as usize } else { 0 };
    match array {
        Value::Bytes { head, .. } => {
            Value::Bytes { head: head.iter().copied().skip(dropped).take(kept as usize).collect(), len: kept }
        }
        _ => Value::Items {
            head: array.children().iter().skip(dropped).take(kept as usize).cloned().collect(),
            len: kept,
        },
    }
}

/// Whether a cost goes on multiplying, item after item. A few uneven points can look exponential without doing so.
fn keeps_multiplying(points: &[(u32, u64)]) -> bool {
    let late = &points[points.len() / 2..];
    late[late.len() - 1].1 >= late[0].1 * 16 && late.windows(3).all(|three| three[2].1 * 2 >= three[0].1 * 3)
}

/// The parameter of the last call whose length makes its steps grow faster than a cube, if there is one.
pub fn steep_growth(runner: &mut Runner, test: &TestCase) -> io::Result<Option<(String, Growth)>> {
    let space = runner.space;
    let last = test.steps.len() - 1;
    let most_lengths = space.pace().runs_within(LENGTHS_BUDGET).clamp(MIN_LENGTHS, MAX_LENGTHS);
    let mut steepest = None;
    let parameters = space.operation(test.steps[last].operation).parameters.iter().enumerate();
    for ((index, parameter), keeps_end) in
        parameters.flat_map(|parameter| [(parameter, false), (parameter, true)])
    {
        let array = &test.steps[last].arguments[index];
        let (Some(len), Some(fresh)) = (array.buffer_len(), space.fresh_of(parameter.domain)) else {
            continue;
        };
        let mut points: Vec<(u32, u64)> = Vec::new();
        for kept in (fresh.min_len.max(1)..=len).step_by(1 + len as usize / most_lengths) {
            let mut shorter = test.clone();
            shorter.step_mut(last).arguments[index] = trimmed(array, kept, keeps_end);
            let Some(costs) = costs_in(runner.run_one(&shorter, RunOptions::with_fuel(FUEL))?, 0) else {
                break;
            };
            points.push((kept, costs[Cost::Steps as usize]));
        }
        let least = points.iter().map(|&(_, cost)| cost).min().unwrap_or(0);
        points.retain(|&(_, cost)| cost > least * MIN_RISE);
        let rises = points.len() >= MIN_POINTS && points.is_sorted_by_key(|&(_, cost)| cost);
        if rises
            && let Some(growth @ (Growth::Steeper | Growth::Exponential)) = fit_growth(&points, false)
            && steepest.as_ref().is_none_or(|(_, known)| *known == Growth::Steeper)
        {
            let growth = if keeps_multiplying(&points) { growth } else { Growth::Steeper };
            steepest = Some((parameter.name.clone(), growth));
        }
    }
    Ok(steepest)
}
