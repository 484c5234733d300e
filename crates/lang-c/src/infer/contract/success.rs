//! How each call shows that it succeeded.

use casewright_model::{Observable, OperationId, Path, Predicate, ReadingKind, Root, Success};

use super::builder::ProgramBuilder;
use super::interface::Form;
use super::objects::starts_by_initialising;
use super::status::good_status;

impl ProgramBuilder<'_> {
    pub fn add_success(&mut self) {
        for id in 0..self.program.operations.len() {
            self.program.operations[id].success = self.success_of(id);
        }
    }

    /// How to tell that a call succeeded: the object that it makes is not null, or its status is the good one.
    fn success_of(&self, id: OperationId) -> Option<Success> {
        let operations = &self.program.operations;
        let operation = &operations[id];
        let Form::Call(name) = &self.interface.bindings[id].form else { return None };
        let mut made = operation.products.iter().filter(|product| !product.borrowed);
        let (kind, predicate) = if made.clone().any(|product| product.parameter.is_none()) {
            (ReadingKind::Pointer, Predicate::NotNull)
        } else {
            let function = self.tree.functions.get(name)?;
            let prepares = |index| starts_by_initialising(self.premises, &self.objects, function, index);
            let sets_up = made.next().is_some()
                || operations.iter().any(|other| other.requires.contains(&id))
                || (0..function.signature.parameters.len()).any(prepares);
            let good = good_status(self.premises, function, sets_up)?;
            (ReadingKind::Int, Predicate::Within(good))
        };
        let is_result =
            |observable: &Observable| observable.path == Path::at(Root::Result) && observable.kind == kind;
        Some(Success { observable: operation.observables.iter().position(is_result)?, predicate })
    }
}
