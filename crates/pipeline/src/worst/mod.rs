//! `worst`: the input on which a function costs most.

mod climb;
mod reporting;
mod sizing;

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::time::Instant;

use casewright_engine::{Extremes, Quest};
use casewright_model::{Cost, Executors, FIRST_PLACE};
use casewright_report::{Moment, Unit};
use casewright_subject::{CostFocus, Error, Focus, Harness, Question, Result, Subject};

use crate::gate::Verdict;
use crate::owned_files;
use crate::searching::{Launched, SearchOptions};
use crate::session::Session;
pub use climb::Climb;
pub use sizing::Sizing;

const MAX_SIZES: usize = 16;
const MAX_LINES_SHOWN: usize = 10;

/// The options of `worst`.
#[derive(Debug, Clone)]
pub struct Options {
    pub search: SearchOptions,
    /// Each is named once. Without any, the front end chooses one.
    pub costs: Vec<Cost>,
    /// The cheapest input of the full size is wanted instead.
    pub wants_cheapest: bool,
    /// The most items in an array or a string. Several sizes share the effort.
    pub sizes: BTreeSet<u32>,
    /// An input that costs more than this fails the run.
    pub limit: Option<u64>,
}

impl Options {
    /// Refuses options that do not go together. It is quick, so call it before a front end is made.
    pub fn check(&self) -> Result<()> {
        if !(1..=MAX_SIZES).contains(&self.sizes.len()) {
            return Err(Error::input(format!("--size takes at most {MAX_SIZES} sizes")));
        } else if self.limit.is_some() && self.costs.len() > 1 {
            return Err(Error::input("--limit needs a single --cost"));
        }
        self.search.check(Quest::Costs)
    }

    /// The word for the inputs that are wanted.
    fn superlative(&self) -> &'static str {
        if self.wants_cheapest { "best" } else { "worst" }
    }
}

/// What the search found at one size.
struct FoundAtSize {
    size: u32,
    extremes: Extremes,
}

/// One function, once it is read and built.
struct WorstRun<'a> {
    session: &'a Session<'a>,
    options: &'a Options,
    function: &'a str,
    subject: &'a dyn Subject,
    focus: &'a CostFocus,
    harness: &'a dyn Harness,
}

/// What a subject that was read for its costs says of them.
pub fn cost_focus(subject: &dyn Subject) -> Result<&CostFocus> {
    match subject.focus() {
        Focus::Cost(focus) => Ok(focus),
        _ => Err(Error::input("costs cannot be measured in this language")),
    }
}

/// The warning about code whose cost the search never saw.
fn unreached_code(focus: &CostFocus, found: &[FoundAtSize]) -> Option<String> {
    let places = (FIRST_PLACE..).zip(&focus.places).filter(|(_, place)| place.is_reachable_step);
    let mut lines: BTreeSet<u32> = places.filter_map(|(number, _)| focus.line_of(number)).collect();
    for line in
        found.iter().flat_map(|found| &found.extremes.visited).filter_map(|&place| focus.line_of(place))
    {
        lines.remove(&line);
    }
    if lines.is_empty() {
        return None;
    }
    let shown: Vec<String> = lines.iter().take(MAX_LINES_SHOWN).map(u32::to_string).collect();
    let more = match lines.len() - shown.len() {
        0 => String::new(),
        count => format!(" and {count} more"),
    };
    let noun = if lines.len() == 1 { "line" } else { "lines" };
    Some(format!("no run came to {noun} {}{more}, so no cost there was counted", shown.join(", ")))
}

