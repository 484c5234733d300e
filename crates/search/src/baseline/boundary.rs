//! Every combination of any t boundary values, from covering arrays. It ends when its tables are used up.

use std::collections::BTreeMap;

use casewright_combine::covering_array;

use crate::problem::{Algorithm, Problem};
use crate::rng::Rng;

pub struct BoundaryTables {
    strength: usize,
    seed: u64,
    /// Its own, so that two searches with one seed run the same tests.
    rng: Rng,
    /// The levels of each table's columns, once they have been asked for.
    tables: Option<Vec<Vec<usize>>>,
    /// The rows for such levels.
    arrays: BTreeMap<Vec<usize>, Vec<Vec<usize>>>,
    table: usize,
    row: usize,
    rows_so_far: u64,
}

impl BoundaryTables {
    pub fn new(strength: u32, seed: u64) -> Self {
        let (rng, arrays) = (Rng::new(seed, u64::MAX), BTreeMap::new());
        Self {
            strength: strength as usize,
            seed,
            rng,
            tables: None,
            arrays,
            table: 0,
            row: 0,
            rows_so_far: 0,
        }
    }
}

/// A table that is too large for `combine` gets the highest strength that is not. One without columns has one row.
fn rows(levels: &[usize], strength: usize, seed: u64) -> Vec<Vec<usize>> {
    let array = (1..=strength).rev().find_map(|strength| covering_array(levels, strength, seed).ok());
    array.unwrap_or_else(|| vec![vec![0; levels.len()]])
}

impl<P: Problem> Algorithm<P> for BoundaryTables {
    fn ask(&mut self, problem: &P, _: &mut Rng, count: usize, batch: &mut Vec<P::Candidate>) {
        let tables = self.tables.get_or_insert_with(|| problem.tables());
        while let Some(levels) = tables.get(self.table).filter(|_| batch.len() < count) {
            let array =
                self.arrays.entry(levels.clone()).or_insert_with(|| rows(levels, self.strength, self.seed));
            for row in array[self.row..].iter().take(count - batch.len()) {
                batch.push(problem.row(self.table, row, &mut self.rng));
                self.row += 1;
            }
            if self.row == array.len() {
                (self.table, self.row) = (self.table + 1, 0);
            }
        }
        self.rows_so_far += batch.len() as u64;
    }

    fn iterations(&self) -> u64 {
        self.rows_so_far
    }
}
