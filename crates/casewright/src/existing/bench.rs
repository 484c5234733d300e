//! One copy of the built project, in which the suite runs on one mutant after another.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use casewright_exec::{Exit, Replica, Shell};
use casewright_lang_c::BOARD_VARIABLE;
use casewright_model::Death;

use super::setup::{FLAKY, Setup};
use crate::exit::Failure;

/// A mutant may take so many times as long as the slowest run without one, and this much more.
const SLOWDOWN: u32 = 5;
const GRACE: Duration = Duration::from_millis(100);
/// After so many mutants the suite has to pass without one, or else a mutant has spoilt the copy.
const MUTANTS_BETWEEN_CHECKS: usize = 16;
/// The words before the marks.
const HEADER_BYTES: usize = 8;

#[derive(Clone, Copy)]
pub enum Mode {
    Original,
    Measuring,
    Mutant(usize),
}

pub struct Bench<'a> {
    setup: &'a Setup<'a>,
    root: PathBuf,
    command: OsString,
    board: (PathBuf, File),
    /// In microseconds.
    slowest: AtomicU64,
}

impl<'a> Bench<'a> {
    pub fn new(setup: &'a Setup, job: usize, marks: usize) -> io::Result<Self> {
        let [root, path] = ["copy", "board"].map(|name| setup.scratch.path.join(format!("{name}-{job}")));
        let board = File::create_new(&path)?;
        board.set_len((HEADER_BYTES + marks) as u64)?;
        let replica = Replica::new(std::slice::from_ref(&setup.built.root), root.clone(), &[])?;
        let command = replica.relocate(&setup.built.relocate(setup.suite.test.as_ref()));
        Ok(Self { setup, root, command, board: (path, board), slowest: AtomicU64::new(0) })
    }

    fn renew(&self) -> io::Result<()> {
        std::fs::remove_dir_all(&self.root)?;
        Replica::new(std::slice::from_ref(&self.setup.built.root), self.root.clone(), &[]).map(drop)
    }

    fn with_shell<T>(
        &self,
        mode: Mode,
        limit: Duration,
        run: impl Fn(&Shell) -> io::Result<T>,
    ) -> io::Result<T> {
        let words: [u32; 2] = match mode {
            Mode::Original => [0, 0],
            Mode::Measuring => [0, 1],
            Mode::Mutant(mark) => [mark as u32 + 1, 0],
        };
        self.board.1.write_all_at(words.map(u32::to_ne_bytes).as_flattened(), 0)?;
        let environment = &[(BOARD_VARIABLE, self.board.0.as_path())];
        run(&Shell {
            command: &self.command,
            folder: &self.root,
            environment,
            limit,
            stop: self.setup.suite.interrupted,
        })
    }

    /// Everything that any run without a mutant has marked.
    pub fn marks(&self) -> io::Result<Vec<bool>> {
        Ok(std::fs::read(&self.board.0)?[HEADER_BYTES..].iter().map(|&mark| mark != 0).collect())
    }

    fn limit(&self) -> Duration {
        Duration::from_micros(self.slowest.load(Ordering::Relaxed)) * SLOWDOWN + GRACE
    }

    /// Runs the suite with no mutant on. Gives the end of its output if it fails.
    pub fn failure(&self, mode: Mode) -> Result<Option<String>, Failure> {
        let started = Instant::now();
        let ending = self.with_shell(mode, Duration::MAX, |shell| shell.run())?;
        self.slowest.fetch_max(started.elapsed().as_micros() as u64, Ordering::Relaxed);
        self.setup.verdict(ending, &self.root)
    }

    pub fn flaky(&self, log: &str) -> Failure {
        let advice =
            if self.setup.suite.jobs > 1 { "; if its runs cannot share a machine, use -j 1" } else { "" };
        Failure::input(format!("{FLAKY}{advice}:\n{log}"))
    }

    fn judge(&self, mutant: usize) -> io::Result<Option<Death>> {
        let run = |limit| self.with_shell(Mode::Mutant(mutant), limit, |shell| shell.run_silently());
        let (limit, mut exit) = (self.limit(), run(self.limit())?);
        if exit == Exit::Stopped {
            // The machine may have become busy.
            let started = Instant::now();
            self.with_shell(Mode::Original, limit * SLOWDOWN, |shell| shell.run_silently())?;
            if started.elapsed() * 2 > limit {
                exit = run(started.elapsed() * SLOWDOWN)?;
            }
        }
        Ok(match exit {
            Exit::Passed => None,
            Exit::Failed => Some(Death::Check),
            Exit::Crashed => Some(Death::Crash),
            Exit::Stopped => Some(Death::Timeout),
        })
    }

    /// Judges mutants until `take` has no more. An interruption costs the verdicts that were not yet checked.
    pub fn judge_all(
        &self,
        take: &dyn Fn() -> Option<usize>,
    ) -> Result<Vec<(usize, Option<Death>)>, Failure> {
        let mut all = Vec::new();
        loop {
            let judge = |mutant| Ok((mutant, self.judge(mutant)?));
            let mut batch = std::iter::from_fn(take)
                .take(MUTANTS_BETWEEN_CHECKS)
                .map(judge)
                .collect::<io::Result<Vec<_>>>()?;
            let passes = || self.with_shell(Mode::Original, self.limit() * SLOWDOWN, |shell| shell.run());
            if !batch.is_empty() && passes()?.0 != Exit::Passed && !self.setup.suite.is_interrupted() {
                for (mutant, death) in &mut batch {
                    self.renew()?;
                    if let (Exit::Failed | Exit::Crashed, log) = passes()? {
                        return Err(self.flaky(&log));
                    }
                    *death = self.judge(*mutant)?;
                }
                self.renew()?;
            }
            if batch.is_empty() || self.setup.suite.is_interrupted() {
                return Ok(all);
            }
            all.append(&mut batch);
        }
    }
}
