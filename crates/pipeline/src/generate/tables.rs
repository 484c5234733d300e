//! The looping tests of constant tables: checking the stored ones, getting new ones, and judging them.
//!
//! Such a test has no test case. So it comes last in the suite and in the store, where it is a test without steps.

use casewright_model::{MutantId, TestText};
use casewright_report::BehaviourChange;
use casewright_store::{Reason, StoredTest};
use casewright_subject::{ConstantTable, Draft, Kill, Occasion, Result, TableTest, TestFailure};

use super::UnitRun;
use super::stored::text_of;
use crate::existing::Measured;
use crate::mutants::Fate;
use crate::session::Warnings;
use crate::suite::{Arrangement, try_suite};

/// Whether a stored test is that of a table.
pub fn is_table_test(test: &StoredTest) -> bool {
    test.steps.is_empty()
}

/// The tests of a unit's tables.
#[derive(Default)]
pub struct TableTests {
    tests: Vec<TableTest>,
    /// The names of those that stay as the earlier suite has them.
    kept: Vec<String>,
    /// What the stored ones show.
    pub changes: Vec<BehaviourChange>,
    /// Sentences on the stored ones that were dropped.
    notes: Vec<String>,
}

fn drafts_of(tests: &[TableTest]) -> Vec<Draft> {
    tests.iter().map(|test| test.draft.clone()).collect()
}

impl TableTests {
    pub fn kept_count(&self) -> usize {
        self.tests.iter().filter(|test| self.kept.contains(&test.draft.name)).count()
    }

    /// The tests as a store has them.
    pub fn entries(&self) -> Vec<StoredTest> {
        let entry = |test: &TableTest| {
            let TestText { name, section, comment, body } = TestText::from(&test.draft);
            let reason = Reason { function: String::new(), name: test.table.clone() };
            StoredTest {
                name,
                section,
                comment,
                body,
                reason,
                private: test.draft.is_private,
                ..StoredTest::default()
            }
        };
        self.tests.iter().map(entry).collect()
    }
}

impl UnitRun<'_> {
    /// Runs the stored tests of tables, and keeps those that hold.
    pub fn review_table_tests(&self) -> Result<TableTests> {
        let stored = self.store.iter().flat_map(|store| &store.tests).filter(|test| is_table_test(test));
        let stored = stored.map(|test| TableTest {
            table: test.reason.name.clone(),
            draft: Draft { is_private: test.private, ..(&text_of(test)).into() },
        });
        let mut open: Vec<TableTest> = stored.collect();
        let mut review = TableTests::default();
        while let Some(store) = self.store
            && !open.is_empty()
        {
            let occasion = Occasion::Stored { store_version: store.store_version };
            let outcomes = try_suite(self.harness, &drafts_of(&open), occasion)?;
            let has_built =
                !outcomes.iter().any(|outcome| matches!(outcome.failure, Some(TestFailure::DoesNotBuild(_))));
            for (test, outcome) in std::mem::take(&mut open).into_iter().zip(outcomes) {
                let name = test.draft.name.clone();
                match outcome.failure {
                    Some(TestFailure::DoesNotBuild(_)) => {
                        review.notes.push(format!("dropped, because the text no longer compiles: {name}"));
                    }
                    _ if !has_built => open.push(test),
                    Some(TestFailure::Fails(how)) => review.changes.push(BehaviourChange {
                        test: name,
                        function: test.table,
                        differences: if outcome.messages.is_empty() { vec![how] } else { outcome.messages },
                        accepted: self.run.accepts_changes(),
                    }),
                    None => {
                        review.kept.push(name);
                        review.tests.push(test);
                    }
                }
            }
        }
        Ok(review)
    }

    /// Those of `tests` that pass when they are tried after the drafts `before`.
    fn passing(
        &self,
        before: &[Draft],
        mut tests: Vec<TableTest>,
        occasion: Occasion,
        warnings: &mut Warnings,
    ) -> Result<Vec<TableTest>> {
        while !tests.is_empty() {
            let outcomes = try_suite(self.harness, &[before, &drafts_of(&tests)].concat(), occasion)?;
            let count = tests.len();
            for (test, outcome) in std::mem::take(&mut tests).into_iter().zip(&outcomes[before.len()..]) {
                match &outcome.failure {
                    None => tests.push(test),
                    Some(TestFailure::DoesNotBuild(how) | TestFailure::Fails(how)) => {
                        warnings.add([format!("the test of the table {} was left out: {how}", test.table)]);
                    }
                }
            }
            if tests.len() == count {
                break;
            }
        }
        Ok(tests)
    }

    /// Gets a test for each table that has none, unless the project's own suite kills its mutants. Then puts all
    /// tests of tables at the end of the arrangement's drafts.
    pub fn add_table_tests(
        &self,
        tables: &mut TableTests,
        arrangement: &mut Arrangement,
        existing: &Measured,
        warnings: &mut Warnings,
    ) -> Result<()> {
        warnings.add(std::mem::take(&mut tables.notes));
        let is_killed = |&mutant: &MutantId| existing.fate(mutant as usize).is_some_and(Fate::is_kill);
        let all = self.harness.tables();
        let mut wanted = all.clone();
        wanted.retain(|table| {
            tables.tests.iter().all(|test| test.table != table.name) && !table.mutants.iter().all(is_killed)
        });
        let mut new = self.harness.write_table_tests(&wanted)?;
        let mut taken: Vec<String> = arrangement
            .drafts
            .iter()
            .chain(&drafts_of(&tables.tests))
            .map(|draft| draft.name.clone())
            .collect();
        for TableTest { draft, .. } in &mut new {
            let numbered = (2..).map(|number| format!("{}_{number}", draft.name));
            let free = std::iter::once(draft.name.clone()).chain(numbered).find(|name| !taken.contains(name));
            draft.name = free.unwrap_or_default();
            taken.push(draft.name.clone());
        }
        tables.tests.extend(self.passing(&[], new, Occasion::New, warnings)?);
        // In the order of the source, a test that is written again keeps its place.
        let place_of = |test: &TableTest| all.iter().position(|table| table.name == test.table);
        tables.tests.sort_by_key(|test| (!test.draft.is_private, place_of(test)));

        let path = self.run.suite_path(&self.job.name);
        let tests = std::mem::take(&mut tables.tests);
        tables.tests = self.passing(&arrangement.drafts, tests, Occasion::Handover(&path), warnings)?;
        arrangement.drafts.extend(drafts_of(&tables.tests));
        Ok(())
    }

    /// Sets the fates of the tables' mutants. No executor has seen them, so every test is tried, the looping ones first.
    pub fn judge_tables(&self, drafts: &[Draft], fates: &mut [Fate]) -> Result<()> {
        let tables = self.harness.tables();
        if tables.is_empty() || drafts.is_empty() {
            return Ok(());
        }
        let mut suspects = vec![Vec::new(); fates.len()];
        for &mutant in tables.iter().flat_map(|ConstantTable { mutants, .. }| mutants) {
            suspects[mutant as usize] = (0..drafts.len()).rev().collect();
            fates[mutant as usize] = Fate::Survived;
        }
        for (kill, fate) in self.harness.judge_mutants(drafts, &suspects)?.into_iter().zip(fates) {
            if let Some(Kill { test, death }) = kill {
                *fate = Fate::Killed { test: drafts[test].name.clone(), death };
            }
        }
        Ok(())
    }
}
