//! Integers by the names that the unit has for them: enumerators and macros.

use super::literals;
use super::pieces::is_suite_macro;
use crate::read::facts::Holder;
use crate::read::syntax::{TypeId, TypeKind};
use crate::worker::Unit;

/// The values that would overflow if they were spelt as `INT_MAX + 1` or the like.
const PAST_A_TYPE: [i128; 4] = [i32::MIN as i128 - 1, 1 << 31, 1 << 32, 1 << 63];

/// The most calls through which a result is followed to find its name. Recursion would otherwise never end the search.
const MAX_CALL_DEPTH: u32 = 4;

/// The macro or enumerator by which the code knows this value of a holder.
fn constant_name<'a>(unit: &'a Unit, holder: &Holder, value: i128, depth: u32) -> Option<&'a str> {
    if let Some(Some(name)) = unit.code.facts.of(holder).constants.get(&value)
        && unit.code.is_constant(name)
        && name != "NULL"
        && !is_suite_macro(name)
        && unit.can_name(name)
    {
        return Some(name);
    }
    // A function may return what one that it calls returns.
    let Holder::Result(function) = holder else { return None };
    if depth >= MAX_CALL_DEPTH {
        return None;
    }
    let mut callees = unit.code.facts.effects.get(function)?.returns_from.iter();
    callees.find_map(|callee| constant_name(unit, &Holder::Result(callee.clone()), value, depth + 1))
}

/// An integer of type `ty`, as a person who knows the unit would write it.
///
/// An input, unlike an expected value, is also spelt as the neighbour of a constant, such as `LIMIT + 1`: that is why the
/// search chose it.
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
    let device = unit.interface.base_addresses.get(&value);
    let may_be_neighbour = is_input && value.abs() > 2 && !PAST_A_TYPE.contains(&value);
    match &types[ty].kind {
        TypeKind::Enum { enumerators, .. } => match enumerators.iter().find(|(_, known)| *known == value) {
            Some((name, _)) if unit.can_name(name) => name.clone(),
            Some(_) => plain,
            None if is_input && types.is_nameable(ty) => format!("({}){plain}", types.declare(ty, "")),
            None => plain,
        },
        TypeKind::Bool if unit.code.macros.contains_key("true") && (0..=1).contains(&value) => {
            (value == 1).to_string()
        }
        _ if let Some(name) = named(value) => name.into(),
        _ if let Some(name) = device => name.clone(),
        _ if may_be_neighbour && let Some(name) = named(value - 1) => format!("{name} + 1"),
        _ if may_be_neighbour && let Some(name) = named(value + 1) => format!("{name} - 1"),
        _ if types.is_char(ty) && (32..127).contains(&value) => literals::character(value as u8),
        _ => plain,
    }
}
