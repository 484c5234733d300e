//! A test's name: the function, what it does and when, as in `test_charger_step_returns_done_when_level_is_full`.
//!
//! A name says only what is certain. A part that would make it too long is left out, as a cut could make it untrue.

use std::cmp::Ordering;

use casewright_model::{
    Aim, Check, Comparison, MutantId, Outcome, Purpose, Reading, Role, Root, Segment, Shape, SiteInfo, Step,
    SuiteTest, Target, Value,
};

use super::Writer;
use super::call_log::effect_in_log;
use super::constants::spell_integer;
use super::name_words::{without_prefix, words};
use super::reasons::evaluated_conditions;

/// The longest name, unless the function's own is longer. It leaves room for a number that tells equal names apart.
const MAX_NAME_LEN: usize = 68;
/// The most arguments that a name gives.
const MAX_NAMED_ARGUMENTS: usize = 2;
/// The parts of a name as one identifier.
fn joined(parts: &[&str]) -> String {
    let words = parts.iter().flat_map(|part| part.split(|c: char| !c.is_ascii_alphanumeric()));
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_")
}

/// The fullest name that is short enough. `circumstances` are alternatives, the best first.
fn fitting_name(function: &str, effect: &str, circumstances: &[String]) -> String {
    let both = circumstances.iter().map(|when| joined(&["test", function, effect, when]));
    let without_effect = circumstances.iter().map(|when| joined(&["test", function, when]));
    let mut names = both.chain(without_effect).chain([joined(&["test", function, effect])]);
    names.find(|name| name.len() <= MAX_NAME_LEN).unwrap_or_else(|| joined(&["test", function]))
}

/// An outcome of a condition as a part of a name, such as `level_is_below_limit`.
fn circumstance(site: &SiteInfo, holds: bool, function: &str) -> String {
    let Some(Comparison { left, operator, right }) = &site.comparison else {
        let state = match (site.tests_pointer, holds) {
            (false, false) => "is_zero",
            (false, true) => "is_nonzero",
            (true, false) => "is_null",
            (true, true) => "is_not_null",
        };
        return format!("{}_{state}", words(&site.text));
    };
    let relation = match (*operator, holds) {
        _ if let Role::Edge(side) = site.role => match side {
            Ordering::Less => "is_just_below",
            Ordering::Equal => "equals",
            Ordering::Greater => "is_just_above",
        },
        _ if site.role == Role::Default => {
            return format!("{}_{}", words(left), if holds { "has_no_case" } else { "has_a_case" });
        }
        ("==", true) | ("!=", false) => "is",
        ("==", false) | ("!=", true) => "is_not",
        ("<", true) | (">=", false) => "is_below",
        ("<=", true) | (">", false) => "is_at_most",
        (">", true) | ("<=", false) => "exceeds",
        _ => "reaches",
    };
    let is_constant =
        |side: &str| !side.contains(char::is_lowercase) || side.starts_with(|c: char| c.is_ascii_digit());
    let is_reversed =
        matches!(*operator, "==" | "!=") && is_constant(left) && !matches!(site.role, Role::Edge(_));
    let (subject, value) = if is_reversed { (right, left) } else { (left, right) };
    // One member of two objects is told apart by its owners.
    if words(subject) == words(value) {
        let [subject, value] = [subject, value].map(|side| words(&side.replace("->", " ").replace('.', " ")));
        return format!("{subject}_{relation}_{value}");
    }
    let value = if site.tests_pointer && (is_constant(value) || words(value) == "0") {
        "null".into()
    } else if !is_constant(value) {
        words(value)
    } else {
        without_prefix(value, function)
    };
    format!("{}_{relation}_{value}", words(subject))
}

