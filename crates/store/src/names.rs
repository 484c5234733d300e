//! What the front end calls the things that a program numbers.

use std::collections::BTreeMap;

use casewright_model::{DomainId, Field, OperationId, Program};

use crate::Parameter;

pub trait Names {
    fn program(&self) -> &Program;

    fn operation(&self, operation: OperationId) -> String;

    /// Whether the operation only sets something by name. A program offers it just as long as some code reads that.
    fn is_optional(&self, operation: &str) -> bool;

    /// None for an operation that calls no function.
    fn signature(&self, operation: OperationId) -> Option<Vec<Parameter>>;

    /// Whether a parameter that a store has with this type takes the same arguments as one of today's type.
    fn is_same_type(&self, stored: &str, today: &str) -> bool;

    /// See [`crate::Store::members`].
    fn members(&self) -> BTreeMap<String, Vec<String>>;

    fn observable(&self, operation: OperationId, observable: usize) -> String;

    fn addresses(&self) -> &[String];

    /// The constant that a test's text has for this input, and what it adds to that.
    fn constant(&self, domain: DomainId, value: i128) -> Option<(String, i8)>;
}

/// Anonymous members are told apart by their order.
pub fn field_names(fields: &[Field]) -> Vec<String> {
    let mut anonymous = 0;
    let name = |field: &Field| {
        anonymous += usize::from(field.name.is_empty());
        if field.name.is_empty() { format!("(anonymous {anonymous})") } else { field.name.clone() }
    };
    fields.iter().map(name).collect()
}
