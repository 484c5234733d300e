//! Many tests at once, and how many repetitions they take.

use statrs::function::factorial::ln_binomial;

use super::normal_bound;

/// The chance of finding a difference that is there.
const POWER: f64 = 0.8;

/// Holm's correction: p-values that keep the chance of any false alarm in the family below the level.
pub fn holm(family: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..family.len()).collect();
    order.sort_by(|&a, &b| family[a].total_cmp(&family[b]));
    let mut adjusted = vec![0.0; family.len()];
    let mut floor = 0.0_f64;
    for (smaller, index) in order.into_iter().enumerate() {
        floor = floor.max(family[index] * (family.len() - smaller) as f64).min(1.0);
        adjusted[index] = floor;
    }
    adjusted
}

/// Whether samples of these sizes could differ at the level by any exact test. For small samples with ties, the
/// normal approximation claims more than that.
pub fn can_reject(first: usize, second: usize, level: f64) -> bool {
    2.0 * (-ln_binomial((first + second) as u64, first as u64)).exp() < level
}

/// The least A12 that Mann-Whitney's test finds four times in five, by Noether's formula (1987). It is above 1 if
/// there is none.
pub fn smallest_effect(repetitions: usize, level: f64) -> f64 {
    0.5 + (normal_bound(level / 2.0) + normal_bound(1.0 - POWER)) / (6.0 * repetitions as f64).sqrt()
}

/// The repetitions with which [`smallest_effect`] is no more than `effect`.
pub fn repetitions_needed(effect: f64, level: f64) -> usize {
    ((smallest_effect(1, level) - 0.5) / (effect - 0.5)).powi(2).ceil() as usize
}
