//! IPOG (Lei and others, 2007): grows the table one column at a time.
//!
//! Each row first takes the level that covers the most new tuples; the tuples left over then go
//! into open cells or new rows. It also completes any partial table, such as a construction's.

use std::cmp::Reverse;

use casewright_random::Rng;

use super::partial_table::PartialTable;
use super::problem::CoveringProblem;
use super::sets::Sets;
use crate::{Cell, Error, Level, OPEN, Row, cells_of};

/// Builds a complete table. It begins with the given rows, and goes on with as much of the rows of `start` as
/// the rules allow.
pub fn build(problem: &CoveringProblem, start: &[Row], rng: &mut Rng) -> Result<Vec<Row>, Error> {
    let mut partial = PartialTable::new(problem)?;
    // Over wide columns, the remains of invalid rows would be so many that trying each tuple in them
    // takes most of the time.
    let keeps_remains = !partial.constraints.has_wide_component();
    for row in start {
        if keeps_remains || partial.constraints.can_complete(row) {
            partial.add(&cells_of(row).collect::<Vec<_>>());
        }
    }
    for (column, sets) in problem.sets.before(problem.width()).iter().enumerate() {
        partial.constraints.confirm()?;
        let mut uncovered = UncoveredTuples::new(&problem.levels, sets, column);
        grow_horizontally(&mut partial, &mut uncovered);
        uncovered.for_each(|tuple| {
            if partial.constraints.allows(tuple) && !partial.covers(tuple) {
                partial.place_among(partial.table.len(), tuple);
            }
        });
        if sets.has_empty_set() {
            for cell in (0..problem.levels[column] as Level).map(|level| [(column, level)]) {
                if partial.constraints.allows(&cell) && !partial.covers(&cell) {
                    partial.place_among(partial.table.len(), &cell);
                }
            }
        }
    }
    partial.finish(rng)
}

/// The uncovered tuples that end in one column.
///
/// Invalid tuples stay in it. They do no harm: only a level that a row cannot take gains from them.
struct UncoveredTuples<'a> {
    levels: &'a [usize],
    sets: &'a Sets,
    column: usize,
    /// Whether each tuple is still uncovered. Tuples are numbered set by set, with the last column varying
    /// fastest.
    flags: Vec<bool>,
}

impl<'a> UncoveredTuples<'a> {
    fn new(levels: &'a [usize], sets: &'a Sets, column: usize) -> Self {
        let size = |&column: &u16| levels[usize::from(column)];
        let prefix_groups = sets.prefix_groups().map(|group| {
            group.prefix.iter().map(size).product::<usize>() * group.suffixes.iter().map(size).sum::<usize>()
        });
        Self { levels, sets, column, flags: vec![true; prefix_groups.sum::<usize>() * levels[column]] }
    }

    /// Lists the tuples of which `row` lacks only the last level. For each, `places` gets the index in
    /// `flags` at which that level is 0.
    fn locate(&self, row: &[Level], places: &mut Vec<usize>) {
        places.clear();
        let mut start = 0;
        for group in self.sets.prefix_groups() {
            let mut rank = 0;
            let mut size = 1;
            let mut is_set = true;
            for column in group.prefix.iter().map(|&column| usize::from(column)) {
                is_set &= row[column] != OPEN;
                rank = rank * self.levels[column] + if is_set { usize::from(row[column]) } else { 0 };
                size *= self.levels[column];
            }
            for suffix in group.suffixes.iter().map(|&suffix| usize::from(suffix)) {
                if is_set && row[suffix] != OPEN {
                    places.push(
                        (start + rank * self.levels[suffix] + usize::from(row[suffix]))
                            * self.levels[self.column],
                    );
                }
                start += size * self.levels[suffix];
            }
        }
    }

    /// Visits each tuple that is still uncovered.
    fn for_each(&self, mut visit: impl FnMut(&[Cell])) {
        let mut flags = &self.flags[..];
        let mut tuple: Vec<Cell> = Vec::new();
        for group in self.sets.prefix_groups() {
            for &suffix in group.suffixes {
                tuple.clear();
                tuple.extend(group.prefix.iter().chain([&suffix]).map(|&column| (column.into(), 0)));
                tuple.push((self.column, 0));
                let tuple_count = tuple.iter().map(|&(column, _)| self.levels[column]).product();
                let (own, rest) = flags.split_at(tuple_count);
                flags = rest;
                for mut rank in (0..own.len()).filter(|&rank| own[rank]) {
                    for (column, level) in tuple.iter_mut().rev() {
                        *level = (rank % self.levels[*column]) as Level;
                        rank /= self.levels[*column];
                    }
                    visit(&tuple);
                }
            }
        }
    }
}

/// IPOG's horizontal growth, which gives each row the level of the new column that covers the most tuples.
fn grow_horizontally(partial: &mut PartialTable, uncovered: &mut UncoveredTuples) {
    let column = uncovered.column;
    let count = uncovered.levels[column];
    let mut places = Vec::new();
    let mut uses = vec![0_usize; count];
    let mut gains = vec![0_u32; count];
    // Rows that have their level already go first, so that the others do not repeat their tuples.
    let mut rows: Vec<usize> = (0..partial.table.len()).collect();
    rows.sort_by_key(|&row| partial.table.row(row)[column] == OPEN);
    for row in rows {
        uncovered.locate(partial.table.row(row), &mut places);
        if partial.table.row(row)[column] == OPEN {
            gains.fill(0);
            for &place in &places {
                for (gain, &is_uncovered) in gains.iter_mut().zip(&uncovered.flags[place..]) {
                    *gain += u32::from(is_uncovered);
                }
            }
            if !set_best_level(partial, row, column, &mut gains, &uses) {
                continue;
            }
        }
        let level = usize::from(partial.table.row(row)[column]);
        uses[level] += 1;
        for &place in &places {
            uncovered.flags[place + level] = false;
        }
    }
}

/// Gives a cell the valid level that gains most, and of equals the least used. Returns false if no valid
/// level gains.
fn set_best_level(
    partial: &mut PartialTable,
    row: usize,
    column: usize,
    gains: &mut [u32],
    uses: &[usize],
) -> bool {
    if let Some(candidates) = partial.constraints.candidates(partial.table.row(row), column) {
        for (level, gain) in gains.iter_mut().enumerate() {
            if *gain > 0 && !candidates.contains(level as Level) {
                *gain = 0;
            }
        }
    }
    // The best level nearly always fits, so the others are sorted only when it does not.
    let mut best = 0;
    for level in 1..gains.len() {
        if gains[level] > gains[best] || (gains[level] == gains[best] && uses[level] < uses[best]) {
            best = level;
        }
    }
    if gains[best] == 0 {
        return false;
    }
    if partial.try_set(row, &[(column, best as Level)]) {
        return true;
    }
    let mut others: Vec<usize> =
        (0..gains.len()).filter(|&level| level != best && gains[level] > 0).collect();
    others.sort_unstable_by_key(|&level| (Reverse(gains[level]), uses[level], level));
    others.into_iter().any(|level| partial.try_set(row, &[(column, level as Level)]))
}
