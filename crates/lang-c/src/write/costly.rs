//! The tests that make the costliest calls, and the program that measures them without probes.

use std::path::Path;

use casewright_model::{Check, OperationId, TestCase};

use super::body::Body;
use super::literals::in_comment;
use super::support::name_in_suite;
use super::{Draft, Framework, SuiteText, Writer};
use crate::error::Result;

const MEASURING: &str = include_str!("../../support/measuring.c");

pub struct CostlyTest {
    pub name: String,
    pub comment: String,
    pub test: TestCase,
    pub checks: Vec<Check>,
    pub cleanup: usize,
}

impl Writer<'_> {
    /// The statements of a test, without checks.
    pub fn statements(&self, test: &TestCase) -> String {
        let lines = Body::write(self.analysis, test, &[], Some(test.steps.len()));
        lines.into_iter().map(|(line, _)| line).filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
    }

    pub fn costly_tests(&self, title: &str, tests: &[CostlyTest], path: &Path) -> Result<SuiteText> {
        let draft = |test: &CostlyTest| Draft {
            section: String::new(),
            comment: in_comment(&test.comment),
            name: test.name.clone(),
            lines: Body::write(self.analysis, &test.test, &test.checks, Some(test.cleanup)),
        };
        let header = format!(
            "/* {} in {}, found by casewright.\n * A search proves no bound: other inputs may go further.\n * {} */\n",
            in_comment(title),
            in_comment(&self.file_name()),
            self.build_line("cc -O2", path, &[])
        );
        self.assemble(header, "", &tests.iter().map(draft).collect::<Vec<_>>(), Framework::Plain, path)
    }

    /// Given `test_N`, it prints the stack that the last call of the subject in that test takes, and then its times.
    pub(crate) fn measuring_program(
        &self,
        subject: OperationId,
        tests: &[&TestCase],
        path: &Path,
    ) -> Result<String> {
        let function = &self.analysis.program.operations[subject].name;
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
                self.analysis,
                test,
                &[],
                Some(test.steps.len()),
            );
            lines.push(("printf(\"cw_measure %ld\\n\", cw_figure);".into(), None));
            Draft { section: String::new(), comment: String::new(), name: format!("test_{number}"), lines }
        };
        let drafts: Vec<Draft> = tests.iter().enumerate().map(draft).collect();
        Ok(self
            .assemble(String::new(), &format!("\n{MEASURING}{wrapper}"), &drafts, Framework::Plain, path)?
            .text)
    }
}
