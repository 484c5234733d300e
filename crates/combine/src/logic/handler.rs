//! Answers whether part of a row can be completed, and completes it.
//!
//! Columns that no chain of rules links cannot affect each other, so each linked component has a small solver
//! of its own. A question goes to a solver only when no cheaper test settles it.

use casewright_random::Rng;
use rustc_hash::FxHashMap;

use super::checker::Checker;
use super::component::{Component, RowQuery};
use super::level_set::LevelSet;
use crate::{Cell, Error, Level, OPEN, Row, cells_of};

/// Answers questions about partial rows.
///
/// After the cutoff, a no may only mean that the solver gave up. Call [`Self::confirm`] before relying on
/// one.
pub struct ConstraintHandler<'a> {
    checker: &'a Checker,
    components: Vec<Component<'a>>,
    component_of_column: Vec<Option<usize>>,
    /// Whether each pair of cells that was asked about is possible. Most impossible tuples hold an impossible
    /// pair or value, and those are few enough to keep.
    known_pairs: FxHashMap<[Cell; 2], bool>,
}

impl<'a> ConstraintHandler<'a> {
    pub fn new(checker: &'a Checker) -> Self {
        let levels = checker.levels();
        // The columns that rules link share a leader, which is the first of them.
        let mut leader: Vec<usize> = (0..levels.len()).collect();
        for group in checker.groups() {
            let mut joined: Vec<usize> = group.columns.iter().map(|&column| leader[column]).collect();
            joined.sort_unstable();
            joined.dedup();
            if joined.len() > 1 {
                for old in leader.iter_mut().filter(|old| joined.binary_search(old).is_ok()) {
                    *old = joined[0];
                }
            }
        }
        let mut groups_of_leader = vec![Vec::new(); levels.len()];
        for (index, group) in checker.groups().iter().enumerate() {
            groups_of_leader[leader[group.columns[0]]].push(index);
        }
        let mut components = Vec::new();
        let mut component_of_column = vec![None; levels.len()];
        for first in
            (0..levels.len()).filter(|&column| leader[column] == column && checker.constrains(column))
        {
            let columns: Vec<usize> =
                (first..levels.len()).filter(|&column| leader[column] == first).collect();
            for &column in &columns {
                component_of_column[column] = Some(components.len());
            }
            components.push(Component::new(checker, columns, &groups_of_leader[first]));
        }
        Self { checker, components, component_of_column, known_pairs: FxHashMap::default() }
    }

    pub fn has_given_up(&self) -> bool {
        self.components.iter().any(Component::has_given_up)
    }

    /// Fails unless every no so far was a proof.
    pub fn confirm(&self) -> Result<(), Error> {
        if self.has_given_up() { Err(Error::OutOfTime) } else { Ok(()) }
    }

    /// Whether rules link wide columns, so that a propagator answers for them.
    pub fn has_wide_component(&self) -> bool {
        self.components.iter().any(Component::has_propagator)
    }

    /// The cells that lie in `component`.
    fn inside(&self, component: usize, cells: impl IntoIterator<Item = Cell>) -> Vec<Cell> {
        cells.into_iter().filter(|&(column, _)| self.component_of_column[column] == Some(component)).collect()
    }

    /// Some valid row, if there is one.
    pub fn any_row(&mut self) -> Option<Row> {
        let mut row = vec![0; self.component_of_column.len()];
        for component in &mut self.components {
            if !component.allows(&[]) {
                return None;
            }
            component.read(&mut row);
        }
        Some(row)
    }

    /// For each column, which levels can appear, given that some row is valid.
    pub fn live_levels(&mut self) -> Vec<Vec<bool>> {
        let mut live = Vec::new();
        for (&count, component) in self.checker.levels().iter().zip(&self.component_of_column) {
            live.push(vec![component.is_none(); count]);
        }
        for component in &mut self.components {
            component.mark_live_levels(&mut live);
        }
        live
    }

    /// Whether some valid row holds all of `cells`, given that some row is valid.
    pub fn allows(&mut self, cells: &[Cell]) -> bool {
        // The components in which three or more cells lie, so that their pairs do not settle the question.
        let mut crowded = Vec::new();
        for (index, &cell @ (column, _)) in cells.iter().enumerate() {
            let Some(component) = self.component_of_column[column] else { continue };
            let linked = cells[..=index]
                .iter()
                .filter(|&&(other, _)| self.component_of_column[other] == Some(component));
            for (count, &other) in linked.enumerate() {
                if self.components[component].clash(other, cell) {
                    return false;
                }
                let solve = || self.components[component].allows(&[other, cell]);
                if !*self.known_pairs.entry([other, cell]).or_insert_with(solve) {
                    return false;
                }
                if count == 2 && !crowded.contains(&component) {
                    crowded.push(component);
                }
            }
        }
        crowded.into_iter().all(|component| {
            let inside = self.inside(component, cells.iter().copied());
            self.components[component].allows(&inside)
        })
    }

