//! The parameters through which a stub can hand data to the unit.

use super::buffers::{BufferPairing, pair};
use super::builder::ProgramBuilder;
use super::slots::Slot;
use crate::infer::stubs::verbs::Verb;
use crate::infer::stubs::{Linkage, Output, Stub, StubBehaviour, Writing};
use crate::read::facts::Holder;
use crate::read::names;
use crate::read::syntax::{Member, TypeId};

/// A stub fills in no larger record, unless its name says that it receives something.
const MAX_OUTPUT_BYTES: u32 = 64;
/// No stub fills in a larger record.
const MAX_RECEIVED_BYTES: u32 = 1024;

impl ProgramBuilder<'_> {
    /// The parameters that a stub can write through. A `void *` buffer is written in items of the type `byte`.
    pub fn outputs_of(&self, stub: &Stub, slots: &[Slot], byte: TypeId) -> Vec<Output> {
        let types = self.types();
        let pairings = pair(types, self.facts, &stub.name, slots);
        let callee = self.callee_key(stub);
        // Only the unit's own calls can be looked at, so for any other the stub has to write.
        let is_called_elsewhere =
            stub.behaviour != StubBehaviour::Overridable && self.is_called_by_linked_code(stub);
        let mut outputs = Vec::new();
        for (parameter, slot) in slots.iter().enumerate() {
            let Some(item) = types.pointee(slot.ty).filter(|&item| !types[item].is_const) else { continue };
            if types.is_void(item) && pairings[parameter] == BufferPairing::Alone && !is_called_elsewhere {
                outputs.extend(self.untyped_output(stub, parameter));
                continue;
            }
            if self.premises.may_fake_linked_code
                && types.pointed_record(item).is_some()
                && !is_called_elsewhere
            {
                // One that holds an object already is the unit's to keep.
                let is_unset = self.call_sites.passes_unset_locals(&callee, parameter);
                let writing = if is_unset { Writing::Always } else { Writing::WhenScripted };
                outputs.push(Output { parameter, item, length: None, record: None, writing });
                continue;
            }
            let is_filled_with_bytes =
                (types.is_byte(item) || types.is_void(item)) && !names::sends(&stub.name);
            let length = match pairings[parameter] {
                BufferPairing::Buffer(length) if is_filled_with_bytes && types.is_int(slots[length].ty) => {
                    Some(length)
                }
                BufferPairing::Alone if self.is_plain_output(item, stub) => None,
                _ => continue,
            };
            let item = if types.is_void(item) { byte } else { item };
            let writing = if is_called_elsewhere {
                Writing::Always
            } else {
                self.call_sites.writing(&callee, parameter)
            };
            outputs.push(Output { parameter, item, length, record: None, writing });
            if let Some(length) = length.filter(|_| writing != Writing::Never) {
                outputs.extend(self.record_outputs(&callee, parameter, length));
            }
        }
        outputs
    }

    /// The outputs for the records that calls pass as a buffer, as in `receive((uint8_t *)&header, sizeof header)`.
    /// A record of which the unit writes all that it reads is one that it sends.
    fn record_outputs(&self, callee: &str, parameter: usize, length: usize) -> Vec<Output> {
        let types = self.types();
        let mut outputs: Vec<Output> = Vec::new();
        for item in self.call_sites.objects_passed_whole(callee, parameter, length) {
            let Some(record) = types.record(item) else { continue };
            let is_input = |member: &Member| {
                let holder = Holder::member(record, member);
                let is_written = self.facts.effects.values().any(|effects| effects.writes.contains(&holder));
                self.read.contains(&holder) && !is_written
            };
            let name = names::identifier(types.declare(item, "").trim_start_matches("struct "));
            let name = Some(name.trim_end_matches("_t").to_string());
            if self.is_plain_record(item, MAX_RECEIVED_BYTES)
                && record.members.iter().any(is_input)
                && outputs.iter().all(|output| output.record != name)
            {
                let writing = Writing::WhenScripted;
                outputs.push(Output { parameter, item, length: Some(length), record: name, writing });
            }
        }
        outputs
    }

    /// The output of a stub that receives through a `void *` without a length, as a queue does. The calls give its type.
    fn untyped_output(&self, stub: &Stub, parameter: usize) -> Option<Output> {
        let callee = self.callee_key(stub);
        let item = self.call_sites.object_passed(&callee, parameter)?;
        let is_unset = self.call_sites.passes_unset_locals(&callee, parameter);
        let writing = if is_unset { Writing::Always } else { Writing::WhenScripted };
        let is_received = Verb::of(&stub.name) == Some(Verb::Receives) && !self.types()[item].is_const;
        (is_received && self.is_plain_output(item, stub)).then_some(Output {
            parameter,
            item,
            length: None,
            record: None,
            writing,
        })
    }

    pub fn is_called_by_linked_code(&self, stub: &Stub) -> bool {
        self.facts.effects.iter().any(|(caller, effects)| {
            let calls = effects.functions.contains(&stub.name)
                || (stub.linkage == Linkage::Callback && effects.calls_indirectly);
            calls && self.tree.functions.get(caller).is_none_or(|function| function.body.is_none())
        })
    }

    /// Whether a type is a number, or a small record of numbers that is not one of the unit's own objects.
    fn is_plain_output(&self, item: TypeId, stub: &Stub) -> bool {
        let types = self.types();
        let Some(record) = types.record(item) else { return types.is_number(item) && !types.is_char(item) };
        let is_read = |member: &Member| self.read.contains(&Holder::member(record, member));
        let is_plain = if Verb::of(&stub.name) == Some(Verb::Receives) {
            self.is_plain_record(item, MAX_RECEIVED_BYTES)
        } else {
            self.is_plain_record(item, MAX_OUTPUT_BYTES)
                && record.members.iter().all(|member| types.is_number(member.ty))
        };
        is_plain && record.members.iter().any(is_read) && !self.public_records.contains(&record.name)
    }

    /// Whether a test can assign a record, which holds only numbers and has at most so many bytes.
    fn is_plain_record(&self, ty: TypeId, max_bytes: u32) -> bool {
        self.types()[ty].size <= max_bytes && self.is_assignable(ty) && self.holds_only_numbers(ty)
    }
}
