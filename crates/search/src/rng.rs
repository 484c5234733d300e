//! The random stream. Its few draws are defined here, so that a seed means the same in every release.

use rand_pcg::Pcg64Mcg;
use rand_pcg::rand_core::{Rng as _, SeedableRng};

#[derive(Debug, Clone)]
pub struct Rng(Pcg64Mcg);

impl Rng {
    /// One of a seed's independent streams.
    pub fn new(seed: u64, stream: u64) -> Self {
        Self(Pcg64Mcg::seed_from_u64(seed ^ stream.wrapping_mul(0x9E37_79B9_7F4A_7C15)))
    }

    #[inline]
    pub fn bits(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// A number in `0..bound`, or zero if that is empty. The bias of the multiplication is too small to matter.
    #[inline]
    pub fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.bits()) * bound as u128) >> 64) as usize
    }

    /// A number in `min..=max`, which span at most 2^64 values.
    #[inline]
    pub fn between(&mut self, min: i128, max: i128) -> i128 {
        min + ((u128::from(self.bits()) * (max - min + 1) as u128) >> 64) as i128
    }

    #[inline]
    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    /// A number in `0.0..1.0`.
    pub fn fraction(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.fraction() < probability
    }

    /// A draw from the standard normal distribution, by the Box-Muller transform.
    pub fn normal(&mut self) -> f64 {
        (-2.0 * (1.0 - self.fraction()).ln()).sqrt() * (std::f64::consts::TAU * self.fraction()).cos()
    }

    /// An index, drawn in proportion to the weights of which `totals` holds the running sum.
    pub fn weighted(&mut self, totals: &[f64]) -> usize {
        let ticket = self.fraction() * totals.last().copied().unwrap_or(0.0);
        totals.partition_point(|&total| total <= ticket).min(totals.len().saturating_sub(1))
    }

    #[inline]
    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.below(items.len()))
    }

    /// Picks from a sequence that is cheaper to walk twice than to collect.
    pub fn pick_from<T>(&mut self, mut items: impl Iterator<Item = T> + Clone) -> Option<T> {
        let count = items.clone().count();
        items.nth(self.below(count))
    }

    /// A number in `0..=max` whose order of magnitude is uniform, so that small ones are common.
    pub fn magnitude(&mut self, max: u64) -> u64 {
        let width = self.below(65 - max.leading_zeros() as usize);
        (((u128::from(self.bits()) << width) >> 64) as u64).min(max)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seed_always_gives_the_same_draws() {
        let mut rng = Rng::new(1, 2);
        assert_eq!((rng.below(1000), rng.between(-50, 50), rng.magnitude(u64::MAX)), (224, -17, 2_851_873));
    }

    #[test]
    fn a_range_is_drawn_from_end_to_end() {
        let mut rng = Rng::new(7, 0);
        let drawn: std::collections::BTreeSet<i128> = (0..200).map(|_| rng.between(-2, 2)).collect();
        assert_eq!(Vec::from_iter(drawn), [-2, -1, 0, 1, 2]);
    }
}
