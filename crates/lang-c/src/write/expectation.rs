//! The checks that a written test can make, spelt as in the plain framework.

use std::fmt;

/// The check that fails if a call returns which should not.
pub const UNREACHED: &str = "CHECK(!\"the call returns\");";

/// What one check expects of the C expression `actual`.
pub struct Expectation {
    pub actual: String,
    pub expected: Expected,
}

/// An expected value. Each string is a C expression.
pub enum Expected {
    Int(String),
    Unsigned(String),
    Float(String),
    Double(String),
    NotANumber,
    Text(String),
    Bytes {
        literal: String,
        len: usize,
    },
    Pointer(String),
    /// A value that no check of a framework can hold, such as a function or an integer of 128 bits.
    Equal(String),
    Null,
    NotNull,
}

impl fmt::Display for Expectation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let actual = &self.actual;
        match &self.expected {
            Expected::Int(value) => write!(f, "CHECK_INT({value}, {actual});"),
            Expected::Unsigned(value) => write!(f, "CHECK_UINT({value}, {actual});"),
            Expected::Float(value) => write!(f, "CHECK_FLOAT({value}, {actual});"),
            Expected::Double(value) => write!(f, "CHECK_DOUBLE({value}, {actual});"),
            Expected::NotANumber => write!(f, "CHECK(isnan({actual}));"),
            Expected::Text(literal) => write!(f, "CHECK_STRING({literal}, {actual});"),
            Expected::Bytes { literal, len } => write!(f, "CHECK_BYTES({literal}, {actual}, {len});"),
            Expected::Pointer(value) => write!(f, "CHECK_POINTER({value}, {actual});"),
            Expected::Equal(value) => write!(f, "CHECK({actual} == {value});"),
            Expected::Null => write!(f, "CHECK({actual} == NULL);"),
            Expected::NotNull => write!(f, "CHECK({actual} != NULL);"),
        }
    }
}
