//! The devices and registers that have been found in a unit.

use std::collections::BTreeMap;

use super::accesses::Traffic;
use super::families::Device;
use super::interface::Lvalue;
use crate::read::facts::Holder;
use crate::read::syntax::TypeId;

/// A number at a fixed address.
#[derive(Clone)]
pub struct Register {
    pub lvalue: Lvalue,
    pub ty: TypeId,
    pub holder: Option<Holder>,
    pub traffic: Traffic,
    /// The functions that use it.
    pub users: Vec<String>,
}

/// The devices that inputs may stand for.
#[derive(Default)]
pub struct Devices {
    /// The devices for a pointer, by the name of the record that holds their registers.
    pub of_records: BTreeMap<String, Vec<Device>>,
    /// The devices for each integer that is a base address.
    pub of_bases: BTreeMap<Holder, Vec<Device>>,
    /// The registers of all these that the code uses, by their expanded text.
    pub registers: BTreeMap<String, Register>,
}

impl Devices {
    pub fn add_use(&mut self, register: Register, user: &str) {
        let traffic = register.traffic;
        let known = self.registers.entry(register.lvalue.expanded.clone()).or_insert(register);
        known.traffic.add(traffic);
        known.users.push(user.into());
    }
}
