//! A scenario as a table of segments, and the loop that plays it.

use casewright_model::{Shape, Step, TestCase, Value};

use super::literals::{self, in_comment};
use super::support::name_in_suite;
use super::trace::{Column, columns, row, samples};
use super::{Writer, indented};
use crate::read::names::identifier;
use crate::worker::question::property::{
    Call, Formula, Property, SHAPES, SIGNALS, Scenario, old_declarations,
};

fn number(value: &Value, values: &Shape) -> String {
    match (value, values) {
        (Value::Float(number), Shape::Float(float)) => literals::float(*number, float.single),
        _ => value.as_int().to_string(),
    }
}

/// One segment's row of the table.
fn segment_row(scenario: &Scenario, step: &Step, repeats: bool) -> String {
    let mut cells = vec![step.arguments[0].as_int().to_string()];
    cells.extend(repeats.then(|| step.repeat.to_string()));
    for (signal, [shape, from, to, period]) in scenario.signals.iter().zip(step.arguments[1..].as_chunks().0)
    {
        let shape = SHAPES[shape.as_int() as usize];
        let to = if shape == "CONSTANT" { "0".into() } else { number(to, &signal.values) };
        let period = if shape == "STEP" || shape == "SINE" { period.as_int() } else { 0 };
        cells.push(format!("{{SIGNAL_{shape}, {}, {to}, {period}}}", number(from, &signal.values)));
    }
    format!("{{{}}},", cells.join(", "))
}

/// The C functions that judge a temporal formula from what was recorded at each step.
struct Judges {
    steps: u32,
    definitions: String,
    /// The statements that record one step.
    records: Vec<String>,
    count: usize,
}

