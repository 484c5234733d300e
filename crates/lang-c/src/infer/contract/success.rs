//! How each call shows that it succeeded.

use casewright_model::{Observable, OperationId, Path, Predicate, ReadingKind, Root, Success};

use super::builder::ProgramBuilder;

impl ProgramBuilder<'_> {
    pub fn add_success(&mut self) {
        for id in 0..self.program.operations.len() {
            self.program.operations[id].success = self.success_of(id);
        }
    }

    /// How to tell that a call succeeded. A function that returns the object that it makes has succeeded if that is
    /// not null.
    fn success_of(&self, id: OperationId) -> Option<Success> {
        let operation = &self.program.operations[id];
        if !operation.products.iter().any(|product| product.parameter.is_none() && !product.borrowed) {
            return None;
        }
        let is_result = |observable: &Observable| {
            observable.path == Path::at(Root::Result) && observable.kind == ReadingKind::Pointer
        };
        Some(Success {
            observable: operation.observables.iter().position(is_result)?,
            predicate: Predicate::NotNull,
        })
    }
}
