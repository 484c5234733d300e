//! `casewright falsify`: the call, or the run of a controller, that breaks a safety property.

mod evidence;
mod reporting;

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Instant;

use casewright_engine::{
    Examined, FaultWatcher, Hooks, Miss, Progress, Quest, SearchResult, SearchSettings, Space, Suspect,
    examine_suspects, reduce_violation, search, violating_run,
};
use casewright_exec::Scratch;
use casewright_lang_c::{Analysis, Claims, Stepping, UNEVALUATED, Verifier, Watch, Worker, Writer};
use casewright_model::Executors;
use casewright_report::{Falsification, Moment, Unit};

use crate::budget::Stopwatch;
use crate::exit::{Ending, Failure, Verdict};
use crate::owned_files;
use crate::searching::{Launched, Searching, start_workers};
use crate::session::{Session, Sources};
use evidence::Fruitless;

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
        let contracts = analysis.contracts.by_function.clone();
        let stepping = self.steps.map(|steps| Stepping {
            steps,
            inits: &self.init,
            plant: self.plant.as_deref(),
            contracts: &contracts,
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
        self.steps.unwrap_or(0).saturating_mul(FUEL_FOR_A_STEP)
    }
}

/// The margin that a distance to the violation stands for, if the whole property was evaluated.
pub fn margin(distance: u64) -> Option<f64> {
    Some(f64::from_bits(distance)).filter(|&margin| margin < UNEVALUATED)
}

pub fn run(arguments: Arguments) -> Ending {
    Session::run(arguments.sources.clone(), move |session| arguments.answer(&session))
}

/// What a search hands over.
struct Searched {
    search_result: SearchResult,
    /// The runs in which a judged call ended in a fault.
    suspects: Vec<Suspect>,
    has_stopped_calls: bool,
    timeline: Vec<Moment>,
    seconds: f64,
}

impl Arguments {
    /// Searches until the claim is broken, or the effort is spent.
    fn search(
        &self,
        session: &Session,
        space: &Space,
        watch: &Watch,
        workers: Vec<Executors<Worker>>,
    ) -> Result<Searched, Failure> {
        let settings = SearchSettings { min_fuel: self.claim.min_fuel(), ..self.searching.settings(session) };
        let watched = |own: Executors<Worker>| Executors {
            plain: FaultWatcher::new(own.plain, space, &watch.fault_rules),
            mutants: None,
            costs: None,
        };
        let mut watchers: Vec<_> = workers.into_iter().map(watched).collect();
        session.progress.stage("searching");
        let started = Instant::now();
        let stopwatch = Stopwatch::start(watchers.len());
        let mut timeline = Vec::new();
        let report = &mut |now: Progress| {
            let Progress { runs, covered, goals, .. } = now;
            let seconds = started.elapsed().as_secs_f64();
            let best = if covered > 0 { Some(0.0) } else { now.distance.and_then(margin) };
            Moment { seconds, runs, covered, goals, killed: 0, best }.extend(&mut timeline);
            session.progress.update(&format!("{runs} runs so far"));
            let is_late = self.searching.runs.is_none() && stopwatch.has_spent(self.searching.budget);
            if covered > 0 || is_late || session.is_interrupted() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        };
        let search_result =
            search(space, &mut watchers, settings, &[], Hooks { report, prove: &mut |_| BTreeSet::new() })?;
        let has_stopped_calls = watchers.iter().any(|own| own.plain.has_stopped_calls);
        let suspects = watchers.into_iter().flat_map(|own| own.plain.into_suspects()).collect();
        Ok(Searched {
            search_result,
            suspects,
            has_stopped_calls,
            timeline,
            seconds: started.elapsed().as_secs_f64(),
        })
    }

    fn answer(&self, session: &Session) -> Ending {
        let started = Instant::now();
        let work = Scratch::new()?;
        self.searching.check(session, Quest::Goals)?;
        let mut analysis = self.searching.analyse_one(session, &work.path)?;
        let function = &session.sources.function[0];
        let watch = self.claim.watch(session, &mut analysis, function)?;
        let path = session.sources.output.join(format!("violation_{function}.c"));
        owned_files::check_replaceable_with(&path, &["csv", "svg"], self.searching.force)?;
        let Launched { built, workers, mut warnings } = session.launch(&analysis)?;
        let space = Space::new(Arc::clone(&analysis.program));
        let Searched { search_result, suspects, has_stopped_calls, timeline, seconds } =
            self.search(session, &space, &watch, workers)?;

        let mut worker = start_workers(&space.program, &built)?.plain;
        let mut breaking = violating_run(&search_result, watch.violation);
        let mut examined = Examined::default();
        if breaking.is_none() {
            let fuel = self.claim.min_fuel();
            examined =
                examine_suspects(&space, &mut worker, &watch.fault_rules, suspects, watch.violation, fuel)?;
            breaking = examined.slow_violation.take();
        }
        let mut violation = None;
        if breaking.is_some() || !examined.faults.is_empty() {
            session.progress.stage("reducing");
            let toolchain = &session.toolchain;
            let writer = Writer::new(toolchain, &analysis)?;
            let verifier = Verifier {
                toolchain,
                analysis: &analysis,
                worker: &built,
                writer: &writer,
                jobs: session.jobs,
            };
            violation = match breaking {
                Some(run) => {
                    let unmet = Vec::from_iter(watch.evidence.assumed.map(|assumed| assumed.opposite()));
                    let reduced = reduce_violation(&space, &mut worker, run, watch.violation, &unmet)?;
                    let reduced = reduced.ok_or_else(|| Failure::input("a run broke the property, but did not do so again; the code's behaviour varies from run to run"))?;
                    Some(self.write_violation(&verifier, &watch, &reduced, &path)?)
                }
                None => self.write_fault(&verifier, &watch, &examined.faults, &path)?,
            };
        }

        let mut result = Falsification {
            function: function.clone(),
            property: self.claim.property.clone(),
            assumptions: self.claim.assume.clone(),
            asserts: self.claim.asserts,
            steps: self.claim.steps,
            margin: None,
            violation,
            interrupted: session.is_interrupted(),
        };
        let verdict = if result.violation.is_some() {
            Verdict::GateFailed
        } else if result.interrupted {
            Verdict::Interrupted
        } else {
            let fruitless = Fruitless {
                function,
                claim: &self.claim,
                watch: &watch,
                space: &space,
                search_result: &search_result,
                examined: &examined,
                has_stopped_calls,
            };
            for warning in [watch.warnings.clone(), fruitless.check()?].concat() {
                session.progress.warn(&warning);
                warnings.push(warning);
            }
            if let Miss::Near(hit) = search_result.miss(&space, watch.violation) {
                result.margin = margin(hit.distance);
            }
            Verdict::Passed
        };
        let unit = Unit {
            file: analysis.unit.path.display().to_string(),
            test_file: result.violation.as_ref().map(|_| path.display().to_string()),
            falsification: Some(result),
            runs: search_result.runs,
            search_seconds: seconds,
            timeline,
            total_seconds: started.elapsed().as_secs_f64(),
            warnings,
            ..Unit::default()
        };
        session.conclude(self.searching.report(session, "falsify"), unit).map(|()| verdict)
    }
}
