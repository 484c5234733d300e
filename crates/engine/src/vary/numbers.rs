//! New and changed numbers.

use std::hint::select_unpredictable;

use casewright_model::{FloatDomain, IntDomain};

use super::Varier;

const SPECIAL_FLOATS: [f64; 10] =
    [0.0, 1.0, -1.0, 0.5, f64::INFINITY, f64::NEG_INFINITY, f64::NAN, f64::MAX, f64::MIN_POSITIVE, -0.0];

impl Varier<'_> {
    /// What is added to a constant, so that its neighbours are tried too.
    fn nudge(&mut self) -> i128 {
        [0, 0, 1, -1][self.rng.below(4)]
    }

    fn sign(&mut self, int: &IntDomain) -> i128 {
        if int.min < 0 { select_unpredictable(self.rng.one_in(4), -1, 1) } else { 1 }
    }

    /// A constant from the source, give or take one. Gives none if the source has none.
    fn near_constant(&mut self, int: &IntDomain, prefers_hints: bool) -> Option<i128> {
        let hint = if prefers_hints { self.rng.pick(&int.hints) } else { None };
        let constant = hint.or_else(|| self.rng.pick(&self.space.program.integers))?;
        Some(constant + self.nudge())
    }

    /// A value of the domain whose order of magnitude is uniform.
    fn any_magnitude(&mut self, int: &IntDomain) -> i128 {
        self.rng.magnitude(int.max.clamp(0, u64::MAX.into()) as u64) as i128 * self.sign(int)
    }

    pub fn new_int(&mut self, int: &IntDomain) -> i128 {
        if let Some(&choice) = self.rng.pick(&int.choices) {
            let beyond = int.choices.iter().max().map_or(0, |last| last + 1);
            return if self.may_relax && self.rng.one_in(6) { int.wrap(beyond) } else { choice };
        }
        let kind = self.rng.below(16);
        let value = match kind {
            _ if !self.space.is_seeded => self.rng.between(int.min, int.max),
            0..6 => self.near_constant(int, kind < 3).unwrap_or_else(|| self.any_magnitude(int)),
            6..10 => self.rng.magnitude(15) as i128 * self.sign(int),
            10 => [int.min, int.max, -1, int.max / 2 + 1][self.rng.below(4)] + self.nudge(),
            11 => self.rng.between(int.min, int.max),
            12 => 1 << self.rng.below(1 + int.max.max(1).ilog2() as usize),
            _ => self.any_magnitude(int),
        };
        int.wrap(value)
    }

    pub fn changed_int(&mut self, int: &IntDomain, value: i128) -> i128 {
        if !int.choices.is_empty() {
            return self.new_int(int);
        }
        let direction = select_unpredictable(self.rng.one_in(2), 1, -1);
        int.wrap(match self.rng.below(16) {
            0..3 => value + direction * (1 + self.rng.magnitude(31) as i128),
            3 => value + direction * (1 + self.rng.magnitude(value.unsigned_abs() as u64) as i128),
            4..7 => value ^ (1 << self.rng.below(1 + (int.max - int.min).max(1).ilog2() as usize)),
            7 => [value * 2, value / 2, -value, 0][self.rng.below(4)],
            _ => self.new_int(int),
        })
    }

    pub fn new_float(&mut self, float: &FloatDomain) -> f64 {
        let sign = if self.rng.one_in(3) { -1.0 } else { 1.0 };
        let program = &self.space.program;
        let is_seeded = self.space.is_seeded;
        let kind = self.rng.below(16);
        let telling = match (kind, float.range) {
            (_, Some((min, max))) if kind < 8 || !is_seeded => Some(min + (max - min) * self.rng.fraction()),
            (0..2, _) if is_seeded => self.rng.pick(&SPECIAL_FLOATS).copied(),
            (2..4, _) => self.rng.pick(&program.floats).map(|constant| sign * constant),
            (4, _) => self.rng.pick(&program.integers).map(|&constant| sign * constant as f64),
            _ => None,
        };
        float.admit(telling.unwrap_or_else(|| match kind {
            5..9 => sign * self.rng.magnitude(1000) as f64,
            9..12 => sign * self.rng.fraction(),
            12 => sign * 10f64.powi(self.rng.between(-38, 38) as i32),
            _ => sign * self.rng.fraction() * 10f64.powi(self.rng.between(-3, 6) as i32),
        }))
    }

    pub fn changed_float(&mut self, float: &FloatDomain, value: f64) -> f64 {
        let direction = if self.rng.one_in(2) { 1.0 } else { -1.0 };
        let changed = match self.rng.below(8) {
            0 => value + direction * (1 + self.rng.magnitude(15)) as f64,
            1 | 2 => value * (1.0 + direction * self.rng.fraction() * 0.5f64.powi(self.rng.below(16) as i32)),
            3 => [value * 2.0, value / 2.0, -value, value.round()][self.rng.below(4)],
            _ => return self.new_float(float),
        };
        float.admit(changed)
    }
}
