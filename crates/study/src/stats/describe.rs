//! Descriptive statistics, with confidence intervals.

use statrs::distribution::{Binomial, ContinuousCDF, DiscreteCDF, StudentsT};

/// The descriptive statistics of some values.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Description {
    pub mean: f64,
    /// The sample standard deviation, which needs two values.
    pub deviation: Option<f64>,
    /// Student's confidence interval for the mean, which needs two values too.
    pub mean_interval: Option<[f64; 2]>,
    pub least: f64,
    pub lower_quartile: f64,
    pub median: f64,
    pub upper_quartile: f64,
    pub greatest: f64,
    /// A confidence interval for the median that holds for any distribution. Its ends are two of the values, and
    /// at 95% it needs six of them.
    pub median_interval: Option<[f64; 2]>,
}

impl Description {
    /// The five-number summary, from the least value to the greatest.
    pub fn five_numbers(&self) -> [f64; 5] {
        [self.least, self.lower_quartile, self.median, self.upper_quartile, self.greatest]
    }
}

/// The arithmetic mean. It is the same for equal values in any order, so that rounding breaks no tie between
/// configurations.
pub fn mean(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let least = sorted.first().copied().unwrap_or(0.0);
    least + sorted.iter().map(|value| value - least).sum::<f64>() / sorted.len() as f64
}

/// The value below which `share` of the values lie, by linear interpolation.
fn quantile(sorted: &[f64], share: f64) -> f64 {
    let position = share * (sorted.len() - 1) as f64;
    let below = sorted[position as usize];
    let above = sorted[position.ceil() as usize];
    below + (above - below) * position.fract()
}

fn median_interval(sorted: &[f64], alpha: f64) -> Option<[f64; 2]> {
    let below = Binomial::new(0.5, sorted.len() as u64).ok()?;
    let skipped = (0..sorted.len()).take_while(|&count| below.cdf(count as u64) < alpha / 2.0).last()?;
    Some([sorted[skipped], sorted[sorted.len() - 1 - skipped]])
}

/// Describes some values, unless there are none. The intervals have the confidence `1 - alpha`.
pub fn describe(values: &[f64], alpha: f64) -> Option<Description> {
    if values.is_empty() {
        return None;
    }
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let count = sorted.len() as f64;
    let mean = mean(&sorted);
    let squares: f64 = sorted.iter().map(|value| (value - mean).powi(2)).sum();
    let deviation = (count > 1.0).then(|| (squares / (count - 1.0)).sqrt());
    let student = StudentsT::new(0.0, 1.0, count - 1.0).ok();
    let reach = deviation
        .zip(student)
        .map(|(deviation, t)| t.inverse_cdf(1.0 - alpha / 2.0) * deviation / count.sqrt());
    Some(Description {
        mean,
        deviation,
        mean_interval: reach.map(|reach| [mean - reach, mean + reach]),
        least: quantile(&sorted, 0.0),
        lower_quartile: quantile(&sorted, 0.25),
        median: quantile(&sorted, 0.5),
        upper_quartile: quantile(&sorted, 0.75),
        greatest: quantile(&sorted, 1.0),
        median_interval: median_interval(&sorted, alpha),
    })
}
