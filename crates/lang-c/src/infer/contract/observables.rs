//! What a test could check after each call: results, outputs, and changed members and globals.

use casewright_model::{Fresh, Observable, OperationId, Path, Purpose, ReadingKind, Root, Segment, Shape};

use super::builder::ProgramBuilder;
use super::interface::{Cell, Leaf, Lvalue, Typed, Watched};
use crate::read::facts::Holder;
use crate::read::syntax::{TypeId, TypeKind};

/// The most observables of one result, parameter or global. A huge record has more members than any test would check.
const MAX_PER_ROOT: usize = 96;
/// How many items of an array are observed.
const MAX_ARRAY_ITEMS: u32 = 8;
/// How many items of a parameter's buffer are observed, if they are no numbers.
const MAX_COMPOUND_ITEMS: u32 = 2;

/// A position in memory, on the way from a root down to the numbers and pointers within it.
#[derive(Clone)]
struct Descent {
    observable: Observable,
    cell: Cell,
    holder: Option<Holder>,
    /// How many more pointers to records may be followed.
    pointers_left: u32,
}

/// Where a bit-field lies, counted from the byte in which it starts.
#[derive(Clone, Copy)]
struct BitField {
    offset: u32,
    width: u32,
}

impl Descent {
    fn at(root: Root, holder: Option<Holder>) -> Self {
        let cell = Cell { address: None, offsets: vec![0], leaf: Leaf::Bytes(None), needs_items: 0 };
        Self {
            observable: Observable::new(Path::at(root), ReadingKind::Bytes),
            cell,
            holder,
            pointers_left: 0,
        }
    }

    fn moved(&self, segment: Segment, bytes: u32) -> Self {
        let mut next = self.clone();
        next.observable.path.segments.push(segment);
        if let Some(offset) = next.cell.offsets.last_mut() {
            *offset += bytes;
        }
        next
    }

    fn through_pointer(&self) -> Self {
        let mut next = self.clone();
        next.observable.is_indirect = true;
        next.cell.offsets.push(0);
        next
    }

    /// The observable that reads a value of the type `ty` here.
    fn into_leaf(self, ty: TypeId, leaf: Leaf) -> (Observable, Watched) {
        let observable = Observable { kind: leaf.kind(), ..self.observable };
        (observable, Watched { cell: Cell { leaf, ..self.cell }, ty, holder: self.holder })
    }
}

impl Leaf {
    fn kind(self) -> ReadingKind {
        match self {
            Self::Int { .. } => ReadingKind::Int,
            Self::Float { single } => ReadingKind::Float { single },
            Self::Pointer { .. } => ReadingKind::Pointer,
            Self::Bytes(_) => ReadingKind::Bytes,
        }
    }
}

/// Observables, each with its C side.
pub(super) type Observables = Vec<(Observable, Watched)>;

