//! Finds the stubs that stand for a device, and adds the operations with which a test fills that device.
//!
//! A device starts from a stub that receives into a buffer. With the address of a register it is a register file, and
//! with the number of a block it is storage. Stubs whose names differ only in their verbs write and erase it.

use std::collections::BTreeSet;

use casewright_model::{IntDomain, OperationId, Relaxation, Shape};

use super::buffers::{BufferPairing, pair};
use super::builder::{ProgramBuilder, field};
use super::interface::{Form, Lvalue};
use super::slots::Slot;
use crate::infer::stubs::device::{DeviceAccess, REMEMBER, Transfer};
use crate::infer::stubs::verbs::{Verb, subject_of};
use crate::infer::stubs::{Linkage, MAX_BYTE_ANSWERS, Stub, StubBehaviour, Writing};
use crate::read::names::{self, identifier, is_among};
use crate::read::syntax::Kind;

/// The words in the name of a parameter that gives the number of a block.
const BLOCK_WORDS: &str = "block blk sector page lba";
/// The words in the name of a parameter that gives a register, or a position within a block.
const OFFSET_WORDS: &str = "reg register addr address index offset off";
/// The most chips that one unit is taken to talk to.
const MAX_CHIP_ADDRESSES: usize = 2;
/// The greatest offset at which a test fills a buffer or a block.
const MAX_OFFSET: i128 = 0xFFFF;

