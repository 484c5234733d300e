//! Success rates. Each is given as its successes and its trials.

use statrs::function::factorial::ln_binomial;

use super::{Test, normal_bound};

/// Tables that are as likely as the one that was seen must not drop out through rounding.
const SLACK: f64 = 1e-9;

/// Wilson's interval, which unlike Student's is not empty where all or none succeed.
pub fn wilson((successes, trials): (u64, u64), alpha: f64) -> [f64; 2] {
    let (hits, count, square) = (successes as f64, trials as f64, normal_bound(alpha / 2.0).powi(2));
    let reach = (square * (square + 4.0 * hits * (count - hits) / count)).sqrt();
    let bound = |sign: f64| (2.0 * hits + square + sign * reach) / (2.0 * (count + square));
    [if successes == 0 { 0.0 } else { bound(-1.0) }, if successes == trials { 1.0 } else { bound(1.0) }]
}

/// Fisher's exact test. The statistic is the odds ratio.
pub fn fisher((first, first_trials): (u64, u64), (second, second_trials): (u64, u64)) -> Test {
    let all = first + second;
    let tables = ln_binomial(first_trials + second_trials, all);
    let ln_chance =
        |own: u64| ln_binomial(first_trials, own) + ln_binomial(second_trials, all - own) - tables;
    let (seen, possible) = (ln_chance(first), all.saturating_sub(second_trials)..=all.min(first_trials));
    let p: f64 = possible.map(ln_chance).filter(|&chance| chance <= seen + SLACK).map(f64::exp).sum();
    let odds = (first * (second_trials - second)) as f64 / (second * (first_trials - first)) as f64;
    Test { statistic: odds, p: p.min(1.0) }
}