impl ProgramBuilder<'_> {
    /// Gives each call its observables.
    pub fn add_observables(&mut self) {
        let count = self.program.operations.len();
        let registers = self.registers();
        let mut registers_of = vec![Vec::new(); count];
        for register in registers.iter().filter(|register| !self.is_bit_field(&register.lvalue)) {
            for id in self.reach.runners(&register.users) {
                registers_of[id].push(register);
            }
        }

        for id in 0..count {
            if matches!(self.program.operations[id].purpose, Purpose::Setup | Purpose::Cleanup) {
                continue;
            }
            let mut found = Observables::new();
            let int = self.int_type();
            self.observe(int, Descent::at(Root::Exit, None), &mut found);
            self.observe_call(id, &mut found);
            self.observe_globals(id, &mut found);
            for register in &registers_of[id] {
                self.observe_lvalue(&register.lvalue, register.ty, register.holder.clone(), &mut found);
            }
            self.add_found(id, found);
        }
    }

    /// Appends these observables to an operation's.
    pub(super) fn add_found(&mut self, id: OperationId, found: Observables) {
        for (observable, watched) in found {
            self.program.operations[id].observables.push(observable);
            self.interface.bindings[id].watched.push(watched);
        }
    }

    /// Observes the globals that an operation can write.
    fn observe_globals(&mut self, id: OperationId, found: &mut Observables) {
        for name in self.reach.summaries[id].written_globals.clone() {
            if let Some(variable) = self.tree.variables.get(name)
                && self.premises.test_defines(name)
                && !variable.is_thread_local
                && !self.types()[variable.ty].is_const
            {
                self.observe_lvalue(
                    &Lvalue::plain(name),
                    variable.ty,
                    Some(Holder::Global(name.clone())),
                    found,
                );
            }
        }
    }

    pub(super) fn observe_lvalue(
        &mut self,
        lvalue: &Lvalue,
        ty: TypeId,
        holder: Option<Holder>,
        found: &mut Observables,
    ) {
        let mut start =
            Descent::at(Root::State, holder).moved(Segment::Named(lvalue.written.as_str().into()), 0);
        start.cell.address = Some(self.address(format!("&{}", lvalue.expanded)));
        self.observe(ty, start, found);
    }

    /// Observes a call's result, and what its parameters point at.
    fn observe_call(&self, id: OperationId, found: &mut Observables) {
        let operation = &self.program.operations[id];
        if let Some(result) = self.interface.bindings[id].result {
            let start = Descent::at(Root::Result, Some(Holder::Result(operation.name.clone())));
            self.observe(result, Descent { pointers_left: 1, ..start }, found);
        }
        let types = self.types();
        for (index, parameter) in operation.parameters.iter().enumerate() {
            let Shape::Pointer(pointer) = self.program.shape(parameter.domain) else { continue };
            let Typed { ty, holder } = &self.interface.typed[parameter.domain];
            let Some(item) = types.pointee(*ty).filter(|&item| !types[item].is_const) else { continue };
            let start = Descent::at(Root::Parameter(index), holder.clone()).through_pointer();
            if pointer.fresh.as_ref().is_some_and(|fresh| fresh.is_bytes()) {
                // Memory that the code builds structures in holds addresses, which no test can expect.
                let is_cast = holder.as_ref().is_some_and(|holder| !self.facts.of(holder).cast_to.is_empty());
                if pointer.kinds.is_empty() && !is_cast {
                    found.push(Descent { holder: None, ..start }.into_leaf(item, Leaf::Bytes(None)));
                }
            } else {
                self.observe_items(item, pointer.fresh.as_ref(), start, found);
            }
        }
    }

    /// Observes the first items that a parameter points at. Without `fresh` memory, it points at one object.
    fn observe_items(
        &self,
        item: TypeId,
        fresh: Option<&Fresh>,
        mut start: Descent,
        found: &mut Observables,
    ) {
        let types = self.types();
        let is_written = start.holder.as_ref().is_some_and(|holder| self.facts.of(holder).written);
        start.observable.always = is_written
            && types.is_number(item)
            && fresh.is_some_and(|fresh| fresh.is_output() && fresh.is_single());
        if types.pointee(item).is_some() {
            start.pointers_left = 1;
        }
        let most = if types.is_number(item) { MAX_ARRAY_ITEMS } else { MAX_COMPOUND_ITEMS };
        for index in 0..fresh.map_or(1, |fresh| fresh.max_len.min(most)) {
            let mut next = start.moved(Segment::Item(index), index * types[item].size);
            next.cell.needs_items = index + 1;
            self.observe(item, next, found);
        }
    }

    /// Observes the first [`MAX_PER_ROOT`] leaves of a value.
    fn observe(&self, ty: TypeId, start: Descent, found: &mut Observables) {
        let mut leaves = Observables::new();
        self.add_leaves(ty, start, None, &mut leaves);
        found.extend(leaves.into_iter().take(MAX_PER_ROOT));
    }

    /// Adds the numbers, pointers and arrays of bytes within a value.
    fn add_leaves(&self, ty: TypeId, mut at: Descent, bit_field: Option<BitField>, leaves: &mut Observables) {
        let types = self.types();
        let size = types[ty].size;
        if size == 0 || leaves.len() >= MAX_PER_ROOT {
            return;
        }
        match types[ty].kind {
            TypeKind::Bool | TypeKind::Int { .. } | TypeKind::Enum { .. } if size <= 8 => {
                let BitField { offset, width } = bit_field.unwrap_or(BitField { offset: 0, width: size * 8 });
                let signed = types.signedness(ty) == Some(true);
                leaves.push(at.into_leaf(ty, Leaf::Int { bit_offset: offset, bits: width, signed }));
            }
            TypeKind::Float if size <= 8 => leaves.push(at.into_leaf(ty, Leaf::Float { single: size == 4 })),
            TypeKind::Pointer(item) if types.signature(item).is_none() => {
                leaves.push(at.clone().into_leaf(ty, Leaf::Pointer { text: types.is_char(item) }));
                if at.pointers_left > 0 && types.record(item).is_some_and(|record| !record.in_system_header) {
                    at.pointers_left -= 1;
                    self.add_leaves(item, at.through_pointer().moved(Segment::Item(0), 0), None, leaves);
                }
            }
            TypeKind::Array(item, Some(len)) if types.is_byte(item) => {
                leaves.push(at.into_leaf(ty, Leaf::Bytes(Some(len))));
            }
            TypeKind::Array(item, Some(len)) => {
                for index in 0..len.min(MAX_ARRAY_ITEMS) {
                    self.add_leaves(
                        item,
                        at.moved(Segment::Item(index), index * types[item].size),
                        None,
                        leaves,
                    );
                }
            }
            TypeKind::Record(identity) => self.add_leaves_of_record(identity, size, &at, leaves),
            _ => {}
        }
    }

    fn add_leaves_of_record(&self, identity: usize, size: u32, at: &Descent, leaves: &mut Observables) {
        let types = self.types();
        let record = &types.records[identity];
        // Arrays and records that each fill a union are views of the same data, and the last names it best.
        let is_view = |ty| types[ty].size == size && !types.is_number(ty) && types.pointee(ty).is_none();
        let is_overlay = record.is_union && record.members.iter().all(|member| is_view(member.ty));
        let first = if is_overlay { record.members.len().saturating_sub(1) } else { 0 };
        for member in &record.members[first..] {
            let mut next = at.moved(Segment::Member(member.name.clone()), member.bit_offset / 8);
            next.holder = Some(Holder::member(record, member));
            if record.is_union && !is_overlay {
                let Some(index) = self.union_input(identity, &member.name) else { continue };
                next.observable.union_member = Some((identity, index));
            }
            let bit_field = member.bit_width.map(|width| BitField { offset: member.bit_offset % 8, width });
            self.add_leaves(member.ty, next, bit_field, leaves);
        }
    }

    /// The index of a member among those of a union that tests can set.
    fn union_input(&self, identity: usize, member: &str) -> Option<usize> {
        let domain = *self.record_domains.get(&identity)?;
        let Shape::Union { members, .. } = self.program.shape(domain) else { return None };
        members.iter().position(|known| known.name == member)
    }
}
