//! Where the inputs and the observables of each operation lie in a worker's memory.

use casewright_model::{Domain, Field, Program, Shape};

use super::protocol::FRAME_RESULT;
use crate::infer::contract::{Cell, Interface};
use crate::read::syntax::Record;

/// The alignment of every block of a worker's memory, and of the arguments within a frame.
pub const BLOCK_ALIGNMENT: u32 = 16;
/// No type is aligned to more than a page.
const MAX_ALIGNMENT: u32 = 4096;
/// The least room that a result or an argument takes, which is that of a pointer.
const MIN_SLOT_BYTES: u32 = 8;

/// An alignment that suits any type of this size, as a size is always a multiple of its type's alignment.
#[inline]
pub fn alignment_for(size: u32) -> u32 {
    (size & size.wrapping_neg()).clamp(BLOCK_ALIGNMENT, MAX_ALIGNMENT)
}

/// Where a member lies within its record, or an argument within its frame.
#[derive(Debug, Clone, Copy)]
pub struct Placement {
    pub bit_offset: u32,
    /// The width in bits, if it is a bit-field.
    pub bit_width: Option<u32>,
    pub kind: SlotKind,
}

/// What the encoder needs to know of a field's domain most often, so that it need not look the domain up.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SlotKind {
    /// An integer that one instruction stores.
    Integer {
        bytes: u8,
    },
    /// A pointer to the end of the buffer in a sibling field.
    EndPointer,
    Other,
}

impl SlotKind {
    fn of(domain: &Domain) -> Self {
        match domain.shape {
            Shape::Int(_) if domain.size <= 8 => Self::Integer { bytes: domain.size as u8 },
            Shape::End { .. } => Self::EndPointer,
            _ => Self::Other,
        }
    }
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
    /// The strictest alignment that an argument may need.
    pub alignment: u32,
    pub arguments: Vec<Placement>,
    pub observables: Vec<Cell>,
    /// Whether the result is a record, so that an object which the step returns is the result itself.
    pub returns_record: bool,
}

/// The layout of a whole program.
#[derive(Debug, Clone, Default)]
pub struct Layout {
    /// For each domain that is a record or a union, where its fields lie.
    pub fields: Vec<Vec<Placement>>,
    /// For each operation, the frame of its steps.
    pub frames: Vec<Frame>,
}

/// Places the fields of a domain. They are those members of its record that some code reads, in their order.
fn place_fields(program: &Program, fields: &[Field], record: &Record) -> Vec<Placement> {
    let mut members = record.members.iter();
    let place = |field: &Field| {
        let member = members.find(|member| member.name == field.name)?;
        let kind = SlotKind::of(&program.domains[field.domain]);
        Some(Placement { bit_offset: member.bit_offset, bit_width: member.bit_width, kind })
    };
    fields.iter().filter_map(place).collect()
}

impl Layout {
    pub fn new(program: &Program, interface: &Interface) -> Self {
        let types = &interface.types;
        let mut layout = Self::default();
        for (domain, typed) in program.domains.iter().zip(&interface.typed) {
            layout.fields.push(match (&domain.shape, types.record(typed.ty)) {
                (Shape::Record(fields) | Shape::Union { members: fields, .. }, Some(record)) => {
                    place_fields(program, fields, record)
                }
                _ => Vec::new(),
            });
        }
        for (operation, binding) in program.operations.iter().zip(&interface.bindings) {
            let result_bytes = binding.result.map_or(0, |ty| types[ty].size);
            let mut frame = Frame {
                size: FRAME_RESULT + result_bytes.max(MIN_SLOT_BYTES),
                alignment: BLOCK_ALIGNMENT,
                arguments: Vec::new(),
                returns_record: binding.result.is_some_and(|ty| types.record(ty).is_some()),
                observables: binding.watched.iter().map(|watched| watched.cell.clone()).collect(),
            };
            for parameter in &operation.parameters {
                let domain = &program.domains[parameter.domain];
                let alignment = alignment_for(domain.size);
                let start = frame.size.next_multiple_of(alignment);
                frame.alignment = frame.alignment.max(alignment);
                frame.arguments.push(Placement {
                    bit_offset: start * 8,
                    bit_width: None,
                    kind: SlotKind::of(domain),
                });
                frame.size = start + domain.size.max(MIN_SLOT_BYTES);
            }
            layout.frames.push(frame);
        }
        layout
    }
}
