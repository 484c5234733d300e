//! Answers whether part of a row can be completed, and completes it.
//!
//! Columns that no chain of rules links cannot affect each other, so each linked part has a small
//! solver of its own. A question goes to a solver only when no cheaper test settles it.

use rustc_hash::FxHashMap;

use super::checker::Checker;
use super::sat::{Literal, Sat};
use crate::rng::Rng;
use crate::{Cell, Level, OPEN, Row, cells_of};

pub struct Oracle<'a> {
    checker: &'a Checker,
    parts: Vec<Sat>,
    part_of_column: Vec<Option<usize>>,
    /// Most impossible tuples hold an impossible pair or value, and those are few enough to keep.
    known_pairs: FxHashMap<[Cell; 2], bool>,
}

impl<'a> Oracle<'a> {
    pub fn new(checker: &'a Checker) -> Self {
        let levels = checker.levels();
        let mut leader: Vec<usize> = (0..levels.len()).collect();
        for (columns, _) in checker.groups() {
            let mut joined: Vec<usize> = columns.iter().map(|&column| leader[column]).collect();
            joined.sort_unstable();
            joined.dedup();
            if joined.len() > 1 {
                leader
                    .iter_mut()
                    .filter(|old| joined.binary_search(old).is_ok())
                    .for_each(|old| *old = joined[0]);
            }
        }
        let mut parts = Vec::new();
        let mut part_of_column = vec![None; levels.len()];
        for first in
            (0..levels.len()).filter(|&column| leader[column] == column && checker.constrains(column))
        {
            let columns: Vec<usize> =
                (first..levels.len()).filter(|&column| leader[column] == first).collect();
            columns.iter().for_each(|&column| part_of_column[column] = Some(parts.len()));
            parts.push(Sat::new(levels, columns));
        }
        for (columns, rules) in checker.groups() {
            let part = part_of_column[columns[0]].expect("a rule's column is constrained");
            rules.iter().for_each(|rule| parts[part].require(rule));
        }
        Self { checker, parts, part_of_column, known_pairs: FxHashMap::default() }
    }

    /// Some valid row, if there is one.
    pub fn any_row(&mut self) -> Option<Row> {
        let mut row = vec![0; self.part_of_column.len()];
        for part in &mut self.parts {
            part.solve(&[]).then(|| part.read(&mut row))?;
        }
        Some(row)
    }

    /// For each column, which levels can appear, given that some row is valid.
    pub fn live_levels(&mut self) -> Vec<Vec<bool>> {
        let mut live: Vec<Vec<bool>> = self.checker.levels().iter().map(|&count| vec![true; count]).collect();
        for part in &mut self.parts {
            for (levels, &column) in part.live_levels().into_iter().zip(part.columns()) {
                live[column] = levels;
            }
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
                let solve = || self.parts[part].allows([other, cell]);
                if !*self.known_pairs.entry([other, cell]).or_insert_with(solve) {
                    return false;
                }
                if count == 2 && !crowded.contains(&part) {
                    crowded.push(part);
                }
            }
        }
        crowded.into_iter().all(|part| {
            let inside = cells.iter().filter(|cell| self.part_of_column[cell.0] == Some(part));
            self.parts[part].allows(inside.copied())
        })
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
        let before: Vec<Cell> = cells.iter().map(|&(column, _)| (column, row[column])).collect();
        cells.iter().for_each(|&(column, level)| row[column] = level);
        let broken = cells.iter().filter(|cell| !self.checker.holds_at(row, cell.0));
        let mut parts: Vec<usize> = broken.filter_map(|cell| self.part_of_column[cell.0]).collect();
        parts.sort_unstable();
        parts.dedup();
        let solved = parts.iter().all(|&part| {
            let inside = |cell: &Cell| self.part_of_column[cell.0] == Some(part);
            let sat = &mut self.parts[part];
            let needed = cells.iter().copied().chain(cells_of(decided)).filter(inside);
            let needs: Vec<Literal> = needed.map(|cell| sat.is(cell)).collect();
            let mut wishes = Vec::new();
            if let Some(rng) = &mut rng {
                let open = sat.columns().iter().filter(|&&column| decided[column] == OPEN);
                wishes.extend(open.map(|&column| sat.is((column, row[column]))));
                rng.shuffle(&mut wishes);
            }
            sat.solve_wishing(&needs, &wishes)
        });
        if solved {
            parts.iter().for_each(|&part| self.parts[part].read(row));
        } else {
            before.into_iter().for_each(|(column, level)| row[column] = level);
        }
        solved
    }

    /// The number of columns that rules link to `column`, itself included.
    pub fn reach(&self, column: usize) -> usize {
        self.part_of_column[column].map_or(1, |part| self.parts[part].columns().len())
    }
}
