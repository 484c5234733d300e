//! Builds what was written from the untouched source, runs it, and keeps only what holds everywhere.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use casewright_engine::{Finding, SuiteTest};
use casewright_model::FaultKind;

use crate::analysis::Analysis;
use crate::build::{BuiltWorker, LINKED_HIGH, is_portable};
use crate::error::{Error, Result};
use crate::locate::Place;
use crate::parallel;
use crate::toolchain::{Toolchain, excerpt, run, run_for};
use crate::write::{Framework, SuiteText, Writer};

const MAX_ROUNDS: usize = 6;
/// Address randomisation shows in some runs only.
const RERUNS: usize = 20;
const RERUN_TIME: Duration = Duration::from_secs(10);
const SUITE_TIME_LIMIT: Duration = Duration::from_secs(120);
/// A reproducer of a hang has to outlast this, in an unoptimised build.
const HANG_TIME: Duration = Duration::from_millis(700);

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Build {
    /// clang with ASan and UBSan, and a pattern in fresh memory.
    Sanitized,
    /// clang at `-O0`, with another pattern on the heap.
    Unoptimised,
    /// The user's `cc` at `-O2`.
    Optimised,
    /// The user's `cc` at `-O0`.
    Plain,
}

impl Build {
    fn name(self) -> &'static str {
        match self {
            Self::Sanitized => "clang with sanitizers",
            Self::Unoptimised => "clang without optimisation",
            Self::Optimised => "cc with optimisation",
            Self::Plain => "cc without optimisation",
        }
    }
}

/// The program, or the compiler's messages.
type Built = std::result::Result<PathBuf, String>;

pub struct Verifier<'a> {
    pub toolchain: &'a Toolchain,
    pub analysis: &'a Analysis,
    pub worker: &'a BuiltWorker,
    pub writer: &'a Writer<'a>,
    pub jobs: usize,
}

/// What did not hold: tests by index, and checks by test and index.
#[derive(Default)]
pub(crate) struct Failures {
    /// Each with a sentence that says how it failed.
    pub tests: BTreeMap<usize, String>,
    checks: BTreeSet<(usize, usize)>,
    /// Those of `tests` that did not compile.
    pub unbuilt: BTreeSet<usize>,
    /// What failed checks printed, by their lines.
    pub messages: BTreeMap<usize, String>,
}

impl Failures {
    fn add_test(&mut self, suite: &SuiteText, index: usize, how: &str, build: Build) {
        self.tests.insert(index, format!("{} {how} under {}", suite.tests[index].name, build.name()));
    }
}

/// What a compiler's or a check's messages say of each line of `file`.
fn lines_named<'a>(messages: impl Iterator<Item = &'a str>, file: &Path) -> BTreeMap<usize, String> {
    let prefix = format!("{}:", file.display());
    let read = |message: &str| {
        let (line, rest) = message.split_once(&prefix)?.1.split_once(':')?;
        Some((line.parse().ok()?, rest.trim().into()))
    };
    messages.filter_map(read).collect()
}

