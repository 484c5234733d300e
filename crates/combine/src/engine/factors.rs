//! Lists the valid tuples of a set of columns without multiplying them out.

use crate::limits::{self, MAX_ROWS};
use crate::logic::ConstraintHandler;
use crate::{Cell, Error, Level};

/// The valid tuples over `columns`, as lists whose product they are. Refuses too large a product.
pub fn factors(
    constraints: &mut ConstraintHandler,
    levels: &[usize],
    columns: &[usize],
) -> Result<Vec<Vec<Vec<Cell>>>, Error> {
    let mut factors = Vec::new();
    let mut product = 1.0;
    for set in constraints.independent_sets(columns) {
        let mut tuples: Vec<Vec<Cell>> = vec![Vec::new()];
        for column in set {
            let mut longer = Vec::new();
            for tuple in &tuples {
                let extended =
                    (0..levels[column] as Level).map(|level| [&tuple[..], &[(column, level)]].concat());
                longer.extend(extended.filter(|tuple| constraints.allows(tuple)));
                // Every valid start leads to a row, so the count so far is a lower bound.
                if longer.len() > 1000 {
                    limits::require("rows or more", product * longer.len() as f64, MAX_ROWS)?;
                }
            }
            constraints.confirm()?;
            tuples = longer;
        }
        product *= tuples.len() as f64;
        factors.push(tuples);
    }
    limits::require("rows", product, MAX_ROWS)?;
    Ok(factors)
}
