//! Tries written tests, and says what became of each.

use std::collections::BTreeSet;
use std::path::Path;

use casewright_subject::{Draft, Result, TestFailure, TestOutcome};

use super::runs::{AllBuilds, Failures, Patience};
use super::{Kit, Verifier};
use crate::infer::stubs::Writing;
use crate::write::{Framework, SuiteText};

fn checks_of(failures: &Failures, test: usize) -> BTreeSet<usize> {
    failures.checks.range((test, 0)..(test + 1, 0)).map(|&(_, check)| check).collect()
}

fn failure_of(failures: &Failures, test: usize) -> Option<TestFailure> {
    let how = failures.tests.get(&test)?.clone();
    Some(if failures.unbuilt.contains(&test) {
        TestFailure::DoesNotBuild(how)
    } else {
        TestFailure::Fails(how)
    })
}

/// `disguised` is what fails once lines move or the date changes.
fn outcomes_of_new(suite: &SuiteText, plain: &Failures, disguised: &Failures) -> Vec<TestOutcome> {
    let outcome = |test| TestOutcome {
        failure: failure_of(disguised, test).or(failure_of(plain, test)),
        failed_checks: checks_of(plain, test),
        incidental_checks: checks_of(disguised, test),
        ..TestOutcome::default()
    };
    (0..suite.tests.len()).map(outcome).collect()
}

/// The lines whose checks say the same in every build of the code as it is, and something else in a disguise.
fn lines_that_pin_places(builds: &AllBuilds) -> BTreeSet<usize> {
    let pins = |line: &usize| {
        let agrees = |build: &Failures| build.messages.get(line) == builds.plain[0].messages.get(line);
        builds.plain.iter().all(agrees) && !builds.disguised.iter().all(agrees)
    };
    let all = builds.plain.iter().chain(&builds.disguised);
    all.flat_map(|build| build.messages.keys().copied()).filter(pins).collect()
}

/// A stored test has not failed if its only failed checks are those that pin a line number or a date.
fn outcomes_of_stored(suite: &SuiteText, builds: AllBuilds) -> Vec<TestOutcome> {
    let pinning = lines_that_pin_places(&builds);
    let failures = Failures::of_all(builds.plain);
    let mut outcomes = Vec::new();
    for (index, test) in suite.tests.iter().enumerate() {
        let said: Vec<_> = failures.messages.range(test.lines.clone()).collect();
        let own = said.iter().filter(|(line, _)| !pinning.contains(line));
        let mut outcome = TestOutcome {
            messages: own.map(|(_, text)| text.to_string()).collect(),
            ..TestOutcome::default()
        };
        if said.is_empty() || !outcome.messages.is_empty() || failures.unbuilt.contains(&index) {
            outcome.failure = failure_of(&failures, index);
        }
        if pinning.range(test.lines.clone()).next().is_some() {
            outcome.outdated = Some("a check pinned a line number or a date");
        }
        outcomes.push(outcome);
    }
    outcomes
}

impl Verifier<'_> {
    /// Runs new tests in every build.
    pub fn try_new(&self, drafts: &[Draft]) -> Result<Vec<TestOutcome>> {
        let source = self.unit.code.work.join("suite.c");
        let suite = self.writer.suite(drafts, Framework::Plain, &source);
        let builds = self.try_everywhere(&source, &suite, Patience::Short)?;
        Ok(outcomes_of_new(&suite, &Failures::of_all(builds.plain), &Failures::of_all(builds.disguised)))
    }

    /// Runs the very text that goes to `path`, as its own build command would.
    pub fn try_handover(&self, drafts: &[Draft], kit: &Kit, path: &Path) -> Result<Vec<TestOutcome>> {
        let suite = self.writer.suite(drafts, kit.framework, path);
        Ok(outcomes_of_new(&suite, &self.run_handover(&suite, kit, path)?, &Failures::default()))
    }

    fn try_stored_with(&self, drafts: &[Draft], stubs_always_write: bool) -> Result<Vec<TestOutcome>> {
        let source = self.unit.code.work.join("earlier.c");
        let suite = self.writer.stored_suite(drafts, stubs_always_write, &source);
        Ok(outcomes_of_stored(&suite, self.try_everywhere(&source, &suite, Patience::Long)?))
    }

    /// Runs stored tests in every way that new ones are.
    pub fn try_stored(&self, drafts: &[Draft], store_version: u32) -> Result<Vec<TestOutcome>> {
        let mut outcomes = self.try_stored_with(drafts, false)?;
        // The tests of version 1 were written for stubs that wrote to every output, whether scripted or not.
        let mut outputs = self.unit.interface.stubs.iter().flat_map(|stub| &stub.outputs);
        let has_failed = |&index: &usize| matches!(outcomes[index].failure, Some(TestFailure::Fails(_)));
        let failing: Vec<usize> = (0..drafts.len()).filter(has_failed).collect();
        if store_version == 1
            && !failing.is_empty()
            && outputs.any(|output| output.writing != Writing::Always)
        {
            let again: Vec<Draft> = failing.iter().map(|&index| drafts[index].clone()).collect();
            for (index, outcome) in failing.into_iter().zip(self.try_stored_with(&again, true)?) {
                if outcome.failure.is_none() && outcome.outdated.is_none() {
                    outcomes[index] =
                        TestOutcome { outdated: Some("a check pinned what a stub wrote unasked"), ..outcome };
                }
            }
        }
        Ok(outcomes)
    }
}
