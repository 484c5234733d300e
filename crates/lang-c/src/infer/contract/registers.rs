//! Device registers at fixed addresses, and the operations that set them.

use std::collections::BTreeMap;

use casewright_model::Relaxation;

use super::buffers::Slot;
use super::{Builder, Form, Lvalue};
use crate::infer::stubs::MAX_ANSWERS;
use crate::read::facts::Holder;
use crate::read::syntax::{Kind, Node, TypeId};

const PAGE: u64 = 4096;
/// The kernel maps nothing below this.
const LOWEST_MAPPABLE: u64 = 0x10000;

pub struct Register {
    pub lvalue: Lvalue,
    pub ty: TypeId,
    pub holder: Option<Holder>,
    /// The functions that use it.
    pub users: Vec<String>,
}

impl Builder<'_> {
    /// The fixed address that an lvalue lies at or just after.
    fn fixed_address(&self, lvalue: &Node) -> Option<u64> {
        let base = lvalue.children.first()?;
        let is_fixed_part = lvalue.children[1..].iter().all(|index| index.constant.is_some());
        match lvalue.kind {
            Kind::Member { .. } | Kind::Subscript | Kind::Unary("*") if is_fixed_part => match base.int() {
                Some(address) => u64::try_from(address).ok().filter(|&address| address > 0),
                None => {
                    self.fixed_address(base.bare()).filter(|_| self.types().pointee(base.bare().ty).is_none())
                }
            },
            _ => None,
        }
    }

    pub(super) fn registers(&self) -> Vec<Register> {
        let mut registers: BTreeMap<String, Register> = BTreeMap::new();
        for function in self.tree.functions.values() {
            let is_mapped = |address: u64| self.out.register_pages.contains(&(address / PAGE * PAGE));
            function.body.iter().for_each(|body| {
                body.for_each(&mut |node| {
                    if self.types().is_number(node.ty) && self.fixed_address(node).is_some_and(is_mapped) {
                        let (written, expanded) = (self.tree.written(node), self.tree.expanded(node));
                        // Within a larger macro, the text as written is more than the register.
                        let is_just_it = !written.contains([',', ' '])
                            && (!written.ends_with(')') || written == expanded)
                            && function.is_own
                            && expanded.rsplit(['>', '.']).next().is_some_and(|member| {
                                written.ends_with(member)
                                    || !member.chars().all(|c| c.is_alphanumeric() || c == '_')
                            });
                        let lvalue = Lvalue {
                            written: if is_just_it { written } else { expanded.clone() },
                            expanded: expanded.clone(),
                        };
                        let holder = if let Kind::Member { record, name } = &node.kind {
                            Some(Holder::Field(record.clone(), name.clone()))
                        } else {
                            None
                        };
                        registers
                            .entry(expanded)
                            .or_insert(Register { lvalue, ty: node.ty, holder, users: Vec::new() })
                            .users
                            .push(function.name.clone());
                    }
                })
            });
        }
        registers.into_values().collect()
    }

    pub(super) fn add_register_setups(&mut self) {
        let tree = self.tree;
        let bodies = tree
            .functions
            .values()
            .filter(|function| self.reachable.contains(function.name.as_str()))
            .filter_map(|function| function.body.as_ref());
        for code in bodies.chain(tree.variables.values().filter_map(|variable| variable.initialiser.as_ref()))
        {
            code.for_each(&mut |node| {
                let item = tree.types.pointee(node.ty).filter(|&item| node.kind == Kind::Cast && tree.types[item].size > 0);
                let Some((item, address)) = item.zip(node.int().and_then(|address| u64::try_from(address).ok())) else { return };
                let is_device = tree.types[item].is_volatile || tree.types.record(item).is_some_and(|record| record.members.iter().any(|member| tree.types[member.ty].is_volatile));
                if (LOWEST_MAPPABLE..u32::MAX.into()).contains(&address) {
                    let last = address + u64::from(tree.types[item].size.min(1 << 16)) - 1;
                    self.out.register_pages.extend((address / PAGE..=last / PAGE).map(|page| page * PAGE));
                } else if address > 0 && is_device {
                    self.out.warnings.push(format!("the register at {address:#x} cannot be given memory on the host, so code that uses it is not tested"));
                }
            });
        }
        for Register { lvalue, ty, holder, users } in self.registers() {
            let form = match self.types()[ty].is_const {
                // Read-only to the program, but the test plays the hardware.
                true => {
                    let cast = |text: &str| format!("*(volatile {} *)&{text}", self.types().declare(ty, ""));
                    Lvalue { written: cast(&lvalue.written), expanded: cast(&lvalue.expanded) }
                }
                false => lvalue.clone(),
            };
            let domain = self.domain(&Slot::new("value", ty, holder));
            let mut affected = self.reach.runners(&users);
            self.add_setup(
                Form::Assign { lvalues: vec![form], object: false },
                vec![("value", domain)],
                Some(Relaxation::OddStub),
                &affected,
            );
            if self.types()[ty].is_volatile && !self.is_bit_field(&lvalue.expanded) {
                let parameters = self.script_parameters(domain, MAX_ANSWERS);
                affected.retain(|&id| self.reach.summaries[id].has_loop);
                self.add_setup(Form::Reads(lvalue), parameters, Some(Relaxation::OddStub), &affected);
            }
        }
    }
}
