//! `casewright worst`: the input on which a function costs most.

mod reporting;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Instant;

use casewright_engine::{Extremes, Hooks, Quest, Question, SearchSettings, Space, search, search_costs};
use casewright_exec::Scratch;
use casewright_lang_c::{Analysis, BuiltWorker, Subject};
use casewright_model::{Cost, TestCase};
use casewright_report::Unit;

use crate::exit::{Ending, Failure, Verdict};
use crate::options::one_of;
use crate::owned_files;
use crate::searching::{Launched, Searching, start_workers};
use crate::session::{Session, Sources};

const MAX_SIZE: i64 = 4096;
const MAX_SIZES: usize = 16;
/// Covering the branches comes first. It gets this share of a size's effort, and at most so many runs.
const COVERING_SHARE: u32 = 8;
const COVERING_RUNS: u64 = 50_000;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    sources: Sources,
    /// What to count, separated by commas. Several costs give the Pareto front
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "steps", value_parser = one_of(Cost::ALL, Cost::as_str))]
    cost: Vec<Cost>,
    /// Look for the cheapest input of the full size instead
    #[arg(long)]
    best: bool,
    /// The most items in an array or a string. Several sizes share the budget, and show the growth
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "64", value_parser = clap::value_parser!(u32).range(1..=MAX_SIZE))]
    size: Vec<u32>,
    /// Exit with 1 if an input costs more than this
    #[arg(long, value_name = "N", conflicts_with = "best")]
    limit: Option<u64>,
    #[command(flatten)]
    searching: Searching,
}

/// What the search found at one size.
struct Found {
    size: u32,
    extremes: Extremes,
}

pub fn run(mut arguments: Arguments) -> Ending {
    arguments.size = BTreeSet::from_iter(arguments.size).into_iter().collect();
    let mut seen = BTreeSet::new();
    arguments.cost.retain(|&cost| seen.insert(cost));
    if arguments.size.len() > MAX_SIZES {
        return Err(Failure::input(format!("--size takes at most {MAX_SIZES} sizes")));
    } else if arguments.limit.is_some() && arguments.cost.len() > 1 {
        return Err(Failure::input("--limit needs a single --cost"));
    }
    Session::run(arguments.sources.clone(), move |session| arguments.answer(&session))
}

impl Arguments {
    /// `seeds` are the best tests of the size before.
    fn search(
        &self,
        session: &Session,
        analysis: &Analysis,
        built: &BuiltWorker,
        question: &Question,
        mut seeds: Vec<TestCase>,
    ) -> std::io::Result<Extremes> {
        let mut program = analysis.program.as_ref().clone();
        program.bound_lengths(question.size);
        let (space, searching, sizes) =
            (Space::new(Arc::new(program)), &self.searching, self.size.len() as u32);
        let mut workers =
            (0..session.jobs).map(|_| start_workers(&space.program, built)).collect::<Result<Vec<_>, _>>()?;
        let (started, budget, mut settings) =
            (Instant::now(), searching.budget / sizes, searching.settings(session));
        settings.max_runs = settings.max_runs.map(|runs| runs.div_ceil(sizes.into()));
        session.progress.stage(&format!("searching at size {}", question.size));

        let mut covering_runs = 0;
        if !settings.strategy.algorithm.is_blind() {
            let max_runs = settings
                .max_runs
                .map_or(COVERING_RUNS, |runs| COVERING_RUNS.min(runs / u64::from(COVERING_SHARE)));
            let hooks = Hooks {
                report: &mut |_| searching.go_on(session, started.elapsed(), budget / COVERING_SHARE),
                prove: &mut |_| BTreeSet::new(),
            };
            let harvest = search(
                &space,
                &mut workers,
                SearchSettings { max_runs: Some(max_runs), ..settings },
                &[],
                hooks,
            )?;
            seeds.extend(harvest.tests().cloned());
            (covering_runs, settings.max_runs) =
                (harvest.runs, settings.max_runs.map(|runs| runs - harvest.runs));
        } else {
            seeds.clear();
        }
        let mut counters: Vec<_> = workers.iter_mut().filter_map(|own| own.second.as_mut()).collect();
        let report = &mut |runs, best: Option<u64>| {
            let best = best.map_or("no call has returned".into(), |best| {
                format!("{} is {best}", question.costs[0].as_str())
            });
            session.progress.update(&format!("at size {}, {best} after {runs} runs", question.size));
            searching.go_on(session, started.elapsed(), budget)
        };
        let extremes = search_costs(&space, &mut counters, question, settings, &seeds, report)?;
        Ok(Extremes { runs: extremes.runs + covering_runs, ..extremes })
    }

    fn search_sizes(
        &self,
        session: &Session,
        analysis: &Analysis,
        built: &BuiltWorker,
        subject: Subject,
    ) -> Result<Vec<Found>, Failure> {
        let mut found: Vec<Found> = Vec::new();
        for &size in &self.size {
            let smaller = found.last().map_or(&[][..], |found| &found.extremes.front);
            if smaller.iter().any(|costly| costly.is_unfinished)
                || (session.is_interrupted() && !smaller.is_empty())
            {
                session.progress.warn(&format!("sizes from {size} on are not searched"));
                break;
            }
            let question = Question {
                subject: subject.operation,
                costs: self.cost.clone(),
                wants_cheapest: self.best,
                size,
                wants_costs_only: false,
            };
            let extremes = self.search(
                session,
                analysis,
                built,
                &question,
                smaller.iter().map(|costly| costly.test.clone()).collect(),
            )?;
            if extremes.front.is_empty() {
                return Err(Failure::input(format!(
                    "no call of {} returned at size {size}: each faulted, hung or failed an assertion. `gen --explain` shows the contracts that were assumed",
                    session.sources.function[0]
                )));
            }
            found.push(Found { size, extremes });
        }
        Ok(found)
    }

    fn answer(&self, session: &Session) -> Ending {
        self.searching.check(session, Quest::Costs)?;
        let (started, work) = (Instant::now(), Scratch::new()?);
        let mut analysis = self.searching.analyse_one(session, &work.path)?;
        let function = &session.sources.function[0];
        let subject = analysis.measure_costs(function)?;
        let path =
            session.sources.output.join(format!("{}_{function}.c", if self.best { "best" } else { "worst" }));
        owned_files::check_replaceable(&path, self.searching.force)?;
        let Launched { built, warnings, .. } = session.launch(&analysis)?;

        let search_started = Instant::now();
        let found = self.search_sizes(session, &analysis, &built, subject)?;
        let search_seconds = search_started.elapsed().as_secs_f64();
        session.progress.stage("measuring without probes");
        let worst = self.describe(session, &analysis, &built, subject, &found, &path)?;
        let verdict = if worst.exceeds_limit { Verdict::GateFailed } else { Verdict::Passed };
        let unit = Unit {
            file: analysis.unit.path.display().to_string(),
            test_file: Some(path.display().to_string()),
            runs: found.iter().map(|found| found.extremes.runs).sum(),
            worst: Some(worst),
            search_seconds,
            total_seconds: started.elapsed().as_secs_f64(),
            warnings,
            ..Unit::default()
        };
        session.conclude(self.searching.report(session, "worst"), unit).map(|()| verdict)
    }
}
