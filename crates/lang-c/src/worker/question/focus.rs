//! Narrows a program to the calls that bear on one function.

use std::collections::BTreeSet;

use casewright_model::{
    OperationId, Outcome, Purpose, Relaxation, Role, Shape, Site, SiteId, SiteInfo, Want,
};
use casewright_subject::{Error, Result};

use super::builder::UnitBuilder;
use super::inputs::Asked;
use crate::read::facts::Holder;

/// The function that a question is about.
#[derive(Debug, Clone, Copy)]
pub struct FocusedFunction {
    pub operation: OperationId,
    pub entry: Outcome,
}

impl UnitBuilder<'_> {
    /// The outcome that a run has when it enters a function.
    pub(crate) fn entry_of(&self, name: &str) -> Outcome {
        let entry = self
            .instrumented
            .site_infos
            .iter()
            .position(|site| site.role == Role::Entry && site.text == name);
        Outcome::new(entry.unwrap_or(0) as SiteId, true)
    }

    /// Adds a site that no probe in the unit has, and that depends on `parent`.
    pub(crate) fn add_site(&mut self, parent: Outcome, wants: [Want; 2]) -> SiteId {
        let sites = &mut self.program.sites;
        sites.push(Site { function: sites[parent.site() as usize].function, wants, parents: vec![parent] });
        let infos = &mut self.instrumented.site_infos;
        infos.push(SiteInfo { role: Role::Guide, ..infos[parent.site() as usize].clone() });
        sites.len() as SiteId - 1
    }

    /// Whether a function looks like an interrupt's handler: it takes nothing, and no code calls it.
    fn is_handler(&self, name: &str) -> bool {
        let takes_nothing =
            self.code.tree.functions.get(name).is_some_and(|own| own.signature.parameters.is_empty());
        takes_nothing && !self.code.tree.code().any(|code| code.any(&|node| node.callee() == Some(name)))
    }

    /// Makes one function the subject of the search, and lets the search vary all its inputs.
    pub(crate) fn focus(&mut self, name: &str, asked: Asked) -> Result<FocusedFunction> {
        self.code.own_function(name)?;
        let operation = self.program.operations.iter().position(|operation| operation.name == name);
        let why = self.interface.skipped.get(name).map_or("", String::as_str);
        let operation = operation.ok_or_else(|| Error::Input(format!("`{name}` cannot be called: {why}")))?;

        self.vary_global_inputs(operation, asked);
        let held = self.vary_member_inputs(operation, asked);
        if !held.is_empty() {
            let members = held.join("`, `");
            self.warnings
                .push(format!("these members keep the default that the code gives them: `{members}`"));
        }
        self.keep_only_preparations(operation);
        Ok(FocusedFunction { operation, entry: self.entry_of(name) })
    }

    /// Whether a function, or one that it calls, reads a global that code can change.
    fn reads_state(&self, name: &str) -> bool {
        let is_state =
            |holder: &Holder| holder.global().is_some_and(|global| self.code.tree.is_state(global));
        let closure = self.code.facts.closure(name);
        self.code.facts.effects_within(&closure).any(|effects| effects.reads.iter().any(is_state))
    }

    /// Keeps other functions in the search only if they can prepare something for `subject`.
    fn keep_only_preparations(&mut self, subject: OperationId) {
        let reads_state = self.reads_state(&self.program.operations[subject].name);
        let private =
            self.program.operations.iter().filter(|other| other.relaxation == Some(Relaxation::PrivateCall));
        let handlers: BTreeSet<String> =
            private.map(|other| other.name.clone()).filter(|name| self.is_handler(name)).collect();
        let program = &mut self.program;
        let takes_objects = program.operations[subject].parameters.iter().any(|parameter| {
matches!(program.shape(parameter.domain), Shape::Pointer(pointer) if !pointer.kinds.is_empty())
});
        for (id, other) in program.operations.iter_mut().enumerate() {
            if id == subject || (reads_state && handlers.contains(&other.name)) {
                other.relaxation = None;
            } else if other.relaxation == Some(Relaxation::PrivateCall) {
                // No caller could prepare the call that way.
                other.purpose = Purpose::Cleanup;
                other.products.clear();
            } else if other.purpose == Purpose::Tested && !reads_state && !takes_objects {
                other.purpose = Purpose::Support;
            }
        }
    }
}
