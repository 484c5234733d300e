//! Visits every tuple of a prefix group together with the rows that hold it.

use super::sets::PrefixGroup;
use super::table::IndexedTable;
use crate::logic::ConstraintHandler;
use crate::{Cell, Level};

/// One word of a bit set of rows. Few rows hold a long tuple, so a set of them lists only its non-zero words.
#[derive(Clone, Copy)]
pub struct RowWord {
    /// Which word it is. Its first bit stands for row `64 * index`.
    pub index: usize,
    pub bits: u64,
}

/// Replaces `into` with those of `rows` that hold `cell`.
pub fn narrow(table: &IndexedTable, rows: &[RowWord], cell: Cell, into: &mut Vec<RowWord>) {
    let holders = table.rows_with(cell);
    let narrowed = rows.iter().map(|&RowWord { index, bits }| RowWord { index, bits: bits & holders[index] });
    into.clear();
    into.extend(narrowed.filter(|word| word.bits != 0));
}

pub fn all_rows(table: &IndexedTable) -> Vec<RowWord> {
    (0..table.len().div_ceil(64)).map(|index| RowWord { index, bits: table.word_of_all(index) }).collect()
}

/// Calls `visit` for each way to give levels to the columns of `prefix`, with the rows that hold those cells.
///
/// Where no row holds the first few cells, `visit` is called for those too, and returns whether to go on to
/// the longer tuples that start with them. Its result is ignored otherwise.
pub fn walk_prefixes(
    table: &IndexedTable,
    levels: &[usize],
    prefix: &[u16],
    mut visit: impl FnMut(&[Cell], &[RowWord]) -> bool,
) {
    let mut rows = vec![Vec::new(); prefix.len() + 1];
    rows[0] = all_rows(table);
    if prefix.is_empty() {
        visit(&[], &rows[0]);
        return;
    }
    let mut cells: Vec<Cell> = vec![(prefix[0].into(), 0)];
    loop {
        let depth = cells.len();
        let (above, below) = rows.split_at_mut(depth);
        narrow(table, &above[depth - 1], cells[depth - 1], &mut below[0]);
        if depth == prefix.len() {
            visit(&cells, &below[0]);
        } else if !below[0].is_empty() || visit(&cells, &below[0]) {
            cells.push((prefix[depth].into(), 0));
            continue;
        }
        // Go on to the next tuple as an odometer does.
        while cells.pop_if(|&mut (column, level)| usize::from(level) + 1 == levels[column]).is_some() {}
        let Some((_, level)) = cells.last_mut() else { return };
        *level += 1;
    }
}

/// Whether one of `rows` holds `cell`.
pub fn meets(table: &IndexedTable, rows: &[RowWord], cell: Cell) -> bool {
    rows.iter().any(|word| word.bits & table.word(cell, word.index) != 0)
}

/// Passes the valid tuples of `group` that no row holds to `missing`, and counts those that are held.
pub fn find_missing(
    table: &IndexedTable,
    levels: &[usize],
    group: PrefixGroup,
    constraints: &mut ConstraintHandler,
    mut missing: impl FnMut(&[Cell]),
) -> u64 {
    let mut covered = 0;
    let mut tuple = Vec::new();
    walk_prefixes(table, levels, group.prefix, |prefix, rows| {
        if rows.is_empty() && !constraints.allows(prefix) {
            return false;
        }
        if prefix.len() == group.prefix.len() {
            for suffix in group.suffixes.iter().map(|&suffix| usize::from(suffix)) {
                for level in 0..levels[suffix] as Level {
                    if meets(table, rows, (suffix, level)) {
                        covered += 1;
                        continue;
                    }
                    tuple.clear();
                    tuple.extend(prefix.iter().copied().chain([(suffix, level)]));
                    if constraints.allows(&tuple) {
                        missing(&tuple);
                    }
                }
            }
        }
        true
    });
    covered
}
