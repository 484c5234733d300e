//! Safety properties: reading them, and making a worker measure how near a run comes to breaking one.

mod breach;
mod check;
mod formula;
mod monitor;
mod parse;
mod participants;
mod scenario;
mod segment;
mod surroundings;
mod tokens;
mod windows;

use casewright_model::{FaultKind, FaultRules, OperationId, Outcome, Relaxation, Want};
use casewright_subject::{Assertion, Claim, ClaimFocus, Error, Result, words_of};

use crate::infer::contract::Form;
use crate::read::syntax::{Node, assertion};
use crate::worker::question::{Asked, UnitBuilder};
pub use breach::find_breach;
use check::{Scope, check_terms, library_names};
pub use check::{old_declarations, scope_of_call};
pub use formula::Formula;
use monitor::Monitor;
pub use parse::parse;
use scenario::Stepping;
pub use scenario::{Call, Scenario};
pub use segment::{SHAPES, SIGNALS};

/// A claim as it has been read, from which its failing test is written.
#[derive(Clone)]
pub struct Property {
    pub function: String,
    /// There is none where only the unit's assertions are claimed.
    pub formula: Option<Formula>,
    pub scenario: Option<Scenario>,
}

/// The premise of a property that is one `implies`.
fn sole_premise(property: &Formula) -> Option<&Formula> {
    match property {
        Formula::Always(_, inner) => sole_premise(inner),
        Formula::Implies(premise, _) => Some(premise),
        _ => None,
    }
}

fn excused_faults(scenario: &Scenario) -> Vec<FaultKind> {
    let mut kinds = Vec::new();
    if scenario.may_wait {
        kinds.push(FaultKind::Hang);
    }
    if scenario.has_blank_object {
        kinds.push(FaultKind::NullDereference);
    }
    if scenario.has_short_buffer {
        kinds.extend([FaultKind::OutOfBounds, FaultKind::WildPointer]);
    }
    kinds
}

