//! Shrinks a complete table: remove a row, then change cells until nothing is missing, and repeat.
//!
//! A step picks a missing tuple and makes the best change of one cell that covers it, as TCA does
//! (Lin and others, 2015). Cells changed lately are tabu. Tuples that stay missing gain weight, so
//! that the search leaves a local optimum by giving up tuples that are easier to win back.

use super::ledger::{Hole, Ledger};
use super::problem::Problem;
use super::table::rows_in;
use crate::logic::Oracle;
use crate::rng::Rng;
use crate::{Cell, OPEN, Row};

/// The fixed cost of a step covers bit sets of this many words. Longer ones are counted.
const FREE_WORDS: usize = 128;

/// How a search behaves where every move loses. Each figure means "once in this many times".
#[derive(Clone, Copy)]
pub struct Temper {
    /// The missing tuple gains weight.
    raise: usize,
    /// The losing move is made all the same.
    worsen: usize,
    /// Several cells are changed at once, however good the best single change is.
    jump: usize,
    forgets: bool,
}

impl Temper {
    /// Neither is better everywhere. The first, close to annealing, suits columns that are alike.
    /// The second suits models in which a few tuples are much harder to cover than the rest.
    pub const ALL: [Self; 2] = [
        Self { raise: 10, worsen: 20, jump: 2000, forgets: true },
        Self { raise: 1, worsen: 100, jump: 500, forgets: false },
    ];
}

#[derive(Clone, Copy)]
struct Move {
    row: usize,
    cell: Cell,
    score: i64,
}

pub struct Tabu<'a> {
    problem: &'a Problem,
    ledger: Ledger<'a>,
    oracle: Oracle<'a>,
    temper: Temper,
    rng: Rng,
    /// The smallest complete table so far.
    best: Vec<Row>,
    /// The step at which each cell last changed, row by row.
    changed_at: Vec<u64>,
    step: u64,
    check_costs: Vec<u64>,
    moves: Vec<Move>,
    gains: Vec<i64>,
    near_rows: Vec<u64>,
    scratch: Row,
}

impl<'a> Tabu<'a> {
    pub fn new(problem: &'a Problem, rows: Vec<Row>, temper: Temper, rng: Rng) -> Self {
        Self::resume(problem, Ledger::new(problem, &rows), rows, temper, rng)
    }

    fn resume(
        problem: &'a Problem,
        mut ledger: Ledger<'a>,
        best: Vec<Row>,
        temper: Temper,
        rng: Rng,
    ) -> Self {
        ledger.set_forgetful(temper.forgets);
        Self {
            problem,
            ledger,
            oracle: problem.oracle(),
            temper,
            rng,
            changed_at: vec![0; best.len() * problem.width()],
            step: 2,
            check_costs: (0..problem.width()).map(|column| problem.checker.cost_at(column) as u64).collect(),
            moves: Vec::new(),
            gains: vec![0; best.len()],
            near_rows: Vec::new(),
            scratch: Vec::new(),
            best,
        }
    }

    /// A search that goes on from the same point in its own way.
    pub fn fork(&self, temper: Temper, rng: Rng) -> Self {
        Self::resume(self.problem, self.ledger.clone(), self.best.clone(), temper, rng)
    }

    pub fn best(&self) -> &[Row] {
        &self.best
    }

    /// Searches for about `work` operations, or until a table has only `least` rows.
    pub fn run(&mut self, work: u64, least: usize) {
        let end = self.ledger.work + work;
        while self.ledger.work < end && self.best.len() > least {
            if !self.ledger.holes().is_empty() {
                self.advance();
            } else if self.ledger.table().len() < self.best.len() {
                // Copying the table is put off while rows can be removed at no loss.
                while self.ledger.table().len() > least && self.ledger.work < end && self.remove_row(0) {}
                self.best = self.ledger.table().to_rows();
                self.ledger.work += (self.best.len() * (20 + self.problem.width())) as u64;
            } else if !self.remove_row(i64::MAX) {
                return;
            }
        }
    }

    /// Removes the row that is missed least, unless it would lose more than `most`.
    fn remove_row(&mut self, most: i64) -> bool {
        let rows = self.problem.given.len()..self.ledger.table().len();
        self.ledger.work += (rows.len() * self.problem.width() / 2) as u64;
        let cheapest = rows.map(|row| (self.ledger.losses(row).iter().sum::<i64>(), row)).min();
        cheapest.filter(|&(loss, _)| loss <= most).map(|(_, row)| self.ledger.remove(row)).is_some()
    }

    fn is_given(&self, row: usize, column: usize) -> bool {
        self.problem.given.get(row).is_some_and(|given| given[column] != OPEN)
    }

