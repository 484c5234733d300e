//! The one random number generator of casewright.
//!
//! The bits come from PCG, whose output is the same on every machine. The ways to turn bits into a range, a
//! choice or a shuffle are written out here, because those of the `rand` crate may change between its
//! releases, and a seed has to give the same suites and tables in every release of ours.

use rand_pcg::Pcg64Mcg;
use rand_pcg::rand_core::{Rng as _, SeedableRng};

/// 2^64 divided by the golden ratio. Multiplying by it takes neighbouring stream numbers far apart.
const STREAM_MULTIPLIER: u64 = 0x9E37_79B9_7F4A_7C15;

/// A stream of random numbers that a seed fixes.
#[derive(Debug, Clone)]
pub struct Rng(Pcg64Mcg);

impl Rng {
    /// Starts one of the independent streams of a seed. Code that needs only one stream takes number 0.
    pub fn new(seed: u64, stream: u64) -> Self {
        Self(Pcg64Mcg::seed_from_u64(seed ^ stream.wrapping_mul(STREAM_MULTIPLIER)))
    }

    /// Starts a new stream from this one, for work that runs beside other work.
    pub fn fork(&mut self) -> Self {
        Self::new(self.bits(), 0)
    }

    /// The next 64 random bits.
    #[inline]
    pub fn bits(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// A number in `0..bound`, or zero if that is empty. The bias of the multiplication is too small to matter.
    #[inline]
    pub fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.bits()) * bound as u128) >> 64) as usize
    }

    /// A number in `min..=max`. The range may hold at most 2^64 values.
    #[inline]
    pub fn between(&mut self, min: i128, max: i128) -> i128 {
        let count = (max - min + 1) as u128;
        let draw = u128::from(self.bits());
        // The product of a draw and a count of more than 64 bits would overflow, so it is taken in two halves.
        min + (draw * (count >> 64) + ((draw * u128::from(count as u64)) >> 64)) as i128
    }

    /// Returns true once in `count` times, on average.
    #[inline]
    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    /// A number in `0.0..1.0`.
    pub fn fraction(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// Returns true with the given probability.
    pub fn chance(&mut self, probability: f64) -> bool {
        self.fraction() < probability
    }

    /// A draw from the standard normal distribution, by the Box-Muller transform.
    pub fn normal(&mut self) -> f64 {
        let radius = (-2.0 * (1.0 - self.fraction()).ln()).sqrt();
        let angle = std::f64::consts::TAU * self.fraction();
        radius * angle.cos()
    }

    /// An index, drawn in proportion to some weights. `totals` holds the running sum of those weights.
    pub fn weighted(&mut self, totals: &[f64]) -> usize {
        let ticket = self.fraction() * totals.last().copied().unwrap_or(0.0);
        totals.partition_point(|&total| total <= ticket).min(totals.len().saturating_sub(1))
    }

    /// One of the items, or none if there are none.
    #[inline]
    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.below(items.len()))
    }

    /// One item of a sequence that is cheaper to walk twice than to collect.
    pub fn pick_from<T>(&mut self, mut items: impl Iterator<Item = T> + Clone) -> Option<T> {
        let count = items.clone().count();
        items.nth(self.below(count))
    }

    /// Puts the items in a random order, by the method of Fisher and Yates.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }

    /// A number in `0..=max` whose order of magnitude is uniform, so that small ones are common.
    pub fn magnitude(&mut self, max: u64) -> u64 {
        let width = self.below(65 - max.leading_zeros() as usize);
        (((u128::from(self.bits()) << width) >> 64) as u64).min(max)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn a_seed_and_a_stream_always_give_the_same_draws() {
        let mut first_stream = Rng::new(1, 0);
        assert_eq!([(); 4].map(|()| first_stream.below(1000)), [856, 137, 470, 726]);

        let mut third_stream = Rng::new(1, 2);
        assert_eq!(third_stream.below(1000), 224);
        assert_eq!(third_stream.between(-50, 50), -17);
        assert_eq!(third_stream.magnitude(u64::MAX), 2_851_873);
    }

    #[test]
    fn a_range_is_drawn_from_end_to_end() {
        let mut rng = Rng::new(7, 0);
        let drawn: BTreeSet<i128> = (0..200).map(|_| rng.between(-2, 2)).collect();
        assert_eq!(Vec::from_iter(drawn), [-2, -1, 0, 1, 2]);
    }

    #[test]
    fn a_shuffle_reaches_every_order() {
        let mut rng = Rng::new(7, 0);
        let mut orders = BTreeSet::new();
        for _ in 0..200 {
            let mut items = [1, 2, 3];
            rng.shuffle(&mut items);
            orders.insert(items);
        }
        assert_eq!(orders.len(), 6);
    }
}
