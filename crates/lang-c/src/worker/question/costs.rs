//! Prepares a unit for measuring what calls of one function cost.

use casewright_model::Cost;
use casewright_subject::{CostFocus, CountedPlace, Error, Result};

use super::UnitBuilder;
use super::inputs::Asked;
use crate::worker::instrument::tally;

impl UnitBuilder<'_> {
    /// Without any `costs`, it counts instructions for another processor, and steps for the host.
    pub fn measure_costs(&mut self, function: &str, costs: &[Cost]) -> Result<CostFocus> {
        let focused = self.focus(function, Asked::Cost)?;
        self.interface.bindings[focused.operation].around = ["cw_begin();".into(), "cw_end();".into()];
        let mut costs = costs.to_vec();
        let mut why_steps = None;
        let mut priced = None;
        if costs.contains(&Cost::Instructions) {
            priced = Some(self.count_instructions()?);
        } else if costs.is_empty() && self.target_name().is_some() {
            // On a small processor one statement can cost a thousand times what another does.
            match self.count_instructions() {
                Ok(tally) => priced = Some(tally),
                Err(Error::Input(why)) => why_steps = Some(why),
                Err(error) => return Err(error),
            }
        }
        if costs.is_empty() {
            costs.push(if priced.is_some() { Cost::Instructions } else { Cost::Steps });
        }
        let unpriced = self.unpriced_functions(function).join(", ");
        if priced.is_some() && !unpriced.is_empty() {
            self.warnings
                .push(format!("the instructions within these functions are not counted: {unpriced}"));
        }

        let tally = priced.unwrap_or_else(|| tally(&self.code.tree, &self.interface.redirects()));
        let reachable = self.code.facts.closure(function);
        let places = tally.places.iter().zip(&tally.lines).map(|(place, &line)| CountedPlace {
            line,
            is_reachable_step: place.is_step && reachable.contains(&place.function.as_str()),
        });
        let places = places.collect();
        self.tally = Some(tally);
        Ok(CostFocus {
            operation: focused.operation,
            entry: focused.entry,
            costs,
            why_steps,
            target: self.target_name(),
            places,
        })
    }
}
