//! A table with the counts that a local search needs, kept current as cells change.
//!
//! Every tuple has a weight, one at first. The *loss* of a cell is the weight of the tuples through
//! it that no other row holds, which is what changing it costs. A tuple is *missing* when a row
//! once held it and none does now. Rows are valid, so missing tuples are too, and the search never needs
//! to ask which tuples are possible.

use casewright_random::Rng;
use rustc_hash::{FxHashMap, FxHashSet};

use super::problem::CoveringProblem;
use super::sets::Sets;
use super::table::IndexedTable;
use super::walk::walk_prefixes;
use crate::limits::MAX_STRENGTH;
use crate::{Cell, Level, OPEN, Row, cells_of};

/// A cell in one word, so that comparing two takes one instruction. Each step of a search looks through all the
/// missing tuples for a cell.
#[derive(Clone, Copy, PartialEq)]
struct PackedCell(u32);

impl PackedCell {
    /// The padding after the last cell of a tuple.
    const NONE: Self = Self(u32::MAX);

    fn new((column, level): Cell) -> Self {
        Self((column as u32) << Level::BITS | u32::from(level))
    }

    fn unpack(self) -> Cell {
        ((self.0 >> Level::BITS) as usize, self.0 as Level)
    }
}

/// A valid tuple that no row holds at present.
#[derive(Clone, Copy)]
pub struct MissingTuple {
    cells: [PackedCell; MAX_STRENGTH],
    /// A hash of the tuple. See [`CoverageCounts::key_of_symbol`].
    key: u64,
    pub weight: i64,
}

impl MissingTuple {
    fn new(tuple: &[Cell], key: u64, weight: i64) -> Self {
        let cells =
            std::array::from_fn(|index| tuple.get(index).copied().map_or(PackedCell::NONE, PackedCell::new));
        Self { cells, key, weight }
    }

    pub fn cells(&self) -> impl Iterator<Item = Cell> + Clone {
        self.cells.iter().take_while(|&&cell| cell != PackedCell::NONE).map(|cell| cell.unpack())
    }

    pub fn has(&self, cell: Cell) -> bool {
        // Without an early exit, the compiler compares all the cells at once.
        self.cells.iter().fold(false, |found, &own| found | (own == PackedCell::new(cell)))
    }
}

/// Which rows hold a tuple, as far as it matters.
enum Holders {
    None,
    One(usize),
    Many,
}

/// Counts up to two of the rows in a bit set, whose words come with their indexes.
fn holders(words: impl Iterator<Item = (usize, u64)>) -> Holders {
    let mut found = Holders::None;
    for (word, bits) in words.filter(|&(_, bits)| bits != 0) {
        if has_two(bits) || matches!(found, Holders::One(_)) {
            return Holders::Many;
        }
        found = Holders::One(word * 64 + bits.trailing_zeros() as usize);
    }
    found
}

/// Whether at least two bits are set.
fn has_two(bits: u64) -> bool {
    bits & bits.wrapping_sub(1) != 0
}

/// Whether a row is taking tuples up or giving them up.
#[derive(Clone, Copy, PartialEq)]
enum TupleChange {
    Take,
    GiveUp,
}

/// The losses, the missing tuples and the weights. They are apart from the table, so that they can change
/// while it is read.
#[derive(Clone)]
struct CoverageCounts {
    /// The loss of each cell, row by row.
    losses: Vec<i64>,
    missing_tuples: Vec<MissingTuple>,
    /// Whether a tuple's weight goes back to one when a second row takes it.
    forgets: bool,
    /// A random number for each symbol of the table. The key of a tuple is the sum of those of its cells.
    key_of_symbol: Vec<u64>,
    /// The weight of each tuple whose weight is not one, by its key.
    weights: FxHashMap<u64, i64>,
}

/// A table, with the losses of its cells and its missing tuples.
#[derive(Clone)]
pub struct CoverageTracker<'a> {
    problem: &'a CoveringProblem,
    table: IndexedTable,
    counts: CoverageCounts,
    /// The first word of the bit set of each cell of the row in hand. It settles most tuples.
    first_words: Vec<u64>,
    /// A buffer for the rows that hold a prefix.
    prefix_rows: Vec<u64>,
    /// The operations so far, each of about a nanosecond. They stand in for a clock, which would differ
    /// between machines.
    pub work: u64,
}

