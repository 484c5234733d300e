//! Measures the suite that a project already has, by its own commands, in copies of its folder.

mod bench;
mod setup;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Instant;

use casewright_lang_c::{Analysis, Marks, parallel_map};
use casewright_model::Outcome;
use casewright_report::{EXISTING_SUITE, Status};

use crate::exit::Failure;
use crate::mutants::Verdict;
use crate::progress::Progress;
use bench::{Bench, Mode};
use setup::Setup;

/// Runs of the unchanged suite in each copy, side by side. A slow suite gets fewer.
const BASELINE_RUNS: usize = 5;
const MIN_BASELINE_RUNS: usize = 2;
const BASELINE_SECONDS: u64 = 10;

pub struct ExistingSuite<'a> {
    pub build: &'a str,
    pub test: &'a str,
    /// Where the two commands may write, besides their copy and their temporary folder.
    pub allowed: &'a [PathBuf],
    pub jobs: usize,
    pub interrupted: &'a AtomicBool,
    pub progress: &'a Progress,
}

/// What the suite does for one unit.
#[derive(Default)]
pub struct Measured {
    pub covered: BTreeSet<Outcome>,
    /// None for a mutant that was not asked about, or not judged before an interruption.
    pub verdicts: Vec<Option<Verdict>>,
    pub judging_seconds: f64,
}

impl Measured {
    pub fn status(&self, mutant: usize) -> Option<Status> {
        Some(self.verdicts.get(mutant)?.as_ref()?.0)
    }
}

fn marks_of(units: &[&Analysis], with_coverage: bool) -> Vec<Marks> {
    let outcomes = |unit: &Analysis| if with_coverage { unit.program.sites.len() * 2 } else { 0 };
    let (total, mut next) = (units.iter().map(|unit| unit.mutants.len() + outcomes(unit)).sum(), 0);
    let place = |unit: &&Analysis| {
        let marks = Marks {
            first_mutant: next,
            first_outcome: with_coverage.then_some(next + unit.mutants.len()),
            total,
        };
        next += unit.mutants.len() + outcomes(unit);
        marks
    };
    units.iter().map(place).collect()
}

impl ExistingSuite<'_> {
    fn is_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }

    /// Checks that the suite passes every time, and gives the marks that it set.
    fn baseline(&self, setup: &Setup, benches: &[Bench]) -> Result<Vec<bool>, Failure> {
        self.progress.stage("running the suite without mutants");
        if let Some(log) = benches[0].failure(Mode::Original)? {
            return Err(setup.why_it_fails(&log));
        }
        let started = Instant::now();
        let repeat = |_, bench: &Bench| -> Result<(), Failure> {
            for _ in (0..BASELINE_RUNS)
                .take_while(|&run| run < MIN_BASELINE_RUNS || started.elapsed().as_secs() < BASELINE_SECONDS)
            {
                bench.failure(Mode::Original)?.map_or(Ok(()), |log| Err(bench.flaky(&log)))?;
            }
            Ok(())
        };
        parallel_map(benches, benches.len(), repeat).into_iter().collect::<Result<(), _>>()?;
        Ok(benches[0].marks()?)
    }

    /// `is_asked` is given a unit's index and one of its mutants. A unit that the suite never runs has an error.
    pub fn measure(
        &self,
        units: &[&Analysis],
        with_coverage: bool,
        is_asked: &dyn Fn(usize, usize) -> bool,
    ) -> Result<Vec<Result<Measured, Failure>>, Failure> {
        let (started, marks) = (Instant::now(), marks_of(units, with_coverage));
        let setup = Setup::new(self, units, &marks)?;
        let benches = (0..self.jobs)
            .map(|job| Bench::new(&setup, job, marks[0].total))
            .collect::<Result<Vec<_>, _>>()?;
        let mut is_marked = self.baseline(&setup, &benches)?;
        if with_coverage {
            if let Some(log) = benches[0].failure(Mode::Measuring)? {
                return Err(setup.fails_only_when_changed("the suite fails", &log));
            }
            is_marked = benches[0].marks()?;
        }

        let asked = |(index, (unit, marks)): (usize, (&&Analysis, &Marks))| {
            let first = marks.first_mutant;
            (0..unit.mutants.len()).filter(move |&id| is_asked(index, id)).map(move |id| first + id)
        };
        let (reached, unreached): (Vec<usize>, Vec<usize>) =
            units.iter().zip(&marks).enumerate().flat_map(asked).partition(|&mark| is_marked[mark]);
        let next = AtomicUsize::new(0);
        let take = || {
            let index = next.fetch_add(1, Ordering::Relaxed);
            self.progress.update(&format!(
                "judged {} of {} mutants",
                index.min(reached.len()),
                reached.len()
            ));
            reached.get(index).copied().filter(|_| !self.is_interrupted())
        };
        self.progress.stage(&format!("judging {} mutants", reached.len()));
        let mut verdicts: Vec<Option<Verdict>> = vec![None; is_marked.len()];
        unreached.into_iter().for_each(|mark| verdicts[mark] = Some((Status::NotReached, None)));
        for judged in parallel_map(&benches, self.jobs, |_, bench| bench.judge_all(&take)) {
            for (mark, death) in judged? {
                let status = if death.is_some() { Status::Killed } else { Status::Survived };
                verdicts[mark] = Some((status, death.map(|death| (EXISTING_SUITE.into(), death))));
            }
        }

        let measured = |(unit, marks): (&&Analysis, &Marks)| {
            let mutants = marks.first_mutant..marks.first_mutant + unit.mutants.len();
            let is_covered = |outcome: &Outcome| {
                marks.first_outcome.is_some_and(|first| is_marked[first + outcome.index()])
            };
            let covered: BTreeSet<Outcome> = unit.program.outcomes().filter(is_covered).collect();
            if covered.is_empty() && !is_marked[mutants.clone()].contains(&true) {
                return Err(Failure::input(format!(
                    "the test command never runs {}; the build command has to compile it, and the tests have to keep their environment",
                    unit.unit.path.display()
                )));
            }
            Ok(Measured {
                covered,
                verdicts: verdicts[mutants].to_vec(),
                judging_seconds: started.elapsed().as_secs_f64(),
            })
        };
        Ok(units.iter().zip(&marks).map(measured).collect())
    }
}
