//! Devices whose addresses the code is given: as an integer, or as a pointer to their registers.
//!
//! Such an input takes its values from a macro family. The registers behind each value are then as good as fixed.

use std::collections::{BTreeMap, BTreeSet};

use casewright_subject::Result;

use super::accesses::{Access, Accesses, Traffic};
use super::builder::ProgramBuilder;
use super::device_table::Register;
use super::families::{self, Device};
use super::interface::Lvalue;
use crate::read::facts::Holder;
use crate::read::syntax::{Function, Kind, Node, TypeId, TypeKind, Types};

/// The least bound of a range that is taken for an address, whatever its name.
const LEAST_FLASH_ADDRESS: u64 = 0x0100_0000;

/// The base address of a device that no macro names. It is where the peripherals of a Cortex-M start.
const STAND_IN_ADDRESS: u64 = 0x4000_0000;
/// A shorter start of a function's name says nothing about its family.
const MIN_STEM_LEN: usize = 3;
const PAGE: u64 = 4096;
/// No more memory than this is mapped for the registers of one device.
const MAX_DEVICE_BYTES: u32 = 1 << 16;

/// A use of a register through a pointer that is not constant.
struct PointerAccess<'a> {
    register: &'a Node,
    /// The type that the pointer points at.
    block: TypeId,
    /// What follows the pointer, such as `->CCR[2]`.
    path: String,
    traffic: Traffic,
    function: &'a str,
}

/// Whether a type is volatile, or holds something that is.
pub fn holds_volatile(types: &Types, ty: TypeId) -> bool {
    types[ty].is_volatile
        || match (&types[ty].kind, types.record(ty)) {
            (TypeKind::Array(item, _), _) => holds_volatile(types, *item),
            (_, Some(record)) => record.members.iter().any(|member| holds_volatile(types, member.ty)),
            _ => false,
        }
}

/// The pointer to a record that an lvalue is reached through, and the text that leads from there to it.
fn path_from_pointer<'a>(types: &Types, lvalue: &'a Node) -> Option<(&'a Node, String)> {
    match (&lvalue.kind, lvalue.children.as_slice()) {
        (Kind::Member { name, .. }, [pointer]) if types.pointee(pointer.ty).is_some() => {
            Some((pointer, format!("->{name}")))
        }
        (Kind::Member { name, .. }, [outer]) => {
            let (pointer, path) = path_from_pointer(types, outer.bare())?;
            // An anonymous member has left its dot or arrow behind.
            let dot = if path.ends_with(['>', '.']) { "" } else { "." };
            Some((pointer, format!("{path}{dot}{name}")))
        }
        (Kind::Subscript, [array, index]) if types.is_array(array.bare().ty) => {
            let (pointer, path) = path_from_pointer(types, array.bare())?;
            Some((pointer, format!("{path}[{}]", index.int()?)))
        }
        _ => None,
    }
}

impl<'a> ProgramBuilder<'a> {
    /// Finds the devices that inputs may stand for, with their registers and the pages that hold those.
    pub fn find_devices(&mut self) -> Result<()> {
        let mut functions: Vec<&Function> = self.tree.functions.values().collect();
        functions.retain(|function| self.reachable.contains(function.name.as_str()));
        self.find_pointed_devices(&functions)?;
        self.find_base_addresses(&functions)
    }

    /// Has tests map memory for the `size` bytes at an address.
    pub fn map_registers(&mut self, address: u64, size: u32) {
        let last = address + u64::from(size.clamp(1, MAX_DEVICE_BYTES)) - 1;
        self.interface.register_pages.extend((address / PAGE..=last / PAGE).map(|page| page * PAGE));
    }

    pub fn is_mapped(&self, address: u64) -> bool {
        self.interface.register_pages.contains(&(address / PAGE * PAGE))
    }

    /// The devices that a pointer of this type may point at. For most types there are none.
    pub fn devices_behind(&self, pointer: TypeId) -> &[Device] {
        let family =
            self.types().pointed_record(pointer).and_then(|record| self.devices.of_records.get(&record.name));
        family.map_or(&[], Vec::as_slice)
    }

