//! A scenario: a controller that is called step after step, with a signal for each of its inputs.

use casewright_model::Shape;

use super::scope::{LocalVariable, PropertyScope};

/// An input that the search varies.
#[derive(Clone)]
pub struct Signal {
    pub name: String,
    pub values: Shape,
    /// The C lvalue that holds its value.
    pub variable: String,
    /// The declaration of that variable, if the signal is a parameter and so has none in the unit.
    pub declaration: Option<String>,
}

impl Signal {
    /// A signal that is not a parameter.
    pub fn new(name: &str, variable: &str, values: Shape) -> Self {
        Self { name: name.into(), values, variable: variable.into(), declaration: None }
    }

    /// The statement that gives it the value of a C expression of type double.
    pub fn set(&self, value: &str) -> String {
        if matches!(self.values, Shape::Int(_)) {
            format!("{} = llround({value});", self.variable)
        } else {
            format!("{} = {value};", self.variable)
        }
    }

    /// The statement that declares a constant with its value.
    pub fn define(&self, value: &str) -> String {
        format!("{} = {value};", self.declaration.as_ref().unwrap_or(&self.variable))
    }
}

/// A call that a scenario makes.
#[derive(Clone)]
pub struct ScenarioCall {
    /// The variable that gets its result.
    pub target: Option<String>,
    pub function: String,
    pub arguments: Vec<String>,
}

impl ScenarioCall {
    /// The statement, with `name` for the function.
    pub fn spelt_with(&self, name: &str) -> String {
        let target = self.target.as_ref().map_or(String::new(), |target| format!("{target} = "));
        format!("{target}{name}({});", self.arguments.join(", "))
    }
}

/// All that a worker and a written test need to run a controller for some steps.
#[derive(Clone, Default)]
pub struct Scenario {
    /// The most steps that a run has.
    pub steps: u32,
    /// The parameters of init functions, which the search chooses once.
    pub constants: Vec<Signal>,
    pub signals: Vec<Signal>,
    /// The declarations of what the scenario uses of linked files.
    pub externals: String,
    /// The objects that the calls take. They are static variables.
    pub objects: Vec<LocalVariable>,
    /// The statements from the settings that come before everything.
    pub setup: Vec<String>,
    /// The calls that come once, before the first step.
    pub inits: Vec<ScenarioCall>,
    /// The calls of one step.
    pub calls: Vec<ScenarioCall>,
    /// The declaration of `result`.
    pub result: Option<String>,
    pub has_numeric_result: bool,
    /// Inputs that stay zero, because they cannot be signals without a range from the user.
    pub unvaried: Vec<String>,
    /// Inputs that keep their first value, because they may be settings or follow rules of their own.
    pub held: Vec<String>,
    /// Whether a step uses a stub or a register, whose answer stays the same however long the step waits.
    pub may_wait: bool,
    /// Whether a pointer got an object that nothing sets up.
    pub has_blank_object: bool,
    /// Whether a pointer to a buffer of unknown length got a single item.
    pub has_short_buffer: bool,
}

impl Scenario {
    /// The variables for the parameters that are signals.
    fn parameters(&self) -> impl Iterator<Item = LocalVariable> {
        self.signals.iter().filter_map(|signal| {
            Some(LocalVariable { name: signal.name.clone(), declaration: signal.declaration.clone()? })
        })
    }

    /// The variables that are the scenario's own.
    pub(super) fn locals(&self) -> impl Iterator<Item = LocalVariable> {
        self.parameters().chain(self.objects.clone())
    }

    /// Declares the parameters and the result. They outlast a step, so that `old` finds the step before in them.
    pub fn step_variables(&self) -> Vec<String> {
        let declarations =
            self.parameters().map(|parameter| parameter.declaration).chain(self.result.clone());
        declarations.map(|declaration| format!("static {declaration};")).collect()
    }

    /// The scope of a property about this scenario.
    pub(super) fn scope(&self) -> PropertyScope {
        PropertyScope {
            externals: self.externals.clone(),
            variables: self.locals().collect(),
            result: self.result.clone(),
        }
    }
}