impl<'a> CoverageTracker<'a> {
    /// Starts from a complete table, which has no missing tuples.
    pub fn new(problem: &'a CoveringProblem, rows: &[Row]) -> Self {
        let table = IndexedTable::new(&problem.levels, rows);
        let mut losses = vec![0; rows.len() * problem.width()];
        for group in problem.sets.prefix_groups() {
            walk_prefixes(&table, &problem.levels, group.prefix, |_, rows| {
                if rows.is_empty() {
                    return false;
                }
                for &suffix in group.suffixes {
                    for cell in
                        (0..problem.levels[usize::from(suffix)] as Level).map(|level| (suffix.into(), level))
                    {
                        let words =
                            rows.iter().map(|word| (word.index, word.bits & table.word(cell, word.index)));
                        if let Holders::One(row) = holders(words) {
                            let losses = &mut losses[row * problem.width()..];
                            for &column in group.prefix.iter().chain([&suffix]) {
                                losses[usize::from(column)] += 1;
                            }
                        }
                    }
                }
                false
            });
        }
        let mut rng = Rng::new(0, 0);
        let key_of_symbol = (0..table.symbol_count()).map(|_| rng.bits()).collect();
        let counts = CoverageCounts {
            forgets: false,
            losses,
            missing_tuples: Vec::new(),
            key_of_symbol,
            weights: FxHashMap::default(),
        };
        Self { problem, table, counts, first_words: Vec::new(), prefix_rows: Vec::new(), work: 0 }
    }

    pub fn set_forgetful(&mut self, forgets: bool) {
        self.counts.forgets = forgets;
    }

    pub fn table(&self) -> &IndexedTable {
        &self.table
    }

    /// The loss of each cell of a row.
    pub fn losses(&self, row: usize) -> &[i64] {
        &self.counts.losses[row * self.table.width()..][..self.table.width()]
    }

    pub fn missing_tuples(&self) -> &[MissingTuple] {
        &self.counts.missing_tuples
    }

    /// The missing tuples, for changing their weights. They are in no cell's loss, so that is safe.
    pub fn missing_tuples_mut(&mut self) -> &mut [MissingTuple] {
        &mut self.counts.missing_tuples
    }

    /// Changes one cell, and brings the losses and the missing tuples up to date.
    pub fn set(&mut self, row: usize, cell: Cell) {
        let (column, _) = cell;
        let old = (column, self.table.row(row)[column]);
        // With the cell open, the bit sets show only the other rows that hold each tuple.
        self.table.set(row, (column, OPEN));
        self.load_first_words(row);
        self.record_row(row, Some(old), self.problem.around(column), TupleChange::GiveUp);
        self.record_row(row, Some(cell), self.problem.around(column), TupleChange::Take);
        self.table.set(row, cell);
    }

    /// Changes a valid row into another, through rows that may be invalid.
    pub fn set_row(&mut self, row: usize, target: &[Level]) {
        let start = self.table.row(row).to_vec();
        let changes: Vec<Cell> = cells_of(target).filter(|&(column, level)| start[column] != level).collect();
        if let [only] = changes[..] {
            return self.set(row, only);
        }
        let before: FxHashSet<u64> = self.missing_tuples().iter().map(|missing| missing.key).collect();
        for cell in changes {
            self.set(row, cell);
        }
        // A tuple that only a row on the way held is impossible, or it would have been a missing tuple before.
        let was_held = |missing: &MissingTuple| missing.cells().all(|(column, level)| start[column] == level);
        self.counts.missing_tuples.retain(|missing| was_held(missing) || before.contains(&missing.key));
    }

    /// Removes `row`; the last row takes its place.
    pub fn remove(&mut self, row: usize) {
        self.load_first_words(row);
        self.record_row(row, None, &self.problem.sets, TupleChange::GiveUp);
        self.table.swap_remove(row);
        let width = self.table.width();
        let last = self.table.len() * width;
        self.counts.losses.copy_within(last.., row * width);
        self.counts.losses.truncate(last);
    }

    fn load_first_words(&mut self, row: usize) {
        self.first_words.clear();
        self.first_words.extend(
            self.table
                .row(row)
                .iter()
                .enumerate()
                .map(|(column, &level)| self.table.word((column, level), 0)),
        );
    }

