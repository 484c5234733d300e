//! The fields beside a value, which a length refers to.

use casewright_model::{DomainId, Field, Program, Shape, Value};

/// The parameters of a step or the members of a record, with their values.
#[derive(Clone, Copy)]
pub struct SiblingValues<'a> {
    pub fields: &'a [Field],
    pub values: &'a [Value],
}

impl SiblingValues<'_> {
    /// The value that a length among these fields has when it tells the truth. Gives none if `domain` is no length.
    pub fn true_length(self, program: &Program, domain: DomainId) -> Option<i128> {
        let Shape::Length { of, scale, range, .. } = program.shape(domain) else { return None };
        let buffer = self.values.get(*of).unwrap_or(&Value::Zero);
        let items = program.described_buffer(self.fields.get(*of)?, buffer).items;
        Some(range.clamp(i128::from(items) * i128::from(*scale)))
    }
}
