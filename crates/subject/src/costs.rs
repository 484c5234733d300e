//! What `worst` needs of a front end.

use std::path::Path;

use casewright_model::{Check, Cost, FIRST_PLACE, OperationId, Outcome, SiteId, TestCase};

use crate::{Draft, OutputFile, Result, Statement};

/// A place in the code that has a counter.
#[derive(Debug, Clone, Copy)]
pub struct CountedPlace {
    /// Its line in the unit's file. A place in another file has none.
    pub line: Option<u32>,
    /// It counts as a step, and the measured function can run it.
    pub is_reachable_step: bool,
}

/// The function whose calls are measured, and how.
#[derive(Debug, Clone)]
pub struct CostFocus {
    pub operation: OperationId,
    /// The outcome that every call of it takes.
    pub entry: Outcome,
    /// Those that were asked for, or else the one that the front end chose.
    pub costs: Vec<Cost>,
    /// Why the front end chose steps, although instructions would suit the code better.
    pub why_steps: Option<String>,
    /// The processor that the code is for, if that is not the host.
    pub target: Option<String>,
    /// The first is number [`FIRST_PLACE`].
    pub places: Vec<CountedPlace>,
}

impl CostFocus {
    /// The line of the unit that a counted place is on.
    pub fn line_of(&self, place: SiteId) -> Option<u32> {
        self.places.get(place.checked_sub(FIRST_PLACE)? as usize)?.line
    }
}

/// What one call costs without probes. A call that did not end in a test's time has no figures.
#[derive(Debug, Clone, Copy, Default)]
pub struct Measurement {
    pub stack_bytes: Option<u64>,
    /// The median of several calls.
    pub nanoseconds: Option<u64>,
}

/// Measures and writes the costliest calls.
pub trait CostMeter {
    /// Measures the last call of the function in each test, on the untouched code.
    fn measure(&self, tests: &[&TestCase]) -> Result<Vec<Measurement>>;

    /// The statements of a test, whose steps from `cleanup` on only free what it made.
    fn write_steps(&self, test: &TestCase, checks: &[Check], cleanup: usize) -> Vec<Statement>;

    /// The file of those tests, as it goes to `path`. The title and the drafts' comments are plain sentences.
    fn assemble_examples(&self, title: &str, drafts: &[Draft], path: &Path) -> Result<OutputFile>;
}