impl WorstRun<'_> {
    /// Searches at each size in turn, and starts each from the inputs of the one before.
    fn search_sizes(
        &self,
        sizing: &Sizing,
        lanes: &mut [Executors],
        timeline: &mut Vec<Moment>,
    ) -> Result<Vec<FoundAtSize>> {
        let Self { session, options, focus, .. } = *self;
        let started = Instant::now();
        let size_count = options.sizes.len() as u32;
        let mut settings = options.search.settings();
        settings.max_runs = settings.max_runs.map(|runs| runs.div_ceil(size_count.into()));
        let time = options.search.effort.time().map(|budget| budget / size_count);
        let mut found: Vec<FoundAtSize> = Vec::new();
        for &size in &options.sizes {
            let smaller = found.last().map_or(&[][..], |found| &found.extremes.front);
            if smaller.iter().any(|costly| costly.is_unfinished)
                || (session.is_interrupted() && !smaller.is_empty())
            {
                session.observer.warn(&format!("sizes from {size} on are not searched"));
                break;
            }
            let question = casewright_engine::CostQuestion {
                subject: focus.operation,
                costs: focus.costs.clone(),
                wants_cheapest: options.wants_cheapest,
                size,
                wants_costs_only: false,
            };
            session.observer.stage(&format!("searching at size {size}"));
            let runs_before: u64 = found.iter().map(|found| found.extremes.runs).sum();
            let report = &mut |runs: u64, best: Option<u64>| {
                let moment = Moment {
                    seconds: started.elapsed().as_secs_f64(),
                    runs: runs_before + runs,
                    best: best.map(|best| best as f64),
                    ..Moment::default()
                };
                moment.extend(timeline);
                let best = best.map_or("no call has returned".into(), |best| {
                    format!("{} is {best}", focus.costs[0].as_str())
                });
                session.observer.update(&format!("at size {size}, {best} after {runs} runs"));
                ControlFlow::Continue(())
            };
            let seeds = smaller.iter().map(|costly| costly.test.clone()).collect();
            let climb = Climb {
                space: &sizing.space(size),
                question: &question,
                settings,
                time,
                interrupted: session.interrupted,
            };
            let extremes = climb.run(lanes, seeds, report)?;
            if extremes.front.is_empty() && session.is_interrupted() {
                break;
            } else if extremes.front.is_empty() {
                return Err(Error::input(format!(
                    "no call of {} returned at size {size}: each faulted, hung or failed an assertion. `gen --explain` shows the contracts that were assumed",
                    self.function
                )));
            }
            found.push(FoundAtSize { size, extremes });
        }
        Ok(found)
    }
}

/// Searches for the costliest inputs, and writes their tests and the report.
pub fn run(session: &Session, options: &Options) -> Result<Verdict> {
    let started = Instant::now();
    let function = session.only_function()?;
    let subject = &*session.read_only_unit(Question::Cost { function, costs: &options.costs })?;
    let focus = cost_focus(subject)?;
    if let (Some(why), Some(_)) = (&focus.why_steps, options.limit) {
        return Err(Error::input(format!("{why}\n`--cost steps` sets the limit on steps instead")));
    }
    let path = session.test_path(&format!("{}_{function}", options.superlative()));
    owned_files::check_replaceable_with(&path, &["svg"], options.search.force)?;
    let Launched { harness, mut lanes, mut warnings } = session.launch(subject, &options.search)?;
    warnings.add(focus.why_steps.iter().map(|why| format!("the cost is in steps; {why}")));
    let run = WorstRun { session, options, function, subject, focus, harness: &*harness };
    let least_size = options.sizes.first().copied().unwrap_or(1);
    let sizing = Sizing::new(subject, focus.operation, run.harness, least_size)?;
    warnings.add(sizing.warning());

    let search_started = Instant::now();
    let mut timeline = Vec::new();
    let found = run.search_sizes(&sizing, &mut lanes, &mut timeline)?;
    let search_seconds = search_started.elapsed().as_secs_f64();
    drop(lanes);
    if found.is_empty() {
        session.observer.warn("interrupted before any call returned, so there is no result");
        return Ok(Verdict::Interrupted);
    }
    if options.limit.is_some() {
        warnings.add(unreached_code(focus, &found));
    }

    session.observer.stage("measuring without probes");
    let worst = run.describe(&found, &path)?;
    let verdict = if worst.exceeds_limit {
        Verdict::GateFailed
    } else if worst.interrupted && options.limit.is_some() {
        Verdict::Interrupted
    } else {
        Verdict::Passed
    };
    let unit = Unit {
        file: subject.catalog().file.display().to_string(),
        test_file: Some(path.display().to_string()),
        runs: found.iter().map(|found| found.extremes.runs).sum(),
        worst: Some(worst),
        search_seconds,
        timeline,
        total_seconds: started.elapsed().as_secs_f64(),
        warnings: warnings.all,
        ..Unit::default()
    };
    session.conclude(options.search.report("worst"), unit)?;
    Ok(verdict)
}
