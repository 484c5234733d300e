//! What a stored test expects, apart from its text: to compare a test that is written again with what it was.

use casewright_model::{Aim, Check, SuiteTest};
use casewright_store::{CheckSlot, Fitted, Names, Reason};
use casewright_subject::Subject;

/// The share by which a float may differ from its stored value, as in a written check.
const TOLERANCE: f64 = 1e-5;

/// How a store names a goal or a mutant.
pub fn reason_of(subject: &dyn Subject, aim: Aim) -> Reason {
    let catalog = subject.catalog();
    match aim {
        Aim::Goal(goal) => Reason {
            function: catalog.function_name(subject.program().function_of(goal)).into(),
            name: catalog.site(goal.site()).goal_name(goal.holds()),
        },
        Aim::Kill(mutant) => {
            let mutant = &catalog.mutants[mutant as usize];
            Reason { function: mutant.function.clone(), name: mutant.name.clone() }
        }
    }
}

/// What each check of a test expects.
pub fn results_of(names: &dyn Names, test: &SuiteTest) -> Vec<(CheckSlot, String)> {
    let result = |check: &Check| {
        let slot =
            CheckSlot { position: check.position, observable: check.observable, min_bytes: check.min_bytes };
        (slot, names.result(test.test.steps[check.position].operation, check))
    };
    test.checks.iter().map(result).collect()
}

/// Whether two results agree. A named value, which is `NAME = VALUE`, may have a new name or a new value, but not both.
fn is_same(stored: &str, today: &str) -> bool {
    let parts = |text: &'_ str| {
        if text.starts_with('"') {
            vec![text.to_string()]
        } else {
            text.split(" = ").map(String::from).collect()
        }
    };
    let floats = stored.parse::<f64>().ok().zip(today.parse::<f64>().ok());
    parts(stored).iter().any(|part| parts(today).contains(part))
        || (stored.contains('e')
            && floats.is_some_and(|(stored, today)| (stored - today).abs() <= stored.abs() * TOLERANCE))
}

/// A sentence for each result that differs from the stored one.
pub fn differences(names: &dyn Names, stored: &Fitted, today: &SuiteTest) -> Vec<String> {
    let mut sentences = Vec::new();
    for (slot, result) in results_of(names, today) {
        let is_same_place = |(known, _): &(&CheckSlot, _)| {
            (known.position, known.observable) == (slot.position, slot.observable)
        };
        if let Some((_, expected)) = stored.results.iter().find(is_same_place)
            && !is_same(expected, &result)
        {
            let operation = today.test.steps[slot.position].operation;
            let what = names.observable(operation, slot.observable).replace("$result", "the result");
            let call = names.operation(operation);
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
