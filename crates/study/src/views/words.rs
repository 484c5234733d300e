//! Figures and lists as people read them.

use crate::Measure;
use crate::results::Sample;

/// With three significant digits, or all those before the point.
pub fn number(value: f64) -> String {
    let size = value.abs();
    if size != 0.0 && !(1e-5..1e12).contains(&size) {
        return format!("{value:.2e}");
    } else if size < 99.95 && size.fract() != 0.0 {
        return format!("{value:.*}", (2.0 - size.log10().floor()) as usize);
    }
    let digits: Vec<char> = format!("{size:.0}").chars().collect();
    let groups: Vec<String> = digits.rchunks(3).rev().map(String::from_iter).collect();
    format!("{}{}", if value < 0.0 { "-" } else { "" }, groups.join(","))
}

pub fn figure(measure: Measure, value: f64) -> String {
    match value {
        // Nearly all is not all.
        99.95..100.0 if measure.is_percentage() => "99.9".into(),
        _ if measure.is_percentage() => format!("{value:.1}"),
        _ => number(value),
    }
}

/// A statistic that censored trials may have cut short. `stretched` is what it would be if they had gone on for ever.
pub fn bounded(measure: Measure, value: f64, stretched: f64) -> String {
    format!("{}{}", if stretched > value { "≥ " } else { "" }, figure(measure, value))
}

/// The one figure that stands for a sample: the median of the times to success, which are skewed, and else the mean.
pub fn typical(measure: Measure, sample: &Sample) -> Option<String> {
    let [seen, stretched] = sample.describe(0.05)?;
    Some(match typical_name(measure) {
        "median" => bounded(measure, seen.quartiles[2], stretched.quartiles[2]),
        _ => figure(measure, seen.mean),
    })
}

pub fn typical_name(measure: Measure) -> &'static str {
    if matches!(measure, Measure::Evaluations | Measure::Time) { "median" } else { "mean" }
}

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

pub fn count(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", number(count as f64), if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_three_digits_or_all_whole_ones() {
        let values = [0.0, 0.001_234, 7.0, 12.345, 99.99, -1234.5, 1_234_567.0, 3e-9];
        assert_eq!(
            values.map(number),
            ["0", "0.00123", "7", "12.3", "100", "-1,234", "1,234,567", "3.00e-9"]
        );
        assert_eq!([99.97, 100.0].map(|value| figure(Measure::Coverage, value)), ["99.9", "100.0"]);
    }
}
