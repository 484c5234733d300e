//! Which functions have changed since a suite was written, as far as its store can tell.

use std::collections::{BTreeMap, BTreeSet};

use casewright_model::{Outcome, SuiteTest};
use casewright_store::{SearchedFunction, Store};

use super::UnitRun;
use super::pruning::is_wanted;
use super::selection::{ChosenFunctions, tested_functions};
use super::tables::is_table_test;
use crate::parts::digest;

impl UnitRun<'_> {
    /// Each tested function as it is today, under these tests.
    fn todays_functions(&self, tests: &[SuiteTest]) -> BTreeMap<String, SearchedFunction> {
        let options = self.run.options;
        let criteria = options.criteria.iter().map(|criterion| criterion.as_str());
        let question: Vec<&str> = criteria.chain(options.operators.iter().map(String::as_str)).collect();
        let mut functions = BTreeMap::new();
        for name in tested_functions(self.subject) {
            if let Some(code) = self.subject.names().code_of(&name) {
                let digest = digest(question.iter().copied().chain([code.as_str()]));
                let body = self.subject.names().body_of(&name);
                functions.insert(name, SearchedFunction { digest, covered: 0, body });
            }
        }

        let program = self.subject.program();
        let covered: BTreeSet<Outcome> = tests.iter().flat_map(|test| &test.outcomes).copied().collect();
        for outcome in covered.into_iter().filter(|&outcome| is_wanted(program, outcome)) {
            let name = self.subject.catalog().function_name(program.function_of(outcome));
            if let Some(function) = functions.get_mut(name) {
                function.covered += 1;
            }
        }
        functions
    }

    /// The functions that need another search, given the `tests` that remain of the store: those whose code is new or
    /// has changed, and those that have lost a test or some coverage through a change elsewhere.
    pub fn changed_functions(&self, store: &Store, tests: &[SuiteTest]) -> BTreeSet<String> {
        let mut changed = tested_functions(self.subject);
        if store.public_only != self.run.options.is_public_only {
            return changed;
        }
        let today = self.todays_functions(tests);
        changed.retain(|name| match (store.searched.get(name), today.get(name)) {
            (Some(before), Some(now)) => before.digest != now.digest || now.covered < before.covered,
            _ => true,
        });
        let remaining: BTreeSet<usize> =
            tests.iter().filter_map(|test| test.origin.earlier_position()).collect();
        let lost = store
            .tests
            .iter()
            .enumerate()
            .filter(|(position, stored)| !remaining.contains(position) && !is_table_test(stored));
        changed.extend(lost.map(|(_, stored)| stored.reason.function.clone()));
        changed
    }

    /// What the store should say of each function. One that was not searched keeps what the store says, so that its
    /// change is not forgotten.
    pub fn searched_functions(
        &self,
        tests: &[SuiteTest],
        selection: &ChosenFunctions,
    ) -> BTreeMap<String, SearchedFunction> {
        let is_finished = !self.run.session.is_interrupted();
        let mut functions = BTreeMap::new();
        for (name, today) in self.todays_functions(tests) {
            if is_finished && selection.contains(&name) {
                functions.insert(name, today);
            } else if let Some(before) = self.store.and_then(|store| store.searched.get(&name)) {
                functions.insert(name, before.clone());
            }
        }
        functions
    }
}
