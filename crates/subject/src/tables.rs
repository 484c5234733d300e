//! Constant tables. The search leaves their mutants alone, because one looping test checks a whole table.

use casewright_model::MutantId;

use crate::Draft;

/// A table that has mutants.
#[derive(Debug, Clone)]
pub struct ConstantTable {
    /// No other table of the unit has this name.
    pub name: String,
    pub mutants: Vec<MutantId>,
}

/// The test that checks a table. It is only text, and has no test case.
#[derive(Debug, Clone)]
pub struct TableTest {
    /// The name of its table.
    pub table: String,
    pub draft: Draft,
}
