//! Places values along one axis of a chart, and chooses round values to label.

use casewright_text::{five_digits, three_digits};

/// An axis that may be logarithmic becomes so once its ends differ by this factor.
const LOGARITHMIC_FACTOR: f64 = 30.0;
/// The share of the values' range that is left free at each end, so that no shape touches the edge.
const PADDING: f64 = 0.03;
/// About how many ticks an axis gets.
const USUAL_TICKS: f64 = 5.0;
/// No axis gets more ticks, however its ends are rounded.
const MAX_TICKS: u32 = 8;

/// How the values along an axis are spaced.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Spacing {
    Linear,
    Logarithmic,
}

impl Spacing {
    /// The spacing that shows `values` best: logarithmic if they are positive and differ widely.
    pub fn suiting(values: &[f64]) -> Self {
        match extremes(values.iter().copied()) {
            Some([low, high]) if low > 0.0 && high >= LOGARITHMIC_FACTOR * low => Self::Logarithmic,
            _ => Self::Linear,
        }
    }

    /// A value in the unit in which the axis is even. That is its power of ten on a logarithmic axis.
    fn coordinate(self, value: f64) -> f64 {
        match self {
            Self::Linear => value,
            Self::Logarithmic => value.log10(),
        }
    }
}

/// The least and the greatest of the finite values, if there are any.
fn extremes(values: impl Iterator<Item = f64> + Clone) -> Option<[f64; 2]> {
    let finite = values.filter(|value| value.is_finite());
    Some([finite.clone().reduce(f64::min)?, finite.reduce(f64::max)?])
}

/// A value that is marked and labelled on an axis.
pub(crate) struct Tick {
    pub value: f64,
    pub label: String,
}

impl Tick {
    /// A tick whose label has enough digits to tell it from one that is `step` away.
    pub fn new(value: f64, step: f64) -> Self {
        // Adding zero turns -0 into 0.
        let value = value + 0.0;
        // The small addition keeps a rounded power of ten from asking for one decimal too many.
        let decimals = -(step.log10() + 1e-9).floor();
        let label = if decimals > 6.0 || value.abs() >= 1e12 {
            five_digits(value)
        } else if decimals >= 1.0 {
            format!("{value:.*}", decimals as usize)
        } else if value.abs() >= 1e6 && step >= 1e5 {
            format!("{} M", five_digits(value / 1e6))
        } else {
            three_digits(value.round())
        };
        Self { value, label }
    }
}

/// A step of 1, 2 or 5 times a power of ten that divides the range into about [`USUAL_TICKS`] parts.
fn round_step(low: f64, high: f64) -> f64 {
    let exact = high / USUAL_TICKS - low / USUAL_TICKS;
    let power = 10_f64.powf(exact.log10().floor());
    let steps = [1.0, 2.0, 5.0, 10.0].map(|factor| factor * power);
    steps.into_iter().find(|&step| step >= 0.8 * exact).unwrap_or(exact)
}

/// The multiples of `step` from `low` to `high`.
fn multiples(step: f64, low: f64, high: f64) -> impl Iterator<Item = f64> {
    let first = (low / step).ceil();
    (0..MAX_TICKS).map(move |index| (first + f64::from(index)) * step).filter(move |&value| value <= high)
}

fn linear_ticks(low: f64, high: f64) -> Vec<Tick> {
    let step = round_step(low, high);
    multiples(step, low, high).map(|value| Tick::new(value, step)).collect()
}

/// A mapping from the values on one axis to pixels.
pub(crate) struct Scale {
    spacing: Spacing,
    /// The coordinates at the two ends of the axis. See [`Spacing::coordinate`].
    low: f64,
    high: f64,
    /// Where the two ends are drawn. On a vertical axis the low end has the larger number.
    pub low_pixel: f64,
    pub high_pixel: f64,
}

impl Scale {
    /// A scale on which all the finite `values` fit. If there are none, it lies around zero.
    pub fn new(values: &[f64], spacing: Spacing, low_pixel: f64, high_pixel: f64) -> Self {
        let [low, high] = extremes(values.iter().map(|&value| spacing.coordinate(value))).unwrap_or_default();
        // Each end is scaled by itself, here and below, as the range of the largest doubles is not finite.
        let mut padding = high * PADDING - low * PADDING;
        if padding < f64::MIN_POSITIVE {
            padding = low.abs().max(1.0) * 0.01;
        }
        let low = (low - padding).max(f64::MIN);
        let high = (high + padding).min(f64::MAX);
        Self { spacing, low, high, low_pixel, high_pixel }
    }

    pub fn pixel(&self, value: f64) -> f64 {
        let share =
            (self.spacing.coordinate(value) / 2.0 - self.low / 2.0) / (self.high / 2.0 - self.low / 2.0);
        self.low_pixel + share * (self.high_pixel - self.low_pixel)
    }

    /// Round values along the axis, in rising order.
    pub fn ticks(&self) -> Vec<Tick> {
        if self.spacing == Spacing::Linear {
            return linear_ticks(self.low, self.high);
        }
        let step = round_step(self.low, self.high).max(1.0);
        let powers = multiples(step, self.low, self.high).map(|exponent| 10_f64.powf(exponent));
        let ticks: Vec<Tick> = powers.map(|power| Tick::new(power, power)).collect();
        if ticks.len() < 2 {
            // One power of ten does not show how large the other values are.
            return linear_ticks(10_f64.powf(self.low), 10_f64.powf(self.high));
        }
        ticks
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(values: &[f64], spacing: Spacing) -> Vec<String> {
        Scale::new(values, spacing, 0.0, 100.0).ticks().into_iter().map(|tick| tick.label).collect()
    }

    #[test]
    fn ticks_are_round_and_have_the_digits_that_tell_them_apart() {
        assert_eq!(labels(&[0.0, 100.0], Spacing::Linear), ["0", "20", "40", "60", "80", "100"]);
        assert_eq!(labels(&[-0.1, 0.3], Spacing::Linear), ["-0.1", "0.0", "0.1", "0.2", "0.3"]);
        assert_eq!(labels(&[1e6, 3e6], Spacing::Linear), ["1 M", "1.5 M", "2 M", "2.5 M", "3 M"]);
    }

    #[test]
    fn a_logarithmic_axis_shows_powers_of_ten_if_it_has_several() {
        assert_eq!(labels(&[0.1, 2000.0], Spacing::Logarithmic), ["0.1", "1", "10", "100", "1,000"]);
        assert_eq!(labels(&[20.0, 60.0], Spacing::Logarithmic), ["20", "30", "40", "50", "60"]);
    }

    #[test]
    fn only_positive_values_that_differ_widely_suit_a_logarithmic_axis() {
        assert!(Spacing::suiting(&[1.0, 30.0]) == Spacing::Logarithmic);
        assert!(Spacing::suiting(&[1.0, 29.0]) == Spacing::Linear);
        assert!(Spacing::suiting(&[0.0, 1000.0]) == Spacing::Linear);
    }

    #[test]
    fn extreme_and_equal_values_stay_on_the_axis() {
        for values in [[f64::MIN, f64::MAX], [f64::MAX; 2], [0.0, 5e-324], [7.0, 7.0], [1.0, f64::NAN]] {
            let scale = Scale::new(&values, Spacing::Linear, 0.0, 100.0);
            let ticks = scale.ticks();
            assert!(ticks.len() >= 2, "{values:?}");
            for value in ticks.iter().map(|tick| tick.value).chain([values[0]]) {
                assert!((-0.01..=100.01).contains(&scale.pixel(value)), "{value} among {values:?}");
            }
        }
    }
}
