//! The verify loop: tries the written tests, takes out what fails, and tries again until nothing does.

use std::collections::BTreeMap;

use casewright_model::{Check, OperationId, Reading, SuiteTest, Target};
use casewright_subject::{Draft, Error, Harness, Occasion, Result, TestFailure, TestOutcome};

use super::Arranger;

const MAX_ROUNDS: usize = 6;
/// Once so many checks of one value have varied, the other checks of it are taken to have been lucky.
const VARYING_CHECKS_OF_A_VALUE: usize = 3;

/// What a check looks at, in whichever test.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct CheckedValue {
    operation: OperationId,
    observable: usize,
}

impl CheckedValue {
    fn of(test: &SuiteTest, check: &Check) -> Self {
        Self { operation: test.test.steps[check.position].operation, observable: check.observable }
    }
}

fn is_clean(outcome: &TestOutcome) -> bool {
    outcome.failure.is_none() && outcome.failed_checks.is_empty() && outcome.incidental_checks.is_empty()
}

/// Takes out the checks that do not hold. A kept test has no indexed checks, and stays as it is.
fn remove_checks(tests: &mut [SuiteTest], outcomes: &[TestOutcome]) {
    let mut times_varied: BTreeMap<CheckedValue, usize> = BTreeMap::new();
    for (test, outcome) in tests.iter().zip(outcomes) {
        for &index in &outcome.failed_checks {
            *times_varied.entry(CheckedValue::of(test, &test.checks[index])).or_default() += 1;
        }
    }
    for (test, outcome) in tests.iter_mut().zip(outcomes).filter(|(test, _)| !test.origin.is_kept()) {
        for (index, mut check) in std::mem::take(&mut test.checks).into_iter().enumerate() {
            let varied = times_varied.get(&CheckedValue::of(test, &check)).copied().unwrap_or(0);
            if outcome.failed_checks.contains(&index) || varied >= VARYING_CHECKS_OF_A_VALUE {
                continue;
            }
            if outcome.incidental_checks.contains(&index) {
                // Of a text that holds a line or a date, it can still say that there is one.
                let Reading::Text(_) = check.expected else { continue };
                check.expected = Reading::Pointer(Target::Elsewhere);
                check.echoes = None;
            }
            test.checks.push(check);
        }
    }
}

/// One outcome for each draft. A missing one must never pass for a test that holds.
pub fn try_suite(harness: &dyn Harness, drafts: &[Draft], occasion: Occasion) -> Result<Vec<TestOutcome>> {
    let outcomes = harness.try_suite(drafts, occasion)?;
    if outcomes.len() != drafts.len() {
        return Err(Error::Tool(format!(
            "{} tests were tried, and {} have an outcome",
            drafts.len(),
            outcomes.len()
        )));
    }
    Ok(outcomes)
}

/// Removes the checks and the tests that fail. Gives a sentence on how each test that went had failed.
pub fn verify(arranger: Arranger, tests: &mut Vec<SuiteTest>, occasion: Occasion) -> Result<Vec<String>> {
    let mut dropped = Vec::new();
    for _ in 0..MAX_ROUNDS {
        let arrangement = arranger.arrange(tests);
        let outcomes = arrangement.by_test(try_suite(arranger.harness, &arrangement.drafts, occasion)?);
        if outcomes.iter().all(is_clean) {
            return Ok(dropped);
        }
        remove_checks(tests, &outcomes);
        for (test, outcome) in std::mem::take(tests).into_iter().zip(outcomes) {
            match outcome.failure {
                Some(TestFailure::DoesNotBuild(how) | TestFailure::Fails(how)) => dropped.push(how),
                None => tests.push(test),
            }
        }
    }
    Err(Error::Tool(format!(
        "the tests for {} keep failing in new ways; its behaviour varies from run to run",
        arranger.catalog.file.display()
    )))
}
