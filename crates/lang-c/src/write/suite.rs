//! The tests of a suite, and the file that holds them.

use std::path::Path;

use casewright_model::SuiteTest;
use casewright_subject::Draft;

use super::body::Body;
use super::literals::in_comment;
use super::{Framework, SuiteText, Writer};

impl Writer<'_> {
    /// A test's text. Its section is the function whose call reaches its aim.
    pub fn draft(&self, test: &SuiteTest) -> Draft {
        let step = &test.test.steps[usize::from(test.hit.step)];
        Draft {
            section: self.unit.program.operations[step.operation].name.clone(),
            comment: self.reason(test),
            name: self.test_name(test),
            statements: Body::write(self.unit, &test.test, &test.checks, Some(test.cleanup)),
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
        self.assemble(header, "", drafts, framework, path)
    }

    /// A program of stored tests, with today's stubs and checks around them.
    pub fn stored_suite(&self, drafts: &[Draft], stubs_always_write: bool, path: &Path) -> SuiteText {
        self.assemble_with(String::new(), "", drafts, Framework::Plain, path, stubs_always_write)
    }
}