impl ProgramBuilder<'_> {
    /// Joins stubs into devices, and adds the set-ups for those.
    pub fn add_devices(&mut self) {
        let stubs = self.interface.stubs.clone();
        let accesses: Vec<Option<DeviceAccess>> = stubs.iter().map(|stub| self.access_of(stub)).collect();
        let mut affected = BTreeSet::new();
        for (reader, read) in accesses.iter().enumerate() {
            let Some(read @ DeviceAccess { transfer: Transfer::Read { length, .. }, .. }) = read else {
                continue;
            };
            let callers = self.callers(&stubs[reader]);
            let is_addressed = read.block.is_some() || read.offset.is_some();
            let mut is_written = false;
            for (index, access) in accesses.iter().enumerate() {
                if let Some(access) = access
                    && is_addressed
                    && !matches!(access.transfer, Transfer::Read { .. })
                    && access.block.is_some() == read.block.is_some()
                    && subject_of(&access.device) == subject_of(&read.device)
                {
                    self.interface.stubs[index].device =
                        Some(DeviceAccess { device: read.device.clone(), ..access.clone() });
                    affected.extend(self.callers(&stubs[index]).into_iter().chain(callers.clone()));
                    is_written = true;
                }
            }
            let lengths = self.call_sites.constants(&self.callee_key(&stubs[reader]), *length);
            let is_long = lengths.iter().any(|&length| length > MAX_BYTE_ANSWERS.into());
            let is_register_file = read.block.is_none() && read.offset.is_some();
            if is_written || is_long || is_register_file {
                self.interface.stubs[reader].device = Some(read.clone());
            }
            if is_long || is_register_file {
                self.add_preloading(&stubs[reader], read, &callers);
            }
        }

        if affected.is_empty() {
            return;
        }
        let int = self.int_type();
        let one =
            self.add_domain(int, None, Shape::Int(IntDomain { min: 1, max: 1, ..IntDomain::default() }));
        let form = Form::assignment_to(Lvalue::plain(REMEMBER));
        self.add_setup(form, vec![field("value", one)], Some(Relaxation::OddStub), &Vec::from_iter(affected));
    }

    /// Whether preloading serves a stub better than a script: it surely reads registers, or it fills a buffer that the
    /// unit reads beyond the reach of a script.
    pub fn is_better_preloaded(&self, stub: &Stub) -> bool {
        let Some(DeviceAccess { block, offset, transfer: Transfer::Read { length, .. }, .. }) =
            self.access_of(stub)
        else {
            return false;
        };
        let callee = self.callee_key(stub);
        if let (None, Some(offset)) = (block, offset) {
            // With few values, a mere `address` is rather that of a chip on a bus.
            let is_named = identifier(&stub.parameter_names[offset])
                .split('_')
                .any(|word| is_among("reg register", word));
            return is_named || self.call_sites.constants(&callee, offset).len() > MAX_CHIP_ADDRESSES;
        }
        let longest = self.call_sites.constants(&callee, length).pop_last().unwrap_or(0);
        self.far_subscripts().first().is_some_and(|&subscript| subscript < longest)
    }

    /// What a stub would do to a device of its own name, going by its verb and its parameters.
    fn access_of(&self, stub: &Stub) -> Option<DeviceAccess> {
        let types = self.types();
        if stub.behaviour != StubBehaviour::Scripted || matches!(stub.linkage, Linkage::Redirected(Some(_))) {
            return None;
        }
        let parameters = stub.parameter_names.iter().zip(&stub.signature.parameters);
        let slots: Vec<Slot> = parameters.map(|(name, &ty)| Slot::new(name, ty, None)).collect();
        let last_named = |words: &str| {
            slots.iter().rposition(|slot| {
                types.is_int(slot.ty)
                    && !names::is_length(&slot.name)
                    && identifier(&slot.name).split('_').any(|word| is_among(words, word))
            })
        };
        let block = last_named(BLOCK_WORDS);
        let offset = last_named(OFFSET_WORDS).filter(|&offset| Some(offset) != block);
        let transfer = match Verb::of(&stub.name)? {
            Verb::Receives => stub.outputs.iter().find_map(|output| {
                let length = output.length.filter(|_| output.writing != Writing::Never)?;
                Some(Transfer::Read { buffer: output.parameter, length })
            })?,
            Verb::Writes if block.is_some() || offset.is_some() => {
                let pairings = pair(types, self.facts, &stub.name, &slots);
                pairings.iter().enumerate().find_map(|(buffer, pairing)| {
                    let BufferPairing::Buffer(length) = *pairing else { return None };
                    let item = types.pointee(slots[buffer].ty)?;
                    let is_bytes = (types.is_byte(item) || types.is_void(item)) && !types[item].is_volatile;
                    (is_bytes && types.is_int(slots[length].ty)).then_some(Transfer::Write { buffer, length })
                })?
            }
            Verb::Erases if block.is_some() => Transfer::Erase,
            Verb::Writes | Verb::Erases => return None,
        };
        Some(DeviceAccess { device: stub.name.clone(), block, offset, transfer })
    }

    /// Adds the set-up that puts bytes at an address of a register file, or at an offset of every block or buffer.
    fn add_preloading(&mut self, reader: &Stub, read: &DeviceAccess, callers: &[OperationId]) {
        let (ty, holder, hints) = match read.offset.filter(|_| read.block.is_none()) {
            Some(index) => {
                let callee = self.callee_key(reader);
                let holder = self.call_sites.main_holder_of_constants(&callee, index);
                (reader.signature.parameters[index], holder, self.call_sites.constants(&callee, index))
            }
            None => (self.int_type(), None, self.far_subscripts()),
        };
        let greatest =
            self.types().int_range(ty, None).map_or(MAX_OFFSET, |[_, max]| max.min(i32::MAX.into()));
        let max = greatest.min(hints.last().map_or(MAX_OFFSET, |&last| MAX_OFFSET.max(last * 2)));
        let hints = hints.into_iter().filter(|hint| (0..=max).contains(hint)).collect();
        let offset =
            self.add_domain(ty, holder, Shape::Int(IntDomain { min: 0, max, choices: Vec::new(), hints }));
        let byte = Slot::new("answer", self.byte_type(), None);
        let byte = self.domain(&byte);
        let mut parameters = self.script_parameters(byte, MAX_BYTE_ANSWERS);
        parameters.push(field("offset", offset));
        let setup = self.program.operations.len();
        self.add_setup(Form::Answer(reader.name.clone()), parameters, Some(Relaxation::OddStub), callers);
        self.mark_as_outside_data(setup);
    }

    /// The unit's constant subscripts that lie beyond what a script can fill.
    fn far_subscripts(&self) -> BTreeSet<i128> {
        let mut found = BTreeSet::new();
        for code in self.tree.code() {
            code.for_each(&mut |node| {
                if node.kind == Kind::Subscript {
                    found.extend(node.children.iter().filter_map(|child| child.int()));
                }
            });
        }
        found.split_off(&MAX_BYTE_ANSWERS.into())
    }
}
