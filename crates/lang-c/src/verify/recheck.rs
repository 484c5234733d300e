//! Whether the tests of an earlier suite still hold. Their text decides, as that is what the project runs.

use std::collections::BTreeSet;

use casewright_model::TestText;

use super::Verifier;
use super::runs::{Failures, Patience, Trial};
use crate::error::Result;
use crate::stubs::Writing;
use crate::write::WrittenTest;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Standing {
    Holds,
    /// With what its failed checks say. There is none if it crashed or timed out.
    Fails(Vec<String>),
    DoesNotCompile,
    /// It pins something that is no behaviour of the code. The reason follows "because".
    Outdated(&'static str),
}

/// The lines whose checks say the same in every build of the code as it is, and something else in a disguise.
fn lines_that_pin_places(trial: &Trial) -> BTreeSet<usize> {
    let all = trial.plain.iter().chain(&trial.disguised);
    let pins = |line: &usize| {
        let agrees = |build: &Failures| build.messages.get(line) == trial.plain[0].messages.get(line);
        trial.plain.iter().all(agrees) && !trial.disguised.iter().all(agrees)
    };
    all.flat_map(|build| build.messages.keys().copied()).filter(pins).collect()
}

fn standing_of(index: usize, test: &WrittenTest, failures: &Failures, pinning: &BTreeSet<usize>) -> Standing {
    let messages = failures.messages.range(test.lines.clone());
    let has_messages = messages.clone().next().is_some();
    let own: Vec<String> =
        messages.filter(|(line, _)| !pinning.contains(line)).map(|(_, text)| text.clone()).collect();
    if failures.tests.contains_key(&index) && (!own.is_empty() || !has_messages) {
        Standing::Fails(own)
    } else if pinning.range(test.lines.clone()).next().is_some() {
        Standing::Outdated("a check pinned a line number or a date")
    } else {
        Standing::Holds
    }
}

impl Verifier<'_> {
    /// A stub goes with the last call of it. That is a change of behaviour for a test that counted calls,
    /// and not only a reason why it does not compile.
    fn lost_calls(&self, test: &TestText) -> Vec<String> {
        let lost = |line: &String| {
            let (count, stub) =
                line.strip_prefix("CHECK_INT(")?.strip_suffix("_stub.calls);")?.split_once(", ")?;
            let is_called = self
                .analysis
                .facts
                .effects
                .values()
                .any(|effects| effects.functions.iter().any(|name| name == stub));
            let is_lost = count != "0" && !is_called && !stub.contains("_callback");
            is_lost.then(|| format!("{stub}_stub.calls: expected {count}, but `{stub}` is no longer called"))
        };
        test.body.iter().filter_map(lost).collect()
    }

    /// Builds and runs them in every way that a new suite is.
    ///
    /// With `is_first_version` they come from a store whose stubs wrote to every output, whether scripted or not.
    pub fn recheck(&self, tests: &[&TestText], is_first_version: bool) -> Result<Vec<Standing>> {
        let mut standings = self.standings(tests, false)?;
        let mut outputs = self.analysis.interface.stubs.iter().flat_map(|stub| &stub.outputs);
        if is_first_version && outputs.any(|output| output.writing != Writing::Always) {
            let failing: Vec<usize> =
                (0..tests.len()).filter(|&index| matches!(standings[index], Standing::Fails(_))).collect();
            let texts: Vec<&TestText> = failing.iter().map(|&index| tests[index]).collect();
            for (index, standing) in failing.into_iter().zip(self.standings(&texts, true)?) {
                if standing == Standing::Holds {
                    standings[index] = Standing::Outdated("a check pinned what a stub wrote unasked");
                }
            }
        }
        Ok(standings)
    }

    fn standings(&self, tests: &[&TestText], stubs_always_write: bool) -> Result<Vec<Standing>> {
        let source = self.analysis.work.join("earlier.c");
        let mut standings = vec![Standing::Holds; tests.len()];
        let mut open: Vec<usize> = (0..tests.len()).collect();
        // A compiler gives up after some errors, so it may take several rounds to name all the tests that have one.
        while !open.is_empty() {
            let texts: Vec<&TestText> = open.iter().map(|&index| tests[index]).collect();
            let suite = self.writer.earlier_suite(&texts, stubs_always_write, &source);
            let trial = self.try_everywhere(&source, &suite, Patience::Long)?;
            let pinning = lines_that_pin_places(&trial);
            let failures = Failures::of_all(trial.plain);
            if failures.unbuilt.is_empty() {
                for (index, test) in suite.tests.iter().enumerate() {
                    standings[open[index]] = standing_of(index, test, &failures, &pinning);
                }
                break;
            }
            for &unbuilt in &failures.unbuilt {
                let lost = self.lost_calls(texts[unbuilt]);
                standings[open[unbuilt]] =
                    if lost.is_empty() { Standing::DoesNotCompile } else { Standing::Fails(lost) };
            }
            open.retain(|&index| standings[index] == Standing::Holds);
        }
        Ok(standings)
    }
}
