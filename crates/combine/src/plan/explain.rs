//! Says which constraints are to blame: for a contradiction, an impossible value or a bad row.

use super::case::Case;
use crate::logic::{Literal, Sat};
use crate::source::Warnings;
use crate::{Cell, Error, Level, Model, OPEN, cells_of};

pub struct Explainer<'a> {
    model: &'a Model,
    sat: Sat,
    /// Each constraint holds only where its switch is assumed, so that it can be left out.
    switches: Vec<Literal>,
    lines: Vec<usize>,
}

impl<'a> Explainer<'a> {
    pub fn new(model: &'a Model) -> Self {
        let mut sat = Sat::with_rules(&model.levels(), &Case::Any.own_rules(model));
        let switches = model.constraints.iter().map(|constraint| sat.literal(&constraint.rule)).collect();
        let line_at = model.source.line_numbers();
        let lines = model.constraints.iter().map(|constraint| line_at(constraint.span.start));
        Self { model, sat, switches, lines: lines.collect() }
    }

    /// Constraints that together rule `cells` out, none of which could be left out.
    fn clash(&mut self, cells: &[Cell]) -> Option<Vec<usize>> {
        let fixed: Vec<Literal> = cells.iter().map(|&cell| self.sat.is(cell)).collect();
        let mut blamed_among = |suspects: &[usize]| {
            let assumptions: Vec<Literal> =
                fixed.iter().copied().chain(suspects.iter().map(|&index| self.switches[index])).collect();
            let is_refuted = !self.sat.solve(&assumptions);
            is_refuted.then(|| {
                suspects.iter().copied().filter(|&index| self.sat.blames(self.switches[index])).collect()
            })
        };
        let mut clash: Vec<usize> = blamed_among(&(0..self.lines.len()).collect::<Vec<_>>())?;
        for suspect in clash.clone() {
            let others: Vec<usize> = clash.iter().copied().filter(|&index| index != suspect).collect();
            if others.len() < clash.len() {
                clash = blamed_among(&others).unwrap_or(clash);
            }
        }
        Some(clash)
    }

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
    pub fn fault(&mut self, row: &[Level]) -> Option<String> {
        let clash = if cells_of(row).filter(|&cell| self.model.value(cell).is_negative).count() > 1 {
            Vec::new()
        } else if row.contains(&OPEN) {
            self.clash(&cells_of(row).collect::<Vec<_>>())?
        } else {
            vec![self.model.constraints.iter().position(|constraint| !constraint.rule.holds(row))?]
        };
        Some(format!("breaks {}", self.name(&clash)))
    }
}

/// Refuses a model without a valid row, and warns of each value that no valid row has.
pub fn audit(model: &Model, warnings: &mut Warnings) -> Result<(), Error> {
    if model.constraints.is_empty() {
        return Ok(());
    }
    let mut explainer = Explainer::new(model);
    if let Some(clash) = explainer.clash(&[]) {
        let message = match clash.len() {
            1 => "no row can satisfy this constraint".into(),
            count => format!("no row can satisfy these {count} constraints together"),
        };
        let spans = clash.iter().map(|&index| model.constraints[index].span.clone());
        return Err(Error::Input(model.source.quote(spans, &message)));
    }
    let live = Sat::with_rules(&model.levels(), &Case::Any.rules(model)).live_levels();
    for (column, live) in live.iter().enumerate() {
        let dead: Vec<Cell> =
            (0..live.len()).filter(|&level| !live[level]).map(|level| (column, level as Level)).collect();
        if dead.is_empty() {
            continue;
        }
        warnings.add(|| {
            let mut clash: Vec<usize> =
                dead.iter().take(20).filter_map(|&cell| explainer.clash(&[cell])).flatten().collect();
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
