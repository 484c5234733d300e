//! Reading and writing the store beside a suite.

use std::io::ErrorKind;
use std::path::PathBuf;

use casewright_engine::{Finding, SuiteTest, Wording};
use casewright_lang_c::{Analysis, Place, Verifier};
use casewright_store::{Error, Names, Store, StoredTest, Watch, spell};

use super::Run;
use super::scope::tested_functions;
use crate::exit::Failure;
use crate::files::write_atomically;
use crate::session::Job;

fn entry(analysis: &Analysis, test: &SuiteTest, wording: Wording) -> StoredTest {
    let watches = test.checks.iter().map(|check| Watch {
        position: check.position,
        observable: check.observable,
        min_bytes: check.min_bytes,
    });
    let steps = spell(analysis, &test.test, &watches.collect::<Vec<_>>(), test.cleanup);
    let Wording { name, section, comment, body } = wording;
    StoredTest {
        name,
        section,
        comment,
        body,
        reason: analysis.reason_of(test.aim),
        steps,
        ..StoredTest::default()
    }
}

impl Run {
    fn store_path(&self, job: &Job) -> PathBuf {
        self.suite_path(job).with_extension("cases.json")
    }

    pub(super) fn read_store(&self, job: &Job) -> Result<Option<Store>, Failure> {
        if self.arguments.fresh {
            return Ok(None);
        }
        let path = self.store_path(job);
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

    /// Files of one name in different folders would otherwise take each other's suites.
    pub(super) fn check_owner(&self, store: &Store, job: &Job, analysis: &Analysis) -> Result<(), Failure> {
        if store.tests.is_empty() || !store.tested.is_disjoint(&tested_functions(analysis)) {
            return Ok(());
        }
        Err(Failure::input(format!(
            "{} tests no function of {}; choose another folder with -o, or replace it with --fresh",
            self.suite_path(job).display(),
            job.unit.path.display()
        )))
    }

    pub(super) fn write_store(
        &self,
        job: &Job,
        verifier: &Verifier,
        earlier: Option<&Store>,
        tests: &[SuiteTest],
        findings: &[Finding<Place>],
    ) -> Result<(), Failure> {
        let (analysis, mut store) = (verifier.analysis, Store::default());
        store.tested = tested_functions(analysis);
        for (index, wording) in verifier.writer.wordings(tests) {
            let test = &tests[index];
            let kept = earlier.zip(test.place).filter(|_| test.wording.is_some());
            store.tests.push(
                kept.map_or_else(|| entry(analysis, test, wording), |(old, place)| old.tests[place].clone()),
            );
        }
        let reproducers = findings.iter().map(|finding| &finding.test);
        store.findings =
            reproducers.clone().map(|test| spell(analysis, test, &[], test.steps.len())).collect();
        let steps = tests.iter().map(|test| &test.test).chain(reproducers).flat_map(|test| &test.steps);
        store.signatures = steps
            .filter_map(|step| {
                Some((analysis.operation(step.operation), analysis.signature(step.operation)?))
            })
            .collect();
        Ok(write_atomically(&self.store_path(job), store.to_json().as_bytes())?)
    }
}
