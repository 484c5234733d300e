//! The C that judges a temporal formula after a scenario has run, from what was recorded at each step.

use super::literals::in_comment;
use super::template::{FAILING_TESTS, section};
use crate::worker::question::property::{Formula, Window};

/// The code that checks one temporal formula.
#[derive(Default)]
pub struct TemporalCheck {
    /// The arrays that hold the records, and a function for each operator of time.
    pub definitions: Vec<String>,
    /// The statements that record one step.
    pub records: Vec<String>,
    /// The expression that says whether the formula held.
    pub verdict: String,
    /// The most steps that the scenario has.
    steps: u32,
}

impl TemporalCheck {
    pub fn new(formula: &Formula, steps: u32) -> Self {
        let mut check = Self { steps, ..Self::default() };
        check.verdict = check.holds_at(formula, "0", true);
        check
    }

    /// An expression for the formula at step `at`. `future` is what a step after the last is taken to give.
    fn holds_at(&mut self, formula: &Formula, at: &str, future: bool) -> String {
        match formula {
            Formula::Always(window, inner) | Formula::Eventually(window, inner) => {
                format!("{}({at})", self.define_window(formula, *window, inner, future))
            }
            Formula::Not(inner) if formula.is_temporal() => format!("!{}", self.holds_at(inner, at, !future)),
            Formula::And(left, right) if formula.is_temporal() => {
                format!("({} && {})", self.holds_at(left, at, future), self.holds_at(right, at, future))
            }
            Formula::Or(left, right) if formula.is_temporal() => {
                format!("({} || {})", self.holds_at(left, at, future), self.holds_at(right, at, future))
            }
            Formula::Implies(left, right) if formula.is_temporal() => {
                format!("(!{} || {})", self.holds_at(left, at, !future), self.holds_at(right, at, future))
            }
            _ => format!("{}[{at}]", self.define_record(formula)),
        }
    }

    /// A name for the next definition.
    fn numbered(&self, stem: &str) -> String {
        format!("{stem}_{}", self.definitions.len() + 1)
    }

    fn define(&mut self, formula: &Formula, code: &str) {
        self.definitions.push(format!("/* {} */\n{code}", in_comment(&formula.text())));
    }

    /// Defines the array that records a formula that is not temporal, and gives its name.
    fn define_record(&mut self, formula: &Formula) -> String {
        let name = self.numbered("held");
        self.define(formula, &format!("static char {name}[{}];\n", self.steps));
        let truth = if matches!(formula, Formula::Truth(_)) {
            format!("!!({})", formula.to_c())
        } else {
            formula.to_c()
        };
        self.records.push(format!("{name}[steps_run] = {truth};"));
        name
    }

    /// Defines the function for an operator of time, and gives its name. The function looks through the window for a
    /// step that decides: one at which `inner` is false for `always`, or true for `eventually`.
    fn define_window(&mut self, formula: &Formula, window: Window, inner: &Formula, future: bool) -> String {
        let is_always = matches!(formula, Formula::Always(..));
        let inner = self.holds_at(inner, "step", future);
        let decides = if is_always { format!("!{inner}") } else { inner };
        let future_decides = is_always != future;
        let decides = if future_decides {
            format!("step >= steps_run || {decides}")
        } else {
            format!("step < steps_run && {decides}")
        };
        let [from, to] = formula.bounds(self.steps).unwrap_or_default();
        let first = if from == 0 { "now".into() } else { format!("now + {from}") };
        let last = if window.is_none() && !future_decides { to.to_string() } else { format!("now + {to}") };

        let name = self.numbered(if is_always { "always" } else { "eventually" });
        let function = section(FAILING_TESTS, "window")
            .replace("$NAME", &name)
            .replace("$FIRST", &first)
            .replace("$LAST", &last)
            .replace("$DECIDES", &decides)
            .replace("$IF_DECIDED", if is_always { "0" } else { "1" })
            .replace("$OTHERWISE", if is_always { "1" } else { "0" });
        self.define(formula, &function);
        name
    }
}
