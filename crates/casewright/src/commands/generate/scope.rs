//! The functions that a run searches, where `--function` or `--in-diff` choose fewer than its suite is for.

use std::collections::BTreeSet;
use std::sync::Arc;

use casewright_lang_c::{Analysis, glob_set};
use casewright_model::{Purpose, Role, Want};
use casewright_report::Unit;

use crate::exit::Failure;

/// The functions that have goals.
pub fn tested_functions(analysis: &Analysis) -> BTreeSet<String> {
    let goals = analysis.program.outcomes().filter(|&outcome| analysis.want(outcome) == Want::Goal);
    let entries = goals.map(|goal| analysis.site(goal.site())).filter(|site| site.role == Role::Entry);
    entries.map(|site| site.text.clone()).collect()
}

pub struct Scope {
    searched: BTreeSet<String>,
    is_whole: bool,
    /// Whether a test can call anything.
    pub is_callable: bool,
    /// Whether it can call anything that `--function` asks for.
    pub has_subjects: bool,
}

impl Scope {
    pub fn new(
        analysis: &Analysis,
        globs: &[String],
        changed: Option<&BTreeSet<String>>,
    ) -> Result<Self, Failure> {
        let (mut searched, globs) = (tested_functions(analysis), glob_set(globs)?);
        let count = searched.len();
        searched.retain(|name| globs.is_empty() || globs.is_match(name));
        let is_callable = count > 0
            && analysis.program.operations.iter().any(|operation| operation.purpose == Purpose::Subject);
        let has_subjects = is_callable && !searched.is_empty();
        if let Some(changed) = changed {
            searched = &searched & changed;
        }
        Ok(Self { is_whole: searched.len() == count, searched, is_callable, has_subjects })
    }

    pub fn is_empty(&self) -> bool {
        self.searched.is_empty()
    }

    pub fn narrow(&self, analysis: &mut Analysis) {
        if !self.is_whole {
            let functions = analysis.program.sites.iter().map(|site| site.function);
            let chosen: BTreeSet<u32> = functions
                .filter(|&function| self.searched.contains(analysis.function_name(function)))
                .collect();
            analysis.program = Arc::new(analysis.program.narrowed_to(|function| chosen.contains(&function)));
        }
    }

    /// How close a search came says nothing where there was none.
    pub fn explain_misses(&self, unit: &mut Unit) {
        let elsewhere = unit.goals.iter_mut().filter(|goal| !self.searched.contains(&goal.function));
        elsewhere
            .flat_map(|goal| &mut goal.closest)
            .for_each(|closest| *closest = "not searched in this run".into());
    }
}
