//! Builds what was written from the untouched source, runs it, and keeps only what holds everywhere.

mod builds;
mod confirm;
mod disguises;
mod handover;
mod recheck;
mod runs;

use std::path::Path;

use casewright_model::{Check, Reading, SuiteTest, Target};

use crate::analysis::Analysis;
use crate::build::BuiltWorker;
use crate::error::{Error, Result};
use crate::toolchain::Toolchain;
use crate::write::{Framework, Writer};
pub(crate) use builds::Build;
pub use confirm::Confirmed;
pub use recheck::Standing;
use runs::{Failures, Patience};

const MAX_ROUNDS: usize = 6;
/// Once so many checks of one value have varied, the other checks of it are taken to have been lucky.
const VARYING_CHECKS_OF_A_KIND: usize = 3;

pub struct Verifier<'a> {
    pub toolchain: &'a Toolchain,
    pub analysis: &'a Analysis,
    pub worker: &'a BuiltWorker,
    pub writer: &'a Writer<'a>,
    pub jobs: usize,
}

/// Takes out what failed. Gives how each test that went had failed.
///
/// `pinning` are checks that fail only once lines move or the date changes.
fn remove(tests: &mut Vec<SuiteTest>, mut failures: Failures, pinning: Failures) -> Vec<String> {
    let kind_of =
        |test: &SuiteTest, check: &Check| (test.test.steps[check.position].operation, check.observable);
    let kinds: Vec<_> = failures
        .checks
        .iter()
        .map(|&(test, check)| kind_of(&tests[test], &tests[test].checks[check]))
        .collect();
    failures.tests.extend(pinning.tests.clone());
    for (index, test) in tests.iter_mut().enumerate() {
        if test.origin.is_kept() {
            continue;
        }
        for (number, mut check) in std::mem::take(&mut test.checks).into_iter().enumerate() {
            let varying = kinds.iter().filter(|&&kind| kind == kind_of(test, &check)).count();
            if failures.checks.contains(&(index, number)) || varying >= VARYING_CHECKS_OF_A_KIND {
                continue;
            }
            if pinning.checks.contains(&(index, number)) {
                // Of a text that holds a line or a date, it can still say that there is one.
                let Reading::Text(_) = check.expected else { continue };
                check.expected = Reading::Pointer(Target::Elsewhere);
            }
            test.checks.push(check);
        }
    }
    let mut indexes = 0..;
    tests.retain(|_| indexes.next().is_some_and(|index| !failures.tests.contains_key(&index)));
    failures.tests.into_values().collect()
}

impl Verifier<'_> {
    fn keeps_failing(&self) -> Error {
        Error::Tool(format!(
            "the tests for {} keep failing in new ways; its behaviour varies from run to run",
            self.analysis.unit.path.display()
        ))
    }

    /// Removes the checks and tests that fail in any build. Gives how each test that went had failed.
    pub fn verify(&self, tests: &mut Vec<SuiteTest>) -> Result<Vec<String>> {
        let source = self.analysis.work.join("suite.c");
        let mut dropped = Vec::new();
        for _ in 0..MAX_ROUNDS {
            let suite = self.writer.suite(tests, Framework::Plain, &source)?;
            let trial = self.try_everywhere(&source, &suite, Patience::Short)?;
            let (failures, pinning) = (Failures::of_all(trial.plain), Failures::of_all(trial.disguised));
            if failures.is_empty() && pinning.is_empty() {
                return Ok(dropped);
            }
            dropped.extend(remove(tests, failures, pinning));
        }
        Err(self.keeps_failing())
    }

    /// Runs the very text that goes to `path` as its own build command would, and removes what fails there.
    /// Gives how each test that went had failed.
    pub fn verify_handover(
        &self,
        tests: &mut Vec<SuiteTest>,
        framework: Framework,
        path: &Path,
        warn: &mut dyn FnMut(String),
    ) -> Result<Vec<String>> {
        let kit = self.kit_for(framework)?;
        if kit.is_stand_in {
            warn(framework.absence());
        }
        let mut dropped = Vec::new();
        for _ in 0..MAX_ROUNDS {
            let suite = self.writer.suite(tests, framework, path)?;
            let failures = self.try_handover(&suite, &kit, path)?;
            if failures.is_empty() {
                return Ok(dropped);
            }
            dropped.extend(remove(tests, failures, Failures::default()));
        }
        Err(self.keeps_failing())
    }
}
