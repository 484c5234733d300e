//! The way through for one unit: analyse, build, search, reduce, verify, write.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Context;
use casewright_engine::{
    Hooks, Progress, SearchResult, SearchSettings, Space, build_suite, reduce_findings, search,
};
use casewright_exec::Scratch;
use casewright_lang_c::{Analysis, BuiltWorker, Fate, Operators, Request, Verifier, Worker, Writer};
use casewright_model::{Executors, Finding, Outcome, SuiteTest, TestCase};
use casewright_report::{Moment, Status, Unit};
use casewright_store::Store;

use super::Run;
use super::earlier::{Earlier, HeadStart};
use super::reporting::describe;
use super::scope::Scope;
use crate::changes::diffs_of;
use crate::existing::Measured;
use crate::exit::Failure;
use crate::files::print;
use crate::searching::{Launched, start_workers};
use crate::session::Job;
use crate::units::is_same_file;
use crate::{messages, mutants, owned_files};

/// What a search starts from.
struct Start<'a> {
    head: HeadStart,
    seeds: &'a [TestCase],
    /// No function is to be searched.
    is_idle: bool,
}

/// Uses fresh workers, so that nothing that an earlier test did to one is trusted.
fn reduce(
    space: &Space,
    built: &BuiltWorker,
    search_result: &SearchResult,
) -> std::io::Result<(Vec<SuiteTest>, Vec<Finding>)> {
    std::thread::scope(|scope| {
        let findings = scope.spawn(|| {
            reduce_findings(
                space,
                &mut Worker::start(Arc::clone(&space.program), &built.program)?,
                search_result,
                &|faults| built.locate(faults),
            )
        });
        let tests = start_workers(&space.program, built)
            .and_then(|mut worker| build_suite(space, &mut worker, search_result));
        let findings = findings.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        Ok((tests?, findings?))
    })
}

/// For each outcome that only failed runs took, what one of those went on to do.
fn deeds_of_failed_runs(
    space: &Space,
    built: &BuiltWorker,
    search_result: &SearchResult,
    worker: &mut Worker,
) -> std::io::Result<BTreeMap<Outcome, String>> {
    let (outcomes, endings): (Vec<_>, Vec<_>) =
        search_result.failed_endings(space, worker)?.into_iter().unzip();
    Ok(outcomes.into_iter().zip(built.describe_stops(&endings)).collect())
}

