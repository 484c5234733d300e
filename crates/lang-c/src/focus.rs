//! Turns the analysis of a whole unit into one for a question about one function.

use std::sync::Arc;

use casewright_model::{FIRST_PLACE, Liberty, OperationId, Outcome, Purpose, Shape, Site, SiteId, Want};

use crate::analysis::Analysis;
use crate::error::{Error, Result};
use crate::facts::Holder;
use crate::instrument::{Role, SiteInfo, tally};
use crate::syntax::Function;

/// The function that a question is about.
#[derive(Debug, Clone, Copy)]
pub struct Subject {
    pub operation: OperationId,
    pub entry: Outcome,
}

impl Analysis {
    pub(crate) fn own_function(&self, name: &str) -> Result<&Function> {
        self.tree.functions.get(name).filter(|function| function.is_own).ok_or_else(|| {
            Error::Input(format!(
                "{} defines no function `{name}`{}",
                self.unit.path.display(),
                self.suggest_function(name)
            ))
        })
    }

    pub(crate) fn entry_of(&self, name: &str) -> Outcome {
        let entry = self
            .instrumented
            .site_infos
            .iter()
            .position(|site| site.role == Role::Entry && site.text == name);
        Outcome::new(entry.unwrap_or(0) as SiteId, true)
    }

    /// A site that no probe in the unit has. It depends on `parent`.
    pub(crate) fn add_site(&mut self, parent: Outcome, wants: [Want; 2]) -> SiteId {
        let sites = &mut Arc::make_mut(&mut self.program).sites;
        sites.push(Site { function: sites[parent.site() as usize].function, wants, parents: vec![parent] });
        let infos = &mut self.instrumented.site_infos;
        infos.push(SiteInfo { role: Role::Guide, ..infos[parent.site() as usize].clone() });
        sites.len() as SiteId - 1
    }

    /// Other functions stay in the search only if they can prepare something for this one.
    pub(crate) fn focus(&mut self, name: &str) -> Result<Subject> {
        self.own_function(name)?;
        let operation = self.program.operations.iter().position(|operation| operation.name == name);
        let why = self.skipped().get(name).map_or("", String::as_str);
        let operation = operation.ok_or_else(|| Error::Input(format!("`{name}` cannot be called: {why}")))?;
        let is_state = |holder: &Holder| holder.global().is_some_and(|global| self.tree.is_state(global));
        let closure = self.facts.closure(name);
        let reads_state =
            self.facts.effects_within(&closure).any(|effects| effects.reads.iter().any(is_state));
        let program = Arc::make_mut(&mut self.program);
        let takes_objects = program.operations[operation].parameters.iter().any(|parameter| {
            matches!(program.shape(parameter.domain), Shape::Pointer(pointer) if !pointer.kinds.is_empty())
        });
        for (id, other) in program.operations.iter_mut().enumerate() {
            if id == operation {
                other.liberty = None;
            } else if other.liberty == Some(Liberty::PrivateCall) {
                // No caller could prepare the call that way.
                (other.purpose, other.products) = (Purpose::Cleanup, Vec::new());
            } else if other.purpose == Purpose::Subject && !reads_state && !takes_objects {
                other.purpose = Purpose::Support;
            }
        }
        Ok(Subject { operation, entry: self.entry_of(name) })
    }

    /// Prepares to measure what calls of a function cost.
    pub fn measure_costs(&mut self, function: &str) -> Result<Subject> {
        let subject = self.focus(function)?;
        self.interface.bindings[subject.operation].around = ["cw_begin();".into(), "cw_end();".into()];
        self.tally = Some(tally(&self.tree, &self.redirects()));
        Ok(subject)
    }

    /// The line of the unit that a counted place is on.
    pub fn line_of_place(&self, place: SiteId) -> Option<u32> {
        *self.tally.as_ref()?.lines.get(place.checked_sub(FIRST_PLACE)? as usize)?
    }
}
