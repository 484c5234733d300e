//! The tests of a suite, and the file that holds them.

use std::path::Path;

use casewright_model::SuiteTest;
use casewright_subject::Draft;

use super::Writer;
use super::assemble::FileParts;
use super::body::Body;
use super::framework::Framework;
use super::literals::in_comment;
use super::suite_text::SuiteText;

impl Writer<'_> {
    /// A test's text. Its section is the function whose call reaches its aim.
    pub fn draft(&self, test: &SuiteTest) -> Draft {
        let step = &test.test.steps[usize::from(test.hit.step)];
        let statements = Body::new(self.unit, &test.test, &test.checks, test.cleanup).write();
        Draft {
            section: self.unit.program.operations[step.operation].name.clone(),
            is_private: self.is_private(test, &statements),
            comment: self.reason(test),
            name: self.test_name(test),
            statements,
        }
    }

    /// The suite as it goes to `path`, whose folder has to exist.
    pub fn suite(&self, drafts: &[Draft], framework: Framework, path: &Path) -> SuiteText {
        let header = format!(
            "/* Unit tests for {}, written by casewright.\n \
             * They pin what the code does today, which may not be what it should do: read them before you rely on them.\n \
             * A test's comment names the line as it was when that test was written.\n * {} */\n",
            in_comment(&self.file_name()),
            framework.build_line(self, path)
        );
        // The other frameworks have their own ways with a crash.
        let outlasts_crashes = framework == Framework::Plain;
        self.assemble(FileParts { header, framework, outlasts_crashes, ..FileParts::plain(drafts) }, path)
    }

    /// A program of stored tests, with today's stubs and checks around them.
    pub fn stored_suite(&self, drafts: &[Draft], stubs_always_write: bool, path: &Path) -> SuiteText {
        self.assemble(FileParts { stubs_always_write, ..FileParts::plain(drafts) }, path)
    }
}
