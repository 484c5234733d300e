//! A scenario as a table of segments, and the loop that plays it.

use std::sync::Arc;

use casewright_model::{Shape, Step, TestCase, Value};
use casewright_subject::words_of;

use super::Writer;
use super::literals::{self, indented};
use super::renaming::name_in_suite;
use super::temporal::TemporalCheck;
use super::trace::{TraceTable, TracedCode, print_samples};
use crate::read::names::identifier;
use crate::worker::question::property::{
    Formula, Property, SHAPES, SIGNALS, Scenario, ScenarioCall, SegmentArguments, old_declarations,
};

/// The literal for a number of this shape.
fn number(value: &Value, shape: &Shape) -> String {
    match (value, shape) {
        (Value::Float(number), Shape::Float(float)) => literals::float(*number, float.single),
        _ => value.as_int().to_string(),
    }
}

fn statement(call: &ScenarioCall) -> String {
    call.spelt_with(name_in_suite(&call.function))
}

/// For each signal, the name of its member in the table of segments.
fn member_names(scenario: &Scenario) -> Vec<String> {
    let mut names = Vec::new();
    for signal in &scenario.signals {
        let mut name = format!("{}_signal", identifier(&signal.name));
        while names.contains(&name) || name.starts_with(char::is_numeric) {
            name.insert_str(0, "input_");
        }
        names.push(name);
    }
    names
}

/// The segments of one test case, as a table in C.
struct SegmentTable<'a> {
    scenario: &'a Scenario,
    segments: &'a [Arc<Step>],
    /// The name of each signal's member in a row.
    members: Vec<String>,
    /// Whether any segment repeats, so that the table needs a column for that.
    has_repeats: bool,
}

impl<'a> SegmentTable<'a> {
    fn new(scenario: &'a Scenario, test: &'a TestCase) -> Self {
        let has_repeats = test.steps.iter().any(|step| step.repeat > 1);
        Self { scenario, segments: &test.steps, members: member_names(scenario), has_repeats }
    }

    fn row(&self, segment: &Step) -> String {
        let arguments = SegmentArguments::of(self.scenario, segment);
        let mut cells = vec![arguments.length.as_int().to_string()];
        if self.has_repeats {
            cells.push(segment.repeat.to_string());
        }
        for (signal, [shape, from, to, period]) in self.scenario.signals.iter().zip(arguments.signals) {
            let shape = SHAPES[shape.as_int() as usize];
            // The numbers that a shape does not use are written as zero.
            let to = if shape == "CONSTANT" { "0".into() } else { number(to, &signal.values) };
            let period = if shape == "STEP" || shape == "SINE" { period.as_int() } else { 0 };
            cells.push(format!("{{SIGNAL_{shape}, {}, {to}, {period}}}", number(from, &signal.values)));
        }
        format!("{{{}}},", cells.join(", "))
    }

    /// The definition of the table, after the declarations that it and the scenario need.
    fn definition(&self) -> String {
        let mut text = String::from("\n");
        if !self.scenario.externals.is_empty() {
            text += &format!("{}\n", self.scenario.externals);
        }
        let mut members =
            vec![if self.has_repeats { "long length, repeats;" } else { "long length;" }.to_string()];
        if !self.members.is_empty() {
            text += &format!("{SIGNALS}\n");
            members.push(format!("struct signal_part {};", self.members.join(", ")));
        }
        let rows: Vec<String> = self.segments.iter().map(|segment| self.row(segment)).collect();
        text += &format!(
            "static const struct {{\n{}}} segments[] = {{\n{}}};\n",
            indented(&members),
            indented(&rows)
        );
        text + "\nstatic long steps_run;\n"
    }

    /// The statements that come before the first step.
    fn start(&self) -> Vec<String> {
        let scenario = self.scenario;
        let mut lines: Vec<String> =
            scenario.objects.iter().map(|object| format!("static {};", object.declaration)).collect();
        let values = SegmentArguments::of(scenario, &self.segments[0]).constants;
        for (constant, value) in scenario.constants.iter().zip(values) {
            lines.push(constant.define(&number(value, &constant.values)));
        }
        // The underscores keep the counters apart from the unit's names.
        lines.push(format!("long segment_, {}elapsed_;", if self.has_repeats { "repeat_, " } else { "" }));
        lines.extend(scenario.setup.iter().cloned());
        lines.extend(scenario.inits.iter().map(statement));
        lines.extend(scenario.step_variables());
        lines
    }

    /// The statements that give each signal its value for the current step.
    fn signal_settings(&self) -> impl Iterator<Item = String> {
        self.scenario.signals.iter().zip(&self.members).map(|(signal, member)| {
            signal
                .set(&format!("signal_at(segments[segment_].{member}, elapsed_, segments[segment_].length)"))
        })
    }

    /// The loops that run the statements of `step` for each step of each segment.
    fn loops(&self, step: &[String]) -> String {
        let nested = |head: &str, body: String| format!("{head}\n{}", indented(&[body]).trim_end());
        let mut code = format!(
            "for (elapsed_ = 0; elapsed_ < segments[segment_].length && steps_run < {}; elapsed_++, steps_run++) {{\n{}}}",
            self.scenario.steps,
            indented(step)
        );
        if self.has_repeats {
            code = nested("for (repeat_ = 0; repeat_ < segments[segment_].repeats; repeat_++)", code);
        }
        nested(&format!("for (segment_ = 0; segment_ < {}; segment_++)", self.segments.len()), code)
    }
}

impl Writer<'_> {
    /// The test that plays a scenario. With `traces` it prints each step, and otherwise it checks the property.
    pub(super) fn failing_scenario(
        &self,
        property: &Property,
        scenario: &Scenario,
        test: &TestCase,
        traces: bool,
    ) -> TracedCode {
        let segments = SegmentTable::new(scenario, test);
        let mut helpers = segments.definition();
        let mut table = TraceTable::default();
        for signal in &scenario.signals {
            table.add_input(&signal.name, &signal.variable);
        }
        table.add_outputs(scenario.has_numeric_result, property);

        let mut step = old_declarations(&self.unit.code, property.formula.as_ref());
        step.extend(segments.signal_settings());
        if traces {
            step.push(table.print_inputs());
        }
        step.extend(scenario.calls.iter().map(statement));
        if traces {
            step.push(table.print_outputs());
        }
        let mut final_check = None;
        match &property.formula {
            Some(formula) if traces => step.push(print_samples(formula)),
            Some(Formula::Always(None, inner)) if !inner.is_temporal() => {
                step.push(format!("CHECK({});\nif (failed_checks)\n    return;", inner.to_c()));
            }
            Some(formula) => {
                let check = TemporalCheck::new(formula, scenario.steps);
                helpers += "\n/* A step that was not run never counts against the property. */\n";
                helpers += &check.definitions.join("\n");
                step.extend(check.records);
                final_check = Some(format!("CHECK({});", check.verdict));
            }
            None => {}
        }
        // A compiler warns of a result that only its assignment names.
        let names_result = |line: &&String| words_of(line.as_bytes()).any(|word| word == "result");
        if scenario.result.is_some() && step.iter().filter(names_result).count() <= 1 {
            step.push("(void)result;".into());
        }

        let mut statements = segments.start();
        statements.push(String::new());
        statements.push(segments.loops(&step));
        statements.extend(final_check);
        TracedCode { helpers, statements, table }
    }
}