impl Run {
    /// Gives none if no suite was asked for or there is nothing to test, which is an error for a unit that is `alone`.
    pub(super) fn generate(&self, job: &Job, alone: bool) -> Result<Option<Unit>, Failure> {
        let started = Instant::now();
        let suite_path = self.suite_path(&job.name);
        let mut store = None;
        if !self.arguments.explain {
            if job.links.iter().chain([&job.unit]).any(|file| is_same_file(&file.path, &suite_path)) {
                return Err(Failure::input(format!(
                    "{} is one of the files to test or to link; give another -o",
                    suite_path.display()
                )));
            }
            owned_files::check_replaceable(&suite_path, self.arguments.searching.force)?;
            store = self.read_store(job)?;
        }
        let work = Scratch::new()?;
        self.session.progress.stage("reading");
        let mut analysis = self.analyse(job, store.as_ref(), &work.path)?;
        self.session.seen().add(&analysis);
        if self.arguments.explain {
            return self.explain(&analysis).map(|()| None);
        }
        // A suite without a store is replaced, so all of it has to be found again.
        let is_replaced = store.is_none() && suite_path.exists();
        let diffs =
            self.arguments.in_diff.as_ref().map(|revision| diffs_of(&analysis, revision)).transpose()?;
        let changed = diffs.map(|diffs| analysis.functions_touched_by(&diffs)).filter(|_| !is_replaced);
        let scope = Scope::new(&analysis, &self.session.sources.function, changed.as_ref())?;
        let is_unchanged = changed.as_ref().is_some_and(|changed| changed.is_empty());
        let has_tests_to_check = !alone && store.is_some() && scope.is_callable;
        if store.is_none() && (is_unchanged || (scope.has_subjects && scope.is_empty())) {
            return Ok(self.skip(&format!("no function of {} has changed", job.unit.path.display())));
        }
        if !scope.has_subjects && !has_tests_to_check {
            let message = self.why_nothing_to_test(&analysis);
            if alone {
                return Err(Failure::input(message));
            } else if store.is_some() || is_replaced {
                self.session.warn(format!("{} is not checked: {message}", suite_path.display()));
            }
            return Ok(self.skip(&message));
        }
        let existing = self.measure_existing_suite(&mut analysis)?;
        scope.narrow(&mut analysis);
        let mut space = Space::new(Arc::clone(&analysis.program));
        let Launched { built, mut workers, mut warnings } = self.session.launch(&analysis)?;
        let writer = Writer::new(&self.session.toolchain, &analysis)?;
        let verifier = Verifier {
            toolchain: &self.session.toolchain,
            analysis: &analysis,
            worker: &built,
            writer: &writer,
            jobs: self.session.jobs,
        };

        let mut earlier = Earlier::default();
        if let Some(store) = &store {
            self.session.progress.stage("checking the stored tests");
            let workers = &mut start_workers(&analysis.program, &built)?;
            earlier = Earlier::review(store, &verifier, &space, workers, self.arguments.accept)?;
        } else {
            earlier.changes = self.run_storeless_suite(job, &verifier)?;
        }
        if earlier.changes.iter().any(|change| !change.accepted) {
            return Ok(Some(Unit {
                file: job.unit.path.display().to_string(),
                behaviour_changes: earlier.changes,
                total_seconds: started.elapsed().as_secs_f64(),
                warnings,
                ..Unit::default()
            }));
        }
        if self.session.is_interrupted() {
            return Ok(None);
        }
        let mut warn = |warning: String| {
            self.session.progress.warn(&warning);
            warnings.push(warning);
        };
        std::mem::take(&mut earlier.notes).into_iter().for_each(&mut warn);

        let (search_started, mut timeline) = (Instant::now(), Vec::new());
        let start = Start {
            head: earlier.leave_out_of(&mut space),
            seeds: &earlier.seeds,
            is_idle: scope.is_empty(),
        };
        let mut search_result = self.search(&analysis, &space, &mut workers, start, &mut timeline)?;
        let search_seconds = search_started.elapsed().as_secs_f64();
        search_result.recall_faults(&space, &mut workers[0].plain, &earlier.reproducers)?;
        let deeds = deeds_of_failed_runs(&space, &built, &search_result, &mut workers[0].plain)?;
        drop(workers);

        self.session.progress.stage("reducing");
        let (new_tests, findings) = reduce(&space, &built, &search_result)?;
        let mut tests = [earlier.tests, new_tests].concat();

        self.session.progress.stage("verifying");
        let is_verified =
            !tests.is_empty() && tests.iter().all(|test| test.origin.earlier_position().is_some());
        let mut dropped = if is_verified { Vec::new() } else { verifier.verify(&mut tests)? };
        dropped.extend(verifier.verify_handover(&mut tests, self.framework, &suite_path, &mut warn)?);
        match &dropped[..] {
            [] => {}
            [only] => warn(format!("1 test was left out, because it did not pass in every build: {only}")),
            [first, ..] => warn(format!(
                "{} tests were left out, because they did not pass in every build; for one, {first}",
                dropped.len()
            )),
        }
        let findings = verifier.confirm(findings, &mut warn)?;

        // The store comes first: if nothing else is written, the next run makes the suite from it.
        self.write_store(job, &verifier, store.as_ref(), &tests, &findings)?;
        let suite = self.write_suite(job, &writer, &tests)?;
        self.remove_former_suite(job)?;

        self.session.progress.stage("judging mutants");
        let judging_started = Instant::now();
        let fates = verifier.judge(&tests)?;
        let judging_seconds = judging_started.elapsed().as_secs_f64();
        let mut mutants =
            mutants::describe(&analysis, |mutant| match (existing.verdicts.get(mutant), fates[mutant]) {
                (Some(Some(verdict @ (Status::Killed, _))), _) | (Some(Some(verdict)), Fate::NotReached) => {
                    verdict.clone()
                }
                (_, fate) => mutants::verdict(fate, &suite),
            });
        mutants::set_aside_equivalent(
            &analysis,
            &self.session.toolchain,
            &mut mutants,
            &search_result.equivalent,
            self.session.jobs,
        )?;
        let mut unit = Unit {
            mutants,
            judging_seconds,
            mutant_runs: search_result.mutant_runs,
            test_file: Some(suite_path.display().to_string()),
            runs: search_result.runs,
            search_seconds,
            timeline,
            findings: self.write_findings(job, &writer, &findings)?,
            total_seconds: started.elapsed().as_secs_f64(),
            warnings,
            behaviour_changes: earlier.changes,
            kept_tests: tests.iter().filter(|test| test.origin.is_kept()).count(),
            ..describe(&analysis, &space, &search_result, &tests, &suite, &existing.covered, &deeds)
        };
        scope.explain_misses(&mut unit);
        self.session.config.justify(&mut unit, &self.arguments.criteria, &self.arguments.operators.names);
        Ok(Some(unit))
    }

