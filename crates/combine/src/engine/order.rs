//! Orders rows so that each covers the most tuples that the rows before it do not.

use std::cmp::Reverse;

use super::problem::Problem;
use super::table::{Table, rows_in};
use super::walk::{all_rows, narrow};
use crate::Row;

/// Past this many operations the remaining rows are ranked by the gains known by then.
const MOST_WORK: usize = 2_000_000_000;

/// The rows after the given ones, best first, each with the number of tuples that it adds.
pub fn by_gain(problem: &Problem, rows: &[Row]) -> Vec<(usize, usize)> {
    let table = Table::new(&problem.levels, rows);
    let mut ranking = Ranking { problem, gains: vec![problem.sets.count() as u32; rows.len()], taken: vec![0; table.words()], table };
    // With one set every row adds one tuple.
    let work_per_row = rows.len() / 4 + problem.sets.count() + problem.sets.fans().len() * ranking.table.words();
    let affordable = if problem.sets.count() > 1 { MOST_WORK / work_per_row } else { 0 };
    (0..problem.given.len().min(affordable)).for_each(|row| ranking.take(row));
    let mut waiting: Vec<usize> = (problem.given.len()..rows.len()).collect();
    let mut order = Vec::new();
    let mut next = 0;
    let mut most = u32::MAX;
    while order.len() < affordable && !waiting.is_empty() {
        // Gains only fall, so the search for a row with the top gain goes on from the last one found.
        match waiting[next..].iter().position(|&row| ranking.gains[row] == most) {
            Some(offset) => {
                next += offset;
                let row = waiting.remove(next);
                order.push((row, most as usize));
                ranking.take(row);
            }
            None => (next, most) = (0, waiting.iter().map(|&row| ranking.gains[row]).max().unwrap_or(0)),
        }
    }
    waiting.sort_by_key(|&row| Reverse(ranking.gains[row]));
    order.extend(waiting.into_iter().map(|row| (row, ranking.gains[row] as usize)));
    order
}

struct Ranking<'a> {
    problem: &'a Problem,
    table: Table,
    /// For each row, its tuples that no taken row holds.
    gains: Vec<u32>,
    taken: Vec<u64>,
}

impl Ranking<'_> {
    fn take(&mut self, row: usize) {
        let table = &self.table;
        let levels = table.row(row);
        let cell = |&column: &u16| (usize::from(column), levels[usize::from(column)]);
        let holders: Vec<&[u64]> = (0..table.width() as u16).map(|column| table.rows_with(cell(&column))).collect();
        let (everyone, mut rows, mut fewer, mut rivals) = (all_rows(table), Vec::new(), Vec::new(), Vec::new());
        for fan in self.problem.sets.fans() {
            rows.clone_from(&everyone);
            for column in fan.stem {
                narrow(table, &rows, cell(column), &mut fewer);
                std::mem::swap(&mut rows, &mut fewer);
            }
            rivals.clear();
            rivals.extend(rows.iter().map(|&(word, bits)| (word, bits & self.taken[word])).filter(|word| word.1 != 0));
            for tip in fan.tips.iter().map(|&tip| holders[usize::from(tip)]) {
                if rivals.iter().all(|&(word, bits)| bits & tip[word] == 0) {
                    for &(word, bits) in &rows {
                        rows_in(word, bits & tip[word]).for_each(|other| self.gains[other] -= 1);
                    }
                }
            }
        }
        self.taken[row / 64] |= 1 << (row % 64);
    }
}
