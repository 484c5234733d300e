//! The table for a single set of columns: each of its valid tuples once.

use rustc_hash::FxHashSet;

use super::draft::Draft;
use super::problem::Problem;
use crate::limits::{self, MAX_ROWS};
use crate::logic::Oracle;
use crate::rng::Rng;
use crate::{Cell, Error, Level, Row};

/// The valid tuples over `columns`, as lists whose product they are. Refuses too large a product.
pub fn factors(
    oracle: &mut Oracle,
    levels: &[usize],
    columns: &[usize],
) -> Result<Vec<Vec<Vec<Cell>>>, Error> {
    let mut factors = Vec::new();
    let mut product = 1.0;
    for set in oracle.independent_sets(columns) {
        let mut tuples: Vec<Vec<Cell>> = vec![Vec::new()];
        for column in set {
            let mut longer = Vec::new();
            for tuple in &tuples {
                let extended =
                    (0..levels[column] as Level).map(|level| [&tuple[..], &[(column, level)]].concat());
                longer.extend(extended.filter(|tuple| oracle.allows(tuple)));
                // Every valid start leads to a row, so the count so far is a lower bound.
                if longer.len() > 1000 {
                    limits::require("rows or more", product * longer.len() as f64, MAX_ROWS)?;
                }
            }
            tuples = longer;
        }
        product *= tuples.len() as f64;
        factors.push(tuples);
    }
    limits::require("rows", product, MAX_ROWS)?;
    Ok(factors)
}

pub fn build(problem: &Problem, rng: &mut Rng) -> Result<Vec<Row>, Error> {
    let fan = problem.sets.fans().next().expect("the problem has one set");
    let columns: Vec<usize> = fan.stem.iter().chain(fan.tips).map(|&column| column.into()).collect();
    let mut draft = Draft::new(problem);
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
    Ok(draft.finish(rng))
}
