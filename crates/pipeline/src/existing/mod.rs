//! Measures the suite that a project already has, by its own commands, in copies of its folder.

mod copy;
mod setup;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Instant;

use casewright_model::Outcome;
use casewright_report::EXISTING_SUITE;
use casewright_subject::{Error, Marks, Result, Subject};
use rayon::prelude::*;

use crate::mutants::Fate;
use crate::observer::Observer;
use crate::session::Session;
use copy::{Mode, TestCopy};
use setup::Setup;

/// Runs of the unchanged suite in each copy, side by side. A slow suite gets fewer.
const BASELINE_RUNS: usize = 5;
const MIN_BASELINE_RUNS: usize = 2;
const BASELINE_SECONDS: u64 = 10;

/// The shell commands of a project's own suite.
#[derive(Debug, Clone)]
pub struct Commands {
    pub build: String,
    /// It fails if a test does.
    pub test: String,
    /// Where the two may write, besides their copy of the project and their temporary folder.
    pub allowed: Vec<PathBuf>,
}

/// A project's own suite within one run.
pub struct ExistingSuite<'a> {
    commands: &'a Commands,
    jobs: usize,
    interrupted: &'a AtomicBool,
    observer: &'a dyn Observer,
}

/// What the suite does for one unit.
#[derive(Default)]
pub struct Measured {
    pub covered: BTreeSet<Outcome>,
    /// A mutant has none if it was not asked about, or not judged before an interruption.
    pub fates: Vec<Option<Fate>>,
    pub judging_seconds: f64,
}

impl Measured {
    pub fn fate(&self, mutant: usize) -> Option<&Fate> {
        self.fates.get(mutant)?.as_ref()
    }
}

/// Deals out the marks of one board: for each unit those of its mutants, and then those of its outcomes.
fn marks_of(units: &[&dyn Subject], with_coverage: bool) -> Vec<Marks> {
    let mut all = Vec::new();
    let mut total = 0;
    for unit in units {
        let first_mutant = total;
        total += unit.catalog().mutants.len();
        all.push(Marks { first_mutant, first_outcome: with_coverage.then_some(total), total: 0 });
        if with_coverage {
            total += unit.program().sites.len() * 2;
        }
    }
    all.into_iter().map(|marks| Marks { total, ..marks }).collect()
}

impl<'a> ExistingSuite<'a> {
    pub fn new(session: &'a Session, commands: &'a Commands) -> Self {
        Self {
            commands,
            jobs: session.options.jobs,
            interrupted: session.interrupted,
            observer: session.observer,
        }
    }

    fn is_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }

    /// Checks that the suite passes every time, and gives the marks that it set.
    fn baseline(&self, setup: &Setup, copies: &[TestCopy]) -> Result<Vec<bool>> {
        self.observer.stage("running the suite without mutants");
        if let Some(log) = copies[0].failure(Mode::Original)? {
            return Err(setup.why_it_fails(&log));
        }
        let started = Instant::now();
        copies.par_iter().try_for_each(|copy| {
            let is_due =
                |&run: &usize| run < MIN_BASELINE_RUNS || started.elapsed().as_secs() < BASELINE_SECONDS;
            for _ in (0..BASELINE_RUNS).take_while(is_due) {
                if let Some(log) = copy.failure(Mode::Original)? {
                    return Err(copy.flaky(&log));
                }
            }
            Ok(())
        })?;
        Ok(copies[0].marks()?)
    }

    /// `is_asked` is given a unit's index and one of its mutants. A unit that the suite never runs has an error.
    pub fn measure(
        &self,
        units: &[&dyn Subject],
        with_coverage: bool,
        is_asked: &dyn Fn(usize, usize) -> bool,
    ) -> Result<Vec<Result<Measured>>> {
        let started = Instant::now();
        let marks = marks_of(units, with_coverage);
        let setup = Setup::new(self, units, &marks)?;
        let copies = (0..self.jobs)
            .map(|job| TestCopy::new(&setup, job, marks[0].total))
            .collect::<std::io::Result<Vec<_>>>()?;
        let mut is_marked = self.baseline(&setup, &copies)?;
        if with_coverage {
            if let Some(log) = copies[0].failure(Mode::Measuring)? {
                return Err(setup.fails_only_when_changed("the suite fails", &log));
            }
            is_marked = copies[0].marks()?;
        }

        let asked = |(index, (unit, marks)): (usize, (&&dyn Subject, &Marks))| {
            let first = marks.first_mutant;
            (0..unit.catalog().mutants.len()).filter(move |&id| is_asked(index, id)).map(move |id| first + id)
        };
        let (reached, unreached): (Vec<usize>, Vec<usize>) =
            units.iter().zip(&marks).enumerate().flat_map(asked).partition(|&mark| is_marked[mark]);
        let next = AtomicUsize::new(0);
        let take = || {
            let index = next.fetch_add(1, Ordering::Relaxed);
            self.observer.update(&format!(
                "judged {} of {} mutants",
                index.min(reached.len()),
                reached.len()
            ));
            if self.is_interrupted() { None } else { reached.get(index).copied() }
        };
        self.observer.stage(&format!("judging {} mutants", reached.len()));
        let mut fates: Vec<Option<Fate>> = vec![None; is_marked.len()];
        for mark in unreached {
            fates[mark] = Some(Fate::NotReached);
        }
        let judged: Vec<_> = copies.par_iter().map(|copy| copy.judge_all(&take)).collect::<Result<_>>()?;
        for (mark, death) in judged.into_iter().flatten() {
            let kill = |death| Fate::Killed { test: EXISTING_SUITE.into(), death };
            fates[mark] = Some(death.map_or(Fate::Survived, kill));
        }

        let measured = |(unit, marks): (&&dyn Subject, &Marks)| {
            let mutants = marks.first_mutant..marks.first_mutant + unit.catalog().mutants.len();
            let is_covered = |outcome: &Outcome| {
                marks.first_outcome.is_some_and(|first| is_marked[first + outcome.index()])
            };
            let covered: BTreeSet<Outcome> = unit.program().outcomes().filter(is_covered).collect();
            if covered.is_empty() && !is_marked[mutants.clone()].contains(&true) {
                return Err(Error::input(format!(
                    "the test command never runs {}; the build command has to compile it, and the tests have to keep their environment",
                    unit.catalog().file.display()
                )));
            }
            Ok(Measured {
                covered,
                fates: fates[mutants].to_vec(),
                judging_seconds: started.elapsed().as_secs_f64(),
            })
        };
        Ok(units.iter().zip(&marks).map(measured).collect())
    }
}
