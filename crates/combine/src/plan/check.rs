//! Measures any table against a model. It works from the model's own values and constraints,
//! not from what the search made of them.

use rayon::prelude::*;
use serde::Serialize;

use super::case::Case;
use super::explain::{self, Explainer};
use super::layout::{Layout, LayoutColumn, compound_layout};
use super::requirements::Requirements;
use crate::engine::{CoveringProblem, IndexedTable, find_missing};
use crate::given_row::BadCell;
use crate::{Cell, Error, GivenRow, Model, Row, Strength};

/// The most missing combinations that are listed; all are counted.
const MOST_LISTED: usize = 100_000;

/// A row that breaks a constraint, and so covers nothing.
#[derive(Debug, Serialize)]
pub struct InvalidRow {
    pub line: usize,
    /// Why it is not valid, as the end of a sentence about it.
    pub reason: String,
}

/// How much of a model some rows cover.
#[derive(Debug, Default)]
pub struct Coverage {
    pub strength: usize,
    pub rows: usize,
    pub covered: u64,
    pub missing: u64,
    /// The first of the missing combinations.
    pub(crate) listed: Vec<Vec<Cell>>,
    pub(crate) invalid_rows: Vec<InvalidRow>,
    /// The cells that hold no value of the model. The rest of their rows counts.
    pub(crate) bad_cells: Vec<BadCell>,
    /// Whether the solver gave up, so that some combinations that no row holds were taken for impossible
    /// without a proof.
    is_cut_short: bool,
}

impl Coverage {
    pub fn is_complete(&self) -> bool {
        self.missing == 0 && self.invalid_rows.is_empty() && self.bad_cells.is_empty()
    }

    fn absorb(&mut self, other: Self) {
        self.covered += other.covered;
        self.missing += other.missing;
        self.is_cut_short |= other.is_cut_short;
        self.listed.extend(other.listed.into_iter().take(MOST_LISTED - self.listed.len()));
    }
}

/// Measures how much of a model the `rows` cover.
pub fn check(model: &Model, rows: &[GivenRow], strength: Option<Strength>) -> Result<Coverage, Error> {
    let requirements = Requirements::new(model, strength)?;
    let checker = explain::checker(model);
    let mut explainer = Explainer::new(model, &checker);
    let meter = CoverageMeter::new(model, &requirements)?;
    let mut valid_rows = Vec::new();
    let mut invalid_rows = Vec::new();
    for row in rows {
        match explainer.fault(&row.levels)? {
            Some(reason) => invalid_rows.push(InvalidRow { line: row.line, reason }),
            None => valid_rows.push(row.levels.clone()),
        }
    }
    let coverage = meter.measure(&valid_rows)?;
    if coverage.is_cut_short {
        return Err(Error::OutOfTime);
    }
    let bad_cells = rows.iter().flat_map(|row| row.bad_cells.clone()).collect();
    Ok(Coverage { rows: rows.len(), invalid_rows, bad_cells, ..coverage })
}

/// Measures tables against what a model requires.
pub struct CoverageMeter<'a> {
    model: &'a Model,
    requirements: &'a Requirements,
    of_parameters: LayoutProblems,
}

impl<'a> CoverageMeter<'a> {
    pub fn new(model: &'a Model, requirements: &'a Requirements) -> Result<Self, Error> {
        let of_parameters =
            LayoutProblems::new(model, Layout::plain(model, requirements.of_parameters.clone()))?;
        Ok(Self { model, requirements, of_parameters })
    }

    /// Measures some rows, all of which are valid.
    pub fn measure(&self, rows: &[Row]) -> Result<Coverage, Error> {
        let mut coverage =
            Coverage { strength: self.requirements.strength, rows: rows.len(), ..Coverage::default() };
        coverage.absorb(self.of_parameters.measure(self.model, rows));

        // Whichever settings of a sub-model the table has, it must combine with the other units.
        let groups: Vec<LayoutColumn> =
            self.model.submodels.iter().map(|group| LayoutColumn::of_rows(&group.members, rows)).collect();
        let compound: Vec<usize> =
            (0..groups.len()).filter(|&group| groups[group].members.len() > 1).collect();
        let main = &self.requirements.between_units;
        if main.strength() > 1
            && !compound.is_empty()
            && groups.iter().all(|group| !group.settings.is_empty())
        {
            let mut layout = compound_layout(self.model, self.requirements, groups)?;
            layout.families = compound.iter().filter_map(|&group| main.having(group)).collect();
            coverage.absorb(LayoutProblems::new(self.model, layout)?.measure(self.model, rows));
        }
        Ok(coverage)
    }

