//! Turns the analysis of a whole unit into one for a question about one function.

mod inputs;
mod stores;

use std::collections::BTreeSet;
use std::sync::Arc;

use casewright_model::{FIRST_PLACE, OperationId, Outcome, Purpose, Relaxation, Shape, Site, SiteId, Want};

use crate::analysis::Analysis;
use crate::error::{Error, Result};
use crate::facts::Holder;
use crate::instrument::{Role, SiteInfo, Tally, tally};
use crate::syntax::Function;
pub(crate) use inputs::{Asked, Source};
pub(crate) use stores::Stores;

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

    /// Whether a function looks like an interrupt's handler: it takes nothing, and no code calls it.
    fn is_handler(&self, name: &str) -> bool {
        let takes_nothing =
            self.tree.functions.get(name).is_some_and(|own| own.signature.parameters.is_empty());
        takes_nothing && !self.tree.code().any(|code| code.any(&|node| node.callee() == Some(name)))
    }

    /// Other functions stay in the search only if they can prepare something for this one.
    pub(crate) fn focus(&mut self, name: &str, asked: Asked) -> Result<Subject> {
        self.own_function(name)?;
        let operation = self.program.operations.iter().position(|operation| operation.name == name);
        let why = self.skipped().get(name).map_or("", String::as_str);
        let operation = operation.ok_or_else(|| Error::Input(format!("`{name}` cannot be called: {why}")))?;
        let is_state = |holder: &Holder| holder.global().is_some_and(|global| self.tree.is_state(global));
        let closure = self.facts.closure(name);
        let reads_state =
            self.facts.effects_within(&closure).any(|effects| effects.reads.iter().any(is_state));
        let private =
            self.program.operations.iter().filter(|other| other.relaxation == Some(Relaxation::PrivateCall));
        let handlers: BTreeSet<String> =
            private.map(|other| other.name.clone()).filter(|name| self.is_handler(name)).collect();
        self.vary_global_inputs(operation, asked);
        let held = self.vary_member_inputs(operation, asked);
        if !held.is_empty() {
            let members = held.join("`, `");
            self.warnings
                .push(format!("these members keep the default that the code gives them: `{members}`"));
        }
        let program = Arc::make_mut(&mut self.program);
        let takes_objects = program.operations[operation].parameters.iter().any(|parameter| {
            matches!(program.shape(parameter.domain), Shape::Pointer(pointer) if !pointer.kinds.is_empty())
        });
        for (id, other) in program.operations.iter_mut().enumerate() {
            if id == operation || (reads_state && handlers.contains(&other.name)) {
                other.relaxation = None;
            } else if other.relaxation == Some(Relaxation::PrivateCall) {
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
        let subject = self.focus(function, Asked::Cost)?;
        self.interface.bindings[subject.operation].around = ["cw_begin();".into(), "cw_end();".into()];
        self.tally = Some(Tally { subject: subject.operation, ..tally(&self.tree, &self.redirects()) });
        Ok(subject)
    }

    /// The operation that [`Self::measure_costs`] was given.
    pub fn measured_operation(&self) -> OperationId {
        self.tally.as_ref().map_or(0, |tally| tally.subject)
    }

    /// The lines that the measured function can run, and on which there is no place that `visited` holds.
    pub fn lines_not_among(&self, visited: &BTreeSet<SiteId>) -> BTreeSet<u32> {
        let closure = self.facts.closure(&self.program.operations[self.measured_operation()].name);
        let places = self.tally.iter().flat_map(|tally| (FIRST_PLACE..).zip(&tally.places));
        let mut lines = BTreeSet::new();
        for (number, place) in places {
            if place.is_step && closure.contains(&place.function.as_str()) {
                lines.extend(self.line_of_place(number));
            }
        }
        for line in visited.iter().filter_map(|&place| self.line_of_place(place)) {
            lines.remove(&line);
        }
        lines
    }

    /// The line of the unit that a counted place is on.
    pub fn line_of_place(&self, place: SiteId) -> Option<u32> {
        *self.tally.as_ref()?.lines.get(place.checked_sub(FIRST_PLACE)? as usize)?
    }
}
