//! `casewright worst`: the input on which a function costs most.

mod climb;
mod reporting;
mod sizing;

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::time::Instant;

use casewright_engine::{Extremes, Quest, Question};
use casewright_exec::Scratch;
use casewright_lang_c::{Analysis, Subject, Worker};
use casewright_model::{Cost, DEFAULT_SIZE, Executors, MAX_SIZE};
use casewright_report::{Moment, Unit};

use crate::exit::{Ending, Failure, Verdict};
use crate::options::one_of;
use crate::owned_files;
use crate::searching::{Launched, Searching};
use crate::session::{Session, Sources};
pub use climb::Climb;
pub use sizing::Sizing;

const MAX_SIZES: usize = 16;
const MAX_LINES_SHOWN: usize = 10;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    sources: Sources,
    /// What to count, separated by commas. Several costs give the Pareto front [default: instructions if the flags name another processor, else steps]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = one_of(Cost::ALL, Cost::as_str))]
    cost: Vec<Cost>,
    /// Look for the cheapest input of the full size instead
    #[arg(long)]
    best: bool,
    /// The most items in an array or a string. Several sizes share the budget, and show the growth
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_values_t = [DEFAULT_SIZE], value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_SIZE)))]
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

/// The warning about code whose cost the search never saw.
fn unreached_code(analysis: &Analysis, found: &[Found]) -> Option<String> {
    let visited = found.iter().flat_map(|found| found.extremes.visited.iter().copied()).collect();
    let lines = analysis.lines_not_among(&visited);
    let shown: Vec<String> = lines.iter().take(MAX_LINES_SHOWN).map(u32::to_string).collect();
    let more = if lines.len() > shown.len() {
        format!(" and {} more", lines.len() - shown.len())
    } else {
        String::new()
    };
    let noun = if lines.len() == 1 { "line" } else { "lines" };
    (!lines.is_empty())
        .then(|| format!("no run came to {noun} {}{more}, so no cost there was counted", shown.join(", ")))
}

impl Arguments {
    /// Settles the costs that are searched, and prepares the analysis for them.
    fn choose_costs(&mut self, session: &Session, analysis: &mut Analysis) -> Result<(), Failure> {
        if self.cost.contains(&Cost::Instructions) {
            analysis.count_instructions(&session.toolchain)?;
        } else if self.cost.is_empty() && analysis.target_name().is_some() {
            // On a small processor one statement can cost a thousand times what another does.
            match analysis.count_instructions(&session.toolchain).map_err(Failure::from) {
                Ok(()) => self.cost.push(Cost::Instructions),
                Err(failure @ Failure::Input(_)) if self.limit.is_some() => {
                    return Err(Failure::input(format!(
                        "{failure}\n`--cost steps` sets the limit on steps instead"
                    )));
                }
                Err(failure @ Failure::Input(_)) => {
                    analysis.warnings.push(format!("the cost is in steps; {failure}"))
                }
                Err(failure) => return Err(failure),
            }
        }
        if self.cost.is_empty() {
            self.cost.push(Cost::Steps);
        }
        let unpriced = analysis.unpriced_functions().join(", ");
        if self.cost.contains(&Cost::Instructions) && !unpriced.is_empty() {
            analysis
                .warnings
                .push(format!("the instructions within these functions are not counted: {unpriced}"));
        }
        Ok(())
    }

    fn search_sizes(
        &self,
        session: &Session,
        sizing: &Sizing,
        workers: &mut [Executors<Worker>],
        subject: Subject,
        timeline: &mut Vec<Moment>,
    ) -> Result<Vec<Found>, Failure> {
        let (started, searching, sizes) = (Instant::now(), &self.searching, self.size.len() as u32);
        let mut settings = searching.settings(session);
        settings.max_runs = settings.max_runs.map(|runs| runs.div_ceil(sizes.into()));
        let time = searching.runs.is_none().then(|| searching.budget / sizes);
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
            session.progress.stage(&format!("searching at size {size}"));
            let runs_before: u64 = found.iter().map(|found| found.extremes.runs).sum();
            let report = &mut |runs: u64, best: Option<u64>| {
                let (seconds, figure) = (started.elapsed().as_secs_f64(), best.map(|best| best as f64));
                Moment { seconds, runs: runs_before + runs, best: figure, ..Moment::default() }
                    .extend(timeline);
                let best = best.map_or("no call has returned".into(), |best| {
                    format!("{} is {best}", self.cost[0].as_str())
                });
                session.progress.update(&format!("at size {size}, {best} after {runs} runs"));
                ControlFlow::Continue(())
            };
            let (space, interrupted) = (&sizing.space(size), session.interrupted);
            let seeds = smaller.iter().map(|costly| costly.test.clone()).collect();
            let extremes = Climb { space, question: &question, settings, time, interrupted }
                .run(workers, seeds, report)?;
            if extremes.front.is_empty() && session.is_interrupted() {
                break;
            }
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

    fn answer(mut self, session: &Session) -> Ending {
        self.searching.check(session, Quest::Costs)?;
        let (started, work) = (Instant::now(), Scratch::new()?);
        let mut analysis = self.searching.analyse_one(session, &work.path)?;
        let function = &session.sources.function[0];
        let subject = analysis.measure_costs(function)?;
        self.choose_costs(session, &mut analysis)?;
        let path =
            session.sources.output.join(format!("{}_{function}.c", if self.best { "best" } else { "worst" }));
        owned_files::check_replaceable_with(&path, &["svg"], self.searching.force)?;
        let Launched { built, mut workers, mut warnings } = session.launch(&analysis)?;
        let sizing = Sizing::new(session, &analysis, &built, self.size[0])?;
        warnings.extend(sizing.warning());

        let (search_started, mut timeline) = (Instant::now(), Vec::new());
        let found = self.search_sizes(session, &sizing, &mut workers, subject, &mut timeline)?;
        let search_seconds = search_started.elapsed().as_secs_f64();
        drop(workers);
        if found.is_empty() {
            session.progress.warn("interrupted before any call returned, so there is no result");
            return Ok(Verdict::Interrupted);
        }
        if let Some(warning) = unreached_code(&analysis, &found)
            && self.limit.is_some()
        {
            session.progress.warn(&warning);
            warnings.push(warning);
        }
        session.progress.stage("measuring without probes");
        let worst = self.describe(session, &analysis, &built, subject, &found, &path)?;
        let verdict = if worst.exceeds_limit {
            Verdict::GateFailed
        } else if worst.interrupted && self.limit.is_some() {
            Verdict::Interrupted
        } else {
            Verdict::Passed
        };
        let unit = Unit {
            file: analysis.unit.path.display().to_string(),
            test_file: Some(path.display().to_string()),
            runs: found.iter().map(|found| found.extremes.runs).sum(),
            worst: Some(worst),
            search_seconds,
            timeline,
            total_seconds: started.elapsed().as_secs_f64(),
            warnings,
            ..Unit::default()
        };
        session.conclude(self.searching.report(session, "worst"), unit).map(|()| verdict)
    }
}
