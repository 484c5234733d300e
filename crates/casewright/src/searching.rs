//! What the commands that search share: their options, and the workers that they start.

use std::num::NonZeroU64;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use casewright_engine::{AlgorithmName, Quest, SearchSettings, Strategy};
use casewright_lang_c::{Analysis, BuiltWorker, Request, Worker};
use casewright_model::{Executors, Program};
use casewright_report::Report;

use crate::confinement::missing_confinement;
use crate::exit::Failure;
use crate::files::make_folder;
use crate::options::{one_of, parse_budget};
use crate::owned_files;
use crate::session::{Job, Session};

#[derive(clap::Args)]
pub struct Searching {
    /// Another C file that the unit needs; it is linked, not tested
    #[arg(long, value_name = "OTHER.c")]
    pub link: Vec<PathBuf>,
    /// Search time for each file
    #[arg(long, value_name = "TIME", value_parser = parse_budget, default_value = "10s")]
    pub budget: Duration,
    /// Search for this many runs instead of for a time, which makes the result repeatable
    #[arg(long, value_name = "N", conflicts_with = "budget")]
    pub runs: Option<NonZeroU64>,
    /// Seed of the search
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub seed: u64,
    /// How to search [default: guided]
    #[arg(long, value_name = "NAME", value_parser = one_of(AlgorithmName::ALL, AlgorithmName::as_str))]
    pub algorithm: Option<AlgorithmName>,
    /// Replace a function from outside the unit's file with a stub
    #[arg(long, value_name = "NAME")]
    pub stub: Vec<String>,
    /// Overwrite test files that have been edited
    #[arg(long)]
    pub force: bool,
}

pub fn start_workers(program: &Arc<Program>, built: &BuiltWorker) -> std::io::Result<Executors<Worker>> {
    let start = |binary| Worker::start(Arc::clone(program), binary);
    Ok(Executors {
        plain: start(&built.program)?,
        mutants: built.mutants.as_ref().map(start).transpose()?,
        costs: built.costs.as_ref().map(start).transpose()?,
    })
}

/// A unit's workers, one set for each job.
pub struct Launched {
    pub built: BuiltWorker,
    pub workers: Vec<Executors<Worker>>,
    pub warnings: Vec<String>,
}

impl Searching {
    fn strategy(&self, session: &Session) -> Strategy {
        let mut strategy = session.config.search;
        strategy.algorithm = self.algorithm.unwrap_or(strategy.algorithm);
        strategy
    }

    /// Refuses an algorithm that does not apply, before any work is done.
    pub fn check(&self, session: &Session, quest: Quest) -> Result<(), Failure> {
        self.strategy(session).check(quest).map_err(Failure::input)
    }

    pub fn settings(&self, session: &Session) -> SearchSettings {
        SearchSettings {
            strategy: self.strategy(session),
            seed: self.seed,
            max_runs: self.runs.map(u64::from),
            may_relax: false,
            min_fuel: 0,
        }
    }

    /// Ends a search that is interrupted, or that has used its budget and is not to count runs.
    pub fn go_on(&self, session: &Session, elapsed: Duration) -> ControlFlow<()> {
        let is_over = session.is_interrupted() || (self.runs.is_none() && elapsed >= self.budget);
        if is_over { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    pub fn request<'a>(&self, session: &'a Session, job: &Job, samples: &'a [Vec<u8>]) -> Request<'a> {
        Request {
            stubs: [session.config.stubs.as_slice(), &self.stub].concat(),
            samples,
            ..session.request(job)
        }
    }

    /// Reads the one file of a question about one function. All its functions may prepare that one's call.
    pub fn analyse_one(&self, session: &Session, work: &Path) -> Result<Analysis, Failure> {
        if session.sources.files.len() != 1 || session.sources.function.len() != 1 {
            return Err(Failure::input("give one C file and one --function; other files go after --link"));
        }
        let (job, samples) =
            (session.plan_units(Some(&self.link))?.remove(0), session.config.read_samples()?);
        session.progress.begin(job.unit.path.display().to_string());
        session.progress.stage("reading");
        let request = self.request(session, &job, &samples).for_one_function();
        let analysis = Analysis::new(&session.toolchain, &request, work)?;
        session.seen().add(&analysis);
        session.warn_of_unmatched_names(&[]);
        Ok(analysis)
    }

    pub fn report(&self, session: &Session, command: &str) -> Report {
        Report {
            command: command.into(),
            algorithm: self.strategy(session).algorithm.as_str().into(),
            seed: self.seed.to_string(),
            ..Report::default()
        }
    }
}

impl Session {
    /// Makes the folder for results, and builds and starts the workers.
    pub fn launch(&self, analysis: &Analysis) -> Result<Launched, Failure> {
        make_folder(&self.sources.output)?;
        for (path, text) in analysis.preludes() {
            owned_files::write(&path, &text, false)?;
        }
        self.progress.stage("building");
        let built = analysis.build_worker(&self.toolchain, self.jobs)?;
        let workers = (0..self.jobs)
            .map(|_| start_workers(&analysis.program, &built))
            .collect::<Result<Vec<_>, _>>()?;
        let mut warnings = analysis.warnings.clone();
        warnings.extend(missing_confinement(workers[0].plain.confinement()).into_iter().map(String::from));
        warnings.iter().for_each(|warning| self.progress.warn(warning));
        Ok(Launched { built, workers, warnings })
    }
}
