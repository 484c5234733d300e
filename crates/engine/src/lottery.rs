//! The choice of a field to change, in proportion to its weight.

use casewright_model::Field;
use casewright_search::Rng;

/// The fields of a record, or the parameters of an operation. Each holds as many tickets as it has weight.
#[derive(Default)]
pub struct FieldLottery {
    /// For each ticket, the index of its field.
    owners: Vec<u32>,
}

impl FieldLottery {
    /// `weights` has the weight of each domain.
    pub fn new(fields: &[Field], weights: &[usize]) -> Self {
        let tickets = |(field, index): (&Field, u32)| std::iter::repeat_n(index, weights[field.domain]);
        Self { owners: fields.iter().zip(0..).flat_map(tickets).collect() }
    }

    /// Whether no field has any weight.
    pub fn is_empty(&self) -> bool {
        self.owners.is_empty()
    }

    /// The index of a field, or none if no field has any weight.
    pub fn draw(&self, rng: &mut Rng) -> Option<usize> {
        rng.pick(&self.owners).map(|&index| index as usize)
    }

    /// The index of one of the fields that `is_allowed` accepts.
    pub fn draw_among(&self, rng: &mut Rng, is_allowed: impl Fn(usize) -> bool) -> Option<usize> {
        rng.pick_from(self.owners.iter().map(|&index| index as usize).filter(|&index| is_allowed(index)))
    }
}
