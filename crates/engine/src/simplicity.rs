//! The one ordering of "simpler", and the liberties that a test takes.

use casewright_model::{DomainId, FaultKind, Field, Liberties, Liberty, Shape, TestCase, Value};

use crate::Space;

/// Every reduction makes this smaller, so reduction ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Simplicity {
    pub liberties: Liberties,
    steps: usize,
    /// Roughly, how much there is to read.
    bulk: u64,
    magnitude: u128,
}

pub fn byte_bulk(byte: u8, text: bool) -> u64 {
    match byte {
        0 if !text => 2,
        b'a' if text => 2,
        b'0' | b'1' if text => 3,
        b' '..=b'~' if text => 4,
        _ => 5,
    }
}

impl Space {
    fn initialises_twice(&self, test: &TestCase) -> bool {
        test.steps.iter().enumerate().any(|(position, step)| {
            let is_again =
                || test.steps[..position].iter().any(|earlier| earlier.operation == step.operation);
            let makes_objects =
                || self.operation(step.operation).products.iter().any(|product| product.parameter.is_some());
            (self.required[step.operation] && (step.repeat > 1 || is_again()))
                || (step.repeat > 1 && makes_objects())
        })
    }

    pub fn can_take_liberties(&self) -> bool {
        let is_plain = |shape: &Shape| match shape {
            Shape::Int(int) => int.choices.is_empty(),
            Shape::Pointer(pointer) => {
                pointer.never_null && pointer.fresh.as_ref().is_none_or(|f| f.liberty.is_none())
            }
            shape => !matches!(shape, Shape::Length { .. }),
        };
        self.has_dependencies
            || self.program.operations.iter().any(|operation| operation.liberty.is_some())
            || !self.program.domains.iter().all(|domain| is_plain(&domain.shape))
    }

    /// What sets a test apart from an ordinary caller. Scripting a stub does not.
    pub fn liberties(&self, test: &TestCase) -> Liberties {
        let mut liberties = Liberties::NONE;
        for step in &test.steps {
            liberties
                .add(self.operation(step.operation).liberty.filter(|&liberty| liberty != Liberty::OddStub));
            self.program.walk_step(step, &mut |domain, value| liberties.add(self.liberty_of(domain, value)));
        }
        if self.has_dependencies && (self.first_unprepared(test).is_some() || self.initialises_twice(test)) {
            liberties.add(Liberty::SkippedInit);
        }
        liberties
    }

    fn liberty_of(&self, domain: DomainId, value: &Value) -> Option<Liberty> {
        match (self.program.shape(domain), value) {
            (_, Value::Zero) => (!self.zero_allowed[domain]).then_some(Liberty::Null),
            (Shape::Int(int), Value::Int(number)) => {
                (!int.choices.is_empty() && !int.choices.contains(number)).then_some(Liberty::OddEnum)
            }
            (Shape::Length { .. }, _) => Some(Liberty::FalseLength),
            (Shape::Pointer(pointer), Value::Bytes { .. } | Value::Items { .. }) => {
                pointer.fresh.as_ref()?.liberty
            }
            _ => None,
        }
    }

    fn holds_null(&self, domain: DomainId, value: &Value) -> bool {
        match (self.program.shape(domain), value) {
            (Shape::Pointer(pointer), Value::Zero) => pointer.fresh.is_some() || !pointer.kinds.is_empty(),
            (Shape::Record(fields), Value::Zero) => {
                fields.iter().any(|field| self.holds_null(field.domain, value))
            }
            _ => value
                .children()
                .iter()
                .enumerate()
                .any(|(i, child)| self.holds_null(self.program.child_domain(domain, value, i), child)),
        }
    }

    /// Everything in a test that could be to blame for a fault, instead of the code.
    pub fn excuses(&self, test: &TestCase, kind: FaultKind) -> Liberties {
        let mut liberties = self.liberties(test);
        let is_memory_fault = !matches!(
            kind,
            FaultKind::DivisionByZero
                | FaultKind::SignedOverflow
                | FaultKind::BadShift
                | FaultKind::BadConversion
        );
        let mut released = false;
        for step in &test.steps {
            let operation = self.operation(step.operation);
            liberties.add(operation.liberty);
            // Code that waits for a device or a stub hangs only because that never answers.
            let is_scripted = |&setup: &usize| self.operation(setup).liberty == Some(Liberty::OddStub);
            let may_wait = kind == FaultKind::Hang && operation.related.iter().any(is_scripted);
            liberties.add(may_wait.then_some(Liberty::OddStub));
            let (mut objects, mut borrowed) = (0, false);
            self.program.walk_step(step, &mut |domain, value| match value {
                Value::Object(reference) => {
                    objects += 1;
                    let producer =
                        test.step_with_id(reference.step).map(|step| self.operation(step.operation));
                    borrowed |= producer
                        .is_some_and(|producer| producer.products[usize::from(reference.product)].borrowed);
                }
                Value::Bytes { .. } | Value::Items { .. } if is_memory_fault => {
                    let guessed = self.fresh_of(domain).is_some_and(|fresh| fresh.size_guessed);
                    liberties.add(guessed.then_some(Liberty::GuessedSize));
                }
                _ => {}
            });
            // A member that one function tests for null may still be needed by another.
            let has_null_member = |(parameter, argument): (&Field, &Value)| {
                *argument != Value::Zero && self.holds_null(parameter.domain, argument)
            };
            if kind == FaultKind::NullDereference
                && operation.parameters.iter().zip(&step.arguments).any(has_null_member)
            {
                liberties.add(Liberty::Null);
            }
            // A loop keeps only the last of what its calls return or store.
            let drops_objects = kind == FaultKind::Leak && step.repeat > 1;
            if objects > 1 || drops_objects || (is_memory_fault && (borrowed || (released && objects > 0))) {
                liberties.add(Liberty::SharedObjects);
            }
            released |= operation.releases.is_some() || operation.may_free;
        }
        liberties
    }

    pub fn simplicity(&self, test: &TestCase, liberties: Liberties) -> Simplicity {
        let (mut bulk, mut magnitude) = (0, 0u128);
        for step in &test.steps {
            bulk += if step.repeat > 1 { 12 } else { 0 };
            magnitude += u128::from(step.repeat);
            self.program.walk_step(step, &mut |domain, value| match value {
                Value::Zero => {}
                Value::Int(number) => {
                    bulk += 1 + u64::from(*number < 0);
                    magnitude += number.unsigned_abs();
                }
                Value::Float(number) if !number.is_finite() => bulk += 40,
                Value::Float(number) => {
                    let single = matches!(self.program.shape(domain), Shape::Float(float) if float.single);
                    let text = if single { format!("{:?}", *number as f32) } else { format!("{number:?}") };
                    bulk += text.len() as u64 + if text.contains('e') { 8 } else { 0 };
                    magnitude += u128::from(number.abs().to_bits());
                }
                Value::Bytes { head, len } => {
                    let text = self.fresh_of(domain).is_some_and(|fresh| fresh.text);
                    bulk += 4 + head.iter().map(|&byte| byte_bulk(byte, text)).sum::<u64>();
                    magnitude += u128::from(*len) + head.iter().map(|&byte| u128::from(byte)).sum::<u128>();
                }
                Value::Items { head, len } => {
                    bulk += 4 + head.len() as u64;
                    magnitude += u128::from(*len);
                }
                Value::List(items) => bulk += 1 + items.len() as u64,
                Value::Member(..) | Value::Object(_) | Value::Address(_) => bulk += 2,
            });
        }
        Simplicity { liberties, steps: test.steps.len(), bulk, magnitude }
    }
}
