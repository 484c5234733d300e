//! Whether the tests of an earlier suite still hold. Their text decides, as that is what the project runs.

use casewright_engine::Wording;

use crate::error::Result;
use crate::verify::Verifier;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Standing {
    Holds,
    /// With what its failed checks say. There is none if it crashed or timed out.
    Fails(Vec<String>),
    DoesNotCompile,
}

impl Verifier<'_> {
    /// A stub goes with the last call of it. That is a change of behaviour for a test that counted calls,
    /// and not only a reason why it does not compile.
    fn lost_calls(&self, test: &Wording) -> Vec<String> {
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
    pub fn recheck(&self, tests: &[&Wording]) -> Result<Vec<Standing>> {
        let (source, objects) = (self.analysis.work.join("earlier.c"), self.plain_objects()?);
        let mut standings = vec![Standing::Holds; tests.len()];
        let mut open: Vec<usize> = (0..tests.len()).collect();
        // A compiler gives up after some errors, so it may take several rounds to name all the tests that have one.
        while !open.is_empty() {
            let texts: Vec<&Wording> = open.iter().map(|&index| tests[index]).collect();
            let suite = self.writer.earlier_suite(&texts, &source)?;
            let failures = self.try_everywhere(&source, &suite, &objects)?;
            if failures.unbuilt.is_empty() {
                for failed in failures.tests.into_keys() {
                    let messages = failures.messages.range(suite.tests[failed].lines.clone());
                    standings[open[failed]] =
                        Standing::Fails(messages.map(|(_, text)| text.clone()).collect());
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