    fn skip(&self, why: &str) -> Option<Unit> {
        self.session.progress.aside(|| messages::note(format_args!("skipped: {why}")));
        None
    }

    /// The functions that have stored tests stay part of the suite, whatever `--function` says.
    fn analyse(&self, job: &Job, store: Option<&Store>, work: &Path) -> Result<Analysis, Failure> {
        let mut functions = self.session.sources.function.clone();
        if let Some(store) = store.filter(|_| !functions.is_empty()) {
            functions.extend(store.tested.iter().cloned());
        }
        let request = Request {
            functions: &functions,
            criteria: &self.arguments.criteria,
            operators: Operators::named(&self.arguments.operators.names),
            ..self.arguments.searching.request(&self.session, job, &self.samples)
        };
        Ok(Analysis::new(&self.session.toolchain, &request, work)?)
    }

    /// Takes what the project's own suite covers and kills out of what the search wants.
    fn measure_existing_suite(&self, analysis: &mut Analysis) -> Result<Measured, Failure> {
        let (Some(build), Some(test)) = (&self.arguments.build, &self.arguments.test) else {
            return Ok(Measured::default());
        };
        let measured = self
            .session
            .existing_suite(build, test, &self.arguments.allow_write)
            .measure(&[analysis], true, &|_, _| true)?
            .remove(0)?;
        let is_killed = |mutant: u32| measured.status(mutant as usize) == Some(Status::Killed);
        analysis.program =
            Arc::new(analysis.program.without(|outcome| measured.covered.contains(&outcome), is_killed));
        Ok(measured)
    }

    fn explain(&self, analysis: &Analysis) -> Result<(), Failure> {
        let table = std::collections::BTreeMap::from([("functions", analysis.inferred_contracts())]);
        let settings = toml::to_string(&table).context("cannot spell the contracts")?;
        let stubs = Some(analysis.stubbed_names().join(", ")).filter(|names| !names.is_empty());
        let stubs = stubs.map_or(String::new(), |names| format!("# Stubbed: {names}\n"));
        let file = analysis.unit.path.display();
        Ok(self.session.progress.aside(|| print(format!("# Contracts for {file}. Correct them, and paste them into casewright.toml.\n{stubs}\n{settings}\n").as_bytes()))?)
    }

    fn why_nothing_to_test(&self, analysis: &Analysis) -> String {
        let file = analysis.unit.path.display();
        let reasons: String =
            analysis.skipped().iter().map(|(function, reason)| format!("\n  {function}: {reason}")).collect();
        match self.session.sources.function.first() {
            _ if !reasons.is_empty() => format!("no function of {file} can be called:{reasons}"),
            Some(glob) => {
                format!("no function of {file} matches `{glob}`{}", analysis.suggest_function(glob))
            }
            None => format!("{file} defines no function to test"),
        }
    }

    fn search(
        &self,
        analysis: &Analysis,
        space: &Space,
        workers: &mut [Executors<Worker>],
        start: Start,
        timeline: &mut Vec<Moment>,
    ) -> std::io::Result<SearchResult> {
        let searching = &self.arguments.searching;
        let mut settings = SearchSettings { may_relax: true, ..searching.settings(&self.session) };
        if start.is_idle {
            settings.max_runs = Some(0);
        }
        let started = Instant::now();
        self.session.progress.stage("searching");
        let report = &mut |mut now: Progress| {
            now.covered += start.head.goals;
            now.goals += start.head.goals;
            now.killed += start.head.kills;
            let kills = match analysis.mutants.len() {
                0 => String::new(),
                count => format!(" and {}/{count} mutants", now.killed),
            };
            let elapsed = started.elapsed();
            let Progress { runs, covered, goals, killed, .. } = now;
            Moment { seconds: elapsed.as_secs_f64(), runs, covered, goals, killed, best: None }
                .extend(timeline);
            let rate = now.runs as f64 / elapsed.as_secs_f64() / 1000.0;
            self.session.progress.update(&format!(
                "{}/{} goals{kills} after {} s, {rate:.0}k runs a second",
                now.covered,
                now.goals,
                elapsed.as_secs()
            ));
            searching.go_on(&self.session, elapsed)
        };
        // A proof that fails here is tried again, and its error told, when the survivors are known.
        let prove = &mut |survivors: &[_]| {
            analysis
                .prove_equivalent(&self.session.toolchain, survivors, self.session.jobs)
                .unwrap_or_default()
        };
        search(space, workers, settings, start.seeds, Hooks { report, prove })
    }
}
