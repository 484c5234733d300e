//! What becomes of the tests of an earlier run: each is kept, written again, dropped, or shows a change of behaviour.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use casewright_engine::{Recollection, Space, ending_of, recall};
use casewright_lang_c::{Analysis, Standing, Verifier, Worker};
use casewright_model::{
    Aim, Check, Ending, Executors, FaultKind, Reading, SuiteTest, TestCase, TestText, Want,
};
use casewright_report::{BehaviourChange, Claim};
use casewright_store::{Fitted, Fitter, Misfit, Reason, Store, StoredTest};

use super::results::{differences, differences_in_text, without_names};
use super::scope::tested_functions;
use crate::config::criteria_of;
use crate::exit::Failure;

/// A note names so many tests, and counts the rest.
const MAX_NAMED: usize = 3;
const NO_LONGER_COMPILES: &str = "the text no longer compiles";

#[derive(Default)]
pub struct Earlier {
    /// Those that stay as they are, and those that are written again.
    pub tests: Vec<SuiteTest>,
    /// For the search to start from.
    pub seeds: Vec<TestCase>,
    pub reproducers: Vec<TestCase>,
    pub changes: Vec<BehaviourChange>,
    pub notes: Vec<String>,
}

/// How many of the goals and mutants that were wanted the earlier tests have taken care of.
pub struct HeadStart {
    pub goals: usize,
    pub kills: usize,
}

/// A stored test, and all that was learnt about it.
struct Candidate<'a> {
    stored: &'a StoredTest,
    wording: TestText,
    /// With how it ends in a worker.
    fit: Result<(Fitted, Ending), Misfit>,
    /// None if its text was not run.
    standing: Option<Standing>,
    /// A sentence for each constant that it names and whose value has changed.
    changed_constants: Vec<String>,
}

enum Fate<'a> {
    Kept,
    /// With the reason.
    Rewritten(&'a str),
    Dropped(&'a str),
    Changed(Vec<String>),
}

impl Candidate<'_> {
    /// The text of a test that hangs would take its whole time limit in every build, only to say the same.
    fn is_worth_running(&self) -> bool {
        match &self.fit {
            Ok((_, Ending::Fault(fault))) => fault.kind != FaultKind::Hang,
            Ok((_, Ending::Abandoned)) | Err(Misfit::Call(_)) => false,
            _ => true,
        }
    }

    fn can_be_rewritten(&self) -> bool {
        matches!(&self.fit, Ok((fitted, Ending::Returned)) if fitted.is_typical)
    }

    fn how_it_stops(&self) -> Option<String> {
        Some(match self.fit.as_ref().ok()?.1 {
            Ending::Returned => return None,
            Ending::Rejected => "it now fails an assertion, or stops the program".into(),
            Ending::Abandoned => "it can no longer run to its end within the limits of a test".into(),
            Ending::Fault(fault) => format!("it now ends in a fault: {}", fault.kind.name()),
        })
    }

    /// Its text means something else once a constant has changed, so that it passes shows nothing.
    fn fate(&self) -> Fate<'_> {
        match self.fate_by_text() {
            Fate::Changed(differences) => {
                Fate::Changed([self.changed_constants.clone(), differences].concat())
            }
            fate if self.changed_constants.is_empty() || matches!(self.fit, Err(Misfit::Call(_))) => fate,
            _ => Fate::Changed(self.changed_constants.clone()),
        }
    }

    fn fate_by_text(&self) -> Fate<'_> {
        match (&self.standing, &self.fit) {
            (Some(Standing::Fails(messages)), _) => {
                let mut differences: Vec<String> =
                    messages.iter().cloned().chain(self.how_it_stops()).collect();
                if differences.is_empty() {
                    differences.push("it now crashes or runs out of time".into());
                }
                Fate::Changed(differences)
            }
            (_, Err(Misfit::Call(why) | Misfit::Input(why))) => Fate::Dropped(why),
            (None, Ok(_)) => Fate::Changed(self.how_it_stops().into_iter().collect()),
            (Some(Standing::Holds), Ok((_, Ending::Returned))) => Fate::Kept,
            (Some(_), Ok((_, Ending::Fault(_))))
            | (Some(Standing::DoesNotCompile), Ok((_, Ending::Rejected))) => {
                Fate::Changed(self.how_it_stops().into_iter().collect())
            }
            (Some(Standing::Holds), Ok(_)) => Fate::Dropped("today's contracts do not allow the calls"),
            (Some(Standing::DoesNotCompile), _) if self.can_be_rewritten() => {
                Fate::Rewritten(NO_LONGER_COMPILES)
            }
            (Some(Standing::DoesNotCompile), _) => Fate::Dropped(NO_LONGER_COMPILES),
            (Some(Standing::Outdated(why)), _) if self.can_be_rewritten() => Fate::Rewritten(why),
            (Some(Standing::Outdated(why)), _) => Fate::Dropped(why),
        }
    }

    fn recollection(
        &self,
        place: usize,
        is_kept: bool,
        aims: &BTreeMap<Reason, Vec<Aim>>,
    ) -> Option<Recollection> {
        let (fitted, _) = self.fit.as_ref().ok().filter(|_| is_kept || self.can_be_rewritten())?;
        let checks = fitted.watches.iter().map(|watch| Check {
            position: watch.position,
            observable: watch.observable,
            expected: Reading::Missing,
            echoes: None,
            min_bytes: watch.min_bytes,
        });
        Some(Recollection {
            test: fitted.test.clone(),
            cleanup: fitted.cleanup,
            checks: checks.collect(),
            aims: aims.get(&self.stored.reason).cloned().unwrap_or_default(),
            origin: if is_kept {
                casewright_model::Origin::Kept { position: place, text: self.wording.clone() }
            } else {
                casewright_model::Origin::Rewritten { position: place }
            },
        })
    }
}

