//! Keeps what the name and the comment of a stored test say true.

use std::collections::{BTreeMap, BTreeSet};

use casewright_model::{Aim, Role, SuiteTest};
use casewright_store::Reason;
use casewright_subject::{Subject, words_of};

use super::results::without_names;

/// What today's code has to say about the reasons of stored tests.
pub struct TodaysReasons<'a> {
    /// Each without its names.
    shapes: BTreeSet<Reason>,
    /// The words of the source and of the reasons.
    words: BTreeSet<&'a str>,
}

impl<'a> TodaysReasons<'a> {
    pub fn new(subject: &'a dyn Subject, aims: &'a BTreeMap<Reason, Vec<Aim>>) -> Self {
        let texts = aims.keys().map(|reason| reason.name.as_bytes());
        Self {
            shapes: aims.keys().map(without_names).collect(),
            words: texts.chain([&subject.catalog().source[..]]).flat_map(words_of).collect(),
        }
    }

    /// Whether the code that a test was written for is still there, under whatever names.
    pub fn has(&self, reason: &Reason) -> bool {
        self.shapes.contains(&without_names(reason))
    }

    /// Whether a reason cites something that was removed from the code, and not only renamed or given another value.
    pub fn cites_removed_code(&self, reason: &Reason) -> bool {
        let is_name = |word: &&str| !word.starts_with(|first: char| first.is_ascii_digit());
        let mut names = words_of(reason.name.as_bytes()).filter(is_name);
        !self.has(reason) && names.any(|name| !self.words.contains(name))
    }
}

/// Makes a test one for its last call of `function`, unless it is for a call of that function already. A test that
/// has lost its own goal would otherwise be named after some call that only prepares it.
pub fn aim_at(subject: &dyn Subject, test: &mut SuiteTest, function: &str) {
    let operations = &subject.program().operations;
    let calls = |position: &usize| operations[test.test.steps[*position].operation].name == function;
    if calls(&usize::from(test.hit.step)) {
        return;
    }
    let entry = test.outcomes.iter().copied().find(|outcome| {
        let site = subject.catalog().site(outcome.site());
        site.role == Role::Entry && site.text == function
    });
    if let Some(entry) = entry
        && let Some(position) = (0..test.cleanup).rfind(calls)
    {
        test.aim = Aim::Goal(entry);
        test.hit.step = position as u8;
    }
}
