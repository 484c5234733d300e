//! `casewright falsify`: the call, or the run of a controller, that breaks a safety property.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use casewright_engine::{
    Harvest, Hooks, Miss, Progress, Quest, Reduced, SearchSettings, Space, reduce_violation, search,
};
use casewright_exec::Scratch;
use casewright_lang_c::{
    Analysis, BuiltWorker, Claims, Replay, Stepping, UNEVALUATED, Verifier, Watch, Writer,
};
use casewright_model::Outcome;
use casewright_report::{Falsification, Line, Moment, Plot, Unit, Violation, exact, trace_csv};

use crate::exit::{Ending, Failure, Verdict};
use crate::files::write_atomically;
use crate::owned_files;
use crate::searching::{Launched, Searching, start_workers};
use crate::session::{Session, Sources};

/// What one step of a scenario may spend before the search has seen that more is needed.
const FUEL_FOR_A_STEP: u32 = 1000;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    sources: Sources,
    #[command(flatten)]
    claim: Claim,
    #[command(flatten)]
    searching: Searching,
}

/// What is claimed of a function.
#[derive(clap::Args)]
pub struct Claim {
    /// A C expression that has to hold after each call, over parameters, result, globals and old(x)
    #[arg(long, value_name = "EXPR", required_unless_present = "asserts", allow_hyphen_values = true)]
    pub property: Option<String>,
    /// A C expression that holds before each call
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    pub assume: Vec<String>,
    /// Make the unit's own assertions properties
    #[arg(long)]
    pub asserts: bool,
    /// Call the function up to so many times, with a signal for each input
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub steps: Option<u32>,
    /// A function to call before the first step
    #[arg(long, value_name = "F", requires = "steps")]
    pub init: Vec<String>,
    /// A model of the plant, to call after each step
    #[arg(long, value_name = "F", requires = "steps")]
    pub plant: Option<String>,
}

impl Claim {
    /// Makes breaking it the one goal of an analysis.
    pub fn watch(
        &self,
        session: &Session,
        analysis: &mut Analysis,
        function: &str,
    ) -> Result<Watch, Failure> {
        let stepping = self.steps.map(|steps| Stepping {
            steps,
            inits: &self.init,
            plant: self.plant.as_deref(),
            contracts: &session.config.functions,
            setup: &session.config.setup,
        });
        let claims = Claims {
            function,
            property: self.property.as_deref(),
            assumptions: &self.assume,
            asserts: self.asserts,
            stepping,
        };
        Ok(analysis.watch(&session.toolchain, &claims)?)
    }

    pub fn min_fuel(&self) -> u32 {
        self.steps.unwrap_or(0) * FUEL_FOR_A_STEP
    }
}

/// The margin that a distance to the violation stands for, if the whole property was evaluated.
pub fn margin(distance: u64) -> Option<f64> {
    Some(f64::from_bits(distance)).filter(|&margin| margin < UNEVALUATED)
}

pub fn run(arguments: Arguments) -> Ending {
    Session::run(arguments.sources.clone(), move |session| arguments.answer(&session))
}

fn is_literal(title: &str) -> bool {
    title.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit()) && !title.contains(' ')
}

impl Arguments {
    /// Writes the trace and its plot beside the test at `path`.
    fn write_trace(&self, replay: &Replay, what: &str, path: &Path) -> Result<Violation, Failure> {
        let (mut columns, mut panels) = (Vec::<(&str, &[f64])>::new(), Vec::<Vec<Line>>::new());
        for series in &replay.series {
            if !is_literal(&series.title) && columns.iter().all(|(title, _)| *title != series.title) {
                columns.push((&series.title, &series.values));
            }
            panels.resize_with(panels.len().max(series.group + 1), Vec::new);
            panels[series.group].push(Line {
                label: series.title.clone(),
                points: (1..).map(f64::from).zip(series.values.iter().copied()).collect(),
            });
        }
        let ([trace, plot], x_label) = (
            ["csv", "svg"].map(|extension| path.with_extension(extension)),
            if self.claim.steps.is_some() { "step" } else { "call" },
        );
        write_atomically(&trace, &trace_csv(x_label, &columns).map_err(anyhow::Error::from)?)?;
        let mark = Some((replay.steps as f64, "violation"));
        write_atomically(
            &plot,
            Plot { title: what, x_label, panels, is_logarithmic: false, mark }.to_svg().as_bytes(),
        )?;
        let last = |(title, values): &(&str, &[f64])| {
            Some((title.to_string(), exact(*values.get(replay.steps.checked_sub(1)?)?)))
        };
        let [trace, plot] = [trace, plot].map(|path| path.display().to_string());
        Ok(Violation {
            steps: replay.steps,
            values: columns.iter().filter_map(last).collect(),
            trace,
            plot,
            ..Violation::default()
        })
    }

    fn write_violation(
        &self,
        session: &Session,
        analysis: &Analysis,
        worker: &BuiltWorker,
        watch: &Watch,
        reduced: &Reduced,
        path: &Path,
    ) -> Result<Violation, Failure> {
        let assertion = reduced.hits.iter().find(|hit| hit.site == watch.failed_assertion.site());
        let assertion_line = assertion.map(|hit| hit.operands[0] as u32);
        let what = match assertion_line {
            Some(line) => format!("the assertion on line {line} fails."),
            None => format!(
                "{} breaks `{}`.",
                session.sources.function[0],
                self.claim.property.as_deref().unwrap_or_default()
            ),
        };
        let writer = Writer::new(&session.toolchain, analysis)?;
        let verifier =
            Verifier { toolchain: &session.toolchain, analysis, worker, writer: &writer, jobs: session.jobs };
        let replay = verifier.replay(watch, &reduced.test, &what, path)?.ok_or_else(|| {
            Failure::input("a run broke the property, but its test passes when it is built from the untouched source; the code or the property may read uninitialised memory, or depend on the compiler")
        })?;
        owned_files::write(path, &replay.text, self.searching.force)?;
        let needs = reduced.liberties.iter().map(|liberty| liberty.need().into()).collect();
        Ok(Violation { assertion_line, needs, ..self.write_trace(&replay, &what, path)? })
    }

