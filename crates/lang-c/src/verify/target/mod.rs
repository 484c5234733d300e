//! Tries written tests on the target: `build` compiles them, and `runs` runs them under the user's `command`.
//!
//! Every expected value comes from the host. So a test that passes there and fails here shows a difference between
//! the two, which is reported and taken out of the suite.

mod build;
mod command;
mod runs;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use casewright_subject::{Draft, Result, TestFailure, TestOutcome, words_of};

use super::Build;
use super::runs::Failures;
use crate::worker::Unit;
use crate::write::{Framework, SuiteText, Writer};
use build::CrossCompiler;
use command::RunCommand;
use runs::{Selection, TargetSuite, vacant_name};

/// A check that fails on the target.
struct FailedCheck {
    /// Its index among the test's checks. A stored test has no such indexes.
    check: Option<usize>,
    message: String,
}

/// How a test fails on the target.
enum Difference {
    Checks(Vec<FailedCheck>),
    /// With what it does there, such as "crashes".
    Whole(String),
}

impl FailedCheck {
    /// Its message, in which the expected value is called the host's.
    fn with_both_values(&self) -> String {
        let parts = self.message.split_once(": expected ");
        match parts.and_then(|(what, values)| Some((what, values.split_once(", got ")?))) {
            Some((what, (host, target))) => {
                format!("{what} is {host} on the host and {target} on the target")
            }
            None => format!("{} on the target, and true on the host", self.message),
        }
    }
}

impl Difference {
    fn sentences(&self) -> Vec<String> {
        match self {
            Self::Checks(failed) => failed.iter().map(FailedCheck::with_both_values).collect(),
            Self::Whole(what) => vec![format!("it passes on the host, and {what} on the target")],
        }
    }

    /// The indexes of the failed checks, if the test still checks something without them.
    fn removable_checks(&self, draft: &Draft) -> Option<Vec<usize>> {
        let Self::Checks(failed) = self else { return None };
        let checks: Vec<usize> = failed.iter().map(|failed| failed.check).collect::<Option<_>>()?;
        let mut all = draft.statements.iter().filter_map(|statement| statement.check);
        all.any(|check| !checks.contains(&check)).then_some(checks)
    }
}

/// The statements of a test on one line. Its name would not lead to it, since that goes or changes with its checks.
fn one_line(draft: &Draft) -> String {
    let words = draft.statements.iter().flat_map(|statement| statement.code.split_whitespace());
    words.collect::<Vec<_>>().join(" ")
}

fn scripts_reads(draft: &Draft) -> bool {
    draft.statements.iter().any(|statement| words_of(statement.code.as_bytes()).any(|word| word == "READS"))
}

/// The target of one unit, with what was found on it so far.
pub struct Target<'a> {
    unit: &'a Unit,
    compiler: CrossCompiler<'a>,
    command: RunCommand<'a>,
    folder: PathBuf,
    linked_objects: Vec<PathBuf>,
    warnings: Mutex<Vec<String>>,
}

impl<'a> Target<'a> {
    pub fn new(unit: &'a Unit, writer: &Writer, command: &'a str) -> Result<Self> {
        let compiler = CrossCompiler::new(&unit.code)?;
        let folder = unit.code.work.join("target");
        std::fs::create_dir_all(&folder)?;
        let mut linked_objects = compiler.linked_objects(&folder)?;
        if let Some(text) = writer.linked_unit_text(&writer.include_path(&folder)) {
            let source = folder.join("unit.c");
            std::fs::write(&source, text)?;
            linked_objects.push(compiler.unit_object(&source)?);
        }
        let command = RunCommand(command);
        Ok(Self { unit, compiler, command, folder, linked_objects, warnings: Mutex::default() })
    }

