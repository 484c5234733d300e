//! `casewright gen`: from C files to verified test suites.

mod arguments;
mod claims;
mod earlier;
mod outputs;
mod reporting;
mod results;
mod scope;
mod stored;
mod unit;

use casewright_engine::Quest;
use casewright_lang_c::Framework;
use casewright_model::Criterion;
use casewright_report::Report;

pub use arguments::Arguments;

use crate::config::Config;
use crate::exit::{Ending, Failure, Verdict};
use crate::report_file;
use crate::session::{Results, Session};

/// What every unit of one run shares.
struct Run {
    session: Session,
    arguments: Arguments,
    samples: Vec<Vec<u8>>,
    framework: Framework,
}

pub fn run(arguments: Arguments) -> Ending {
    if [Criterion::Mcdc, Criterion::MaskingMcdc].iter().all(|rule| arguments.criteria.contains(rule)) {
        return Err(Failure::input("--criteria takes one rule for MC/DC: mcdc or masking-mcdc"));
    }
    arguments.gates.scores.check(&arguments.criteria, arguments.sources.shard.is_some())?;
    let (sources, only_explains) = (arguments.sources.clone(), arguments.explain);
    let command = |session: Session| {
        arguments.searching.check(&session, Quest::Goals)?;
        let framework = arguments.framework.or(session.config.framework).unwrap_or_default();
        Run { samples: session.config.read_samples()?, framework, session, arguments }.all_units()
    };
    if only_explains {
        let config = Config::load(sources.config.as_deref())?;
        return Session::new(sources, config)?.spawn(command);
    }
    report_file::note_ending(&sources.output.clone(), Session::run(sources, command))
}

impl Run {
    /// What all parts of a job agree on, besides the fields of their reports.
    fn options_of_the_job(&self) -> Vec<(&'static str, String)> {
        let Arguments { searching, operators, build, test, in_diff, accept, fresh, .. } = &self.arguments;
        let effort = match searching.runs {
            Some(runs) => format!("--runs {runs} -j {}", self.session.jobs),
            None => format!("--budget {:?}", searching.budget),
        };
        vec![
            ("the effort", effort),
            ("--operators", operators.names.join(",")),
            ("--stub", searching.stub.join(" ")),
            ("--build", build.clone().unwrap_or_default()),
            ("--test", test.clone().unwrap_or_default()),
            ("--in-diff", in_diff.clone().unwrap_or_default()),
            ("--accept", accept.to_string()),
            ("--fresh", fresh.to_string()),
        ]
    }

    fn all_units(&self) -> Ending {
        let Self { session, arguments, .. } = self;
        let sources = &session.sources;
        let mut jobs = session.plan_units(Some(&arguments.searching.link))?;
        let mut results = Results::default();
        if !arguments.explain {
            let warnings =
                claims::claim_suites(&mut jobs, &sources.output, arguments.fresh, sources.files.is_empty());
            warnings.into_iter().for_each(|warning| session.warn(warning));
        }
        let (alone, part) = (jobs.len() == 1, session.part(&jobs, &self.options_of_the_job()));
        let all_files: Vec<_> = jobs.iter().map(|job| job.unit.path.clone()).collect();
        let jobs = session.own_jobs(jobs);
        let of_other_parts =
            all_files.into_iter().filter(|path| jobs.iter().all(|job| job.unit.path != *path));
        session.seen().other_files.extend(of_other_parts);
        for (index, job) in jobs.iter().enumerate().take_while(|_| !session.is_interrupted()) {
            let file = job.unit.path.display();
            session.progress.begin(if alone {
                file.to_string()
            } else {
                format!("[{}/{}] {file}", index + 1, jobs.len())
            });
            if let Some(result) = self.generate(job, alone).transpose() {
                session.record(&mut results, &job.unit.path, result, alone)?;
            }
        }
        if session.is_interrupted() {
            session.progress.warn(if results.units.is_empty() {
                "interrupted before any search, so nothing was written"
            } else {
                "interrupted; what was found so far is written"
            });
        } else if results.check("suite").is_ok() {
            session.warn_of_unmatched_names(if part.is_some() { &[] } else { &sources.function });
        }
        let has_suite = results.units.iter().any(|unit| unit.test_file.is_some());
        // Even an empty part or an empty diff has a report, or else it would be missed.
        let is_expected = (part.is_some() || arguments.in_diff.is_some()) && !arguments.explain;
        if has_suite {
            self.write_cmake_list()?;
        }
        let has_results = is_expected || !results.units.is_empty();
        if has_results && !arguments.explain {
            let report = Report {
                criteria: arguments.criteria.iter().map(|criterion| criterion.as_str().into()).collect(),
                framework: self.framework.as_str().into(),
                part,
                ..arguments.searching.report(session, "gen")
            };
            session.write_report(report, &results)?;
        }
        results.check("suite")?;
        if results.units.iter().flat_map(|unit| &unit.behaviour_changes).any(|change| !change.accepted) {
            return Ok(Verdict::GateFailed);
        } else if arguments.explain {
            return Ok(if session.is_interrupted() { Verdict::Interrupted } else { Verdict::Passed });
        }
        let units = Vec::from_iter(&results.units);
        let is_whole = has_results && !session.is_interrupted();
        Ok(match session.progress.aside(|| arguments.gates.judge(&units, is_whole)) {
            // Ctrl-C is a way to end the search. But the stored tests of a file that it never came to are unchecked.
            Verdict::Passed if session.is_interrupted() && units.len() < jobs.len() => Verdict::Interrupted,
            verdict => verdict,
        })
    }
}
