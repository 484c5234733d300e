//! `casewright gen`: from C files to verified test suites.

mod arguments;
mod outputs;
mod reporting;
mod unit;
mod units;

use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Context;
use casewright_lang_c::{Framework, STACK_BYTES, Toolchain};
use casewright_report::{FORMAT_VERSION, Report, Unit, summary};

pub use arguments::Arguments;

use crate::config::Config;
use crate::exit::{Ending, Failure, Verdict};
use crate::files::{print, write_atomically};
use crate::progress::Progress;
use crate::{interrupt, options};

/// What every unit of one run shares.
struct Run {
    arguments: Arguments,
    config: Config,
    samples: Vec<Vec<u8>>,
    framework: Framework,
    jobs: usize,
    toolchain: Toolchain,
    interrupted: &'static AtomicBool,
    progress: Progress,
}

pub fn run(arguments: Arguments) -> Ending {
    let config = Config::load(arguments.config.as_deref())?;
    let run = Run {
        toolchain: Toolchain::find()?,
        interrupted: interrupt::watch()?,
        samples: config.read_samples()?,
        framework: arguments.framework.or(config.framework).unwrap_or_default(),
        jobs: options::jobs(arguments.jobs),
        progress: Progress::new(),
        config,
        arguments,
    };
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || run.all_units())?;
    thread.join().map_err(|_| anyhow::anyhow!("casewright has a bug; please report the message above"))?
}

impl Run {
    fn is_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }

    fn all_units(&self) -> Ending {
        let jobs = self.plan_units()?;
        let (mut units, mut failures) = (Vec::new(), Vec::new());
        for (index, job) in jobs.iter().enumerate().take_while(|_| !self.is_interrupted()) {
            let file = job.unit.path.display().to_string();
            self.progress.begin(if jobs.len() > 1 {
                format!("[{}/{}] {file}", index + 1, jobs.len())
            } else {
                file.clone()
            });
            match self.generate(job, jobs.len() == 1) {
                Ok(None) => {}
                Ok(Some(unit)) => {
                    let gap = if units.is_empty() { "" } else { "\n" };
                    self.progress.aside(|| print(format!("{gap}{}", summary(&unit)).as_bytes()))?;
                    units.push(unit);
                }
                Err(failure) if jobs.len() == 1 => return Err(failure),
                Err(failure) => {
                    self.progress.aside(|| eprintln!("error: {failure}"));
                    units.push(Unit { file, error: Some(failure.to_string()), ..Unit::default() });
                    failures.push(failure);
                }
            }
        }
        if self.is_interrupted() {
            self.progress.warn(if units.is_empty() {
                "interrupted before any search, so nothing was written"
            } else {
                "interrupted; what was found so far is written"
            });
        }
        let has_findings =
            units.iter().flat_map(|unit| &unit.findings).any(|finding| finding.needs.is_empty());
        if units.iter().any(|unit| unit.test_file.is_some()) {
            self.write_cmake_list()?;
            self.write_report(units)?;
        }
        let message = anyhow::anyhow!("{} of {} files got no suite", failures.len(), jobs.len());
        match failures.iter().max_by_key(|failure| failure.status()) {
            Some(Failure::Input(_)) => Err(Failure::Input(message)),
            Some(Failure::Tool(_)) => Err(Failure::Tool(message)),
            None if has_findings && self.arguments.fail_on_findings => Ok(Verdict::GateFailed),
            None => Ok(Verdict::Passed),
        }
    }

    fn write_report(&self, units: Vec<Unit>) -> anyhow::Result<()> {
        let report = Report {
            format_version: FORMAT_VERSION,
            casewright_version: env!("CARGO_PKG_VERSION").into(),
            command: "gen".into(),
            compiler: self.toolchain.clang_version.clone(),
            algorithm: self.arguments.algorithm.as_str().into(),
            criteria: self.arguments.criteria.iter().map(|criterion| criterion.as_str().into()).collect(),
            framework: self.framework.as_str().into(),
            seed: self.arguments.seed.to_string(),
            jobs: self.jobs,
            interrupted: self.is_interrupted(),
            units,
        };
        let json = report.to_json().context("cannot make the report")?;
        write_atomically(&self.arguments.output.join("report.json"), json.as_bytes())
    }
}
