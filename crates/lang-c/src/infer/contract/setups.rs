//! The operations that prepare a call: they script stubs, and set globals and members.

use std::collections::BTreeSet;

use casewright_model::{
    Content, DomainId, Fresh, IntDomain, Nullability, Operation, OperationId, PointerDomain, Purpose,
    Relaxation, Shape,
};

use super::buffers::{Part, Slot, pair};
use super::{Builder, Form, Lvalue, parameter};
use crate::infer::stubs::{Behaviour, Linkage, MAX_ANSWERS, MAX_BYTE_ANSWERS, Stub, Writing};
use crate::read::facts::Holder;
use crate::read::syntax::{TypeId, TypeKind};

/// The latest call on which a stub can be told to fail or to leave.
const MAX_CALL_NUMBER: i128 = 40;

impl Builder<'_> {
    pub(super) fn add_setups(&mut self) {
        self.add_global_setups();
        self.add_member_setups();
        self.add_register_setups();
        // A script's values can hold callbacks, which are more stubs.
        let mut next = 0;
        while let Some(stub) = self.out.stubs.get(next).cloned() {
            self.add_scripts(&stub);
            next += 1;
        }
        self.add_spare_global_setups();
    }

    pub(super) fn add_setup(
        &mut self,
        form: Form,
        parameters: Vec<(&str, DomainId)>,
        relaxation: Option<Relaxation>,
        affected: &[OperationId],
    ) {
        if affected.is_empty() {
            return;
        }
        let parameters = parameters.into_iter().map(|(name, domain)| parameter(name, domain)).collect();
        let setup = self.add_operation(
            Operation { purpose: Purpose::Setup, parameters, relaxation, ..Operation::default() },
            form,
            None,
        );
        affected.iter().for_each(|&id| self.program.operations[id].related.push(setup));
    }

    fn is_assignable(&self, ty: TypeId) -> bool {
        let types = self.types();
        let has_const_member = types
            .record(ty)
            .is_some_and(|record| record.members.iter().any(|member| types[member.ty].is_const));
        (1..=4096).contains(&types[ty].size)
            && !types[ty].is_const
            && !has_const_member
            && types.is_nameable(ty)
    }

    fn add_global_setups(&mut self) {
        let written: BTreeSet<&Holder> =
            self.facts.effects.values().flat_map(|effects| &effects.writes).collect();
        for (name, variable) in &self.tree.variables {
            let holder = Holder::Global(name.clone());
            let is_ours = variable.is_defined || self.setting.undefined.contains(name);
            if !is_ours
                || variable.in_system_header
                || !self.read.contains(&holder)
                || !self.is_assignable(variable.ty)
            {
                continue;
            }
            let is_array = matches!(self.types()[variable.ty].kind, TypeKind::Array(..));
            let is_written = written.contains(&holder) && (variable.is_defined || !is_array);
            let is_input = !variable.is_defined || (!variable.is_static && !is_written);
            let domain = self.domain(&Slot::new(name, variable.ty, Some(holder.clone())));
            let form = Form::Assign { lvalues: vec![Lvalue::plain(name)], object: false };
            let relaxation = (!is_input).then_some(Relaxation::ForgedState);
            self.add_setup(form, vec![(name, domain)], relaxation, &self.reach.readers(&holder));
        }
    }

    fn holds_only_numbers(&self, ty: TypeId) -> bool {
        let types = self.types();
        match (&types[ty].kind, types.record(ty)) {
            (TypeKind::Array(item, _), _) => self.holds_only_numbers(*item),
            (_, Some(record)) => record.members.iter().all(|member| self.holds_only_numbers(member.ty)),
            _ => types.is_number(ty),
        }
    }

    /// The public variables that [`Self::add_global_setups`] leaves out: those of linked files, and structs that cannot
    /// be assigned whole. No call is related to these set-ups. A question about one function may take them up.
    fn add_spare_global_setups(&mut self) {
        for (name, variable) in &self.tree.variables {
            let holder = Holder::Global(name.clone());
            let is_linked = !variable.is_defined && self.setting.linked.contains(name);
            let is_ours = variable.is_defined || self.setting.undefined.contains(name);
            let is_left_out = is_linked || (is_ours && !self.is_assignable(variable.ty));
            if is_left_out && !variable.is_static && !variable.in_system_header {
                self.add_spare_setups(name, &Slot::new(name, variable.ty, Some(holder)));
            }
        }
    }

    /// One for each part of `lvalue` that the code reads.
    fn add_spare_setups(&mut self, lvalue: &str, slot: &Slot) {
        let is_read = slot.holder.as_ref().is_some_and(|holder| self.read.contains(holder));
        if !is_read || !self.types().is_mutable(slot.ty) {
            return;
        }
        if let TypeKind::Record(index) = self.types()[slot.ty].kind {
            for member in self.member_slots(index).iter().filter(|member| !member.name.is_empty()) {
                self.add_spare_setups(&format!("{lvalue}.{}", member.name), member);
            }
        } else if self.is_assignable(slot.ty) && self.holds_only_numbers(slot.ty) {
            let parameters = vec![parameter(&slot.name, self.domain(slot))];
            let setup = Operation { purpose: Purpose::Setup, parameters, ..Operation::default() };
            self.add_operation(
                setup,
                Form::Assign { lvalues: vec![Lvalue::plain(lvalue)], object: false },
                None,
            );
        }
    }

    /// Members of constructed objects. Those that the init function leaves alone are the caller's to set.
    fn add_member_setups(&mut self) {
        for index in 0..self.tree.types.records.len() {
            let record = self.types().records[index].clone();
            let Some(kind) = self.objects.known(&record.name).filter(|_| {
                self.objects.constructed.contains(&record.name)
                    && !record.is_union
                    && !record.in_system_header
            }) else {
                continue;
            };
            let is_its_pointer = |&ty: &TypeId| {
                self.types().pointee(ty).is_some_and(|item| {
                    self.types()[item].kind == TypeKind::Record(index) && !self.types()[item].is_const
                }) && self.types().is_nameable(ty)
            };
            let Some(pointer) = (0..self.types().all.len()).find(is_its_pointer) else { continue };
            let object = self.add_domain(
                pointer,
                None,
                Shape::Pointer(PointerDomain {
                    kinds: vec![kind],
                    nullability: Nullability::NeverNull,
                    ..PointerDomain::default()
                }),
            );
            let initialisers = self.objects.initialisers.get(&record.name).cloned().unwrap_or_default();
            let initialising: Vec<&str> =
                initialisers.iter().flat_map(|name| self.facts.closure(name)).collect();
            let is_cleared = initialising.iter().any(|name| name.contains("memset") || name.contains("zero"));

            let slots = self.member_slots(index);
            let parts = pair(self.types(), self.facts, "", &slots);
            for (position, slot) in slots.iter().enumerate() {
                let group = match parts[position] {
                    Part::Alone => vec![slot.clone()],
                    Part::Buffer(size) => vec![slot.clone(), slots[size].clone()],
                    _ => continue,
                };
                let Some(holder) = slot.holder.clone().filter(|holder| self.read.contains(holder)) else {
                    continue;
                };
                let is_settable = |slot: &Slot| {
                    !slot.name.is_empty()
                        && self.is_assignable(slot.ty)
                        && !matches!(self.types()[slot.ty].kind, TypeKind::Array(..))
                };
                if !group.iter().all(is_settable) {
                    continue;
                }
                let is_initialised =
                    self.facts.effects_within(&initialising).any(|effects| effects.writes.contains(&holder));
                let is_callers =
                    !initialisers.is_empty() && !is_initialised && !is_cleared && group.len() == 2;
                // The object comes first, so that the members' lengths count from it.
                let group = [vec![Slot::new("", self.byte_type(), None)], group].concat();
                let domains = self.sibling_domains("", &group);
                let members =
                    group[1..].iter().zip(&domains[1..]).map(|(slot, &domain)| (slot.name.as_str(), domain));
                let form = Form::Assign {
                    lvalues: group[1..].iter().map(|slot| Lvalue::plain(&slot.name)).collect(),
                    object: true,
                };
                let relaxation = (!is_callers).then_some(Relaxation::ForgedState);
                let (program, mut affected) = (&self.program, self.reach.readers(&holder));
                let takes_it = |field: &casewright_model::Field| matches!(program.shape(field.domain), Shape::Pointer(pointer) if pointer.kinds.contains(&kind));
                affected.retain(|&id| program.operations[id].parameters.iter().any(takes_it));
                self.add_setup(
                    form,
                    [("object", object)].into_iter().chain(members).collect(),
                    relaxation,
                    &affected,
                );
            }
        }
    }

    pub(super) fn callers(&self, stub: &Stub) -> Vec<OperationId> {
        if stub.linkage == Linkage::Callback {
            return self.reach.indirect_callers.clone();
        }
        // A function that is named in a table is reached through the table.
        let mut runners = self.reach.runners([&stub.name]);
        runners.retain(|&id| self.out.closures[id][0] != stub.name);
        runners
    }

    fn add_scripts(&mut self, stub: &Stub) {
        let state = stub.state();
        let affected = self.callers(stub);
        let int = self.int_type();
        let can_fail = matches!(stub.behaviour, Behaviour::Failable(_) | Behaviour::Allocates);
        for (member, _) in [("fails_on_call", can_fail), ("leaves_on_call", stub.can_leave)]
            .into_iter()
            .filter(|(_, has)| *has)
        {
            let number =
                IntDomain { min: 1, max: MAX_CALL_NUMBER, choices: Vec::new(), hints: vec![1, 2, 3] };
            let number = self.add_domain(int, None, Shape::Int(number));
            let form =
                Form::Assign { lvalues: vec![Lvalue::plain(format!("{state}.{member}"))], object: false };
            self.add_setup(form, vec![("call", number)], Some(Relaxation::OddStub), &affected);
        }
        if stub.behaviour != Behaviour::Scripted {
            return;
        }
        let result = Some(stub.signature.result).filter(|&ty| !self.types().is_void(ty));
        let result = result.map(|ty| {
            (
                "returns".to_string(),
                Slot::new("answer", ty, Some(Holder::Result(stub.name.clone()))),
                MAX_ANSWERS,
            )
        });
        let outputs = stub.outputs.iter().filter(|output| output.writing != Writing::Never).map(|output| {
            let most = if output.length.is_some() { MAX_BYTE_ANSWERS } else { MAX_ANSWERS };
            (stub.output_member(output), Slot::new("answer", output.item, None), most)
        });
        for (member, slot, most) in result.into_iter().chain(outputs) {
            let item = self.answer_domain(stub, &slot);
            let parameters = self.script_parameters(item, most);
            self.add_setup(
                Form::Answer(format!("{state}.{member}")),
                parameters,
                Some(Relaxation::OddStub),
                &affected,
            );
        }
    }

    /// A list of up to `most` values, and its length.
    pub(super) fn script_parameters(&mut self, item: DomainId, most: u32) -> Vec<(&'static str, DomainId)> {
        let fresh = Fresh {
            max_len: most,
            content: if most == MAX_BYTE_ANSWERS { Content::Bytes } else { Content::Items },
            ..Fresh::single(item)
        };
        let list = self.out.types.pointer_to(self.out.typed[item].ty);
        let pointer = PointerDomain {
            fresh: Some(fresh),
            nullability: Nullability::NeverNull,
            ..PointerDomain::default()
        };
        let int = self.int_type();
        vec![
            ("answers", self.add_domain(list, None, Shape::Pointer(pointer))),
            ("count", self.true_length(int, 0)),
        ]
    }

    fn answer_domain(&mut self, stub: &Stub, slot: &Slot) -> DomainId {
        let is_handle = self.types().pointee(slot.ty).is_some_and(|item| self.types()[item].size == 0)
            && stub.returns_placeholder(self.types());
        if is_handle {
            let pointer = PointerDomain {
                nullability: Nullability::Nullable,
                addresses: self.placeholders(),
                ..PointerDomain::default()
            };
            return self.add_domain(slot.ty, None, Shape::Pointer(pointer));
        }
        let domain = self.domain(slot);
        if let Shape::Pointer(pointer) = &mut self.program.domains[domain].shape {
            pointer.nullability = Nullability::Nullable;
        }
        domain
    }
}
