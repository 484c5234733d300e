//! What the front end calls the things that a program numbers.

use std::collections::BTreeMap;

use casewright_model::{Check, DomainId, Field, MAX_CHECKED_BYTES, OperationId, Program, Reading, Target};

use crate::Parameter;

/// The names of a program's parts. None may hold a position, so that they outlast edits.
pub trait Names {
    fn program(&self) -> &Program;

    /// The name of an operation. No other operation of the program has it.
    fn operation(&self, operation: OperationId) -> String;

    /// The parameters of the function that an operation calls. One that calls no function has none.
    fn signature(&self, operation: OperationId) -> Option<Vec<Parameter>>;

    /// A function's code, without what leaves its meaning alone, such as comments, layout and its place in the file.
    /// Without it, the function counts as changed in every run.
    fn code_of(&self, _function: &str) -> Option<String> {
        None
    }

    /// A function's body as it is written, if the front end can later put it back in as a mutant.
    fn body_of(&self, _function: &str) -> Option<String> {
        None
    }

    /// The path of an observable.
    fn observable(&self, operation: OperationId, observable: usize) -> String {
        self.program().operations[operation].observables[observable].path.to_string()
    }

    /// What a check after an operation expects. A value that has a name may be given as `NAME = VALUE`.
    fn result(&self, _operation: OperationId, check: &Check) -> String {
        spell_reading(&check.expected)
    }

    /// Whether the operation only sets something by name. A program offers it just as long as some code reads that.
    fn is_optional(&self, _operation: &str) -> bool {
        false
    }

    /// Whether a parameter that a store has with this type takes the same arguments as one of today's type.
    fn is_same_type(&self, stored: &str, today: &str) -> bool {
        stored == today
    }

    /// The groups of names in which a rename can be followed, as [`crate::Store::members`] keeps them.
    fn members(&self) -> BTreeMap<String, Vec<String>> {
        BTreeMap::new()
    }

    /// The name of each entry of the table of known addresses.
    fn addresses(&self) -> &[String] {
        &[]
    }

    /// The constant that a test's text has for this input, and what it adds to that.
    fn constant(&self, _domain: DomainId, _value: i128) -> Option<(String, i8)> {
        None
    }

    /// Whether a constant's value means nothing, as that of an enumerator that only counts on from the one before.
    fn has_incidental_value(&self, _constant: &str) -> bool {
        false
    }

    /// A sentence for the user, if an observable is gone because the code no longer has the effect that was expected.
    fn lost_effect(&self, _observable: &str, _expected: &str) -> Option<String> {
        None
    }
}

/// A reading as a store has it.
pub fn spell_reading(reading: &Reading) -> String {
    match reading {
        Reading::Int(value) => value.to_string(),
        Reading::Float(value) => format!("{value:e}"),
        Reading::Text(bytes) | Reading::Bytes(bytes) => {
            let used = bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
            format!("\"{}\"", bytes[..used.min(MAX_CHECKED_BYTES)].escape_ascii())
        }
        Reading::Pointer(Target::Null) => "NULL".into(),
        Reading::Pointer(_) | Reading::Missing => "a pointer".into(),
    }
}

/// The name of each field in a store. Anonymous members are told apart by their order.
pub fn field_names(fields: &[Field]) -> Vec<String> {
    let mut names = Vec::new();
    let mut anonymous = 0;
    for field in fields {
        if field.name.is_empty() {
            anonymous += 1;
            names.push(format!("(anonymous {anonymous})"));
        } else {
            names.push(field.name.clone());
        }
    }
    names
}