    /// A search that never put the property to the test is no success. Gives the warnings for one that did.
    fn check_that_it_ran(
        &self,
        watch: &Watch,
        space: &Space,
        harvest: &Harvest,
        function: &str,
    ) -> Result<Vec<String>, Failure> {
        let kinds: Vec<&str> = harvest.fault_kinds().into_iter().map(|kind| kind.name()).collect();
        // A run that meets the assumptions and then faults does not count as reaching them.
        let is_unmet =
            |assumed| !harvest.reached(assumed) && harvest.miss(space, assumed) != Miss::OnlyWithFault;
        let were_judged = |assumed: Outcome| harvest.reached(assumed.opposite()) || kinds.is_empty();
        if watch.assumed.is_some_and(|assumed| is_unmet(assumed) && were_judged(assumed)) {
            return Err(Failure::input(format!(
                "no input that was tried meets the assumptions, in {} runs, so the property was never tested: {}",
                harvest.runs,
                self.claim.assume.iter().map(|text| format!("`{text}`")).collect::<Vec<_>>().join(", ")
            )));
        } else if !watch.assumed.into_iter().chain([watch.entry]).all(|needed| harvest.reached(needed)) {
            let causes = [kinds.as_slice(), &["a failed assertion", "a hang"]].concat().join(", or ");
            return Err(Failure::input(format!(
                "no call of {function} returned, so the property was never tested; each ended in {causes}"
            )));
        }
        let vacuous = watch.premises.iter().filter(|(_, holds)| !harvest.reached(*holds));
        let mut warnings: Vec<String> = vacuous
            .map(|(text, _)| format!("the premise `{text}` never held, so what it implies was never tested"))
            .collect();
        if !kinds.is_empty() {
            warnings.push(format!("some runs could not be judged, because they ended in a fault ({}); `casewright gen` writes reproducers", kinds.join(", ")));
        }
        Ok(warnings)
    }

    fn answer(&self, session: &Session) -> Ending {
        let (started, work, searching) = (Instant::now(), Scratch::new()?, &self.searching);
        searching.check(session, Quest::Goals)?;
        let mut analysis = searching.analyse_one(session, &work.path)?;
        let function = &session.sources.function[0];
        let watch = self.claim.watch(session, &mut analysis, function)?;
        let path = session.sources.output.join(format!("violation_{function}.c"));
        owned_files::check_replaceable(&path, searching.force)?;
        let Launched { built, mut workers, mut warnings } = session.launch(&analysis)?;

        let (space, search_started) = (Space::new(Arc::clone(&analysis.program)), Instant::now());
        let settings = SearchSettings { min_fuel: self.claim.min_fuel(), ..searching.settings(session) };
        session.progress.stage("searching");
        let mut timeline = Vec::new();
        let report = &mut |now: Progress| {
            let (seconds, Progress { runs, covered, goals, .. }) =
                (search_started.elapsed().as_secs_f64(), now);
            let best = if covered > 0 { Some(0.0) } else { now.distance.and_then(margin) };
            Moment { seconds, runs, covered, goals, killed: 0, best }.extend(&mut timeline);
            session.progress.update(&format!("no violation in {} runs", now.runs));
            if now.covered > 0 {
                std::ops::ControlFlow::Break(())
            } else {
                searching.go_on(session, search_started.elapsed())
            }
        };
        let harvest =
            search(&space, &mut workers, settings, &[], Hooks { report, prove: &mut |_| BTreeSet::new() })?;
        let search_seconds = search_started.elapsed().as_secs_f64();
        drop(workers);

        let mut result = Falsification {
            function: function.clone(),
            property: self.claim.property.clone(),
            assumptions: self.claim.assume.clone(),
            asserts: self.claim.asserts,
            steps: self.claim.steps,
            ..Falsification::default()
        };
        if harvest.reached(watch.violation) {
            session.progress.stage("reducing");
            let unmet = Vec::from_iter(watch.assumed.map(|assumed| assumed.opposite()));
            let reduced = reduce_violation(
                &space,
                &mut start_workers(&space.program, &built)?.plain,
                &harvest,
                watch.violation,
                &unmet,
            )?;
            let reduced = reduced.ok_or_else(|| Failure::input("a run broke the property, but did not do so again; the code's behaviour varies from run to run"))?;
            result.violation =
                Some(self.write_violation(session, &analysis, &built, &watch, &reduced, &path)?);
        } else {
            let own = self.check_that_it_ran(&watch, &space, &harvest, function)?;
            own.iter().for_each(|warning| session.progress.warn(warning));
            warnings.extend(own);
            if let Miss::Near(hit) = harvest.miss(&space, watch.violation) {
                result.margin = margin(hit.distance);
            }
        }
        let verdict = if result.violation.is_some() { Verdict::GateFailed } else { Verdict::Passed };
        let unit = Unit {
            file: analysis.unit.path.display().to_string(),
            test_file: result.violation.as_ref().map(|_| path.display().to_string()),
            falsification: Some(result),
            runs: harvest.runs,
            search_seconds,
            timeline,
            total_seconds: started.elapsed().as_secs_f64(),
            warnings,
            ..Unit::default()
        };
        session.conclude(searching.report(session, "falsify"), unit).map(|()| verdict)
    }
}