impl Verifier<'_> {
    pub(crate) fn plain_objects(&self) -> Result<Vec<PathBuf>> {
        let toolchain = self.toolchain;
        let compile = |_, linked: &crate::analysis::Linked| {
            linked.object(toolchain, &toolchain.cc, &toolchain.cc_version, &["-O2", "-fPIE"], ".o")
        };
        parallel::map(&self.analysis.links, self.jobs, compile).into_iter().collect()
    }

    fn build(&self, build: Build, source: &Path, plain_objects: &[PathBuf]) -> Result<Built> {
        self.build_with(build, &[], source, plain_objects)
    }

    pub(crate) fn build_with(
        &self,
        build: Build,
        more_flags: &[String],
        source: &Path,
        plain_objects: &[PathBuf],
    ) -> Result<Built> {
        let uses_cc = matches!(build, Build::Optimised | Build::Plain);
        let (toolchain, flags) = (self.toolchain, &self.analysis.unit.flags);
        let program = source.with_extension(format!("{}.out", build as u8));
        let mut command = Command::new(if uses_cc { &toolchain.cc } else { &toolchain.clang });
        match build {
            Build::Sanitized => command.args(self.analysis.sanitizers()).args([
                "-no-pie",
                LINKED_HIGH,
                "-ftrivial-auto-var-init=pattern",
            ]),
            Build::Unoptimised | Build::Plain => command.arg("-O0"),
            Build::Optimised => command.args(self.analysis.optimisation()),
        };
        let lenient =
            crate::source::LENIENT.iter().map(OsString::from).filter(|flag| !uses_cc || is_portable(flag));
        let objects = if build == Build::Sanitized { &self.worker.linked_objects } else { plain_objects };
        let output = run(command
            .args(lenient)
            .args(more_flags)
            .args(&flags.compile)
            .arg(source)
            .args(objects)
            .args(toolchain.guard(&self.analysis.work)?)
            .args(&flags.link)
            .args(["-lm", "-o"])
            .arg(&program))?;
        Ok(if output.success() { Ok(program) } else { Err(output.stderr) })
    }

    pub(crate) fn command(&self, program: &Path, build: Build, leaks: bool) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.worker.program.scratch);
        command.env(
            "ASAN_OPTIONS",
            format!("detect_leaks={}:symbolize=0:max_malloc_fill_size=1048576", u8::from(leaks)),
        );
        command.env("MALLOC_PERTURB_", if build == Build::Unoptimised { "77" } else { "0" });
        command
    }

    /// Runs every test, going on after one that ends the program.
    fn run_all(
        &self,
        program: &Path,
        build: Build,
        source: &Path,
        suite: &SuiteText,
        failures: &mut Failures,
    ) -> Result<()> {
        let mut pending: Vec<usize> =
            (0..suite.tests.len()).filter(|index| !failures.tests.contains_key(index)).collect();
        pending.sort_by_key(|&index| suite.tests[index].lines.start);
        while !pending.is_empty() {
            let mut command = self.command(program, build, false);
            let output = run_for(
                command.args(pending.iter().map(|&index| &suite.tests[index].name)),
                SUITE_TIME_LIMIT,
            )?;
            if output.success() && output.stdout.ends_with(&format!("{} tests, 0 failed\n", pending.len())) {
                break;
            }
            let failed_lines = lines_named(output.stdout.lines(), source);
            let verdicts: BTreeSet<(&str, &str)> = output
                .stdout
                .lines()
                .filter_map(|line| {
                    let (before, name) = line.rsplit_once(' ')?;
                    ["ok  ", "FAIL"]
                        .into_iter()
                        .find(|verdict| before.ends_with(verdict))
                        .map(|verdict| (verdict, name))
                })
                .collect();
            let mut unreported = Vec::new();
            for index in pending {
                let test = &suite.tests[index];
                let failed: Vec<_> = test
                    .check_lines
                    .iter()
                    .filter(|(line, _)| failed_lines.contains_key(line))
                    .map(|(_, check)| (index, *check))
                    .collect();
                if verdicts.contains(&("FAIL", &test.name)) {
                    if failed.is_empty() {
                        failures.add_test(suite, index, "failed", build);
                    }
                    failures.checks.extend(failed);
                } else if !verdicts.contains(&("ok  ", &test.name)) {
                    unreported.push(index);
                }
            }
            failures.messages.extend(failed_lines);
            if let Some(&culprit) = unreported.first() {
                let how = output.status.map_or("did not end".into(), |status| format!("ended with {status}"));
                failures.add_test(suite, culprit, &how, build);
            }
            pending = unreported.into_iter().skip(1).collect();
        }
        Ok(())
    }

    fn try_build(
        &self,
        build: Build,
        source: &Path,
        suite: &SuiteText,
        objects: &[PathBuf],
    ) -> Result<Failures> {
        let mut failures = Failures::default();
        match self.build(build, source, objects)? {
            Ok(program) => {
                let started = Instant::now();
                for _ in (0..if build == Build::Optimised { RERUNS } else { 1 })
                    .take_while(|_| started.elapsed() < RERUN_TIME)
                {
                    self.run_all(&program, build, source, suite, &mut failures)?;
                }
            }
            Err(messages) => {
                let lines = lines_named(
                    messages
                        .lines()
                        .filter(|line| line.contains("error") || line.contains("in expansion of")),
                    source,
                );
                for (index, test) in suite.tests.iter().enumerate() {
                    if lines.keys().any(|line| test.lines.contains(line)) {
                        failures.add_test(suite, index, "did not compile", build);
                        failures.unbuilt.insert(index);
                    }
                }
                if failures.tests.is_empty() {
                    return Err(Error::Tool(format!(
                        "the suite for {} does not build:\n{}",
                        self.analysis.unit.path.display(),
                        excerpt(&messages)
                    )));
                }
            }
        }
        Ok(failures)
    }

    /// What fails in any of the three builds.
    pub(crate) fn try_everywhere(
        &self,
        source: &Path,
        suite: &SuiteText,
        objects: &[PathBuf],
    ) -> Result<Failures> {
        std::fs::write(source, &suite.text)?;
        let (builds, mut all) =
            ([Build::Sanitized, Build::Optimised, Build::Unoptimised], Failures::default());
        for failures in
            parallel::map(&builds, self.jobs, |_, &build| self.try_build(build, source, suite, objects))
        {
            let failures = failures?;
            all.tests.extend(failures.tests);
            all.checks.extend(failures.checks);
            all.unbuilt.extend(failures.unbuilt);
            all.messages.extend(failures.messages);
        }
        Ok(all)
    }

    /// Removes the checks and tests that fail in any build. Gives how each test that went had failed.
    pub fn verify(&self, tests: &mut Vec<SuiteTest>) -> Result<Vec<String>> {
        let (source, objects) = (self.analysis.work.join("suite.c"), self.plain_objects()?);
        let mut dropped = Vec::new();
        for _ in 0..MAX_ROUNDS {
            let suite = self.writer.suite(tests, Framework::Plain, &source)?;
            let all = self.try_everywhere(&source, &suite, &objects)?;
            if all.tests.is_empty() && all.checks.is_empty() {
                return Ok(dropped);
            }
            // A check that varies is of a kind that varies, even where this round was lucky.
            let kind_of = |test: &SuiteTest, check: &casewright_engine::Check| {
                (test.test.steps[check.position].operation, check.observable)
            };
            let kinds: Vec<_> = all
                .checks
                .iter()
                .map(|&(test, check)| kind_of(&tests[test], &tests[test].checks[check]))
                .collect();
            for (index, test) in tests.iter_mut().enumerate().filter(|(_, test)| test.wording.is_none()) {
                let checks = std::mem::take(&mut test.checks).into_iter().enumerate();
                let is_steady = |(number, check): &(usize, _)| {
                    !all.checks.contains(&(index, *number))
                        && kinds.iter().filter(|&&kind| kind == kind_of(test, check)).count() < 3
                };
                test.checks = checks.filter(is_steady).map(|(_, check)| check).collect();
            }
            let mut index = 0..;
            tests.retain(|_| index.next().is_some_and(|index| !all.tests.contains_key(&index)));
            dropped.extend(all.tests.into_values());
        }
        Err(Error::Tool(format!(
            "the tests for {} keep failing in new ways; its behaviour varies from run to run",
            self.analysis.unit.path.display()
        )))
    }

    /// Keeps the findings whose reproducers fail when they are built from the untouched source.
    pub fn confirm(
        &self,
        findings: Vec<Finding<Place>>,
        warn: &mut dyn FnMut(String),
    ) -> Result<Vec<Finding<Place>>> {
        let (hangs, others): (Vec<_>, Vec<_>) =
            findings.into_iter().partition(|finding| finding.kind == FaultKind::Hang);
        let groups = [(Build::Sanitized, others), (Build::Unoptimised, hangs)];
        let objects = self.plain_objects()?;
        let confirmed = parallel::map(&groups, self.jobs, |number, (build, findings)| -> Result<_> {
            if findings.is_empty() {
                return Ok(Ok(Vec::new()));
            }
            let source = self.analysis.work.join(format!("reproducers{number}.c"));
            let written = self.writer.reproducers(findings, &source)?;
            std::fs::write(&source, &written.text)?;
            let program = match self.build(*build, &source, &objects)? {
                Ok(program) => program,
                Err(messages) => return Ok(Err(messages)),
            };
            let mut confirmed = Vec::new();
            for (finding, test) in findings.iter().zip(&written.tests) {
                let mut command = self.command(&program, *build, finding.kind == FaultKind::Leak);
                let started = Instant::now();
                let output = run_for(
                    command.arg(&test.name),
                    if finding.kind == FaultKind::Hang { HANG_TIME } else { RERUN_TIME },
                )?;
                let shows = match finding.kind {
                    FaultKind::Hang => started.elapsed() >= HANG_TIME,
                    _ => {
                        !output.success()
                            && (output.stderr.contains("Sanitizer")
                                || output.stderr.contains("runtime error"))
                    }
                };
                confirmed.extend(shows.then(|| finding.clone()));
            }
            Ok(Ok(confirmed))
        });
        let mut all = Vec::new();
        for group in confirmed {
            match group? {
                Ok(findings) => all.extend(findings),
                Err(messages) => warn(format!(
                    "some faults are not reported, because their reproducers do not build:\n{}",
                    excerpt(&messages)
                )),
            }
        }
        all.sort_by_key(|finding| (!finding.liberties.is_empty(), finding.place.clone(), finding.kind));
        Ok(all)
    }
}