impl UnitBuilder<'_> {
    /// Whether a formula names nothing that the code under test computes.
    fn is_about_inputs(&self, formula: &Formula, scope: &Scope) -> bool {
        let is_computed = |word: &str| {
            if let Some((_, declaration)) = scope.variables.iter().find(|(name, _)| name == word) {
                return declaration.contains(['*', '[']);
            }
            // A macro can stand for anything.
            let is_number = |definition: &String| {
                words_of(definition.as_bytes()).all(|word| word.starts_with(char::is_numeric))
            };
            word == "result"
                || self.code.tree.variables.contains_key(word)
                || self.code.tree.functions.contains_key(word)
                || self.code.linked_names.contains(word)
                || self.code.macros.get(word).is_some_and(|definition| !is_number(definition))
        };
        formula
            .terms()
            .iter()
            .all(|term| !term.written.contains("->") && !words_of(term.written.as_bytes()).any(is_computed))
    }

    /// Whether any of these functions can come to an assertion of the unit.
    fn reaches_assertion(&self, functions: Vec<&str>) -> bool {
        let is_assertion = |node: &Node| assertion::failing_side(node).is_some() || assertion::fails(node);
        let closure = self.code.facts.closure_of_all(functions);
        let calls_indirectly =
            self.code.facts.effects_within(&closure).any(|effects| effects.calls_indirectly);
        let reached = self
            .code
            .tree
            .functions
            .values()
            .filter(|own| calls_indirectly || closure.contains(&own.name.as_str()));
        reached.filter_map(|function| function.body.as_ref()).any(|body| body.any(&is_assertion))
    }

    /// The set-ups that play a device: its registers, and the stubs that may give any answer.
    fn device_setups(&self) -> Vec<OperationId> {
        let devices = self.interface.stubs.iter().filter(|stub| self.may_answer_anything(stub));
        let devices: Vec<String> = devices.map(|stub| stub.state()).collect();
        let mut setups = Vec::new();
        for (id, binding) in self.interface.bindings.iter().enumerate() {
            let is_device = match &binding.form {
                Form::Answer(member) => devices.iter().any(|state| member.split('.').next() == Some(state)),
                Form::Assign { lvalues, .. } => !lvalues[0].written.contains("_stub."),
                Form::Reads(_) => true,
                _ => false,
            };
            if is_device && self.program.operations[id].relaxation == Some(Relaxation::OddStub) {
                setups.push(id);
            }
        }
        setups
    }

    /// Turns the unit's goals into guides. Gives its assertions.
    fn demote_goals(&mut self, asserts: bool) -> Vec<Assertion> {
        let mut assertions = Vec::new();
        let sites = self.program.sites.iter_mut();
        for ((site, info), number) in sites.zip(&self.instrumented.site_infos).zip(0..) {
            for holds in [false, true] {
                let fails = info.fails_assertion[usize::from(holds)];
                if fails {
                    assertions.push(Assertion { fails: Outcome::new(number, holds), line: info.line });
                }
                let want = &mut site.wants[usize::from(holds)];
                *want = match *want {
                    _ if fails && asserts => Want::Vector,
                    _ if fails => Want::Guide,
                    Want::Nothing | Want::Fault => Want::Nothing,
                    _ => Want::Guide,
                };
            }
        }
        assertions
    }

    /// Makes breaking the claim the search's one goal. `setup` are the C calls that come before everything.
    /// The unit's branches become guides.
    pub fn watch(
        &mut self,
        function: &str,
        claim: &Claim,
        setup: &[String],
    ) -> Result<(Property, ClaimFocus)> {
        let takes_time = claim.steps.is_some();
        let property = claim.property.as_deref().map(|text| parse(text, takes_time)).transpose()?;
        let assumptions =
            claim.assumptions.iter().map(|text| parse(text, false)).collect::<Result<Vec<_>>>()?;
        self.code.own_function(function)?;
        let texts: Vec<&str> = claim
            .property
            .as_deref()
            .into_iter()
            .chain(claim.assumptions.iter().map(String::as_str))
            .collect();
        let plant = claim.plant.as_deref();
        let contracts = &self.contracts.by_function;
        let scenario = claim
            .steps
            .map(|steps| Stepping { steps, inits: &claim.inits, plant, setup, contracts })
            .map(|stepping| self.plan_scenario(function, &stepping, &texts))
            .transpose()?;
        let subject = scenario.is_none().then(|| self.focus(function, Asked::Property)).transpose()?;
        let scope = match (&scenario, subject) {
            (Some(scenario), _) => scenario.scope(),
            (_, subject) => {
                scope_of_call(&self.program, &self.interface, subject.map_or(0, |subject| subject.operation))
            }
        };
        let formulas = property
            .iter()
            .map(|formula| (formula, true))
            .chain(assumptions.iter().map(|formula| (formula, false)));
        for ((formula, follows_call), text) in formulas.zip(&texts) {
            check_terms(self.code, text, formula, &scope, follows_call)?;
        }

        let mut warnings = match (&property, &scenario) {
            (Some(property), Some(scenario)) => windows::check_windows(property, scenario.steps)?,
            _ => Vec::new(),
        };
        if let Some(scenario) = scenario.as_ref().filter(|scenario| !scenario.held.is_empty()) {
            warnings.push(format!(
                "these inputs are not varied: `{}`; [functions.{}.signals] in casewright.toml gives an input its range",
                scenario.held.join("`, `"),
                function
            ));
        }
        if claim.asserts && !self.reaches_assertion([function].into_iter().chain(plant).collect()) {
            let problem = format!("{} has no assertions for --asserts; is NDEBUG defined?", function);
            let has_any =
                self.reaches_assertion(self.code.tree.functions.keys().map(String::as_str).collect());
            if property.is_none() || !has_any {
                return Err(Error::Input(problem));
            }
            warnings.push(problem);
        }
        let assertions = self.demote_goals(claim.asserts);

        let entry = self.entry_of(function);
        let mut monitor = Monitor::new(self, entry, takes_time);
        let code = monitor.code(
            property.as_ref(),
            &assumptions,
            claim.asserts,
            scenario.as_ref().map(|scenario| scenario.steps),
        )?;
        let Monitor { violation, failed_assertion, calling, evidence, .. } = monitor;
        let fault_rules = FaultRules {
            calling,
            trusted_setups: self.device_setups(),
            excused: scenario.as_ref().map(excused_faults).unwrap_or_default(),
        };
        let sole =
            property.as_ref().and_then(sole_premise).filter(|premise| self.is_about_inputs(premise, &scope));
        let selection = evidence
            .premises
            .iter()
            .find(|premise| !claim.asserts && Some(&premise.text) == sole.map(Formula::text).as_ref());
        let selection = selection.map(|premise| premise.holds);
        self.program.objective = Some(violation);
        self.declarations = format!("{}{}", library_names(self.code), monitor::HELPERS);
        match (&scenario, subject) {
            (Some(scenario), _) => self.run_only(scenario, &code),
            (_, subject) => {
                let result =
                    if scope.result.is_some() { "__typeof__(cw_result) result = cw_result;" } else { "" };
                let binding = &mut self.interface.bindings[subject.map_or(0, |subject| subject.operation)];
                binding.around = [
                    format!("if (!{}) return;\n{}{}", code.assumed, code.olds, code.before),
                    format!("{result}{}", code.after),
                ];
            }
        }
        let unvaried_inputs = scenario.as_ref().map(|scenario| scenario.unvaried.clone()).unwrap_or_default();
        let focus = ClaimFocus {
            violation,
            failed_assertion,
            evidence,
            selection,
            assertions,
            fault_rules,
            unvaried_inputs,
            warnings,
        };
        Ok((Property { function: function.into(), formula: property, scenario }, focus))
    }
}
