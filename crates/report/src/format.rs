//! The fields of `report.json`. They are promised to users: add to them, but change and remove none.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::answers::{Falsification, Worst};

pub const FORMAT_VERSION: u32 = 1;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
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
    /// With `--shard`, which part of which job this is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub part: Option<Part>,
    /// The folder that it ran in, as seen from the report's own. Its paths start there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub root: Option<String>,
    /// Those that concern no single file.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// Why a later run into the same folder left no results.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
    /// Its own come first, and then those that earlier runs of the same kind left in the folder.
    pub units: Vec<Unit>,
    /// What other kinds of run left in the folder.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_runs: Vec<Report>,
    /// Whether it was read from the `other_runs` of a report.
    #[serde(skip)]
    pub is_other_run: bool,
}

/// How an earlier run went that a unit comes from.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct EarlierRun {
    pub seed: String,
    pub jobs: usize,
    pub algorithm: String,
    pub framework: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Part {
    /// From 1 to `count`.
    pub number: usize,
    pub count: usize,
    /// The files of the whole job, in its order.
    pub files: Vec<String>,
    /// What else all parts have in common: options, and digests of the sources and the settings.
    pub job: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Unit {
    pub file: String,
    /// Why there is no suite.
    pub error: Option<String>,
    pub test_file: Option<String>,
    pub runs: u64,
    /// Runs with a mutant switched on, which `runs` does not count.
    pub mutant_runs: u64,
    pub search_seconds: f64,
    /// To build all mutants, and to run the suite on them.
    pub judging_seconds: f64,
    pub total_seconds: f64,
    pub warnings: Vec<String>,
    pub stubs: Vec<String>,
    pub functions: Vec<Function>,
    pub tests: Vec<Test>,
    pub goals: Vec<Goal>,
    pub decisions: Vec<Decision>,
    pub mutants: Vec<Mutant>,
    pub findings: Vec<Finding>,
    /// Justifications that a test disproves, or that name nothing in their function.
    pub wrong_justifications: Vec<String>,
    /// How the search went.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub timeline: Vec<Moment>,
    /// Of `tests`, those that come from the store unchanged.
    #[serde(default)]
    pub kept_tests: usize,
    /// Stored tests that no longer hold.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub behaviour_changes: Vec<BehaviourChange>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub worst: Option<Worst>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub falsification: Option<Falsification>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub earlier_run: Option<EarlierRun>,
    /// By path, a digest of each header and linked file of the project that the results rest on.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub depends_on: BTreeMap<String, String>,
    /// By path, the source as it was measured and the files that were written, so that a view needs nothing else.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub texts: BTreeMap<String, String>,
}

/// A file's bytes as text in which every offset stays right: a byte that is not UTF-8 becomes `?`.
pub fn text_of(bytes: &[u8]) -> String {
    bytes.utf8_chunks().map(|chunk| chunk.valid().to_string() + &"?".repeat(chunk.invalid().len())).collect()
}

impl Unit {
    /// Its file, as other tools spell it.
    pub fn path(&self) -> &str {
        self.file.trim_start_matches("./")
    }

    /// The function that `worst` or `falsify` was asked about.
    pub fn asked_function(&self) -> Option<&str> {
        let falsified = self.falsification.as_ref().map(|result| result.function.as_str());
        self.worst.as_ref().map(|worst| worst.function.as_str()).or(falsified)
    }

    pub fn source(&self) -> Option<&str> {
        self.texts.get(&self.file).map(String::as_str)
    }

    /// The paths of the tests, reproducers and plots that were written for it.
    pub fn written_files(&self) -> Vec<String> {
        let violation = self.falsification.iter().flat_map(|result| &result.violation);
        (self.test_file.iter())
            .chain(self.findings.iter().map(|finding| &finding.reproducer))
            .chain(self.worst.iter().flat_map(|worst| &worst.plot))
            .chain(violation.map(|violation| &violation.plot))
            .cloned()
            .collect()
    }
}

/// Where a search stood.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Moment {
    pub seconds: f64,
    pub runs: u64,
    pub covered: usize,
    pub goals: usize,
    pub killed: usize,
    /// For `worst`, the best of the first cost. For `falsify`, the least margin.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub best: Option<f64>,
}

