//! What a test could check after each call: results, outputs, changed members and globals, and stubs' logs.

use casewright_model::{
    Observable, OperationId, Path, Predicate, Purpose, ReadingKind, Root, Segment, Shape, Success,
};

use super::registers::Register;
use super::{Builder, Cell, Leaf, Watched};
use crate::infer::stubs::Behaviour;
use crate::read::facts::Holder;
use crate::read::syntax::{TypeId, TypeKind};

/// For each root; a huge record has more members than any test would check.
const MAX_PER_ROOT: usize = 96;
const MAX_ARRAY_ITEMS: u32 = 8;

/// A place in memory, on the way to its leaves.
#[derive(Clone)]
struct Cursor {
    observable: Observable,
    cell: Cell,
    holder: Option<Holder>,
    /// How many more pointers to records may be followed.
    reach: u32,
}

impl Cursor {
    fn at(root: Root, holder: Option<Holder>) -> Self {
        let cell = Cell { address: None, offsets: vec![0], leaf: Leaf::Bytes(None), needs_items: 0 };
        Self { observable: Observable::new(Path::at(root), ReadingKind::Bytes), cell, holder, reach: 0 }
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

type Found = Vec<(Observable, Watched)>;

impl Builder<'_> {
    pub(super) fn add_observables(&mut self) {
        let (registers, stubs) = (self.registers(), self.out.stubs.clone());
        let mut registers_of = vec![Vec::new(); self.out.bindings.len()];
        for register in registers.iter().filter(|register| !self.is_bit_field(&register.lvalue.expanded)) {
            self.reach.runners(&register.users).into_iter().for_each(|id| registers_of[id].push(register));
        }
        let mut stubs_of = vec![Vec::new(); self.out.bindings.len()];
        for stub in
            stubs.iter().filter(|stub| matches!(stub.behaviour, Behaviour::Scripted | Behaviour::Leaves))
        {
            self.callers(stub).into_iter().for_each(|id| stubs_of[id].push(stub));
        }
        for id in 0..self.out.bindings.len() {
            if matches!(self.program.operations[id].purpose, Purpose::Setup | Purpose::Cleanup) {
                continue;
            }
            let mut found = Found::new();
            let int = self.int_type();
            self.leaves(int, Cursor::at(Root::Exit, None), None, &mut found);
            self.observe_call(id, &mut found);
            for name in self.reach.summaries[id].written_globals.clone() {
                let Some(variable) = self.tree.variables.get(name) else { continue };
                let is_ours = (variable.is_defined || self.setting.undefined.contains(name))
                    && !variable.is_thread_local;
                if is_ours && !self.types()[variable.ty].is_const {
                    self.observe_named(
                        name,
                        name,
                        variable.ty,
                        Some(Holder::Global(name.clone())),
                        &mut found,
                    );
                }
            }
            for Register { lvalue, ty, holder, .. } in &registers_of[id] {
                self.observe_named(&lvalue.written, &lvalue.expanded, *ty, holder.clone(), &mut found);
            }
            for stub in &stubs_of[id] {
                let (calls, count) = (found.len(), format!("{}.calls", stub.state()));
                self.observe_named(&count, &count, int, None, &mut found);
                for &index in &stub.recorded {
                    let member = format!("{}.{}", stub.state(), stub.parameter_names[index]);
                    let holder = Some(Holder::Parameter(stub.name.clone(), index));
                    self.observe_named(
                        &member,
                        &member,
                        stub.signature.parameters[index],
                        holder,
                        &mut found,
                    );
                }
                found[calls + 1..].iter_mut().for_each(|(observable, _)| observable.follows = Some(calls));
            }
            (self.program.operations[id].observables, self.out.bindings[id].watched) =
                found.into_iter().unzip();
            self.program.operations[id].success = self.success_of(id);
        }
    }

    /// A function that returns the object that it makes has succeeded if that is not null.
    fn success_of(&self, id: OperationId) -> Option<Success> {
        let operation = &self.program.operations[id];
        if !operation.products.iter().any(|product| product.parameter.is_none() && !product.borrowed) {
            return None;
        }
        let is_result = |observable: &Observable| {
            observable.path == Path::at(Root::Result) && observable.kind == ReadingKind::Pointer
        };
        Some(Success {
            observable: operation.observables.iter().position(is_result)?,
            predicate: Predicate::NotNull,
        })
    }

    pub(super) fn is_bit_field(&self, lvalue: &str) -> bool {
        let member = lvalue.rsplit(['>', '.']).next().unwrap_or_default();
        self.types()
            .records
            .iter()
            .flat_map(|record| &record.members)
            .any(|known| known.name == member && known.bit_width.is_some())
    }

    fn observe_named(
        &mut self,
        written: &str,
        expanded: &str,
        ty: TypeId,
        holder: Option<Holder>,
        found: &mut Found,
    ) {
        let mut cursor = Cursor::at(Root::State, holder).moved(Segment::Named(written.into()), 0);
        cursor.cell.address = Some(self.address(format!("&{expanded}")));
        self.observe(ty, cursor, found);
    }

    fn observe(&self, ty: TypeId, cursor: Cursor, found: &mut Found) {
        let mut more = Found::new();
        self.leaves(ty, cursor, None, &mut more);
        found.extend(more.into_iter().take(MAX_PER_ROOT));
    }

    fn observe_call(&self, id: OperationId, found: &mut Found) {
        let (operation, types) = (&self.program.operations[id], self.types());
        if let Some(result) = self.out.bindings[id].result {
            let mut cursor = Cursor::at(Root::Result, Some(Holder::Result(operation.name.clone())));
            cursor.reach = 1;
            self.observe(result, cursor, found);
        }
        for (index, parameter) in operation.parameters.iter().enumerate() {
            let (typed, Shape::Pointer(pointer)) =
                (&self.out.typed[parameter.domain], self.program.shape(parameter.domain))
            else {
                continue;
            };
            let Some(declared) = types.pointee(typed.ty).filter(|&item| !types[item].is_const) else {
                continue;
            };
            let mut cursor = Cursor::at(Root::Parameter(index), typed.holder.clone()).through_pointer();
            let fresh = pointer.fresh.as_ref();
            if fresh.is_some_and(|fresh| fresh.is_bytes()) {
                // Memory that the code builds structures in holds addresses, which no test can expect.
                if pointer.kinds.is_empty()
                    && typed.holder.as_ref().is_none_or(|holder| self.facts.of(holder).cast_to.is_empty())
                {
                    found
                        .push((cursor.observable, Watched { cell: cursor.cell, ty: declared, holder: None }));
                }
                continue;
            }
            let uses = typed.holder.as_ref().map(|holder| self.facts.of(holder));
            cursor.observable.always = fresh.is_some_and(|fresh| fresh.is_output() && fresh.is_single())
                && types.is_number(declared)
                && uses.is_some_and(|uses| uses.written);
            cursor.reach = u32::from(types.pointee(declared).is_some());
            for item in 0..fresh.map_or(1, |fresh| {
                fresh.max_len.min(if types.is_number(declared) { MAX_ARRAY_ITEMS } else { 2 })
            }) {
                let mut cursor = cursor.moved(Segment::Item(item), item * types[declared].size);
                cursor.cell.needs_items = item + 1;
                self.observe(declared, cursor, found);
            }
        }
    }

    fn leaves(&self, ty: TypeId, mut cursor: Cursor, bits: Option<(u32, u32)>, found: &mut Found) {
        let types = self.types();
        let size = types[ty].size;
        let mut add = |cursor: &mut Cursor, leaf: Leaf| {
            cursor.cell.leaf = leaf;
            cursor.observable.kind = leaf.kind();
            found.push((
                cursor.observable.clone(),
                Watched { cell: cursor.cell.clone(), ty, holder: cursor.holder.clone() },
            ));
        };
        match &types[ty].kind {
            _ if size == 0 => {}
            TypeKind::Bool | TypeKind::Int { .. } | TypeKind::Enum { .. } if size <= 8 => {
                let (bit_offset, bits) = bits.unwrap_or((0, size * 8));
                add(&mut cursor, Leaf::Int { bit_offset, bits, signed: types.signedness(ty) == Some(true) });
            }
            TypeKind::Float if size <= 8 => add(&mut cursor, Leaf::Float { single: size == 4 }),
            TypeKind::Pointer(item) if types.signature(*item).is_none() => {
                add(&mut cursor, Leaf::Pointer { text: types.is_char(*item) });
                if cursor.reach > 0 && types.record(*item).is_some_and(|record| !record.in_system_header) {
                    cursor.reach -= 1;
                    self.leaves(*item, cursor.through_pointer().moved(Segment::Item(0), 0), None, found);
                }
            }
            TypeKind::Array(item, Some(len)) if types.is_byte(*item) => {
                add(&mut cursor, Leaf::Bytes(Some(*len)))
            }
            TypeKind::Array(item, Some(len)) => {
                for index in 0..(*len).min(MAX_ARRAY_ITEMS) {
                    if found.len() >= MAX_PER_ROOT {
                        break;
                    }
                    self.leaves(
                        *item,
                        cursor.moved(Segment::Item(index), index * types[*item].size),
                        None,
                        found,
                    );
                }
            }
            TypeKind::Record(identity) => {
                let record = &types.records[*identity];
                // Members of one size that are all numbers are views of the same data, and the last names it best.
                let is_overlay = record.is_union
                    && record.members.iter().all(|member| {
                        types[member.ty].size == size
                            && !types.is_number(member.ty)
                            && types.pointee(member.ty).is_none()
                    });
                let inputs = self.record_domains.get(identity).map(|&domain| self.program.shape(domain));
                for member in
                    &record.members[if is_overlay { record.members.len().saturating_sub(1) } else { 0 }..]
                {
                    let mut next = cursor.moved(Segment::Member(member.name.clone()), member.bit_offset / 8);
                    next.holder = Some(Holder::Field(record.name.clone(), member.name.clone()));
                    if record.is_union && !is_overlay {
                        let Some(Shape::Union { members, .. }) = inputs else { return };
                        let Some(index) = members.iter().position(|known| known.name == member.name) else {
                            continue;
                        };
                        next.observable.union_member = Some((*identity, index));
                    }
                    if found.len() < MAX_PER_ROOT {
                        self.leaves(
                            member.ty,
                            next,
                            member.bit_width.map(|width| (member.bit_offset % 8, width)),
                            found,
                        );
                    }
                }
            }
            _ => {}
        }
    }
}
