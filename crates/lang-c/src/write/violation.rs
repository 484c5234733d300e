//! The failing test for a broken property, and its twin that prints a trace.

use std::path::Path;

use casewright_model::TestCase;

use super::body::Body;
use super::literals::in_comment;
use super::support::name_in_suite;
use super::trace::{Column, TRACING, columns, row};
use super::{Draft, Framework, Writer};
use crate::error::Result;
use crate::property::{Formula, Watch};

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
            let olds = watch.property.iter().flat_map(Formula::old_values);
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

    /// `what` says what goes wrong. With `traces`, it prints a row for each step or call.
    pub(crate) fn violation(
        &self,
        watch: &Watch,
        test: &TestCase,
        what: &str,
        traces: bool,
        path: &Path,
    ) -> Result<Violation> {
        let (helpers, lines, columns) = match &watch.scenario {
            Some(scenario) => self.failing_scenario(watch, scenario, test, traces),
            None => self.failing_calls(watch, test, traces),
        };
        let header = format!(
            "/* {}: {}\n * Found by casewright. This test fails until that is mended.\n * {} */\n",
            in_comment(&self.file_name()),
            in_comment(what),
            self.build_line("cc", path, &[])
        );
        let name = format!(
            "test_{}_keeps_its_{}",
            watch.function,
            if watch.property.is_some() { "property" } else { "assertions" }
        );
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
