//! A test of a suite: its case, its checks, and what it is needed for.

use std::collections::BTreeSet;

use crate::{Hit, InputPath, MutantId, Outcome, Reading, Relaxations, StepSet, TestCase};

/// What a test expects of one observable after one step.
#[derive(Debug, Clone, PartialEq)]
pub struct Check {
    /// The position of the step that it follows.
    pub position: usize,
    /// An index into [`crate::Operation::observables`], which gives the path.
    pub observable: usize,
    pub expected: Reading,
    /// The input that the expected value is a copy of. A front end may write the check as a round trip.
    pub echoes: Option<InputPath>,
    /// Of a buffer, at least so many bytes are compared, even if the last are zero.
    pub min_bytes: usize,
}

impl Check {
    /// Whether this check, as it is written, sees all that `other` would.
    pub fn includes(&self, other: &Self) -> bool {
        let used = match &self.expected {
            Reading::Bytes(bytes) => bytes.iter().rposition(|&byte| byte != 0).map_or(1, |last| last + 1),
            _ => 0,
        };
        self.position == other.position
            && self.observable == other.observable
            && other.min_bytes <= self.min_bytes.max(used)
    }
}

/// What a test was reduced for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Aim {
    Goal(Outcome),
    Kill(MutantId),
}

/// A test as a front end wrote it.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub struct TestText {
    pub name: String,
    /// The function under whose heading it stands.
    pub section: String,
    pub comment: String,
    pub body: Vec<String>,
}

/// Where a test of a suite comes from.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub enum Origin {
    #[default]
    New,
    /// It stood at this position of the earlier suite, and gets a new text.
    Rewritten { position: usize },
    /// It stays as the earlier suite has it, so it gets no further check.
    Kept { position: usize, text: TestText },
}

impl Origin {
    /// The test's position in the earlier suite, if it comes from there.
    pub fn earlier_position(&self) -> Option<usize> {
        match self {
            Self::New => None,
            Self::Rewritten { position } | Self::Kept { position, .. } => Some(*position),
        }
    }

    pub fn is_kept(&self) -> bool {
        matches!(self, Self::Kept { .. })
    }
}

/// A test that is ready to be written.
#[derive(Debug, Clone)]
pub struct SuiteTest {
    pub test: TestCase,
    pub aim: Aim,
    /// What it did at its aim's site. For a kill, only the step is known.
    pub hit: Hit,
    /// Every outcome that it takes, in order.
    pub outcomes: Vec<Outcome>,
    pub failed_steps: StepSet,
    pub relaxations: Relaxations,
    pub checks: Vec<Check>,
    /// The steps from this position on only free what the test made.
    pub cleanup: usize,
    /// The mutants that it reaches, in order.
    pub reaches: Vec<MutantId>,
    /// The mutants that change the state when it runs, in order.
    pub infects: Vec<MutantId>,
    /// The mutants that the suite relies on it to kill.
    pub kills: Vec<MutantId>,
    /// The mutants that were seen to behave as the original does on it.
    pub spares: BTreeSet<MutantId>,
    /// The mutants that did something undefined on it.
    pub undefined: BTreeSet<MutantId>,
    pub origin: Origin,
}
