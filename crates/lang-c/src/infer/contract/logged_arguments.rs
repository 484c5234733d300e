//! Decides how the log of calls spells each argument of a stub, from its type and from what the unit passes.

use std::collections::BTreeSet;

use super::buffers::{BufferPairing, pair};
use super::builder::ProgramBuilder;
use super::call_sites::{is_place_in_source, literal_of};
use super::slots::Slot;
use crate::infer::stubs::log::{FurtherArguments, LoggedCall, LoggedValue, NamedAddress, Notation};
use crate::infer::stubs::verbs::Verb;
use crate::infer::stubs::{Stub, Writing};
use crate::read::facts::Holder;
use crate::read::names::{self, identifier, is_among};
use crate::read::syntax::{Kind, Node, Record, TypeId, TypeKind};

/// The most members of one argument that are logged. A longer line is no longer read.
const MAX_MEMBERS: usize = 16;
/// The values of a larger enumeration are logged as numbers, because the stub would have to list them all.
const MAX_ENUMERATORS: usize = 16;
/// The most addresses that a stub tells by their names, for each parameter.
const MAX_NAMED_ADDRESSES: usize = 8;
/// The words in the names of numbers that read better in hexadecimal.
const BIT_PATTERNS: &str = "addr address reg register mask flags bits cmd command id index";

fn value(label: &str, expression: impl Into<String>, notation: Notation) -> LoggedValue {
    LoggedValue { label: label.into(), expression: expression.into(), notation }
}