    /// Whether the open cells of `row` can be filled validly.
    pub fn can_complete(&mut self, row: &[Level]) -> bool {
        if !row.contains(&OPEN) {
            return self.checker.holds(row);
        }
        self.components.iter_mut().all(|component| {
            let cells = component.columns.iter().map(|&column| (column, row[column]));
            let cells: Vec<Cell> = cells.filter(|&(_, level)| level != OPEN).collect();
            component.allows(&cells)
        })
    }

    /// Whether every valid row with `cells` has `cell` too, given that some valid row has them all.
    pub fn forces(&mut self, cells: impl IntoIterator<Item = Cell>, cell: Cell) -> bool {
        let (column, _) = cell;
        let Some(component) = self.component_of_column[column] else {
            return self.checker.levels()[column] == 1;
        };
        let cells = self.inside(component, cells);
        !self.components[component].solve(&RowQuery {
            cells: &cells,
            without: Some(cell),
            ..RowQuery::default()
        })
    }

    /// A set that has every level that `decided` can take in `column`, where that is cheap to know.
    pub fn candidates(&mut self, decided: &[Level], column: usize) -> Option<&LevelSet> {
        let component = self.component_of_column[column]
            .filter(|&component| self.components[component].has_propagator())?;
        let cells = self.inside(component, cells_of(decided));
        self.components[component].candidates(&cells, column)
    }

    /// Splits `columns` into sets that can be filled independently of each other.
    pub fn independent_sets(&self, columns: &[usize]) -> Vec<Vec<usize>> {
        let mut sets: Vec<Vec<usize>> = Vec::new();
        for &column in columns {
            let component = self.component_of_column[column];
            match sets
                .iter_mut()
                .find(|set| component.is_some() && self.component_of_column[set[0]] == component)
            {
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

    /// The work of [`Self::admit`], and with an `rng` that of [`Self::admit_gently`].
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
        for &(column, level) in cells {
            row[column] = level;
        }
        let broken = cells.iter().filter(|&&(column, _)| !self.checker.holds_at(row, column));
        let mut components: Vec<usize> =
            broken.filter_map(|&(column, _)| self.component_of_column[column]).collect();
        components.sort_unstable();
        components.dedup();
        let solved = components.iter().all(|&component| {
            let needs = self.inside(component, cells.iter().copied().chain(cells_of(decided)));
            let component = &mut self.components[component];
            let mut wishes = Vec::new();
            if let Some(rng) = &mut rng {
                let open = component.columns.iter().filter(|&&column| decided[column] == OPEN);
                wishes.extend(open.map(|&column| (column, row[column])));
                rng.shuffle(&mut wishes);
            }
            component.solve(&RowQuery { cells: &needs, without: None, like: Some(row), wishes: &wishes })
        });
        if solved {
            for &component in &components {
                self.components[component].read(row);
            }
        } else {
            for (column, level) in before {
                row[column] = level;
            }
        }
        solved
    }

    /// Whether a fast test shows that `cell` cannot join the `decided` cells. It serves wide columns, where
    /// most attempts to place a cell fail. `row` stays as it was.
    fn is_plainly_refused(&mut self, row: &mut [Level], decided: &[Level], cell: Cell) -> bool {
        let (column, level) = cell;
        let Some(component) = self.component_of_column[column] else { return false };
        let component = &mut self.components[component];
        if !component.has_propagator() || row[column] == level {
            return false;
        }
        let before = std::mem::replace(&mut row[column], level);
        let fails = self.checker.fails_for_good(row, column, decided);
        row[column] = before;
        fails
            || (0..component.columns.len()).any(|place| {
                let other = component.columns[place];
                decided[other] != OPEN && component.clash(cell, (other, decided[other]))
            })
    }

    /// A rough count of the operations that make a row valid again after a change to `column`.
    pub fn repair_cost(&self, column: usize) -> usize {
        let Some(component) = self.component_of_column[column].map(|component| &self.components[component])
        else {
            return 0;
        };
        let mut cost = 150 * (component.columns.len() - 1);
        if component.has_propagator() {
            cost += 5 * component.columns.iter().map(|&column| self.checker.levels()[column]).sum::<usize>();
        }
        cost
    }
}
