//! Runs each test of a suite that was built for the target, and tells how it differs from the host.

use std::path::Path;
use std::time::Duration;

use casewright_subject::{Error, Result};

use super::command::{RunCommand, START_LIMIT, TargetRun};
use super::{Difference, FailedCheck};
use crate::verify::runs::{TestResult, lines_named, verdicts_in};
use crate::write::SuiteText;

/// A run may take so many times as long as one without tests, and the grace on top of that.
const SLOWDOWN: u32 = 3;
const GRACE: Duration = Duration::from_secs(5);

/// A name that no test of this suite has, and that has room for each of theirs.
pub fn vacant_name(suite: &SuiteText) -> String {
    let longest = suite.tests.iter().map(|test| test.name.len()).max().unwrap_or(0);
    format!("casewright_runs_no_test{}", "_".repeat(longest))
}

/// How a program is told to run only one test.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Selection {
    /// By its argument.
    Argument,
    /// By the name that it was built with, which is [`vacant_name`]. Start-up code need not pass arguments, and
    /// to write another name into a copy of the program is far quicker than to build it again.
    BuiltIn,
}

/// A suite that was built for the target.
pub struct TargetSuite<'a> {
    pub command: RunCommand<'a>,
    pub suite: &'a SuiteText,
    pub source: &'a Path,
    pub program: &'a Path,
    pub selection: Selection,
}

impl TargetSuite<'_> {
    fn copy_that_runs(&self, test: &str, copy: &Path) -> Result<()> {
        let vacant = vacant_name(self.suite);
        let mut bytes = std::fs::read(self.program)?;
        let places: Vec<usize> = memchr::memmem::find_iter(&bytes, &vacant).collect();
        if places.is_empty() {
            return Err(Error::input(
                "the program for the target lacks the suite's `main`; check that --target-link gives an ELF file \
                 whose start-up code calls it",
            ));
        }
        for place in places {
            bytes[place..place + vacant.len()].fill(0);
            bytes[place..place + test.len()].copy_from_slice(test.as_bytes());
        }
        // The copy brings the permissions along.
        std::fs::copy(self.program, copy)?;
        Ok(std::fs::write(copy, bytes)?)
    }

    /// Runs the test of this name, or else the program as it was built.
    fn run(&self, test: Option<&str>, limit: Duration) -> Result<TargetRun> {
        let folder = tempfile::Builder::new().prefix("run-").tempdir_in(self.source.with_file_name(""))?;
        match test {
            Some(test) if self.selection == Selection::BuiltIn => {
                let copy = folder.path().join("suite.elf");
                self.copy_that_runs(test, &copy)?;
                self.command.run(&copy, None, folder.path(), limit)
            }
            _ => self.command.run(self.program, test, folder.path(), limit),
        }
    }

    /// Proves that the command works. Gives the time that a run with tests may take.
    pub fn time_limit(&self) -> Result<Duration> {
        let run = self.run(Some(&vacant_name(self.suite)), START_LIMIT)?;
        self.command.check(&run)?;
        Ok(run.own_time * SLOWDOWN + GRACE)
    }

    /// What the suite says if the target has other uses for the addresses of the registers. Each test maps them all.
    pub fn unmapped_registers(&self, limit: Duration) -> Result<Option<String>> {
        let Some(first) = self.suite.tests.first() else { return Ok(None) };
        let run = self.run(Some(&first.name), limit)?;
        Ok(run.output.lines().find(|line| line.starts_with("cannot map the registers")).map(String::from))
    }

    /// The tests that pass in one run of the whole program.
    pub fn passing_together(&self, limit: Duration) -> Result<Vec<usize>> {
        let run = self.run(None, limit)?;
        let verdicts = verdicts_in(&run.output);
        let has_passed =
            |&index: &usize| verdicts.get(&*self.suite.tests[index].name) == Some(&TestResult::Passed);
        Ok((0..self.suite.tests.len()).filter(has_passed).collect())
    }

    /// Gives a test a run of its own, and tells how it differs if it does not pass.
    pub fn difference(&self, index: usize, limit: Duration) -> Result<Option<Difference>> {
        let test = &self.suite.tests[index];
        let run = self.run(Some(&test.name), limit)?;
        let messages = lines_named(run.output.lines(), self.source);
        let failed = messages.range(test.lines.clone()).map(|(line, message)| FailedCheck {
            check: test.check_lines.iter().find(|own| own.line == *line).map(|own| own.check),
            message: message.clone(),
        });
        let failed: Vec<FailedCheck> = failed.collect();
        Ok(match verdicts_in(&run.output).get(&*test.name) {
            Some(TestResult::Passed) => None,
            Some(_) if !failed.is_empty() && !run.output.contains("ended with signal") => {
                Some(Difference::Checks(failed))
            }
            Some(_) => Some(Difference::Whole("crashes or runs out of time".into())),
            None => Some(Difference::Whole(run.ending().into())),
        })
    }
}
