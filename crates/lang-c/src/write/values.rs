//! Values as C expressions, with declarations for the memory that they need.

use casewright_model::{DomainId, Field, Fresh, Shape, Value};

use super::body::{Body, Buffer};
use super::literals::{self, braced};
use crate::read::facts::Holder;
use crate::read::syntax::{TypeId, TypeKind, Types};
use crate::worker::Unit;

/// As `INT_MAX + 1` or the like, these would overflow.
const PAST_A_TYPE: [i128; 4] = [i32::MIN as i128 - 1, 1 << 31, 1 << 32, 1 << 63];

/// The buffers among a record's fields or a call's arguments, for their lengths and ends to refer to.
pub struct Siblings {
    buffers: Vec<Option<Buffer>>,
}

/// The designators that lead to the first number or pointer in a type.
fn first_scalar(types: &Types, ty: TypeId) -> Vec<String> {
    let (designator, inner) =
        match (&types[ty].kind, types.record(ty).and_then(|record| record.members.first())) {
            (TypeKind::Array(item, _), _) => ("[0]".into(), *item),
            (_, Some(member)) => {
                (if member.name.is_empty() { String::new() } else { format!(".{}", member.name) }, member.ty)
            }
            _ => return Vec::new(),
        };
    [vec![designator], first_scalar(types, inner)].concat()
}

/// The macro or enumerator by which the code knows this value of a holder.
fn constant_name<'a>(unit: &'a Unit, holder: &Holder, value: i128, depth: u32) -> Option<&'a str> {
    let own = unit.code.facts.of(holder).constants.get(&value).and_then(Option::as_deref);
    own.filter(|name| unit.code.is_constant(name))
        .filter(|name| *name != "NULL" && !super::support::is_suite_macro(name))
        .or_else(|| {
            let Holder::Result(function) = holder else { return None };
            let mut callees =
                unit.code.facts.effects.get(function).filter(|_| depth < 4)?.returns_from.iter();
            callees.find_map(|callee| constant_name(unit, &Holder::Result(callee.clone()), value, depth + 1))
        })
}

pub fn spell_integer(
    unit: &Unit,
    ty: TypeId,
    holder: Option<&Holder>,
    value: i128,
    is_input: bool,
) -> String {
    let types = &unit.interface.types;
    let named = |value| constant_name(unit, holder?, value, 0);
    let plain = literals::integer(value, types.signedness(ty) == Some(true));
    match &types[ty].kind {
        TypeKind::Enum { enumerators, .. } => match enumerators.iter().find(|(_, known)| *known == value) {
            Some((name, _)) => name.clone(),
            None if is_input && types.is_nameable(ty) => format!("({}){plain}", types.declare(ty, "")),
            None => plain,
        },
        TypeKind::Bool if unit.code.macros.contains_key("true") && (0..=1).contains(&value) => {
            (value == 1).to_string()
        }
        _ if let Some(name) = named(value) => name.into(),
        _ if is_input
            && value.abs() > 2
            && !PAST_A_TYPE.contains(&value)
            && let Some(name) = named(value - 1) =>
        {
            format!("{name} + 1")
        }
        _ if is_input
            && value.abs() > 2
            && !PAST_A_TYPE.contains(&value)
            && let Some(name) = named(value + 1) =>
        {
            format!("{name} - 1")
        }
        _ if types.is_char(ty) && (32..127).contains(&value) => literals::character(value as u8),
        _ => plain,
    }
}

