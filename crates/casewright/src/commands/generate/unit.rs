//! The way through for one unit: analyse, build, search, reduce, verify, write.

use std::sync::Arc;
use std::time::Instant;

use anyhow::Context;
use casewright_engine::{
    Executors, Harvest, Hooks, Progress, SearchSettings, Space, build_suite, reduce_findings, search,
};
use casewright_exec::Worker;
use casewright_lang_c::{Analysis, Fate, Operators, Request, Verifier, Writer};
use casewright_report::{Moment, Status, Unit};

use super::Run;

use super::reporting::describe;
use crate::existing::Measured;
use crate::exit::Failure;
use crate::files::print;
use crate::searching::{Launched, start_workers};
use crate::session::Job;
use crate::{mutants, owned_files};

impl Run {
    /// Gives none if no suite was asked for or there is nothing to test, which is an error for a unit that is `alone`.
    pub(super) fn generate(&self, job: &Job, alone: bool) -> Result<Option<Unit>, Failure> {
        let started = Instant::now();
        if !self.arguments.explain {
            owned_files::check_replaceable(&self.suite_path(job), self.arguments.searching.force)?;
        }
        let work = tempfile::Builder::new()
            .prefix("casewright-")
            .tempdir()
            .context("cannot make a temporary folder")?;
        self.session.progress.stage("reading");
        let mut analysis = self.analyse(job, work.path())?;
        if self.arguments.explain {
            return self.explain(&analysis).map(|()| None);
        }
        if Space::new(Arc::clone(&analysis.program)).subjects.is_empty() {
            let message = self.why_nothing_to_test(&analysis);
            if alone {
                return Err(Failure::input(message));
            }
            self.session.progress.aside(|| crate::messages::note(format_args!("skipped: {message}")));
            return Ok(None);
        }
        let existing = self.measure_existing_suite(&mut analysis)?;
        let space = Space::new(Arc::clone(&analysis.program));
        let Launched { built, mut workers, mut warnings } = self.session.launch(&analysis)?;
        if self.session.is_interrupted() {
            return Ok(None);
        }

        let search_started = Instant::now();
        let mut timeline = Vec::new();
        let harvest = self.search(&analysis, &space, &mut workers, &mut timeline)?;
        let search_seconds = search_started.elapsed().as_secs_f64();
        drop(workers);

        // Fresh workers, so that nothing that an earlier test did to one is trusted.
        self.session.progress.stage("reducing");
        let (tests, findings) = std::thread::scope(|scope| {
            let findings = scope.spawn(|| {
                reduce_findings(
                    &space,
                    &mut Worker::start(Arc::clone(&analysis.program), &built.program)?,
                    &harvest,
                    &|faults| built.locate(faults),
                    &|a, b| a.function == b.function,
                )
            });
            let tests = start_workers(&analysis.program, &built)
                .and_then(|mut worker| build_suite(&space, &mut worker, &harvest));
            (tests, findings.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        });
        let mut tests = tests?;

        self.session.progress.stage("verifying");
        let writer = Writer::new(&self.session.toolchain, &analysis)?;
        let verifier = Verifier {
            toolchain: &self.session.toolchain,
            analysis: &analysis,
            worker: &built,
            writer: &writer,
            jobs: self.session.jobs,
        };
        let dropped = verifier.verify(&mut tests)?;
        if dropped > 0 {
            warnings.push(format!("{dropped} tests were left out, because they did not pass in every build"));
            warnings.last().into_iter().for_each(|warning| self.session.progress.warn(warning));
        }
        let findings = verifier.confirm(findings?)?;

        let suite = self.write_suite(job, &writer, &tests)?;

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
            &harvest.equivalent,
            self.session.jobs,
        )?;
        let mut unit = Unit {
            mutants,
            judging_seconds,
            mutant_runs: harvest.mutant_runs,
            test_file: Some(self.suite_path(job).display().to_string()),
            runs: harvest.runs,
            search_seconds,
            timeline,
            findings: self.write_findings(job, &writer, &findings)?,
            total_seconds: started.elapsed().as_secs_f64(),
            warnings,
            ..describe(&analysis, &space, &harvest, &tests, &suite, &existing.covered)
        };
        self.session.config.justify(&mut unit, &self.arguments.criteria, &self.arguments.operators.names);
        Ok(Some(unit))
    }

    fn analyse(&self, job: &Job, work: &std::path::Path) -> Result<Analysis, Failure> {
        let request = Request {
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
        let measured =
            self.session.existing_suite(build, test).measure(&[analysis], true, &|_, _| true)?.remove(0)?;
        let is_killed = |mutant| measured.status(mutant) == Some(Status::Killed);
        Arc::make_mut(&mut analysis.program)
            .leave_out(|outcome| measured.covered.contains(&outcome), is_killed);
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
        timeline: &mut Vec<Moment>,
    ) -> std::io::Result<Harvest> {
        let searching = &self.arguments.searching;
        let settings = SearchSettings { may_dare: true, ..searching.settings(&self.session) };
        let started = Instant::now();
        self.session.progress.stage("searching");
        let report = &mut |now: Progress| {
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
            searching.go_on(&self.session, elapsed, searching.budget)
        };
        // A proof that fails here is tried again, and its error told, when the survivors are known.
        let prove = &mut |survivors: &[_]| {
            analysis
                .prove_equivalent(&self.session.toolchain, survivors, self.session.jobs)
                .unwrap_or_default()
        };
        search(space, workers, settings, &[], Hooks { report, prove })
    }
}
