//! Picks the checks and other helpers of a test file from `support/pieces.c`, so that it holds only those that it uses.

use std::collections::BTreeSet;

use casewright_subject::words_of;

use super::Writer;
use super::framework::Framework;
use super::template::sections;
use crate::infer::stubs::ANSWER_MACROS;

const PIECES: &str = include_str!("../../support/pieces.c");

/// The functions and variables of pieces and runners that give way if the unit has the same name.
const HELPER_NAMES: &str = "failed_checks check_true check_int check_uint check_near is_near check_string check_bytes \
    check_pointer child_passed run_test all_tests print_quoted limit_time clear_environment skip_exit_handlers \
    leave_at_once prepare_test test_process";

/// Whether a suite may define this macro itself, and so take it from the unit.
pub fn is_suite_macro(name: &str) -> bool {
    let definitions = [PIECES, ANSWER_MACROS].into_iter().flat_map(str::lines);
    definitions
        .filter(|line| line.starts_with("#define "))
        .any(|line| words_of(line.as_bytes()).nth(1) == Some(name))
}

/// The pieces that `text` needs, and those that they need. `checks` is the framework whose checks the tests use.
pub fn pieces_for(text: &str, framework: Framework, checks: Framework) -> String {
    let owner = if checks.counts_failures() { Framework::Plain } else { checks };
    let mut used: BTreeSet<&str> = words_of(text.as_bytes()).collect();
    let mut chosen = Vec::new();
    // A piece uses only those before it, so one pass from the end finds them all.
    for piece in sections(PIECES).into_iter().rev() {
        let mut heading = piece.heading.split(' ');
        let is_offered = heading.next().is_some_and(|name| name == "any" || name == owner.as_str());
        if is_offered && heading.any(|name| used.contains(name)) {
            let words = words_of(piece.code.as_bytes());
            used.extend(words.filter(|word| framework.counts_failures() || *word != "failed_checks"));
            chosen.push(format!("\n{}", piece.code.replace(Framework::Plain.failure(), framework.failure())));
        }
    }
    chosen.into_iter().rev().collect()
}

/// `text` with `_of_suite` after each whole word that is `name`.
fn with_suffix(text: &str, name: &str) -> String {
    let is_separator = |c: char| !c.is_alphanumeric() && c != '_';
    let renamed = |word: &str| {
        if word.trim_end_matches(is_separator) == name {
            word.replacen(name, &format!("{name}_of_suite"), 1)
        } else {
            word.to_string()
        }
    };
    text.split_inclusive(is_separator).map(renamed).collect()
}

impl Writer<'_> {
    /// `text` with other names for the helpers whose names the unit has taken.
    pub(super) fn with_free_helper_names(&self, mut text: String) -> String {
        let code = &self.unit.code;
        for name in HELPER_NAMES.split(' ') {
            if code.tree.own_names.contains(name) || code.macros.contains_key(name) {
                text = with_suffix(&text, name);
            }
        }
        text
    }
}
