//! Figures and lists as people read them.

use casewright_text::{three_digits, with_commas};

use crate::Measure;
use crate::results::{Sample, SampleDescription};

/// A value of a measure, as a table shows it.
pub fn figure(measure: Measure, value: f64) -> String {
    match value {
        // Rounding must not show nearly all as all.
        99.95..100.0 if measure.is_percentage() => "99.9".into(),
        _ if measure.is_percentage() => format!("{value:.1}"),
        _ => three_digits(value),
    }
}

/// A statistic that censored trials may have cut short, marked as a lower bound if they have. `unbounded` is what
/// it would be if those trials had gone on for ever.
pub fn bounded(measure: Measure, value: f64, unbounded: f64) -> String {
    format!("{}{}", if unbounded > value { "≥ " } else { "" }, figure(measure, value))
}

/// Whether the values of a measure are so skewed that their median says more than their mean.
fn is_skewed(measure: Measure) -> bool {
    matches!(measure, Measure::Evaluations | Measure::Time)
}

/// The one figure that stands for a sample. [`typical_name`] says which statistic that is.
pub fn typical(measure: Measure, sample: &Sample) -> Option<String> {
    // No interval is shown, so any level will do.
    let SampleDescription { measured, unbounded } = sample.describe(0.05)?;
    Some(if is_skewed(measure) {
        bounded(measure, measured.median, unbounded.median)
    } else {
        figure(measure, measured.mean)
    })
}

pub fn typical_name(measure: Measure) -> &'static str {
    if is_skewed(measure) { "median" } else { "mean" }
}

/// The title of a measure, with a percent sign if that is its unit.
pub fn with_unit(measure: Measure) -> String {
    format!("{}{}", measure.title(), if measure.is_percentage() { " (%)" } else { "" })
}

pub fn capitalised(text: &str) -> String {
    text.chars().take(1).flat_map(char::to_uppercase).chain(text.chars().skip(1)).collect()
}

pub fn p_value(p: f64) -> String {
    match p {
        ..1e-99 => "< 1e-99".into(),
        ..0.001 => format!("{p:.0e}"),
        _ => format!("{p:.3}"),
    }
}

/// A12, with the name that Vargha and Delaney give its size.
pub fn effect(a12: f64) -> String {
    let sizes = [(0.71, "large"), (0.64, "medium"), (0.56, "small")];
    let size = sizes.iter().find(|(least, _)| a12.max(1.0 - a12) >= *least);
    format!("{a12:.2} {}", size.map_or("negligible", |(_, name)| name))
}

/// A number with its noun, such as "1 trial" or "1,200 trials".
pub fn count(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", with_commas(count as u64), if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nearly_all_is_not_shown_as_all() {
        assert_eq!([99.97, 100.0].map(|value| figure(Measure::Coverage, value)), ["99.9", "100.0"]);
    }
}
