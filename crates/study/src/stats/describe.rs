//! Descriptive statistics, with confidence intervals.

use statrs::distribution::{Binomial, ContinuousCDF, DiscreteCDF, StudentsT};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Description {
    pub mean: f64,
    /// Of the sample, so it needs two values. So does the interval, which is Student's.
    pub deviation: Option<f64>,
    pub mean_interval: Option<[f64; 2]>,
    /// The least value, the three quartiles and the greatest.
    pub quartiles: [f64; 5],
    /// Two of the values, whatever the distribution. At 95% it needs six.
    pub median_interval: Option<[f64; 2]>,
}

/// The same for equal values in any order, so that rounding breaks no tie between configurations.
pub fn mean(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let least = sorted.first().copied().unwrap_or(0.0);
    least + sorted.iter().map(|value| value - least).sum::<f64>() / sorted.len() as f64
}

fn quantile(sorted: &[f64], share: f64) -> f64 {
    let position = share * (sorted.len() - 1) as f64;
    let (below, above) = (sorted[position as usize], sorted[position.ceil() as usize]);
    below + (above - below) * position.fract()
}

fn median_interval(sorted: &[f64], alpha: f64) -> Option<[f64; 2]> {
    let below = Binomial::new(0.5, sorted.len() as u64).ok()?;
    let skipped = (0..sorted.len()).take_while(|&count| below.cdf(count as u64) < alpha / 2.0).last()?;
    Some([sorted[skipped], sorted[sorted.len() - 1 - skipped]])
}

/// None if there are no values.
pub fn describe(values: &[f64], alpha: f64) -> Option<Description> {
    let mut sorted = Some(values.to_vec()).filter(|values| !values.is_empty())?;
    sorted.sort_by(f64::total_cmp);
    let (count, mean) = (sorted.len() as f64, mean(&sorted));
    let squares: f64 = sorted.iter().map(|value| (value - mean).powi(2)).sum();
    let deviation = (count > 1.0).then(|| (squares / (count - 1.0)).sqrt());
    let reach = deviation.zip(StudentsT::new(0.0, 1.0, count - 1.0).ok());
    let reach = reach.map(|(deviation, t)| t.inverse_cdf(1.0 - alpha / 2.0) * deviation / count.sqrt());
    Some(Description {
        mean,
        deviation,
        mean_interval: reach.map(|reach| [mean - reach, mean + reach]),
        quartiles: [0.0, 0.25, 0.5, 0.75, 1.0].map(|share| quantile(&sorted, share)),
        median_interval: median_interval(&sorted, alpha),
    })
}
