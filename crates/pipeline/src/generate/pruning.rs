//! Removes the stored tests that add nothing to the others.

use std::collections::BTreeMap;

use casewright_model::{Aim, Outcome, Program, SuiteTest, TestText, Want};

use super::UnitRun;
use super::earlier::note;

/// Whether a suite should have a test that takes this outcome.
pub fn is_wanted(program: &Program, outcome: Outcome) -> bool {
    matches!(program.want(outcome), Want::Goal | Want::Vector | Want::Extra)
}

/// The outcomes and the kills that a suite has from a test.
fn achievements(program: &Program, test: &SuiteTest) -> Vec<Aim> {
    let goals = test.outcomes.iter().copied().filter(|&outcome| is_wanted(program, outcome));
    goals.map(Aim::Goal).chain(test.kills.iter().copied().map(Aim::Kill)).collect()
}

impl UnitRun<'_> {
    /// Takes out the marked tests, and gives a sentence on them if there are any.
    fn remove(&self, tests: &mut Vec<SuiteTest>, is_removed: &[bool], what: &str) -> Option<String> {
        let arranger = self.arranger(self.stored_tests());
        let mut names = Vec::new();
        for (test, &is_removed) in std::mem::take(tests).into_iter().zip(is_removed) {
            if is_removed {
                names.extend(arranger.entry_of(&test).map(|entry| entry.name.as_str()));
            } else {
                tests.push(test);
            }
        }
        (!names.is_empty()).then(|| note(what, &names))
    }

    /// Removes each test whose new text is that of another, as when the member that told them apart is gone.
    pub fn remove_duplicates(&self, tests: &mut Vec<SuiteTest>) -> Option<String> {
        let arranger = self.arranger(self.stored_tests());
        let arrangement = arranger.arrange(tests);
        let must_stay = |test: &SuiteTest| {
            test.origin.is_kept() || arranger.entry_of(test).is_some_and(|entry| entry.given.is_some())
        };
        let mut written: Vec<_> = arrangement.tests.iter().copied().zip(&arrangement.drafts).collect();
        written.sort_by_key(|&(index, _)| !must_stay(&tests[index]));

        let mut first_by_body = BTreeMap::new();
        let mut is_removed = vec![false; tests.len()];
        for (index, draft) in written {
            let first = *first_by_body.entry(TestText::from(draft).body).or_insert(index);
            if first != index && !must_stay(&tests[index]) {
                is_removed[index] = true;
                let kills = std::mem::take(&mut tests[index].kills);
                tests[first].kills.extend(kills);
            }
        }
        self.remove(tests, &is_removed, "dropped, because another test now does the same")
    }

    /// Removes each test whose outcomes and kills other tests have too. A test that relaxes a contract or relies on
    /// private parts does not stand in for one that does not.
    pub fn prune(&self, tests: &mut Vec<SuiteTest>) -> Option<String> {
        let arranger = self.arranger(self.stored_tests());
        let program = self.subject.program();
        let mut achievers: BTreeMap<Aim, Vec<usize>> = BTreeMap::new();
        for (index, test) in tests.iter().enumerate() {
            for aim in achievements(program, test) {
                achievers.entry(aim).or_default().push(index);
            }
        }
        let is_ordinary = |index: usize| {
            let test = &tests[index];
            test.relaxations.is_empty() && !arranger.entry_of(test).is_some_and(|entry| entry.private)
        };
        // What a test was written for may be beyond today's criteria, and then nothing shows its worth.
        let may_go = |&index: &usize| {
            let entry = arranger.entry_of(&tests[index]);
            entry.is_some_and(|entry| entry.given.is_none() && self.is_measured(&entry.reason))
        };
        let mut candidates: Vec<usize> = (0..tests.len()).rev().filter(may_go).collect();
        candidates.sort_by_key(|&index| is_ordinary(index));

        let mut is_removed = vec![false; tests.len()];
        for index in candidates {
            let stands_in = |&other: &usize| {
                other != index && !is_removed[other] && (is_ordinary(other) || !is_ordinary(index))
            };
            let is_redundant =
                achievements(program, &tests[index]).iter().all(|aim| achievers[aim].iter().any(stands_in));
            is_removed[index] = is_redundant;
        }
        self.remove(tests, &is_removed, "pruned, because the other tests cover and kill as much")
    }
}
