//! What the commands that read C share: their options, settings and toolchain, and how they end.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use casewright_lang_c::{Request, STACK_BYTES, SourceFile, Toolchain};
use casewright_report::{FORMAT_VERSION, Report, Unit, summary, text_of};

use crate::config::Config;
use crate::existing::ExistingSuite;
use crate::exit::{Ending, Failure};
use crate::files::{check_writable, print};
use crate::folder_lock::FolderLock;
use crate::progress::Progress;
use crate::shard::Shard;
use crate::unmatched::Seen;
use crate::{interrupt, messages, options, report_file};

#[derive(clap::Args, Clone, Default)]
pub struct Sources {
    /// The C files. With -p and none, every C file of the project
    #[arg(value_name = "FILE.c", required_unless_present = "project")]
    pub files: Vec<PathBuf>,
    /// Take flags and files to link from this folder's compile_commands.json
    #[arg(short, long, value_name = "BUILD_DIR")]
    pub project: Option<PathBuf>,
    /// Where to write the results and report.json
    #[arg(short, long, value_name = "DIR", default_value = "casewright-out")]
    pub output: PathBuf,
    /// Workers to run side by side [default: one for each core]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Only the functions that match
    #[arg(long, value_name = "GLOB")]
    pub function: Vec<String>,
    /// Settings to use [default: casewright.toml, if there is one]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Do only part K of N of the job. `casewright report` merges the parts
    #[arg(long, value_name = "K/N")]
    pub shard: Option<Shard>,
    /// Compiler flags, such as -I and -D
    #[arg(last = true, value_name = "CFLAGS")]
    pub flags: Vec<String>,
}

impl Sources {
    /// Words the options for a command that is about one function of one file.
    pub fn for_one_function(argument: clap::Arg) -> clap::Arg {
        match argument.get_id().as_str() {
            "files" => argument.help("The C file"),
            "function" => {
                argument.required(true).value_name("F").help("The function whose inputs are searched")
            }
            "shard" => {
                argument.hide(true).value_parser(|_: &str| Err::<Shard, _>("only gen and mutate have parts"))
            }
            _ => argument,
        }
    }
}

/// One unit to work on.
pub struct Job {
    pub unit: SourceFile,
    pub links: Vec<SourceFile>,
    /// The suite is `test_NAME.c`.
    pub name: String,
    /// The name that its suite had before the file was renamed.
    pub former_name: Option<String>,
}

pub struct Session {
    pub sources: Sources,
    pub config: Config,
    pub jobs: usize,
    pub toolchain: Toolchain,
    pub interrupted: &'static AtomicBool,
    pub progress: Progress,
    seen: Mutex<Seen>,
    /// Those that concern no single file.
    warnings: Mutex<Vec<String>>,
}

/// The results of a run's units so far.
#[derive(Default)]
pub struct Results {
    pub units: Vec<Unit>,
    failures: Vec<Failure>,
}

impl Results {
    /// An error if any unit failed. `lack` is what those did not get.
    pub fn check(&self, lack: &str) -> Result<(), Failure> {
        let message = anyhow::anyhow!("{} of {} files got no {lack}", self.failures.len(), self.units.len());
        match self.failures.iter().max_by_key(|failure| failure.status()) {
            Some(Failure::Input(_)) => Err(Failure::Input(message)),
            Some(Failure::Tool(_)) => Err(Failure::Tool(message)),
            None => Ok(()),
        }
    }
}

impl Session {
    pub fn new(sources: Sources, config: Config) -> Result<Self, Failure> {
        Ok(Self {
            config,
            toolchain: Toolchain::find()?,
            interrupted: interrupt::watch()?,
            jobs: options::jobs(sources.jobs),
            progress: Progress::new(),
            seen: Mutex::default(),
            warnings: Mutex::default(),
            sources,
        })
    }

