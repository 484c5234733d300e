//! IPOG (Lei and others, 2007): grows the table one column at a time.
//!
//! Each row first takes the level that covers the most new tuples; the tuples left over then go
//! into open cells or new rows. It also completes any partial table, such as a construction's.

use std::cmp::Reverse;

use super::draft::Draft;
use super::problem::Problem;
use super::sets::Sets;
use crate::rng::Rng;
use crate::{Cell, Error, Level, OPEN, Row, cells_of};

/// A complete table that begins with the given rows, and then what the rules allow of `start`.
pub fn build(problem: &Problem, start: &[Row], rng: &mut Rng) -> Result<Vec<Row>, Error> {
    let mut draft = Draft::new(problem)?;
    // Over wide columns, the remains of invalid rows would be so many that trying each tuple in them
    // takes most of the time.
    let keeps_remains = !draft.oracle.has_wide_part();
    for row in start {
        if keeps_remains || draft.oracle.can_complete(row) {
            draft.add(&cells_of(row).collect::<Vec<_>>());
        }
    }
    for (column, sets) in problem.sets.before(problem.width()).iter().enumerate() {
        draft.oracle.confirm()?;
        let mut wanted = Wanted::new(&problem.levels, sets, column);
        grow_sideways(&mut draft, &mut wanted);
        wanted.for_each(|tuple| {
            if draft.oracle.allows(tuple) && !draft.covers(tuple) {
                draft.place_among(draft.table.len(), tuple);
            }
        });
        if sets.has_empty_set() {
            for cell in (0..problem.levels[column] as Level).map(|level| [(column, level)]) {
                if draft.oracle.allows(&cell) && !draft.covers(&cell) {
                    draft.place_among(draft.table.len(), &cell);
                }
            }
        }
    }
    draft.finish(rng)
}

/// The uncovered tuples that end in one column.
///
/// Invalid tuples stay in it. They do no harm: only a level that a row cannot take gains from them.
struct Wanted<'a> {
    levels: &'a [usize],
    sets: &'a Sets,
    column: usize,
    /// One flag for each tuple: set by set, with the last column varying fastest.
    flags: Vec<bool>,
}

impl<'a> Wanted<'a> {
    fn new(levels: &'a [usize], sets: &'a Sets, column: usize) -> Self {
        let size = |&column: &u16| levels[usize::from(column)];
        let fans = sets.fans().map(|fan| {
            fan.stem.iter().map(size).product::<usize>() * fan.tips.iter().map(size).sum::<usize>()
        });
        Self { levels, sets, column, flags: vec![true; fans.sum::<usize>() * levels[column]] }
    }

    /// Finds where the flags start for each tuple that `row` lacks only the last level of.
    fn locate(&self, row: &[Level], places: &mut Vec<usize>) {
        places.clear();
        let mut start = 0;
        for fan in self.sets.fans() {
            let (mut rank, mut size, mut is_set) = (0, 1, true);
            for column in fan.stem.iter().map(|&column| usize::from(column)) {
                is_set &= row[column] != OPEN;
                rank = rank * self.levels[column] + if is_set { usize::from(row[column]) } else { 0 };
                size *= self.levels[column];
            }
            for tip in fan.tips.iter().map(|&tip| usize::from(tip)) {
                if is_set && row[tip] != OPEN {
                    places.push(
                        (start + rank * self.levels[tip] + usize::from(row[tip])) * self.levels[self.column],
                    );
                }
                start += size * self.levels[tip];
            }
        }
    }

    fn for_each(&self, mut visit: impl FnMut(&[Cell])) {
        let mut flags = &self.flags[..];
        let mut tuple: Vec<Cell> = Vec::new();
        for fan in self.sets.fans() {
            for &tip in fan.tips {
                tuple.clear();
                tuple.extend(fan.stem.iter().chain([&tip]).map(|&column| (column.into(), 0)));
                tuple.push((self.column, 0));
                let (own, rest) = flags.split_at(tuple.iter().map(|cell| self.levels[cell.0]).product());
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

fn grow_sideways(draft: &mut Draft, wanted: &mut Wanted) {
    let column = wanted.column;
    let count = wanted.levels[column];
    let mut places = Vec::new();
    let mut uses = vec![0_usize; count];
    let mut gains = vec![0_u32; count];
    // Rows that have their level already go first, so that the others do not repeat their tuples.
    let mut rows: Vec<usize> = (0..draft.table.len()).collect();
    rows.sort_by_key(|&row| draft.table.row(row)[column] == OPEN);
    for row in rows {
        wanted.locate(draft.table.row(row), &mut places);
        if draft.table.row(row)[column] == OPEN {
            gains.fill(0);
            for &place in &places {
                for (gain, &is_wanted) in gains.iter_mut().zip(&wanted.flags[place..]) {
                    *gain += u32::from(is_wanted);
                }
            }
            if !set_best_level(draft, row, column, &mut gains, &uses) {
                continue;
            }
        }
        let level = usize::from(draft.table.row(row)[column]);
        uses[level] += 1;
        places.iter().for_each(|&place| wanted.flags[place + level] = false);
    }
}

/// Gives the cell the valid level that gains most, and of equals the least used. Fails if none gains.
fn set_best_level(draft: &mut Draft, row: usize, column: usize, gains: &mut [u32], uses: &[usize]) -> bool {
    if let Some(candidates) = draft.oracle.candidates(draft.table.row(row), column) {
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
    if draft.try_set(row, &[(column, best as Level)]) {
        return true;
    }
    let mut others: Vec<usize> =
        (0..gains.len()).filter(|&level| level != best && gains[level] > 0).collect();
    others.sort_unstable_by_key(|&level| (Reverse(gains[level]), uses[level], level));
    others.into_iter().any(|level| draft.try_set(row, &[(column, level as Level)]))
}
