//! Turns test cases into a worker's instructions.

use casewright_model::{
    DescribedBuffer, DomainId, Field, MAX_CHECKED_BYTES, Observe, Program, Root, Shape, Step, TestCase, Value,
};

use super::layout::{BLOCK_ALIGNMENT, Layout, Placement, SlotKind, alignment_for};
use super::protocol::*;
use crate::infer::contract::{Cell, Leaf};

/// How many bytes of an output are read. A change farther into it goes unseen.
const MAX_WATCHED_BYTES: u32 = 4096;
/// The bytes of a `long double` that hold its value. The rest is padding.
const LONG_DOUBLE_BYTES: u32 = 10;

/// Appends the instructions of one test case to `out`.
pub struct Encoder<'a> {
    pub layout: &'a Layout,
    pub program: &'a Program,
    pub test: &'a TestCase,
    pub out: &'a mut Vec<u8>,
}

/// The record whose fields a length or an end pointer refers to.
struct Siblings<'a> {
    fields: &'a [Field],
    placements: &'a [Placement],
    values: &'a [Value],
}

impl Encoder<'_> {
    /// Writes the test's length in words, then its instructions.
    pub fn encode(&mut self, observe: Observe) {
        let start = self.out.len();
        self.words([0]);
        for step in &self.test.steps {
            let operation = &self.program.operations[step.operation];
            let frame = &self.layout.frames[step.operation];
            self.align(frame.alignment);
            self.words([OP_STEP, step.id.into(), frame.size]);
            self.record(&operation.parameters, &frame.arguments, &step.arguments, 0);
            if observe == Observe::Readings {
                self.watch_all(step, MAX_WATCHED_BYTES);
            }
            self.words([OP_CALL, step.operation as u32, step.repeat]);
            match observe {
                Observe::Nothing => {}
                Observe::Digest => self.watch_all(step, MAX_CHECKED_BYTES as u32),
                Observe::Readings => self.watch_all(step, MAX_WATCHED_BYTES),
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

    /// Aligns the next block, if it needs more than every block has.
    #[inline]
    fn align(&mut self, alignment: u32) {
        if alignment > BLOCK_ALIGNMENT {
            self.words([OP_ALIGN, alignment]);
        }
    }

    /// Stores a step's arguments or a record's fields. Nearly every run comes through here, mostly with integers.
    #[inline]
    fn record(&mut self, fields: &[Field], placements: &[Placement], values: &[Value], offset: u32) {
        let siblings = Siblings { fields, placements, values };
        let mut may_have_end_pointers = values.len() < placements.len();
        for ((field, &placement), value) in fields.iter().zip(placements).zip(values) {
            if let (SlotKind::Integer { bytes }, None, Value::Int(number)) =
                (placement.kind, placement.bit_width, value)
            {
                self.scalar(offset + placement.byte_offset(), bytes.into(), *number as u64);
            } else {
                may_have_end_pointers |= placement.kind == SlotKind::EndPointer;
                self.field(field, placement, value, offset, &siblings);
            }
        }
        // An end pointer may come before its buffer, which has to exist first.
        if may_have_end_pointers {
            self.end_pointers(&siblings, offset);
        }
    }

    fn end_pointers(&mut self, siblings: &Siblings, offset: u32) {
        for (field, placement) in siblings.fields.iter().zip(siblings.placements) {
            if let Shape::End { of } = *self.program.shape(field.domain) {
                let DescribedBuffer { items, item_size, depth } = self.described(siblings, of);
                let buffer = offset + siblings.placements[of].byte_offset();
                self.words([
                    OP_END_POINTER,
                    offset + placement.byte_offset(),
                    buffer,
                    depth,
                    items * item_size,
                ]);
            }
        }
    }

    fn field(
        &mut self,
        field: &Field,
        placement: Placement,
        value: &Value,
        offset: u32,
        siblings: &Siblings,
    ) {
        match (placement.bit_width, value) {
            (Some(width), Value::Int(bits)) => {
                let bit_offset = offset * 8 + placement.bit_offset;
                self.words([OP_BITS, bit_offset, width, *bits as u32, (*bits >> 32) as u32]);
            }
            (Some(_), _) => {}
            (None, _) => self.value(field.domain, value, offset + placement.byte_offset(), siblings),
        }
    }

    fn described(&self, siblings: &Siblings, of: usize) -> DescribedBuffer {
        self.program.described_buffer(&siblings.fields[of], siblings.values.get(of).unwrap_or(&Value::Zero))
    }

    #[inline]
    fn scalar(&mut self, offset: u32, size: u32, bits: u64) {
        self.words([OP_SCALAR, offset, size.min(8), bits as u32, (bits >> 32) as u32]);
    }

    fn value(&mut self, domain: DomainId, value: &Value, offset: u32, siblings: &Siblings) {
        let program = self.program;
        let layout = self.layout;
        let size = program.domains[domain].size;
        match (program.shape(domain), value) {
            (Shape::Length { of, scale, range, .. }, Value::Zero) => {
                let len = range.clamp(i128::from(self.described(siblings, *of).items) * i128::from(*scale));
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
            (Shape::Record(fields), Value::List(values)) => {
                self.record(fields, &layout.fields[domain], values, offset)
            }
            (Shape::Union { members, .. }, Value::Member(member, value)) => {
                self.field(&members[*member], layout.fields[domain][*member], value, offset, siblings);
            }
            (Shape::Array { item, .. }, Value::List(items)) => self.items(*item, items, offset, siblings),
            (Shape::Pointer(pointer), Value::Bytes { len, .. } | Value::Items { len, .. }) => {
                let Some(fresh) = &pointer.fresh else { return };
                let bytes = (len + u32::from(fresh.is_terminated())) * program.domains[fresh.item].size;
                self.align(alignment_for(program.domains[fresh.item].size));
                self.words([OP_ENTER, offset, bytes, fresh.is_on_heap().into()]);
                if let Value::Bytes { head, .. } = value {
                    self.words([OP_DATA, head.len() as u32]);
                    self.out.extend_from_slice(head);
                    self.out.resize(self.out.len().next_multiple_of(4), 0);
                }
                self.items(fresh.item, value.children(), 0, siblings);
                self.words([OP_LEAVE]);
            }
            (_, Value::Object(reference)) => {
                let Some(producer) = self.test.step_with_id(reference.step) else { return };
                let operation = &program.operations[producer.operation];
                let product = &operation.products[usize::from(reference.product)];
                let frame = &layout.frames[producer.operation];
                let (source, pointers) = match product.parameter {
                    Some(index) => (frame.arguments[index].byte_offset(), 1 + u32::from(product.indirect)),
                    None => (FRAME_RESULT, u32::from(!frame.returns_record)),
                };
                self.words([OP_OBJECT, offset, reference.step.into(), source, pointers]);
            }
            (_, Value::Address(index)) => self.words([OP_ADDRESS, offset, *index]),
            _ => {}
        }
    }

    fn items(&mut self, item: DomainId, items: &[Value], offset: u32, siblings: &Siblings) {
        let size = self.program.domains[item].size;
        for (index, value) in items.iter().enumerate() {
            let offset = offset + index as u32 * size;
            match value {
                Value::Int(number) if size <= 8 => self.scalar(offset, size, *number as u64),
                _ => self.value(item, value, offset, siblings),
            }
        }
    }

    fn watch_all(&mut self, step: &Step, max_bytes: u32) {
        let observables = &self.program.operations[step.operation].observables;
        for (observable, cell) in observables.iter().zip(&self.layout.frames[step.operation].observables) {
            self.watch(step, observable.path.root, cell, max_bytes);
        }
    }

    fn watch(&mut self, step: &Step, root: Root, cell: &Cell, max_bytes: u32) {
        let address = cell.address.map_or(0, |index| index + 1);
        let start = match root {
            Root::Exit | Root::State => 0,
            Root::Result => FRAME_RESULT,
            Root::Parameter(index) => self.layout.frames[step.operation].arguments[index].byte_offset(),
        };
        let items = if let Root::Parameter(index) = root { step.arguments[index].buffer_len() } else { None };
        let (mode, bytes) = match cell.leaf {
            _ if items.unwrap_or(1) < cell.needs_items => (WATCH_BYTES, 0),
            Leaf::Int { bit_offset, bits, .. } => (WATCH_BYTES, (bit_offset + bits).div_ceil(8)),
            Leaf::Float { single } => (WATCH_BYTES, if single { 4 } else { 8 }),
            Leaf::Pointer { text } => {
                (if text { WATCH_TEXT } else { WATCH_POINTER }, size_of::<usize>() as u32)
            }
            Leaf::LongDouble => (WATCH_BYTES, LONG_DOUBLE_BYTES),
            Leaf::KnownPointer => (WATCH_KNOWN_POINTER, size_of::<usize>() as u32),
            Leaf::RestOfBlock => (WATCH_REST_OF_BLOCK, max_bytes),
            // An object from an earlier step has no length of its own here.
            Leaf::Bytes(None) if items.is_none() => (WATCH_REST_OF_BLOCK, max_bytes),
            Leaf::Bytes(len) => (WATCH_BYTES, len.or(items).unwrap_or(0).min(max_bytes)),
        };
        self.words([OP_WATCH, address, mode, bytes, cell.offsets.len() as u32]);
        for (index, offset) in cell.offsets.iter().enumerate() {
            self.words([if index == 0 { start + offset } else { *offset }]);
        }
    }
}