impl Moment {
    /// Adds itself to a timeline, which keeps only the two ends of a stretch without change.
    pub fn extend(self, timeline: &mut Vec<Self>) {
        let figures = |moment: &Self| (moment.covered, moment.killed, moment.best);
        if let [.., first, last] = timeline.as_slice()
            && [first, last].map(figures) == [figures(&self); 2]
        {
            timeline.pop();
        }
        timeline.push(self);
    }
}

/// A stored test whose expectation the code no longer meets.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct BehaviourChange {
    pub test: String,
    pub function: String,
    /// What was expected and what happens now, one sentence for each difference.
    pub differences: Vec<String>,
    /// `--accept` had the test rewritten, or dropped if it no longer returns.
    pub accepted: bool,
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
    /// By the name of each further criterion that was asked for, except mutation.
    pub other_criteria: BTreeMap<String, Tally>,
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
    /// `function`, `branch`, `statement`, `boundary`, `path` or `dataflow`.
    pub criterion: String,
    pub function: String,
    pub line: u32,
    pub column: u32,
    pub text: String,
    pub outcome: bool,
    /// What has to happen. Within its function, a justification knows it by this.
    pub name: String,
    /// A test that covers it.
    pub test: Option<String>,
    /// For a goal without a test, how close the search came.
    pub closest: Option<String>,
    /// The reason that the settings give for it to be unreachable.
    pub justification: Option<String>,
    /// For a `case` or a `default`, the line of its `switch`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub switch_line: Option<u32>,
    /// For such a label, whether the code before it can run on into it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_fallen_into: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Decision {
    pub function: String,
    pub line: u32,
    pub column: u32,
    pub text: String,
    /// Its conditions are proven by the masking rule, and not by clang's.
    pub masking: bool,
    pub conditions: Vec<Condition>,
    /// Its truth table under short-circuit evaluation.
    pub rows: Vec<Row>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Condition {
    pub text: String,
    /// The two tests that show it to matter: with it false, and with it true.
    pub proven_by: Option<[String; 2]>,
    pub name: String,
    pub justification: Option<String>,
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

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Killed,
    Survived,
    NotReached,
    /// No test is sure to fail, but one makes it do something undefined, which some builds show.
    Undefined,
    /// Proved to behave as the original does.
    Equivalent,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Mutant {
    /// Its place among all mutants of the file, from 1. The first release left it out.
    #[serde(default)]
    pub number: usize,
    pub function: String,
    pub operator: String,
    pub line: u32,
    pub column: u32,
    /// The code before and after the change. Within its function, a justification knows it by this.
    pub name: String,
    /// The offsets of the first byte of the file that changes and of the one after the last, and what they become.
    pub bytes: [usize; 2],
    pub replacement: String,
    /// A hunk of a unified diff.
    pub diff: String,
    pub status: Status,
    /// For a kill: `check`, `crash` or `timeout`.
    pub death: Option<String>,
    pub test: Option<String>,
    pub justification: Option<String>,
}

impl Mutant {
    /// Whether a score counts it.
    pub fn counts(&self) -> bool {
        self.status == Status::Killed || (self.status != Status::Equivalent && self.justification.is_none())
    }
}

/// The killed mutants among those that count.
pub fn mutation_score<'a>(mutants: impl IntoIterator<Item = &'a Mutant>) -> Tally {
    let mut score = Tally::default();
    mutants
        .into_iter()
        .filter(|mutant| mutant.counts())
        .for_each(|mutant| score.count(mutant.status == Status::Killed));
    score
}

/// Stands for the name of a test, where the project's own suite covers a goal or kills a mutant.
pub const EXISTING_SUITE: &str = "(existing suite)";

impl Report {
    pub fn to_json(&self) -> serde_json::Result<String> {
        serde_json::to_string_pretty(self).map(|json| json + "\n")
    }
}
