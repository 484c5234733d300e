//! `casewright mutate`: scores the suite that a project already has.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Instant;

use casewright_exec::Scratch;
use casewright_lang_c::{Analysis, Contracts, Operators, Request, located};
use casewright_model::Criterion;
use casewright_report::{Function, Report, Status, Unit, mutation_score, percent, text_of};

use crate::changes::diffs_of;
use crate::existing::Measured;
use crate::exit::{Ending, Failure, Verdict};
use crate::files::print;
use crate::gate::Gate;
use crate::options::OperatorNames;
use crate::parts::digest;
use crate::session::{Job, Results, Session, Sources};
use crate::shard::Shard;
use crate::{mutants, report_file};

const CRITERIA: [Criterion; 1] = [Criterion::Mutation];

#[derive(clap::Args)]
pub struct Arguments {
    /// The command that builds the suite. It runs once, in a copy of the current folder
    #[arg(long, value_name = "CMD")]
    build: String,
    /// The command that runs the suite, and fails if a test does
    #[arg(long, value_name = "CMD")]
    test: String,
    /// Let the two commands, and so the mutants, also write to this folder or file
    #[arg(long, value_name = "PATH")]
    allow_write: Vec<PathBuf>,
    #[command(flatten)]
    sources: Sources,
    #[command(flatten)]
    operators: OperatorNames,
    #[command(flatten)]
    gate: Gate,
    /// Only the mutants on lines that differ from this git revision, and in functions that use a declaration that does
    #[arg(long, value_name = "REV")]
    in_diff: Option<String>,
}

/// A unit, with whether each of its mutants is to be judged.
struct Subject {
    analysis: Analysis,
    is_asked: Vec<bool>,
}

/// Keeps a part to its own mutants. Dealing single mutants spreads even one large file over all parts.
fn deal(shard: Shard, subjects: &mut Vec<Subject>) {
    let mut by_path: Vec<&mut Subject> = subjects.iter_mut().collect();
    by_path.sort_by(|a, b| a.analysis.unit.path.cmp(&b.analysis.unit.path));
    let asked = by_path.into_iter().flat_map(|subject| &mut subject.is_asked).filter(|is_asked| **is_asked);
    asked.enumerate().for_each(|(index, is_asked)| *is_asked = shard.holds(index));
    subjects.retain(|subject| subject.is_asked.contains(&true));
}

pub fn run(arguments: Arguments) -> Ending {
    arguments.gate.check(&CRITERIA, arguments.sources.shard.is_some())?;
    let output = arguments.sources.output.clone();
    let ending = Session::run(arguments.sources.clone(), move |session| arguments.score(&session));
    report_file::note_ending(&output, ending)
}

impl Arguments {
    fn read(&self, session: &Session, job: &Job, work: &std::path::Path) -> Result<Subject, Failure> {
        session.progress.begin(job.unit.path.display().to_string());
        session.progress.stage("reading");
        std::fs::create_dir(work)?;
        let request = Request {
            criteria: &CRITERIA,
            operators: Operators::named(&self.operators.names),
            contracts: &Contracts::new(),
            setup: &[],
            stubs: Vec::new(),
            ..session.request(job)
        };
        let analysis = Analysis::new(&session.toolchain, &request, work)?;
        let mut is_asked = vec![true; analysis.mutants.len()];
        if let Some(revision) = &self.in_diff {
            let diffs = diffs_of(&analysis, revision)?;
            let functions = analysis.functions_using_changes(&diffs);
            let changed = &diffs[&located(&analysis.unit.path)].lines;
            for (mutant, is_asked) in analysis.mutants.iter().zip(&mut is_asked) {
                let is_changed = |line: usize| changed.iter().any(|lines| lines.contains(&line));
                *is_asked =
                    functions.contains(&mutant.function) || mutant.lines(analysis.source()).any(is_changed);
            }
        }
        Ok(Subject { is_asked, analysis })
    }

