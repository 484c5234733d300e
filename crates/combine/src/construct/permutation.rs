//! Arrays from permutation vectors (Sherwood, Martirosyan and Colbourn, 2006).
//!
//! The array is a few layers. In each, every column has a point of the field's space, and columns
//! whose points are independent get all their tuples there. A small tabu search moves points until
//! every set of columns is independent in some layer. Points start with a one, so the layers share
//! their constant rows.

use super::field::Field;
use super::{Shape, Workshop, digits, orthogonal};
use crate::engine::Block;
use crate::limits::MAX_STRENGTH;
use crate::{Level, Row};

type Point = [Level; MAX_STRENGTH];

/// The most points that one step compares.
const MOST_TRIED: usize = 64;

pub fn array(field: &Field, shape: Shape, most_rows: usize, workshop: &mut Workshop) -> Option<Vec<Row>> {
    let layer_rows = field.order.pow(shape.strength as u32) - field.order;
    let mut sets = Vec::new();
    let block = Block::of((0..shape.columns).collect(), shape.strength);
    let most_layers = (most_rows - field.order) / layer_rows;
    // Scoring the first layers must leave work for the search.
    if block.count(|_| 1) * most_layers as f64 * 200.0 > workshop.work as f64 || most_layers < 2 {
        return None;
    }
    block.for_each(|set| sets.extend_from_slice(set));
    let mut family = Family::new(field, shape, sets.chunks(shape.strength).collect(), most_layers, workshop);
    let mut best = None;
    while family.layers.len() > 1 && family.repair(workshop) {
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

struct Family<'a> {
    field: &'a Field,
    strength: usize,
    points: Vec<Point>,
    layers: Vec<Vec<Point>>,
    sets: Vec<&'a [u16]>,
    sets_of_column: Vec<Vec<usize>>,
    /// For each set, a bit for each layer in which it is independent.
    served: Vec<u64>,
    work: u64,
}

impl<'a> Family<'a> {
    fn new(
        field: &'a Field,
        shape: Shape,
        sets: Vec<&'a [u16]>,
        layers: usize,
        workshop: &mut Workshop,
    ) -> Self {
        let point = |index: usize| {
            let mut point = [1; MAX_STRENGTH];
            point[1..shape.strength].copy_from_slice(&digits(index, field.order, shape.strength - 1));
            point
        };
        let points: Vec<Point> = (0..field.order.pow(shape.strength as u32 - 1)).map(point).collect();
        let mut layer = |_| (0..shape.columns).map(|_| points[workshop.rng.below(points.len())]).collect();
        let layers = (0..layers.min(64)).map(&mut layer).collect();
        let mut sets_of_column = vec![Vec::new(); shape.columns];
        for (index, set) in sets.iter().enumerate() {
            set.iter().for_each(|&column| sets_of_column[usize::from(column)].push(index));
        }
        let served = vec![0; sets.len()];
        let mut family =
            Self { field, strength: shape.strength, points, layers, sets, sets_of_column, served, work: 0 };
        for layer in 0..family.layers.len() {
            (0..family.sets.len()).for_each(|set| family.rescore(layer, set));
        }
        family
    }

    /// Gaussian elimination. The leading ones make its first step a subtraction.
    fn is_independent(&self, layer: usize, set: usize) -> bool {
        let (field, size) = (self.field, self.strength - 1);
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

    fn rescore(&mut self, layer: usize, set: usize) {
        self.served[set] =
            self.served[set] & !(1 << layer) | u64::from(self.is_independent(layer, set)) << layer;
        self.work += self.strength.pow(3) as u64;
    }

    fn drop_layer(&mut self) {
        self.layers.pop();
        self.served.iter_mut().for_each(|layers| *layers &= !(1 << self.layers.len()));
    }

    /// Moves points until every set is served; false if the work runs out first.
    fn repair(&mut self, workshop: &mut Workshop) -> bool {
        let mut last_moved = None;
        while self.work < workshop.work && (workshop.go_on)() {
            let unserved: Vec<usize> = (0..self.sets.len()).filter(|&set| self.served[set] == 0).collect();
            if unserved.is_empty() {
                return true;
            }
            self.work += self.sets.len() as u64;
            let set = self.sets[unserved[workshop.rng.below(unserved.len())]];
            let mut best = None;
            for column in set.iter().map(|&column| usize::from(column)) {
                for layer in (0..self.layers.len()).filter(|&layer| last_moved != Some((layer, column))) {
                    let (change, point) = self.best_point(layer, column, workshop);
                    let candidate = (change, workshop.rng.bits(), layer, column, point);
                    best = Some(best.map_or(candidate, |best| candidate.min(best)));
                }
            }
            let (_, _, layer, column, point) = best.expect("a set has several columns");
            self.layers[layer][column] = point;
            (0..self.sets_of_column[column].len())
                .for_each(|index| self.rescore(layer, self.sets_of_column[column][index]));
            last_moved = Some((layer, column));
        }
        false
    }

    /// Another point for one place, with the change that it makes in the number of unserved sets.
    fn best_point(&mut self, layer: usize, column: usize, workshop: &mut Workshop) -> (isize, Point) {
        let needs_layer = |&&set: &&usize| self.served[set] & !(1 << layer) == 0;
        let at_stake: Vec<usize> = self.sets_of_column[column].iter().filter(needs_layer).copied().collect();
        let unserved = at_stake.iter().filter(|&&set| self.served[set] == 0).count();
        let current = self.layers[layer][column];
        let mut best = (usize::MAX / 2, current);
        let first = workshop.rng.below(self.points.len());
        for index in (first..).take(self.points.len().min(MOST_TRIED)) {
            let point = self.points[index % self.points.len()];
            if point != current {
                self.layers[layer][column] = point;
                let mut tested = 0;
                let failures =
                    at_stake.iter().inspect(|_| tested += 1).filter(|&&set| !self.is_independent(layer, set));
                let failures = failures.take(best.0).count();
                self.work += (tested * self.strength.pow(3)) as u64;
                if failures < best.0 {
                    best = (failures, point);
                }
            }
        }
        self.layers[layer][column] = current;
        self.work += self.sets_of_column[column].len() as u64;
        (best.0 as isize - unserved as isize, best.1)
    }
}

#[cfg(test)]
mod tests {
    use super::super::{assert_covers, with_workshop};
    use super::*;

    #[test]
    fn two_layers_are_found_whatever_the_seed() {
        for (strength, columns, levels, size) in [(3, 9, 3, 51), (3, 16, 5, 245), (4, 9, 3, 159)] {
            let shape = Shape { strength, columns, levels };
            for seed in 0..5 {
                let rows =
                    with_workshop(seed, |workshop| array(&Field::new(levels), shape, 2 * size, workshop))
                        .unwrap();
                assert_eq!(rows.len(), size, "{shape:?}, seed {seed}");
                assert_covers(&rows, shape);
            }
        }
    }
}
