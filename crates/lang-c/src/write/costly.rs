//! The tests that make the costliest calls, and the program that measures them without probes.

use std::path::Path;

use casewright_model::{Check, OperationId, TestCase};
use casewright_subject::{Draft, Statement};

use super::Writer;
use super::assemble::{FileParts, bare_draft};
use super::body::Body;
use super::literals::in_comment;
use super::renaming::name_in_suite;
use super::suite_text::SuiteText;

const MEASURING: &str = include_str!("../../support/measuring.c");

impl Writer<'_> {
    /// The statements of a test, whose steps from `cleanup` on only free what it made.
    pub fn statements(&self, test: &TestCase, checks: &[Check], cleanup: usize) -> Vec<Statement> {
        Body::new(self.unit, test, checks, cleanup).write()
    }

    /// The file of the costliest calls. The title and the drafts' comments are plain sentences.
    pub fn costly_tests(&self, title: &str, drafts: &[Draft], path: &Path) -> SuiteText {
        let escaped = |draft: &Draft| Draft { comment: in_comment(&draft.comment), ..draft.clone() };
        let header = format!(
            "/* {} in {}, found by casewright.\n * A search proves no bound: other inputs may go further.\n * {} */\n",
            in_comment(title),
            in_comment(&self.file_name()),
            self.build_line("cc -O2", path, &[])
        );
        let drafts: Vec<Draft> = drafts.iter().map(escaped).collect();
        self.assemble(FileParts { header, ..FileParts::plain(&drafts) }, path)
    }

    /// The program that measures calls of `subject`. Given the argument `test_N`, it prints the stack that the last such
    /// call in that test takes, and then the call's time in each of many runs.
    pub(crate) fn measuring_program(&self, subject: OperationId, tests: &[&TestCase], path: &Path) -> String {
        let function = name_in_suite(&self.unit.program.operations[subject].name);
        // Through this pointer the call can be neither inlined nor specialised.
        let pointer = format!("__typeof__({function}) *volatile cw_function = {function};");
        let before = vec![pointer, "CW_BEFORE();".into()];
        let wrapper = self.wrapper(subject, "cw_measured", "cw_function", before, vec!["CW_AFTER();".into()]);

        let mut drafts = Vec::new();
        for (number, test) in tests.iter().enumerate() {
            let mut statements = Body::unchecked(self.unit, test).calling(subject, "cw_measured").write();
            statements.push(Statement::new("printf(\"cw_measure %ld\\n\", cw_figure);"));
            drafts.push(bare_draft(format!("test_{number}"), statements));
        }
        let helpers = format!("\n{MEASURING}{wrapper}");
        self.assemble(FileParts { helpers, ..FileParts::plain(&drafts) }, path).text
    }
}