impl Writer<'_> {
    /// Whether a check expects a value that the memory cannot have held before its call: the call gets fresh memory,
    /// and the value is neither zero nor among the call's inputs.
    fn is_surely_new(&self, test: &SuiteTest, check: &Check) -> bool {
        let program = &self.unit.program;
        let step = &test.test.steps[check.position];
        let Root::Parameter(index) =
            program.operations[step.operation].observables[check.observable].path.root
        else {
            return false;
        };
        let mut is_shared = false;
        step.arguments[index].for_each_reference(&mut |_| is_shared = true);
        let inputs = program.inputs_of(&test.test);
        let own = inputs.iter().filter(|(input, _)| {
            input.position == check.position && input.path.root == Root::Parameter(index)
        });
        let mut given = own.map(|(_, reading)| reading);
        let is_set = |byte: &u8| *byte != 0;
        let differs = match &check.expected {
            Reading::Int(0) | Reading::Float(0.0) => false,
            Reading::Int(_) | Reading::Float(_) => {
                given.all(|input| *input != check.expected && !matches!(input, Reading::Bytes(_)))
            }
            Reading::Bytes(bytes) => {
                let is_blank =
                    |input: &Reading| matches!(input, Reading::Bytes(old) if !old.iter().any(is_set));
                bytes.iter().any(is_set) && given.all(is_blank)
            }
            _ => false,
        };
        differs && !is_shared && step.arguments[index].buffer_len().is_some()
    }

    /// What a stub's count of calls says about the step that it is checked after. An earlier step may have made them.
    fn calls_of_stub(&self, test: &SuiteTest, check: &Check, stub: &str) -> Option<String> {
        let observables = |step: &Step| &self.unit.program.operations[step.operation].observables;
        let count = &observables(&test.test.steps[check.position])[check.observable].path;
        let may_call = |step: &Step| observables(step).iter().any(|other| other.path == *count);
        if check.expected == Reading::Int(0) {
            Some(format!("does_not_call_{}", words(stub)))
        } else if test.test.steps[..check.position].iter().any(|step| may_call(step)) {
            None
        } else {
            Some(format!("calls_{}", words(stub)))
        }
    }

    /// The part of a name that says what one check sees a call do.
    fn effect(&self, test: &SuiteTest, check: &Check) -> Option<String> {
        let id = test.test.steps[check.position].operation;
        let operation = &self.unit.program.operations[id];
        let path = &operation.observables[check.observable].path;
        if let Some(effect) = effect_in_log(path, &check.expected) {
            return Some(effect);
        }
        let watched = &self.unit.interface.bindings[id].watched[check.observable];
        let value = match &check.expected {
            Reading::Int(value) => {
                let spelling = spell_integer(self.unit, watched.ty, watched.holder.as_ref(), *value, false);
                Some(without_prefix(&spelling, &operation.name))
            }
            Reading::Pointer(Target::Null) => Some("null".into()),
            _ => None,
        };
        let parameter = match path.root {
            Root::Exit => return Some("does_not_return".into()),
            Root::Result if path.segments.is_empty() => return Some(format!("returns_{}", value?)),
            Root::Result => return None,
            Root::Parameter(index) => Some(&operation.parameters[index].name),
            Root::State => None,
        };
        let named = path.segments.iter().rev().find_map(|segment| match segment {
            Segment::Named(name) | Segment::Member(name) => Some(name),
            Segment::Item(_) => None,
        });
        let name = named.or(parameter)?;
        if let Some(stub) = name.strip_suffix("_stub.calls") {
            return self.calls_of_stub(test, check, stub);
        } else if path.to_string().contains("_stub.") {
            return None;
        }
        // "Leaves" is true whether or not the call changed the value.
        match (self.is_surely_new(test, check), value) {
            (true, Some(value)) => Some(format!("sets_{}_to_{value}", words(name))),
            (true, None) => Some(format!("sets_{}", words(name))),
            (false, value) => Some(format!("leaves_{}_at_{}", words(name), value?)),
        }
    }

    /// A few words for each argument of a step that has a short description, such as `level_5`. Zeros come last.
    fn arguments_in_words(&self, step: &Step) -> Vec<String> {
        let program = &self.unit.program;
        let operation = &program.operations[step.operation];
        let mut described = Vec::new();
        for (parameter, argument) in operation.parameters.iter().zip(&step.arguments) {
            let name = words(&parameter.name);
            let typed = &self.unit.interface.typed[parameter.domain];
            let text = match (program.shape(parameter.domain), argument) {
                _ if name.is_empty() => continue,
                (Shape::Int(_), _) => {
                    let spelling =
                        spell_integer(self.unit, typed.ty, typed.holder.as_ref(), argument.as_int(), false);
                    format!("{name}_{}", without_prefix(&spelling, &operation.name))
                }
                (Shape::Pointer(_), Value::Zero) => format!("null_{name}"),
                (Shape::Pointer(_), Value::Bytes { len: 0, .. }) => format!("empty_{name}"),
                (Shape::Pointer(_), Value::Bytes { len, .. }) => format!("{len}_byte_{name}"),
                _ => continue,
            };
            described.push((*argument == Value::Zero, text));
        }
        described.sort_by_key(|(is_zero, _)| *is_zero);
        described.into_iter().take(MAX_NAMED_ARGUMENTS).map(|(_, text)| text).collect()
    }

    /// The ways to say what a call is given, the fullest first. They name a test that has no goal to be named after.
    fn situations(&self, test: &SuiteTest, position: usize) -> Vec<String> {
        let steps = &test.test.steps;
        let arguments = self.arguments_in_words(&steps[position]);
        let mut situations: Vec<String> = (1..=arguments.len())
            .rev()
            .map(|count| format!("with_{}", arguments[..count].join("_and_")))
            .collect();
        let operations = &self.unit.program.operations;
        let mut earlier = steps[..position].iter().rev().map(|step| &operations[step.operation]);
        if let Some(call) = earlier.find(|own| own.purpose != Purpose::Setup && !own.name.is_empty()) {
            situations.push(format!(
                "after_{}",
                without_prefix(&call.name, &operations[steps[position].operation].name)
            ));
        }
        situations
    }

    /// The last outcome before a mutant, within its function, that a test takes without ever taking the opposite.
    /// Gives none if an earlier step may have taken it.
    fn turn_before(&self, test: &SuiteTest, mutant: MutantId) -> Option<Outcome> {
        let program = &self.unit.program;
        let function = program.mutants[mutant as usize].function;
        let earlier = &test.test.steps[..usize::from(test.hit.step)];
        if earlier.iter().any(|step| program.operations[step.operation].reaches.contains(&function)) {
            return None;
        }
        let site = |outcome: &Outcome| self.unit.catalog.site(outcome.site());
        let is_turn = |outcome: &Outcome| {
            (site(outcome).role == Role::Condition || (site(outcome).role == Role::Case && outcome.holds()))
                && program.function_of(*outcome) == function
                && site(outcome).line <= self.unit.mutants[mutant as usize].line
                && !test.outcomes.contains(&outcome.opposite())
        };
        test.outcomes.iter().copied().filter(is_turn).max_by_key(|outcome| site(outcome).line)
    }

    pub(super) fn test_name(&self, test: &SuiteTest) -> String {
        let position = usize::from(test.hit.step);
        let function = &self.unit.program.operations[test.test.steps[position].operation].name;
        let mut checks = test.checks.iter().filter(|check| check.position == position);
        let effect = checks.find_map(|check| self.effect(test, check)).unwrap_or_default();
        let circumstances = match test.aim {
            Aim::Goal(goal) => Vec::from_iter(self.when(goal, function)),
            Aim::Kill(mutant) => {
                // After a set-up the arguments say little, and the way that the call takes says more.
                let turn = self.turn_before(test, mutant).filter(|_| position > 0);
                let when = turn.and_then(|turn| self.when(turn, function));
                when.into_iter().chain(self.situations(test, position)).collect()
            }
        };
        fitting_name(function, &effect, &circumstances)
    }

    /// The part of a name that says which goal a test of the function `subject` reaches.
    fn when(&self, goal: Outcome, subject: &str) -> Option<String> {
        let site = self.unit.catalog.site(goal.site());
        match site.role {
            Role::Entry if site.text == subject => None,
            Role::Success => Some("on_success".into()),
            Role::Entry => Some(format!("through_{}", words(&site.text))),
            Role::Statement => Some(format!("reaching_{}", words(&site.text))),
            Role::Path(number) => Some(format!("on_path_{number}")),
            Role::Flow => Some(format!("with_{}", words(&site.text))),
            Role::Vector => evaluated_conditions(&self.unit.catalog, goal)?.pop().map(|(text, holds)| {
                format!("when_{}_{}", words(text), if holds { "holds" } else { "fails" })
            }),
            Role::Condition | Role::Case | Role::Default | Role::Edge(_) | Role::Guide => {
                Some(format!("when_{}", circumstance(site, goal.holds(), subject)))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::write::variable_names::variable_names;

    #[test]
    fn a_long_name_loses_whole_parts() {
        let name =
            |function| fitting_name(function, "returns_error_null", &["when_level_exceeds_limit".into()]);
        assert_eq!(name("step"), "test_step_returns_error_null_when_level_exceeds_limit");
        assert_eq!(
            name("charger_advance_one_step"),
            "test_charger_advance_one_step_when_level_exceeds_limit"
        );
    }

    #[test]
    fn variables_of_one_name_are_told_apart_by_words() {
        let second = |declared: &[&str]| {
            variable_names("state", &declared.iter().map(|name| name.to_string()).collect()).nth(1).unwrap()
        };
        assert_eq!([second(&[]), second(&["state"])], ["the_state", "second_state"]);
    }
}
