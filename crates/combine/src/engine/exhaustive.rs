//! The table for a single set of columns: each of its valid tuples once.

use rustc_hash::FxHashSet;

use super::draft::Draft;
use super::factors::factors;
use super::problem::Problem;
use crate::rng::Rng;
use crate::{Cell, Error, Row};

pub fn build(problem: &Problem, rng: &mut Rng) -> Result<Vec<Row>, Error> {
    let fan = problem.sets.fans().next().expect("the problem has one set");
    let columns: Vec<usize> = fan.stem.iter().chain(fan.tips).map(|&column| column.into()).collect();
    let mut draft = Draft::new(problem)?;
    let factors = factors(&mut draft.oracle, &problem.levels, &columns)?;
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
            draft.place_among(problem.given.len(), &tuple);
        }
    }
    draft.finish(rng)
}
