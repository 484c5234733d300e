//! The statistics. Each follows the defaults of SciPy's function, and every test is two-sided.

mod describe;
mod ranks;
mod rates;
mod significance;

pub use describe::{Description, describe, mean};
pub use ranks::{
    Friedman, Midranks, Wilcoxon, friedman, mann_whitney, midranks, spearman, vargha_delaney, wilcoxon,
};
pub use rates::{Rate, fisher, wilson};
pub use significance::{can_reject, holm, repetitions_needed, smallest_effect};

use statrs::distribution::{ContinuousCDF, Normal};

/// The result of a statistical test.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct TestResult {
    pub statistic: f64,
    pub p: f64,
}

/// The value that a standard normal variable exceeds with this chance.
fn normal_bound(chance: f64) -> f64 {
    -Normal::standard().inverse_cdf(chance)
}
