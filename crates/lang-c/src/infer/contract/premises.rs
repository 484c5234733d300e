//! What inference starts from.

use std::collections::BTreeSet;

use casewright_subject::Result;

use crate::infer::settings::Contracts;
use crate::read::facts::Facts;
use crate::read::macros::Macros;
use crate::read::syntax::{Function, Number, Tree};

/// Gives the value of each C expression at the end of the unit, if it is a constant number.
type Evaluator<'a> = &'a dyn Fn(&[String]) -> Result<Vec<Option<Number>>>;

/// What is known before contracts are inferred.
pub struct Premises<'a> {
    pub tree: &'a Tree,
    pub facts: &'a Facts,
    pub macros: &'a Macros,
    pub evaluate: Evaluator<'a>,
    /// Whether the user wants tests for a function.
    pub is_target: &'a dyn Fn(&Function) -> bool,
    /// The public functions that linked files define.
    pub linked: &'a BTreeSet<String>,
    /// The functions of the user's fixtures that tests may call.
    pub fixtures: &'a [String],
    /// The functions that the unit's own header defines.
    pub inline_functions: &'a BTreeSet<String>,
    /// The unit's functions and variables that no test may name.
    pub hidden: &'a BTreeSet<String>,
    /// Functions and variables that nothing defines.
    pub undefined: &'a BTreeSet<String>,
    pub contracts: &'a Contracts,
    /// Calls that every test starts with.
    pub setup: &'a [String],
    /// The functions that the user wants stubbed.
    pub stub_names: &'a [String],
    /// Whether the tests are for a suite. Any other question keeps to the plain shapes of its function's parameters.
    pub is_for_suite: bool,
    /// Whether tests may stand in for linked files: set their variables, and make up their functions' results.
    pub may_fake_linked_code: bool,
}

impl Premises<'_> {
    /// Whether a test has the variable in its own file: the unit defines it, or nothing does and so the test will.
    pub(super) fn test_defines(&self, variable: &str) -> bool {
        (self.tree.variables[variable].is_defined || self.undefined.contains(variable))
            && !self.hidden.contains(variable)
    }

    pub(super) fn is_fixture(&self, function: &str) -> bool {
        self.fixtures.iter().any(|fixture| fixture == function)
    }
}
