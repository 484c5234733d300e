//! Where the inputs and the observables of each operation lie in a worker's memory.

use casewright_model::{Field, Program, Shape};

use super::protocol::FRAME_RESULT;
use crate::infer::contract::{Cell, Interface};
use crate::read::syntax::Record;

/// The alignment of the arguments within a frame.
const ARGUMENT_ALIGNMENT: u32 = 16;
/// A result or an argument takes at least the room of a pointer.
const MIN_SLOT_BYTES: u32 = 8;

/// Where a member lies within its record, or an argument within its frame.
#[derive(Debug, Clone, Copy)]
pub struct Placement {
    pub bit_offset: u32,
    /// Only a bit-field has one.
    pub bit_width: Option<u32>,
}

impl Placement {
    pub fn byte_offset(self) -> u32 {
        self.bit_offset / 8
    }
}

/// The memory of one step: a word that says whether a stub left the call, then the result, then the arguments.
#[derive(Debug, Clone, Default)]
pub struct Frame {
    pub size: u32,
    pub arguments: Vec<Placement>,
    pub observables: Vec<Cell>,
}

/// The layout of a whole program.
#[derive(Debug, Clone, Default)]
pub struct Layout {
    /// For each domain that is a record or a union, where its fields lie.
    pub fields: Vec<Vec<Placement>>,
    /// For each operation.
    pub frames: Vec<Frame>,
}

/// A domain has those members of its record that some code reads, in their order.
fn place_fields(fields: &[Field], record: &Record) -> Vec<Placement> {
    let mut members = record.members.iter();
    let placed = fields.iter().filter_map(|field| members.find(|member| member.name == field.name));
    placed.map(|member| Placement { bit_offset: member.bit_offset, bit_width: member.bit_width }).collect()
}

impl Layout {
    pub fn new(program: &Program, interface: &Interface) -> Self {
        let types = &interface.types;
        let mut layout = Self::default();
        for (domain, typed) in program.domains.iter().zip(&interface.typed) {
            layout.fields.push(match (&domain.shape, types.record(typed.ty)) {
                (Shape::Record(fields) | Shape::Union { members: fields, .. }, Some(record)) => {
                    place_fields(fields, record)
                }
                _ => Vec::new(),
            });
        }
        for (operation, binding) in program.operations.iter().zip(&interface.bindings) {
            let result_bytes = binding.result.map_or(0, |ty| types[ty].size);
            let mut frame = Frame {
                size: FRAME_RESULT + result_bytes.max(MIN_SLOT_BYTES),
                arguments: Vec::new(),
                observables: binding.watched.iter().map(|watched| watched.cell.clone()).collect(),
            };
            for parameter in &operation.parameters {
                let start = frame.size.next_multiple_of(ARGUMENT_ALIGNMENT);
                frame.arguments.push(Placement { bit_offset: start * 8, bit_width: None });
                frame.size = start + program.domains[parameter.domain].size.max(MIN_SLOT_BYTES);
            }
            layout.frames.push(frame);
        }
        layout
    }
}
