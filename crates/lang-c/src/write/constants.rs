//! Integers by the names that the unit has for them: enumerators and macros.

use std::collections::{BTreeSet, VecDeque};

use super::literals;
use super::pieces::is_suite_macro;
use crate::read::facts::Holder;
use crate::read::names;
use crate::read::syntax::{TypeId, TypeKind};
use crate::worker::Unit;

/// The values that would overflow if they were spelt as `INT_MAX + 1` or the like.
const PAST_A_TYPE: [i128; 4] = [i32::MIN as i128 - 1, 1 << 31, 1 << 32, 1 << 63];

/// The name that the code itself gives to this value of a holder.
fn own_name<'a>(unit: &'a Unit, holder: &Holder, value: i128) -> Option<&'a str> {
    let name = unit.code.facts.of(holder).constants.get(&value)?.as_deref()?;
    let is_usable = unit.code.is_constant(name) && name != "NULL" && !is_suite_macro(name);
    (is_usable && unit.can_name(name)).then_some(name)
}

/// The macro or enumerator by which the code knows this value of a holder.
///
/// A function may return what one that it calls returns. Of several, it most often passes on only the errors, so other
/// names are taken only through plain wrappers.
fn constant_name<'a>(unit: &'a Unit, holder: &Holder, value: i128) -> Option<&'a str> {
    let Holder::Result(function) = holder else { return own_name(unit, holder, value) };
    let facts = &unit.code.facts;
    let is_status = |name: &str| names::means_error(name) || (value == 0 && names::means_success(name));
    let mut seen = BTreeSet::from([function]);
    let mut pending = VecDeque::from([(function, true)]);
    while let Some((function, is_passed_on_whole)) = pending.pop_front() {
        let result = Holder::Result(function.clone());
        if let Some(name) =
            own_name(unit, &result, value).filter(|name| is_passed_on_whole || is_status(name))
        {
            return Some(name);
        }
        let Some(callees) = facts.effects.get(function).map(|effects| &effects.returns_from) else {
            continue;
        };
        let is_wrapper =
            is_passed_on_whole && callees.len() == 1 && !facts.of(&result).constants.contains_key(&value);
        pending
            .extend(callees.iter().filter(|callee| seen.insert(callee)).map(|callee| (callee, is_wrapper)));
    }
    None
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
    let named = |value| constant_name(unit, holder?, value);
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
