//! How well a candidate would add to the spread of those that have run.

use std::cmp::Ordering;
use std::collections::{BTreeMap, VecDeque};

use crate::gene::Gene;

/// A candidate's place in the space of inputs: the position of each gene, in the order of their keys.
pub struct Point(Vec<(u64, f64)>);

impl Point {
    pub fn new(genes: &[Gene]) -> Self {
        let mut positions: Vec<_> = genes.iter().map(|gene| (gene.key, gene.position())).collect();
        positions.sort_unstable_by_key(|&(key, _)| key);
        Self(positions)
    }

    /// Squared, and as a mean over the genes, or the largest candidates would always be the farthest. A gene that
    /// only one of the two has is as far off as can be.
    fn distance(&self, other: &Self) -> f64 {
        let (mut own, mut theirs, mut shared, mut sum) = (0, 0, 0, 0.0);
        while let (Some(first), Some(second)) = (self.0.get(own), other.0.get(theirs)) {
            let order = first.0.cmp(&second.0);
            if order == Ordering::Equal {
                (shared, sum) = (shared + 1, sum + (first.1 - second.1).powi(2));
            }
            (own, theirs) = (own + usize::from(order.is_le()), theirs + usize::from(order.is_ge()));
        }
        let genes = self.0.len() + other.0.len() - shared;
        (sum + (genes - shared) as f64) / genes.max(1) as f64
    }
}

/// The latest candidates that ran. Older ones are forgotten, so that each choice takes the same time.
pub struct Spread {
    capacity: usize,
    points: VecDeque<Point>,
    /// By key: how many points have the gene, and the sum of their positions.
    moments: BTreeMap<u64, (usize, f64)>,
}

impl Spread {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, points: VecDeque::new(), moments: BTreeMap::new() }
    }

    /// The distance to the nearest point.
    pub fn dispersion(&self, point: &Point) -> f64 {
        self.points.iter().map(|other| point.distance(other)).fold(1.0, f64::min)
    }

    /// How far the points' centre would be from that of the space.
    pub fn imbalance(&self, point: &Point) -> f64 {
        let offset = |&(key, position): &(u64, f64)| {
            let (count, sum) = self.moments.get(&key).copied().unwrap_or_default();
            ((sum + position) / (count + 1) as f64).powi(2)
        };
        point.0.iter().map(offset).sum::<f64>() / point.0.len().max(1) as f64
    }

    pub fn add(&mut self, point: Point) {
        for &(key, position) in &point.0 {
            let (count, sum) = self.moments.entry(key).or_default();
            (*count, *sum) = (*count + 1, *sum + position);
        }
        self.points.push_front(point);
        let forgotten = if self.points.len() > self.capacity { self.points.pop_back() } else { None };
        for (key, position) in forgotten.into_iter().flat_map(|point| point.0) {
            if let Some((count, sum)) = self.moments.remove(&key).filter(|&(count, _)| count > 1) {
                self.moments.insert(key, (count - 1, sum - position));
            }
        }
    }
}
