//! A table under construction, whose open cells can always be filled validly.

use super::problem::Problem;
use super::table::{Table, first_rows, rows_in};
use crate::logic::Oracle;
use crate::rng::Rng;
use crate::{Cell, Level, OPEN, Row, cells_of};

pub struct Draft<'a> {
    problem: &'a Problem,
    pub table: Table,
    pub oracle: Oracle<'a>,
    /// For each row, a valid way to fill it. Most changes keep it valid, which saves a solver call.
    witnesses: Vec<Row>,
    /// A valid row, the witness of an empty one.
    pub valid_row: Row,
}

impl<'a> Draft<'a> {
    /// Starts with the problem's given rows.
    pub fn new(problem: &'a Problem) -> Self {
        let mut oracle = problem.oracle();
        let valid_row = oracle.any_row().expect("a problem that is searched has a valid row");
        let table = Table::new(&problem.levels, &[]);
        let mut draft = Self { problem, table, oracle, witnesses: Vec::new(), valid_row };
        problem.given.iter().for_each(|row| draft.add(&cells_of(row).collect::<Vec<_>>()));
        draft
    }

    /// Adds a row with as many of `cells` as the rules allow.
    pub fn add(&mut self, cells: &[Cell]) {
        let row = self.table.len();
        self.table.push(&vec![OPEN; self.problem.width()]);
        self.witnesses.push(self.valid_row.clone());
        if !self.try_set(row, cells) {
            for &cell in cells {
                self.try_set(row, &[cell]);
            }
        }
    }

    /// Sets `cells`, which are open or set already, unless no valid row would remain.
    pub fn try_set(&mut self, row: usize, cells: &[Cell]) -> bool {
        let admitted = self.oracle.admit(&mut self.witnesses[row], self.table.row(row), cells);
        if admitted {
            cells.iter().for_each(|&cell| self.table.set(row, cell));
        }
        admitted
    }

    /// Puts a valid tuple into one of the first `count` rows that has room for it, or into a new row.
    pub fn place_among(&mut self, count: usize, tuple: &[Cell]) {
        for word in 0..count.div_ceil(64) {
            let room = |&cell: &Cell| self.table.word(cell, word) | self.table.word((cell.0, OPEN), word);
            let rows = tuple.iter().map(room).fold(first_rows(count, word), |rows, room| rows & room);
            if rows_in(word, rows).any(|row| self.try_set(row, tuple)) {
                return;
            }
        }
        self.add(tuple);
    }

    /// Fills the open cells, at random where the rules allow.
    pub fn finish(mut self, rng: &mut Rng) -> Vec<Row> {
        for (row, witness) in self.witnesses.iter_mut().enumerate() {
            for column in (0..witness.len()).filter(|&column| self.table.row(row)[column] == OPEN) {
                let level = rng.below(self.problem.levels[column]) as Level;
                let valid = std::mem::replace(&mut witness[column], level);
                if !self.problem.checker.holds_at(witness, column) {
                    witness[column] = valid;
                }
            }
        }
        self.witnesses
    }
}
