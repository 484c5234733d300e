//! PICT's sub-models: each group gets a table of its own, whose rows become one column's levels.
//!
//! Where constraints cross groups, or groups overlap, the chosen settings may not fit together for
//! some valid combination. PICT loses that combination. Here a group gains a setting instead.

use super::case::Case;
use super::check::CoverageMeter;
use super::cover::{CoverTask, CoveredLayout};
use super::layout::{Layout, LayoutColumn, compound_layout};
use super::requirements::Requirements;
use super::{Algorithm, Unobserved};
use crate::engine::Effort;
use crate::limits::{self, MAX_VALUES};
use crate::logic::{Literal, Sat};
use crate::solution::STANDARD_WORK;
use crate::{Cell, Error, Level, Model, OPEN, Row, cells_of};

/// Covers all the requirements, with or without sub-models.
pub fn cover(
    task: &mut CoverTask,
    requirements: &Requirements,
    mut given: Vec<Row>,
) -> Result<CoveredLayout, Error> {
    let model = task.model;
    if model.submodels.is_empty() {
        return task.cover(&Layout::plain(model, requirements.of_parameters.clone()), given);
    }
    // With every setting of every group there was no choice that could have been better.
    // A relation is covered through whole settings, which may be more than it needs.
    let is_bound_sure = requirements.within_submodels.iter().all(|family| family.choose == family.pool.len())
        && requirements.for_relations.is_empty()
        && given.iter().all(|row| !row.contains(&OPEN));
    let mut groups = Vec::new();
    for family in &requirements.within_submodels {
        let work = task.effort.work().min(STANDARD_WORK) / (2 * model.submodels.len() as u64);
        let rows = side_task(task, task.algorithm, work)
            .cover(&Layout::plain(model, vec![family.clone()]), given.clone())?
            .rows;
        limits::require("settings of one sub-model", (rows.len() - given.len()) as f64, MAX_VALUES as u64)?;
        groups.push(LayoutColumn::of_rows(&family.pool, &rows));
    }
    let mut finder = SettingFinder::new(model, groups);
    for row in given.iter_mut().filter(|row| row.contains(&OPEN)) {
        *row = finder.fit(&cells_of(row).collect::<Vec<_>>())?;
    }
    let meter = CoverageMeter::new(model, requirements)?;
    loop {
        let layout = compound_layout(model, requirements, finder.groups.clone())?;
        let rough_table = side_task(task, Algorithm::Ipog, 0).cover(&layout, given.clone())?;
        let lost = meter.missing_of_parameters(&rough_table.rows)?;
        if lost.is_empty() {
            let mut covered = task.cover(&layout, given)?;
            if !is_bound_sure {
                covered.lower_bound = None;
            }
            return Ok(covered);
        }
        let before = finder.setting_count();
        for tuple in &lost {
            finder.fit(tuple)?;
        }
        if finder.setting_count() == before {
            return Err(Error::Internal(
                "the sub-models could not be completed; please report this model as a bug".into(),
            ));
        }
    }
}

/// A task for a table that is only a step on the way.
fn side_task<'a>(task: &mut CoverTask<'a>, algorithm: Algorithm, work: u64) -> CoverTask<'a> {
    CoverTask {
        model: task.model,
        algorithm,
        effort: Effort::Work(work),
        observer: &Unobserved,
        rng: task.rng.fork(),
    }
}

/// Finds whole rows that need as few new settings as it can manage.
struct SettingFinder {
    groups: Vec<LayoutColumn>,
    sat: Sat,
    /// For each group, a literal that is true when the row has one of its known settings.
    uses_known: Vec<Literal>,
    /// A literal that is true when the row has no negative value.
    is_positive: Literal,
}

impl SettingFinder {
    fn new(model: &Model, groups: Vec<LayoutColumn>) -> Self {
        let mut sat = Case::Any.solver(model);
        let restrictions: Vec<Literal> =
            Case::Positive.own_rules(model).iter().map(|rule| sat.literal(rule)).collect();
        let is_positive = sat.all(restrictions);
        let mut uses_known = Vec::new();
        for group in &groups {
            let settings =
                (0..group.settings.len() as Level).map(|level| holds(&mut sat, group.cells(level))).collect();
            uses_known.push(sat.any(settings));
        }
        Self { groups, sat, uses_known, is_positive }
    }

    fn setting_count(&self) -> usize {
        self.groups.iter().map(|group| group.settings.len()).sum()
    }

    /// A valid row with `cells`, positive if possible. Its settings are known from then on.
    fn fit(&mut self, cells: &[Cell]) -> Result<Row, Error> {
        let mut needs: Vec<Literal> = cells.iter().map(|&cell| self.sat.is(cell)).collect();
        needs.push(self.is_positive);
        if !self.sat.solve(&needs) {
            needs.pop();
        }
        let is_solved = self.sat.solve_wishing(&needs, &self.uses_known);
        self.sat.confirm()?;
        assert!(is_solved, "the cells are valid");
        let mut row = vec![OPEN; self.sat.columns().len()];
        self.sat.read(&mut row);
        for (group, uses_known) in self.groups.iter_mut().zip(&mut self.uses_known) {
            let before = group.settings.len();
            group.learn(&row);
            if group.settings.len() > before {
                let new = holds(&mut self.sat, group.members.iter().map(|&member| (member, row[member])));
                *uses_known = self.sat.any(vec![*uses_known, new]);
            }
        }
        Ok(row)
    }
}

/// A literal that is true when the row has all of `cells`.
fn holds(sat: &mut Sat, cells: impl Iterator<Item = Cell>) -> Literal {
    let literals: Vec<Literal> = cells.map(|cell| sat.is(cell)).collect();
    sat.all(literals)
}