    /// Runs a command with the usual settings, and with the folder of results to itself.
    pub fn run(sources: Sources, command: impl FnOnce(Self) -> Ending + Send + 'static) -> Ending {
        let config = Config::load(sources.config.as_deref())?;
        let session = Self::new(sources, config)?;
        let _lock =
            session.progress.aside(|| FolderLock::acquire(&session.sources.output, session.interrupted))?;
        check_writable(&session.sources.output)?;
        report_file::read_replaceable(&session.sources.output)?;
        session.spawn(command)
    }

    /// Runs a command on a thread whose stack can walk any syntax tree.
    pub fn spawn(self, command: impl FnOnce(Self) -> Ending + Send + 'static) -> Ending {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || command(self))?;
        thread.join().map_err(|_| anyhow::anyhow!("casewright has a bug; please report the message above"))?
    }

    pub fn is_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }

    pub fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Shows a warning that concerns no single file, and keeps it for the report.
    pub fn warn(&self, warning: String) {
        self.progress.aside(|| messages::warning(&warning));
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner).push(warning);
    }

    /// Call it when every file of the run has been read.
    pub fn warn_of_unmatched_names(&self, chosen: &[String]) {
        let warnings = self.seen().warnings(&self.config, chosen);
        warnings.into_iter().for_each(|warning| self.warn(warning));
    }

    /// What the options and the settings ask of a unit, with no criteria yet.
    pub fn request(&self, job: &Job) -> Request<'_> {
        Request {
            unit: job.unit.clone(),
            links: job.links.clone(),
            functions: &self.sources.function,
            excluded: &self.config.exclude_functions,
            contracts: &self.config.functions,
            setup: &self.config.setup,
            stubs: self.config.stubs.clone(),
            samples: &[],
            criteria: &[],
            operators: Default::default(),
            jobs: self.jobs,
            output: &self.sources.output,
        }
    }

    pub fn existing_suite<'a>(
        &'a self,
        build: &'a str,
        test: &'a str,
        allowed: &'a [PathBuf],
    ) -> ExistingSuite<'a> {
        ExistingSuite {
            build,
            test,
            allowed,
            jobs: self.jobs,
            interrupted: self.interrupted,
            progress: &self.progress,
        }
    }

    /// Shows and keeps one unit's result. The failure of a unit that is `alone` is the run's.
    pub fn record(
        &self,
        results: &mut Results,
        file: &Path,
        result: Result<Unit, Failure>,
        alone: bool,
    ) -> Result<(), Failure> {
        match result {
            Ok(mut unit) => {
                for path in unit.written_files().into_iter().chain([unit.file.clone()]) {
                    if let Ok(bytes) = std::fs::read(&path) {
                        unit.texts.entry(path).or_insert_with(|| text_of(&bytes));
                    }
                }
                let gap = if results.units.is_empty() { "" } else { "\n" };
                self.progress.aside(|| print(format!("{gap}{}", summary(&unit)).as_bytes()))?;
                results.units.push(unit);
            }
            Err(failure) if alone => return Err(failure),
            Err(failure) => {
                self.progress.aside(|| messages::error(&failure));
                results.units.push(Unit {
                    file: file.display().to_string(),
                    error: Some(failure.to_string()),
                    ..Unit::default()
                });
                results.failures.push(failure);
            }
        }
        Ok(())
    }

    /// Shows and reports the one result of a run.
    pub fn conclude(&self, own: Report, unit: Unit) -> Result<(), Failure> {
        let mut results = Results::default();
        self.record(&mut results, Path::new(""), Ok(unit), true)?;
        self.write_report(own, &results)
    }

    /// `own` has the fields that only the command knows.
    pub fn write_report(&self, own: Report, results: &Results) -> Result<(), Failure> {
        let report = Report {
            format_version: FORMAT_VERSION,
            casewright_version: env!("CARGO_PKG_VERSION").into(),
            compiler: self.toolchain.clang_version.clone(),
            jobs: self.jobs,
            interrupted: self.is_interrupted(),
            warnings: self.warnings.lock().unwrap_or_else(PoisonError::into_inner).clone(),
            units: results.units.clone(),
            ..own
        };
        report_file::write(&self.sources.output, report)
    }
}
