//! Gives the search the call orders and the constants that the project's own code uses with the unit.

use std::collections::{BTreeMap, BTreeSet};

use casewright_model::{DomainId, KnownCall, OperationId, Program, Shape, Value};

use super::contract::Interface;
use crate::read::Code;
use crate::read::facts::Holder;
use crate::read::syntax::{TypeKind, unescape};
use crate::read::usage::{Call, Routine};

const MAX_ORDERS: usize = 64;
const MAX_CALLS_OF_AN_ORDER: usize = 16;
/// The most constants that one input gets from callers.
const MAX_HINTS: usize = 32;
/// How many macros deep a constant is followed. The limit also ends a macro that names itself.
const MAX_EXPANSIONS: u32 = 8;

/// The value of a number, an enumerator or a macro of the unit, or of several that `|` or `<<` join.
fn integer(code: &Code, text: &str, expansions: u32) -> Option<i128> {
    let text = text.trim_matches(|c: char| c.is_whitespace() || c == '(' || c == ')');
    let part = |text| integer(code, text, expansions.checked_sub(1)?);
    if text.contains('|') {
        return text.split('|').try_fold(0, |all, flag| Some(all | part(flag)?));
    }
    if let Some((bits, shift)) = text.split_once("<<") {
        return part(bits)?.checked_mul(1 << u8::try_from(part(shift)?).ok().filter(|&shift| shift < 64)?);
    }
    if let Some(magnitude) = text.strip_prefix('-') {
        return part(magnitude)?.checked_neg();
    }
    if text.starts_with(|first: char| first.is_ascii_digit()) {
        let digits = text.trim_end_matches(['u', 'U', 'l', 'L']).to_lowercase();
        let (digits, radix) = match digits.strip_prefix("0x") {
            Some(hexadecimal) => (hexadecimal, 16),
            None => (digits.as_str(), if digits.starts_with('0') { 8 } else { 10 }),
        };
        return u64::from_str_radix(digits, radix).ok().map(i128::from);
    }
    let enumerated = code.tree.types.all.iter().find_map(|ty| match &ty.kind {
        TypeKind::Enum { enumerators, .. } => enumerators.iter().find(|(name, _)| name == text),
        _ => None,
    });
    enumerated.map(|&(_, value)| value).or_else(|| part(code.macros.get(text)?.strip_prefix(' ')?))
}

/// The value of a constant that is written as `text`.
pub(super) fn integer_in(code: &Code, text: &str) -> Option<i128> {
    integer(code, text, MAX_EXPANSIONS)
}

/// The value that a caller's constant is in a domain, if the contract allows it. It becomes a hint for other tests too.
fn learn(code: &Code, program: &mut Program, domain: DomainId, text: &str) -> Option<Value> {
    if text.len() > 2 && text.starts_with('"') && text.ends_with('"') {
        let Shape::Pointer(pointer) = program.shape(domain) else { return None };
        let fresh = pointer.fresh.as_ref().filter(|fresh| fresh.is_bytes() && !fresh.is_output())?;
        let head = unescape(text);
        let len = head.len() as u32;
        if !(fresh.min_len..=fresh.max_len).contains(&len) || head.contains(&0) {
            return None;
        }
        if !program.words.contains(&head) {
            program.words.push(head.clone());
        }
        return Some(Value::Bytes { head, len });
    }
    let number = integer_in(code, text).filter(|number| number.unsigned_abs() <= u64::MAX.into())?;
    match &mut program.domains[domain].shape {
        Shape::Int(int)
            if int.clamp(number) == number && (int.choices.is_empty() || int.choices.contains(&number)) =>
        {
            if !int.hints.contains(&number) && int.hints.len() < MAX_HINTS {
                int.hints.push(number);
            }
            Some(Value::Int(number))
        }
        // The sizes of new buffers are drawn from the program's integers.
        Shape::Length { .. } if !program.integers.contains(&number) => {
            program.integers.push(number);
            None
        }
        _ => None,
    }
}

fn known_call(code: &Code, program: &mut Program, operation: OperationId, call: &Call) -> KnownCall {
    let domains: Vec<DomainId> =
        program.operations[operation].parameters.iter().map(|field| field.domain).collect();
    let arguments = domains.into_iter().zip(&call.arguments);
    let arguments = arguments.map(|(domain, text)| learn(code, program, domain, text.as_ref()?));
    KnownCall { operation, arguments: arguments.collect() }
}

/// Adds to the program what these routines show of the unit's public functions and of the members of its records.
pub fn add_seeds(code: &Code, routines: &[&Routine], interface: &Interface, program: &mut Program) {
    let is_public =
        |name: &String| code.tree.functions.get(name).is_some_and(|function| !function.is_private());
    let operations =
        program.operations.iter().enumerate().filter(|(_, operation)| is_public(&operation.name));
    let operations: BTreeMap<String, OperationId> =
        operations.map(|(id, operation)| (operation.name.clone(), id)).collect();
    let mut members: BTreeMap<&String, Vec<DomainId>> = BTreeMap::new();
    for (domain, typed) in interface.typed.iter().enumerate() {
        if let Some(Holder::Field(_, member)) = &typed.holder {
            members.entry(member).or_default().push(domain);
        }
    }

    let mut seen = BTreeSet::new();
    for routine in routines {
        let calls = routine.calls.iter().filter_map(|call| Some((*operations.get(&call.function)?, call)));
        let calls: Vec<(OperationId, &Call)> = calls.take(MAX_CALLS_OF_AN_ORDER).collect();
        // An initialiser at file scope calls nothing. A routine that calls only others is about something else.
        if !calls.is_empty() || routine.calls.is_empty() {
            for setting in
                routine.settings.iter().filter(|setting| seen.insert((&setting.member, &setting.value)))
            {
                for &domain in members.get(&setting.member).into_iter().flatten() {
                    learn(code, program, domain, &setting.value);
                }
            }
        }
        if !calls.is_empty() && program.call_orders.len() < MAX_ORDERS {
            let order: Vec<KnownCall> =
                calls.iter().map(|&(id, call)| known_call(code, program, id, call)).collect();
            let is_telling = order.len() > 1 || order[0].arguments.iter().any(Option::is_some);
            if is_telling && !program.call_orders.contains(&order) {
                program.call_orders.push(order);
            }
        }
    }
}
