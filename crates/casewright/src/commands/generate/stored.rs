//! Reading and writing the store beside a suite.

use std::io::ErrorKind;
use std::path::PathBuf;

use casewright_lang_c::{Analysis, Confirmed, Verifier, located, relative};
use casewright_model::{SuiteTest, TestText};
use casewright_report::BehaviourChange;
use casewright_store::{Error, Names, Store, StoredStep, StoredTest, spell};

use super::Run;
use super::results::results_of;
use super::scope::tested_functions;
use crate::exit::Failure;
use crate::files::write_text;
use crate::owned_files;
use crate::session::Job;

fn steps_of(analysis: &Analysis, test: &SuiteTest) -> Vec<StoredStep> {
    let results = results_of(analysis, test);
    let watches: Vec<_> = results.iter().map(|(watch, _)| *watch).collect();
    let mut steps = spell(analysis, &test.test, &watches, test.cleanup);
    for (watch, result) in results {
        let name = analysis.observable(test.test.steps[watch.position].operation, watch.observable);
        if let Some(step) = steps.get_mut(watch.position) {
            step.results.insert(name, result);
        }
    }
    steps
}

fn entry(analysis: &Analysis, test: &SuiteTest, wording: TestText) -> StoredTest {
    let TestText { name, section, comment, body } = wording;
    let (reason, steps) = (analysis.reason_of(test.aim), steps_of(analysis, test));
    StoredTest { name, section, comment, body, reason, steps, ..StoredTest::default() }
}

/// A test that stays as it is, with today's results: its text has passed, so those are what it expects.
fn kept_entry(analysis: &Analysis, test: &SuiteTest, stored: &StoredTest) -> StoredTest {
    let mut entry = stored.clone();
    let mut today = steps_of(analysis, test).into_iter().peekable();
    for step in &mut entry.steps {
        // A step that no longer has any effect is not among today's.
        if let Some(same) = today.next_if(|same| same.operation == step.operation) {
            step.results.extend(same.results);
        }
    }
    entry
}

impl Run {
    pub(super) fn store_path(&self, name: &str) -> PathBuf {
        self.suite_path(name).with_extension("cases.json")
    }

    pub(super) fn read_store(&self, job: &Job) -> Result<Option<Store>, Failure> {
        if self.arguments.fresh {
            return Ok(None);
        }
        let path = self.store_path(job.former_name.as_ref().unwrap_or(&job.name));
        let bytes = match std::fs::read(&path) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                return Ok(None);
            }
            bytes => {
                bytes.map_err(|error| Failure::input(format!("cannot read {}: {error}", path.display())))?
            }
        };
        Store::parse(&bytes).map(Some).map_err(|error| {
            let cure = match error {
                Error::Newer(_) => "Use a newer casewright",
                Error::Damaged(_) => "Restore it from version control",
            };
            Failure::input(format!(
                "the store {} {error}\nIt is left as it is. {cure}, or give up its tests with --fresh.",
                path.display()
            ))
        })
    }

    /// A suite without a store is about to be replaced, so it has its say on today's code first.
    pub(super) fn run_storeless_suite(
        &self,
        job: &Job,
        verifier: &Verifier,
    ) -> Result<Vec<BehaviourChange>, Failure> {
        let path = self.suite_path(&job.name);
        if self.arguments.fresh || !owned_files::is_untouched(&path) {
            return Ok(Vec::new());
        }
        self.session.progress.stage("running the suite that has no store");
        let accepted = self.arguments.accept;
        let failed = match verifier.run_written_suite(&path)? {
            Ok(failed) => failed,
            Err(_) if accepted => return Ok(Vec::new()),
            Err(why) => {
                return Err(Failure::input(format!(
                    "{} has no store, and cannot show whether the behaviour has changed: it {why}\nIt is left as it is. \
                     Restore {} from version control, or replace the suite with --fresh.",
                    path.display(),
                    self.store_path(&job.name).display()
                )));
            }
        };
        let functions = tested_functions(verifier.analysis);
        let change = |(test, differences): (String, _)| {
            let named = functions.iter().filter(|function| test.starts_with(&format!("test_{function}")));
            let function = named.max_by_key(|function| function.len()).cloned().unwrap_or_default();
            BehaviourChange { test, function, differences, accepted }
        };
        Ok(failed.into_iter().map(change).collect())
    }

    pub(super) fn write_store(
        &self,
        job: &Job,
        verifier: &Verifier,
        earlier: Option<&Store>,
        tests: &[SuiteTest],
        findings: &[Confirmed],
    ) -> Result<(), Failure> {
        let (analysis, mut store) = (verifier.analysis, Store::default());
        store.tested = tested_functions(analysis);
        for (index, wording) in verifier.writer.wordings(tests) {
            let test = &tests[index];
            let kept = earlier.zip(test.origin.earlier_position()).filter(|_| test.origin.is_kept());
            store.tests.push(kept.map_or_else(
                || entry(analysis, test, wording),
                |(old, place)| kept_entry(analysis, test, &old.tests[place]),
            ));
        }
        let reproducers = findings.iter().map(|confirmed| &confirmed.finding.test);
        store.findings =
            reproducers.clone().map(|test| spell(analysis, test, &[], test.steps.len())).collect();
        let steps = tests.iter().map(|test| &test.test).chain(reproducers).flat_map(|test| &test.steps);
        store.signatures = steps
            .filter_map(|step| {
                Some((analysis.operation(step.operation), analysis.signature(step.operation)?))
            })
            .collect();
        let source = relative(&self.session.sources.output.canonicalize()?, &located(&job.unit.path));
        store.source = Some(source.to_string_lossy().into_owned());
        let words = Analysis::words_in(store.tests.iter().flat_map(|test| &test.body));
        let is_named = |(group, members): &(String, Vec<String>)| {
            members.iter().chain([group]).any(|name| words.contains(name.as_str()))
        };
        store.members = analysis.members().into_iter().filter(is_named).collect();
        let constants = analysis.values_of(verifier.toolchain, words)?;
        store.constants = constants.into_iter().map(|(name, value)| (name, value.to_string())).collect();

        let (path, text) = (self.store_path(&job.name), store.to_json());
        // A store that says the same in another layout, as after `jq`, is left as it is.
        let is_current = |old: &&Store| old.store_version == casewright_store::VERSION && path.exists();
        if earlier.filter(is_current).is_none_or(|old| old.to_json() != text) {
            write_text(&path, &text)?;
        }
        Ok(())
    }
}
