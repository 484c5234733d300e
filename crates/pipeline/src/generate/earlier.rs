//! A second run's review of the tests that an earlier run left.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use casewright_engine::{Recollection, Space, ending_of, recall};
use casewright_model::{
    Aim, Check, Ending, Executor, MutantId, Origin, Outcome, Program, Reading, SuiteTest, TestCase, TestText,
    Want,
};
use casewright_report::{BehaviourChange, JustifiedKind};
use casewright_store::{Fitter, Misfit, Reason, Store, StoredTest};
use casewright_subject::{Draft, Error, FileOutcome, Occasion, Result, TestFailure};

use super::UnitRun;
use super::disposition::{Disposition, NO_LONGER_COMPILES, Refitted, Reviewed, TextResult};
use super::labels::{TodaysReasons, aim_at};
use super::results::{differences, reason_of};
use super::selection::tested_functions;
use super::stored::{text_of, words_in};
use super::tables::is_table_test;
use crate::owned_files;
use crate::settings::criteria_of;
use crate::suite::{try_suite, verify};

/// A note names so many tests, and counts the rest.
const MAX_NAMED: usize = 3;

/// How many of the goals and mutants that were wanted the earlier tests have taken care of.
#[derive(Debug, Clone, Copy, Default)]
pub struct HeadStart {
    pub goals: usize,
    pub kills: usize,
}

/// What the earlier tests give this run. After a change that is not accepted there are only the `changes`.
#[derive(Default)]
pub struct Earlier {
    /// The tests that stay as they are, and those that are written again.
    pub tests: Vec<SuiteTest>,
    pub head_start: HeadStart,
    /// Test cases for the search to start from.
    pub seeds: Vec<TestCase>,
    /// Test cases that ended in a fault, then or now.
    pub reproducers: Vec<TestCase>,
    pub changes: Vec<BehaviourChange>,
    /// The functions that need another search. Without a store, nothing tells.
    pub changed_functions: Option<BTreeSet<String>>,
    /// Sentences on the tests that were dropped or written again.
    pub notes: Vec<String>,
}

fn covered_by(tests: &[SuiteTest]) -> BTreeSet<Outcome> {
    tests.iter().flat_map(|test| &test.outcomes).copied().collect()
}

fn killed_by(tests: &[SuiteTest]) -> BTreeSet<MutantId> {
    tests.iter().flat_map(|test| &test.kills).copied().collect()
}

impl Earlier {
    fn of_changes(changes: Vec<BehaviourChange>) -> Self {
        Self { changes, ..Self::default() }
    }

    pub fn has_unaccepted_changes(&self) -> bool {
        self.changes.iter().any(|change| !change.accepted)
    }

    /// The program that wants only what these tests leave open, so that the search adds no test for what they do.
    pub fn remainder_of(&self, program: &Program) -> Program {
        let covered = covered_by(&self.tests);
        let killed = killed_by(&self.tests);
        program.without(|outcome| covered.contains(&outcome), |mutant| killed.contains(&mutant))
    }
}

/// A sentence that says what became of the tests of these names.
pub fn note(what: &str, names: &[&str]) -> String {
    let shown = names[..names.len().min(MAX_NAMED)].join(", ");
    match names.len().saturating_sub(MAX_NAMED) {
        0 => format!("{what}: {shown}"),
        more => format!("{what}: {shown} and {more} more"),
    }
}

/// A stored test for the engine to run again. Gives none if it can neither be kept nor be written again.
fn recollection(
    reviewed: &Reviewed,
    position: usize,
    aims: &BTreeMap<Reason, Vec<Aim>>,
) -> Option<Recollection> {
    let origin = match reviewed.disposition() {
        Disposition::Kept => Origin::Kept { position, text: text_of(reviewed.stored) },
        Disposition::Rewritten(_) | Disposition::Changed(_) if reviewed.can_be_rewritten() => {
            Origin::Rewritten { position }
        }
        _ => return None,
    };
    let fitted = &reviewed.fit.as_ref().ok()?.fitted;
    let checks = fitted.slots.iter().map(|slot| Check {
        position: slot.position,
        observable: slot.observable,
        expected: Reading::Missing,
        echoes: None,
        min_bytes: slot.min_bytes,
    });
    Some(Recollection {
        test: fitted.test.clone(),
        cleanup: fitted.cleanup,
        checks: checks.collect(),
        aims: aims.get(&reviewed.stored.reason).cloned().unwrap_or_default(),
        origin,
    })
}