    fn advance(&mut self) {
        self.step += 1;
        let index = self.rng.below(self.ledger.holes().len());
        let hole = self.ledger.holes()[index];
        self.list_moves(&hole);
        let chosen = if self.rng.one_in(self.temper.jump) { None } else { self.best_move() };
        let Some(Move { row, cell, score }) = chosen else { return self.jump(&hole) };
        if score < 0 && self.rng.one_in(self.temper.raise) {
            self.ledger.holes_mut()[index].weight += 1;
        }
        if score >= 0 || self.rng.one_in(self.temper.worsen) {
            self.ledger.set(row, cell);
            self.changed_at[row * self.problem.width() + cell.0] = self.step;
        }
    }

    /// Scores each change of one cell that would fill `hole`.
    fn list_moves(&mut self, hole: &Hole) {
        let (table, holes) = (self.ledger.table(), self.ledger.holes());
        let tenure = 1 + self.rng.below(2) as u64;
        let mut work = 0;
        self.moves.clear();
        for cell in hole.cells() {
            table.intersect(hole.cells().filter(|&other| other != cell), &mut self.near_rows);
            for other in holes.iter().filter(|other| other.has(cell)) {
                for (word, &near) in self.near_rows.iter().enumerate().filter(|&(_, &near)| near != 0) {
                    let rest = other.cells().filter(|&other| other != cell);
                    let fillers = rest.fold(near, |rows, other| rows & table.word(other, word));
                    rows_in(word, fillers).for_each(|row| self.gains[row] += other.weight);
                }
                work += 20 + 4 * table.words();
            }
            for row in self.near_rows.iter().enumerate().flat_map(|(word, &near)| rows_in(word, near)) {
                let score = std::mem::take(&mut self.gains[row]) - self.ledger.losses(row)[cell.0];
                let is_tabu = self.changed_at[row * table.width() + cell.0] + tenure >= self.step;
                if !is_tabu && !self.is_given(row, cell.0) {
                    self.moves.push(Move { row, cell, score });
                }
            }
            work += 50 + 2 * holes.len() + 2 * table.words().saturating_sub(FREE_WORDS);
        }
        self.ledger.work += (work + 12 * self.moves.len()) as u64;
    }

    /// The best listed move that keeps its row valid; of equals, that of the longest untouched cell.
    fn best_move(&mut self) -> Option<Move> {
        loop {
            let age =
                |step: &Move| self.step - self.changed_at[step.row * self.problem.width() + step.cell.0];
            let (index, _) = self.moves.iter().enumerate().max_by_key(|(_, step)| (step.score, age(step)))?;
            let best = self.moves.swap_remove(index);
            let (column, level) = best.cell;
            if !self.problem.checker.constrains(column) {
                return Some(best);
            }
            self.scratch.clear();
            self.scratch.extend_from_slice(self.ledger.table().row(best.row));
            self.scratch[column] = level;
            self.ledger.work += 20 + self.check_costs[column] + self.moves.len() as u64;
            if self.problem.checker.holds_at(&self.scratch, column) {
                return Some(best);
            }
        }
    }

    /// Fills `hole` by changing several cells of a row, and whatever else the rules then demand.
    fn jump(&mut self, hole: &Hole) {
        let table = self.ledger.table();
        let mut cheapest = None;
        // A sample of the rows rather than all of them, so that a failed jump is not repeated.
        for _ in 0..table.len().div_ceil(4).min(64) {
            let row = self.rng.below(table.len());
            let changed = hole.cells().filter(|&(column, level)| table.row(row)[column] != level);
            if changed.clone().all(|cell| !self.is_given(row, cell.0)) {
                let loss: i64 = changed.map(|cell| self.ledger.losses(row)[cell.0]).sum();
                cheapest = Some(cheapest.map_or((loss, row), |other: (i64, usize)| other.min((loss, row))));
            }
        }
        self.ledger.work += 500;
        let Some((_, row)) = cheapest else { return };
        let mut target = self.ledger.table().row(row).to_vec();
        let cells: Vec<Cell> = hole.cells().collect();
        let all_open = vec![OPEN; target.len()];
        let decided = self.problem.given.get(row).unwrap_or(&all_open);
        let solver_cost =
            |cell: &Cell| self.oracle.repair_cost(cell.0) as u64 + 10 * self.check_costs[cell.0];
        self.ledger.work += cells.iter().map(solver_cost).sum::<u64>();
        if self.oracle.admit_gently(&mut target, decided, &cells, &mut self.rng) {
            self.ledger.set_row(row, &target);
            for (column, _) in cells {
                self.changed_at[row * self.problem.width() + column] = self.step;
            }
        }
    }
}
