//! Device registers at fixed addresses, and the operations that set them.

use std::collections::BTreeMap;

use casewright_model::{Relaxation, Shape};

use super::accesses::Traffic;
use super::builder::{ProgramBuilder, field};
use super::device_table::Register;
use super::families::MAPPABLE;
use super::interface::{Form, Lvalue};
use super::slots::Slot;
use crate::infer::stubs::MAX_ANSWERS;
use crate::read::facts::Holder;
use crate::read::syntax::{Function, Kind, Node, TypeId};

impl ProgramBuilder<'_> {
    /// Finds the pages that hold registers, and adds the set-ups with which a test plays the hardware.
    pub fn add_register_setups(&mut self) {
        self.find_register_pages();
        for Register { lvalue, ty, holder, traffic, users } in self.registers() {
            let domain = self.domain(&Slot::new("value", ty, holder));
            if let Shape::Int(int) = &mut self.program.domains[domain].shape {
                // A call may wait for several flags in turn, and these values raise them all at once.
                let flags = int.hints.iter().fold(0, |flags, hint| flags | int.clamp(*hint));
                int.hints.extend([flags, int.max]);
            }
            let form = Form::assignment_to(self.writable(&lvalue, ty));
            let mut affected = self.reach.runners(&users);
            self.add_setup(form, vec![field("value", domain)], Some(Relaxation::OddStub), &affected);
            // A loop that polls a register needs it to change from one read to the next.
            if self.types()[ty].is_volatile && traffic.is_read && !self.is_bit_field(&lvalue) {
                let parameters = self.script_parameters(domain, MAX_ANSWERS);
                affected.retain(|&id| self.reach.summaries[id].has_loop);
                self.add_setup(Form::Reads(lvalue), parameters, Some(Relaxation::OddStub), &affected);
            }
        }
    }

    /// The lvalue through which a test sets a register, even if the register is read-only to the program.
    fn writable(&self, lvalue: &Lvalue, ty: TypeId) -> Lvalue {
        if !self.types()[ty].is_const {
            return lvalue.clone();
        }
        let cast = |text: &str| format!("*(volatile {} *)&{text}", self.types().declare(ty, ""));
        Lvalue { written: cast(&lvalue.written), expanded: cast(&lvalue.expanded) }
    }

    fn find_register_pages(&mut self) {
        let tree = self.tree;
        for function in tree.functions.values() {
            if self.reachable.contains(function.name.as_str())
                && let Some(body) = &function.body
            {
                body.for_each(&mut |node| self.note_fixed_pointer(node));
            }
        }
        for initialiser in tree.variables.values().filter_map(|variable| variable.initialiser.as_ref()) {
            initialiser.for_each(&mut |node| self.note_fixed_pointer(node));
        }
    }

    /// If a node casts a constant to a pointer, notes the pages that it points at, or warns that none can be mapped.
    fn note_fixed_pointer(&mut self, node: &Node) {
        let types = &self.tree.types;
        let Some(item) = types.pointee(node.ty) else { return };
        let Some(address) = node.int().and_then(|address| u64::try_from(address).ok()) else { return };
        if node.kind != Kind::Cast || types[item].size == 0 {
            return;
        }
        let is_device = types[item].is_volatile
            || types
                .record(item)
                .is_some_and(|record| record.members.iter().any(|member| types[member.ty].is_volatile));
        if MAPPABLE.contains(&address) {
            self.map_registers(address, types[item].size);
        } else if address > 0 && is_device {
            self.interface.warnings.push(format!(
                "the register at {address:#x} cannot be given memory on the host, so code that uses it is not tested"
            ));
        }
    }

    /// The registers that the code uses within the pages that were found: first those that it names by fixed
    /// addresses, in the order of their expanded text, and then those of the devices that it is given.
    pub fn registers(&self) -> Vec<Register> {
        let is_mapped = |address: u64| self.is_mapped(address);
        let mut registers: BTreeMap<String, Register> = BTreeMap::new();
        for function in self.tree.functions.values() {
            let Some(body) = &function.body else { continue };
            body.for_each(&mut |node| {
                if self.types().is_number(node.ty) && self.fixed_address(node).is_some_and(is_mapped) {
                    let entry = registers.entry(self.tree.expanded(node));
                    entry
                        .or_insert_with(|| self.register_at(node, function))
                        .users
                        .push(function.name.clone());
                }
            });
        }
        let mut registers: Vec<Register> = registers.into_values().collect();
        for given in self.devices.registers.values() {
            match registers.iter_mut().find(|fixed| fixed.lvalue.written == given.lvalue.written) {
                Some(fixed) => fixed.users.extend(given.users.iter().cloned()),
                None => registers.push(given.clone()),
            }
        }
        registers
    }

    /// The register that a node of `function` names, without any users yet.
    fn register_at(&self, node: &Node, function: &Function) -> Register {
        let written = self.tree.written(node);
        let expanded = self.tree.expanded(node);
        let member = last_member(&expanded);
        let is_member = member.chars().all(|c| c.is_alphanumeric() || c == '_');
        // Within a larger macro, the text as written is more than the register.
        let is_just_the_register = function.is_own
            && !written.contains([',', ' '])
            && (!written.ends_with(')') || written == expanded)
            && (!is_member || written.ends_with(member));
        let lvalue =
            if is_just_the_register { Lvalue { written, expanded } } else { Lvalue::plain(expanded) };
        let holder = match &node.kind {
            Kind::Member { record, name } => Some(Holder::Field(record.clone(), name.clone())),
            _ => None,
        };
        Register { lvalue, ty: node.ty, holder, traffic: Traffic::BOTH, users: Vec::new() }
    }

    /// The fixed address that an lvalue lies at or just after.
    fn fixed_address(&self, lvalue: &Node) -> Option<u64> {
        let (base, indexes) = lvalue.children.split_first()?;
        let is_access = matches!(lvalue.kind, Kind::Member { .. } | Kind::Subscript | Kind::Unary("*"));
        if !is_access || indexes.iter().any(|index| index.constant.is_none()) {
            return None;
        }
        match base.int() {
            Some(address) => u64::try_from(address).ok().filter(|&address| address > 0),
            // A pointer that lies at a fixed address may itself point anywhere.
            None if self.types().pointee(base.bare().ty).is_some() => None,
            None => self.fixed_address(base.bare()),
        }
    }

    /// Whether a register may be a bit-field, and so have no address. Only the name of its member is compared.
    pub fn is_bit_field(&self, register: &Lvalue) -> bool {
        let name = last_member(&register.expanded);
        let mut members = self.types().records.iter().flat_map(|record| &record.members);
        members.any(|member| member.name == name && member.bit_width.is_some())
    }
}

/// The text after an lvalue's last `->` or `.`, or all of it if it has neither.
fn last_member(lvalue: &str) -> &str {
    lvalue.rsplit(['>', '.']).next().unwrap_or_default()
}
