//! What a stored test expects, apart from its text: to compare a test that is written again with what it was.

use std::collections::BTreeMap;

use casewright_lang_c::Analysis;
use casewright_model::{SuiteTest, TestText};
use casewright_store::{Fitted, Names, Reason, Watch};

/// That of a check of a float.
const TOLERANCE: f64 = 1e-5;
const NUMBER_CHECKS: [&str; 4] = ["CHECK_INT(", "CHECK_UINT(", "CHECK_FLOAT(", "CHECK_DOUBLE("];

/// What each check of a test expects.
pub fn results_of(analysis: &Analysis, test: &SuiteTest) -> Vec<(Watch, String)> {
    let result = |check: &casewright_model::Check| {
        let watch =
            Watch { position: check.position, observable: check.observable, min_bytes: check.min_bytes };
        (watch, analysis.result_of(test.test.steps[check.position].operation, check))
    };
    test.checks.iter().map(result).collect()
}

/// An enumerator, which is `NAME = VALUE`, may have a new name or a new value, but not both.
fn is_same(stored: &str, today: &str) -> bool {
    let parts = |text: &'_ str| {
        if text.starts_with('"') {
            vec![text.to_string()]
        } else {
            text.split(" = ").map(String::from).collect()
        }
    };
    let floats = stored.parse::<f64>().ok().zip(today.parse::<f64>().ok()).filter(|_| stored.contains('e'));
    parts(stored).iter().any(|part| parts(today).contains(part))
        || floats.is_some_and(|(stored, today)| (stored - today).abs() <= stored.abs() * TOLERANCE)
}

/// A sentence for each result that differs from the stored one.
pub fn differences(analysis: &Analysis, stored: &Fitted, today: &SuiteTest) -> Vec<String> {
    let mut sentences = Vec::new();
    for (watch, result) in results_of(analysis, today) {
        let is_same_place = |(known, _): &(&Watch, _)| {
            (known.position, known.observable) == (watch.position, watch.observable)
        };
        if let Some((_, expected)) = stored.results.iter().find(is_same_place)
            && !is_same(expected, &result)
        {
            let operation = today.test.steps[watch.position].operation;
            let what = analysis.observable(operation, watch.observable).replace("$result", "the result");
            let call = analysis.operation(operation);
            sentences.push(format!(
                "{} of {call}: expected {expected}, got {result}",
                what.replace('$', "argument ")
            ));
        }
    }
    sentences
}

/// The name of a goal or a mutant with only its operators and numbers, which is what a rename leaves as it was.
pub fn without_names(reason: &Reason) -> Reason {
    let is_separator = |c: char| !c.is_alphanumeric() && c != '_';
    let strip = |piece: &'_ str| match piece.starts_with(|c: char| c.is_ascii_digit()) {
        true => piece.trim().to_string(),
        false => piece.trim_start_matches(|c| !is_separator(c)).trim().to_string(),
    };
    Reason {
        function: reason.function.clone(),
        name: reason.name.split_inclusive(is_separator).map(strip).collect(),
    }
}

/// By what is checked, the numbers that a test's text expects.
fn numbers_in(wording: &TestText) -> BTreeMap<&str, Vec<&str>> {
    let mut numbers: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for line in &wording.body {
        let arguments = NUMBER_CHECKS.iter().find_map(|check| line.strip_prefix(check)?.strip_suffix(");"));
        if let Some((expected, actual)) = arguments.and_then(|arguments| arguments.split_once(", ")) {
            numbers.entry(actual).or_default().push(expected);
        }
    }
    numbers
}

/// The same for a test of a store of version 1, which has its results only in its text.
pub fn differences_in_text(analysis: &Analysis, stored: &TestText, today: &TestText) -> Vec<String> {
    let is_literal = |number: &str| number.starts_with(|c: char| c.is_ascii_digit() || c == '-');
    let today = numbers_in(today);
    let mut sentences = Vec::new();
    for (actual, expected) in numbers_in(stored) {
        for (old, new) in expected.into_iter().zip(today.get(actual).into_iter().flatten()) {
            // A number that has only gained or lost a name may well be the same.
            let are_comparable = [old, new].into_iter().all(is_literal)
                || [old, new].iter().all(|name| analysis.is_constant(name));
            if old != *new && are_comparable {
                sentences.push(format!("{actual}: expected {old}, got {new}"));
            }
        }
    }
    sentences
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reason_outlasts_new_names_but_not_new_numbers() {
        let bare = |name: &str| without_names(&Reason { function: "f".into(), name: name.into() });
        assert_eq!(bare("p->ticks >= 3 is true"), bare("timer2->count>=3 is true"));
        assert_ne!(bare("p->ticks >= 3 is true"), bare("p->count >= 2 is true"));
        assert_ne!(bare("p->ticks >= 3 is true"), bare("p->count > 3 is true"));
    }

    #[test]
    fn only_a_real_difference_counts() {
        for (stored, today) in
            [("DONE = 2", "DONE = 3"), ("DONE = 2", "FULL = 2"), ("2", "DONE = 2"), ("1e0", "1.000001e0")]
        {
            assert!(is_same(stored, today), "{stored} {today}");
        }
        for (stored, today) in
            [("DONE = 2", "IDLE = 0"), ("1000000", "1000001"), ("1e0", "1.1e0"), ("\"a = 1\"", "\"a = 2\"")]
        {
            assert!(!is_same(stored, today), "{stored} {today}");
        }
    }
}