    fn describe(
        &self,
        session: &Session,
        analysis: &Analysis,
        measured: &Measured,
        started: Instant,
    ) -> Result<Unit, Failure> {
        let verdict = |mutant: usize| measured.verdicts[mutant].clone().unwrap_or((Status::NotReached, None));
        let mut mutants = mutants::describe(analysis, verdict);
        mutants::set_aside_equivalent(
            analysis,
            &session.toolchain,
            &mut mutants,
            &BTreeSet::new(),
            session.jobs,
        )?;
        let function =
            |(name, line): (&str, u32)| Function { name: name.into(), line, ..Function::default() };
        let functions = analysis.function_lines().into_iter().map(function).collect();
        let mut unit =
            Unit { file: analysis.unit.path.display().to_string(), functions, mutants, ..Unit::default() };
        unit.texts.insert(unit.file.clone(), text_of(analysis.source()));
        unit.functions.retain(|function| unit.mutants.iter().any(|mutant| mutant.function == function.name));
        // Names are numbered among all mutants, so that they mean the same with any revision.
        session.config.justify(&mut unit, &CRITERIA, &self.operators.names);
        let mut verdicts = measured.verdicts.iter();
        unit.mutants.retain(|_| verdicts.next().is_some_and(Option::is_some));
        let mut is_called = BTreeMap::new();
        for mutant in &unit.mutants {
            *is_called.entry(&mutant.function).or_default() |= mutant.status != Status::NotReached;
        }
        unit.functions.retain_mut(|function| {
            is_called.get(&function.name).map(|&called| function.called = called).is_some()
        });
        let mutant_runs =
            unit.mutants.iter().filter(|mutant| mutant.status != Status::NotReached).count() as u64;
        Ok(Unit {
            mutant_runs,
            depends_on: report_file::dependencies_of(analysis),
            judging_seconds: measured.judging_seconds,
            total_seconds: started.elapsed().as_secs_f64(),
            ..unit
        })
    }

    /// What all parts of a job agree on.
    fn options_of_the_job(&self, subjects: &[Subject]) -> [(&'static str, String); 4] {
        let asked = |Subject { analysis, is_asked }: &Subject| {
            [analysis.source(), &Vec::from_iter(is_asked.iter().copied().map(u8::from))].concat()
        };
        [
            ("--build", self.build.clone()),
            ("--test", self.test.clone()),
            ("--operators", self.operators.names.join(",")),
            ("the list of mutants", digest(subjects.iter().map(asked))),
        ]
    }

    fn score(&self, session: &Session) -> Ending {
        let (started, jobs, work) = (Instant::now(), session.plan_units(None)?, Scratch::new()?);
        let (mut subjects, mut results, alone) = (Vec::new(), Results::default(), jobs.len() == 1);
        for job in &jobs {
            match self.read(session, job, &work.path.join(&job.name)) {
                Ok(subject) => subjects.extend(subject.is_asked.contains(&true).then_some(subject)),
                Err(failure) => session.record(&mut results, &job.unit.path, Err(failure), alone)?,
            }
        }
        let (part, has_mutants) =
            (session.part(&jobs, &self.options_of_the_job(&subjects)), !subjects.is_empty());
        if let Some(shard) = self.sources.shard {
            deal(shard, &mut subjects);
        }
        if !has_mutants {
            results.check("score")?;
            if self.in_diff.is_none() {
                return Err(Failure::input("there is nothing to mutate: no chosen function has a mutant"));
            }
            print(b"No mutant is on a changed line.\n")?;
        } else if subjects.is_empty() {
            session.progress.warn("there are more parts than mutants, so this one is empty");
        } else {
            session.progress.begin("mutate".into());
            let analyses: Vec<&Analysis> = subjects.iter().map(|subject| &subject.analysis).collect();
            let is_asked = |unit: usize, mutant: usize| subjects[unit].is_asked[mutant];
            let measured = session
                .existing_suite(&self.build, &self.test, &self.allow_write)
                .measure(&analyses, false, &is_asked)?;
            session.progress.stage("looking for equivalent mutants");
            for (analysis, measured) in analyses.into_iter().zip(measured) {
                let unit = measured.and_then(|measured| self.describe(session, analysis, &measured, started));
                session.record(&mut results, &analysis.unit.path, unit, alone)?;
            }
        }
        let criteria = CRITERIA.map(|criterion| criterion.as_str().into()).to_vec();
        session.write_report(
            Report { command: "mutate".into(), criteria, part, ..Report::default() },
            &results,
        )?;
        results.check("score")?;
        self.conclude(session, &results)
    }

    fn conclude(&self, session: &Session, results: &Results) -> Ending {
        let score = mutation_score(results.units.iter().flat_map(|unit| &unit.mutants));
        if session.is_interrupted() {
            session.progress.warn(
                "interrupted; the report holds only the mutants that were judged, and there is no score",
            );
        } else if score.total > 0 {
            let scope = if self.sources.shard.is_some() { " in this part" } else { "" };
            let line = format!(
                "\nThe suite kills {} of {} mutants{scope}: {}.\n",
                score.covered,
                score.total,
                percent(score)
            );
            session.progress.aside(|| print(line.as_bytes()))?;
        }
        Ok(match session.progress.aside(|| self.gate.judge(&results.units, !session.is_interrupted())) {
            Verdict::Passed if session.is_interrupted() => Verdict::Interrupted,
            verdict => verdict,
        })
    }
}
