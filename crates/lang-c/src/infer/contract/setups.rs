//! The operations that prepare a call by setting a global, or a member of an object.

use std::collections::BTreeSet;

use casewright_model::{DomainId, Field, ObjectKind, Operation, OperationId, Purpose, Relaxation, Shape};

use super::buffers::{BufferPairing, pair};
use super::builder::{ProgramBuilder, field};
use super::interface::{Form, Lvalue};
use super::slots::Slot;
use crate::read::facts::Holder;
use crate::read::syntax::{Record, TypeId, TypeKind};

impl ProgramBuilder<'_> {
    /// Whether a variable is that of a linked file, and tests may assign it.
    fn may_set_linked(&self, name: &str) -> bool {
        let variable = &self.tree.variables[name];
        self.premises.may_fake_linked_code
            && !variable.is_defined
            && !variable.is_thread_local
            && self.premises.linked.contains(name)
    }

    /// Adds a set-up for each global that the code reads.
    ///
    /// A global is an input if only the caller can set it. To set any other is to forge state.
    pub fn add_global_setups(&mut self) {
        let written: BTreeSet<&Holder> =
            self.facts.effects.values().flat_map(|effects| &effects.writes).collect();
        for (name, variable) in &self.tree.variables {
            let holder = Holder::Global(name.clone());
            let is_linked = self.may_set_linked(name);
            if !(self.premises.test_defines(name) || is_linked)
                || variable.in_system_header
                || !self.read.contains(&holder)
                || !self.is_assignable(variable.ty)
            {
                continue;
            }
            let has_linked_value = is_linked && self.facts.effects.contains_key(name);
            let is_input = !(variable.is_defined || is_linked)
                || (!variable.is_static && !has_linked_value && !written.contains(&holder));
            let domain = self.domain(&Slot::new(name, variable.ty, Some(holder.clone())));
            let form = Form::assignment_to(Lvalue::plain(name));
            let relaxation = (!is_input).then_some(Relaxation::ForgedState);
            self.add_setup(form, vec![field(name, domain)], relaxation, &self.reach.readers(&holder));
        }
    }

    /// Adds set-ups for the public variables that [`Self::add_global_setups`] leaves out: those of linked files, and
    /// structs that cannot be assigned whole.
    ///
    /// No call is related to these set-ups. A question about one function may take them up.
    pub fn add_spare_global_setups(&mut self) {
        for (name, variable) in &self.tree.variables {
            let is_linked = !variable.is_defined && self.premises.linked.contains(name);
            let is_left_out = (is_linked && !(self.may_set_linked(name) && self.is_assignable(variable.ty)))
                || (self.premises.test_defines(name) && !self.is_assignable(variable.ty));
            if is_left_out && !variable.is_static && !variable.in_system_header {
                self.add_spare_setups(
                    name,
                    &Slot::new(name, variable.ty, Some(Holder::Global(name.clone()))),
                );
            }
        }
    }

    /// Adds one set-up for each part of `lvalue` that the code reads.
    fn add_spare_setups(&mut self, lvalue: &str, slot: &Slot) {
        let is_read = slot.holder.as_ref().is_some_and(|holder| self.read.contains(holder));
        if !is_read || !self.types().is_mutable(slot.ty) {
            return;
        }
        if let Some(record) = self.types().record(slot.ty) {
            for member in Slot::of_members(record).iter().filter(|member| !member.name.is_empty()) {
                self.add_spare_setups(&format!("{lvalue}.{}", member.name), member);
            }
        } else if self.is_assignable(slot.ty) && self.holds_only_numbers(slot.ty) {
            let parameters = vec![field(&slot.name, self.domain(slot))];
            let setup = Operation { purpose: Purpose::Setup, parameters, ..Operation::default() };
            self.add_operation(setup, Form::assignment_to(Lvalue::plain(lvalue)), None);
        }
    }

    /// Adds set-ups for the members of the objects that have a constructor or an init function.
    pub fn add_member_setups(&mut self) {
        for (index, record) in self.tree.types.records.iter().enumerate() {
            if self.objects.constructed.contains(&record.name)
                && !record.is_union
                && !record.in_system_header
                && let Some(kind) = self.objects.known(&record.name)
                && let Some(pointer) = self.writable_pointer_to(index)
            {
                let object = self.add_object_domain(pointer, kind);
                self.add_setups_of_record(record, kind, object);
            }
        }
    }

    /// A type that a test can name, and through which it can change the record with this index.
    fn writable_pointer_to(&self, record: usize) -> Option<TypeId> {
        let types = self.types();
        let is_the_record =
            |item: TypeId| types[item].kind == TypeKind::Record(record) && !types[item].is_const;
        (0..types.all.len()).find(|&ty| types.pointee(ty).is_some_and(is_the_record) && types.is_nameable(ty))
    }

    /// Adds a set-up for each member that the code reads. A buffer and its size are set together.
    ///
    /// A buffer that the init functions leave alone is the caller's to set, and so is an option. To set anything else is to forge state.
    fn add_setups_of_record(&mut self, record: &Record, kind: ObjectKind, object: DomainId) {
        let initialisers = self.objects.initialisers.get(&record.name).cloned().unwrap_or_default();
        let initialising: Vec<&str> = initialisers.iter().flat_map(|name| self.facts.closure(name)).collect();
        let is_cleared = Self::clears_memory(&initialising);

        let slots = Slot::of_members(record);
        for (slot, pairing) in slots.iter().zip(pair(self.types(), self.facts, "", &slots)) {
            let members = match pairing {
                BufferPairing::Alone => vec![slot.clone()],
                BufferPairing::Buffer(size) => vec![slot.clone(), slots[size].clone()],
                BufferPairing::LengthOf(_) | BufferPairing::EndOf(_) => continue,
            };
            let Some(holder) = &slot.holder else { continue };
            if !self.read.contains(holder) || !members.iter().all(|member| self.is_settable_member(member)) {
                continue;
            }
            let is_initialised = is_cleared
                || self.facts.effects_within(&initialising).any(|effects| effects.writes.contains(holder));
            let is_left_to_caller =
                matches!(pairing, BufferPairing::Buffer(_)) && !initialisers.is_empty() && !is_initialised;
            let relaxation = (!is_left_to_caller && !self.is_option(record, &slot.name))
                .then_some(Relaxation::ForgedState);

            let lvalues = members.iter().map(|member| Lvalue::plain(&member.name)).collect();
            let parameters = self.member_parameters(object, members);
            let mut affected = self.reach.readers(holder);
            affected.retain(|&id| self.takes_object(id, kind));
            self.add_setup(Form::Assign { lvalues, object: true }, parameters, relaxation, &affected);
        }
    }

    fn is_settable_member(&self, member: &Slot) -> bool {
        !member.name.is_empty() && self.is_assignable(member.ty) && !self.types().is_array(member.ty)
    }

    /// The parameters of a set-up of members: the object, and then a value for each member.
    fn member_parameters(&mut self, object: DomainId, mut members: Vec<Slot>) -> Vec<Field> {
        // A length refers to its buffer by its index among the parameters, so a slot has to keep the object's place.
        members.insert(0, Slot::new("", self.byte_type(), None));
        let domains = self.sibling_domains("", &members);
        let mut parameters: Vec<Field> =
            members.iter().zip(domains).map(|(member, domain)| field(&member.name, domain)).collect();
        parameters[0] = field("object", object);
        parameters
    }

    fn takes_object(&self, id: OperationId, kind: ObjectKind) -> bool {
        let mut shapes =
            self.program.operations[id].parameters.iter().map(|field| self.program.shape(field.domain));
        shapes.any(|shape| matches!(shape, Shape::Pointer(pointer) if pointer.kinds.contains(&kind)))
    }
}
