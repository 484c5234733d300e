//! Visits every tuple of a fan together with the rows that hold it.

use super::sets::Fan;
use super::table::Table;
use crate::logic::Oracle;
use crate::{Cell, Level};

/// A set of rows as its non-zero words, each with its position. Few rows hold a long tuple.
pub type Sparse = [(usize, u64)];

/// Narrows `rows` to those that hold `cell`.
pub fn narrow(table: &Table, rows: &Sparse, cell: Cell, into: &mut Vec<(usize, u64)>) {
    let holders = table.rows_with(cell);
    into.clear();
    into.extend(rows.iter().map(|&(word, bits)| (word, bits & holders[word])).filter(|&(_, bits)| bits != 0));
}

pub fn all_rows(table: &Table) -> Vec<(usize, u64)> {
    (0..table.len().div_ceil(64)).map(|word| (word, table.word_of_all(word))).collect()
}

/// Calls `visit` for each way to fill `stem`, with the rows that hold it. Where no row holds the
/// start of a stem, `visit` is asked about that start too, and returns whether to go on below it.
pub fn walk_stems(
    table: &Table,
    levels: &[usize],
    stem: &[u16],
    mut visit: impl FnMut(&[Cell], &Sparse) -> bool,
) {
    let mut rows = vec![Vec::new(); stem.len() + 1];
    rows[0] = all_rows(table);
    if stem.is_empty() {
        visit(&[], &rows[0]);
        return;
    }
    let mut cells: Vec<Cell> = vec![(stem[0].into(), 0)];
    loop {
        let depth = cells.len();
        let (above, below) = rows.split_at_mut(depth);
        narrow(table, &above[depth - 1], cells[depth - 1], &mut below[0]);
        if depth == stem.len() {
            visit(&cells, &below[0]);
        } else if !below[0].is_empty() || visit(&cells, &below[0]) {
            cells.push((stem[depth].into(), 0));
            continue;
        }
        while cells.pop_if(|&mut (column, level)| usize::from(level) + 1 == levels[column]).is_some() {}
        let Some(last) = cells.last_mut() else { return };
        last.1 += 1;
    }
}

/// Whether one of `rows` holds `cell`.
pub fn meets(table: &Table, rows: &Sparse, cell: Cell) -> bool {
    rows.iter().any(|&(word, bits)| bits & table.word(cell, word) != 0)
}

/// Passes the valid tuples of `fan` that no row holds to `missing`, and counts those that are held.
pub fn find_missing(
    table: &Table,
    levels: &[usize],
    fan: Fan,
    oracle: &mut Oracle,
    mut missing: impl FnMut(&[Cell]),
) -> u64 {
    let mut covered = 0;
    let mut tuple = Vec::new();
    walk_stems(table, levels, fan.stem, |stem, rows| {
        if rows.is_empty() && !oracle.allows(stem) {
            return false;
        }
        if stem.len() == fan.stem.len() {
            for tip in fan.tips.iter().map(|&tip| usize::from(tip)) {
                for level in 0..levels[tip] as Level {
                    if meets(table, rows, (tip, level)) {
                        covered += 1;
                        continue;
                    }
                    tuple.clear();
                    tuple.extend(stem.iter().copied().chain([(tip, level)]));
                    if oracle.allows(&tuple) {
                        missing(&tuple);
                    }
                }
            }
        }
        true
    });
    covered
}
