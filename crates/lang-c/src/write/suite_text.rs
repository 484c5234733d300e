//! A written file of tests, with the lines on which each test stands.

use std::ops::Range;

/// A file of tests.
#[derive(Debug, Clone, Default)]
pub struct SuiteText {
    pub text: String,
    pub tests: Vec<PlacedTest>,
}

impl SuiteText {
    /// The names of the tests, as they stand in the file.
    pub(crate) fn names_in_order(&self) -> Vec<&str> {
        self.tests.iter().map(|test| test.name.as_str()).collect()
    }
}

/// Where a test stands in its file.
#[derive(Debug, Clone, Default)]
pub struct PlacedTest {
    pub name: String,
    /// The line on which its function starts.
    pub line: usize,
    /// All its lines, those of its comment included.
    pub lines: Range<usize>,
    pub check_lines: Vec<CheckLine>,
}

/// Where one check of a test stands.
#[derive(Debug, Clone, Copy)]
pub struct CheckLine {
    pub line: usize,
    /// An index into the test's checks.
    pub check: usize,
}
