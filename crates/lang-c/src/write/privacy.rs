//! What a test may see of its unit, and which tests rely on more than its interface.

use casewright_model::{Relaxation, SuiteTest};
use casewright_subject::Statement;

use super::Writer;
use crate::read::outline::code_of;
use crate::worker::Unit;

impl Unit {
    /// Whether a test may use one of the unit's names. It may use all of them, unless it links the unit.
    pub(super) fn can_name(&self, name: &str) -> bool {
        self.headers.as_ref().is_none_or(|headers| !headers.is_private(name))
    }
}

/// The words of some C, other than members and what its literals and comments hold.
pub fn free_names(text: &str) -> Vec<String> {
    let code = code_of(text).replace("->", ".");
    let pieces = code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '.');
    pieces
        .filter_map(|path| path.split('.').next())
        .filter(|name| !name.is_empty())
        .map(String::from)
        .collect()
}

impl Writer<'_> {
    /// Whether a test with these statements forges state, or names a static function or variable.
    pub(super) fn is_private(&self, test: &SuiteTest, statements: &[Statement]) -> bool {
        test.relaxations.contains(Relaxation::ForgedState) || self.names_a_static(statements)
    }

    pub(super) fn names_a_static(&self, statements: &[Statement]) -> bool {
        let tree = &self.unit.code.tree;
        let is_static = |name: String| {
            tree.functions.get(&name).is_some_and(|function| function.is_private())
                || tree.variables.get(&name).is_some_and(|variable| variable.is_static)
        };
        statements.iter().flat_map(|statement| free_names(&statement.code)).any(is_static)
    }
}
