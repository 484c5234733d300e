//! Brings a store of version 1 up to date. That version wrote 64-bit integers as JSON numbers, and had results only
//! in the text of its tests, which was always C.

use serde_json::Value;

use crate::format::{Datum, EXACT_IN_JSON};
use crate::{Store, StoredStep};

/// The integers that a test's text may have for a number that was rounded.
fn integers_in(body: &Value) -> Vec<i128> {
    let text = body.to_string();
    let mut integers = Vec::new();
    for word in text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_') {
        let digits = word.trim_end_matches('u');
        let value = match word {
            "INT64_MIN" => Some(i64::MIN.into()),
            "INT64_MAX" => Some(i64::MAX.into()),
            "UINT64_MAX" => Some(u64::MAX.into()),
            _ => digits.strip_prefix("0x").map_or(digits.parse(), |hex| i128::from_str_radix(hex, 16)).ok(),
        };
        integers.extend(value.into_iter().flat_map(|value| [value, -value]));
    }
    integers
}

fn restore(value: &mut Value, integers: &[i128]) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| restore(item, integers)),
        Value::Object(members) => members.values_mut().for_each(|member| restore(member, integers)),
        Value::Number(number) => {
            let Some(rounded) = number.as_f64().filter(|rounded| rounded.abs() >= EXACT_IN_JSON as f64)
            else {
                return;
            };
            let written = number.as_i128();
            let in_text = written.filter(|written| integers.contains(written));
            let near = integers.iter().copied().find(|&integer| integer as f64 == rounded);
            let exact = in_text.or(near).or(written).unwrap_or(rounded as i128);
            *value = i64::try_from(exact).map_or(Value::from(exact.min(u64::MAX.into()) as u64), Value::from);
        }
        _ => {}
    }
}

/// Undoes what `jq` or JavaScript did to large numbers. A test's text still has them, and its checksum then tells
/// whether they were found. A reproducer keeps the nearest number.
pub fn restore_rounded_numbers(store: &mut Value) {
    for test in store.get_mut("tests").and_then(Value::as_array_mut).into_iter().flatten() {
        let integers = integers_in(&test["body"]);
        test.get_mut("steps").into_iter().for_each(|steps| restore(steps, &integers));
    }
    store.get_mut("findings").into_iter().for_each(|findings| restore(findings, &[]));
}

/// Puts large numbers into strings, where no tool rounds them.
pub fn quote_large_numbers(store: &mut Store) {
    let steps = store.tests.iter_mut().map(|test| &mut test.steps).chain(&mut store.findings).flatten();
    let mut pending: Vec<&mut Datum> = steps.flat_map(|step| &mut step.with).collect();
    while let Some(datum) = pending.pop() {
        match datum {
            Datum::Int(value) => *datum = Datum::number((*value).into()),
            Datum::Large(value) => *datum = Datum::number((*value).into()),
            Datum::Members(members) => pending.extend(members.values_mut()),
            Datum::Array(items) | Datum::Items(_, items) => pending.extend(items),
            _ => {}
        }
    }
}

/// Takes from each test's text how often it expects a stub to be called. That tells a lost call from a renamed one.
pub fn restore_call_counts(store: &mut Store) {
    for test in &mut store.tests {
        for line in &test.body {
            let arguments = line.strip_prefix("CHECK_INT(").and_then(|rest| rest.strip_suffix(");"));
            let Some((count, observable)) = arguments.and_then(|both| both.split_once(", ")) else {
                continue;
            };
            let is_next = |step: &&mut StoredStep| {
                step.checks.contains_key(observable) && !step.results.contains_key(observable)
            };
            if observable.ends_with("_stub.calls")
                && let Some(step) = test.steps.iter_mut().find(is_next)
            {
                step.results.insert(observable.into(), count.into());
            }
        }
    }
}
