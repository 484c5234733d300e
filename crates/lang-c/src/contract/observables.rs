//! What a test could check after each call: results, outputs, changed members and globals, and stubs' logs.

use casewright_model::{Leaf, Observable, OperationId, Purpose, Root, Shape};

use super::registers::Register;
use super::{Access, Builder, Watched};
use crate::facts::Holder;
use crate::stubs::Behaviour;
use crate::syntax::{TypeId, TypeKind};

/// For each root; a huge record has more members than any test would check.
const MAX_PER_ROOT: usize = 96;
const MAX_ARRAY_ITEMS: u32 = 8;

/// A place in memory, on the way to its leaves.
#[derive(Clone)]
struct Cursor {
    observable: Observable,
    path: Vec<Access>,
    holder: Option<Holder>,
    /// How many more pointers to records may be followed.
    reach: u32,
}

impl Cursor {
    fn at(root: Root, name: Option<String>, holder: Option<Holder>) -> Self {
        let leaf = Leaf::Bytes(None);
        let observable = Observable {
            root,
            offsets: vec![0],
            leaf,
            needs_items: 0,
            union_member: None,
            always: false,
            follows: None,
        };
        Self { observable, path: name.map(Access::Named).into_iter().collect(), holder, reach: 0 }
    }

    fn moved(&self, access: Access, bytes: u32) -> Self {
        let mut next = self.clone();
        next.path.push(access);
        next.observable.offsets.last_mut().into_iter().for_each(|offset| *offset += bytes);
        next
    }

    fn through_pointer(&self) -> Self {
        let mut next = self.clone();
        next.observable.offsets.push(0);
        next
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
            if matches!(self.out.program.operations[id].purpose, Purpose::Setup | Purpose::Cleanup) {
                continue;
            }
            let mut found = Found::new();
            let int = self.int_type();
            self.leaves(int, Cursor::at(Root::Left, None, None), None, &mut found);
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
            (self.out.program.operations[id].observables, self.out.bindings[id].watched) =
                found.into_iter().unzip();
        }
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
        let root = Root::Address(self.address(format!("&{expanded}")));
        self.observe(ty, Cursor::at(root, Some(written.into()), holder), found);
    }

    fn observe(&self, ty: TypeId, cursor: Cursor, found: &mut Found) {
        let mut more = Found::new();
        self.leaves(ty, cursor, None, &mut more);
        found.extend(more.into_iter().take(MAX_PER_ROOT));
    }

    fn observe_call(&self, id: OperationId, found: &mut Found) {
        let (operation, types) = (&self.out.program.operations[id], self.types());
        if let Some(result) = self.out.bindings[id].result {
            let mut cursor = Cursor::at(Root::Result, None, Some(Holder::Result(operation.name.clone())));
            cursor.reach = 1;
            self.observe(result, cursor, found);
        }
        for (index, parameter) in operation.parameters.iter().enumerate() {
            let (typed, Shape::Pointer(pointer)) =
                (&self.out.typed[parameter.domain], self.out.program.shape(parameter.domain))
            else {
                continue;
            };
            let Some(declared) = types.pointee(typed.ty).filter(|&item| !types[item].is_const) else {
                continue;
            };
            let mut cursor = Cursor::at(Root::Parameter(index), None, typed.holder.clone()).through_pointer();
            let fresh = pointer.fresh.as_ref();
            if fresh.is_some_and(|fresh| fresh.bytes) {
                // Memory that the code builds structures in holds addresses, which no test can expect.
                if pointer.kinds.is_empty()
                    && typed.holder.as_ref().is_none_or(|holder| self.facts.of(holder).cast_to.is_empty())
                {
                    found.push((cursor.observable, Watched { path: Vec::new(), ty: declared, holder: None }));
                }
                continue;
            }
            let uses = typed.holder.as_ref().map(|holder| self.facts.of(holder));
            cursor.observable.always = fresh.is_some_and(|fresh| fresh.output && fresh.is_single())
                && types.is_number(declared)
                && uses.is_some_and(|uses| uses.written);
            cursor.reach = u32::from(types.pointee(declared).is_some());
            for item in 0..fresh.map_or(1, |fresh| {
                fresh.max_len.min(if types.is_number(declared) { MAX_ARRAY_ITEMS } else { 2 })
            }) {
                let mut cursor = cursor.moved(Access::Item(item), item * types[declared].size);
                cursor.observable.needs_items = item + 1;
                self.observe(declared, cursor, found);
            }
        }
    }

    fn leaves(&self, ty: TypeId, mut cursor: Cursor, bits: Option<(u32, u32)>, found: &mut Found) {
        let types = self.types();
        let size = types[ty].size;
        let mut add = |cursor: &mut Cursor, leaf| {
            cursor.observable.leaf = leaf;
            found.push((
                cursor.observable.clone(),
                Watched { path: cursor.path.clone(), ty, holder: cursor.holder.clone() },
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
                    self.leaves(*item, cursor.through_pointer().moved(Access::Item(0), 0), None, found);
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
                        cursor.moved(Access::Item(index), index * types[*item].size),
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
                let inputs = self.record_domains.get(identity).map(|&domain| self.out.program.shape(domain));
                for member in
                    &record.members[if is_overlay { record.members.len().saturating_sub(1) } else { 0 }..]
                {
                    let mut next = cursor.moved(Access::Member(member.name.clone()), member.bit_offset / 8);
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
