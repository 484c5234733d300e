//! Measures any table against a model. It works from the model's own values and constraints,
//! not from what the search made of them.

use rayon::prelude::*;

use super::case::Case;
use super::demands::Demands;
use super::explain::{self, Explainer};
use super::layout::{Column, Layout, compound_layout};
use crate::engine::{Problem, Table, find_missing};
use crate::model::BadCell;
use crate::{Cell, Error, GivenRow, Model, Row, Strength};

/// The most missing combinations that are listed; all are counted.
const MOST_LISTED: usize = 100_000;

#[derive(Debug, Default)]
pub struct Coverage {
    pub strength: usize,
    pub rows: usize,
    pub covered: u64,
    pub missing: u64,
    /// The first of the missing combinations.
    pub(crate) listed: Vec<Vec<Cell>>,
    /// The line of each row that is not valid, and why. Such a row covers nothing.
    pub(crate) faults: Vec<(usize, String)>,
    /// The cells that hold no value of the model. The rest of their rows counts.
    pub(crate) bad_cells: Vec<BadCell>,
    /// The solver gave up, so some combinations that no row holds were taken for impossible unproven.
    is_cut_short: bool,
}

impl Coverage {
    pub fn is_complete(&self) -> bool {
        self.missing == 0 && self.faults.is_empty() && self.bad_cells.is_empty()
    }

    fn absorb(&mut self, other: Self) {
        self.covered += other.covered;
        self.missing += other.missing;
        self.is_cut_short |= other.is_cut_short;
        self.listed.extend(other.listed.into_iter().take(MOST_LISTED - self.listed.len()));
    }
}

pub fn check(model: &Model, rows: &[GivenRow], strength: Option<Strength>) -> Result<Coverage, Error> {
    let demands = Demands::new(model, strength)?;
    let levels: Vec<Row> = rows.iter().map(|row| row.levels.clone()).collect();
    let checker = explain::checker(model);
    let mut explainer = Explainer::new(model, &checker);
    let mut coverage = Inspector::new(model, &demands)?.measure(&levels, &mut explainer)?;
    if coverage.is_cut_short {
        return Err(Error::OutOfTime);
    }
    coverage.bad_cells = rows.iter().flat_map(|row| row.bad_cells.clone()).collect();
    coverage.faults.iter_mut().for_each(|(place, _)| *place = rows[*place].line);
    Ok(coverage)
}

pub struct Inspector<'a> {
    model: &'a Model,
    demands: &'a Demands,
    of_parameters: View,
}

impl<'a> Inspector<'a> {
    pub fn new(model: &'a Model, demands: &'a Demands) -> Result<Self, Error> {
        let of_parameters = View::new(model, Layout::plain(model, demands.of_parameters.clone()))?;
        Ok(Self { model, demands, of_parameters })
    }

    /// Its faults give the places of rows, not their lines.
    pub fn measure(&self, rows: &[Row], explainer: &mut Explainer) -> Result<Coverage, Error> {
        let mut coverage =
            Coverage { strength: self.demands.strength, rows: rows.len(), ..Coverage::default() };
        let mut valid = Vec::new();
        for (place, row) in rows.iter().enumerate() {
            match explainer.fault(row)? {
                Some(fault) => coverage.faults.push((place, fault)),
                None => valid.push(row.clone()),
            }
        }
        coverage.absorb(self.of_parameters.measure(self.model, &valid));

        // Whichever settings of a sub-model the table has, it must combine with the other units.
        let groups: Vec<Column> =
            self.model.submodels.iter().map(|group| Column::of_rows(&group.members, &valid)).collect();
        let compound: Vec<usize> =
            (0..groups.len()).filter(|&group| groups[group].members.len() > 1).collect();
        let main = &self.demands.between_units;
        if main.strength() > 1
            && !compound.is_empty()
            && groups.iter().all(|group| !group.settings.is_empty())
        {
            let mut layout = compound_layout(self.model, self.demands, groups)?;
            layout.blocks = compound.iter().filter_map(|&group| main.having(group)).collect();
            coverage.absorb(View::new(self.model, layout)?.measure(self.model, &valid));
        }
        Ok(coverage)
    }

    /// The first combinations of single values that the valid `rows` lack.
    pub fn missing_of_parameters(&self, rows: &[Row]) -> Result<Vec<Vec<Cell>>, Error> {
        let coverage = self.of_parameters.measure(self.model, rows);
        if coverage.is_cut_short { Err(Error::OutOfTime) } else { Ok(coverage.listed) }
    }
}

fn has_valid_row(problem: &Problem) -> Result<bool, Error> {
    let mut oracle = problem.oracle();
    let row = oracle.any_row();
    oracle.confirm()?;
    Ok(row.is_some())
}

/// A layout with the problems that say which of its tuples are valid.
struct View {
    layout: Layout,
    any: Problem,
    /// Only for a model with negative values.
    positive: Option<Problem>,
    has_valid_row: bool,
}

impl View {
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
            let unhidden = self.scan(positive, rows, None);
            // The first scan took every tuple that a positive row could hold as covered.
            coverage.covered = coverage.covered.saturating_sub(unhidden.missing);
            coverage.absorb(Coverage { covered: 0, ..unhidden });
        }
        coverage
    }

    /// Tuples that are valid in `excused` count as covered.
    fn scan<'a>(
        &self,
        problem: &Problem,
        rows: impl Iterator<Item = &'a Row>,
        excused: Option<&Problem>,
    ) -> Coverage {
        let table =
            Table::new(&problem.levels, &rows.map(|row| self.layout.project(row)).collect::<Vec<_>>());
        let fans: Vec<_> = problem.sets.fans().collect();
        let scan_share = |fans: &[_]| {
            let (mut oracle, mut excuse) = (problem.oracle(), excused.map(Problem::oracle));
            let mut coverage = Coverage::default();
            for &fan in fans {
                let held = find_missing(&table, &problem.levels, fan, &mut oracle, |tuple| {
                    if excuse.as_mut().is_some_and(|excuse| excuse.allows(tuple)) {
                        coverage.covered += 1;
                    } else {
                        coverage.missing += 1;
                        coverage
                            .listed
                            .extend((coverage.listed.len() < MOST_LISTED).then(|| self.expand(tuple)));
                    }
                });
                coverage.covered += held;
            }
            coverage.is_cut_short =
                oracle.has_given_up() || excuse.is_some_and(|excuse| excuse.has_given_up());
            coverage
        };
        let shares: Vec<Coverage> = fans.par_chunks(fans.len() / 8 + 64).map(scan_share).collect();
        let mut coverage = Coverage::default();
        shares.into_iter().for_each(|share| coverage.absorb(share));
        coverage
    }

    fn expand(&self, tuple: &[Cell]) -> Vec<Cell> {
        let mut cells: Vec<Cell> =
            tuple.iter().flat_map(|&(column, level)| self.layout.columns[column].cells(level)).collect();
        cells.sort_unstable();
        cells.dedup();
        cells
    }
}
