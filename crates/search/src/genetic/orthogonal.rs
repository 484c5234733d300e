//! Exploration orthogonal to a population's movement (De Lucia et al., 2013).
//!
//! The singular value decompositions of the better half, at two times, show which way it has turned. New members
//! are made by turning it at right angles to that.

use nalgebra::{DMatrix, DVector};

use crate::gene::Gene;
use crate::optimiser::{Candidate, Scored};
use crate::subproblem::Subproblem;

/// The most genes that are explored. The time of a decomposition grows with the cube of their number.
const MAX_GENES: usize = 32;
/// The most iterations of a decomposition, after which it is given up.
const MAX_SWEEPS: usize = 1000;
/// The largest value that is taken as it is. Larger ones count as zero, so that their squares stay finite.
const MAX_VALUE: f64 = 1e100;

/// The better half of a population, with a row for each member and a column for each gene of the best.
pub struct Snapshot {
    columns: Vec<Gene>,
    values: DMatrix<f64>,
}

/// The values of the members' genes as a matrix. A member that lacks the gene of a column gets that column's
/// own value.
fn values<C: Candidate>(subproblem: &Subproblem<C>, columns: &[Gene], members: &[Scored<C>]) -> DMatrix<f64> {
    let rows: Vec<Vec<Gene>> = members.iter().map(|member| subproblem.genes(&member.candidate)).collect();
    DMatrix::from_fn(rows.len(), columns.len(), |row, column| {
        let value = columns[column].counterpart(column, &rows[row]).unwrap_or(&columns[column]).value();
        if value.abs() < MAX_VALUE { value } else { 0.0 }
    })
}

/// A vector at right angles to another: its items in reverse, with one half negated.
fn perpendicular(vector: &DVector<f64>) -> DVector<f64> {
    let last = vector.len() - 1;
    DVector::from_fn(vector.len(), |index, _| {
        f64::from((last - index).cmp(&index) as i8) * vector[last - index]
    })
}

/// The explorers' values, `U (Σ + ΔΣ) (V + ΔV⊥)ᵀ`, where the differences are from `earlier` to `later`.
fn turned(earlier: DMatrix<f64>, later: DMatrix<f64>) -> Option<DMatrix<f64>> {
    if later.is_empty() || earlier.shape() != later.shape() {
        return None;
    }
    let mut turned = DMatrix::zeros(later.nrows(), later.ncols());
    let [old, new] = [earlier, later].map(|matrix| matrix.try_svd(true, true, f64::EPSILON, MAX_SWEEPS));
    let old = old?;
    let new = new?;
    let old_axes = old.v_t?;
    let weights = new.u?;
    let axes = new.v_t?;
    for index in 0..axes.nrows() {
        let old_axis = old_axes.row(index).transpose();
        let axis = axes.row(index).transpose();
        // The sign of a singular vector is arbitrary, and a flip is no movement.
        let turn = &axis - &old_axis * axis.dot(&old_axis).signum();
        let length = 2.0 * new.singular_values[index] - old.singular_values[index];
        turned.ger(length, &weights.column(index), &(&axis + perpendicular(&turn)), 1.0);
    }
    Some(turned)
}

impl Snapshot {
    pub fn new<C: Candidate>(subproblem: &Subproblem<C>, members: &[Scored<C>]) -> Self {
        let mut columns = members.first().map_or(Vec::new(), |best| subproblem.genes(&best.candidate));
        columns.truncate(MAX_GENES);
        Self { values: values(subproblem, &columns, members), columns }
    }

    /// A new candidate for each of the `members` that the better half has now.
    pub fn explorers<C: Candidate>(
        self,
        subproblem: &Subproblem<C>,
        members: &[Scored<C>],
    ) -> Option<Vec<C>> {
        let turned = turned(self.values, values(subproblem, &self.columns, members))?;
        let explorer = |(row, member): (usize, &Scored<C>)| {
            let placed = |gene: Gene| {
                let column = self.columns.iter().position(|column| column.key == gene.key)?;
                Some(gene.moved(turned[(row, column)] - gene.value()))
            };
            let genes: Vec<Gene> =
                subproblem.genes(&member.candidate).into_iter().filter_map(placed).collect();
            subproblem.problem.with_genes(&member.candidate, &genes)
        };
        Some(members.iter().enumerate().map(explorer).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_perpendicular_is_at_right_angles_in_even_and_odd_dimensions() {
        for items in [vec![3.0, 4.0], vec![1.0, -2.0, 5.0], vec![1.0, 2.0, 3.0, 4.0]] {
            let vector = DVector::from_vec(items);
            assert_eq!(vector.dot(&perpendicular(&vector)), 0.0);
            assert!(perpendicular(&vector).norm() >= 5.0);
        }
    }

    #[test]
    fn a_population_that_has_not_moved_stays_and_one_that_has_leaves_its_line() {
        let on_line =
            |x: f64, y: f64| DMatrix::from_fn(3, 2, |row, column| (row + 1) as f64 * [x, y][column]);
        assert!((turned(on_line(3.0, 4.0), on_line(3.0, 4.0)).unwrap() - on_line(3.0, 4.0)).norm() < 1e-9);

        // The axis turned by (-0.2, 0.2), so the explorers' axis is (0.6, 0.8) + (0.2, 0.2).
        assert!((turned(on_line(4.0, 3.0), on_line(3.0, 4.0)).unwrap() - on_line(4.0, 5.0)).norm() < 1e-9);
    }
}
