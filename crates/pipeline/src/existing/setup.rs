//! The one build of a project with its units' doubles, and the causes of its failures.

use std::ffi::OsStr;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use casewright_exec::{Exit, Replica, Scratch, Shell, ShellConfinement, ShellRun};
use casewright_subject::{Error, Marks, Result, Subject, located};

use super::ExistingSuite;

/// The project, built once with its doubles.
pub struct Setup<'a> {
    pub suite: &'a ExistingSuite<'a>,
    /// Tests never run here, so that it stays fit to be copied.
    pub built: Replica,
    /// The current folder, and the name that the shell has for it.
    origins: Vec<PathBuf>,
    /// Where the user lets the commands write.
    pub allowed: Vec<PathBuf>,
    pub scratch: Scratch,
}

fn copy(origins: &[PathBuf], scratch: &Scratch, name: &str) -> Result<Replica> {
    Replica::new(origins, scratch.path.join(name), std::slice::from_ref(&scratch.path))
        .map_err(|error| Error::input(format!("cannot copy {} to work on it: {error}", origins[0].display())))
}

/// The files that a shell command sends output to, as far as it names them by plain absolute paths.
fn redirection_targets(command: &str) -> Vec<&Path> {
    let targets = command.split('>').skip(1).filter_map(|rest| {
        let rest = rest.trim_start();
        let target = match rest.chars().next()? {
            quote @ ('"' | '\'') => rest[1..].split(quote).next()?,
            _ => rest.split([' ', ';', '&', '|', ')', '<', '\n', '"', '\'']).next()?,
        };
        (target.starts_with('/') && !target.contains(['$', '`', '*', '\\'])).then(|| Path::new(target))
    });
    targets.collect()
}

impl<'a> Setup<'a> {
    pub fn new(suite: &'a ExistingSuite, units: &[&dyn Subject], marks: &[Marks]) -> Result<Self> {
        let here = std::env::current_dir()?.canonicalize()?;
        let is_alias = |path: &PathBuf| {
            *path != here && path.is_absolute() && path.canonicalize().is_ok_and(|path| path == here)
        };
        let origins: Vec<PathBuf> = [here.clone()]
            .into_iter()
            .chain(std::env::var_os("PWD").map(PathBuf::from).filter(is_alias))
            .collect();
        let inside = |unit: &&dyn Subject| match located(&unit.catalog().file).strip_prefix(&here) {
            Ok(path) => Ok(path.to_path_buf()),
            Err(_) => Err(Error::input(format!(
                "{} is outside the current folder, which is what gets copied; run casewright from the project's root",
                unit.catalog().file.display()
            ))),
        };
        let paths = units.iter().map(inside).collect::<Result<Vec<_>>>()?;

        let allow = |path: &PathBuf| {
            let found = path.canonicalize();
            found.map_err(|error| Error::input(format!("--allow-write {}: {error}", path.display())))
        };
        let mut allowed = suite.commands.allowed.iter().map(allow).collect::<Result<Vec<_>>>()?;
        // To send a command's output to a file is to allow that. The shell would make the file too.
        for log in [&suite.commands.build, &suite.commands.test]
            .into_iter()
            .flat_map(|command| redirection_targets(command))
        {
            let is_outside =
                !origins.iter().any(|origin| log.starts_with(origin)) && !log.starts_with("/dev");
            if is_outside && File::options().append(true).create(true).open(log).is_ok() {
                allowed.push(log.canonicalize()?);
            }
        }
        if ShellConfinement::available() == ShellConfinement::None && !allowed.contains(&"/".into()) {
            return Err(Error::input(
                "this kernel has neither namespaces nor Landlock, so a mutant could change any of your files; \
                 on a machine where that does no harm, give --allow-write /",
            ));
        }

        suite.observer.stage("copying the project");
        let scratch = Scratch::new()?;
        let setup = Self { built: copy(&origins, &scratch, "built")?, suite, origins, allowed, scratch };
        // A test that includes a unit is often not declared to depend on it.
        let names: Vec<&OsStr> = paths.iter().filter_map(|path| path.file_name()).collect();
        let meters: Option<Vec<_>> = units.iter().map(|unit| unit.suite_meter()).collect();
        let meters = meters.ok_or_else(|| Error::input("a suite in this language cannot be measured"))?;
        setup.built.touch_mentions(meters[0].includer_extensions(), &names)?;
        for ((meter, path), &marks) in meters.iter().zip(&paths).zip(marks) {
            // A source that is a link may be compiled under either of its names.
            let own = setup.built.root.join(path);
            let target = own.canonicalize()?;
            std::fs::remove_file(&own)?;
            for name in [own, target].iter().filter(|name| name.starts_with(&setup.built.home)) {
                for (path, text) in meter.double(name, marks) {
                    std::fs::write(path, text)?;
                }
            }
        }
        suite.observer.stage("building with all mutants");
        match setup.failure(&setup.built, &suite.commands.build)? {
            None => Ok(setup),
            Some(log) => Err(setup
                .untouched()
                .err()
                .unwrap_or_else(|| setup.fails_only_when_changed("the build command fails", &log))),
        }
    }