fn all_aims(analysis: &Analysis) -> impl Iterator<Item = Aim> {
    let program = &analysis.program;
    program.outcomes().map(Aim::Goal).chain((0..program.mutants.len() as u32).map(Aim::Kill))
}

/// Whether today's criteria have goals or mutants of the kind that a test was written for.
fn is_measured(reason: &Reason, analysis: &Analysis) -> bool {
    let claim = if reason.name.contains(" -> ") { Claim::Mutant } else { Claim::Goal };
    criteria_of(claim, &reason.name).iter().any(|criterion| analysis.criteria.contains(criterion))
}

fn note(what: &str, names: &[&str]) -> String {
    let shown = names[..names.len().min(MAX_NAMED)].join(", ");
    match names.len().saturating_sub(MAX_NAMED) {
        0 => format!("{what}: {shown}"),
        more => format!("{what}: {shown} and {more} more"),
    }
}

/// By their names, a sentence on each of the store's constants that has another value now.
fn changed_constants<'a>(
    store: &'a Store,
    today: &BTreeMap<String, i64>,
    analysis: &Analysis,
) -> BTreeMap<&'a str, String> {
    let mut sentences = BTreeMap::new();
    for (name, stored) in &store.constants {
        if let Some(value) = today.get(name)
            && value.to_string() != *stored
            && !analysis.is_numbered_by_compiler(name)
        {
            sentences.insert(name.as_str(), format!("{name} was {stored}, and is now {value}"));
        }
    }
    sentences
}

fn examine<'a>(
    store: &'a Store,
    changed: &BTreeMap<&str, String>,
    fitter: &Fitter,
    verifier: &Verifier,
    space: &Space,
    worker: &mut Worker,
) -> Result<Vec<Candidate<'a>>, Failure> {
    let (tested, mut candidates) = (tested_functions(verifier.analysis), Vec::new());
    for stored in &store.tests {
        let StoredTest { name, section, comment, body, .. } = stored.clone();
        let fit = match fitter.fit(&stored.steps) {
            Ok(_) if !tested.contains(&section) && !tested.contains(&stored.reason.function) => {
                Err(Misfit::Call(format!("`{section}` is no longer tested")))
            }
            Ok(fitted) => {
                let ending = ending_of(space, worker, &fitted.test)?;
                Ok((fitted, ending))
            }
            Err(misfit) => Err(misfit),
        };
        let named = Analysis::words_in(&stored.body);
        candidates.push(Candidate {
            changed_constants: named.iter().filter_map(|name| changed.get(name).cloned()).collect(),
            stored,
            wording: TestText { name, section, comment, body },
            fit,
            standing: None,
        });
    }
    let mut runnable: Vec<_> =
        candidates.iter_mut().filter(|candidate| candidate.is_worth_running()).collect();
    let wordings: Vec<&TestText> = runnable.iter().map(|candidate| &candidate.wording).collect();
    let standings = verifier.recheck(&wordings, store.store_version == 1)?;
    runnable.iter_mut().zip(standings).for_each(|(candidate, standing)| candidate.standing = Some(standing));
    Ok(candidates)
}

impl Earlier {
    /// Leaves only the rest for the search, so that it adds no test for what these do.
    pub fn leave_out_of(&self, space: &mut Space) -> HeadStart {
        let covered: BTreeSet<_> = self.tests.iter().flat_map(|test| &test.outcomes).collect();
        let killed: BTreeSet<_> =
            self.tests.iter().flat_map(|test| &test.kills).map(|&id| id as usize).collect();
        let program = Arc::make_mut(&mut space.program);
        let goals = covered.iter().filter(|&&&outcome| program.want(outcome) == Want::Goal).count();
        *program = program
            .without(|outcome| covered.contains(&outcome), |mutant| killed.contains(&(mutant as usize)));
        HeadStart { goals, kills: killed.len() }
    }

