//! The failing test for a broken property, and its twin that prints a trace.

use std::path::Path;

use casewright_model::{FaultKind, TestCase};
use casewright_subject::{Counterexample, Draft, Statement};

use super::body::Body;
use super::literals::in_comment;
use super::support::name_in_suite;
use super::trace::{Column, TRACING, columns, row};
use super::{Framework, Writer};
use crate::worker::question::property::{Property, old_declarations};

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
        claimed: &Property,
        test: &TestCase,
        traces: bool,
    ) -> (String, Vec<String>, Vec<Column>) {
        let (unit, name) = (self.unit, format!("checked_{}", claimed.function));
        let subject = unit
            .program
            .operations
            .iter()
            .position(|operation| operation.name == claimed.function)
            .unwrap_or(0);
        let is_number = |ty| unit.interface.types.is_number(ty);
        let numbers = unit.program.operations[subject]
            .parameters
            .iter()
            .filter(|parameter| is_number(unit.interface.typed[parameter.domain].ty));
        let inputs: Vec<_> =
            numbers.map(|parameter| (parameter.name.clone(), parameter.name.clone())).collect();
        let has_result = unit.interface.bindings[subject].result.is_some_and(is_number);
        let (count, columns) = (inputs.len(), columns(inputs, has_result, claimed));
        let [before, after] = row(&columns, count).map(|line| traces.then_some(line));
        let wrapper = self.wrapper(subject, &name, |arguments, result| {
            let olds = old_declarations(&unit.code, claimed.formula.as_ref()).into_iter();
            let call = format!("{result}{}{arguments}", name_in_suite(&claimed.function));
            let check = claimed.formula.as_ref().map(|property| format!("CHECK({});", property.to_c()));
            olds.chain(before.clone()).chain([call]).chain(after.clone()).chain(check).collect()
        });
        let is_wrapped = traces || claimed.formula.is_some();
        let lines = Body::write_through(
            is_wrapped.then_some((subject, &name)),
            unit,
            test,
            &[],
            Some(test.steps.len()),
        );
        (
            if is_wrapped { wrapper } else { String::new() },
            lines.into_iter().map(|line| line.code).collect(),
            columns,
        )
    }

    /// With `traces`, it prints a row for each step or call.
    pub(crate) fn violation(
        &self,
        claimed: &Property,
        counterexample: &Counterexample,
        traces: bool,
        path: &Path,
    ) -> Violation {
        let Counterexample { test, what, fault } = *counterexample;
        // The test of a fault has to fail through the fault alone.
        let claimed = &Property {
            formula: if fault.is_none() { claimed.formula.clone() } else { None },
            ..claimed.clone()
        };
        let compiler = if matches!(fault, None | Some(FaultKind::Hang)) { "cc" } else { SANITIZING_COMPILER };
        let (helpers, lines, columns) = match &claimed.scenario {
            Some(scenario) => self.failing_scenario(claimed, scenario, test, traces),
            None => self.failing_calls(claimed, test, traces),
        };
        let header = format!(
            "/* {}: {}\n * Found by casewright. This test fails until that is mended.\n * {} */\n",
            in_comment(&self.file_name()),
            in_comment(what),
            self.build_line(compiler, path, &[])
        );
        let claim = match (fault, &claimed.formula) {
            (Some(_), _) => "does_not_fault",
            (None, Some(_)) => "keeps_its_property",
            (None, None) => "keeps_its_assertions",
        };
        let name = format!("test_{}_{claim}", claimed.function);
        let draft = Draft {
            section: String::new(),
            comment: String::new(),
            name,
            statements: lines.into_iter().map(Statement::new).collect(),
        };
        let helpers = format!("{}{helpers}", if traces { TRACING } else { "" });
        Violation { text: self.assemble(header, &helpers, &[draft], Framework::Plain, path).text, columns }
    }
}