    /// Runs a command of the user's. Gives the end of its output if it fails.
    fn failure(&self, replica: &Replica, command: &str) -> Result<Option<String>> {
        let command = &replica.relocate(command.as_ref());
        let temporary = &replica.home.with_extension("temporary");
        std::fs::create_dir_all(temporary)?;
        let writable: Vec<&Path> = self.allowed.iter().chain([&replica.home]).map(PathBuf::as_path).collect();
        let shell = Shell {
            command,
            folder: &replica.root,
            temporary,
            writable: &writable,
            environment: &[],
            limit: Duration::MAX,
            stop: self.suite.interrupted,
        };
        self.verdict(shell.run()?, &replica.root)
    }

    pub fn verdict(&self, run: ShellRun, root: &Path) -> Result<Option<String>> {
        if self.suite.is_interrupted() {
            return Err(Error::Interrupted(
                "interrupted before any mutant was judged, so nothing was written".into(),
            ));
        }
        Ok((run.exit != Exit::Passed)
            .then(|| run.log.replace(&*root.to_string_lossy(), &self.origins[0].to_string_lossy())))
    }

    /// A built copy without any change, which tells whose fault a failure is.
    fn untouched(&self) -> Result<Replica> {
        let replica = copy(&self.origins, &self.scratch, "untouched")?;
        match self.failure(&replica, &self.suite.commands.build)? {
            None => Ok(replica),
            Some(log) => Err(Error::input(format!(
                "the build command fails, in an unchanged copy of the current folder:\n{log}\n{CONFINED}"
            ))),
        }
    }

    pub fn fails_only_when_changed(&self, what: &str, log: &str) -> Error {
        Error::input(format!(
            "{what} only once casewright has rewritten the unit; give the build's own -I and -D flags, with -p or after `--`:\n{log}"
        ))
    }

    /// For a suite whose first run failed.
    pub fn why_it_fails(&self, log: &str) -> Error {
        let twice = |replica: Replica| {
            Ok([
                self.failure(&replica, &self.suite.commands.test)?,
                self.failure(&replica, &self.suite.commands.test)?,
            ])
        };
        match self.untouched().and_then(twice) {
            Err(error) => error,
            Ok([Some(log), Some(_)]) => Error::input(format!(
                "the suite fails without any mutant, so it cannot be scored:\n{log}\n{CONFINED}"
            )),
            Ok([Some(log), None] | [None, Some(log)]) => Error::input(format!("{FLAKY}:\n{log}")),
            Ok([None, None]) => self.fails_only_when_changed("the suite is flaky, or fails", log),
        }
    }
}

const CONFINED: &str = "It can write only to a copy of the project and to its TMPDIR. If it needs another folder, name that with --allow-write.";
pub const FLAKY: &str = "the suite is flaky: without any mutant it passes in some runs and fails in others";
