//! The failing test for a broken property, and its variant that prints a trace.

use std::path::Path;

use casewright_model::{FaultKind, TestCase};
use casewright_subject::{Counterexample, Statement};

use super::Writer;
use super::assemble::{FileParts, bare_draft};
use super::body::Body;
use super::literals::in_comment;
use super::renaming::name_in_suite;
use super::template::{FAILING_TESTS, section};
use super::trace::{TraceColumn, TraceTable, TracedCode};
use crate::worker::question::property::{Property, old_declarations};

const SANITIZING_COMPILER: &str =
    "cc -g -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all";

/// The file of a test that fails because a property is broken.
pub struct FailingTest {
    pub text: String,
    /// The columns of the trace that it prints, if it was asked to.
    pub columns: Vec<TraceColumn>,
}

impl Writer<'_> {
    /// The test for a property of single calls. Each call goes through a wrapper that checks the property.
    fn failing_calls(&self, property: &Property, test: &TestCase, traces: bool) -> TracedCode {
        let unit = self.unit;
        let operations = &unit.program.operations;
        let subject =
            operations.iter().position(|operation| operation.name == property.function).unwrap_or(0);
        let is_number = |ty| unit.interface.types.is_number(ty);
        let mut table = TraceTable::default();
        for parameter in &operations[subject].parameters {
            if is_number(unit.interface.typed[parameter.domain].ty) {
                table.add_input(&parameter.name, &parameter.name);
            }
        }
        table.add_outputs(unit.interface.bindings[subject].result.is_some_and(is_number), property);

        let mut before = old_declarations(&unit.code, property.formula.as_ref());
        let mut after = Vec::new();
        if traces {
            before.push(table.print_inputs());
            after.push(table.print_outputs());
        }
        if let Some(formula) = &property.formula {
            after.push(format!("CHECK({});", formula.to_c()));
        }

        let wrapper = format!("checked_{}", property.function);
        let mut body = Body::unchecked(unit, test);
        let mut helpers = String::new();
        if !after.is_empty() {
            body = body.calling(subject, &wrapper);
            helpers = self.wrapper(subject, &wrapper, name_in_suite(&property.function), before, after);
        }
        let statements = body.write().into_iter().map(|statement| statement.code).collect();
        TracedCode { helpers, statements, table }
    }

    /// The test that shows a counterexample. With `traces`, it prints a row for each step or call.
    pub(crate) fn violation(
        &self,
        property: &Property,
        counterexample: &Counterexample,
        traces: bool,
        path: &Path,
    ) -> FailingTest {
        let Counterexample { test, what, fault } = *counterexample;
        let mut property = property.clone();
        if fault.is_some() {
            // The test of a fault has to fail through the fault alone.
            property.formula = None;
        }
        let TracedCode { mut helpers, statements, table } = match &property.scenario {
            Some(scenario) => self.failing_scenario(&property, scenario, test, traces),
            None => self.failing_calls(&property, test, traces),
        };
        if traces {
            helpers.insert_str(0, &format!("\n{}", section(FAILING_TESTS, "show")));
        }

        let compiler = if matches!(fault, None | Some(FaultKind::Hang)) { "cc" } else { SANITIZING_COMPILER };
        let header = format!(
            "/* {}: {}\n * Found by casewright. This test fails until that is mended.\n * {} */\n",
            in_comment(&self.file_name()),
            in_comment(what),
            self.build_line(compiler, path, &[])
        );
        let claim = match (fault, &property.formula) {
            (Some(_), _) => "does_not_fault",
            (None, Some(_)) => "keeps_its_property",
            (None, None) => "keeps_its_assertions",
        };
        let name = format!("test_{}_{claim}", property.function);
        let drafts = [bare_draft(name, statements.into_iter().map(Statement::new).collect())];
        let file = self.assemble(FileParts { header, helpers, ..FileParts::plain(&drafts) }, path);
        FailingTest { text: file.text, columns: table.columns }
    }
}
