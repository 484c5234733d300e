//! The domain of an input, from its type and from how the code uses it.

use std::rc::Rc;

use casewright_model::{
    Content, Direction, Domain, DomainId, Extent, Field, FloatDomain, Fresh, IntDomain, Nullability,
    PointerDomain, Relaxation, Shape, Storage,
};

use super::buffers::{Part, Slot, pair};
use super::objects::{PLAIN_MEMORY, kind_name};
use super::{Builder, Typed};
use crate::infer::settings::Length;
use crate::read::facts::Holder;
use crate::read::names;
use crate::read::syntax::{TypeId, TypeKind};

const MAX_INPUT_BYTES: u32 = 4096;
/// For outputs, and for memory that the code builds its own structures in.
const MAX_ROOM_BYTES: u32 = 1 << 16;
const MAX_ITEMS: u32 = 256;
const MIN_STATE_MEMBERS: usize = 12;
/// Records nested deeper than this, directly or through pointers, stay zero.
const MAX_RECORD_DEPTH: usize = 12;
/// A test cannot keep a larger object on its stack.
const MAX_OBJECT_BYTES: u32 = 1 << 20;

fn extent(is_terminated: bool, is_size_guessed: bool) -> Extent {
    match (is_terminated, is_size_guessed) {
        (false, false) => Extent::Known,
        (true, false) => Extent::Terminated,
        (false, true) => Extent::Guessed,
        (true, true) => Extent::TerminatedInGuessedRoom,
    }
}

