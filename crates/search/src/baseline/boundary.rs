//! Boundary value testing: every combination of the boundary values of any t inputs, from covering arrays.
//! The search ends when its tables are used up.

use std::collections::BTreeMap;

use casewright_random::Rng;

use crate::problem::{Algorithm, Problem};

/// The number of the random stream that fills in the rows. No lane of a search has it.
const ROW_STREAM: u64 = u64::MAX;

/// The algorithm `boundary`.
pub struct BoundaryTables {
    strength: usize,
    seed: u64,
    /// A stream of its own, so that two searches with one seed run the same tests.
    rng: Rng,
    /// For each table, how many values each of its columns has. The problem is asked once, at the first batch.
    tables: Option<Vec<Vec<usize>>>,
    /// The covering arrays so far, by the levels of their columns. Many tables have the same levels.
    arrays: BTreeMap<Vec<usize>, Vec<Vec<usize>>>,
    /// The table and the row within it that are to run next.
    table: usize,
    row: usize,
    rows_so_far: u64,
}

impl BoundaryTables {
    pub fn new(strength: u32, seed: u64) -> Self {
        Self {
            strength: strength as usize,
            seed,
            rng: Rng::new(seed, ROW_STREAM),
            tables: None,
            arrays: BTreeMap::new(),
            table: 0,
            row: 0,
            rows_so_far: 0,
        }
    }
}

/// The covering array of the highest strength, up to `strength`, that the problem can give for these levels. If
/// it can give none, as for a table without columns, there is one row of first values.
fn strongest_array(problem: &impl Problem, levels: &[usize], strength: usize, seed: u64) -> Vec<Vec<usize>> {
    let array = (1..=strength).rev().find_map(|strength| problem.covering_array(levels, strength, seed));
    array.unwrap_or_else(|| vec![vec![0; levels.len()]])
}

impl<P: Problem> Algorithm<P> for BoundaryTables {
    fn ask(&mut self, problem: &P, _: &mut Rng, count: usize, batch: &mut Vec<P::Candidate>) {
        let tables = self.tables.get_or_insert_with(|| problem.tables());
        while batch.len() < count
            && let Some(levels) = tables.get(self.table)
        {
            let build = || strongest_array(problem, levels, self.strength, self.seed);
            let array = self.arrays.entry(levels.clone()).or_insert_with(build);
            for row in array[self.row..].iter().take(count - batch.len()) {
                batch.push(problem.row(self.table, row, &mut self.rng));
                self.row += 1;
            }
            if self.row == array.len() {
                self.table += 1;
                self.row = 0;
            }
        }
        self.rows_so_far += batch.len() as u64;
    }

    fn iterations(&self) -> u64 {
        self.rows_so_far
    }
}
