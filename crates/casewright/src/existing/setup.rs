//! The one build of a project with its units' doubles, and the causes of its failures.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use casewright_exec::{Exit, Replica, Scratch, Shell};
use casewright_lang_c::{Analysis, INCLUDER_EXTENSIONS, Marks};

use super::ExistingSuite;
use crate::exit::Failure;

pub struct Setup<'a> {
    pub suite: &'a ExistingSuite<'a>,
    /// Tests never run here, so that it stays fit to be copied.
    pub built: Replica,
    /// The current folder, and the name that the shell has for it.
    origins: Vec<PathBuf>,
    pub scratch: Scratch,
}

fn copy(origins: &[PathBuf], scratch: &Scratch, name: &str) -> Result<Replica, Failure> {
    Replica::new(origins, scratch.path.join(name), std::slice::from_ref(&scratch.path)).map_err(|error| {
        Failure::input(format!("cannot copy {} to work on it: {error}", origins[0].display()))
    })
}

impl<'a> Setup<'a> {
    pub fn new(suite: &'a ExistingSuite, units: &[&Analysis], marks: &[Marks]) -> Result<Self, Failure> {
        let here = std::env::current_dir()?.canonicalize()?;
        let is_alias = |path: &PathBuf| {
            *path != here && path.is_absolute() && path.canonicalize().is_ok_and(|path| path == here)
        };
        let origins: Vec<PathBuf> = [here.clone()]
            .into_iter()
            .chain(std::env::var_os("PWD").map(PathBuf::from).filter(is_alias))
            .collect();
        let inside = |unit: &&Analysis| match unit.unit.path.canonicalize()?.strip_prefix(&here) {
            Ok(path) => Ok(path.to_path_buf()),
            Err(_) => Err(Failure::input(format!(
                "{} is outside the current folder, which is what gets copied; run casewright from the project's root",
                unit.unit.path.display()
            ))),
        };
        let paths = units.iter().map(inside).collect::<Result<Vec<_>, _>>()?;

        suite.progress.stage("copying the project");
        let scratch = Scratch::new()?;
        let setup = Self { built: copy(&origins, &scratch, "built")?, suite, origins, scratch };
        // A test that includes a unit is often not declared to depend on it.
        let names: Vec<&OsStr> = paths.iter().filter_map(|path| path.file_name()).collect();
        setup.built.touch_mentions(&INCLUDER_EXTENSIONS, &names)?;
        for ((unit, path), &marks) in units.iter().zip(&paths).zip(marks) {
            unit.double(&setup.built.root.join(path), marks)
                .into_iter()
                .try_for_each(|(path, text)| std::fs::write(path, text))?;
        }
        suite.progress.stage("building with all mutants");
        match setup.failure(&setup.built, suite.build)? {
            None => Ok(setup),
            Some(log) => Err(setup
                .untouched()
                .err()
                .unwrap_or_else(|| setup.fails_only_when_changed("the build command fails", &log))),
        }
    }

    /// Runs a command of the user's. Gives the end of its output if it fails.
    fn failure(&self, replica: &Replica, command: &str) -> Result<Option<String>, Failure> {
        let command = &replica.relocate(command.as_ref());
        let shell = Shell {
            command,
            folder: &replica.root,
            environment: &[],
            limit: Duration::MAX,
            stop: self.suite.interrupted,
        };
        self.verdict(shell.run()?, &replica.root)
    }

    pub fn verdict(&self, (exit, log): (Exit, String), root: &Path) -> Result<Option<String>, Failure> {
        if self.suite.is_interrupted() {
            return Err(Failure::input("interrupted before any mutant was judged, so nothing was written"));
        }
        Ok((exit != Exit::Passed)
            .then(|| log.replace(&*root.to_string_lossy(), &self.origins[0].to_string_lossy())))
    }

    /// A built copy without any change, which tells whose fault a failure is.
    fn untouched(&self) -> Result<Replica, Failure> {
        let replica = copy(&self.origins, &self.scratch, "untouched")?;
        match self.failure(&replica, self.suite.build)? {
            None => Ok(replica),
            Some(log) => Err(Failure::input(format!(
                "the build command fails, in an unchanged copy of the current folder:\n{log}"
            ))),
        }
    }

    pub fn fails_only_when_changed(&self, what: &str, log: &str) -> Failure {
        Failure::input(format!(
            "{what} only once casewright has rewritten the unit; give the build's own -I and -D flags, with -p or after `--`:\n{log}"
        ))
    }

    /// For a suite whose first run failed.
    pub fn why_it_fails(&self, log: &str) -> Failure {
        let twice = |replica: Replica| {
            Ok([self.failure(&replica, self.suite.test)?, self.failure(&replica, self.suite.test)?])
        };
        match self.untouched().and_then(twice) {
            Err(failure) => failure,
            Ok([Some(log), Some(_)]) => {
                Failure::input(format!("the suite fails without any mutant, so it cannot be scored:\n{log}"))
            }
            Ok([Some(log), None] | [None, Some(log)]) => Failure::input(format!("{FLAKY}:\n{log}")),
            Ok([None, None]) => self.fails_only_when_changed("the suite is flaky, or fails", log),
        }
    }
}

pub const FLAKY: &str = "the suite is flaky: without any mutant it passes in some runs and fails in others";
