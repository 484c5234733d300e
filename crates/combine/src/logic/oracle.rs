//! Answers whether part of a row can be completed, and completes it.
//!
//! Columns that no chain of rules links cannot affect each other, so each linked part has a small
//! solver of its own. A question goes to a solver only when no cheaper test settles it.

use rustc_hash::FxHashMap;

use super::checker::Checker;
use super::level_set::LevelSet;
use super::part::{Part, Question};
use crate::rng::Rng;
use crate::{Cell, Error, Level, OPEN, Row, cells_of};

/// After the cutoff a no may mean that the solver gave up; `confirm` tells.
pub struct Oracle<'a> {
    checker: &'a Checker,
    parts: Vec<Part<'a>>,
    part_of_column: Vec<Option<usize>>,
    /// Most impossible tuples hold an impossible pair or value, and those are few enough to keep.
    known_pairs: FxHashMap<[Cell; 2], bool>,
}

impl<'a> Oracle<'a> {
    pub fn new(checker: &'a Checker) -> Self {
        let levels = checker.levels();
        let mut leader: Vec<usize> = (0..levels.len()).collect();
        for group in checker.groups() {
            let mut joined: Vec<usize> = group.columns.iter().map(|&column| leader[column]).collect();
            joined.sort_unstable();
            joined.dedup();
            if joined.len() > 1 {
                leader
                    .iter_mut()
                    .filter(|old| joined.binary_search(old).is_ok())
                    .for_each(|old| *old = joined[0]);
            }
        }
        let mut groups_of_leader = vec![Vec::new(); levels.len()];
        for (index, group) in checker.groups().iter().enumerate() {
            groups_of_leader[leader[group.columns[0]]].push(index);
        }
        let mut parts = Vec::new();
        let mut part_of_column = vec![None; levels.len()];
        for first in
            (0..levels.len()).filter(|&column| leader[column] == column && checker.constrains(column))
        {
            let columns: Vec<usize> =
                (first..levels.len()).filter(|&column| leader[column] == first).collect();
            columns.iter().for_each(|&column| part_of_column[column] = Some(parts.len()));
            parts.push(Part::new(checker, columns, &groups_of_leader[first]));
        }
        Self { checker, parts, part_of_column, known_pairs: FxHashMap::default() }
    }

    pub fn has_given_up(&self) -> bool {
        self.parts.iter().any(Part::has_given_up)
    }

    /// Fails unless every no so far was a proof.
    pub fn confirm(&self) -> Result<(), Error> {
        if self.has_given_up() { Err(Error::OutOfTime) } else { Ok(()) }
    }

    /// Whether rules link wide columns, so that a propagator answers for them.
    pub fn has_wide_part(&self) -> bool {
        self.parts.iter().any(Part::has_propagator)
    }

    /// Those of `cells` that lie in `part`.
    fn inside(&self, part: usize, cells: impl IntoIterator<Item = Cell>) -> Vec<Cell> {
        cells.into_iter().filter(|cell| self.part_of_column[cell.0] == Some(part)).collect()
    }

    /// Some valid row, if there is one.
    pub fn any_row(&mut self) -> Option<Row> {
        let mut row = vec![0; self.part_of_column.len()];
        for part in &mut self.parts {
            part.allows(&[]).then(|| part.read(&mut row))?;
        }
        Some(row)
    }

    /// For each column, which levels can appear, given that some row is valid.
    pub fn live_levels(&mut self) -> Vec<Vec<bool>> {
        let mut live = Vec::new();
        for (&count, part) in self.checker.levels().iter().zip(&self.part_of_column) {
            live.push(vec![part.is_none(); count]);
        }
        for part in &mut self.parts {
            part.mark_live_levels(&mut live);
        }
        live
    }

    /// Whether some valid row holds all of `cells`, given that some row is valid.
    pub fn allows(&mut self, cells: &[Cell]) -> bool {
        let mut crowded = Vec::new();
        for (index, &cell) in cells.iter().enumerate() {
            let Some(part) = self.part_of_column[cell.0] else { continue };
            let linked = cells[..=index].iter().filter(|other| self.part_of_column[other.0] == Some(part));
            for (count, &other) in linked.enumerate() {
                if self.parts[part].clash(other, cell) {
                    return false;
                }
                let solve = || self.parts[part].allows(&[other, cell]);
                if !*self.known_pairs.entry([other, cell]).or_insert_with(solve) {
                    return false;
                }
                if count == 2 && !crowded.contains(&part) {
                    crowded.push(part);
                }
            }
        }
        crowded.into_iter().all(|part| {
            let inside = self.inside(part, cells.iter().copied());
            self.parts[part].allows(&inside)
        })
    }

