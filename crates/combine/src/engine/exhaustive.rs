//! The table for a single set of columns: each of its valid tuples once.

use casewright_random::Rng;
use rustc_hash::FxHashSet;

use super::factors::factors;
use super::partial_table::PartialTable;
use super::problem::CoveringProblem;
use crate::{Cell, Error, Row};

/// Builds the table for a problem that has a single set of columns.
pub fn build(problem: &CoveringProblem, rng: &mut Rng) -> Result<Vec<Row>, Error> {
    let group = problem.sets.prefix_groups().next().expect("the problem has one set");
    let columns: Vec<usize> =
        group.prefix.iter().chain(group.suffixes).map(|&column| column.into()).collect();
    let mut partial = PartialTable::new(problem)?;
    let factors = factors(&mut partial.constraints, &problem.levels, &columns)?;
    let tuple_of = |row: &Row| columns.iter().map(|&column| (column, row[column])).collect::<Vec<Cell>>();
    let held: FxHashSet<Vec<Cell>> = problem.given.iter().map(tuple_of).collect();
    for mut index in 0..factors.iter().map(Vec::len).product() {
        let mut tuple = Vec::new();
        for factor in factors.iter().rev() {
            tuple.extend_from_slice(&factor[index % factor.len()]);
            index /= factor.len();
        }
        tuple.sort_unstable();
        if !held.contains(&tuple) {
            partial.place_among(problem.given.len(), &tuple);
        }
    }
    partial.finish(rng)
}
