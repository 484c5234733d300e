//! Negative values split a table into cases that share no rows.
//!
//! A negative value makes a test fail early, which hides the rest of its row. So valid values must
//! meet in rows that have none, and a row has at most one.

use crate::logic::{Checker, Rule, Sat};
use crate::{Cell, Level, Model, cells_of};

/// A kind of row, by the negative value that it has.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Case {
    /// The rows without a negative value.
    Positive,
    /// The rows with this negative value.
    Negative(Cell),
    /// Every valid row.
    Any,
}

impl Case {
    pub fn of_row(model: &Model, row: &[Level]) -> Self {
        cells_of(row).find(|&cell| model.value(cell).is_negative).map_or(Self::Positive, Self::Negative)
    }

    /// The rules that the rows of this case obey: the model's constraints, and the case's own.
    pub fn rules(self, model: &Model) -> Vec<Rule> {
        let constraints = model.constraints.iter().map(|constraint| constraint.rule.clone());
        constraints.chain(self.own_rules(model)).collect()
    }

    /// A checker of whole rows of parameters against [`Self::rules`].
    pub fn checker(self, model: &Model) -> Checker {
        Checker::new(&model.levels(), self.rules(model), &model.cutoff)
    }

    /// A solver for the rows of parameters that obey `rules`.
    pub fn solver(self, model: &Model) -> Sat {
        Sat::with_rules(&model.levels(), &self.rules(model), &model.cutoff)
    }

    /// The rules that say which negative values a row of this case may have.
    pub fn own_rules(self, model: &Model) -> Vec<Rule> {
        let mut columns: Vec<usize> = model.negatives().map(|(column, _)| column).collect();
        columns.dedup();
        let levels = |column: usize, negative| {
            model.parameters[column].levels_where(move |value| value.is_negative == negative)
        };
        let restriction = |&column: &usize| match self {
            Self::Negative((own, level)) if own == column => {
                Rule::build(|circuit| circuit.among(column, [level.into()]))
            }
            _ => Rule::build(|circuit| circuit.among(column, levels(column, false))),
        };
        match self {
            Self::Positive | Self::Negative(_) => columns.iter().map(restriction).collect(),
            Self::Any if columns.len() < 2 => Vec::new(),
            Self::Any => vec![Rule::build(|circuit| {
                let mut seen = circuit.constant(false);
                let mut clashes = Vec::new();
                for &column in &columns {
                    let negative = circuit.among(column, levels(column, true));
                    clashes.push(circuit.all(vec![seen, negative]));
                    seen = circuit.any(vec![seen, negative]);
                }
                let clash = circuit.any(clashes);
                circuit.not(clash)
            })],
        }
    }
}
