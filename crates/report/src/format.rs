//! The fields of `report.json`. They are promised to users: add to them, but change and remove none.

use serde::{Deserialize, Serialize};

pub const FORMAT_VERSION: u32 = 1;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Report {
    pub format_version: u32,
    pub casewright_version: String,
    pub command: String,
    pub compiler: String,
    pub algorithm: String,
    pub criteria: Vec<String>,
    pub framework: String,
    /// With `jobs` and a unit's `runs`, it repeats that unit's suite. A string, as JSON numbers lose digits.
    pub seed: String,
    pub jobs: usize,
    pub interrupted: bool,
    pub units: Vec<Unit>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Unit {
    pub file: String,
    /// Why there is no suite.
    pub error: Option<String>,
    pub test_file: Option<String>,
    pub runs: u64,
    pub search_seconds: f64,
    pub total_seconds: f64,
    pub warnings: Vec<String>,
    pub stubs: Vec<String>,
    pub functions: Vec<Function>,
    pub tests: Vec<Test>,
    pub goals: Vec<Goal>,
    pub decisions: Vec<Decision>,
    pub findings: Vec<Finding>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub covered: usize,
    pub total: usize,
}

impl Tally {
    pub fn count(&mut self, covered: bool) {
        self.covered += usize::from(covered);
        self.total += 1;
    }
}

impl std::iter::Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        tallies
            .fold(Self::default(), |a, b| Self { covered: a.covered + b.covered, total: a.total + b.total })
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    pub line: u32,
    pub called: bool,
    /// Without the outcomes that fail an assertion, which no passing test can take.
    pub branches: Tally,
    pub assertion_outcomes: usize,
    pub mcdc: Tally,
    /// The tests that were written for its goals.
    pub tests: usize,
    /// Why no test calls it directly.
    pub skipped: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Test {
    pub name: String,
    pub line: usize,
    pub checks: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Goal {
    /// `function` or `branch`.
    pub criterion: String,
    pub function: String,
    pub line: u32,
    pub column: u32,
    pub text: String,
    pub outcome: bool,
    /// A test that covers it.
    pub test: Option<String>,
    /// For a goal without a test, how close the search came.
    pub closest: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Decision {
    pub function: String,
    pub line: u32,
    pub column: u32,
    pub text: String,
    pub conditions: Vec<Condition>,
    /// Its truth table under short-circuit evaluation.
    pub rows: Vec<Row>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Condition {
    pub text: String,
    /// The two tests that show it to matter: with it false, and with it true.
    pub proven_by: Option<[String; 2]>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Row {
    /// Null for a condition that is not evaluated.
    pub values: Vec<Option<bool>>,
    pub result: bool,
    pub test: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Finding {
    pub kind: String,
    pub file: String,
    pub line: u32,
    pub function: String,
    pub reproducer: String,
    /// Empty for a finding. For a hint, what it takes that an ordinary caller would not do.
    pub needs: Vec<String>,
}

impl Report {
    pub fn to_json(&self) -> serde_json::Result<String> {
        serde_json::to_string_pretty(self).map(|json| json + "\n")
    }
}
