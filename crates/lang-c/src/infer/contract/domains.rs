//! The domain of an input, from its type and from how the code uses it.

use std::rc::Rc;

use casewright_model::{
    Direction, Domain, DomainId, FloatDomain, Fresh, IntDomain, Nullability, PointerDomain, Relaxation, Shape,
};

use super::buffers::{BufferPairing, pair};
use super::builder::{ProgramBuilder, field};
use super::memory::{SizeHolder, describe_memory, is_output};
use super::objects::{PLAIN_MEMORY, STREAM, kind_name};
use super::slots::Slot;
use crate::read::facts::Holder;
use crate::read::names;
use crate::read::syntax::{TypeId, TypeKind};

/// A record with fewer members is not taken for internal state.
const MIN_STATE_MEMBERS: usize = 12;
/// Records nested deeper than this, directly or through pointers, stay zero.
const MAX_RECORD_DEPTH: usize = 12;
/// A larger record that no code reads stays zero.
const MAX_UNREAD_RECORD_BYTES: u32 = 64;
/// A test cannot keep a larger object on its stack.
const MAX_OBJECT_BYTES: u32 = 1 << 20;
/// The items of an array without a length, which suffice for any count in one byte, and the most bytes that they take.
const FLEXIBLE_ITEMS: u32 = 256;
const FLEXIBLE_BYTES: u32 = 2048;
/// How many bits beyond 64 an input of a 128-bit type uses. The rest is room for the search's own arithmetic.
const EXTRA_WIDE_BITS: u32 = 48;

