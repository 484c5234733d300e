//! From a test case to its stored steps.

use std::collections::BTreeMap;

use casewright_model::{DomainId, Field, Program, Shape, Step, TestCase, Value};

use crate::format::Datum;
use crate::names::field_names;
use crate::{CheckSlot, Names, StoredStep};

/// The JSON of deeper values would pass the limit of its own reader.
const MAX_DEPTH: usize = 50;

/// The fields of the nearest record, which a length refers to, and their values.
pub(crate) type Siblings<'a> = (&'a [Field], &'a [Value]);

/// What a length is when it tells the truth. None for another shape.
pub(crate) fn true_length(program: &Program, domain: DomainId, (fields, values): Siblings) -> Option<i128> {
    let Shape::Length { of, scale, range, .. } = program.shape(domain) else { return None };
    let items = program.described_buffer(fields.get(*of)?, values.get(*of).unwrap_or(&Value::Zero)).items;
    Some(range.clamp(i128::from(items) * i128::from(*scale)))
}

fn depth(value: &Value) -> usize {
    1 + value.children().iter().map(depth).max().unwrap_or(0)
}

struct Speller<'a> {
    names: &'a dyn Names,
    test: &'a TestCase,
}

/// The steps from `cleanup` on only free what the test made. Gives none for a test that is nested too deeply.
pub fn spell(names: &dyn Names, test: &TestCase, slots: &[CheckSlot], cleanup: usize) -> Vec<StoredStep> {
    if test.steps.iter().flat_map(|step| &step.arguments).any(|value| depth(value) > MAX_DEPTH) {
        return Vec::new();
    }
    let spell_step = |(position, step): (usize, &Step)| StoredStep {
        operation: names.operation(step.operation),
        with: Speller { names, test }
            .siblings((&names.program().operations[step.operation].parameters, &step.arguments)),
        times: (step.repeat > 1).then_some(step.repeat),
        checks: (slots.iter().filter(|slot| slot.position == position))
            .map(|slot| (names.observable(step.operation, slot.observable), slot.min_bytes))
            .collect(),
        results: BTreeMap::new(),
        cleanup: position >= cleanup,
    };
    test.steps.iter().map(AsRef::as_ref).enumerate().map(spell_step).collect()
}

impl Speller<'_> {
    fn siblings(&self, siblings: Siblings) -> Vec<Datum> {
        siblings
            .0
            .iter()
            .zip(siblings.1)
            .map(|(field, value)| self.value(field.domain, value, siblings))
            .collect()
    }

    fn integer(&self, domain: DomainId, value: i128) -> Datum {
        self.names
            .constant(domain, value)
            .map_or(Datum::number(value), |(name, plus)| Datum::Constant(name, plus))
    }

    fn value(&self, domain: DomainId, value: &Value, siblings: Siblings) -> Datum {
        let program = self.names.program();
        let child = |(index, child)| self.value(program.child_domain(domain, value, index), child, siblings);
        let children = || value.children().iter().enumerate().map(child).collect::<Vec<_>>();
        match (program.shape(domain), value) {
            (Shape::End { .. }, _) => Datum::End,
            (Shape::Length { .. }, Value::Zero) => {
                Datum::number(true_length(program, domain, siblings).unwrap_or(0))
            }
            (Shape::Int(_), Value::Zero) => self.integer(domain, 0),
            (Shape::Float(_), Value::Zero) => Datum::Int(0),
            (_, Value::Zero) => Datum::Zero,
            (_, Value::Int(value)) => self.integer(domain, *value),
            (_, Value::Float(value)) => Datum::Float(format!("{value:?}")),
            (Shape::Record(fields), Value::List(values)) => {
                let members = field_names(fields).into_iter().zip(self.siblings((fields, values)));
                Datum::Members(members.filter(|(_, datum)| *datum != Datum::Zero).collect())
            }
            (Shape::Union { members, .. }, Value::Member(member, _)) => {
                Datum::Members(field_names(members).into_iter().skip(*member).zip(children()).collect())
            }
            (_, Value::List(_) | Value::Member(..)) => Datum::Array(children()),
            (_, Value::Bytes { head, len }) => match std::str::from_utf8(head) {
                Ok(text) if text.chars().all(|c| c.is_ascii_graphic() || c.is_ascii_whitespace()) => {
                    Datum::Text(*len, text.into())
                }
                _ => Datum::Hex(*len, hex::encode_upper(head)),
            },
            (_, Value::Items { len, .. }) => Datum::Items(*len, children()),
            (_, Value::Object(reference)) => {
                let steps = &self.test.steps;
                let Some(position) = steps.iter().position(|step| step.id == reference.step) else {
                    return Datum::Zero;
                };
                let product =
                    &program.operations[steps[position].operation].products[usize::from(reference.product)];
                product.parameter.map_or(Datum::Result(position), |index| Datum::Made(position, index))
            }
            (_, Value::Address(index)) => Datum::Address(self.names.addresses()[*index as usize].clone()),
        }
    }
}
