//! The statements by which a failing test prints its trace: a row of values for each call or step.

use crate::worker::question::property::{Formula, Property};

/// The word that starts a row of a trace. With a `+` after it, the line goes on with the row before.
pub const ROW: &str = "cw_row";
/// The word that starts a line with the truth of each of a property's samples at one step.
pub const SAMPLES: &str = "cw_samples";

/// A value to print in each row of a trace.
pub struct TraceColumn {
    pub title: String,
    /// The C expression for the value.
    pub code: String,
    /// The number of the chart that shows it. The sides of one comparison share a chart.
    pub group: usize,
}

/// The columns of a trace. The inputs come first, and are printed before the call, so that a row shows them even if an
/// assertion ends the call.
#[derive(Default)]
pub(super) struct TraceTable {
    pub columns: Vec<TraceColumn>,
    input_count: usize,
}

impl TraceTable {
    /// Adds an input. All of them have to come before the outputs.
    pub fn add_input(&mut self, title: &str, code: &str) {
        self.add(title, code, self.next_group());
        self.input_count += 1;
    }

    /// Adds the result, if it is a number, and the terms of the property that are safe to evaluate at any time.
    pub fn add_outputs(&mut self, has_numeric_result: bool, property: &Property) {
        if has_numeric_result {
            self.add("result", "result", self.next_group());
        }
        let safe_arrows = usize::from(property.scenario.is_some());
        for (index, atom) in property.formula.iter().flat_map(Formula::atoms).enumerate() {
            // The property itself always evaluates its first comparison.
            if index > 0 && atom.iter().any(|term| term.may_fault(safe_arrows)) {
                continue;
            }
            let known = self.columns.iter().find(|column| column.title == atom[0].written);
            let group = known.map_or(self.next_group(), |column| column.group);
            for term in atom {
                if !self.columns.iter().any(|column| column.title == term.written && column.group == group) {
                    self.add(&term.written, &term.code, group);
                }
            }
        }
    }

    fn next_group(&self) -> usize {
        self.columns.iter().map(|column| column.group + 1).max().unwrap_or(0)
    }

    fn add(&mut self, title: &str, code: &str, group: usize) {
        self.columns.push(TraceColumn { title: title.into(), code: code.into(), group });
    }

    /// The statements that start a row, before the call.
    pub fn print_inputs(&self) -> String {
        format!(
            "printf(\"\\n{ROW}\"); {} puts(\"\"); fflush(stdout);",
            shown(&self.columns[..self.input_count])
        )
    }

    /// The statements that finish a row, after the call.
    pub fn print_outputs(&self) -> String {
        format!("printf(\"\\n{ROW}+\"); {} puts(\"\");", shown(&self.columns[self.input_count..]))
    }
}

fn shown(columns: &[TraceColumn]) -> String {
    columns.iter().map(|column| format!("CW_SHOW({});", column.code)).collect()
}

/// The statements that print a step's line of [`SAMPLES`].
pub(super) fn print_samples(formula: &Formula) -> String {
    let truths: String =
        formula.samples().iter().map(|sample| format!("CW_SHOW(!!({}));", sample.to_c())).collect();
    format!("printf(\"\\n{SAMPLES}\"); {truths} puts(\"\");")
}

/// The code of a failing test, before it is put into a file.
pub(super) struct TracedCode {
    /// What goes before the test's function.
    pub helpers: String,
    pub statements: Vec<String>,
    pub table: TraceTable,
}
