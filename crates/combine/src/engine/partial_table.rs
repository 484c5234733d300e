//! A table under construction, whose open cells can always be filled validly.

use casewright_random::Rng;

use super::problem::CoveringProblem;
use super::table::{IndexedTable, first_rows, rows_in};
use crate::logic::ConstraintHandler;
use crate::{Cell, Error, Level, OPEN, Row, cells_of};

/// A table whose rows may still have open cells. Every change keeps each row one that can be completed
/// validly.
pub struct PartialTable<'a> {
    problem: &'a CoveringProblem,
    pub table: IndexedTable,
    /// For each of the table's symbols, a bit for each word of rows, which says whether one of those rows
    /// holds it. A search for a tuple skips the other words, which in a long table are nearly all.
    occupied: Vec<Vec<u64>>,
    pub constraints: ConstraintHandler<'a>,
    /// For each row, a *witness*: one valid way to fill its open cells. Most changes keep the witness valid,
    /// which saves a call of the solver.
    witnesses: Vec<Row>,
    /// A valid row, the witness of an empty one.
    pub valid_row: Row,
}

impl<'a> PartialTable<'a> {
    /// Starts with the problem's given rows.
    pub fn new(problem: &'a CoveringProblem) -> Result<Self, Error> {
        let mut constraints = problem.constraints();
        let valid_row = constraints.any_row();
        constraints.confirm()?;
        let valid_row = valid_row.expect("a problem that is searched has a valid row");
        let table = IndexedTable::new(&problem.levels, &[]);
        let occupied = vec![Vec::new(); table.symbol_count()];
        let mut partial = Self { problem, table, occupied, constraints, witnesses: Vec::new(), valid_row };
        for row in &problem.given {
            partial.add(&cells_of(row).collect::<Vec<_>>());
        }
        Ok(partial)
    }

    /// Adds a row with as many of `cells` as the rules allow.
    pub fn add(&mut self, cells: &[Cell]) {
        let row = self.table.len();
        self.table.push(&vec![OPEN; self.problem.width()]);
        if row.is_multiple_of(64 * 64) {
            for words in &mut self.occupied {
                words.push(0);
            }
        }
        for column in 0..self.problem.width() {
            self.update_occupied(row, (column, OPEN));
        }
        self.witnesses.push(self.valid_row.clone());
        if !self.try_set(row, cells) {
            for &cell in cells {
                self.try_set(row, &[cell]);
            }
        }
    }

    /// Sets `cells`, which are open or set already. Returns false, and changes nothing, if the row could then
    /// not be completed.
    pub fn try_set(&mut self, row: usize, cells: &[Cell]) -> bool {
        let admitted = self.constraints.admit(&mut self.witnesses[row], self.table.row(row), cells);
        if admitted {
            for &(column, level) in cells {
                self.table.set(row, (column, level));
                self.update_occupied(row, (column, level));
                self.update_occupied(row, (column, OPEN));
            }
        }
        admitted
    }

    fn update_occupied(&mut self, row: usize, cell: Cell) {
        let word = row / 64;
        let bits = &mut self.occupied[self.table.symbol(cell)][word / 64];
        if self.table.word(cell, word) == 0 {
            *bits &= !(1 << (word % 64));
        } else {
            *bits |= 1 << (word % 64);
        }
    }

    /// A bit for each of the 64 words of rows in a `block`, which says whether one of its rows holds `cell`.
    fn words_with(&self, cell: Cell, block: usize) -> u64 {
        self.occupied[self.table.symbol(cell)][block]
    }

    /// Whether a row holds `tuple`, which is not empty.
    pub fn covers(&self, tuple: &[Cell]) -> bool {
        (0..self.table.len().div_ceil(64 * 64)).any(|block| {
            let words = tuple.iter().fold(u64::MAX, |words, &cell| words & self.words_with(cell, block));
            let holders =
                |word| tuple.iter().fold(u64::MAX, |rows, &cell| rows & self.table.word(cell, word));
            rows_in(block, words).any(|word| holders(word) != 0)
        })
    }

    /// Puts a valid tuple into one of the first `count` rows that has room for it, or into a new row.
    pub fn place_among(&mut self, count: usize, tuple: &[Cell]) {
        for block in 0..count.div_ceil(64 * 64) {
            let room = |&(column, level): &Cell| {
                self.words_with((column, level), block) | self.words_with((column, OPEN), block)
            };
            let words = tuple.iter().map(room).fold(u64::MAX, |words, room| words & room);
            for word in rows_in(block, words) {
                let room = |&(column, level): &Cell| {
                    self.table.word((column, level), word) | self.table.word((column, OPEN), word)
                };
                let rows = tuple.iter().map(room).fold(first_rows(count, word), |rows, room| rows & room);
                for row in rows_in(word, rows) {
                    if self.try_set(row, tuple) {
                        return;
                    }
                }
            }
        }
        self.add(tuple);
    }

    /// Fills the open cells, at random where the rules allow.
    pub fn finish(mut self, rng: &mut Rng) -> Result<Vec<Row>, Error> {
        self.constraints.confirm()?;
        for (row, witness) in self.witnesses.iter_mut().enumerate() {
            for column in (0..witness.len()).filter(|&column| self.table.row(row)[column] == OPEN) {
                let level = rng.below(self.problem.levels[column]) as Level;
                let valid = std::mem::replace(&mut witness[column], level);
                if !self.problem.checker.holds_at(witness, column) {
                    witness[column] = valid;
                }
            }
        }
        Ok(self.witnesses)
    }
}
