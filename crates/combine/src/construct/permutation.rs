//! Arrays from permutation vectors (Sherwood, Martirosyan and Colbourn, 2006).
//!
//! The array is a few layers. In each, every column has a point of the field's space, and columns
//! whose points are independent get all their tuples there. A small tabu search moves points until
//! every set of columns is independent in some layer. Points start with a one, so the layers share
//! their constant rows.

use super::field::GaloisField;
use super::{ArrayShape, SearchResources, digits, orthogonal};
use crate::engine::SetFamily;
use crate::limits::MAX_STRENGTH;
use crate::{Level, Row};

/// A point of the field's space, padded to a fixed length so that it needs no allocation.
type SpacePoint = [Level; MAX_STRENGTH];

/// The most points that one step compares.
const MOST_TRIED: usize = 64;

/// The array of the fewest layers that the search finds, if it has at most `most_rows` rows.
pub fn array(
    field: &GaloisField,
    shape: ArrayShape,
    most_rows: usize,
    resources: &mut SearchResources,
) -> Option<Vec<Row>> {
    let layer_rows = field.order.pow(shape.strength as u32) - field.order;
    let mut sets = Vec::new();
    let family = SetFamily::of((0..shape.columns).collect(), shape.strength);
    let most_layers = (most_rows - field.order) / layer_rows;
    // Scoring the first layers must leave work for the search.
    if family.count(|_| 1) * most_layers as f64 * 200.0 > resources.work as f64 || most_layers < 2 {
        return None;
    }
    family.for_each(|set| sets.extend_from_slice(set));
    let mut family =
        HashFamily::new(field, shape, sets.chunks(shape.strength).collect(), most_layers, resources);
    let mut best = None;
    while family.layers.len() > 1 && family.repair(resources) {
        best = Some(family.layers.clone());
        family.drop_layer();
    }
    let mut rows = Vec::new();
    for layer in best? {
        let points: Vec<Row> = layer.iter().map(|point| point[..shape.strength].to_vec()).collect();
        let shared = if rows.is_empty() { 0 } else { field.order };
        rows.extend(orthogonal::span(field, &points).skip(shared));
    }
    Some(rows)
}

/// A move of one column's point within one layer. The best move is the least, field by field.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct PointMove {
    /// How the number of unserved sets changes.
    change: isize,
    /// A random number, which chooses between equally good moves.
    tie_break: u64,
    layer: usize,
    column: usize,
    point: SpacePoint,
}

/// The layers under search, which the literature calls a covering perfect hash family.
struct HashFamily<'a> {
    field: &'a GaloisField,
    strength: usize,
    /// All the points that a column can have.
    points: Vec<SpacePoint>,
    /// For each layer, the point of each column.
    layers: Vec<Vec<SpacePoint>>,
    sets: Vec<&'a [u16]>,
    sets_of_column: Vec<Vec<usize>>,
    /// For each set, a bit for each layer in which its points are independent. A set without any is *unserved*.
    served: Vec<u64>,
    /// The operations so far.
    work: u64,
}

impl<'a> HashFamily<'a> {
    fn new(
        field: &'a GaloisField,
        shape: ArrayShape,
        sets: Vec<&'a [u16]>,
        layers: usize,
        resources: &mut SearchResources,
    ) -> Self {
        let point = |index: usize| {
            let mut point = [1; MAX_STRENGTH];
            point[1..shape.strength].copy_from_slice(&digits(index, field.order, shape.strength - 1));
            point
        };
        let points: Vec<SpacePoint> = (0..field.order.pow(shape.strength as u32 - 1)).map(point).collect();
        let mut layer = |_| (0..shape.columns).map(|_| points[resources.rng.below(points.len())]).collect();
        let layers = (0..layers.min(64)).map(&mut layer).collect();
        let mut sets_of_column = vec![Vec::new(); shape.columns];
        for (index, set) in sets.iter().enumerate() {
            for &column in *set {
                sets_of_column[usize::from(column)].push(index);
            }
        }
        let served = vec![0; sets.len()];
        let mut family =
            Self { field, strength: shape.strength, points, layers, sets, sets_of_column, served, work: 0 };
        for layer in 0..family.layers.len() {
            for set in 0..family.sets.len() {
                family.rescore(layer, set);
            }
        }
        family
    }

