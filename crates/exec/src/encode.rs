//! Turns test cases into a worker's instructions.

use casewright_model::{
    DomainId, FRAME_RESULT, Field, Leaf, MAX_CHECKED_BYTES, Observable, Observe, Operation, Program, Root,
    Shape, Step, TestCase, Value,
};

use crate::protocol::*;

/// A change farther into an output than this goes unseen.
const MAX_WATCHED_BYTES: u32 = 4096;

pub struct Encoder<'a> {
    pub program: &'a Program,
    pub test: &'a TestCase,
    pub out: &'a mut Vec<u8>,
}

/// The record whose fields a length or an end pointer refers to.
#[derive(Clone, Copy)]
struct Scope<'a> {
    fields: &'a [Field],
    values: &'a [Value],
    offset: u32,
}

impl Encoder<'_> {
    /// Writes the test's length in words, then its instructions.
    pub fn encode(&mut self, observe: Observe) {
        let start = self.out.len();
        self.words([0]);
        for step in &self.test.steps {
            let operation = &self.program.operations[step.operation];
            self.words([OP_STEP, step.id.into(), operation.frame_size]);
            self.record(&operation.parameters, &step.arguments, 0);
            if observe == Observe::Readings {
                self.watch_all(operation, step, MAX_WATCHED_BYTES);
            }
            self.words([OP_CALL, step.operation as u32, step.repeat]);
            match observe {
                Observe::Nothing => {}
                Observe::Digest => self.watch_all(operation, step, MAX_CHECKED_BYTES as u32),
                Observe::Readings => self.watch_all(operation, step, MAX_WATCHED_BYTES),
            }
        }
        self.words([OP_END]);
        let words = ((self.out.len() - start) / 4 - 1) as u32;
        self.out[start..start + 4].copy_from_slice(&words.to_ne_bytes());
    }

    #[inline]
    fn words<const N: usize>(&mut self, words: [u32; N]) {
        self.out.extend_from_slice(words.map(u32::to_ne_bytes).as_flattened());
    }

    fn record(&mut self, fields: &[Field], values: &[Value], offset: u32) {
        let scope = Scope { fields, values, offset };
        for (field, value) in fields.iter().zip(values) {
            self.field(field, value, offset, scope);
        }
        // An end pointer may come before its buffer, which has to exist first.
        for field in fields {
            if let Shape::End { of } = *self.program.shape(field.domain) {
                let (len, item_size, depth) = self.described(scope, of);
                let buffer = scope.offset + fields[of].bit_offset / 8;
                self.words([OP_END_POINTER, offset + field.bit_offset / 8, buffer, depth, len * item_size]);
            }
        }
    }

    fn field(&mut self, field: &Field, value: &Value, offset: u32, scope: Scope) {
        match (field.bit_width, value) {
            (Some(width), Value::Int(bits)) => {
                self.words([
                    OP_BITS,
                    offset * 8 + field.bit_offset,
                    width,
                    *bits as u32,
                    (*bits >> 32) as u32,
                ]);
            }
            (Some(_), _) => {}
            (None, _) => self.value(field.domain, value, offset + field.bit_offset / 8, scope),
        }
    }

    fn described(&self, scope: Scope, of: usize) -> (u32, u32, u32) {
        self.program.described_buffer(&scope.fields[of], scope.values.get(of).unwrap_or(&Value::Zero))
    }

    fn scalar(&mut self, offset: u32, size: u32, bits: u64) {
        self.words([OP_SCALAR, offset, size.min(8), bits as u32, (bits >> 32) as u32]);
    }

    fn value(&mut self, domain: DomainId, value: &Value, offset: u32, scope: Scope) {
        let program = self.program;
        let size = program.domains[domain].size;
        match (program.shape(domain), value) {
            (Shape::Length { of, scale, range, .. }, Value::Zero) => {
                let len = range.clamp(i128::from(self.described(scope, *of).0) * i128::from(*scale));
                self.scalar(offset, size, len as u64);
            }
            (_, Value::Int(number)) => {
                self.scalar(offset, size, *number as u64);
                if size == 16 {
                    self.scalar(offset + 8, 8, (*number >> 64) as u64);
                }
            }
            (_, Value::Float(number)) => match size {
                4 => self.scalar(offset, 4, (*number as f32).to_bits().into()),
                8 => self.scalar(offset, 8, number.to_bits()),
                _ => self.words([
                    OP_WIDE_FLOAT,
                    offset,
                    number.to_bits() as u32,
                    (number.to_bits() >> 32) as u32,
                ]),
            },
            (Shape::Record(fields), Value::List(values)) => self.record(fields, values, offset),
            (Shape::Union { members, .. }, Value::Member(member, value)) => {
                self.field(&members[*member], value, offset, scope);
            }
            (Shape::Array { item, .. }, Value::List(items)) => self.items(*item, items, offset, scope),
            (Shape::Pointer(pointer), Value::Bytes { len, .. } | Value::Items { len, .. }) => {
                let Some(fresh) = &pointer.fresh else { return };
                let bytes = (len + u32::from(fresh.terminated)) * program.domains[fresh.item].size;
                self.words([OP_ENTER, offset, bytes, fresh.heap.into()]);
                if let Value::Bytes { head, .. } = value {
                    self.words([OP_DATA, head.len() as u32]);
                    self.out.extend_from_slice(head);
                    self.out.resize(self.out.len().next_multiple_of(4), 0);
                }
                self.items(fresh.item, value.children(), 0, scope);
                self.words([OP_LEAVE]);
            }
            (_, Value::Object(reference)) => {
                let Some(producer) = self.test.step_with_id(reference.step) else { return };
                let operation = &program.operations[producer.operation];
                let product = &operation.products[usize::from(reference.product)];
                let source =
                    product.parameter.map_or(FRAME_RESULT, |k| operation.parameters[k].bit_offset / 8);
                self.words([OP_OBJECT, offset, reference.step.into(), source, product.indirect.into()]);
            }
            (_, Value::Address(index)) => self.words([OP_ADDRESS, offset, *index]),
            _ => {}
        }
    }

    fn items(&mut self, item: DomainId, items: &[Value], offset: u32, scope: Scope) {
        let size = self.program.domains[item].size;
        for (index, value) in items.iter().enumerate() {
            self.value(item, value, offset + index as u32 * size, scope);
        }
    }

    fn watch_all(&mut self, operation: &Operation, step: &Step, max_bytes: u32) {
        operation
            .observables
            .iter()
            .for_each(|observable| self.watch(operation, step, observable, max_bytes));
    }

    fn watch(&mut self, operation: &Operation, step: &Step, observable: &Observable, max_bytes: u32) {
        let (address, start, items) = match observable.root {
            Root::Left => (0, 0, None),
            Root::Result => (0, FRAME_RESULT, None),
            Root::Parameter(k) => (0, operation.parameters[k].bit_offset / 8, step.arguments[k].buffer_len()),
            Root::Address(index) => (index + 1, 0, None),
        };
        let (how, bytes) = match observable.leaf {
            _ if items.unwrap_or(1) < observable.needs_items => (WATCH_BYTES, 0),
            Leaf::Int { bit_offset, bits, .. } => (WATCH_BYTES, (bit_offset + bits).div_ceil(8)),
            Leaf::Float { single } => (WATCH_BYTES, if single { 4 } else { 8 }),
            Leaf::Pointer { text } => {
                (if text { WATCH_TEXT } else { WATCH_POINTER }, size_of::<usize>() as u32)
            }
            Leaf::Bytes(len) => (WATCH_BYTES, len.or(items).unwrap_or(0).min(max_bytes)),
        };
        self.words([OP_WATCH, address, how, bytes, observable.offsets.len() as u32]);
        for (index, offset) in observable.offsets.iter().enumerate() {
            self.words([if index == 0 { start + offset } else { *offset }]);
        }
    }
}
