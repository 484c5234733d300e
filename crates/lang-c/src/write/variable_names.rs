//! The names of a test's variables.

use std::collections::BTreeSet;

/// The words that tell a test's variables of one name apart.
const ORDINALS: [&str; 4] = ["second", "third", "fourth", "fifth"];

/// The names to try for a variable that should be called `stem`, in a test that has `declared` these already.
pub fn variable_names<'a>(
    stem: &'a str,
    declared: &BTreeSet<String>,
) -> impl Iterator<Item = String> + use<'a> {
    // The first is `the_state` where `state` itself means something else.
    let other = (!declared.contains(stem)).then(|| format!("the_{stem}"));
    let worded = ORDINALS.iter().map(move |ordinal| format!("{ordinal}_{stem}"));
    let numbered = (ORDINALS.len() + 2..).map(move |number| format!("{stem}_{number}"));
    [stem.to_string()].into_iter().chain(other).chain(worded).chain(numbered)
}