    /// Whether the open cells of `row` can be filled validly.
    pub fn can_complete(&mut self, row: &[Level]) -> bool {
        if !row.contains(&OPEN) {
            return self.checker.holds(row);
        }
        self.parts.iter_mut().all(|part| {
            let cells = part.columns.iter().map(|&column| (column, row[column]));
            let cells: Vec<Cell> = cells.filter(|&(_, level)| level != OPEN).collect();
            part.allows(&cells)
        })
    }

    /// Whether every valid row with `cells` has `cell` too, given that some valid row has them all.
    pub fn forces(&mut self, cells: impl IntoIterator<Item = Cell>, cell: Cell) -> bool {
        let Some(part) = self.part_of_column[cell.0] else { return self.checker.levels()[cell.0] == 1 };
        let cells = self.inside(part, cells);
        !self.parts[part].solve(&Question { cells: &cells, without: Some(cell), ..Question::default() })
    }

    /// A set that has every level that `decided` can take in `column`, where that is cheap to know.
    pub fn candidates(&mut self, decided: &[Level], column: usize) -> Option<&LevelSet> {
        let part = self.part_of_column[column].filter(|&part| self.parts[part].has_propagator())?;
        let cells = self.inside(part, cells_of(decided));
        self.parts[part].candidates(&cells, column)
    }

    /// Splits `columns` into sets that can be filled independently of each other.
    pub fn independent_sets(&self, columns: &[usize]) -> Vec<Vec<usize>> {
        let mut sets: Vec<Vec<usize>> = Vec::new();
        for &column in columns {
            let part = self.part_of_column[column];
            match sets.iter_mut().find(|set| part.is_some() && self.part_of_column[set[0]] == part) {
                Some(set) => set.push(column),
                None => sets.push(vec![column]),
            }
        }
        sets
    }

    /// Puts `cells` into the valid row `witness` and makes it valid again, keeping the cells that
    /// `decided` does not leave open. If that is impossible, the witness stays as it was.
    pub fn admit(&mut self, witness: &mut [Level], decided: &[Level], cells: &[Cell]) -> bool {
        self.force(witness, decided, cells, None)
    }

    /// Like `admit`, but changes few other cells, at the price of more calls to the solver.
    pub fn admit_gently(
        &mut self,
        row: &mut [Level],
        decided: &[Level],
        cells: &[Cell],
        rng: &mut Rng,
    ) -> bool {
        self.force(row, decided, cells, Some(rng))
    }

    fn force(
        &mut self,
        row: &mut [Level],
        decided: &[Level],
        cells: &[Cell],
        mut rng: Option<&mut Rng>,
    ) -> bool {
        if cells.iter().any(|&cell| self.is_plainly_refused(row, decided, cell)) {
            return false;
        }
        let before: Vec<Cell> = cells.iter().map(|&(column, _)| (column, row[column])).collect();
        cells.iter().for_each(|&(column, level)| row[column] = level);
        let broken = cells.iter().filter(|cell| !self.checker.holds_at(row, cell.0));
        let mut parts: Vec<usize> = broken.filter_map(|cell| self.part_of_column[cell.0]).collect();
        parts.sort_unstable();
        parts.dedup();
        let solved = parts.iter().all(|&part| {
            let needs = self.inside(part, cells.iter().copied().chain(cells_of(decided)));
            let part = &mut self.parts[part];
            let mut wishes = Vec::new();
            if let Some(rng) = &mut rng {
                let open = part.columns.iter().filter(|&&column| decided[column] == OPEN);
                wishes.extend(open.map(|&column| (column, row[column])));
                rng.shuffle(&mut wishes);
            }
            part.solve(&Question { cells: &needs, without: None, like: Some(row), wishes: &wishes })
        });
        if solved {
            parts.iter().for_each(|&part| self.parts[part].read(row));
        } else {
            before.into_iter().for_each(|(column, level)| row[column] = level);
        }
        solved
    }

    /// A fast test for wide columns, where most attempts to place a cell fail. `row` stays as it was.
    fn is_plainly_refused(&mut self, row: &mut [Level], decided: &[Level], cell: Cell) -> bool {
        let (column, level) = cell;
        let Some(part) = self.part_of_column[column] else { return false };
        let part = &mut self.parts[part];
        if !part.has_propagator() || row[column] == level {
            return false;
        }
        let before = std::mem::replace(&mut row[column], level);
        let fails = self.checker.fails_for_good(row, column, decided);
        row[column] = before;
        fails
            || (0..part.columns.len()).any(|place| {
                let other = part.columns[place];
                decided[other] != OPEN && part.clash(cell, (other, decided[other]))
            })
    }

    /// Roughly the operations that make a row valid again after a change to `column`.
    pub fn repair_cost(&self, column: usize) -> usize {
        let Some(part) = self.part_of_column[column].map(|part| &self.parts[part]) else { return 0 };
        let mut cost = 150 * (part.columns.len() - 1);
        if part.has_propagator() {
            cost += 5 * part.columns.iter().map(|&column| self.checker.levels()[column]).sum::<usize>();
        }
        cost
    }
}
