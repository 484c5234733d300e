//! Measuring a project's own suite. In a copy of the project, a *double* takes the unit's place. It sets a *mark* for
//! each outcome and mutant that the suite reaches, and switches on the mutant that it is told to.

use std::path::{Path, PathBuf};

/// The variable of the environment that names the *board*, a file that the pipeline and the doubles share.
///
/// The board starts with two 32-bit words in the host's order: the mark of the active mutant plus one, and whether coverage is measured.
/// Then it holds a byte for each mark, which is other than zero once the mark is set.
pub const BOARD_VARIABLE: &str = "CASEWRIGHT_BOARD";

/// Where a unit's marks are among those of all units.
#[derive(Debug, Clone, Copy)]
pub struct Marks {
    pub first_mutant: usize,
    /// That of its first outcome, if it has probes.
    pub first_outcome: Option<usize>,
    pub total: usize,
}

/// Makes a unit's double.
pub trait SuiteMeter {
    /// The files that take the place of the unit, which is at `path` in a copy of the project.
    fn double(&self, path: &Path, marks: Marks) -> Vec<(PathBuf, Vec<u8>)>;

    /// The extensions of the files that may take in the unit's text without telling the project's build.
    fn includer_extensions(&self) -> &'static [&'static str];
}
