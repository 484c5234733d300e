//! The figures that are taken of a trial.

use crate::{Job, Readings, Subject};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Measure {
    Coverage,
    Mcdc,
    Mutation,
    SuiteMutation,
    Cost,
    Margin,
    Success,
    Evaluations,
    Time,
    SuiteSize,
    Runs,
    Iterations,
    Seconds,
}

/// One trial's figure.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Observation {
    Exact(f64),
    /// The trial ended here without success, so the true figure is higher.
    Censored(f64),
    /// No run gave a figure.
    Missing,
}

impl Observation {
    pub fn value(self) -> Option<f64> {
        match self {
            Self::Exact(value) | Self::Censored(value) => Some(value),
            Self::Missing => None,
        }
    }

    /// The runs that it took to get somewhere.
    pub fn runs_until(run: Option<u64>, readings: &Readings) -> Self {
        run.map_or(Self::Censored(readings.counted_runs as f64), |run| Self::Exact(run as f64))
    }
}

/// A subject with nothing to count has missed nothing.
fn percent(part: usize, whole: usize) -> f64 {
    if whole == 0 { 100.0 } else { 100.0 * part as f64 / whole as f64 }
}

impl Measure {
    pub const ALL: [Self; 13] = [
        Self::Coverage,
        Self::Mcdc,
        Self::Mutation,
        Self::SuiteMutation,
        Self::Cost,
        Self::Margin,
        Self::Success,
        Self::Evaluations,
        Self::Time,
        Self::SuiteSize,
        Self::Runs,
        Self::Iterations,
        Self::Seconds,
    ];
    pub const ON_REQUEST: [Self; 3] = [Self::Mutation, Self::SuiteMutation, Self::SuiteSize];

    /// Its name in plans and CSV, and its title.
    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Coverage => ("coverage", "branch coverage"),
            Self::Mcdc => ("mcdc", "MC/DC"),
            Self::Mutation => ("mutation", "mutation score of all tests"),
            Self::SuiteMutation => ("suite_mutation", "mutation score of the suite"),
            Self::Cost => ("cost", "cost found"),
            Self::Margin => ("margin", "least margin"),
            Self::Success => ("success", "success rate"),
            Self::Evaluations => ("evaluations", "evaluations to success"),
            Self::Time => ("time", "seconds to success"),
            Self::SuiteSize => ("suite_size", "tests in the suite"),
            Self::Runs => ("runs", "runs made"),
            Self::Iterations => ("iterations", "iterations made"),
            Self::Seconds => ("seconds", "seconds spent"),
        }
    }

    pub fn name(self) -> &'static str {
        self.words().0
    }

    pub fn title(self) -> &'static str {
        self.words().1
    }

    /// When it is taken, to follow "which".
    pub(crate) fn condition(self) -> &'static str {
        match self {
            Self::Coverage => "is only for gen subjects",
            Self::Mcdc => "is only for gen subjects, with MC/DC among the criteria of every configuration",
            Self::Cost => "is only for worst subjects",
            Self::Margin => "is only for falsify subjects",
            Self::Success | Self::Evaluations | Self::Time => "needs a `limit` on a worst subject",
            _ => "is only for gen subjects, and has to be in `measures`",
        }
    }

    pub(crate) fn is_percentage(self) -> bool {
        matches!(self, Self::Coverage | Self::Mcdc | Self::Mutation | Self::SuiteMutation | Self::Success)
    }

    /// Whether it tells what a whole trial spent, which is mostly just its budget.
    pub(crate) fn is_expense(self) -> bool {
        matches!(self, Self::Runs | Self::Iterations | Self::Seconds)
    }

    pub(crate) fn is_higher_better(self, subject: &Subject) -> bool {
        self.is_percentage() || matches!((self, &subject.job), (Self::Cost, Job::Worst(job)) if !job.best)
    }

    /// Where a trial stood after so many runs, for a measure that moves during the search.
    pub(crate) fn after(self, readings: &Readings, runs: u64) -> Option<f64> {
        let is_past = |run: &&u64| **run <= runs;
        match self {
            Self::Coverage => Some(percent(
                readings.reached.iter().flatten().filter(is_past).count(),
                readings.reached.len(),
            )),
            Self::Mutation => {
                Some(percent(readings.kills.as_ref()?.iter().filter(is_past).count(), readings.mutants?))
            }
            Self::Success => Some(percent(readings.success().iter().filter(is_past).count(), 1)),
            Self::Cost | Self::Margin => {
                readings.gains.iter().rfind(|(run, _)| *run <= runs).map(|gain| gain.1)
            }
            _ => None,
        }
    }

    pub(crate) fn of(self, readings: &Readings) -> Observation {
        let value = match self {
            Self::Evaluations => return Observation::runs_until(readings.success(), readings),
            Self::Time => match readings.success() {
                Some(run) => Some(readings.clock.seconds_at(run)),
                None => return Observation::Censored(readings.clock.seconds_at(readings.counted_runs)),
            },
            Self::Mcdc => readings.conditions.map(|(proven, all)| percent(proven, all)),
            Self::SuiteMutation => {
                readings.suite_kills.zip(readings.mutants).map(|(dead, all)| percent(dead, all))
            }
            Self::SuiteSize => readings.suite_size.map(|tests| tests as f64),
            Self::Runs => Some(readings.runs as f64),
            Self::Iterations => Some(readings.iterations as f64),
            Self::Seconds => Some(readings.seconds),
            _ => self.after(readings, u64::MAX),
        };
        value.map_or(Observation::Missing, Observation::Exact)
    }
}