impl ProgramBuilder<'_> {
    /// Adds the domain of an input that has nothing to do with its siblings.
    pub fn domain(&mut self, slot: &Slot) -> DomainId {
        let shape = match self.types()[slot.ty].kind {
            TypeKind::Bool | TypeKind::Int { .. } | TypeKind::Enum { .. } => {
                Shape::Int(self.int_domain(slot))
            }
            TypeKind::Float => Shape::Float(self.float_domain(slot)),
            TypeKind::Array(item, Some(len)) if !self.types().is_jump_buffer(slot.ty) => {
                Shape::Array { item: self.domain(&Slot { ty: item, ..slot.clone() }), len }
            }
            TypeKind::Record(index) => return self.record(slot.ty, index),
            TypeKind::Pointer(_) => return self.pointer(slot, None),
            _ => Shape::Blank,
        };
        self.add_domain(slot.ty, slot.holder.clone(), shape)
    }

    /// Adds the domains of parameters or members, which may describe each other. `function` is empty for members.
    pub fn sibling_domains(&mut self, function: &str, slots: &[Slot]) -> Vec<DomainId> {
        let pairings = pair(self.types(), self.facts, function, slots);
        let has_offset = slots.iter().zip(&pairings).any(|(slot, pairing)| {
            *pairing == BufferPairing::Alone
                && self.types().is_int(slot.ty)
                && names::is_offset(&slot.name)
                && slot.contract.range.is_none()
        });
        let domain = |(slot, pairing): (&Slot, &BufferPairing)| match *pairing {
            BufferPairing::Alone => self.domain(slot),
            BufferPairing::Buffer(end) if matches!(pairings[end], BufferPairing::EndOf(_)) => {
                if self.points_at_pointer(slot) && !self.points_at_pointer(&slots[end]) {
                    self.cursor(slot)
                } else {
                    self.pointer(slot, Some(SizeHolder { max_len: u32::MAX, has_offset }))
                }
            }
            BufferPairing::Buffer(length) => {
                let counter = Slot::new("", self.pointee_or_own_type(&slots[length]), None);
                let max_len = self.int_domain(&counter).max.min(u32::MAX.into()) as u32;
                self.pointer(slot, Some(SizeHolder { max_len, has_offset }))
            }
            BufferPairing::EndOf(of) => self.add_domain(slot.ty, None, Shape::End { of }),
            BufferPairing::LengthOf(of) => self.length(slot, of, &slots[of]),
        };
        slots.iter().zip(&pairings).map(domain).collect()
    }

    fn pointee_or_own_type(&self, slot: &Slot) -> TypeId {
        self.types().pointee(slot.ty).unwrap_or(slot.ty)
    }

    fn points_at_pointer(&self, slot: &Slot) -> bool {
        self.types().pointee(slot.ty).is_some_and(|item| self.types().pointee(item).is_some())
    }

    /// Adds the domain of the length of `buffer`, which is the sibling at the index `of`, or of a pointer to it.
    fn length(&mut self, slot: &Slot, of: usize, buffer: &Slot) -> DomainId {
        let counter = self.pointee_or_own_type(slot);
        let item_size = self.types().pointee(buffer.ty).map_or(1, |item| self.types()[item].size.max(1));
        let scale = if names::counts_bytes(&slot.name) { item_size } else { 1 };
        let range = self.int_domain(&Slot { ty: counter, ..slot.clone() });
        let shape = Shape::Length { of, scale, range, always_true: false };
        let length = self.add_domain(counter, slot.holder.clone(), shape);
        if counter == slot.ty { length } else { self.pointer_to_one(slot, length) }
    }

    /// Adds the domain of a pointer to a pointer that moves through a buffer, whose end a sibling holds.
    fn cursor(&mut self, slot: &Slot) -> DomainId {
        let inner = Slot::new(&slot.name, self.pointee_or_own_type(slot), None);
        let buffer = self.pointer(&inner, Some(SizeHolder { max_len: u32::MAX, has_offset: false }));
        self.pointer_to_one(slot, buffer)
    }

    fn pointer_to_one(&mut self, slot: &Slot, item: DomainId) -> DomainId {
        let pointer = PointerDomain {
            fresh: Some(Fresh::single(item)),
            nullability: self.nullability(slot),
            ..PointerDomain::default()
        };
        self.add_domain(slot.ty, slot.holder.clone(), Shape::Pointer(pointer))
    }

    fn int_domain(&self, slot: &Slot) -> IntDomain {
        // The settings can name any parameter as a length, even one that is no integer.
        let [mut min, mut max] =
            self.types().int_range(slot.ty, slot.bit_width).unwrap_or([0, u32::MAX.into()]);
        if self.types()[slot.ty].size == 16 && self.types().is_int(slot.ty) && slot.bit_width.is_none() {
            min <<= EXTRA_WIDE_BITS;
            max = ((max + 1) << EXTRA_WIDE_BITS) - 1;
        }
        if let Some([low, high]) = &slot.contract.range
            && let Some(low) = low.as_int()
            && let Some(high) = high.as_int()
        {
            [min, max] = [low, high].map(|bound| bound.clamp(min, max));
        }
        let mut choices = match &self.types()[slot.ty].kind {
            TypeKind::Enum { enumerators, .. } => meant_values(enumerators),
            _ => Vec::new(),
        };
        choices.retain(|value| (min..=max).contains(value));
        if let Some(devices) = slot.holder.as_ref().and_then(|holder| self.devices.of_bases.get(holder))
            && slot.contract.range.is_none()
        {
            let addresses = devices.iter().map(|device| i128::from(device.address));
            choices = addresses.filter(|address| (min..=max).contains(address)).collect();
            // Any other address only faults, unless the code compares it with something first.
            if slot.uses(self.facts).constants.is_empty() {
                min = choices.iter().copied().min().unwrap_or(min);
                max = choices.iter().copied().max().unwrap_or(max);
            }
        }
        IntDomain { min, max, choices, hints: slot.uses(self.facts).constants.keys().copied().collect() }
    }

    fn float_domain(&self, slot: &Slot) -> FloatDomain {
        let single = self.types()[slot.ty].size == 4;
        let range = slot.contract.range.as_ref().and_then(|[low, high]| low.as_float().zip(high.as_float()));
        // New values are drawn across the range, so its width has to be finite.
        let most = if single { f32::MAX.into() } else { f64::MAX / 2.0 };
        FloatDomain {
            single,
            range: range.map(|(low, high)| (low.clamp(-most, most), high.clamp(-most, most))),
        }
    }

    /// The domain of the record with this index, which is added the first time. It has the members that code reads
    /// or sets to zero.
    fn record(&mut self, ty: TypeId, index: usize) -> DomainId {
        if let Some(&known) = self.record_domains.get(&index) {
            return known;
        }
        let domain = self.add_domain(ty, None, Shape::Blank);
        if self.open_records.len() >= MAX_RECORD_DEPTH {
            return domain;
        }
        let read = Rc::clone(&self.read);
        let cleared = Rc::clone(&self.cleared);
        let record = &self.types().records[index];
        let is_ever_read = record.members.iter().any(|member| read.contains(&Holder::member(record, member)));
        // A record that is only copied or passed on still needs values, for the checks to see them arrive.
        let needs_all_members =
            !is_ever_read && self.types()[ty].size <= MAX_UNREAD_RECORD_BYTES && !record.in_system_header;

        self.record_domains.insert(index, domain);
        self.open_records.push(index);
        self.program.domains[domain].shape = self.record_shape(index, &|holder| {
            needs_all_members || read.contains(holder) || cleared.contains(holder)
        });
        self.open_records.pop();
        self.add_room_for_flexible_member(domain, index);
        domain
    }

    /// Gives items to the array without a length that ends a struct. C lets only a static variable have such items, so
    /// the struct may hold nothing but numbers.
    fn add_room_for_flexible_member(&mut self, domain: DomainId, index: usize) {
        let record = &self.tree.types.records[index];
        let Some((member, item)) = self.types().flexible_member(record) else { return };
        let Shape::Record(fields) = self.program.shape(domain) else { return };
        let Some(array) = fields.last().filter(|field| field.name == member.name).map(|field| field.domain)
        else {
            return;
        };
        if !self.premises.is_for_suite || !self.holds_only_numbers(self.interface.typed[domain].ty) {
            return;
        }
        let item_size = self.types()[item].size.max(1);
        let len = FLEXIBLE_ITEMS.min(FLEXIBLE_BYTES / item_size).max(1);
        let item = self.domain(&Slot::new(&member.name, item, Some(Holder::member(record, member))));
        self.program.domains[array] = Domain { size: len * item_size, shape: Shape::Array { item, len } };
        self.program.domains[domain].size += len * item_size;
    }

    /// The shape of a record with its anonymous members and those that `matters` accepts. The others stay zero.
    pub fn record_shape(&mut self, index: usize, matters: &dyn Fn(&Holder) -> bool) -> Shape {
        let record = &self.tree.types.records[index];
        let mut slots = Slot::of_members(record);
        slots.retain(|slot| slot.name.is_empty() || slot.holder.as_ref().is_some_and(matters));
        let domains: Vec<DomainId> = if record.is_union {
            slots.iter().map(|slot| self.domain(slot)).collect()
        } else {
            self.sibling_domains("", &slots)
        };
        let fields = slots.iter().zip(domains).map(|(slot, domain)| field(&slot.name, domain)).collect();
        if record.is_union {
            Shape::Union { identity: index, members: fields }
        } else {
            Shape::Record(fields)
        }
    }

    fn nullability(&self, slot: &Slot) -> Nullability {
        let uses = slot.uses(self.facts);
        let is_stored = matches!(slot.holder, Some(Holder::Field(..) | Holder::Global(_)));
        let is_untouched = is_stored && !uses.dereferenced_here && uses.flows_to.is_empty();
        let tolerates_null = slot.holder.as_ref().is_some_and(|holder| self.facts.tolerates_null(holder));
        match slot.contract.nullable {
            Some(true) => Nullability::Nullable,
            Some(false) => Nullability::NeverNull,
            None if is_untouched || tolerates_null => Nullability::Nullable,
            None if uses.null_tested_later => Nullability::NullIfRelaxed,
            None => Nullability::NeverNull,
        }
    }

    /// Adds the domain of a pointer. `size` is given if a sibling holds the length or the end of what it points at.
    fn pointer(&mut self, slot: &Slot, size: Option<SizeHolder>) -> DomainId {
        let pointer = if matches!(self.types()[self.pointee_or_own_type(slot)].kind, TypeKind::Function(_)) {
            self.function_pointer(slot)
        } else {
            self.data_pointer(slot, size)
        };
        self.add_domain(slot.ty, slot.holder.clone(), Shape::Pointer(pointer))
    }

    /// The domain of a pointer to a stub. Where no stub can be written, the pointer is null.
    fn function_pointer(&mut self, slot: &Slot) -> PointerDomain {
        let stub = self.callback(slot);
        let nullability = if stub.is_some() { self.nullability(slot) } else { Nullability::Nullable };
        PointerDomain { nullability, addresses: Vec::from_iter(stub), ..PointerDomain::default() }
    }

    /// The domain of a pointer to an object from an earlier call, to the test's own memory, or to a placeholder.
    fn data_pointer(&mut self, slot: &Slot, size: Option<SizeHolder>) -> PointerDomain {
        let uses = slot.uses(self.facts);
        let mut pointer = PointerDomain { nullability: self.nullability(slot), ..PointerDomain::default() };
        let mut item = self.pointee_or_own_type(slot);
        let mut kind_names = Vec::from_iter(kind_name(self.types(), slot.ty));
        if self.types().is_void(item) && size.is_none() {
            kind_names.extend(uses.cast_to.iter().cloned());
            item = self.record_behind_void(slot).unwrap_or(item);
        }
        let record = self.types().record(item);

        // One object from a call cannot stand for the array that a member points at.
        let is_table = uses.indexed && slot.is_member() && record.is_some();
        let is_many = size.is_some() || slot.contract.length.is_some() || is_table;
        if !is_many && slot.contract.constructed != Some(false) {
            pointer.kinds = kind_names.iter().filter_map(|name| self.objects.known(name)).collect();
        }

        let is_opaque = !self.types().is_void(item) && self.types()[item].size == 0;
        let is_stream = record.is_some_and(|record| record.in_system_header && record.name == STREAM);
        if is_opaque {
            if pointer.kinds.is_empty() && !uses.read && !uses.written {
                // Nothing that can run looks inside, so any address will do.
                pointer.addresses = self.placeholders();
            }
        } else if !is_stream && self.types()[item].size <= MAX_OBJECT_BYTES && self.types().is_nameable(item)
        {
            let is_forged = (!pointer.kinds.is_empty() && self.must_be_constructed(slot, &kind_names))
                || self.is_internal_state(slot, item);
            let relaxation = is_forged.then_some(Relaxation::ForgedState);
            pointer.fresh = Some(Fresh { relaxation, ..self.fresh(slot, item, size) });
        }

        let devices = self.devices_behind(slot.ty).to_vec();
        if !devices.is_empty() && !is_many && !uses.indexed {
            pointer.kinds.clear();
            pointer.addresses = devices.into_iter().map(|device| self.address(device.name)).collect();
            if let Some(fresh) = &mut pointer.fresh {
                fresh.relaxation = Some(Relaxation::ForgedState);
            }
        }

        // A record that can contain itself has to end somewhere.
        let is_recursive = self.contains_open_record(item);
        let is_unmakeable =
            pointer.fresh.is_none() && pointer.kinds.is_empty() && pointer.addresses.is_empty();
        if is_recursive || (is_unmakeable && !slot.is_parameter()) {
            pointer.nullability = Nullability::Nullable;
        }
        pointer
    }

    /// The record that a `void *` really points at, if the code casts it to just one and takes it for no array.
    pub fn record_behind_void(&self, slot: &Slot) -> Option<TypeId> {
        let uses = slot.uses(self.facts);
        if uses.cast_to.len() != 1 || uses.indexed {
            return None;
        }
        let types = self.types();
        let is_cast_to = |ty| types.record(ty).is_some_and(|record| uses.cast_to.contains(&record.name));
        (0..types.all.len()).find(|&ty| !types[ty].is_const && is_cast_to(ty))
    }

    /// Whether the contract wants an object from a call here, so that a test which fills one in forges state.
    fn must_be_constructed(&self, slot: &Slot, kind_names: &[String]) -> bool {
        let uses = slot.uses(self.facts);
        // Plain memory that the code only passes on can come from anywhere.
        let is_touched = uses.indexed || uses.read || uses.written || uses.freed;
        let is_constructed =
            |name: &String| self.objects.constructed.contains(name) && (name != PLAIN_MEMORY || is_touched);
        slot.contract.constructed == Some(true) || kind_names.iter().any(is_constructed)
    }

    /// Whether a slot points at a large record of pointers that the code changes. Such a record has invariants, even
    /// if nothing here builds one.
    fn is_internal_state(&self, slot: &Slot, item: TypeId) -> bool {
        let types = self.types();
        let is_intricate = types.record(item).is_some_and(|record| {
            let pointers = record.members.iter().filter_map(|member| types.pointee(member.ty));
            record.members.len() >= MIN_STATE_MEMBERS
                && pointers.filter(|&item| types.signature(item).is_none()).count() >= 2
        });
        is_intricate && slot.uses(self.facts).written && slot.contract.constructed != Some(false)
    }

    /// Whether a type holds, by value, a record whose domain is still being built.
    fn contains_open_record(&self, ty: TypeId) -> bool {
        match self.types()[ty].kind {
            TypeKind::Array(item, _) => self.contains_open_record(item),
            TypeKind::Record(index) => {
                self.open_records.contains(&index)
                    || self.types().records[index]
                        .members
                        .iter()
                        .any(|member| self.contains_open_record(member.ty))
            }
            _ => false,
        }
    }

    /// The domain of one object that the code only writes, if it sets numbers in it to zero. A test may fill in those.
    fn cleared_output(&mut self, slot: &Slot, pointee: TypeId) -> Option<DomainId> {
        let is_cleared = slot.is_parameter() && self.cleared.contains(slot.holder.as_ref()?);
        if !is_cleared || slot.contract.output.is_some() {
            return None;
        }
        match self.types()[pointee].kind {
            TypeKind::Record(index) if !self.types().records[index].is_union => {
                let mut members = Slot::of_members(&self.types().records[index]);
                members.retain(|member| self.holds_only_numbers(member.ty));
                let mut inputs: Vec<Holder> =
                    members.into_iter().filter_map(|member| member.holder).collect();
                inputs.retain(|member| self.cleared.contains(member));
                let shape = self.record_shape(index, &|member| inputs.contains(member));
                Some(self.add_domain(pointee, None, shape))
            }
            _ if self.types().is_number(pointee) => {
                Some(self.domain(&Slot::new(&slot.name, pointee, slot.holder.clone())))
            }
            _ => None,
        }
    }

    /// Memory that the test itself provides for a pointer to `pointee`, with the domain of its items.
    fn fresh(&mut self, slot: &Slot, pointee: TypeId, size: Option<SizeHolder>) -> Fresh {
        let ty = if self.types().is_void(pointee) { self.byte_type() } else { pointee };
        // The facts about a pointer also cover the numbers that it points at, but not further pointers.
        let holder = if self.types().pointee(ty).is_none() { slot.holder.clone() } else { None };
        let item = if is_output(self.types(), self.facts, slot, pointee) {
            self.add_domain(ty, holder, Shape::Blank)
        } else {
            let pointee_holder = slot.holder.clone().map(|outer| Holder::Pointee(Box::new(outer)));
            let is_freed = pointee_holder.is_some_and(|holder| self.facts.of(&holder).freed);
            self.domain(&Slot { is_freed, ..Slot::new(&slot.name, ty, holder) })
        };
        let fresh = describe_memory(self.types(), self.facts, slot, pointee, size, item);
        if fresh.is_output()
            && fresh.is_single()
            && let Some(item) = self.cleared_output(slot, pointee)
        {
            return Fresh { item, direction: Direction::Input, ..fresh };
        }
        fresh
    }
}

/// The values of an enumeration. A last enumerator that counts the others, such as `COLOR_COUNT`, is not one.
fn meant_values(enumerators: &[(String, i128)]) -> Vec<i128> {
    let is_count = |name: &str| {
        name.to_uppercase().split('_').any(|word| matches!(word, "COUNT" | "MAX" | "NUM" | "LAST" | "END"))
    };
    let meant = match enumerators {
        [others @ .., (name, value)]
            if !others.is_empty() && *value == others.len() as i128 && is_count(name) =>
        {
            others
        }
        all => all,
    };
    meant.iter().map(|(_, value)| *value).collect()
}
