//! Says which constraints are to blame: for a contradiction, an impossible value or a bad row.

use super::case::Case;
use crate::logic::{Checker, ConstraintHandler, Literal, Sat};
use crate::{Cell, Error, Level, Model, OPEN, Warnings, cells_of};

/// A checker of whole rows of parameters against the model's constraints.
pub fn checker(model: &Model) -> Checker {
    Case::Any.checker(model)
}

/// Finds the constraints that rule out a row or a value.
pub struct Explainer<'a> {
    model: &'a Model,
    constraints: ConstraintHandler<'a>,
    /// The solver that finds them, which is made for the first clash.
    selector_solver: Option<SelectorSolver>,
    /// The line on which each constraint starts.
    lines: Vec<usize>,
}

/// A solver in which each constraint holds only where its selector literal is assumed, so that it can be left
/// out.
struct SelectorSolver {
    sat: Sat,
    selectors: Vec<Literal>,
}

impl SelectorSolver {
    fn new(model: &Model) -> Self {
        let mut sat = Sat::with_rules(&model.levels(), &Case::Any.own_rules(model), &model.cutoff);
        let selectors = model.constraints.iter().map(|constraint| sat.literal(&constraint.rule)).collect();
        Self { sat, selectors }
    }

    /// The constraints among `suspects` that take part in a proof against `cells`, if one is found.
    fn blamed(&mut self, cells: &[Cell], suspects: &[usize]) -> Option<Vec<usize>> {
        let mut assumptions: Vec<Literal> = cells.iter().map(|&cell| self.sat.is(cell)).collect();
        assumptions.extend(suspects.iter().map(|&index| self.selectors[index]));
        if self.sat.solve(&assumptions) || self.sat.has_given_up() {
            return None;
        }
        Some(suspects.iter().copied().filter(|&index| self.sat.blames(self.selectors[index])).collect())
    }
}

impl<'a> Explainer<'a> {
    /// An explainer for a model. `checker` is what [`checker`] gives for that model.
    pub fn new(model: &'a Model, checker: &'a Checker) -> Self {
        let line_at = model.source.line_numbers();
        let lines = model.constraints.iter().map(|constraint| line_at(constraint.span.start));
        Self {
            model,
            constraints: ConstraintHandler::new(checker),
            selector_solver: None,
            lines: lines.collect(),
        }
    }

    /// Constraints that together rule out the impossible `cells`. None of them could be left out,
    /// unless the cutoff came first.
    fn clash(&mut self, cells: &[Cell]) -> Vec<usize> {
        let selector_solver = self.selector_solver.get_or_insert_with(|| SelectorSolver::new(self.model));
        let all: Vec<usize> = (0..self.lines.len()).collect();
        let mut clash = selector_solver.blamed(cells, &all).unwrap_or(all);
        for suspect in clash.clone() {
            let others: Vec<usize> = clash.iter().copied().filter(|&index| index != suspect).collect();
            if others.len() < clash.len() {
                clash = selector_solver.blamed(cells, &others).unwrap_or(clash);
            }
        }
        clash
    }

    /// Some constraints as a message names them.
    fn name(&self, constraints: &[usize]) -> String {
        let mut lines: Vec<String> = constraints.iter().map(|&index| self.lines[index].to_string()).collect();
        lines.dedup();
        let file = &self.model.source.name;
        match &lines[..] {
            [] => "the limit of one negative value in a row".into(),
            [line] => format!("the constraint on line {line} of {file}"),
            [first @ .., last] => {
                format!("the constraints on lines {} and {last} of {file}", first.join(", "))
            }
        }
    }

    /// Why `row` is not valid, or cannot be completed, as the end of a sentence about it.
    pub fn fault(&mut self, row: &[Level]) -> Result<Option<String>, Error> {
        if self.constraints.can_complete(row) {
            return Ok(None);
        }
        self.constraints.confirm()?;
        let clash = if cells_of(row).filter(|&cell| self.model.value(cell).is_negative).count() > 1 {
            Vec::new()
        } else if row.contains(&OPEN) {
            self.clash(&cells_of(row).collect::<Vec<_>>())
        } else {
            let broken = self.model.constraints.iter().position(|constraint| !constraint.rule.holds(row));
            Vec::from_iter(broken)
        };
        Ok(Some(format!("breaks {}", self.name(&clash))))
    }
}

/// Refuses a model without a valid row, and warns of each value that no valid row has.
pub fn audit(model: &Model, warnings: &mut Warnings) -> Result<(), Error> {
    if model.constraints.is_empty() {
        return Ok(());
    }
    let checker = checker(model);
    let mut explainer = Explainer::new(model, &checker);
    if explainer.constraints.any_row().is_none() {
        explainer.constraints.confirm()?;
        let clash = explainer.clash(&[]);
        let message = match clash.len() {
            1 => "no row can satisfy this constraint".into(),
            count => format!("no row can satisfy these {count} constraints together"),
        };
        let spans = clash.iter().map(|&index| model.constraints[index].span.clone());
        return Err(Error::Input(model.source.quote(spans, &message)));
    }
    let live = explainer.constraints.live_levels();
    explainer.constraints.confirm()?;
    for (column, live) in live.iter().enumerate() {
        let dead: Vec<Cell> =
            (0..live.len()).filter(|&level| !live[level]).map(|level| (column, level as Level)).collect();
        if dead.is_empty() {
            continue;
        }
        warnings.add(|| {
            let mut clash: Vec<usize> =
                dead.iter().take(20).flat_map(|&cell| explainer.clash(&[cell])).collect();
            clash.sort_unstable();
            clash.dedup();
            let values: Vec<String> =
                dead.iter().map(|&cell| format!("`{}`", model.spell(cell, 0))).collect();
            let name = &model.parameters[column].name;
            format!("`{name}` can never be {}, because of {}", values.join(" or "), explainer.name(&clash))
        });
    }
    Ok(())
}
