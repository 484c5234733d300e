//! What `falsify` needs of a front end.

use std::path::Path;

use casewright_model::{FaultKind, FaultRules, Outcome, TestCase};

use crate::{OutputFile, Result};

/// What one step of a scenario may spend before the search has seen that more is needed.
const FUEL_FOR_A_STEP: u32 = 1000;

/// Added to a margin where the rest of a formula was not evaluated, so that it never hides a step where it was.
pub const UNEVALUATED: f64 = 1e12;

/// The margin that a distance to the violation stands for, if the whole property was evaluated.
pub fn margin(distance: u64) -> Option<f64> {
    Some(f64::from_bits(distance)).filter(|&margin| margin < UNEVALUATED)
}

/// What the user claims of a function. The expressions are in the subject's language.
#[derive(Debug, Clone, Default)]
pub struct Claim {
    /// It has to hold after each call.
    pub property: Option<String>,
    /// They hold before each call.
    pub assumptions: Vec<String>,
    /// The unit's own assertions are properties too.
    pub asserts: bool,
    /// With these, the function is called up to so many times in a *scenario*, with a signal for each input.
    pub steps: Option<u32>,
    /// The functions to call before a scenario's first step.
    pub inits: Vec<String>,
    /// The function to call after each step of a scenario.
    pub plant: Option<String>,
}

impl Claim {
    /// The fuel that every run should get.
    pub fn min_fuel(&self) -> u32 {
        self.steps.unwrap_or(0).saturating_mul(FUEL_FOR_A_STEP)
    }
}

/// An assertion of the unit.
#[derive(Debug, Clone, Copy)]
pub struct Assertion {
    /// The outcome by which it fails.
    pub fails: Outcome,
    pub line: u32,
}

/// The premise of an `implies`.
#[derive(Debug, Clone)]
pub struct Premise {
    pub text: String,
    pub holds: Outcome,
}

/// A part of a property that looks at later steps: an operator of time, or an `implies` with one.
#[derive(Debug, Clone)]
pub struct Wait {
    pub text: String,
    /// A run was long enough to have broken it. The opposite outcome is that it was met before its window ended.
    pub decided: Outcome,
    /// For an `implies`, the outcome by which its premise holds.
    pub premise: Option<Outcome>,
    /// It waits without a window.
    pub is_open: bool,
}

/// The outcomes by which runs show what they have put to the test.
#[derive(Debug, Clone, Default)]
pub struct Evidence {
    /// All assumptions hold.
    pub assumed: Option<Outcome>,
    pub premises: Vec<Premise>,
    pub waits: Vec<Wait>,
    /// A wait without a window has lasted for half of the steps.
    pub overdue: Option<Outcome>,
    /// A scenario ran all its steps.
    pub completed: Option<Outcome>,
}

/// The sites at which executors report on a claim.
#[derive(Debug, Clone)]
pub struct ClaimFocus {
    /// The claim is broken. The distance to this stands for a [`margin`].
    pub violation: Outcome,
    /// An assertion failed. The first operand of its hit is the assertion's line.
    pub failed_assertion: Outcome,
    pub evidence: Evidence,
    /// A premise about inputs alone on which the whole property rests. If it never holds, no code was tested.
    pub selection: Option<Outcome>,
    pub assertions: Vec<Assertion>,
    pub fault_rules: FaultRules,
    /// The inputs of a scenario that stay zero for want of a range.
    pub unvaried_inputs: Vec<String>,
    /// What is known to limit the search before it starts.
    pub warnings: Vec<String>,
}

/// The values of one input or term, step by step. Those of one comparison share a `group`.
pub struct Series {
    pub title: String,
    pub group: usize,
    pub values: Vec<f64>,
}

/// A run that breaks a claim.
#[derive(Clone, Copy)]
pub struct Counterexample<'a> {
    pub test: &'a TestCase,
    /// A sentence that says what goes wrong.
    pub what: &'a str,
    /// The fault in which it ends, if it does not return.
    pub fault: Option<FaultKind>,
}

/// A counterexample as it ran on the untouched code.
pub struct Replay {
    /// The failing test.
    pub test: OutputFile,
    pub series: Vec<Series>,
    /// The step or call that goes wrong, from 1.
    pub step: usize,
    /// The steps or calls that it takes to show that.
    pub length: usize,
}

/// Writes and runs the test of a counterexample.
pub trait Replayer {
    /// Gives none unless the test, which is to go to `path`, fails on the untouched code.
    fn replay(&self, counterexample: &Counterexample, path: &Path) -> Result<Option<Replay>>;
}
