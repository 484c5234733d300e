//! Columns that rules link, with what answers questions about them: a propagator first, where the
//! columns are wide, and then the SAT solver.

use super::checker::Checker;
use super::level_set::LevelSet;
use super::propagator::Propagator;
use super::rule::Rule;
use super::sat::{Literal, Sat};
use crate::{Cell, Level};

/// A connected component of the graph in which rules link columns.
pub struct Component<'a> {
    checker: &'a Checker,
    /// The columns, in rising order.
    pub columns: Vec<usize>,
    rules: Vec<&'a Rule>,
    propagator: Option<Propagator<'a>>,
    /// The SAT solver, which is made for the first question that needs it.
    sat: Option<Sat>,
    /// Whether the last row that was found is the propagator's, not the solver's.
    is_propagated: bool,
}

/// What a valid row is wanted to have.
#[derive(Default)]
pub struct RowQuery<'a> {
    pub cells: &'a [Cell],
    /// A cell that the row must not have.
    pub without: Option<Cell>,
    /// A whole row that the answer may as well resemble.
    pub like: Option<&'a [Level]>,
    /// Cells of `like` that are worth more calls to the solver, the most wanted first.
    pub wishes: &'a [Cell],
}

impl<'a> Component<'a> {
    /// The component of the sorted `columns`. `groups` are the indexes of its rules among the checker's
    /// groups.
    pub fn new(checker: &'a Checker, columns: Vec<usize>, groups: &[usize]) -> Self {
        let groups = groups.iter().map(|&group| &checker.groups()[group]);
        let rules = groups.clone().flat_map(|group| &group.rules).collect();
        let compiled = groups.flat_map(|group| &group.compiled).collect();
        let propagator = Propagator::new(checker.levels(), &columns, compiled);
        Self { checker, columns, rules, propagator, sat: None, is_propagated: false }
    }

    fn sat(&mut self) -> &mut Sat {
        self.sat.get_or_insert_with(|| {
            let mut sat = Sat::new(self.checker.levels(), self.columns.clone(), self.checker.cutoff());
            for rule in &self.rules {
                sat.require(rule);
            }
            sat
        })
    }

    pub fn has_given_up(&self) -> bool {
        self.sat.as_ref().is_some_and(Sat::has_given_up)
    }

    pub fn has_propagator(&self) -> bool {
        self.propagator.is_some()
    }

    /// Whether it is cheap to see that no valid row has both cells.
    pub fn clash(&mut self, first: Cell, second: Cell) -> bool {
        self.propagator.as_mut().is_some_and(|propagator| propagator.rules_out(first, second))
    }

    /// A set that has every level that `column` can take beside `cells`, where that is cheap to know.
    pub fn candidates(&mut self, cells: &[Cell], column: usize) -> Option<&LevelSet> {
        let propagator = self.propagator.as_mut()?;
        propagator.assume(cells).then(|| propagator.domain(column))
    }

    pub fn allows(&mut self, cells: &[Cell]) -> bool {
        self.solve(&RowQuery { cells, ..RowQuery::default() })
    }

    /// Whether there is a row as the query asks for. [`Self::read`] then gives it.
    pub fn solve(&mut self, query: &RowQuery) -> bool {
        if let Some(propagator) = &mut self.propagator {
            if !propagator.assume(query.cells) {
                return false;
            }
            if query.without.is_some_and(|cell| !propagator.exclude(cell)) {
                return false;
            }
            self.is_propagated = propagator.complete(query.like);
            if self.is_propagated {
                return true;
            }
        }
        let sat = self.sat();
        let mut needs: Vec<Literal> = query.cells.iter().map(|&cell| sat.is(cell)).collect();
        needs.extend(query.without.map(|cell| !sat.is(cell)));
        let wishes: Vec<Literal> = query.wishes.iter().map(|&cell| sat.is(cell)).collect();
        sat.solve_wishing(&needs, &wishes)
    }

    /// Writes the component's columns of the row that was last found into `row`.
    pub fn read(&mut self, row: &mut [Level]) {
        match &self.propagator {
            Some(propagator) if self.is_propagated => propagator.read(row),
            _ => self.sat().read(row),
        }
    }

    /// Marks the levels of the component's columns that some valid row holds. `live` has every column.
    pub fn mark_live_levels(&mut self, live: &mut [Vec<bool>]) {
        let mut row = vec![0; live.len()];
        for column in self.columns.clone() {
            for level in 0..live[column].len() {
                if !live[column][level] && self.allows(&[(column, level as Level)]) {
                    self.read(&mut row);
                    for &column in &self.columns {
                        live[column][usize::from(row[column])] = true;
                    }
                }
            }
        }
    }
}
