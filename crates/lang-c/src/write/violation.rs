//! The failing test for a broken property, and its twin that prints a trace.

use std::path::Path;

use casewright_model::{FaultKind, TestCase};

use super::body::Body;
use super::literals::in_comment;
use super::support::name_in_suite;
use super::trace::{Column, TRACING, columns, row};
use super::{Draft, Framework, Writer};
use crate::error::Result;
use crate::property::Watch;
use crate::replay::Counterexample;

const SANITIZING_COMPILER: &str =
    "cc -g -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all";

/// What is written for one violation.
pub struct Violation {
    pub text: String,
    pub columns: Vec<Column>,
}

impl Writer<'_> {
    fn failing_calls(
        &self,
        watch: &Watch,
        test: &TestCase,
        traces: bool,
    ) -> (String, Vec<String>, Vec<Column>) {
        let (analysis, name) = (self.analysis, format!("checked_{}", watch.function));
        let subject = analysis
            .program
            .operations
            .iter()
            .position(|operation| operation.name == watch.function)
            .unwrap_or(0);
        let is_number = |ty| analysis.interface.types.is_number(ty);
        let numbers = analysis.program.operations[subject]
            .parameters
            .iter()
            .filter(|parameter| is_number(analysis.interface.typed[parameter.domain].ty));
        let inputs: Vec<_> =
            numbers.map(|parameter| (parameter.name.clone(), parameter.name.clone())).collect();
        let has_result = analysis.interface.bindings[subject].result.is_some_and(is_number);
        let (count, columns) = (inputs.len(), columns(inputs, has_result, watch));
        let [before, after] = row(&columns, count).map(|line| traces.then_some(line));
        let wrapper = self.wrapper(subject, &name, |arguments, result| {
            let olds = analysis.old_declarations(watch.property.as_ref()).into_iter();
            let call = format!("{result}{}{arguments}", name_in_suite(&watch.function));
            let check = watch.property.as_ref().map(|property| format!("CHECK({});", property.to_c()));
            olds.chain(before.clone()).chain([call]).chain(after.clone()).chain(check).collect()
        });
        let is_wrapped = traces || watch.property.is_some();
        let lines = Body::write_through(
            is_wrapped.then_some((subject, &name)),
            analysis,
            test,
            &[],
            Some(test.steps.len()),
        );
        (
            if is_wrapped { wrapper } else { String::new() },
            lines.into_iter().map(|(line, _)| line).collect(),
            columns,
        )
    }

    /// With `traces`, it prints a row for each step or call.
    pub(crate) fn violation(
        &self,
        watch: &Watch,
        counterexample: &Counterexample,
        traces: bool,
        path: &Path,
    ) -> Result<Violation> {
        let Counterexample { test, what, fault } = *counterexample;
        // The test of a fault has to fail through the fault alone.
        let watch = &Watch { property: watch.property.clone().filter(|_| fault.is_none()), ..watch.clone() };
        let compiler = if matches!(fault, None | Some(FaultKind::Hang)) { "cc" } else { SANITIZING_COMPILER };
        let (helpers, lines, columns) = match &watch.scenario {
            Some(scenario) => self.failing_scenario(watch, scenario, test, traces),
            None => self.failing_calls(watch, test, traces),
        };
        let header = format!(
            "/* {}: {}\n * Found by casewright. This test fails until that is mended.\n * {} */\n",
            in_comment(&self.file_name()),
            in_comment(what),
            self.build_line(compiler, path, &[])
        );
        let claim = match (fault, &watch.property) {
            (Some(_), _) => "does_not_fault",
            (None, Some(_)) => "keeps_its_property",
            (None, None) => "keeps_its_assertions",
        };
        let name = format!("test_{}_{claim}", watch.function);
        let draft = Draft {
            section: String::new(),
            comment: String::new(),
            name,
            lines: lines.into_iter().map(|line| (line, None)).collect(),
        };
        let helpers = format!("{}{helpers}", if traces { TRACING } else { "" });
        Ok(Violation {
            text: self.assemble(header, &helpers, &[draft], Framework::Plain, path)?.text,
            columns,
        })
    }
}