/// A sentence for each group of tests that were dropped or written again for one reason.
fn notes(reviews: &[Reviewed], unsteady: &[usize]) -> Vec<String> {
    let mut groups: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for reviewed in reviews {
        let what = match reviewed.disposition() {
            Disposition::Rewritten(why) => format!("written again, because {why}"),
            Disposition::Dropped(why) => format!("dropped, because {why}"),
            Disposition::Kept | Disposition::Changed(_) => continue,
        };
        groups.entry(what).or_default().push(&reviewed.stored.name);
    }
    for &position in unsteady {
        let names = groups.entry("dropped, because the results vary from run to run".into()).or_default();
        names.push(&reviews[position].stored.name);
    }
    groups.iter().map(|(what, names)| note(what, names)).collect()
}

/// The stored reproducers, and the tests that now end in a fault, which a search might not find again.
fn reproducers(store: &Store, fitter: &Fitter, reviews: &[Reviewed], space: &Space) -> Vec<TestCase> {
    let stored = store.findings.iter().filter_map(|steps| fitter.fit(steps).ok());
    let faulting = reviews.iter().filter_map(|reviewed| match &reviewed.fit {
        Ok(Refitted { fitted, ending: Ending::Fault(_) }) => Some(fitted.clone()),
        _ => None,
    });
    let usable = stored.chain(faulting).filter(|fitted| fitted.is_typical && space.is_allowed(&fitted.test));
    usable.map(|fitted| fitted.test).collect()
}

