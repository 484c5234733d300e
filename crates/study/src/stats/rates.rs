//! Intervals and tests for success rates.

use statrs::function::factorial::ln_binomial;

use super::{TestResult, normal_bound};

/// The tolerance with which chances are compared, so that a table that is as likely as the one that was seen does
/// not drop out through rounding.
const SLACK: f64 = 1e-9;

/// A success rate, as the two counts behind it.
#[derive(Debug, Clone, Copy)]
pub struct Rate {
    pub successes: u64,
    pub trials: u64,
}

/// Wilson's confidence interval for a rate. Unlike Student's, it is not empty where all or none succeed.
pub fn wilson(Rate { successes, trials }: Rate, alpha: f64) -> [f64; 2] {
    let hits = successes as f64;
    let count = trials as f64;
    let square = normal_bound(alpha / 2.0).powi(2);
    let reach = (square * (square + 4.0 * hits * (count - hits) / count)).sqrt();
    let bound = |sign: f64| (2.0 * hits + square + sign * reach) / (2.0 * (count + square));
    [if successes == 0 { 0.0 } else { bound(-1.0) }, if successes == trials { 1.0 } else { bound(1.0) }]
}

/// Fisher's exact test. The statistic is the odds ratio.
pub fn fisher(first: Rate, second: Rate) -> TestResult {
    let successes = first.successes + second.successes;
    let ln_tables = ln_binomial(first.trials + second.trials, successes);
    // The logarithm of the chance that so many of all the successes fall to the first sample.
    let ln_chance = |share: u64| {
        ln_binomial(first.trials, share) + ln_binomial(second.trials, successes - share) - ln_tables
    };
    let seen = ln_chance(first.successes);
    let possible = successes.saturating_sub(second.trials)..=successes.min(first.trials);
    let p: f64 = possible.map(ln_chance).filter(|&chance| chance <= seen + SLACK).map(f64::exp).sum();
    let failures = |rate: Rate| rate.trials - rate.successes;
    let odds = (first.successes * failures(second)) as f64 / (second.successes * failures(first)) as f64;
    TestResult { statistic: odds, p: p.min(1.0) }
}