    /// Adds a change for each test whose text no longer compiles, and that does not show the same as it did: its
    /// results are not the stored ones, or the condition that it was written for is another now.
    fn compare_rewritten(&mut self, candidates: &[Candidate], verifier: &Verifier, accept: bool) {
        let analysis = verifier.analysis;
        let reasons: BTreeSet<Reason> =
            all_aims(analysis).map(|aim| without_names(&analysis.reason_of(aim))).collect();
        for (index, wording) in verifier.writer.wordings(&self.tests) {
            let test = &self.tests[index];
            let Some(candidate) = test.origin.earlier_position().map(|place| &candidates[place]) else {
                continue;
            };
            let (Fate::Rewritten(NO_LONGER_COMPILES), Ok((fitted, _))) = (candidate.fate(), &candidate.fit)
            else {
                continue;
            };
            let mut differences = match fitted.results.is_empty() {
                true => differences_in_text(verifier.analysis, &candidate.wording, &wording),
                false => differences(verifier.analysis, fitted, test),
            };
            let reason = &candidate.stored.reason;
            if is_measured(reason, analysis) && !reasons.contains(&without_names(reason)) {
                differences.push(format!(
                    "it was written for `{}`, and that code has changed by more than its names",
                    reason.name
                ));
            }
            if !differences.is_empty() {
                let (test, function) = (candidate.stored.name.clone(), candidate.stored.section.clone());
                self.changes.push(BehaviourChange { test, function, differences, accepted: accept });
            }
        }
    }

    /// After a change of behaviour that is not accepted there are no `tests`, as no suite will be written.
    pub fn review(
        store: &Store,
        verifier: &Verifier,
        space: &Space,
        workers: &mut Executors<Worker>,
        accept: bool,
    ) -> Result<Self, Failure> {
        let analysis = verifier.analysis;
        let names = store.input_constants().into_iter().chain(store.constants.keys().map(String::as_str));
        let constants = analysis.values_of(verifier.toolchain, names.collect())?;
        let changed = changed_constants(store, &constants, analysis);
        let fitter = Fitter::new(analysis, store, constants);
        let candidates = examine(store, &changed, &fitter, verifier, space, &mut workers.plain)?;
        let mut aims: BTreeMap<Reason, Vec<Aim>> = BTreeMap::new();
        for aim in all_aims(analysis) {
            aims.entry(analysis.reason_of(aim)).or_default().push(aim);
        }

        let (mut earlier, mut recollections) = (Self::default(), Vec::new());
        let mut notes: BTreeMap<String, Vec<&str>> = BTreeMap::new();
        for (place, candidate) in candidates.iter().enumerate() {
            let (fate, StoredTest { name, section, .. }) = (candidate.fate(), candidate.stored);
            if !matches!(fate, Fate::Dropped(_)) {
                recollections.extend(candidate.recollection(place, matches!(fate, Fate::Kept), &aims));
            }
            let what = match fate {
                Fate::Kept => continue,
                Fate::Rewritten(why) => format!("written again, because {why}"),
                Fate::Dropped(why) => format!("dropped, because {why}"),
                Fate::Changed(differences) => {
                    let (test, function) = (name.clone(), section.clone());
                    earlier.changes.push(BehaviourChange { test, function, differences, accepted: accept });
                    continue;
                }
            };
            notes.entry(what).or_default().push(name);
        }
        if !accept && !earlier.changes.is_empty() {
            return Ok(earlier);
        }

        let places: Vec<usize> =
            recollections.iter().filter_map(|recollection| recollection.origin.earlier_position()).collect();
        earlier.tests = recall(space, workers, recollections)?;
        // The search is about to rely on them.
        if earlier.tests.iter().any(|test| !test.origin.is_kept()) {
            verifier.verify(&mut earlier.tests)?;
            earlier.compare_rewritten(&candidates, verifier, accept);
        }
        if !accept && !earlier.changes.is_empty() {
            return Ok(Self { changes: earlier.changes, ..Self::default() });
        }
        let idle = places
            .into_iter()
            .filter(|&place| earlier.tests.iter().all(|test| test.origin.earlier_position() != Some(place)));
        for place in idle {
            let names = notes.entry("dropped, because the results vary from run to run".into());
            names.or_default().push(&store.tests[place].name);
        }
        earlier.notes = notes.iter().map(|(what, names)| note(what, names)).collect();
        let typical = candidates.iter().filter(|candidate| candidate.can_be_rewritten());
        earlier.seeds = (typical.filter_map(|candidate| candidate.fit.as_ref().ok()))
            .map(|(fitted, _)| TestCase { steps: fitted.test.steps[..fitted.cleanup].to_vec() })
            .collect();
        let reproducers = store.findings.iter().filter_map(|steps| fitter.fit(steps).ok());
        // A test that now ends in a fault is the way to that fault, which a search might not find again.
        let faulting = candidates.iter().filter_map(|candidate| match &candidate.fit {
            Ok((fitted, Ending::Fault(_))) => Some(fitted.clone()),
            _ => None,
        });
        earlier.reproducers = (reproducers.chain(faulting))
            .filter(|fitted| fitted.is_typical && space.is_allowed(&fitted.test))
            .map(|fitted| fitted.test)
            .collect();
        Ok(earlier)
    }
}
