//! The code under test: closures, with a description of their inputs and conditions.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use casewright_model::Ending;

use crate::comparison::Comparison;
use crate::machine::Call;

/// What a function does. It gives its result, or the way in which the run ends.
type Body = Arc<dyn Fn(&mut Call) -> Result<i64, Ending> + Send + Sync>;

/// The values that a parameter takes.
#[derive(Clone)]
pub(crate) enum Input {
    Int(RangeInclusive<i64>),
    /// Up to so many bytes.
    Bytes(u32),
    /// The result of an earlier call of a constructor.
    Object,
}

#[derive(Clone)]
pub(crate) struct Parameter {
    pub name: &'static str,
    pub input: Input,
}

/// A branch of a function.
#[derive(Clone)]
pub(crate) struct Condition {
    pub comparison: Comparison,
    /// The result that the condition before it needs to have, if this one is nested in that.
    pub only_if_previous: Option<bool>,
}

/// What a function does with objects.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ObjectRole {
    None,
    /// Its result is an object if it is above zero.
    Constructor,
    /// It frees its first argument.
    Destructor,
}

/// One function of the code under test.
#[derive(Clone)]
pub struct Function {
    pub(crate) name: &'static str,
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) conditions: Vec<Condition>,
    pub(crate) object_role: ObjectRole,
    pub(crate) body: Body,
}

impl Function {
    pub fn new(
        name: &'static str,
        body: impl Fn(&mut Call) -> Result<i64, Ending> + Send + Sync + 'static,
    ) -> Self {
        let body = Arc::new(body);
        Self { name, parameters: Vec::new(), conditions: Vec::new(), object_role: ObjectRole::None, body }
    }

    fn parameter(mut self, name: &'static str, input: Input) -> Self {
        self.parameters.push(Parameter { name, input });
        self
    }

    /// Adds a parameter that takes any 32-bit integer.
    pub fn int(self, name: &'static str) -> Self {
        self.int_within(name, i32::MIN.into()..=i32::MAX.into())
    }

    pub fn int_within(self, name: &'static str, range: RangeInclusive<i64>) -> Self {
        self.parameter(name, Input::Int(range))
    }

    pub fn bytes(self, name: &'static str, max_len: u32) -> Self {
        self.parameter(name, Input::Bytes(max_len))
    }

    pub fn object(self, name: &'static str) -> Self {
        self.parameter(name, Input::Object)
    }

    /// Declares a condition such as `a + 1 < b`, which the body evaluates with [`Call::holds`].
    pub fn condition(mut self, text: &'static str) -> Self {
        self.conditions.push(Condition { comparison: Comparison::new(text), only_if_previous: None });
        self
    }

    /// Declares a condition that is evaluated only if the one before it had the result `previous`.
    pub fn nested(mut self, previous: bool, text: &'static str) -> Self {
        self.conditions.push(Condition { comparison: Comparison::new(text), only_if_previous: Some(previous) });
        self
    }

    /// A call succeeds if its result is above zero, and that result is then an object.
    pub fn constructor(self) -> Self {
        Self { object_role: ObjectRole::Constructor, ..self }
    }

    /// A call frees the object that is its first argument.
    pub fn destructor(self) -> Self {
        Self { object_role: ObjectRole::Destructor, ..self }
    }
}

/// One unit of code under test.
#[derive(Clone)]
pub struct Code {
    pub functions: Vec<Function>,
    /// The names of the integers that outlast a call. Every run starts with them at zero.
    pub variables: Vec<&'static str>,
    /// How long each run sleeps, to stand for a slow language.
    pub run_time: Duration,
    /// How many runs may take place at once.
    pub max_lanes: usize,
}

impl Code {
    pub fn new(functions: impl Into<Vec<Function>>) -> Self {
        Self { functions: functions.into(), variables: Vec::new(), run_time: Duration::ZERO, max_lanes: usize::MAX }
    }

    pub fn with_variables(self, variables: &[&'static str]) -> Self {
        Self { variables: variables.to_vec(), ..self }
    }

    /// The text that stands for the code in its file. It has one line for each function and for each condition.
    pub fn listing(&self) -> String {
        let mut text = String::new();
        for function in &self.functions {
            let parameters: Vec<&str> = function.parameters.iter().map(|parameter| parameter.name).collect();
            text += &format!("function {}({})\n", function.name, parameters.join(", "));
            for condition in &function.conditions {
                text += &format!("{}\n", condition.comparison);
            }
        }
        text
    }
}