    /// The first combinations of single values that the valid `rows` lack.
    pub fn missing_of_parameters(&self, rows: &[Row]) -> Result<Vec<Vec<Cell>>, Error> {
        let coverage = self.of_parameters.measure(self.model, rows);
        if coverage.is_cut_short { Err(Error::OutOfTime) } else { Ok(coverage.listed) }
    }
}

fn has_valid_row(problem: &CoveringProblem) -> Result<bool, Error> {
    let mut constraints = problem.constraints();
    let row = constraints.any_row();
    constraints.confirm()?;
    Ok(row.is_some())
}

/// A layout with the problems that say which of its tuples are valid.
struct LayoutProblems {
    layout: Layout,
    /// The problem of all valid rows.
    any: CoveringProblem,
    /// The problem of the rows without a negative value. Only a model that has negative values has it.
    positive: Option<CoveringProblem>,
    has_valid_row: bool,
}

impl LayoutProblems {
    fn new(model: &Model, layout: Layout) -> Result<Self, Error> {
        let any = layout.problem(model, Case::Any)?;
        let mut positive = None;
        if model.negatives().next().is_some() {
            let problem = layout.problem(model, Case::Positive)?;
            if has_valid_row(&problem)? {
                positive = Some(problem);
            }
        }
        Ok(Self { has_valid_row: has_valid_row(&any)?, layout, any, positive })
    }

    fn measure(&self, model: &Model, rows: &[Row]) -> Coverage {
        if !self.has_valid_row {
            return Coverage::default();
        }
        let mut coverage = self.scan(&self.any, rows.iter(), self.positive.as_ref());
        if let Some(positive) = &self.positive {
            let rows = rows.iter().filter(|row| Case::of_row(model, row) == Case::Positive);
            let in_positive_rows = self.scan(positive, rows, None);
            // The first scan took every tuple that a positive row could hold as covered.
            coverage.covered = coverage.covered.saturating_sub(in_positive_rows.missing);
            coverage.absorb(Coverage { covered: 0, ..in_positive_rows });
        }
        coverage
    }

    /// Counts the tuples of `problem` that the rows hold and lack. A tuple that is valid in `scanned_later`
    /// counts as covered, because the scan of that problem will find it if it is missing.
    fn scan<'a>(
        &self,
        problem: &CoveringProblem,
        rows: impl Iterator<Item = &'a Row>,
        scanned_later: Option<&CoveringProblem>,
    ) -> Coverage {
        let table =
            IndexedTable::new(&problem.levels, &rows.map(|row| self.layout.project(row)).collect::<Vec<_>>());
        let prefix_groups: Vec<_> = problem.sets.prefix_groups().collect();
        let scan_share = |prefix_groups: &[_]| {
            let mut constraints = problem.constraints();
            let mut later = scanned_later.map(CoveringProblem::constraints);
            let mut coverage = Coverage::default();
            for &group in prefix_groups {
                let held = find_missing(&table, &problem.levels, group, &mut constraints, |tuple| {
                    if later.as_mut().is_some_and(|later| later.allows(tuple)) {
                        coverage.covered += 1;
                        return;
                    }
                    coverage.missing += 1;
                    if coverage.listed.len() < MOST_LISTED {
                        coverage.listed.push(self.expand(tuple));
                    }
                });
                coverage.covered += held;
            }
            coverage.is_cut_short =
                constraints.has_given_up() || later.is_some_and(|later| later.has_given_up());
            coverage
        };
        let shares: Vec<Coverage> =
            prefix_groups.par_chunks(prefix_groups.len() / 8 + 64).map(scan_share).collect();
        let mut coverage = Coverage::default();
        for share in shares {
            coverage.absorb(share);
        }
        coverage
    }

    /// A tuple of the layout's columns as cells of parameters.
    fn expand(&self, tuple: &[Cell]) -> Vec<Cell> {
        let mut cells: Vec<Cell> =
            tuple.iter().flat_map(|&(column, level)| self.layout.columns[column].cells(level)).collect();
        cells.sort_unstable();
        cells.dedup();
        cells
    }
}
