//! Stores of version 1 have a test's results only in its text, so that is where they are compared.

use std::collections::BTreeMap;

use casewright_model::TestText;

use crate::read::Code;

const NUMBER_CHECKS: [&str; 4] = ["CHECK_INT(", "CHECK_UINT(", "CHECK_FLOAT(", "CHECK_DOUBLE("];

/// By what is checked, the numbers that a test's text expects.
fn numbers_in(text: &TestText) -> BTreeMap<&str, Vec<&str>> {
    let mut numbers: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for line in &text.body {
        let arguments = NUMBER_CHECKS.iter().find_map(|check| line.strip_prefix(check)?.strip_suffix(");"));
        if let Some((expected, actual)) = arguments.and_then(|arguments| arguments.split_once(", ")) {
            numbers.entry(actual).or_default().push(expected);
        }
    }
    numbers
}

/// A sentence for each number that today's text expects differently.
pub fn differences_in_text(code: &Code, stored: &TestText, today: &TestText) -> Vec<String> {
    let is_literal = |number: &str| number.starts_with(|c: char| c.is_ascii_digit() || c == '-');
    let today = numbers_in(today);
    let mut sentences = Vec::new();
    for (actual, expected) in numbers_in(stored) {
        for (old, new) in expected.into_iter().zip(today.get(actual).into_iter().flatten()) {
            // A number that has only gained or lost a name may well be the same.
            let are_comparable = [old, new].into_iter().all(is_literal)
                || [old, new].iter().all(|name| code.is_constant(name));
            if old != *new && are_comparable {
                sentences.push(format!("{actual}: expected {old}, got {new}"));
            }
        }
    }
    sentences
}
