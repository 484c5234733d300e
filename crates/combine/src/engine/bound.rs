//! A number of rows that no complete table can go below.

use super::problem::CoveringProblem;
use super::table::IndexedTable;
use super::walk::{meets, walk_prefixes};
use crate::{Level, OPEN, Row};

/// The best lower bound that is known for a problem. `complete` is any complete table, which shows which
/// tuples are valid.
pub fn lower_bound(problem: &CoveringProblem, complete: &[Row]) -> usize {
    let mut bound = problem.given.len().max(by_counting(problem, complete));
    if problem.checker.is_empty() {
        for family in &problem.families {
            let mut pool: Vec<usize> = family.pool.iter().map(|&column| problem.levels[column]).collect();
            pool.sort_unstable_by(|a, b| b.cmp(a));
            let required: usize = family.required.iter().map(|&column| problem.levels[column]).product();
            bound = bound.max(required * without_rules(&pool, family.choose));
        }
    }
    bound
}

/// A bound from the largest set of columns. A row holds one tuple of each set, so a set needs a row for each
/// of its tuples that the given rows lack.
fn by_counting(problem: &CoveringProblem, complete: &[Row]) -> usize {
    let fixed: Vec<Row> = problem.given.iter().filter(|row| !row.contains(&OPEN)).cloned().collect();
    let fixed = IndexedTable::new(&problem.levels, &fixed);
    let complete = IndexedTable::new(&problem.levels, complete);
    let size = |&column: &u16| problem.levels[usize::from(column)];
    let mut most = 0;
    for group in problem.sets.prefix_groups() {
        let prefix_size = group.prefix.iter().map(size).fold(1, usize::saturating_mul);
        let suffixes: Vec<u16> = group
            .suffixes
            .iter()
            .copied()
            .filter(|suffix| prefix_size.saturating_mul(size(suffix)) > most)
            .collect();
        if !suffixes.is_empty() {
            let [valid, held] =
                [&complete, &fixed].map(|table| count_held(table, &problem.levels, group.prefix, &suffixes));
            most = valid.iter().zip(held).map(|(valid, held)| valid - held).fold(most, usize::max);
        }
    }
    fixed.len() + most
}

/// The number of tuples that the table holds in each set of `prefix` and one of `suffixes`.
fn count_held(table: &IndexedTable, levels: &[usize], prefix: &[u16], suffixes: &[u16]) -> Vec<usize> {
    let mut counts = vec![0; suffixes.len()];
    walk_prefixes(table, levels, prefix, |_, rows| {
        for (count, suffix) in counts.iter_mut().zip(suffixes.iter().map(|&suffix| usize::from(suffix))) {
            *count +=
                (0..levels[suffix] as Level).filter(|&level| meets(table, rows, (suffix, level))).count();
        }
        false
    });
    counts
}

/// A bound for columns of these levels, sorted largest first, if no rule applies to them.
fn without_rules(levels: &[usize], strength: usize) -> usize {
    match strength {
        0 => 1,
        // The rows with one level of a column cover the other columns at the next strength down.
        1 | 3.. => levels[0] * without_rules(&levels[1..], strength - 1),
        2 => {
            // An orthogonal array of v levels has at most v + 1 columns.
            let too_wide = levels[0] > 1 && levels.get(levels[0] + 1) == Some(&levels[0]);
            let varying = levels.iter().filter(|&&count| count > 1).count();
            let binary = if varying > 1 { least_binary_rows(varying) } else { 0 };
            binary.max(levels[0] * levels[1] + usize::from(too_wide))
        }
    }
}

/// The most binary columns that so many rows can cover pairwise.
fn most_columns(rows: usize) -> usize {
    (0..rows.div_ceil(2)).fold(1, |count, chosen| count * (rows - 1 - chosen) / (chosen + 1))
}

/// The size of the smallest pairwise array for two or more columns of two levels (Kleitman and Spencer, 1973).
pub fn least_binary_rows(columns: usize) -> usize {
    (4..).find(|&rows| most_columns(rows) >= columns).expect("the capacity grows without bound")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bounds_meet_the_known_optima() {
        assert_eq!(without_rules(&[2; 10], 2), 6);
        assert_eq!(without_rules(&[2; 11], 2), 7);
        assert_eq!(without_rules(&[2; 11], 3), 12);
        assert_eq!(without_rules(&[3; 4], 2), 9);
        assert_eq!(without_rules(&[3; 5], 2), 10);
        assert_eq!(without_rules(&[5, 3, 2, 2], 3), 30);
    }
}
