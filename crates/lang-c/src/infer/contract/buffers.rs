//! Pairs buffers with their lengths and ends, among a function's parameters or a record's members.

use crate::infer::settings::{Length, ParameterContract};
use crate::read::facts::{Facts, Holder, Uses};
use crate::read::names;
use crate::read::syntax::{TypeId, Types};

/// A parameter or a member.
#[derive(Clone)]
pub struct Slot {
    pub name: String,
    pub ty: TypeId,
    pub holder: Option<Holder>,
    /// The `N` of `T name[N]`, or zero for `T name[]`.
    pub declared_len: Option<u32>,
    pub bit_width: Option<u32>,
    /// It is freed through the pointer that points at it.
    pub is_freed: bool,
    pub contract: ParameterContract,
}

impl Slot {
    pub fn new(name: &str, ty: TypeId, holder: Option<Holder>) -> Self {
        Self {
            name: name.to_string(),
            ty,
            holder,
            declared_len: None,
            bit_width: None,
            is_freed: false,
            contract: ParameterContract::default(),
        }
    }

    pub fn uses<'a>(&self, facts: &'a Facts) -> &'a Uses {
        facts.of(self.holder.as_ref().unwrap_or(&Holder::Result(String::new())))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Alone,
    /// Its size is given by the slot with this index.
    Buffer(usize),
    LengthOf(usize),
    EndOf(usize),
}

pub fn pair(types: &Types, facts: &Facts, owner: &str, slots: &[Slot]) -> Vec<Part> {
    let mut parts = vec![Part::Alone; slots.len()];
    let join = |parts: &mut Vec<Part>, buffer: usize, size: usize| {
        let is_end = types.pointee(slots[size].ty).is_some_and(|item| {
            !types.is_int(item) || names::is_end(&slots[size].name) || types.is_byte(item)
        });
        (parts[buffer], parts[size]) =
            (Part::Buffer(size), if is_end { Part::EndOf(buffer) } else { Part::LengthOf(buffer) });
    };
    for (buffer, slot) in slots.iter().enumerate() {
        if let Some(Length::Parameter(name)) = &slot.contract.length
            && let Some(size) = slots.iter().position(|other| other.name == *name)
            // A length follows one buffer. Others that name it are of unknown size, so their overruns are hints.
            && size != buffer
            && parts[size] == Part::Alone
        {
            join(&mut parts, buffer, size);
        }
    }

    let can_be_buffer = |slot: &Slot| {
        let Some(item) = types.pointee(slot.ty) else { return false };
        let uses = slot.uses(facts);
        let is_handle = types.is_void(item)
            && (types[slot.ty].name.is_some() && !uses.indexed && !uses.read && !uses.written
                || names::allocates(owner)
                || names::releases(owner));
        let is_many = uses.indexed
            || slot.declared_len == Some(0)
            || types.is_byte(item)
            || types.is_void(item)
            || (types.is_number(item) && !uses.dereferenced_here);
        slot.contract.length.is_none()
            && is_many
            && !is_handle
            && (types[item].size > 0 || types.is_void(item))
    };
    let can_be_length = |slot: &Slot| {
        let uses = slot.uses(facts);
        let is_in_out = types.pointee(slot.ty).is_some_and(|item| types.is_int(item) && !types.is_byte(item))
            && uses.read
            && !uses.indexed;
        let is_number = types.is_int(slot.ty)
            && !(uses.compared_with_sizeof && slot.name.contains("stream"))
            && slot.bit_width.is_none();
        (is_number || is_in_out) && slot.contract.range.is_none() && !names::is_offset(&slot.name)
    };
    let is_named = |slot: &Slot| names::is_length(&slot.name);
    let is_loop_bound = |buffer: &Slot, slot: &Slot| {
        let is_size = types[slot.ty].name.as_deref() == Some("size_t") && slot.name.len() <= 1;
        is_size
            || (buffer.uses(facts).indexed
                && slot.uses(facts).compared_with_local
                && matches!(slot.holder, Some(Holder::Parameter(..))))
    };
    let ends = |buffer: &Slot, slot: &Slot| {
        let item_size = |ty| types.pointee(ty).map(|item| (types[item].size, types.pointee(item).is_some()));
        let cursor = types.pointee(buffer.ty).and_then(item_size);
        let same =
            item_size(slot.ty).is_some_and(|item| Some(item) == item_size(buffer.ty) || Some(item) == cursor);
        same && names::is_end(&slot.name) && !slot.uses(facts).written && slot.contract.length.is_none()
    };

    // As in `(source, dest, input_size, max_output_size)`, where the neighbours are not the pairs.
    let begins_group = |first: usize| match slots.get(first..first + 4) {
        Some([input, output, length, room]) => {
            [input, output].into_iter().all(can_be_buffer)
                && [length, room].into_iter().all(|slot| can_be_length(slot) && is_named(slot))
                && types.pointee(input.ty).is_some_and(|item| types[item].is_const)
                && (names::is_capacity(&room.name) || names::is_output(&room.name))
        }
        _ => false,
    };

    // The surest rule goes first, so that a weaker one cannot take a length away.
    let rules: [&dyn Fn(usize, usize) -> bool; 7] = [
        &|b, s| b < s && ends(&slots[b], &slots[s]),
        &|b, s| {
            can_be_buffer(&slots[b])
                && can_be_length(&slots[s])
                && names::is_capacity(&slots[s].name)
                && names::mentions(&slots[s].name, &slots[b].name)
        },
        &|b, s| {
            can_be_buffer(&slots[b])
                && can_be_length(&slots[s])
                && is_named(&slots[s])
                && names::mentions(&slots[s].name, &slots[b].name)
        },
        &|b, s| s == b + 2 && (begins_group(b) || b.checked_sub(1).is_some_and(begins_group)),
        &|b, s| {
            s == b + 1
                && can_be_buffer(&slots[b])
                && can_be_length(&slots[s])
                && (is_named(&slots[s]) || is_loop_bound(&slots[b], &slots[s]))
        },
        &|b, s| {
            s + 1 == b
                && can_be_buffer(&slots[b])
                && can_be_length(&slots[s])
                && is_named(&slots[s])
                && !slots[b].uses(facts).text
        },
        &|b, s| {
            let is_parameter =
                matches!(slots[b].holder, Some(Holder::Parameter(..))) && slots[b].uses(facts).indexed;
            s == b + 2
                && is_parameter
                && can_be_buffer(&slots[b])
                && can_be_length(&slots[s])
                && is_named(&slots[s])
                && !slots[b].uses(facts).text
        },
    ];
    for rule in rules {
        for (buffer, size) in
            (0..slots.len()).flat_map(|buffer| (0..slots.len()).map(move |size| (buffer, size)))
        {
            if buffer != size
                && parts[buffer] == Part::Alone
                && parts[size] == Part::Alone
                && rule(buffer, size)
            {
                join(&mut parts, buffer, size);
            }
        }
    }
    parts
}
