//! The order and the names of a suite's tests. Those of an earlier suite keep theirs.

use std::collections::{BTreeMap, BTreeSet};

use casewright_model::{Aim, Catalog, Origin, Role, SuiteTest};
use casewright_subject::{Draft, Harness};

/// The written tests of a suite, in its order and under their final names.
pub struct Arrangement {
    pub drafts: Vec<Draft>,
    /// For each draft, the index of its test.
    pub tests: Vec<usize>,
}

/// The number of each section. Those of an earlier suite keep their order, and a new one follows the one that it
/// follows in the source.
fn number_sections(catalog: &Catalog, tests: &[SuiteTest], drafts: &[Draft]) -> BTreeMap<String, usize> {
    let positions = tests.iter().map(|test| test.origin.earlier_position());
    let earlier: BTreeSet<(usize, &String)> =
        positions.zip(drafts).filter_map(|(position, draft)| Some((position?, &draft.section))).collect();
    let mut known = BTreeSet::new();
    let mut order: Vec<&String> = Vec::new();
    for (_, section) in earlier {
        if known.insert(section) {
            order.push(section);
        }
    }

    let lines: BTreeMap<&String, u32> =
        catalog.functions.iter().map(|function| (&function.name, function.line)).collect();
    let line_of = |section| lines.get(section).copied().unwrap_or(u32::MAX);
    let in_source: BTreeSet<_> =
        drafts.iter().map(|draft| (line_of(&draft.section), &draft.section)).collect();
    let mut next = 0;
    for (_, section) in in_source {
        if known.contains(section) {
            next = order.iter().position(|other| *other == section).unwrap_or(next);
        } else {
            order.insert(next, section);
        }
        next += 1;
    }
    order.into_iter().cloned().zip(0..).collect()
}

impl Arrangement {
    pub fn new(catalog: &Catalog, harness: &dyn Harness, tests: &[SuiteTest]) -> Self {
        let draft = |test: &SuiteTest| match &test.origin {
            Origin::Kept { text, .. } => Draft::from(text),
            _ => harness.write_test(test),
        };
        let drafts: Vec<Draft> = tests.iter().map(draft).collect();
        let sections = number_sections(catalog, tests, &drafts);
        let mut ordered: Vec<(usize, Draft)> = drafts.into_iter().enumerate().collect();
        ordered.sort_by_cached_key(|(index, draft)| {
            let test = &tests[*index];
            let is_success =
                matches!(test.aim, Aim::Goal(goal) if catalog.site(goal.site()).role == Role::Success);
            (
                sections[&draft.section],
                test.origin.earlier_position().unwrap_or(usize::MAX),
                !is_success,
                test.aim,
            )
        });

        let is_kept = |index: usize| tests[index].origin.is_kept();
        let mut taken = catalog.declared_names.clone();
        taken
            .extend(ordered.iter().filter(|(index, _)| is_kept(*index)).map(|(_, draft)| draft.name.clone()));
        let mut last_numbers: BTreeMap<String, usize> = BTreeMap::new();
        for (_, draft) in ordered.iter_mut().filter(|(index, _)| !is_kept(*index)) {
            let stem = draft.name.clone();
            let number = last_numbers.entry(stem.clone()).or_insert(1);
            while taken.contains(&draft.name) {
                *number += 1;
                draft.name = format!("{stem}_{number}");
            }
            taken.insert(draft.name.clone());
        }
        let (tests, drafts) = ordered.into_iter().unzip();
        Self { drafts, tests }
    }

    /// Puts what is known of each draft into the order of the tests.
    pub fn by_test<T>(&self, of_drafts: impl IntoIterator<Item = T>) -> Vec<T> {
        let by_index: BTreeMap<usize, T> = self.tests.iter().copied().zip(of_drafts).collect();
        by_index.into_values().collect()
    }
}
