//! One copy of the built project, in which the suite runs on one mutant after another.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use casewright_exec::{Exit, Shell, ShellRun};
use casewright_model::Death;
use casewright_subject::{BOARD_VARIABLE, Error, Result};

use super::setup::{FLAKY, Setup};

/// A mutant may take so many times as long as the slowest run without one, and this much more.
/// All are in the suite's own time, which a busy machine does not stretch.
const SLOWDOWN: u32 = 5;
const GRACE: Duration = Duration::from_millis(100);
/// After so many mutants the suite has to pass without one, or else a mutant has spoilt the copy.
const MUTANTS_BETWEEN_CHECKS: usize = 16;
/// The words before the marks.
const HEADER_BYTES: usize = 8;

/// What the doubles do in one run of the suite.
#[derive(Clone, Copy)]
pub enum Mode {
    Original,
    Measuring,
    Mutant(usize),
}

/// A copy of the built project, with the board that it shares with its doubles.
pub struct TestCopy<'a> {
    setup: &'a Setup<'a>,
    home: PathBuf,
    root: PathBuf,
    temporary: PathBuf,
    command: OsString,
    board_path: PathBuf,
    board: File,
    slowest_microseconds: AtomicU64,
}

impl<'a> TestCopy<'a> {
    pub fn new(setup: &'a Setup, job: usize, marks: usize) -> io::Result<Self> {
        let [home, temporary, path] =
            ["copy", "temporary", "board"].map(|name| setup.scratch.path.join(format!("{name}-{job}")));
        std::fs::create_dir(&temporary)?;
        let board = File::create_new(&path)?;
        board.set_len((HEADER_BYTES + marks) as u64)?;
        let replica = setup.built.duplicate(home.clone())?;
        let command = replica.relocate(&setup.built.relocate(setup.suite.commands.test.as_ref()));
        let slowest_microseconds = AtomicU64::new(0);
        Ok(Self {
            setup,
            home,
            root: replica.root,
            temporary,
            command,
            board_path: path,
            board,
            slowest_microseconds,
        })
    }

    fn renew(&self) -> io::Result<()> {
        std::fs::remove_dir_all(&self.home)?;
        std::fs::remove_dir_all(&self.temporary)?;
        std::fs::create_dir(&self.temporary)?;
        self.setup.built.duplicate(self.home.clone()).map(drop)
    }

    fn with_shell(
        &self,
        mode: Mode,
        limit: Duration,
        run: impl Fn(&Shell) -> io::Result<ShellRun>,
    ) -> io::Result<ShellRun> {
        let words: [u32; 2] = match mode {
            Mode::Original => [0, 0],
            Mode::Measuring => [0, 1],
            Mode::Mutant(mark) => [mark as u32 + 1, 0],
        };
        self.board.write_all_at(words.map(u32::to_ne_bytes).as_flattened(), 0)?;
        let environment = &[(BOARD_VARIABLE, self.board_path.as_path())];
        let own = [self.home.as_path(), &self.board_path];
        let writable: Vec<&Path> = self.setup.allowed.iter().map(PathBuf::as_path).chain(own).collect();
        run(&Shell {
            command: &self.command,
            folder: &self.root,
            temporary: &self.temporary,
            writable: &writable,
            environment,
            limit,
            stop: self.setup.suite.interrupted,
        })
    }

    /// Everything that any run without a mutant has marked.
    pub fn marks(&self) -> io::Result<Vec<bool>> {
        Ok(std::fs::read(&self.board_path)?[HEADER_BYTES..].iter().map(|&mark| mark != 0).collect())
    }

    fn limit(&self) -> Duration {
        Duration::from_micros(self.slowest_microseconds.load(Ordering::Relaxed)) * SLOWDOWN + GRACE
    }

    /// Runs the suite with no mutant on. Gives the end of its output if it fails.
    pub fn failure(&self, mode: Mode) -> Result<Option<String>> {
        let run = self.with_shell(mode, Duration::MAX, |shell| shell.run())?;
        self.slowest_microseconds.fetch_max(run.own_time.as_micros() as u64, Ordering::Relaxed);
        self.setup.verdict(run, &self.root)
    }

    pub fn flaky(&self, log: &str) -> Error {
        let advice =
            if self.setup.suite.jobs > 1 { "; if its runs cannot share a machine, use -j 1" } else { "" };
        Error::input(format!("{FLAKY}{advice}:\n{log}"))
    }

    fn judge(&self, mutant: usize) -> io::Result<Option<Death>> {
        let run = |limit| self.with_shell(Mode::Mutant(mutant), limit, |shell| shell.run_silently());
        let mut exit = run(self.limit())?.exit;
        // One slow run may be chance, so a timeout is believed only if it repeats with more time.
        if exit == Exit::Stopped {
            exit = run(self.limit() * 2)?.exit;
        }
        Ok(match exit {
            Exit::Passed => None,
            Exit::Failed => Some(Death::Check),
            Exit::Crashed => Some(Death::Crash),
            Exit::Stopped => Some(Death::Timeout),
        })
    }

    /// Judges mutants until `take` has no more. An interruption costs the verdicts that were not yet checked.
    pub fn judge_all(&self, take: &dyn Fn() -> Option<usize>) -> Result<Vec<(usize, Option<Death>)>> {
        let mut all = Vec::new();
        loop {
            let judge = |mutant| Ok((mutant, self.judge(mutant)?));
            let mut batch = std::iter::from_fn(take)
                .take(MUTANTS_BETWEEN_CHECKS)
                .map(judge)
                .collect::<io::Result<Vec<_>>>()?;
            let passes = || self.with_shell(Mode::Original, self.limit() * SLOWDOWN, |shell| shell.run());
            if !batch.is_empty() && passes()?.exit != Exit::Passed && !self.setup.suite.is_interrupted() {
                for (mutant, death) in &mut batch {
                    self.renew()?;
                    if let ShellRun { exit: Exit::Failed | Exit::Crashed, log, .. } = passes()? {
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