    /// A sentence for each test that differs on the target, and for those that cannot run there.
    pub fn warnings(&self) -> Vec<String> {
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn warn(&self, warning: String) {
        let mut warnings = self.warnings.lock().unwrap_or_else(PoisonError::into_inner);
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    /// Whether the unit's tests can run on the target. Warns of those that cannot.
    fn can_run(&self, drafts: &[Draft]) -> bool {
        if !self.compiler.has_linux && !self.unit.interface.register_pages.is_empty() {
            self.warn(
                "the suite is not verified on the target: its tests put memory in place of device registers, and \
                 on bare metal they would write to the real ones"
                    .into(),
            );
            return false;
        }
        if drafts.iter().any(scripts_reads) {
            self.warn(
                "on the target, a test is verified only up to its first READS, which needs x86-64".into(),
            );
        }
        true
    }

    fn source(&self) -> PathBuf {
        self.folder.join("suite.c")
    }

    /// How each test differs that does not pass. If some do not compile, only those are named.
    fn run(&self, suite: &SuiteText) -> Result<BTreeMap<usize, Difference>> {
        let source = &self.source();
        std::fs::write(source, &suite.text)?;
        let selection = if self.compiler.has_linux { Selection::Argument } else { Selection::BuiltIn };
        let only_test = (selection == Selection::BuiltIn).then(|| vacant_name(suite));
        let program = match self.compiler.build(source, only_test.as_deref(), &self.linked_objects)? {
            Ok(program) => program,
            Err(messages) => {
                let unbuilt = Failures::of_compiler(&messages, source, suite, Build::Plain).unbuilt;
                if unbuilt.is_empty() {
                    let what = format!("the suite for {}", self.unit.code.file.path.display());
                    return Err(self.compiler.refusal(&what, &messages));
                }
                let difference = |index| (index, Difference::Whole("does not compile".into()));
                return Ok(unbuilt.into_iter().map(difference).collect());
            }
        };
        let built = TargetSuite { command: self.command, suite, source, program: &program, selection };
        let limit = built.time_limit()?;
        if !self.unit.interface.register_pages.is_empty()
            && let Some(problem) = built.unmapped_registers(limit)?
        {
            self.warn(format!("the suite is not verified on the target, where it {problem}"));
            return Ok(BTreeMap::new());
        }

        let mut passed = Vec::new();
        if self.compiler.has_linux {
            passed = built.passing_together(limit)?;
        } else if !self.unit.has_state()
            && let Ok(whole) = self.compiler.build(source, None, &self.linked_objects)?
        {
            passed = TargetSuite { program: &whole, ..built }.passing_together(limit)?;
        }
        // One run follows the other, because the command may drive a single board.
        let mut differences = BTreeMap::new();
        for index in (0..suite.tests.len()).filter(|index| !passed.contains(index)) {
            if let Some(difference) = built.difference(index, limit)? {
                differences.insert(index, difference);
            }
        }
        Ok(differences)
    }

    /// Adds to the `outcomes` of a handover on the host, once those are clean. A check that differs on the target is
    /// taken out, and so is a test that would be left without checks.
    pub fn try_handover(
        &self,
        writer: &Writer,
        drafts: &[Draft],
        outcomes: &mut [TestOutcome],
    ) -> Result<()> {
        if outcomes.iter().any(|outcome| *outcome != TestOutcome::default()) || !self.can_run(drafts) {
            return Ok(());
        }
        for (index, difference) in self.run(&writer.suite(drafts, Framework::Plain, &self.source()))? {
            let draft = &drafts[index];
            let name = &draft.name;
            let consequence = if let Some(checks) = difference.removable_checks(draft) {
                // Unlike failed checks, these cast no doubt on the same check in other tests.
                outcomes[index].incidental_checks.extend(checks);
                "That is no longer checked in"
            } else {
                outcomes[index].failure = Some(TestFailure::Fails(format!("{name} differs on the target")));
                "This test is left out:"
            };
            let sentences = difference.sentences().join("; ");
            self.warn(format!(
                "a test differs on the target: {sentences}. {consequence} `{}`",
                one_line(draft)
            ));
        }
        Ok(())
    }

    /// Adds to the `outcomes` of stored tests on the host. One that fails only on the target shows a change too.
    pub fn try_stored(&self, writer: &Writer, drafts: &[Draft], outcomes: &mut [TestOutcome]) -> Result<()> {
        let is_unbuilt =
            |outcome: &TestOutcome| matches!(outcome.failure, Some(TestFailure::DoesNotBuild(_)));
        if outcomes.iter().any(is_unbuilt) || !self.can_run(drafts) {
            return Ok(());
        }
        let holds = |&index: &usize| outcomes[index] == TestOutcome::default();
        let open: Vec<usize> = (0..drafts.len()).filter(holds).collect();
        let tried: Vec<Draft> = open.iter().map(|&index| drafts[index].clone()).collect();
        for (place, difference) in self.run(&writer.stored_suite(&tried, false, &self.source()))? {
            let outcome = &mut outcomes[open[place]];
            outcome.failure =
                Some(TestFailure::Fails(format!("{} differs on the target", tried[place].name)));
            outcome.messages = difference.sentences();
        }
        Ok(())
    }
}
