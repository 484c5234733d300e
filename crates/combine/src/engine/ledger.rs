//! A table with the counts that a local search needs, kept current as cells change.
//!
//! Every tuple has a weight, one at first. The *loss* of a cell is the weight of the tuples through
//! it that no other row holds, which is what changing it costs. A *hole* is a tuple that was lost.
//! Rows are valid, so holes are too: the search never needs to ask which tuples are possible.

use rustc_hash::{FxHashMap, FxHashSet};

use super::problem::Problem;
use super::sets::Sets;
use super::table::Table;
use super::walk::walk_stems;
use crate::limits::MAX_STRENGTH;
use crate::rng::Rng;
use crate::{Cell, Level, OPEN, Row, cells_of};

#[derive(Clone, Copy)]
pub struct Hole {
    /// Packed and padded, because each step looks through all the holes for a cell.
    cells: [u32; MAX_STRENGTH],
    key: u64,
    pub weight: i64,
}

impl Hole {
    const NO_CELL: u32 = u32::MAX;

    fn pack((column, level): Cell) -> u32 {
        (column as u32) << Level::BITS | u32::from(level)
    }

    fn new(tuple: &[Cell], key: u64, weight: i64) -> Self {
        let cells = std::array::from_fn(|index| tuple.get(index).copied().map_or(Self::NO_CELL, Self::pack));
        Self { cells, key, weight }
    }

    pub fn cells(&self) -> impl Iterator<Item = Cell> + Clone {
        let packed = self.cells.iter().take_while(|&&cell| cell != Self::NO_CELL);
        packed.map(|&cell| ((cell >> Level::BITS) as usize, cell as Level))
    }

    pub fn has(&self, cell: Cell) -> bool {
        self.cells.iter().fold(false, |found, &own| found | (own == Self::pack(cell)))
    }
}

/// Which rows hold a tuple, as far as it matters.
enum Holders {
    None,
    One(usize),
    Many,
}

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

fn has_two(bits: u64) -> bool {
    bits & bits.wrapping_sub(1) != 0
}

/// Whether a row is taking tuples up or giving them up.
#[derive(Clone, Copy, PartialEq)]
enum Turn {
    Take,
    GiveUp,
}

#[derive(Clone)]
struct Accounts {
    /// Row by row.
    losses: Vec<i64>,
    holes: Vec<Hole>,
    /// Whether a tuple's weight goes back to one when a second row takes it.
    forgets: bool,
    /// A tuple's key is the sum of a random number for each of its cells.
    key_of_symbol: Vec<u64>,
    /// The weights that are not one.
    weights: FxHashMap<u64, i64>,
}

#[derive(Clone)]
pub struct Ledger<'a> {
    problem: &'a Problem,
    table: Table,
    accounts: Accounts,
    /// The first word of the bit set of each cell of the row in hand. It settles most tuples.
    heads: Vec<u64>,
    stem_rows: Vec<u64>,
    /// Operations so far, roughly in nanoseconds. It stands in for a clock that all machines share.
    pub work: u64,
}

impl<'a> Ledger<'a> {
    pub fn new(problem: &'a Problem, rows: &[Row]) -> Self {
        let table = Table::new(&problem.levels, rows);
        let mut losses = vec![0; rows.len() * problem.width()];
        for fan in problem.sets.fans() {
            walk_stems(&table, &problem.levels, fan.stem, |_, rows| {
                for &tip in if rows.is_empty() { &[] } else { fan.tips } {
                    for cell in
                        (0..problem.levels[usize::from(tip)] as Level).map(|level| (tip.into(), level))
                    {
                        let words = rows.iter().map(|&(word, bits)| (word, bits & table.word(cell, word)));
                        if let Holders::One(row) = holders(words) {
                            let losses = &mut losses[row * problem.width()..];
                            fan.stem
                                .iter()
                                .chain([&tip])
                                .for_each(|&column| losses[usize::from(column)] += 1);
                        }
                    }
                }
                false
            });
        }
        let mut rng = Rng::new(0);
        let key_of_symbol = (0..table.symbol_count()).map(|_| rng.bits()).collect();
        let accounts = Accounts {
            forgets: false,
            losses,
            holes: Vec::new(),
            key_of_symbol,
            weights: FxHashMap::default(),
        };
        Self { problem, table, accounts, heads: Vec::new(), stem_rows: Vec::new(), work: 0 }
    }

    pub fn set_forgetful(&mut self, forgets: bool) {
        self.accounts.forgets = forgets;
    }

    pub fn table(&self) -> &Table {
        &self.table
    }

    pub fn losses(&self, row: usize) -> &[i64] {
        &self.accounts.losses[row * self.table.width()..][..self.table.width()]
    }

    pub fn holes(&self) -> &[Hole] {
        &self.accounts.holes
    }

    /// A hole is in no cell's loss, so its weight can change freely.
    pub fn holes_mut(&mut self) -> &mut [Hole] {
        &mut self.accounts.holes
    }

    pub fn set(&mut self, row: usize, cell: Cell) {
        let column = cell.0;
        let old = (column, self.table.row(row)[column]);
        // With the cell open, the bit sets show only the other rows that hold each tuple.
        self.table.set(row, (column, OPEN));
        self.load_heads(row);
        self.settle(row, Some(old), self.problem.around(column), Turn::GiveUp);
        self.settle(row, Some(cell), self.problem.around(column), Turn::Take);
        self.table.set(row, cell);
    }