impl ProgramBuilder<'_> {
    /// What a stub logs. `callee` is the key of its calls among the call sites.
    pub fn logged_call(&self, stub: &Stub, slots: &[Slot], callee: &str) -> LoggedCall {
        let pairings = pair(self.types(), self.facts, &stub.name, slots);
        let has_file = slots.iter().any(|slot| is_among("file filename", &slot.name));
        let has_line = slots.iter().any(|slot| is_among("line lineno", &slot.name));
        let argument = |(index, slot): (usize, &Slot)| {
            let passed = self.call_sites.origins(callee, index);
            let is_place =
                has_file && has_line && is_among("file filename line lineno func function", &slot.name);
            if is_place || passed.iter().any(|argument| self.must_be_hidden(argument)) {
                return value("", &slot.name, Notation::Hidden);
            }
            let length = match pairings[index] {
                BufferPairing::Buffer(length) if self.types().is_int(slots[length].ty) => {
                    Some(&*slots[length].name)
                }
                _ => None,
            };
            let notation = match self.types().pointee(slot.ty) {
                Some(item) => self.pointer_notation(stub, index, item, length, callee),
                None if self.types().record(slot.ty).is_some() => {
                    let address = format!("&{}", slot.name);
                    return value("", address, self.object_notation(slot.ty, &format!("{}.", slot.name)));
                }
                None => self.number_notation(slot.ty, &slot.name).unwrap_or(Notation::Hidden),
            };
            value("", self.number_expression(slot.ty, &slot.name), notation)
        };
        LoggedCall {
            arguments: slots.iter().enumerate().map(argument).collect(),
            further: self.further_arguments(stub, callee),
        }
    }

    /// Whether an argument is a place in the source, or an address in the shape of a number.
    fn must_be_hidden(&self, argument: &Node) -> bool {
        let types = self.types();
        let origin = argument.uncast();
        let is_address =
            types.is_number(argument.ty) && (types.pointee(origin.ty).is_some() || types.is_array(origin.ty));
        (is_address && types[argument.ty].kind != TypeKind::Bool) || is_place_in_source(self.tree, argument)
    }

    /// A plain `char` is signed on some processors only, so it is logged as a byte.
    fn number_expression(&self, ty: TypeId, lvalue: &str) -> String {
        if self.types().is_char(ty) { format!("(unsigned char){lvalue}") } else { lvalue.into() }
    }

    fn number_notation(&self, ty: TypeId, name: &str) -> Option<Notation> {
        let types = self.types();
        let is_pattern = identifier(name).split('_').any(|word| is_among(BIT_PATTERNS, word))
            || (types[ty].size == 1 && !names::is_length(name));
        Some(match &types[ty].kind {
            _ if types[ty].size > 8 => return None,
            TypeKind::Float => Notation::Float,
            TypeKind::Bool => Notation::Unsigned { base: 10 },
            TypeKind::Enum { enumerators, .. } if (1..=MAX_ENUMERATORS).contains(&enumerators.len()) => {
                Notation::Enumerator(enumerators.iter().map(|(name, _)| name.clone()).collect())
            }
            _ if types.signedness(ty)? && !types.is_char(ty) => Notation::Signed,
            _ => Notation::Unsigned { base: if is_pattern { 16 } else { 10 } },
        })
    }

    /// The notation of the parameter with this index, which points at `item`s. `length` names their number.
    fn pointer_notation(
        &self,
        stub: &Stub,
        index: usize,
        item: TypeId,
        length: Option<&str>,
        callee: &str,
    ) -> Notation {
        let types = self.types();
        let name = &stub.parameter_names[index];
        let passed = self.call_sites.arguments(callee, index);
        let is_const = types[item].is_const;
        let is_only_handed_data =
            stub.outputs.iter().any(|output| output.parameter == index && output.writing == Writing::Never);
        let is_sent = is_const || names::sends(&stub.name) || is_only_handed_data;
        let is_received = !is_const && Verb::of(&stub.name) == Some(Verb::Receives);
        if types.signature(item).is_some() {
            return Notation::Pointer;
        }
        if let Some(length) = length {
            return match types[item].size {
                _ if is_received || !(types.is_void(item) || types.is_number(item)) => Notation::Pointer,
                _ if types.is_char(item) && is_sent => Notation::Text { most: Some(length.into()) },
                0 | 1 => Notation::Bytes { size: length.into() },
                size => Notation::Bytes { size: format!("(size_t){length} * {size}") },
            };
        }
        if types.is_char(item) {
            return if is_sent { Notation::Text { most: None } } else { Notation::Pointer };
        }

        // Behind `void *`, the calls tell what there is.
        let object =
            if types.is_void(item) { self.call_sites.object_passed(callee, index) } else { Some(item) };
        let is_local = passed.iter().any(|argument| {
            let argument = argument.uncast();
            argument.kind == Kind::Unary("&") && matches!(argument.children[0].bare().kind, Kind::Local(_))
        });
        let named = self.named_addresses(stub, &passed);
        let Some(object) = object.filter(|&object| types[object].size > 0) else {
            return if is_local { Notation::Pointer } else { Notation::Handle(named) };
        };
        let pointer = if object == item {
            name.clone()
        } else {
            format!("(({}){name})", types.declare(object, "const *"))
        };
        if let Some(record) = types.record(object) {
            let is_device = record.members.iter().any(|member| types[member.ty].is_volatile);
            let is_written = record.members.iter().any(|member| self.is_written(record, &member.name));
            // What the unit's callers hand in is a handle, unless the unit also makes one of its own.
            let is_handle = self.public_records.contains(&record.name) && !is_local;
            let is_filled = is_received && stub.outputs.iter().any(|output| output.parameter == index);
            if is_device || is_handle || is_received || !(is_written || is_const || is_local) {
                return if is_local || is_filled { Notation::Pointer } else { Notation::Handle(named) };
            }
            return self.object_notation(object, &format!("{pointer}->"));
        }
        match self.number_notation(object, name) {
            Some(_) if is_sent && let Some(size) = self.call_sites.array_passed(callee, index) => {
                Notation::Bytes { size: size.to_string() }
            }
            Some(notation) if is_sent => {
                let members =
                    vec![value("", self.number_expression(object, &format!("*{pointer}")), notation)];
                Notation::Object { size: format!("sizeof *{pointer}"), members }
            }
            _ => Notation::Pointer,
        }
    }

    /// The addresses among these arguments that have a name outside the unit: public variables and constants.
    fn named_addresses(&self, stub: &Stub, arguments: &[&Node]) -> Vec<NamedAddress> {
        let public = |node: &Node| {
            let Kind::Global(name) = &node.bare().kind else { return None };
            let is_public = self.tree.variables.get(name).is_some_and(|variable| !variable.is_static);
            (is_public && !stub.parameter_names.contains(name)).then(|| name.clone())
        };
        let named = |argument: &&Node| {
            let origin = argument.uncast();
            let (name, expression) = if origin.kind == Kind::Unary("&") {
                let address = format!("&{}", public(&origin.children[0])?);
                (address.clone(), address)
            } else if let Some(address) = origin.int().filter(|&address| address > 0) {
                let written = self.tree.written(argument);
                let is_name = written.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
                let address = format!("0x{address:X}");
                (if is_name { written } else { address.clone() }, address)
            } else {
                (public(origin)?, public(origin)?)
            };
            Some(NamedAddress { name, expression })
        };
        let all: BTreeSet<NamedAddress> = arguments.iter().filter_map(named).collect();
        all.into_iter().take(MAX_NAMED_ADDRESSES).collect()
    }

    fn is_written(&self, record: &Record, member: &str) -> bool {
        let holder = Holder::Field(record.name.clone(), member.into());
        self.reachable
            .iter()
            .filter_map(|name| self.facts.effects.get(*name))
            .any(|effects| effects.writes.contains(&holder))
    }

    /// The notation of a record whose members are named by `owner`, such as `frame->`. Of a large record, only the
    /// members that the unit writes are logged.
    fn object_notation(&self, ty: TypeId, owner: &str) -> Notation {
        let mut members = self.logged_members(ty, owner, "", false);
        if members.len() > MAX_MEMBERS {
            members = self.logged_members(ty, owner, "", true);
            members.truncate(MAX_MEMBERS);
        }
        if members.is_empty() {
            return Notation::Pointer;
        }
        Notation::Object { size: format!("sizeof({})", self.types().declare(ty, "")), members }
    }

    /// The members of a record, and those of the records within it. `path` leads from `owner` to the record.
    fn logged_members(&self, ty: TypeId, owner: &str, path: &str, only_written: bool) -> Vec<LoggedValue> {
        let types = self.types();
        let Some(record) = types.record(ty) else { return Vec::new() };
        let slots = Slot::of_members(record);
        let pairings = pair(types, self.facts, "", &slots);
        let mut values = Vec::new();
        for (slot, pairing) in slots.iter().zip(pairings) {
            let label = format!("{path}{}", slot.name);
            let lvalue = format!("{owner}{label}");
            // Nothing shows whether a bit-field or a member of a union holds a value, unless the unit gives it one.
            let must_be_written = only_written || record.is_union || slot.bit_width.is_some();
            let is_reserved = record.in_system_header && slot.name.starts_with('_');
            if is_reserved
                || (must_be_written && !slot.name.is_empty() && !self.is_written(record, &slot.name))
            {
                continue;
            }
            let notation = match (&types[slot.ty].kind, pairing) {
                (TypeKind::Record(_), _) => {
                    let path = if slot.name.is_empty() { label } else { format!("{label}.") };
                    values.extend(self.logged_members(slot.ty, owner, &path, only_written));
                    continue;
                }
                (TypeKind::Array(item, Some(len @ 1..)), _)
                    if types.is_char(*item) && !types[*item].is_volatile =>
                {
                    Notation::Text { most: Some(len.to_string()) }
                }
                (TypeKind::Array(item, Some(1..)), _) if types.is_number(*item) => {
                    Notation::Bytes { size: format!("sizeof {lvalue}") }
                }
                (TypeKind::Pointer(item), BufferPairing::Buffer(length))
                    if types[*item].is_const && types[*item].size <= 1 && types.is_int(slots[length].ty) =>
                {
                    Notation::Bytes { size: format!("{owner}{path}{}", slots[length].name) }
                }
                (TypeKind::Pointer(_), _) => Notation::Pointer,
                // A `bool` that was never set may not be read as one.
                (TypeKind::Bool, _) if slot.bit_width.is_none() => {
                    let byte = format!("*(const volatile unsigned char *)&{lvalue}");
                    values.push(value(&label, byte, Notation::Unsigned { base: 10 }));
                    continue;
                }
                _ => match self.number_notation(slot.ty, &slot.name) {
                    Some(notation) => notation,
                    None => continue,
                },
            };
            values.push(value(&label, self.number_expression(slot.ty, &lvalue), notation));
        }
        values
    }

    /// How a stub logs its variadic arguments: by their format, or else as far as all calls agree on their types.
    fn further_arguments(&self, stub: &Stub, callee: &str) -> FurtherArguments {
        let types = self.types();
        let first = stub.parameter_names.len();
        if !stub.signature.variadic || first == 0 || self.is_called_by_linked_code(stub) {
            return FurtherArguments::Listed(Vec::new());
        }
        let formats = self.call_sites.arguments(callee, first - 1);
        let literals: Option<Vec<&[u8]>> = formats.iter().map(|format| literal_of(format)).collect();
        let is_text =
            types.pointee(stub.signature.parameters[first - 1]).is_some_and(|item| types.is_char(item));
        if is_text && literals.is_some_and(|literals| literals.iter().any(|format| format.contains(&b'%'))) {
            let is_hidden = |bit: &u32| {
                self.call_sites
                    .arguments(callee, first + *bit as usize)
                    .iter()
                    .any(|argument| self.must_be_hidden(argument))
            };
            return FurtherArguments::Formatted {
                hidden: (0..31).filter(is_hidden).map(|bit| 1 << bit).sum(),
            };
        }
        let listed = |index: usize| {
            let passed = self.call_sites.arguments(callee, index);
            let ty = passed.first()?.ty;
            let is_alike = |argument: &&Node| {
                types[argument.ty].kind == types[ty].kind && types[argument.ty].size == types[ty].size
            };
            if passed.len() < formats.len()
                || !passed.iter().all(is_alike)
                || passed.iter().any(|argument| self.must_be_hidden(argument))
            {
                return None;
            }
            let (taken, notation) = match types.pointee(ty) {
                Some(_) => ("void *".into(), Notation::Pointer),
                None => {
                    (types.declare(ty, ""), self.number_notation(ty, "").filter(|_| types[ty].size >= 4)?)
                }
            };
            Some(value("", format!("__builtin_va_arg(rest_, {taken})"), notation))
        };
        FurtherArguments::Listed((first..).map_while(listed).collect())
    }
}
