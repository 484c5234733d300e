//! The optimal pairwise array for two levels (Katona, 1973; Kleitman and Spencer, 1973).
//!
//! Under a row of zeros, each column is a different choice of just over half of the other rows.
//! Any two such choices overlap, and neither contains the other.

use crate::engine::bound::least_binary_rows;
use crate::{Level, Row};

/// The smallest array of strength 2 for so many columns of two levels.
pub fn pairwise(columns: usize) -> Vec<Row> {
    let rows = least_binary_rows(columns);
    let choices = (0_u32..).filter(|choice| choice.count_ones() as usize == rows.div_ceil(2)).take(columns);
    (0..rows).map(|row| choices.clone().map(|choice| (choice >> row & 1) as Level).collect()).collect()
}

#[cfg(test)]
mod tests {
    use super::super::{ArrayShape, assert_covers};
    use super::*;

    #[test]
    fn arrays_have_the_known_sizes_and_cover() {
        for (columns, rows) in [(2, 4), (3, 4), (4, 5), (10, 6), (15, 7), (35, 8), (56, 9), (57, 10)] {
            assert_eq!(pairwise(columns).len(), rows);
            assert_covers(&pairwise(columns), ArrayShape { strength: 2, columns, levels: 2 });
        }
    }
}