    /// Records that `row` takes or gives up its tuples in `sets`, each of which is joined by the cell
    /// `extra`.
    fn record_row(&mut self, row: usize, extra: Option<Cell>, sets: &Sets, tuple_change: TupleChange) {
        let Self { table, counts, first_words, prefix_rows, work, .. } = self;
        let levels = table.row(row);
        let mut tuple = [(0, 0); MAX_STRENGTH];
        let start = usize::from(extra.is_some());
        if let Some(cell) = extra {
            tuple[0] = cell;
            if sets.has_empty_set() {
                let others = holders(table.rows_with(cell).iter().copied().enumerate());
                counts.record(table, row, &[cell], others, tuple_change);
            }
        }
        let mut scans = 0;
        for group in sets.prefix_groups() {
            let last = start + group.prefix.len();
            for (cell, &column) in tuple[start..].iter_mut().zip(group.prefix) {
                *cell = (column.into(), levels[usize::from(column)]);
            }
            table.intersect(tuple[..last].iter().copied(), prefix_rows);
            prefix_rows[row / 64] &= !(1 << (row % 64));
            let first_word = prefix_rows[0];
            for suffix in group.suffixes.iter().map(|&suffix| usize::from(suffix)) {
                if has_two(first_word & first_words[suffix]) {
                    continue;
                }
                scans += 1;
                tuple[last] = (suffix, levels[suffix]);
                let words = prefix_rows
                    .iter()
                    .zip(table.rows_with(tuple[last]))
                    .map(|(prefix, suffix)| prefix & suffix);
                let others = holders(words.enumerate());
                if !matches!(others, Holders::Many) {
                    counts.record(table, row, &tuple[..=last], others, tuple_change);
                }
            }
        }
        *work += (sets.count() + (sets.prefix_groups().len() + scans) * (12 + table.words() / 2)) as u64;
    }
}

impl CoverageCounts {
    /// Records that `row` takes or gives up one tuple, which the rows `others` hold as well.
    #[inline]
    fn record(
        &mut self,
        table: &IndexedTable,
        row: usize,
        tuple: &[Cell],
        others: Holders,
        tuple_change: TupleChange,
    ) {
        let key =
            tuple.iter().fold(0, |key: u64, &cell| key.wrapping_add(self.key_of_symbol[table.symbol(cell)]));
        let weight = || self.weights.get(&key).copied().unwrap_or(1);
        let (owner, change) = match (others, tuple_change) {
            (Holders::Many, _) => return,
            (Holders::One(other), TupleChange::Take) if self.forgets => {
                (other, -self.weights.remove(&key).unwrap_or(1))
            }
            (Holders::One(other), TupleChange::Take) => (other, -weight()),
            (Holders::One(other), TupleChange::GiveUp) => (other, weight()),
            (Holders::None, TupleChange::GiveUp) => {
                let missing = MissingTuple::new(tuple, key, weight());
                self.missing_tuples.push(missing);
                (row, -missing.weight)
            }
            (Holders::None, TupleChange::Take) => {
                // Only an impossible tuple, met on the way in `set_row`, is not found.
                let index = self.missing_tuples.iter().position(|missing| missing.key == key);
                let weight = index.map_or(1, |index| self.missing_tuples.swap_remove(index).weight);
                if weight > 1 {
                    self.weights.insert(key, weight);
                }
                (row, weight)
            }
        };
        let losses = &mut self.losses[owner * table.width()..];
        for &(column, _) in tuple {
            losses[column] += change;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Cutoff;
    use crate::engine::SetFamily;
    use crate::engine::ipog;
    use crate::engine::walk::find_missing;

    #[test]
    fn running_counts_equal_fresh_ones() {
        let families = vec![
            SetFamily::of(vec![0, 1, 2, 3], 3),
            SetFamily::of(vec![0, 3, 4], 2),
            SetFamily::of(vec![5], 1),
        ];
        let problem =
            CoveringProblem::new(vec![5, 4, 4, 3, 2, 9], Vec::new(), families, &Cutoff::default()).unwrap();
        let mut rng = Rng::new(7, 0);
        let mut tracker = CoverageTracker::new(&problem, &ipog::build(&problem, &[], &mut rng).unwrap());
        for step in 0..300 {
            let row = rng.below(tracker.table.len());
            let column = rng.below(6);
            if step % 5 == 0 {
                tracker.remove(row);
            } else {
                tracker.set(row, (column, rng.below(problem.levels[column]) as Level));
            }
            assert_eq!(
                tracker.counts.losses,
                CoverageTracker::new(&problem, &tracker.table.to_rows()).counts.losses
            );
            let mut missing = 0;
            for group in problem.sets.prefix_groups() {
                find_missing(&tracker.table, &problem.levels, group, &mut problem.constraints(), |_| {
                    missing += 1
                });
            }
            assert_eq!(tracker.missing_tuples().len(), missing);
        }
    }
}
