//! A number of rows that no complete table can go below.

use super::problem::Problem;
use super::table::Table;
use super::walk::{meets, walk_stems};
use crate::{Level, OPEN, Row};

/// `complete` is any complete table: it shows which tuples are valid.
pub fn lower_bound(problem: &Problem, complete: &[Row]) -> usize {
    let mut bound = problem.given.len().max(by_counting(problem, complete));
    if problem.checker.is_empty() {
        for block in &problem.blocks {
            let mut pool: Vec<usize> = block.pool.iter().map(|&column| problem.levels[column]).collect();
            pool.sort_unstable_by(|a, b| b.cmp(a));
            let required: usize = block.required.iter().map(|&column| problem.levels[column]).product();
            bound = bound.max(required * without_rules(&pool, block.choose));
        }
    }
    bound
}

/// A row holds one tuple of each set, so a set needs a row for each that the given rows lack.
fn by_counting(problem: &Problem, complete: &[Row]) -> usize {
    let fixed: Vec<Row> = problem.given.iter().filter(|row| !row.contains(&OPEN)).cloned().collect();
    let (fixed, complete) = (Table::new(&problem.levels, &fixed), Table::new(&problem.levels, complete));
    let size = |&column: &u16| problem.levels[usize::from(column)];
    let mut most = 0;
    for fan in problem.sets.fans() {
        let stem_size = fan.stem.iter().map(size).fold(1, usize::saturating_mul);
        let tips: Vec<u16> =
            fan.tips.iter().copied().filter(|tip| stem_size.saturating_mul(size(tip)) > most).collect();
        if !tips.is_empty() {
            let [valid, held] =
                [&complete, &fixed].map(|table| count_held(table, &problem.levels, fan.stem, &tips));
            most = valid.iter().zip(held).map(|(valid, held)| valid - held).fold(most, usize::max);
        }
    }
    fixed.len() + most
}

/// For each tip, the number of tuples that the table holds.
fn count_held(table: &Table, levels: &[usize], stem: &[u16], tips: &[u16]) -> Vec<usize> {
    let mut counts = vec![0; tips.len()];
    walk_stems(table, levels, stem, |_, rows| {
        for (count, tip) in counts.iter_mut().zip(tips.iter().map(|&tip| usize::from(tip))) {
            *count += (0..levels[tip] as Level).filter(|&level| meets(table, rows, (tip, level))).count();
        }
        false
    });
    counts
}

/// For columns of these levels, largest first.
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