impl Judges {
    /// An expression for the formula at step `at`. `future` is what a step after the last is taken to give.
    fn at(&mut self, formula: &Formula, at: &str, future: bool) -> String {
        let (window, inner, is_always) = match formula {
            Formula::Always(window, inner) => (window, inner, true),
            Formula::Eventually(window, inner) => (window, inner, false),
            Formula::Not(inner) if formula.is_temporal() => {
                return format!("!{}", self.at(inner, at, !future));
            }
            Formula::And(left, right) if formula.is_temporal() => {
                return format!("({} && {})", self.at(left, at, future), self.at(right, at, future));
            }
            Formula::Or(left, right) if formula.is_temporal() => {
                return format!("({} || {})", self.at(left, at, future), self.at(right, at, future));
            }
            Formula::Implies(left, right) if formula.is_temporal() => {
                return format!("(!{} || {})", self.at(left, at, !future), self.at(right, at, future));
            }
            _ => {
                self.count += 1;
                self.definitions += &format!(
                    "\n/* {} */\nstatic char held_{}[{}];\n",
                    in_comment(&formula.text()),
                    self.count,
                    self.steps
                );
                self.records.push(format!(
                    "held_{}[steps_run] = {};",
                    self.count,
                    if matches!(formula, Formula::Truth(_)) {
                        format!("!!({})", formula.to_c())
                    } else {
                        formula.to_c()
                    }
                ));
                return format!("held_{}[{at}]", self.count);
            }
        };
        let inner = self.at(inner, "step", future);
        let [from, to] = formula.bounds(self.steps).unwrap_or_default();
        let from = if from == 0 { "now".into() } else { format!("now + {from}") };
        let to = if window.is_none() && is_always == future { to.to_string() } else { format!("now + {to}") };
        let test = match (is_always, future) {
            (true, true) => format!("step < steps_run && !{inner}"),
            (true, false) => format!("step >= steps_run || !{inner}"),
            (false, true) => format!("step >= steps_run || {inner}"),
            (false, false) => format!("step < steps_run && {inner}"),
        };
        self.count += 1;
        let name = format!("{}_{}", if is_always { "always" } else { "eventually" }, self.count);
        self.definitions += &format!(
            "\n/* {} */\nstatic int {name}(long now)\n{{\n    long step;\n    for (step = {from}; step <= {to}; step++)\n        if ({test})\n            return {};\n    return {};\n}}\n",
            in_comment(&formula.text()),
            u8::from(!is_always),
            u8::from(is_always)
        );
        format!("{name}({at})")
    }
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

fn statement(call: &Call) -> String {
    call.spelt_with(name_in_suite(&call.function))
}

impl Writer<'_> {
    /// Gives the helpers, the lines of the test, and the columns of its trace.
    pub(super) fn failing_scenario(
        &self,
        claimed: &Property,
        scenario: &Scenario,
        test: &TestCase,
        traces: bool,
    ) -> (String, Vec<String>, Vec<Column>) {
        let repeats = test.steps.iter().any(|step| step.repeat > 1);
        let members = member_names(scenario);
        let rows: Vec<String> = test.steps.iter().map(|step| segment_row(scenario, step, repeats)).collect();
        let parts = if members.is_empty() {
            String::new()
        } else {
            format!("    struct signal_part {};\n", members.join(", "))
        };
        let mut helpers = format!(
            "\n{}{}static const struct {{\n    long length{};\n{parts}}} segments[] = {{\n{}}};\n\nstatic long steps_run;\n",
            if scenario.externals.is_empty() { String::new() } else { format!("{}\n", scenario.externals) },
            if members.is_empty() { String::new() } else { format!("{SIGNALS}\n") },
            if repeats { ", repeats" } else { "" },
            indented(&rows)
        );

        let value = |member: &String| {
            format!("signal_at(segments[segment_].{member}, elapsed_, segments[segment_].length)")
        };
        let inputs = scenario.signals.iter().map(|signal| (signal.name.clone(), signal.variable.clone()));
        let columns = columns(inputs.collect(), scenario.has_numeric_result, claimed);
        let [before, after] = row(&columns, members.len()).map(|line| traces.then_some(line));
        let mut step = old_declarations(&self.unit.code, claimed.formula.as_ref());
        step.extend(scenario.signals.iter().zip(&members).map(|(signal, member)| signal.set(&value(member))));
        step.extend(before);
        step.extend(scenario.calls.iter().map(statement));
        step.extend(after);
        let mut verdict = Vec::new();
        match &claimed.formula {
            Some(property) if traces => step.push(samples(property)),
            Some(Formula::Always(None, inner)) if !inner.is_temporal() => {
                step.push(format!("CHECK({});\nif (failed_checks)\n    return;", inner.to_c()));
            }
            Some(property) => {
                let mut judges = Judges {
                    steps: scenario.steps,
                    definitions: String::new(),
                    records: Vec::new(),
                    count: 0,
                };
                let holds = judges.at(property, "0", true);
                helpers += &format!(
                    "\n/* A step that was not run never counts against the property. */\n{}",
                    &judges.definitions[1..]
                );
                step.append(&mut judges.records);
                verdict.push(format!("CHECK({holds});"));
            }
            None => {}
        }
        let names_result =
            |line: &&String| casewright_subject::words_of(line.as_bytes()).any(|word| word == "result");
        let uses_result = step.iter().filter(names_result).count() > 1;
        step.extend((scenario.result.is_some() && !uses_result).then(|| "(void)result;".into()));

        let mut lines: Vec<String> =
            scenario.objects.iter().map(|(_, declaration)| format!("static {declaration};")).collect();
        let constants = scenario.constants.iter().zip(&test.steps[0].arguments[1 + 4 * members.len()..]);
        lines.extend(constants.map(|(constant, value)| constant.define(&number(value, &constant.values))));
        // The underscores keep them apart from the unit's names.
        lines.push(format!("long segment_, {}elapsed_;", if repeats { "repeat_, " } else { "" }));
        lines.extend(scenario.setup.iter().cloned());
        lines.extend(scenario.inits.iter().map(statement));
        lines.extend(scenario.step_variables());
        lines.push(String::new());
        let mut code = format!(
            "for (elapsed_ = 0; elapsed_ < segments[segment_].length && steps_run < {}; elapsed_++, steps_run++) {{\n{}}}",
            scenario.steps,
            indented(&step)
        );
        if repeats {
            code = format!(
                "for (repeat_ = 0; repeat_ < segments[segment_].repeats; repeat_++)\n{}",
                indented(&[code]).trim_end()
            );
        }
        lines.push(format!(
            "for (segment_ = 0; segment_ < {}; segment_++)\n{}",
            rows.len(),
            indented(&[code]).trim_end()
        ));
        (helpers, [lines, verdict].concat(), columns)
    }
}
