//! What has to run before a call: the init functions that it seems to need, or the set-up that the user gave.

use std::collections::BTreeSet;
use std::ops::Range;

use casewright_model::{Operation, OperationId, Purpose};

use super::builder::ProgramBuilder;
use super::interface::Form;
use crate::read::names;
use crate::read::syntax::Function;

impl ProgramBuilder<'_> {
    /// Gives each call so far the operations that have to come before it.
    pub fn add_requirements(&mut self) {
        let calls = 0..self.program.operations.len();
        self.require_initialisers(&calls);
        for id in calls {
            self.require_given_setup(id);
        }
        self.require_fixtures();
    }

    /// Puts the fixtures that take and make nothing before every other call. They can only be there to prepare a device.
    fn require_fixtures(&mut self) {
        let operations = &mut self.program.operations;
        let prepares_all = |operation: &Operation| {
            let is_helper = |fixture| {
                self.facts
                    .effects
                    .get(fixture)
                    .is_some_and(|effects| effects.functions.contains(&operation.name))
            };
            operation.is_fixture
                && operation.parameters.is_empty()
                && operation.products.is_empty()
                && !names::releases(&operation.name)
                && !self.premises.fixtures.iter().any(is_helper)
        };
        let fixtures: Vec<OperationId> =
            (0..operations.len()).filter(|&id| prepares_all(&operations[id])).collect();
        for (id, operation) in operations.iter_mut().enumerate() {
            if !fixtures.is_empty()
                && !fixtures.contains(&id)
                && matches!(operation.purpose, Purpose::Tested | Purpose::Support)
            {
                operation.requires.splice(0..0, fixtures.iter().copied());
                operation.requirements_inferred = false;
            }
        }
    }

    /// Makes a call require an init function if it reads globals that the init function writes.
    fn require_initialisers(&mut self, calls: &Range<OperationId>) {
        let mut initialisers: Vec<&Function> =
            self.tree.functions.values().filter(|function| self.is_global_initialiser(function)).collect();
        // Those of linked files come first, because the unit is built on them.
        initialisers.sort_by_key(|function| function.is_own);
        let mut required = BTreeSet::new();
        for function in initialisers {
            let mut dependants = self.dependants_of(function);
            // An init function that is required already stays first, or two that share state would each wait for the other.
            dependants.retain(|id| calls.contains(id) && !required.contains(id));
            if dependants.is_empty() {
                continue;
            }
            let known = self.program.operations.iter().position(|operation| operation.name == function.name);
            let Some(init) = known.or_else(|| self.add_call(function, Purpose::Support).ok()) else {
                continue;
            };
            required.insert(init);
            for id in dependants {
                let operation = &mut self.program.operations[id];
                operation.requires.push(init);
                operation.requirements_inferred = true;
                if function.signature.parameters.is_empty()
                    && let Some(contract) = self.interface.inferred.get_mut(&operation.name)
                {
                    contract.setup.push(format!("{}()", function.name));
                }
            }
        }
    }

    /// Whether a function is a public init function that is given no object and returns none.
    fn is_global_initialiser(&self, function: &Function) -> bool {
        let is_available =
            (function.is_own && !function.is_static) || self.premises.linked.contains(&function.name);
        is_available
            && !self.premises.hidden.contains(&function.name)
            && !self.premises.is_fixture(&function.name)
            && names::initialises(&function.name)
            && !names::releases(&function.name)
            && self.types().pointee(function.signature.result).is_none()
            && function.signature.parameters.iter().all(|&ty| self.types().is_number(ty))
    }

    /// The operations that read a global which `init` writes, except those that run `init` or that it runs.
    fn dependants_of(&self, init: &Function) -> Vec<OperationId> {
        let closure = self.facts.closure(&init.name);
        let written: BTreeSet<_> =
            self.facts.effects_within(&closure).flat_map(|effects| &effects.writes).collect();
        let globals = written.into_iter().filter(|holder| holder.global().is_some());
        let readers: BTreeSet<OperationId> = globals.flat_map(|global| self.reach.readers(global)).collect();
        let is_dependant = |&id: &OperationId| {
            !self.interface.closures[id].contains(&init.name)
                && !closure.contains(&self.program.operations[id].name.as_str())
        };
        readers.into_iter().filter(is_dependant).collect()
    }

    /// Replaces the inferred requirements of a tested call with the user's set-up, if there is any.
    fn require_given_setup(&mut self, id: OperationId) {
        let operation = &self.program.operations[id];
        let mut statements = self.premises.setup.to_vec();
        if let Some(contract) = self.premises.contracts.get(&operation.name) {
            statements.extend_from_slice(&contract.setup);
        }
        if statements.is_empty() || operation.purpose != Purpose::Tested {
            return;
        }
        let requires = statements.iter().map(|statement| self.statement(statement)).collect();
        let operation = &mut self.program.operations[id];
        operation.requires = requires;
        operation.requirements_inferred = false;
    }

    /// The operation that runs a C statement from the settings, which is added if it is new.
    fn statement(&mut self, text: &str) -> OperationId {
        let text = text.trim().trim_end_matches(';');
        let mut forms = self.interface.bindings.iter().map(|binding| &binding.form);
        let known = forms.position(|form| matches!(form, Form::Statement(known) if known == text));
        known.unwrap_or_else(|| {
            let operation = Operation { name: text.into(), purpose: Purpose::Setup, ..Operation::default() };
            self.add_operation(operation, Form::Statement(text.into()), None)
        })
    }
}