    /// Changes a valid row into another, through rows that may be invalid.
    pub fn set_row(&mut self, row: usize, target: &[Level]) {
        let start = self.table.row(row).to_vec();
        let changes: Vec<Cell> = cells_of(target).filter(|&(column, level)| start[column] != level).collect();
        if let [only] = changes[..] {
            return self.set(row, only);
        }
        let before: FxHashSet<u64> = self.holes().iter().map(|hole| hole.key).collect();
        changes.into_iter().for_each(|cell| self.set(row, cell));
        // A tuple that only a row on the way held is impossible, or it would have been a hole before.
        let was_held = |hole: &Hole| hole.cells().all(|(column, level)| start[column] == level);
        self.accounts.holes.retain(|hole| was_held(hole) || before.contains(&hole.key));
    }

    /// Removes `row`; the last row takes its place.
    pub fn remove(&mut self, row: usize) {
        self.load_heads(row);
        self.settle(row, None, &self.problem.sets, Turn::GiveUp);
        self.table.swap_remove(row);
        let width = self.table.width();
        let last = self.table.len() * width;
        self.accounts.losses.copy_within(last.., row * width);
        self.accounts.losses.truncate(last);
    }

    fn load_heads(&mut self, row: usize) {
        self.heads.clear();
        self.heads.extend(
            self.table
                .row(row)
                .iter()
                .enumerate()
                .map(|(column, &level)| self.table.word((column, level), 0)),
        );
    }

    /// Books the tuples that `row` has in `sets`, each joined by `extra`, as taken or given up.
    fn settle(&mut self, row: usize, extra: Option<Cell>, sets: &Sets, turn: Turn) {
        let Self { table, accounts, heads, stem_rows, work, .. } = self;
        let levels = table.row(row);
        let mut tuple = [(0, 0); MAX_STRENGTH];
        let start = usize::from(extra.is_some());
        if let Some(cell) = extra {
            tuple[0] = cell;
            if sets.has_empty_set() {
                let others = holders(table.rows_with(cell).iter().copied().enumerate());
                accounts.book(table, row, &[cell], others, turn);
            }
        }
        let mut scans = 0;
        for fan in sets.fans() {
            let last = start + fan.stem.len();
            for (cell, &column) in tuple[start..].iter_mut().zip(fan.stem) {
                *cell = (column.into(), levels[usize::from(column)]);
            }
            table.intersect(tuple[..last].iter().copied(), stem_rows);
            stem_rows[row / 64] &= !(1 << (row % 64));
            let head = stem_rows[0];
            for tip in fan.tips.iter().map(|&tip| usize::from(tip)) {
                if has_two(head & heads[tip]) {
                    continue;
                }
                scans += 1;
                tuple[last] = (tip, levels[tip]);
                let words = stem_rows.iter().zip(table.rows_with(tuple[last])).map(|(stem, tip)| stem & tip);
                let others = holders(words.enumerate());
                if !matches!(others, Holders::Many) {
                    accounts.book(table, row, &tuple[..=last], others, turn);
                }
            }
        }
        *work += (sets.count() + (sets.fans().len() + scans) * (12 + table.words() / 2)) as u64;
    }
}

impl Accounts {
    #[inline]
    fn book(&mut self, table: &Table, row: usize, tuple: &[Cell], others: Holders, turn: Turn) {
        let key =
            tuple.iter().fold(0, |key: u64, &cell| key.wrapping_add(self.key_of_symbol[table.symbol(cell)]));
        let weight = || self.weights.get(&key).copied().unwrap_or(1);
        let (owner, change) = match (others, turn) {
            (Holders::Many, _) => return,
            (Holders::One(other), Turn::Take) if self.forgets => {
                (other, -self.weights.remove(&key).unwrap_or(1))
            }
            (Holders::One(other), Turn::Take) => (other, -weight()),
            (Holders::One(other), Turn::GiveUp) => (other, weight()),
            (Holders::None, Turn::GiveUp) => {
                let hole = Hole::new(tuple, key, weight());
                self.holes.push(hole);
                (row, -hole.weight)
            }
            (Holders::None, Turn::Take) => {
                // Only an impossible tuple, met on the way in `set_row`, is not found.
                let index = self.holes.iter().position(|hole| hole.key == key);
                let weight = index.map_or(1, |index| self.holes.swap_remove(index).weight);
                if weight > 1 {
                    self.weights.insert(key, weight);
                }
                (row, weight)
            }
        };
        let losses = &mut self.losses[owner * table.width()..];
        tuple.iter().for_each(|&(column, _)| losses[column] += change);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Cutoff;
    use crate::engine::ipog;
    use crate::engine::sets::Block;
    use crate::engine::walk::find_missing;

    #[test]
    fn running_counts_equal_fresh_ones() {
        let blocks = vec![Block::of(vec![0, 1, 2, 3], 3), Block::of(vec![0, 3, 4], 2), Block::of(vec![5], 1)];
        let problem = Problem::new(vec![5, 4, 4, 3, 2, 9], Vec::new(), blocks, &Cutoff::default()).unwrap();
        let mut rng = Rng::new(7);
        let mut ledger = Ledger::new(&problem, &ipog::build(&problem, &[], &mut rng).unwrap());
        for step in 0..300 {
            let (row, column) = (rng.below(ledger.table.len()), rng.below(6));
            if step % 5 == 0 {
                ledger.remove(row);
            } else {
                ledger.set(row, (column, rng.below(problem.levels[column]) as Level));
            }
            assert_eq!(
                ledger.accounts.losses,
                Ledger::new(&problem, &ledger.table.to_rows()).accounts.losses
            );
            let mut missing = 0;
            for fan in problem.sets.fans() {
                find_missing(&ledger.table, &problem.levels, fan, &mut problem.oracle(), |_| missing += 1);
            }
            assert_eq!(ledger.holes().len(), missing);
        }
    }
}