    /// Whether the points of a set are independent in a layer, by Gaussian elimination. Their leading ones
    /// make its first step a subtraction.
    fn is_independent(&self, layer: usize, set: usize) -> bool {
        let field = self.field;
        let size = self.strength - 1;
        let point = |index: usize| &self.layers[layer][usize::from(self.sets[set][index])];
        let mut matrix = [[0; MAX_STRENGTH]; MAX_STRENGTH];
        for (index, row) in matrix[..size].iter_mut().enumerate() {
            for (axis, entry) in row[..size].iter_mut().enumerate() {
                *entry = field.subtract(point(index + 1)[axis + 1], point(0)[axis + 1]);
            }
        }
        for step in 0..size {
            let Some(found) = (step..size).find(|&row| matrix[row][step] != 0) else { return false };
            matrix.swap(step, found);
            let pivot = matrix[step];
            for row in &mut matrix[step + 1..size] {
                for axis in step + 1..size {
                    row[axis] = field.subtract(
                        field.multiply(row[axis], pivot[step]),
                        field.multiply(row[step], pivot[axis]),
                    );
                }
            }
        }
        true
    }

    /// Brings the bit of one layer in `served` up to date.
    fn rescore(&mut self, layer: usize, set: usize) {
        let bit = 1 << layer;
        if self.is_independent(layer, set) {
            self.served[set] |= bit;
        } else {
            self.served[set] &= !bit;
        }
        self.work += self.strength.pow(3) as u64;
    }

    fn drop_layer(&mut self) {
        self.layers.pop();
        for layers in &mut self.served {
            *layers &= !(1 << self.layers.len());
        }
    }

    /// Moves points until every set is served. Returns false if the work runs out first.
    fn repair(&mut self, resources: &mut SearchResources) -> bool {
        let mut last_moved = None;
        while self.work < resources.work && (resources.go_on)() {
            let unserved: Vec<usize> = (0..self.sets.len()).filter(|&set| self.served[set] == 0).collect();
            if unserved.is_empty() {
                return true;
            }
            self.work += self.sets.len() as u64;
            let set = self.sets[unserved[resources.rng.below(unserved.len())]];
            let mut moves = Vec::new();
            for column in set.iter().map(|&column| usize::from(column)) {
                // The point that moved last is tabu.
                for layer in (0..self.layers.len()).filter(|&layer| last_moved != Some((layer, column))) {
                    moves.push(self.best_move(layer, column, resources));
                }
            }
            let PointMove { layer, column, point, .. } =
                moves.into_iter().min().expect("a set has several columns");
            self.layers[layer][column] = point;
            for index in 0..self.sets_of_column[column].len() {
                self.rescore(layer, self.sets_of_column[column][index]);
            }
            last_moved = Some((layer, column));
        }
        false
    }

    /// The best of a sample of other points for one column in one layer.
    fn best_move(&mut self, layer: usize, column: usize, resources: &mut SearchResources) -> PointMove {
        let needs_layer = |&&set: &&usize| self.served[set] & !(1 << layer) == 0;
        let at_stake: Vec<usize> = self.sets_of_column[column].iter().filter(needs_layer).copied().collect();
        let unserved = at_stake.iter().filter(|&&set| self.served[set] == 0).count();
        let current = self.layers[layer][column];
        let mut best_point = current;
        let mut fewest_failures = usize::MAX / 2;
        let first = resources.rng.below(self.points.len());
        for index in (first..).take(self.points.len().min(MOST_TRIED)) {
            let point = self.points[index % self.points.len()];
            if point == current {
                continue;
            }
            self.layers[layer][column] = point;
            let mut failures = 0;
            for &set in &at_stake {
                if failures == fewest_failures {
                    break;
                }
                self.work += self.strength.pow(3) as u64;
                failures += usize::from(!self.is_independent(layer, set));
            }
            if failures < fewest_failures {
                fewest_failures = failures;
                best_point = point;
            }
        }
        self.layers[layer][column] = current;
        self.work += self.sets_of_column[column].len() as u64;
        let change = fewest_failures as isize - unserved as isize;
        PointMove { change, tie_break: resources.rng.bits(), layer, column, point: best_point }
    }
}

#[cfg(test)]
mod tests {
    use super::super::{assert_covers, with_resources};
    use super::*;

    #[test]
    fn two_layers_are_found_whatever_the_seed() {
        for (strength, columns, levels, size) in [(3, 9, 3, 51), (3, 16, 5, 245), (4, 9, 3, 159)] {
            let shape = ArrayShape { strength, columns, levels };
            for seed in 0..5 {
                let rows = with_resources(seed, |resources| {
                    array(&GaloisField::new(levels), shape, 2 * size, resources)
                })
                .unwrap();
                assert_eq!(rows.len(), size, "{shape:?}, seed {seed}");
                assert_covers(&rows, shape);
            }
        }
    }
}
