//! Reading and writing the store beside a suite.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::PathBuf;

use casewright_model::{SuiteTest, TestText};
use casewright_store::{Names, Store, StoredStep, StoredTest, spell};
use casewright_subject::{Confirmed, Error, Result, Subject, located, relative, words_of};

use super::results::{reason_of, results_of};
use super::selection::tested_functions;
use super::{GenRun, UnitRun};
use crate::files::write_text;
use crate::session::UnitJob;
use crate::suite::Arrangement;

pub fn text_of(test: &StoredTest) -> TestText {
    TestText {
        name: test.name.clone(),
        section: test.section.clone(),
        comment: test.comment.clone(),
        body: test.body.clone(),
    }
}

/// The words of these lines of tests.
pub fn words_in<'a>(lines: impl IntoIterator<Item = &'a String>) -> BTreeSet<&'a str> {
    lines.into_iter().flat_map(|line| words_of(line.as_bytes())).collect()
}

fn steps_of(names: &dyn Names, test: &SuiteTest) -> Vec<StoredStep> {
    let results = results_of(names, test);
    let slots: Vec<_> = results.iter().map(|(slot, _)| *slot).collect();
    let mut steps = spell(names, &test.test, &slots, test.cleanup);
    for (slot, result) in results {
        let name = names.observable(test.test.steps[slot.position].operation, slot.observable);
        if let Some(step) = steps.get_mut(slot.position) {
            step.results.insert(name, result);
        }
    }
    steps
}

fn new_entry(subject: &dyn Subject, test: &SuiteTest, text: TestText) -> StoredTest {
    let TestText { name, section, comment, body } = text;
    let reason = reason_of(subject, test.aim);
    let steps = steps_of(subject.names(), test);
    StoredTest { name, section, comment, body, reason, steps, ..StoredTest::default() }
}

/// A test that stays as it is, with today's results: its text has passed, so those are what it expects.
fn kept_entry(names: &dyn Names, test: &SuiteTest, stored: &StoredTest) -> StoredTest {
    let mut entry = stored.clone();
    let mut today = steps_of(names, test).into_iter().peekable();
    for step in &mut entry.steps {
        // A step that no longer has any effect is not among today's.
        if let Some(same) = today.next_if(|same| same.operation == step.operation) {
            step.results.extend(same.results);
        }
    }
    entry
}

impl GenRun<'_> {
    pub(super) fn store_path(&self, name: &str) -> PathBuf {
        self.suite_path(name).with_extension("cases.json")
    }

    /// Refuses to turn a suite of the public interface into one that includes the unit, or back, without being told to.
    pub(super) fn check_mode(&self, job: &UnitJob, store: &Store) -> Result<()> {
        if store.public_only == self.options.is_public_only || self.accepts_changes() {
            return Ok(());
        }
        let how = if store.public_only {
            "with --public-only. Give that flag again, or set `public_only = true` in casewright.toml"
        } else {
            "without --public-only, so its tests may rely on private parts. Leave that setting out"
        };
        Err(Error::input(format!(
            "{} was written {how}.\nTo convert the suite, add --accept. To replace it, add --fresh.",
            self.suite_path(&job.name).display()
        )))
    }

    pub(super) fn read_store(&self, job: &UnitJob) -> Result<Option<Store>> {
        if self.ignores_stores() {
            return Ok(None);
        }
        let path = self.store_path(job.former_name.as_ref().unwrap_or(&job.name));
        let bytes = match std::fs::read(&path) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                return Ok(None);
            }
            bytes => {
                bytes.map_err(|error| Error::input(format!("cannot read {}: {error}", path.display())))?
            }
        };
        Store::parse(&bytes).map(Some).map_err(|error| {
            let cure = match error {
                casewright_store::Error::Newer(_) => "Use a newer casewright",
                casewright_store::Error::Damaged(_) => "Restore it from version control",
            };
            Error::input(format!(
                "the store {} {error}\nIt is left as it is. {cure}, or give up its tests with --fresh.",
                path.display()
            ))
        })
    }
}

impl UnitRun<'_> {
    /// The store for these tests. `entries` are those that the tests' origins refer to.
    pub fn todays_store(
        &self,
        tests: &[SuiteTest],
        entries: &[StoredTest],
        arrangement: &Arrangement,
        findings: &[Confirmed],
    ) -> Result<Store> {
        let names = self.subject.names();
        let source = relative(&self.run.session.folder.path.canonicalize()?, &located(&self.job.path));
        let mut store = Store {
            source: Some(source.to_string_lossy().into_owned()),
            public_only: self.run.options.is_public_only,
            tested: tested_functions(self.subject),
            ..Store::default()
        };
        for (&index, draft) in arrangement.tests.iter().zip(&arrangement.drafts) {
            let test = &tests[index];
            store.tests.push(match self.arranger(entries).entry_of(test) {
                Some(entry) if test.origin.is_kept() => kept_entry(names, test, entry),
                entry => StoredTest {
                    private: draft.is_private,
                    given: entry.and_then(|entry| entry.given.clone()),
                    ..new_entry(self.subject, test, draft.into())
                },
            });
        }
        let reproducers = findings.iter().map(|confirmed| &confirmed.finding.test);
        store.findings = reproducers.clone().map(|test| spell(names, test, &[], test.steps.len())).collect();
        for step in tests.iter().map(|test| &test.test).chain(reproducers).flat_map(|test| &test.steps) {
            if let Some(signature) = names.signature(step.operation) {
                store.signatures.insert(names.operation(step.operation), signature);
            }
        }
        let words = words_in(store.tests.iter().flat_map(|test| &test.body));
        let is_named = |(group, members): &(String, Vec<String>)| {
            members.iter().chain([group]).any(|name| words.contains(name.as_str()))
        };
        store.members = names.members().into_iter().filter(is_named).collect();
        let constants = self.subject.constants(words)?;
        store.constants = constants.into_iter().map(|(name, value)| (name, value.to_string())).collect();
        Ok(store)
    }

    /// Writes the store, unless the earlier one says the same, even in another layout as after `jq`.
    pub fn write_store(&self, mut store: Store) -> Result<()> {
        let path = self.run.store_path(&self.job.name);
        let text = store.to_json();
        if let Some(old) = self.store
            && old.store_version == casewright_store::VERSION
            && path.exists()
        {
            // A run that only checks a suite should leave a clean checkout, so new digests alone are not worth a write.
            if !self.run.maintains_suites() {
                store.searched = old.searched.clone();
            }
            if old.to_json() == store.to_json() {
                return Ok(());
            }
        }
        write_text(&path, &text)
    }
}
