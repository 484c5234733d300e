//! The tests that make the costliest calls, and the program that measures them without probes.

use std::path::Path;

use casewright_model::{Check, OperationId, TestCase};
use casewright_subject::{Draft, Statement};

use super::body::Body;
use super::literals::in_comment;
use super::support::name_in_suite;
use super::{Framework, SuiteText, Writer};

const MEASURING: &str = include_str!("../../support/measuring.c");

impl Writer<'_> {
    /// The statements of a test, whose steps from `cleanup` on only free what it made.
    pub fn statements(&self, test: &TestCase, checks: &[Check], cleanup: usize) -> Vec<Statement> {
        Body::write(self.unit, test, checks, Some(cleanup))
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
        self.assemble(header, "", &drafts.iter().map(escaped).collect::<Vec<_>>(), Framework::Plain, path)
    }

    /// Given `test_N`, it prints the stack that the last call of the subject in that test takes, and then its times.
    pub(crate) fn measuring_program(&self, subject: OperationId, tests: &[&TestCase], path: &Path) -> String {
        let function = &self.unit.program.operations[subject].name;
        let function = name_in_suite(function);
        let wrapper = self.wrapper(subject, "cw_measured", |arguments, result| {
            // Through this pointer the call can be neither inlined nor specialised.
            let pointer = format!("__typeof__({function}) *volatile cw_function = {function};");
            vec![
                pointer,
                "CW_BEFORE();".into(),
                format!("{result}cw_function{arguments}"),
                "CW_AFTER();".into(),
            ]
        });
        let draft = |(number, test): (usize, &&TestCase)| {
            let mut lines = Body::write_through(
                Some((subject, "cw_measured")),
                self.unit,
                test,
                &[],
                Some(test.steps.len()),
            );
            lines.push(Statement::new("printf(\"cw_measure %ld\\n\", cw_figure);"));
            Draft {
                section: String::new(),
                comment: String::new(),
                name: format!("test_{number}"),
                statements: lines,
            }
        };
        let drafts: Vec<Draft> = tests.iter().enumerate().map(draft).collect();
        self.assemble(String::new(), &format!("\n{MEASURING}{wrapper}"), &drafts, Framework::Plain, path).text
    }
}