impl UnitRun<'_> {
    /// `program` says what is wanted of this run.
    pub fn review_earlier_tests(&self, program: &Arc<Program>) -> Result<Earlier> {
        match self.store {
            Some(store) => self.review_store(store, &Space::new(Arc::clone(program))),
            None => Ok(Earlier::of_changes(self.run_storeless_suite()?)),
        }
    }

    fn change(&self, test: &StoredTest, differences: Vec<String>) -> BehaviourChange {
        BehaviourChange {
            test: test.name.clone(),
            function: test.section.clone(),
            differences,
            accepted: self.run.accepts_changes(),
        }
    }

    /// Today's goals and mutants, by the reason that a store would give for a test of them.
    fn aims_by_reason(&self) -> BTreeMap<Reason, Vec<Aim>> {
        let program = self.subject.program();
        let kills = (0..program.mutants.len() as MutantId).map(Aim::Kill);
        let mut aims: BTreeMap<Reason, Vec<Aim>> = BTreeMap::new();
        for aim in program.outcomes().map(Aim::Goal).chain(kills) {
            aims.entry(reason_of(self.subject, aim)).or_default().push(aim);
        }
        aims
    }

    /// By their names, a sentence on each of the store's constants that has another value now.
    fn changed_constants<'a>(
        &self,
        store: &'a Store,
        today: &BTreeMap<String, i64>,
    ) -> BTreeMap<&'a str, String> {
        let mut sentences = BTreeMap::new();
        for (name, stored) in &store.constants {
            if let Some(value) = today.get(name)
                && value.to_string() != *stored
                && !self.subject.names().has_incidental_value(name)
            {
                sentences.insert(name.as_str(), format!("{name} was {stored}, and is now {value}"));
            }
        }
        sentences
    }

    /// Fits each stored test to today's program, and runs it in an executor.
    fn refit<'a>(
        &self,
        store: &'a Store,
        fitter: &Fitter,
        changed_constants: &BTreeMap<&str, String>,
        space: &Space,
        executor: &mut dyn Executor,
    ) -> Result<Vec<Reviewed<'a>>> {
        let tested = tested_functions(self.subject);
        let mut reviews = Vec::new();
        for stored in store.tests.iter().filter(|test| !is_table_test(test)) {
            let fit = match fitter.fit(&stored.steps) {
                Ok(_) if !tested.contains(&stored.section) && !tested.contains(&stored.reason.function) => {
                    Err(Misfit::Call(format!("`{}` is no longer tested", stored.section)))
                }
                Ok(fitted) => Ok(Refitted { ending: ending_of(space, executor, &fitted.test)?, fitted }),
                Err(misfit) => Err(misfit),
            };
            let words = words_in(&stored.body);
            let changed_constants =
                words.iter().filter_map(|word| changed_constants.get(word).cloned()).collect();
            reviews.push(Reviewed { stored, fit, text_result: TextResult::NotRun, changed_constants });
        }
        Ok(reviews)
    }

    /// A text that no longer compiles shows a change of behaviour if what it checks is gone with the code's effect.
    fn result_of_unbuilt(&self, test: &StoredTest) -> TextResult {
        let results = test.steps.iter().flat_map(|step| &step.results);
        let lost: Vec<String> = results
            .filter_map(|(observable, expected)| self.subject.names().lost_effect(observable, expected))
            .collect();
        if lost.is_empty() { TextResult::DoesNotCompile } else { TextResult::Fails(lost) }
    }

    /// Builds and runs the stored texts.
    fn run_texts(&self, reviews: &mut [Reviewed], store_version: u32) -> Result<()> {
        let mut open: Vec<&mut Reviewed> =
            reviews.iter_mut().filter(|reviewed| reviewed.is_worth_running()).collect();
        // A compiler gives up after some errors, so it may take several rounds to name all the tests that have one.
        while !open.is_empty() {
            let drafts: Vec<Draft> =
                open.iter().map(|reviewed| Draft::from(&text_of(reviewed.stored))).collect();
            let outcomes = try_suite(self.harness, &drafts, Occasion::Stored { store_version })?;
            let has_built =
                !outcomes.iter().any(|outcome| matches!(outcome.failure, Some(TestFailure::DoesNotBuild(_))));
            for (reviewed, outcome) in open.iter_mut().zip(outcomes) {
                reviewed.text_result = match outcome.failure {
                    Some(TestFailure::DoesNotBuild(_)) => self.result_of_unbuilt(reviewed.stored),
                    _ if !has_built => TextResult::NotRun,
                    Some(TestFailure::Fails(_)) => TextResult::Fails(outcome.messages),
                    None => outcome.outdated.map_or(TextResult::Holds, TextResult::Outdated),
                };
            }
            open.retain(|reviewed| reviewed.text_result == TextResult::NotRun);
        }
        Ok(())
    }

    /// Whether today's criteria have goals or mutants of the kind that a test was written for.
    pub fn is_measured(&self, reason: &Reason) -> bool {
        let kind = if reason.name.contains(" -> ") { JustifiedKind::Mutant } else { JustifiedKind::Goal };
        criteria_of(kind, &reason.name).iter().any(|criterion| self.run.options.criteria.contains(criterion))
    }

    /// A change for each test whose text no longer compiles, and that does not show the same as it did: its results
    /// are not the stored ones, or the condition that it was written for is another now.
    fn changes_in_rewritten(
        &self,
        store: &Store,
        reviews: &[Reviewed],
        tests: &[SuiteTest],
        reasons: &TodaysReasons,
    ) -> Vec<BehaviourChange> {
        let arrangement = self.arranger(&store.tests).arrange(tests);
        let mut changes = Vec::new();
        for (&index, draft) in arrangement.tests.iter().zip(&arrangement.drafts) {
            let Origin::Rewritten { position } = tests[index].origin else { continue };
            let reviewed = &reviews[position];
            let (Disposition::Rewritten(NO_LONGER_COMPILES), Ok(Refitted { fitted, .. })) =
                (reviewed.disposition(), &reviewed.fit)
            else {
                continue;
            };
            let mut differences = if store.store_version == 1 || fitted.results.is_empty() {
                self.harness.differences_in_text(&text_of(reviewed.stored), &TestText::from(draft))
            } else {
                differences(self.subject.names(), fitted, &tests[index])
            };
            let reason = &reviewed.stored.reason;
            if self.is_measured(reason) && !reasons.has(reason) {
                differences.push(format!(
                    "it was written for `{}`, and that code has changed by more than its names",
                    reason.name
                ));
            }
            if !differences.is_empty() {
                changes.push(self.change(reviewed.stored, differences));
            }
        }
        changes
    }

    /// Has those tests written again that pass, but whose names and comments cite code that is gone.
    fn outdate_labels(&self, reviews: &mut [Reviewed], reasons: &TodaysReasons) {
        for reviewed in reviews {
            let StoredTest { reason, given, .. } = reviewed.stored;
            if reviewed.text_result == TextResult::Holds
                && reviewed.can_be_rewritten()
                && given.is_none()
                && self.is_measured(reason)
                && reasons.cites_removed_code(reason)
            {
                reviewed.text_result = TextResult::Outdated("the name cited code that is gone");
            }
        }
    }

    fn review_store(&self, store: &Store, space: &Space) -> Result<Earlier> {
        self.run.session.observer.stage("checking the stored tests");
        let executors = &mut self.harness.start(&space.program)?;
        let names = store.input_constants().into_iter().chain(store.constants.keys().map(String::as_str));
        let constants = self.subject.constants(names.collect())?;
        let changed_constants = self.changed_constants(store, &constants);
        let fitter = Fitter::new(self.subject.names(), store, constants);
        let mut reviews = self.refit(store, &fitter, &changed_constants, space, &mut executors.plain)?;
        self.run_texts(&mut reviews, store.store_version)?;

        let mut changes = Vec::new();
        for reviewed in &reviews {
            if let Disposition::Changed(differences) = reviewed.disposition() {
                changes.push(self.change(reviewed.stored, differences));
            }
        }
        if !changes.is_empty() && !self.run.accepts_changes() {
            return Ok(Earlier::of_changes(changes));
        }

        let aims = self.aims_by_reason();
        let reasons = TodaysReasons::new(self.subject, &aims);
        self.outdate_labels(&mut reviews, &reasons);
        let recollections: Vec<Recollection> = reviews
            .iter()
            .enumerate()
            .filter_map(|(position, reviewed)| recollection(reviewed, position, &aims))
            .collect();
        let mut unsteady: Vec<usize> =
            recollections.iter().filter_map(|own| own.origin.earlier_position()).collect();
        let mut tests = recall(space, executors, recollections)?;
        for test in &mut tests {
            if let Origin::Rewritten { position } = test.origin {
                aim_at(self.subject, test, &store.tests[position].section);
            }
        }
        // The search is about to rely on those that are written again.
        let has_rewritten = tests.iter().any(|test| !test.origin.is_kept());
        if has_rewritten {
            verify(self.arranger(&store.tests), &mut tests, Occasion::New)?;
            changes.extend(self.changes_in_rewritten(store, &reviews, &tests, &reasons));
        }
        if !changes.is_empty() && !self.run.accepts_changes() {
            return Ok(Earlier::of_changes(changes));
        }
        let remaining: BTreeSet<usize> =
            tests.iter().filter_map(|test| test.origin.earlier_position()).collect();
        unsteady.retain(|position| !remaining.contains(position));
        let mut notes = notes(&reviews, &unsteady);
        let changed_functions = self.changed_functions(store, &tests);
        if has_rewritten {
            notes.extend(self.remove_duplicates(&mut tests));
        }
        if self.run.options.prunes {
            notes.extend(self.prune(&mut tests));
        }

        let returning =
            reviews.iter().filter(|reviewed| reviewed.can_be_rewritten()).flat_map(|reviewed| &reviewed.fit);
        let typical = returning.filter(|refitted| refitted.fitted.is_typical);
        let seeds = typical
            .map(|Refitted { fitted, .. }| TestCase { steps: fitted.test.steps[..fitted.cleanup].to_vec() });
        let goals =
            covered_by(&tests).into_iter().filter(|&outcome| space.program.want(outcome) == Want::Goal);
        Ok(Earlier {
            head_start: HeadStart { goals: goals.count(), kills: killed_by(&tests).len() },
            tests,
            seeds: seeds.collect(),
            reproducers: reproducers(store, &fitter, &reviews, space),
            changes,
            changed_functions: Some(changed_functions),
            notes,
        })
    }

    /// A suite without a store is about to be replaced, so it has its say on today's code first.
    fn run_storeless_suite(&self) -> Result<Vec<BehaviourChange>> {
        let path = self.run.suite_path(&self.job.name);
        if self.run.ignores_stores() || !owned_files::is_untouched(&path) {
            return Ok(Vec::new());
        }
        self.run.session.observer.stage("running the suite that has no store");
        let accepted = self.run.accepts_changes();
        let failed = match self.harness.try_file(&path)? {
            FileOutcome::Ran(failed) => failed,
            FileOutcome::Unusable(_) if accepted => return Ok(Vec::new()),
            FileOutcome::Unusable(why) => {
                return Err(Error::input(format!(
                    "{} has no store, and cannot show whether the behaviour has changed: it {why}\nIt is left as it is. \
                     Restore {} from version control, or replace the suite with --fresh.",
                    path.display(),
                    self.run.store_path(&self.job.name).display()
                )));
            }
        };
        let functions = tested_functions(self.subject);
        let change = |(test, differences): (String, _)| {
            let named = functions.iter().filter(|function| test.starts_with(&format!("test_{function}")));
            let function = named.max_by_key(|function| function.len()).cloned().unwrap_or_default();
            BehaviourChange { test, function, differences, accepted }
        };
        Ok(failed.into_iter().map(change).collect())
    }
}
