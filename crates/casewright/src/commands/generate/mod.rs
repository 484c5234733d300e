//! `casewright gen`: from C files to verified test suites.

mod arguments;
mod earlier;
mod outputs;
mod reporting;
mod scope;
mod stored;
mod unit;

use casewright_engine::Quest;
use casewright_lang_c::Framework;
use casewright_model::Criterion;
use casewright_report::Report;

pub use arguments::Arguments;

use crate::exit::{Ending, Failure, Verdict};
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
    Session::run(arguments.sources.clone(), |session| {
        arguments.searching.check(&session, Quest::Goals)?;
        let framework = arguments.framework.or(session.config.framework).unwrap_or_default();
        Run { samples: session.config.read_samples()?, framework, session, arguments }.all_units()
    })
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
        let (jobs, mut results) = (session.plan_units(Some(&arguments.searching.link))?, Results::default());
        let (alone, part) = (jobs.len() == 1, session.part(&jobs, &self.options_of_the_job()));
        let jobs = session.own_jobs(jobs);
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
            return Ok(Verdict::Passed);
        }
        let units = Vec::from_iter(&results.units);
        Ok(session.progress.aside(|| arguments.gates.judge(&units, has_results && !session.is_interrupted())))
    }
}