impl Builder<'_> {
    pub(super) fn add_domain(&mut self, ty: TypeId, holder: Option<Holder>, shape: Shape) -> DomainId {
        self.program.domains.push(Domain { size: self.types()[ty].size, shape });
        self.out.typed.push(Typed { ty, holder });
        self.out.typed.len() - 1
    }

    /// The domains of parameters or members, which may describe each other.
    pub(super) fn sibling_domains(&mut self, owner: &str, slots: &[Slot]) -> Vec<DomainId> {
        let parts = pair(self.types(), self.facts, owner, slots);
        let has_offset = slots.iter().zip(&parts).any(|(slot, part)| {
            *part == Part::Alone
                && self.types().is_int(slot.ty)
                && names::is_offset(&slot.name)
                && slot.contract.range.is_none()
        });
        let domain = |(slot, part): (&Slot, &Part)| match *part {
            Part::Alone => self.domain(slot),
            Part::Buffer(size) => {
                let counter = self.types().pointee(slots[size].ty).unwrap_or(slots[size].ty);
                let is_end = matches!(parts[size], Part::EndOf(_));
                let max_len = if is_end {
                    u32::MAX
                } else {
                    self.int_domain(&Slot::new("", counter, None)).max.min(u32::MAX.into()) as u32
                };
                let is_cursor = is_end
                    && self.types().pointee(slot.ty).and_then(|item| self.types().pointee(item)).is_some()
                    && self
                        .types()
                        .pointee(slots[size].ty)
                        .and_then(|item| self.types().pointee(item))
                        .is_none();
                if is_cursor {
                    self.cursor(slot, Some(max_len))
                } else {
                    self.pointer(slot, Some(max_len), has_offset)
                }
            }
            Part::EndOf(of) => self.add_domain(slot.ty, None, Shape::End { of }),
            Part::LengthOf(of) => self.length(slot, of, &slots[of]),
        };
        slots.iter().zip(&parts).map(domain).collect()
    }

    fn length(&mut self, slot: &Slot, of: usize, buffer: &Slot) -> DomainId {
        let counter = self.types().pointee(slot.ty).unwrap_or(slot.ty);
        let item_size = self.types().pointee(buffer.ty).map_or(1, |item| self.types()[item].size.max(1));
        let scale = if slot.name.to_lowercase().contains("byte") { item_size } else { 1 };
        let range = self.int_domain(&Slot { ty: counter, ..slot.clone() });
        let length = self.add_domain(
            counter,
            slot.holder.clone(),
            Shape::Length { of, scale, range, always_true: false },
        );
        if counter == slot.ty { length } else { self.pointer_to_one(slot, length) }
    }

    fn pointer_to_one(&mut self, slot: &Slot, item: DomainId) -> DomainId {
        let pointer = PointerDomain { fresh: Some(Fresh::single(item)), ..self.nullability(slot) };
        self.add_domain(slot.ty, slot.holder.clone(), Shape::Pointer(pointer))
    }

    /// A pointer to a pointer that moves through a buffer.
    fn cursor(&mut self, slot: &Slot, max_len: Option<u32>) -> DomainId {
        let inner = Slot {
            ty: self.types().pointee(slot.ty).unwrap_or(slot.ty),
            ..Slot::new(&slot.name, slot.ty, None)
        };
        let buffer = self.pointer(&inner, max_len, false);
        self.pointer_to_one(slot, buffer)
    }

    fn int_domain(&self, slot: &Slot) -> IntDomain {
        let ty = &self.types()[slot.ty];
        // Settings can name any parameter as a length.
        let [mut min, mut max] =
            self.types().int_range(slot.ty, slot.bit_width).unwrap_or([0, u32::MAX.into()]);
        if let Some([Some(low), Some(high)]) =
            slot.contract.range.as_ref().map(|range| range.each_ref().map(|bound| bound.as_int()))
        {
            (min, max) = (low.clamp(min, max), high.clamp(min, max));
        }
        let allowed = |value: &i128| (min..=max).contains(value);
        let choices = match &ty.kind {
            TypeKind::Enum { enumerators, .. } => {
                // A last enumerator that counts the others is not a value.
                let counts = |name: &str| {
                    ["COUNT", "MAX", "NUM", "LAST", "END"]
                        .iter()
                        .any(|word| name.to_uppercase().split('_').any(|part| part == *word))
                };
                let is_counter = enumerators.last().is_some_and(|(name, value)| {
                    counts(name) && *value + 1 == enumerators.len() as i128 && *value > 0
                });
                enumerators[..enumerators.len() - usize::from(is_counter)]
                    .iter()
                    .map(|(_, value)| *value)
                    .filter(allowed)
                    .collect()
            }
            _ => Vec::new(),
        };
        IntDomain { min, max, choices, hints: slot.uses(self.facts).constants.keys().copied().collect() }
    }

    pub(super) fn domain(&mut self, slot: &Slot) -> DomainId {
        let ty = self.types()[slot.ty].clone();
        let shape = match ty.kind {
            TypeKind::Bool | TypeKind::Int { .. } | TypeKind::Enum { .. } => {
                Shape::Int(self.int_domain(slot))
            }
            TypeKind::Float => {
                let range =
                    slot.contract.range.as_ref().and_then(|[low, high]| low.as_float().zip(high.as_float()));
                // New values are drawn across the range, so its width has to be finite.
                let most = if ty.size == 4 { f32::MAX.into() } else { f64::MAX / 2.0 };
                let range = range.map(|(low, high)| (low.clamp(-most, most), high.clamp(-most, most)));
                Shape::Float(FloatDomain { single: ty.size == 4, range })
            }
            TypeKind::Array(item, Some(len)) => {
                Shape::Array { item: self.domain(&Slot { ty: item, ..slot.clone() }), len }
            }
            TypeKind::Record(index) => return self.record(slot.ty, index),
            TypeKind::Pointer(_) => return self.pointer(slot, None, false),
            _ => Shape::Blank,
        };
        self.add_domain(slot.ty, slot.holder.clone(), shape)
    }

    fn record(&mut self, ty: TypeId, index: usize) -> DomainId {
        if let Some(&known) = self.record_domains.get(&index) {
            return known;
        }
        let domain = self.add_domain(ty, None, Shape::Blank);
        if self.open_records.len() < MAX_RECORD_DEPTH {
            self.record_domains.insert(index, domain);
            self.open_records.push(index);
            let read = Rc::clone(&self.read);
            let is_read = |holder: &Holder| read.contains(holder);
            let is_ever_read =
                self.member_slots(index).iter().any(|slot| slot.holder.as_ref().is_some_and(is_read));
            // One that is only copied or passed on still needs values, for the checks to see them arrive.
            let is_small = self.types()[ty].size <= 64 && !self.types().records[index].in_system_header;
            self.program.domains[domain].shape =
                self.record_shape(index, &|holder| is_read(holder) || (!is_ever_read && is_small));
            self.open_records.pop();
        }
        domain
    }

    pub(super) fn member_slots(&self, index: usize) -> Vec<Slot> {
        let record = &self.types().records[index];
        let slot = |member: &crate::read::syntax::Member| Slot {
            bit_width: member.bit_width,
            ..Slot::new(
                &member.name,
                member.ty,
                Some(Holder::Field(record.name.clone(), member.name.clone())),
            )
        };
        record.members.iter().map(slot).collect()
    }

    /// A record with only the members that `matters` accepts; the others stay zero.
    pub(super) fn record_shape(&mut self, index: usize, matters: &dyn Fn(&Holder) -> bool) -> Shape {
        let record = self.types().records[index].clone();
        let is_kept =
            |(slot, _): &(Slot, _)| slot.name.is_empty() || slot.holder.as_ref().is_some_and(matters);
        let (slots, members): (Vec<_>, Vec<_>) =
            self.member_slots(index).into_iter().zip(&record.members).filter(is_kept).unzip();
        let domains: Vec<_> = if record.is_union {
            slots.iter().map(|slot| self.domain(slot)).collect()
        } else {
            self.sibling_domains("", &slots)
        };
        let field =
            |(member, domain): (&crate::read::syntax::Member, _)| Field { name: member.name.clone(), domain };
        let fields = members.into_iter().zip(domains).map(field).collect();
        if record.is_union {
            Shape::Union { identity: index, members: fields }
        } else {
            Shape::Record(fields)
        }
    }

    fn nullability(&self, slot: &Slot) -> PointerDomain {
        let uses = slot.uses(self.facts);
        let is_member = matches!(slot.holder, Some(Holder::Field(..) | Holder::Global(_)));
        let is_untouched = is_member && !uses.dereferenced_here && uses.flows_to.is_empty();
        let inferred =
            is_untouched || slot.holder.as_ref().is_some_and(|holder| self.facts.tolerates_null(holder, 0));
        let nullable = slot.contract.nullable.unwrap_or(inferred);
        let may_be_handled = uses.null_tested_later && slot.contract.nullable.is_none();
        let nullability = match (nullable, may_be_handled) {
            (true, _) => Nullability::Nullable,
            (false, true) => Nullability::NullIfRelaxed,
            (false, false) => Nullability::NeverNull,
        };
        PointerDomain { nullability, ..PointerDomain::default() }
    }

    /// `max_len` is given if another input holds the length.
    fn pointer(&mut self, slot: &Slot, max_len: Option<u32>, has_offset: bool) -> DomainId {
        let mut pointer = self.nullability(slot);
        let mut item = self.types().pointee(slot.ty).unwrap_or(slot.ty);
        let uses = slot.uses(self.facts);
        if self.types().signature(item).is_some() {
            pointer.addresses.extend(self.callback(slot));
            if pointer.addresses.is_empty() {
                pointer.nullability = Nullability::Nullable;
            }
            return self.add_domain(slot.ty, slot.holder.clone(), Shape::Pointer(pointer));
        }

        let mut kind_names: Vec<String> = kind_name(self.types(), slot.ty).into_iter().collect();
        let is_void = self.types().is_void(item);
        if is_void && max_len.is_none() {
            kind_names.extend(uses.cast_to.iter().cloned());
            let is_target = |ty: &TypeId| {
                self.types().record(*ty).is_some_and(|record| uses.cast_to.contains(&record.name))
            };
            let is_one_record = uses.cast_to.len() == 1 && !uses.indexed;
            item = (0..self.types().all.len())
                .take_while(|_| is_one_record)
                .filter(|&ty| !self.types()[ty].is_const)
                .find(is_target)
                .unwrap_or(item);
        }
        // One object from a call cannot stand for the array that a member points at.
        let is_table = uses.indexed
            && matches!(slot.holder, Some(Holder::Field(..)))
            && self.types().record(item).is_some();
        let is_many = max_len.is_some() || slot.contract.length.is_some() || is_table;
        let may_be_object = !is_many && slot.contract.constructed != Some(false);
        pointer.kinds =
            kind_names.iter().filter(|_| may_be_object).filter_map(|name| self.objects.known(name)).collect();
        let is_handle =
            |name: &String| name != PLAIN_MEMORY || uses.indexed || uses.read || uses.written || uses.freed;
        let is_constructed = |name: &String| self.objects.constructed.contains(name) && is_handle(name);
        let is_forged = !pointer.kinds.is_empty()
            && (slot.contract.constructed == Some(true) || kind_names.iter().any(is_constructed));

        let is_opaque = !self.types().is_void(item) && self.types()[item].size == 0;
        let is_system = self
            .types()
            .record(item)
            .is_some_and(|record| record.in_system_header && record.name == super::objects::STREAM);
        if is_opaque && pointer.kinds.is_empty() && !uses.read && !uses.written {
            // Nothing that can run looks inside, so any address will do.
            pointer.addresses = self.placeholders();
        } else if !is_opaque
            && !is_system
            && self.types()[item].size <= MAX_OBJECT_BYTES
            && self.types().is_nameable(item)
        {
            let mut fresh = self.fresh(slot, item, max_len);
            if has_offset && max_len.is_some() && uses.indexed && !fresh.is_bytes() {
                fresh.extent = extent(fresh.is_terminated(), true);
            }
            fresh.relaxation =
                (is_forged || self.is_internal_state(slot, item)).then_some(Relaxation::ForgedState);
            pointer.fresh = Some(fresh);
        }
        // A record that can contain itself has to end somewhere.
        let is_recursive = self.contains_open_record(item);
        let is_unmakeable =
            pointer.fresh.is_none() && pointer.kinds.is_empty() && pointer.addresses.is_empty();
        if is_recursive || (is_unmakeable && !matches!(slot.holder, Some(Holder::Parameter(..)))) {
            pointer.nullability = Nullability::Nullable;
        }
        self.add_domain(slot.ty, slot.holder.clone(), Shape::Pointer(pointer))
    }

    /// A large record of pointers that the code changes is state with invariants, even if nothing here builds one.
    fn is_internal_state(&self, slot: &Slot, item: TypeId) -> bool {
        let types = self.types();
        let is_intricate = types.record(item).is_some_and(|record| {
            let pointers = record.members.iter().filter_map(|member| types.pointee(member.ty));
            record.members.len() >= MIN_STATE_MEMBERS
                && pointers.filter(|&item| types.signature(item).is_none()).count() >= 2
        });
        is_intricate && slot.uses(self.facts).written && slot.contract.constructed != Some(false)
    }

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

    pub(super) fn placeholders(&mut self) -> Vec<u32> {
        (0..2).map(|index| self.address(format!("stub_placeholder[{index}]"))).collect()
    }

    pub(super) fn int_type(&mut self) -> TypeId {
        self.out.types.add(TypeKind::Int { signed: true, plain_char: false }, Some("int"), 4)
    }

    pub(super) fn byte_type(&mut self) -> TypeId {
        self.out.types.add(TypeKind::Int { signed: false, plain_char: false }, Some("unsigned char"), 1)
    }

    fn fresh(&mut self, slot: &Slot, item: TypeId, max_len: Option<u32>) -> Fresh {
        let (uses, contract) = (slot.uses(self.facts), &slot.contract);
        let is_void = self.types().is_void(item);
        let is_const = self.types()[item].is_const;
        let item = if is_void { self.byte_type() } else { item };
        let types = self.types();
        let (is_byte, is_char, item_size) = (types.is_byte(item), types.is_char(item), types[item].size);
        let inner = types.pointee(item);
        let is_unused = !uses.read && !uses.written && !uses.escapes && slot.holder.is_some();
        let output =
            contract.output.unwrap_or(!is_const && !uses.read && (uses.written || (is_unused && !is_char)));

        let is_many = uses.indexed
            || slot.declared_len == Some(0)
            || uses.text
            || is_void
            || (is_byte && !uses.dereferenced_here)
            || (is_char && !output);
        let fixed = match (&contract.length, slot.declared_len) {
            (Some(Length::Items(len)), _) => Some(*len),
            _ if max_len.is_some() || contract.length.is_some() => None,
            (_, Some(len @ 1..)) => Some(len),
            _ if is_many => None,
            _ => Some(uses.constant_items.max(1)),
        };
        let is_string =
            is_byte && !output && (uses.text || (is_char && max_len.is_none() && fixed.is_none()));
        let is_vector = inner.is_some() && !output && fixed.is_none() && max_len.is_none();
        let terminated = contract.terminated.unwrap_or(is_string || is_vector);
        let is_room = output || !uses.cast_to.is_empty() || (uses.written && max_len.is_none());
        let limit = match is_byte {
            true if is_room => MAX_ROOM_BYTES,
            true => MAX_INPUT_BYTES,
            false => MAX_ITEMS.min(MAX_ROOM_BYTES / item_size).max(1),
        };

        let holder = slot.holder.clone().filter(|_| inner.is_none());
        let domain = match inner {
            _ if output => self.add_domain(item, holder, Shape::Blank),
            _ => {
                let is_freed = slot
                    .holder
                    .as_ref()
                    .is_some_and(|outer| self.facts.of(&Holder::Pointee(Box::new(outer.clone()))).freed);
                self.domain(&Slot { is_freed, ..Slot::new(&slot.name, item, holder) })
            }
        };
        let size_guessed = fixed.is_none() && max_len.is_none() && (!terminated || (uses.written && is_byte));
        let is_freed = slot.is_freed
            || (uses.freed && matches!(slot.holder, Some(Holder::Parameter(..) | Holder::Field(..))));
        Fresh {
            item: domain,
            min_len: fixed.unwrap_or(size_guessed.into()),
            max_len: fixed.unwrap_or(limit.min(max_len.unwrap_or(u32::MAX))),
            content: match (is_byte && fixed != Some(1), is_char || terminated) {
                (true, true) => Content::Text,
                (true, false) => Content::Bytes,
                (false, true) => Content::TextItems,
                (false, false) => Content::Items,
            },
            extent: extent(terminated, size_guessed),
            direction: if output { Direction::Output } else { Direction::Input },
            storage: if is_freed { Storage::Heap } else { Storage::Local },
            relaxation: None,
        }
    }
}