impl Body<'_> {
    /// The expressions for a call's arguments or a record's fields. They are `initialisers` if braces may stand alone.
    pub fn siblings(&mut self, fields: &[Field], values: &[Value], initialisers: bool) -> Vec<String> {
        let program = &self.unit.program;
        let described =
            |field: &Field| match program.shape(self.pointed_item(field.domain).unwrap_or(field.domain)) {
                Shape::Length { of, .. } | Shape::End { of } => Some(*of),
                _ => None,
            };
        let sizes: Vec<Option<usize>> = fields.iter().map(described).collect();
        let mut siblings = Siblings { buffers: vec![None; fields.len()] };
        let mut texts = vec![String::new(); fields.len()];
        // Buffers are numbered in the order of the fields, but lengths are written after their buffers.
        let mut first_numbers = Vec::new();
        for (field, value) in fields.iter().zip(values) {
            first_numbers.push(self.next_buffer);
            program.walk(field.domain, value, &mut |_, value| {
                self.next_buffer += u32::from(value.buffer_len().is_some())
            });
        }
        let after = self.next_buffer;
        let (plain, derived): (Vec<usize>, Vec<usize>) =
            (0..values.len()).partition(|&index| sizes[index].is_none());
        for index in plain.into_iter().chain(derived) {
            self.next_buffer = first_numbers[index];
            self.last_array = None;
            self.must_name = sizes.contains(&Some(index));
            texts[index] = self.value(
                fields[index].domain,
                &values[index],
                &fields[index].name,
                &siblings,
                initialisers,
            );
            siblings.buffers[index] = self.last_array.take();
        }
        self.next_buffer = after;
        texts
    }

    fn pointed_item(&self, domain: DomainId) -> Option<DomainId> {
        let Shape::Pointer(pointer) = self.unit.program.shape(domain) else { return None };
        pointer.fresh.as_ref().filter(|fresh| fresh.is_single()).map(|fresh| fresh.item)
    }

    pub fn lone_value(&mut self, domain: DomainId, value: &Value, name: &str) -> String {
        self.value(domain, value, name, &Siblings { buffers: Vec::new() }, true)
    }

    fn value(
        &mut self,
        domain: DomainId,
        value: &Value,
        name: &str,
        siblings: &Siblings,
        initialiser: bool,
    ) -> String {
        let (unit, types) = (self.unit, &self.unit.interface.types);
        let typed = &unit.interface.typed[domain];
        let ty = typed.ty;
        let aggregate =
            |text: String| if initialiser { text } else { format!("({}){text}", types.declare(ty, "")) };
        match (unit.program.shape(domain), value) {
            (Shape::Length { of, scale, .. }, Value::Zero) => {
                let length = siblings
                    .buffers
                    .get(*of)
                    .and_then(Option::as_ref)
                    .map_or("0".into(), |buffer| buffer.length.clone());
                if *scale > 1 && length != "0" {
                    format!("{length} * sizeof *{}", siblings.buffers[*of].as_ref().map_or("", |b| &b.name))
                } else {
                    length
                }
            }
            (Shape::End { of }, _) => match siblings.buffers.get(*of).and_then(Option::as_ref) {
                Some(buffer) if buffer.length == "0" => buffer.start.clone(),
                Some(buffer) => format!("{} + {}", buffer.start, buffer.length),
                None => "NULL".into(),
            },
            (_, Value::Int(number)) => spell_integer(unit, ty, typed.holder.as_ref(), *number, true),
            (_, Value::Float(number)) => literals::float(*number, types[ty].size == 4),
            (Shape::Record(fields), Value::List(values)) => {
                aggregate(braced(&self.designated(fields, values)))
            }
            (Shape::Union { members, .. }, Value::Member(member, value)) => {
                let members = std::slice::from_ref(&members[*member]);
                aggregate(braced(&self.designated(members, std::slice::from_ref(value))))
            }
            (Shape::Array { item, .. }, Value::List(items)) => {
                braced(&self.items(*item, items, name, siblings))
            }
            (Shape::Pointer(pointer), Value::Bytes { .. } | Value::Items { .. })
                if let Some(fresh) = &pointer.fresh =>
            {
                self.buffer(ty, fresh, value, name, siblings)
            }
            (_, Value::Object(reference)) => self.object(*reference, ty),
            (_, Value::Address(index)) => {
                let address = &unit.interface.addresses[*index as usize];
                if types.signature(ty).is_some() { address.clone() } else { format!("(void *){address}") }
            }
            _ => match types[ty].kind {
                TypeKind::Pointer(_) => "NULL".into(),
                TypeKind::Float => literals::float(0.0, types[ty].size == 4),
                TypeKind::Record(_) | TypeKind::Array(..) | TypeKind::Other => aggregate("{0}".into()),
                _ => spell_integer(unit, ty, typed.holder.as_ref(), 0, true),
            },
        }
    }

    /// `.name = value` for each field that is not plainly zero. An anonymous member's fields count as its parent's.
    fn designated(&mut self, fields: &[Field], values: &[Value]) -> Vec<String> {
        let texts = self.siblings(fields, values, true);
        let is_zero = |text: &str| matches!(text, "0" | "0.0" | "0.0f" | "NULL" | "{0}" | "false");
        let entries = fields.iter().zip(texts).filter(|(_, text)| !is_zero(text));
        entries
            .map(|(field, text)| {
                if field.name.is_empty() {
                    text[1..text.len() - 1].into()
                } else {
                    format!(".{} = {text}", field.name)
                }
            })
            .collect()
    }

    fn items(&mut self, item: DomainId, items: &[Value], name: &str, siblings: &Siblings) -> Vec<String> {
        // gcc takes `{0}` for any type only where it stands alone.
        let path = first_scalar(&self.unit.interface.types, self.unit.interface.typed[item].ty);
        let spelt = |text: String| {
            if text == "{0}" && path.len() > 1 { format!("{{{} = 0}}", path.concat()) } else { text }
        };
        items.iter().map(|value| spelt(self.value(item, value, name, siblings, true))).collect()
    }

    /// Declares fresh memory, and gives the pointer to it.
    fn buffer(
        &mut self,
        pointer: TypeId,
        fresh: &Fresh,
        value: &Value,
        name: &str,
        siblings: &Siblings,
    ) -> String {
        let (unit, types) = (self.unit, &self.unit.interface.types);
        let number = self.next_buffer;
        self.next_buffer += 1;
        let (declared, item) =
            (types.pointee(pointer).unwrap_or(pointer), unit.interface.typed[fresh.item].ty);
        let len = value.buffer_len().unwrap_or(0);
        let is_const = types[declared].is_const;
        if let Value::Bytes { head, .. } = value
            && fresh.is_terminated()
            && is_const
            && !fresh.is_on_heap()
            && head.len() == len as usize
            && !self.must_name
            && !self.is_pointed_at(number)
        {
            let cast = if types.is_char(declared) || types.is_void(declared) {
                String::new()
            } else {
                format!("({})", types.declare(pointer, ""))
            };
            return cast + &literals::string(head);
        }

        // A cursor takes the parameter's name, and what it moves through is the input.
        let is_cursor = fresh.is_single() && types.pointee(item).is_some();
        let name = self.claim(name, if fresh.is_single() { "value" } else { "buffer" });
        let inner_name = if is_cursor { "input".to_string() } else { format!("{name}_item") };
        let (dimension, initialiser, length) = match value {
            Value::Bytes { head, .. } => {
                self.bytes(fresh, head, len, &name, types.signedness(item) == Some(true))
            }
            _ if fresh.is_single() => (
                String::new(),
                self.value(
                    fresh.item,
                    value.children().first().unwrap_or(&Value::Zero),
                    &inner_name,
                    siblings,
                    true,
                ),
                "1".into(),
            ),
            _ => {
                self.must_name = false;
                let mut items = self.items(fresh.item, value.children(), &inner_name, siblings);
                items.extend(
                    (fresh.is_terminated() && items.len() == len as usize)
                        .then(|| if types.pointee(item).is_some() { "NULL" } else { "0" }.into()),
                );
                let total = (len + u32::from(fresh.is_terminated())).max(1);
                (
                    if items.len() == total as usize { "[]".into() } else { format!("[{total}]") },
                    braced(&items),
                    len.to_string(),
                )
            }
        };
        let variable =
            if fresh.is_on_heap() { self.claim(&format!("{name}_contents"), "") } else { name.clone() };
        let declaration = match types.is_void(declared)
            || types.record(declared).is_some() != types.record(item).is_some()
        {
            true => format!(
                "{}{}",
                if is_const { "const " } else { "" },
                types.declare(item, &format!("{variable}{dimension}"))
            ),
            false if is_const => types.declare_qualified(declared, &format!("{variable}{dimension}")),
            false => types.declare(declared, &format!("{variable}{dimension}")),
        };
        let needs_alignment = fresh.is_bytes()
            && len >= 8
            && (types.is_void(declared) || fresh.max_len > 4096 && !fresh.is_output());
        self.declare(format!(
            "{declaration}{} = {initialiser};",
            if needs_alignment { " __attribute__((aligned(16)))" } else { "" }
        ));

        let address = if dimension.is_empty() { format!("&{variable}") } else { variable.clone() };
        let start = if fresh.is_on_heap() {
            self.declare(format!(
                "{} = heap_copy({address}, sizeof {variable});",
                types.declare(pointer, &name)
            ));
            name.clone()
        } else if self.is_reproducer && len == 0 && !fresh.is_terminated() {
            // C has no empty arrays, but the end of one is as good.
            format!("{address} + 1")
        } else {
            address
        };
        let length = if fresh.is_on_heap() { len.to_string() } else { length };
        let buffer = Buffer { name, start: start.clone(), length, item_size: types[item].size };
        if !is_cursor {
            self.last_array = Some(buffer.clone());
        }
        self.buffers.insert((self.step_id, number), buffer);
        start
    }

    /// The dimension, the initialiser and the expression for the length.
    fn bytes(
        &self,
        fresh: &Fresh,
        head: &[u8],
        len: u32,
        name: &str,
        signed: bool,
    ) -> (String, String, String) {
        let is_whole = head.len() == len as usize && len > 0;
        let total = (len + u32::from(fresh.is_terminated())).max(1);
        let size = if len == 0 {
            "0".into()
        } else {
            format!("sizeof {name}{}", if fresh.is_terminated() { " - 1" } else { "" })
        };
        if !head.is_empty() && (fresh.is_text() || literals::is_mostly_text(head)) {
            return match is_whole {
                // A reproducer's buffer has to end exactly where its contents do.
                true if !self.is_reproducer || fresh.is_terminated() => {
                    ("[]".into(), literals::string(head), format!("sizeof {name} - 1"))
                }
                _ => (format!("[{total}]"), literals::string(head), size),
            };
        }
        let spell = |&byte: &u8| {
            if signed && byte > 127 { (byte as i8).to_string() } else { format!("0x{byte:02X}") }
        };
        let items: Vec<String> = head.iter().map(spell).collect();
        (
            if is_whole || (len == 0 && fresh.is_text()) { "[]".into() } else { format!("[{total}]") },
            if fresh.is_text() { "\"\"".into() } else { braced(&items) },
            size,
        )
    }
}
