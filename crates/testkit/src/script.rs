//! The language that tests are written in. A file looks like this, where `#1` is the object that step 1 made:
//!
//! ```text
//! source ../queue.kit
//!
//! test test_push_1
//! open(4)
//! expect result is 1
//! 3 times push(#1, x0aff)
//! expect room is argument 1 of step 1
//! ```

use std::sync::Arc;

use casewright_model::{Check, Reading, Reference, Root, Step, TestCase, Value};
use casewright_subject::{Draft, Statement};

use crate::code::Input;
use crate::machine::bytes_of;
use crate::unit::Unit;

/// One `expect` line.
pub struct Expectation {
    pub position: usize,
    pub observable: usize,
    pub value: i128,
    /// See [`Statement::check`].
    pub check: Option<usize>,
}

/// A written test once it has been read back.
#[derive(Default)]
pub struct Script {
    pub test: TestCase,
    pub expectations: Vec<Expectation>,
}

fn write_call(unit: &Unit, test: &TestCase, step: &Step) -> String {
    let function = &unit.code.functions[step.operation];
    let mut arguments = Vec::new();
    for (parameter, value) in function.parameters.iter().zip(&step.arguments) {
        arguments.push(match (&parameter.input, value) {
            (_, Value::Object(reference)) => {
                let position = test.steps.iter().position(|own| own.id == reference.step);
                format!("#{}", position.map_or(0, |position| position + 1))
            }
            (Input::Bytes(_), _) => format!("x{}", hex::encode(bytes_of(value))),
            _ => value.as_int().to_string(),
        });
    }
    let times = if step.repeat > 1 { format!("{} times ", step.repeat) } else { String::new() };
    format!("{times}{}({})", function.name, arguments.join(", "))
}

/// Only integers are ever read, so there is no text for any other check.
fn write_check(unit: &Unit, step: &Step, check: &Check) -> Option<String> {
    let path = &unit.program.operations[step.operation].observables[check.observable].path;
    match (&check.echoes, &check.expected) {
        (Some(input), _) if let Root::Parameter(index) = input.path.root => {
            Some(format!("expect {path} is argument {} of step {}", index + 1, input.position + 1))
        }
        (_, Reading::Int(value)) => Some(format!("expect {path} is {value}")),
        _ => None,
    }
}

pub fn write_steps(unit: &Unit, test: &TestCase, checks: &[Check]) -> Vec<Statement> {
    let mut statements = Vec::new();
    for (position, step) in test.steps.iter().enumerate() {
        statements.push(Statement::new(write_call(unit, test, step)));
        for (index, check) in checks.iter().enumerate().filter(|(_, check)| check.position == position) {
            statements.extend(write_check(unit, step, check).map(|code| Statement { code, check: Some(index) }));
        }
    }
    statements
}

/// Gives the text, and the line on which each test starts.
pub fn write_file(source: &str, drafts: &[Draft]) -> (String, Vec<usize>) {
    let mut lines = vec![format!("source {source}")];
    let mut test_lines = Vec::new();
    for draft in drafts {
        lines.extend([String::new(), format!("test {}", draft.name)]);
        test_lines.push(lines.len());
        lines.extend(draft.statements.iter().map(|statement| statement.code.clone()));
    }
    (lines.join("\n") + "\n", test_lines)
}

pub fn source_of(file: &str) -> Option<&str> {
    file.lines().next()?.strip_prefix("source ")
}

pub fn read_file(file: &str) -> Vec<Draft> {
    let mut drafts: Vec<Draft> = Vec::new();
    for line in file.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if let Some(name) = line.strip_prefix("test ") {
            drafts.push(Draft { name: name.into(), ..Draft::default() });
        } else if let Some(draft) = drafts.last_mut() {
            draft.statements.push(Statement::new(line));
        }
    }
    drafts
}

/// The index that a number stands for, if that counts from 1.
fn index_of(number: &str) -> Option<usize> {
    number.parse::<usize>().ok()?.checked_sub(1)
}

fn read_argument(input: &Input, text: &str) -> Option<Value> {
    Some(match input {
        Input::Int(_) => Value::Int(text.parse().ok()?),
        Input::Bytes(_) => {
            let head = hex::decode(text.strip_prefix('x')?).ok()?;
            Value::Bytes { len: head.len() as u32, head }
        }
        Input::Object => Value::Object(Reference { step: index_of(text.strip_prefix('#')?)? as u8, product: 0 }),
    })
}

impl Script {
    /// Gives none if the text does not fit today's code, which is this language's failure to build.
    pub fn read(unit: &Unit, draft: &Draft) -> Option<Self> {
        let mut script = Self::default();
        for statement in &draft.statements {
            match statement.code.strip_prefix("expect ") {
                Some(expectation) => script.add_expectation(unit, expectation, statement.check)?,
                None => script.add_call(unit, &statement.code)?,
            }
        }
        Some(script)
    }

    fn add_call(&mut self, unit: &Unit, text: &str) -> Option<()> {
        let (repeat, call) = text.split_once(" times ").unwrap_or(("1", text));
        let (name, arguments) = call.strip_suffix(')')?.split_once('(')?;
        let operation = unit.code.functions.iter().position(|function| function.name == name)?;
        let parameters = &unit.code.functions[operation].parameters;
        let arguments: Vec<&str> = arguments.split_terminator(", ").collect();
        if arguments.len() != parameters.len() {
            return None;
        }
        let values = parameters.iter().zip(arguments).map(|(parameter, text)| read_argument(&parameter.input, text));
        self.test.steps.push(Arc::new(Step {
            id: self.test.steps.len() as u8,
            operation,
            arguments: values.collect::<Option<_>>()?,
            repeat: repeat.parse().ok()?,
        }));
        Some(())
    }

    fn add_expectation(&mut self, unit: &Unit, text: &str, check: Option<usize>) -> Option<()> {
        let steps = &self.test.steps;
        let (path, expected) = text.split_once(" is ")?;
        let observables = &unit.program.operations[steps.last()?.operation].observables;
        let observable = observables.iter().position(|own| own.path.to_string() == path)?;
        let value = match expected.strip_prefix("argument ").and_then(|rest| rest.split_once(" of step ")) {
            Some((argument, step)) => steps.get(index_of(step)?)?.arguments.get(index_of(argument)?)?.as_int(),
            None => expected.parse().ok()?,
        };
        self.expectations.push(Expectation { position: steps.len() - 1, observable, value, check });
        Some(())
    }
}