    fn find_pointed_devices(&mut self, functions: &[&'a Function]) -> Result<()> {
        let types = &self.tree.types;
        let mut accesses: BTreeMap<&String, Vec<PointerAccess>> = BTreeMap::new();
        let mut named_addresses = BTreeSet::new();
        for function in functions {
            let Some(body) = &function.body else { continue };
            body.for_each(&mut |node| {
                if types.pointee(node.ty).is_some() {
                    named_addresses.extend(node.int());
                } else if types.is_number(node.ty)
                    && let Some((pointer, path)) = path_from_pointer(types, node)
                    && pointer.int().is_none()
                    && let Some(block) =
                        types.pointee(pointer.ty).filter(|&block| holds_volatile(types, block))
                    && let Some(record) = types.record(block)
                {
                    let traffic = Traffic::at(self.tree, body, node);
                    let access =
                        PointerAccess { register: node, block, path, traffic, function: &function.name };
                    accesses.entry(&record.name).or_default().push(access);
                }
            });
        }

        let macros_of = |record: &String| {
            let is_it = |&ty: &TypeId| types.record(ty).is_some_and(|known| known.name == *record);
            let names = (0..types.all.len()).filter(is_it).filter_map(|ty| types[ty].name.as_deref());
            families::pointer_macros(self.premises, &names.collect())
        };
        let macros: Vec<Vec<&String>> = accesses.keys().map(|record| macros_of(record)).collect();
        let addresses = families::addresses_of(self.premises, macros.iter().flatten().copied().collect())?;
        for ((record, accesses), names) in accesses.into_iter().zip(macros) {
            let device = |name: &String| Some(Device { name: name.clone(), address: *addresses.get(name)? });
            let family = names.into_iter().filter_map(device).collect();
            for device in families::chosen(family, |address| named_addresses.contains(&address.into())) {
                self.add_pointed_device(&device, &accesses);
                self.devices.of_records.entry(record.clone()).or_default().push(device);
            }
        }
        Ok(())
    }

    fn add_pointed_device(&mut self, device: &Device, accesses: &[PointerAccess]) {
        let types = &self.tree.types;
        let Device { name, address } = device;
        self.address(name.clone());
        self.interface.device_pointers.insert(name.clone(), *address);
        for PointerAccess { register, block, path, traffic, function } in accesses {
            self.map_registers(*address, types[*block].size);
            let expanded = format!("(({} *){address:#x}ul){path}", types.declare(*block, ""));
            let lvalue = Lvalue { written: format!("{name}{path}"), expanded };
            let holder = match &register.kind {
                Kind::Member { record, name } => Some(Holder::Field(record.clone(), name.clone())),
                _ => None,
            };
            self.devices.add_use(
                Register { lvalue, ty: register.ty, holder, traffic: *traffic, users: Vec::new() },
                function,
            );
        }
    }

    fn find_base_addresses(&mut self, functions: &[&Function]) -> Result<()> {
        let Accesses { all, ranged } = Accesses::find(self.tree, functions);
        // The registers that the source has names for come first, as the first name is the one that stays.
        let mut accesses: Vec<Access> = all.into_iter().collect();
        accesses.sort_by_key(|access| access.spelling.is_none());
        let mut bases: BTreeSet<&Holder> =
            accesses.iter().filter_map(|access| access.address.base.as_ref()).collect();
        bases.retain(|base| !ranged.contains(base) && self.is_set_by_tests(base));
        self.find_families(&bases, &accesses)?;

        for access in &accesses {
            let Some(base) = &access.address.base else {
                self.add_register_of_base(None, access);
                continue;
            };
            let start = ranged.contains(base).then(|| self.start_of_range(base)).flatten();
            for device in
                self.devices.of_bases.get(base).cloned().unwrap_or_default().into_iter().chain(start)
            {
                self.map_registers(device.address, 1);
                self.add_register_of_base(Some(&device), access);
                self.interface.base_addresses.insert(device.address.into(), device.name);
            }
        }
        Ok(())
    }

    /// The lowest address that a holder is compared with. Of the memory that it may point into, tests map that page.
    fn start_of_range(&self, base: &Holder) -> Option<Device> {
        self.facts.of(base).constants.iter().find_map(|(&value, name)| {
            let address = families::as_address(value)?;
            let device = name.clone().map_or(Device::unnamed(address), |name| Device { name, address });
            // The code reads through the holder, so a bound that is too large for an offset is an address too.
            (families::is_likely_address(&device) || address >= LEAST_FLASH_ADDRESS).then_some(device)
        })
    }

    /// Whether a holder is more than the parameter of a helper from a header.
    fn is_set_by_tests(&self, holder: &Holder) -> bool {
        let Holder::Parameter(function, _) = holder else { return true };
        self.tree.functions[function].is_own
    }

    /// Gives each base address its devices, and also each input that is stored as one.
    fn find_families(&mut self, bases: &BTreeSet<&Holder>, accesses: &[Access]) -> Result<()> {
        if bases.is_empty() {
            return Ok(());
        }
        let by_stem = families::macros_by_stem(self.premises);
        let candidates = |base: &&Holder| -> Vec<&BTreeSet<&String>> {
            self.stems(base, accesses).iter().filter_map(|stem| by_stem.get(stem.as_str())).collect()
        };
        let candidates: Vec<_> = bases.iter().map(candidates).collect();
        let names = candidates.iter().flatten().copied().flatten().copied().collect();
        let addresses = families::addresses_of(self.premises, names)?;
        let devices_among = |names: &BTreeSet<&String>| {
            let device =
                |&name: &&String| Some(Device { name: name.clone(), address: *addresses.get(name)? });
            let devices: Vec<Device> =
                names.iter().filter_map(device).filter(families::is_likely_address).collect();
            (!devices.is_empty()).then_some(devices)
        };

        for (&base, candidates) in bases.iter().zip(candidates) {
            let constants = &self.facts.of(base).constants;
            let mut family = candidates.into_iter().find_map(devices_among).unwrap_or_default();
            for (&value, name) in constants {
                let Some(address) = families::as_address(value) else { continue };
                let device = name.clone().map_or(Device::unnamed(address), |name| Device { name, address });
                if families::is_likely_address(&device) && family.iter().all(|known| known.address != address)
                {
                    family.push(device);
                }
            }
            if family.is_empty() {
                family.push(Device::unnamed(STAND_IN_ADDRESS));
            }
            let devices = families::chosen(family, |address| constants.contains_key(&address.into()));
            self.devices.of_bases.insert(base.clone(), devices);
        }

        for (source, uses) in &self.facts.uses {
            let mut stores = uses.flows_to.iter().filter(|target| !matches!(target, Holder::Parameter(..)));
            if let Some(devices) = stores.find_map(|target| self.devices.of_bases.get(target)).cloned() {
                self.devices.of_bases.insert(source.clone(), devices);
            }
        }
        Ok(())
    }

    /// The names that the family of a base address may have, the likeliest first. They are the starts of the names of
    /// its registers, the words of its own name, and the starts of the names of the functions that use it.
    fn stems(&self, base: &Holder, accesses: &[Access]) -> Vec<String> {
        let own: Vec<&Access> =
            accesses.iter().filter(|access| access.address.base.as_ref() == Some(base)).collect();
        let mut stems = Vec::new();
        for [before, _] in own.iter().filter_map(|access| access.spelling.as_ref()) {
            stems.extend(before.rmatch_indices('_').map(|(at, _)| before[..at].to_string()));
        }
        let name = match base {
            Holder::Parameter(function, index) => &self.tree.functions[function].parameter_names[*index],
            Holder::Field(_, name) | Holder::Global(name) => name,
            Holder::Result(_) | Holder::Pointee(_) => return stems,
        };
        stems.extend(name.split('_').map(str::to_uppercase));
        for access in own {
            let function = access.function.to_uppercase();
            stems.extend(
                (MIN_STEM_LEN..function.len()).rev().filter_map(|len| function.get(..len)).map(String::from),
            );
        }
        stems
    }

    /// Maps the register that an access has in one device, and lets tests name it. An access without a device has a
    /// fixed address, which the code hands to a helper.
    fn add_register_of_base(&mut self, device: Option<&Device>, access: &Access) {
        let types = &self.tree.types;
        let offset = access.address.offset;
        let address = u64::try_from(offset + device.map_or(0, |device| i128::from(device.address)));
        let Some(address) = address.ok().filter(|address| families::MAPPABLE.contains(address)) else {
            return;
        };
        self.map_registers(address, types[access.ty].size);
        // What a static helper does with its parameter is known better from its callers' accesses.
        let is_of_helper = matches!(access.address.base, Some(Holder::Parameter(..)))
            && self.tree.functions[&access.function].is_static;
        if is_of_helper || !access.address.unknowns.is_empty() {
            return;
        }
        let cast = format!("*(volatile {} *)", types.declare(access.ty, ""));
        let written = match (device, &access.spelling) {
            (Some(device), Some([before, after])) => format!("{before}{}{after}", device.name),
            (Some(device), None) if offset >= 0 => format!("{cast}({} + 0x{offset:02X})", device.name),
            _ => format!("{cast}0x{address:X}u"),
        };
        let lvalue = Lvalue { written, expanded: format!("{cast}{address:#x}ul") };
        self.devices.add_use(
            Register { lvalue, ty: access.ty, holder: None, traffic: access.traffic, users: Vec::new() },
            &access.function,
        );
    }
}
