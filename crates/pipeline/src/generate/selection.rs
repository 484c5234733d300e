//! The functions that a run searches, where its options choose fewer than its suite is for.

use std::collections::BTreeSet;
use std::sync::Arc;

use casewright_model::{Catalog, Program, Purpose, Role, Want};
use casewright_report::Unit;
use casewright_subject::{Result, Subject, glob_set};

/// The functions that have goals, whether or not a criterion counts those.
pub fn tested_functions(subject: &dyn Subject) -> BTreeSet<String> {
    let program = subject.program();
    let goals =
        program.outcomes().filter(|&outcome| matches!(program.want(outcome), Want::Goal | Want::Extra));
    let entries =
        goals.map(|goal| subject.catalog().site(goal.site())).filter(|site| site.role == Role::Entry);
    entries.map(|site| site.text.clone()).collect()
}

/// The functions of one unit that are searched.
pub struct ChosenFunctions {
    searched: BTreeSet<String>,
    is_whole: bool,
    /// Whether a test can call anything.
    pub is_callable: bool,
    /// Whether a test can call anything that `--function` asks for.
    pub has_subjects: bool,
}

impl ChosenFunctions {
    /// With `changed`, only functions among those are searched.
    pub fn new(subject: &dyn Subject, globs: &[String], changed: Option<&BTreeSet<String>>) -> Result<Self> {
        let globs = glob_set(globs)?;
        let mut searched = tested_functions(subject);
        let count = searched.len();
        searched.retain(|name| globs.is_empty() || globs.is_match(name));
        let operations = &subject.program().operations;
        let is_callable =
            count > 0 && operations.iter().any(|operation| operation.purpose == Purpose::Tested);
        let has_subjects = is_callable && !searched.is_empty();
        if let Some(changed) = changed {
            searched = &searched & changed;
        }
        Ok(Self { is_whole: searched.len() == count, searched, is_callable, has_subjects })
    }

    pub fn contains(&self, function: &str) -> bool {
        self.searched.contains(function)
    }

    /// Searches only those of its functions that are among these.
    pub fn limit_to(&mut self, functions: &BTreeSet<String>) {
        self.is_whole &= self.searched.is_subset(functions);
        self.searched = &self.searched & functions;
    }

    pub fn is_empty(&self) -> bool {
        self.searched.is_empty()
    }

    /// The program that wants tests only for these functions.
    pub fn narrow(&self, program: Arc<Program>, catalog: &Catalog) -> Arc<Program> {
        if self.is_whole {
            return program;
        }
        Arc::new(program.narrowed_to(|function| self.searched.contains(catalog.function_name(function))))
    }

    /// How close a search came says nothing where there was none.
    pub fn explain_misses(&self, unit: &mut Unit) {
        for goal in &mut unit.goals {
            if goal.closest.is_some() && !self.searched.contains(&goal.function) {
                goal.closest = Some("not searched in this run".into());
            }
        }
    }
}
