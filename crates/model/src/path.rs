//! Paths, which address the readings and the inputs of a step: `result.size`, `$1[0].regs.control` or `calls[2].buffer`.

use std::fmt;

use crate::{DomainId, Program, Reading, Shape, TestCase, Value};

/// Where a path starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Root {
    /// Whether the step was left without a return, as when a stub jumps out of it.
    Exit,
    Result,
    Parameter(usize),
    /// State that outlasts the step, such as a global or the log of a stub. The first segment names it.
    State,
}

/// One move along a path.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Segment {
    /// The piece of state with this name.
    Named(String),
    /// An item of an array, or of what a pointer points at.
    Item(u32),
    Member(String),
}

/// The way to one value of a step.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Path {
    pub root: Root,
    pub segments: Vec<Segment>,
}

impl Path {
    /// The path of the root's own value.
    pub fn at(root: Root) -> Self {
        Self { root, segments: Vec::new() }
    }

    /// This path, one segment further.
    pub fn join(&self, segment: Segment) -> Self {
        let mut longer = self.clone();
        longer.segments.push(segment);
        longer
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.root {
            Root::Exit => write!(f, "exit")?,
            Root::Result => write!(f, "result")?,
            Root::Parameter(index) => write!(f, "${}", index + 1)?,
            Root::State => {}
        }
        for segment in &self.segments {
            match segment {
                Segment::Named(name) => write!(f, "{name}")?,
                Segment::Item(index) => write!(f, "[{index}]")?,
                Segment::Member(name) => write!(f, ".{name}")?,
            }
        }
        Ok(())
    }
}

/// The way to one input of a test case.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct InputPath {
    /// The position of the step that is given it.
    pub position: usize,
    /// It starts at a parameter.
    pub path: Path,
}

/// What a reading of this input would give, if it is a number or a buffer of bytes.
fn reading_of(value: &Value) -> Option<Reading> {
    match value {
        Value::Int(number) => Some(Reading::Int(*number)),
        Value::Float(number) => Some(Reading::Float(*number)),
        Value::Bytes { head, .. } => Some(Reading::Bytes(head.clone())),
        _ => None,
    }
}

impl Program {
    /// The numbers and byte buffers that a test case spells out, each with its path. Inputs that are zero are left out.
    pub fn inputs_of(&self, test: &TestCase) -> Vec<(InputPath, Reading)> {
        let mut inputs = Vec::new();
        for (position, step) in test.steps.iter().enumerate() {
            let parameters = &self.operations[step.operation].parameters;
            for (index, (parameter, argument)) in parameters.iter().zip(&step.arguments).enumerate() {
                let input = InputPath { position, path: Path::at(Root::Parameter(index)) };
                self.collect_inputs(parameter.domain, argument, input, &mut inputs);
            }
        }
        inputs
    }

    fn collect_inputs(
        &self,
        domain: DomainId,
        value: &Value,
        input: InputPath,
        inputs: &mut Vec<(InputPath, Reading)>,
    ) {
        if let Some(reading) = reading_of(value) {
            inputs.push((input, reading));
            return;
        }
        for (index, child) in value.children().iter().enumerate() {
            let segment = match (self.shape(domain), value) {
                (Shape::Record(fields), _) => Segment::Member(fields[index].name.clone()),
                (Shape::Union { members, .. }, Value::Member(live, _)) => {
                    Segment::Member(members[*live].name.clone())
                }
                _ => Segment::Item(index as u32),
            };
            let inner = InputPath { position: input.position, path: input.path.join(segment) };
            self.collect_inputs(self.child_domain(domain, value, index), child, inner, inputs);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Domain, Field, IntDomain, Operation, Step};

    #[test]
    fn each_input_of_a_test_has_a_path() {
        let field = |name: &str, domain| Field { name: name.into(), domain };
        let shapes = [
            Shape::Int(IntDomain::default()),
            Shape::Array { item: 0, len: 2 },
            Shape::Record(vec![field("id", 0), field("levels", 1)]),
        ];
        let program = Program {
            domains: shapes.map(|shape| Domain { size: 1, shape }).into(),
            operations: vec![Operation {
                parameters: vec![field("n", 0), field("device", 2)],
                ..Operation::default()
            }],
            ..Program::default()
        };
        let device = Value::List(vec![Value::Int(7), Value::List(vec![Value::Zero, Value::Int(9)])]);
        let step = Step { id: 0, operation: 0, arguments: vec![Value::Zero, device], repeat: 1 };

        let inputs = program.inputs_of(&TestCase { steps: vec![step.into()] });

        let spelt: Vec<_> =
            inputs.into_iter().map(|(input, value)| (input.path.to_string(), value)).collect();
        assert_eq!(spelt, [("$2.id".into(), Reading::Int(7)), ("$2.levels[1]".into(), Reading::Int(9))]);
    }
}
