//! One number of a candidate, and the arithmetic that algorithms do on it.

use crate::rng::Rng;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Number {
    /// The bounds span at most 2^64 values.
    Whole { value: i128, min: i128, max: i128 },
    /// The bounds may be infinite.
    Real { value: f64, min: f64, max: f64, single: bool },
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Gene {
    /// The same for genes that mean the same in different candidates.
    pub key: u64,
    /// Where the problem finds it in its own candidate.
    pub address: u64,
    pub number: Number,
}

/// The float that lies so many representable values further on.
fn stepped_float(value: f64, steps: i128, single: bool) -> f64 {
    let (bits, infinity) = match single {
        true => (i128::from((value as f32).abs().to_bits()), i128::from(f32::INFINITY.to_bits())),
        false => (i128::from(value.abs().to_bits()), i128::from(f64::INFINITY.to_bits())),
    };
    let rank = (if value < 0.0 { -bits } else { bits } + steps).clamp(-infinity, infinity);
    let magnitude = match single {
        true => f64::from(f32::from_bits(rank.unsigned_abs() as u32)),
        false => f64::from_bits(rank.unsigned_abs() as u64),
    };
    if rank < 0 { -magnitude } else { magnitude }
}

/// No move is longer, so that no sum overflows.
const LONGEST_MOVE: i128 = 1 << 65;

impl Gene {
    /// Changes whichever kind of number it is, within its bounds.
    fn changed(mut self, whole: impl FnOnce(i128) -> i128, real: impl FnOnce(f64) -> f64) -> Self {
        match &mut self.number {
            Number::Whole { value, min, max } => *value = whole(*value).clamp(*min, *max),
            Number::Real { value, min, max, .. } => *value = real(*value).clamp(*min, *max),
        }
        self
    }

    /// The gene so many representable values further on, unless a bound keeps it where it is.
    pub fn stepped(self, steps: i128) -> Option<Self> {
        let steps = steps.clamp(-LONGEST_MOVE, LONGEST_MOVE);
        let single = matches!(self.number, Number::Real { single: true, .. });
        let stepped = self.changed(|value| value + steps, |value| stepped_float(value, steps, single));
        (stepped != self).then_some(stepped)
    }

    /// The most steps that a move of it can usefully have.
    pub(crate) fn width(&self) -> u64 {
        match self.number {
            Number::Whole { min, max, .. } => (max - min) as u64,
            Number::Real { single: true, .. } => 1 << 31,
            Number::Real { .. } => 1 << 62,
        }
    }

    /// A step either way, whose order of magnitude is uniform, so that every scale gets its turn.
    pub(crate) fn random_steps(&self, rng: &mut Rng) -> i128 {
        let steps = 1 + i128::from(rng.magnitude(self.width() / 2));
        if rng.one_in(2) { steps } else { -steps }
    }

    pub(crate) fn moved(self, by: f64) -> Self {
        let by = if by.is_finite() { by } else { 0.0 };
        // The conversion to 64 bits saturates, and is much the quicker.
        self.changed(|value| value + i128::from(by.round() as i64), |value| value + by)
    }

    pub(crate) fn value(&self) -> f64 {
        match self.number {
            Number::Whole { value, .. } => to_float(value),
            Number::Real { value, .. } => value,
        }
    }

    /// The move that leads to another's value. It is exact for large integers that are close.
    pub(crate) fn gap_to(&self, other: &Self) -> f64 {
        match (self.number, other.number) {
            (Number::Whole { value, .. }, Number::Whole { value: other, .. }) => to_float(other - value),
            _ => Some(other.value() - self.value()).filter(|gap| gap.is_finite()).unwrap_or(0.0),
        }
    }

    pub(crate) fn with_value_of(self, other: &Self) -> Self {
        let whole = |own| if let Number::Whole { value, .. } = other.number { value } else { own };
        self.changed(whole, |_| other.value())
    }

    /// A uniform value. A float without bounds has no such thing, and gets any order of magnitude near its own.
    pub(crate) fn redrawn(self, rng: &mut Rng) -> Self {
        match self.number {
            Number::Whole { min, max, .. } => self.changed(|_| rng.between(min, max), |own| own),
            Number::Real { value, min, max, .. } => self.changed(
                |own| own,
                |_| match max - min {
                    width if width.is_finite() => min + width * rng.fraction(),
                    _ => rng.normal() * (1.0 + if value.is_finite() { value.abs() } else { 0.0 }),
                },
            ),
        }
    }

    /// Where it lies between its bounds, from -0.5 to 0.5.
    pub(crate) fn position(&self) -> f64 {
        match self.number {
            Number::Whole { value, min, max } => to_float(value - min) / to_float(max - min).max(1.0) - 0.5,
            Number::Real { value, .. } if value.is_nan() => 0.5,
            Number::Real { value, min, max, .. } => match max - min {
                width if width.is_finite() && width > 0.0 => (value - min) / width - 0.5,
                _ => (value.asinh() / 8.0).atan() / std::f64::consts::PI,
            },
        }
    }

    /// The gene that means the same among those of another candidate. Most often it has the same `index`.
    pub(crate) fn twin<'a>(&self, index: usize, others: &'a [Self]) -> Option<&'a Self> {
        let is_twin = |other: &&Self| other.key == self.key;
        others.get(index).filter(is_twin).or_else(|| others.iter().find(is_twin))
    }
}

/// Converting 128 bits takes a call into a library, which few values need.
fn to_float(value: i128) -> f64 {
    i64::try_from(value).map_or_else(|_| value as f64, |value| value as f64)
}

/// Whether two candidates have the same genes, whatever their values.
pub(crate) fn have_same_keys(first: &[Gene], second: &[Gene]) -> bool {
    first.iter().map(|gene| gene.key).eq(second.iter().map(|gene| gene.key))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gene(number: Number) -> Gene {
        Gene { key: 0, address: 0, number }
    }

    #[test]
    fn floats_step_through_zero_and_stop_at_infinity() {
        assert_eq!(stepped_float(1.0, 1, true), f64::from(1f32.next_up()));
        assert_eq!(stepped_float(f64::from(0f32.next_up()), -2, true), f64::from(0f32.next_down()));
        assert_eq!(stepped_float(1.0, 1 << 60, true), f64::INFINITY);
    }

    #[test]
    fn a_move_stops_at_a_bound() {
        let byte = |value| gene(Number::Whole { value, min: 0, max: 255 });
        assert_eq!(byte(250).stepped(i128::MAX), Some(byte(255)));
        assert_eq!(byte(255).stepped(1), None);
        assert_eq!([byte(9).moved(-1e300), byte(9).moved(f64::NAN)], [byte(0), byte(9)]);
    }

    #[test]
    fn the_gap_between_large_integers_is_exact() {
        let large = |value| gene(Number::Whole { value, min: 0, max: u64::MAX.into() });
        assert_eq!(large(1 << 63).gap_to(&large((1 << 63) + 3)), 3.0);
    }
}
