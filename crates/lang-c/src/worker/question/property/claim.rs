//! Fits a unit to a claim: reads its formulas, and makes breaking it the search's one goal.

use casewright_model::{FaultKind, FaultRules, OperationId, Outcome, Relaxation, Want};
use casewright_subject::{Assertion, Claim, ClaimFocus, Error, Evidence, Result, words_of};

use super::check::{Timing, check_terms, library_names};
use super::formula::Formula;
use super::monitor::{self, Monitor, MonitorCode};
use super::parse::parse;
use super::planning::ScenarioOptions;
use super::scenario::Scenario;
use super::scope::{PropertyScope, scope_of_call};
use super::windows::check_windows;
use crate::infer::contract::Form;
use crate::read::syntax::{Node, assertion};
use crate::worker::question::UnitBuilder;
use crate::worker::question::inputs::Asked;

/// A claim as it has been read, from which its failing test is written.
#[derive(Clone)]
pub struct Property {
    pub function: String,
    /// The property. There is none where only the unit's assertions are claimed.
    pub formula: Option<Formula>,
    pub scenario: Option<Scenario>,
}

/// What the search runs to break a claim.
enum Stimulus {
    /// Single calls of this operation, after any others that prepare them.
    Calls(OperationId),
    Scenario(Box<Scenario>),
}

impl Stimulus {
    fn scenario(&self) -> Option<&Scenario> {
        match self {
            Self::Calls(_) => None,
            Self::Scenario(scenario) => Some(scenario),
        }
    }
}

/// The premise of a property that is one `implies`.
fn sole_premise(property: &Formula) -> Option<&Formula> {
    match property {
        Formula::Always(_, inner) => sole_premise(inner),
        Formula::Implies(premise, _) => Some(premise),
        _ => None,
    }
}

/// The faults that a scenario itself may cause in code that is right, and that so do not count against the code.
fn expected_faults(scenario: &Scenario) -> Vec<FaultKind> {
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

/// Refuses a formula whose windows do not fit into a scenario. Gives warnings of what the scenario leaves untested.
fn check_scenario(function: &str, scenario: &Scenario, formula: Option<&Formula>) -> Result<Vec<String>> {
    let mut warnings = match formula {
        Some(formula) => check_windows(formula, scenario.steps)?,
        None => Vec::new(),
    };
    if !scenario.held.is_empty() {
        warnings.push(format!(
            "these inputs are not varied: `{}`; [functions.{function}.signals] in casewright.toml gives an input its range",
            scenario.held.join("`, `")
));
    }
    Ok(warnings)
}

impl UnitBuilder<'_> {
    /// Whether a formula names nothing that the code under test computes.
    fn is_about_inputs(&self, formula: &Formula, scope: &PropertyScope) -> bool {
        let is_computed = |word: &str| {
            if let Some(variable) = scope.variables.iter().find(|variable| variable.name == word) {
                return variable.declaration.contains(['*', '[']);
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

    /// Turns the unit's goals into guides, and gives its assertions. With `asserts`, the search pursues their
    /// failures.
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

    /// Prepares the calls that the search makes: a scenario if the claim has steps, and else calls of the function.
    fn stimulus(&mut self, function: &str, claim: &Claim, setup: &[String]) -> Result<Stimulus> {
        let Some(steps) = claim.steps else {
            return Ok(Stimulus::Calls(self.focus(function, Asked::Property)?.operation));
        };
        let contracts = &self.contracts.by_function;
        let options =
            ScenarioOptions { steps, inits: &claim.inits, plant: claim.plant.as_deref(), setup, contracts };
        let texts: Vec<&str> = claim.property.iter().chain(&claim.assumptions).map(String::as_str).collect();
        Ok(Stimulus::Scenario(self.plan_scenario(function, &options, &texts)?.into()))
    }

    /// Refuses `--asserts` if the function reaches no assertion. That is only a warning if there is a property to judge
    /// and the unit has assertions elsewhere.
    fn check_assertions(&self, function: &str, claim: &Claim) -> Result<Option<String>> {
        let called = [function].into_iter().chain(claim.plant.as_deref()).collect();
        if !claim.asserts || self.reaches_assertion(called) {
            return Ok(None);
        }
        let problem = format!("{function} has no assertions for --asserts; is NDEBUG defined?");
        let has_any = self.reaches_assertion(self.code.tree.functions.keys().map(String::as_str).collect());
        if claim.property.is_some() && has_any { Ok(Some(problem)) } else { Err(Error::Input(problem)) }
    }

    /// For a property whose one premise is only about inputs, the outcome that selects the runs that it is about.
    fn selecting_premise(
        &self,
        formula: &Formula,
        scope: &PropertyScope,
        evidence: &Evidence,
    ) -> Option<Outcome> {
        let text = sole_premise(formula).filter(|premise| self.is_about_inputs(premise, scope))?.text();
        evidence.premises.iter().find(|premise| premise.text == text).map(|premise| premise.holds)
    }

    /// Puts the monitor's code into the worker's thunks.
    fn install_monitor(&mut self, stimulus: &Stimulus, scope: &PropertyScope, code: &MonitorCode) {
        self.declarations = library_names(self.code) + monitor::HELPERS;
        match stimulus {
            Stimulus::Scenario(scenario) => self.run_only_segments(scenario, code),
            Stimulus::Calls(operation) => {
                let result =
                    if scope.result.is_some() { "__typeof__(cw_result) result = cw_result;" } else { "" };
                self.interface.bindings[*operation].around = [
                    format!("if (!{}) return;\n{}{}", code.assumed, code.olds, code.before),
                    format!("{result}{}", code.after),
                ];
            }
        }
    }

    /// Makes breaking the claim the search's one goal, and the unit's branches guides toward it. `setup` are the C calls
    /// that come before everything.
    pub fn monitor_claim(
        &mut self,
        function: &str,
        claim: &Claim,
        setup: &[String],
    ) -> Result<(Property, ClaimFocus)> {
        let takes_time = claim.steps.is_some();
        let formula = claim.property.as_deref().map(|text| parse(text, takes_time)).transpose()?;
        let assumptions =
            claim.assumptions.iter().map(|text| parse(text, false)).collect::<Result<Vec<_>>>()?;
        self.code.own_function(function)?;
        let stimulus = self.stimulus(function, claim, setup)?;
        let scenario = stimulus.scenario();
        let scope = match &stimulus {
            Stimulus::Calls(operation) => scope_of_call(&self.program, &self.interface, *operation),
            Stimulus::Scenario(scenario) => scenario.scope(),
        };

        if let (Some(text), Some(formula)) = (&claim.property, &formula) {
            check_terms(self.code, text, formula, &scope, Timing::AfterCall)?;
        }
        for (text, assumption) in claim.assumptions.iter().zip(&assumptions) {
            check_terms(self.code, text, assumption, &scope, Timing::BeforeCall)?;
        }
        let mut warnings = match scenario {
            Some(scenario) => check_scenario(function, scenario, formula.as_ref())?,
            None => Vec::new(),
        };
        warnings.extend(self.check_assertions(function, claim)?);

        let assertions = self.demote_goals(claim.asserts);
        let entry = self.entry_of(function);
        let mut monitor = Monitor::new(self, entry, takes_time);
        let code = monitor.code(formula.as_ref(), &assumptions, claim.asserts, claim.steps)?;
        let Monitor { violation, failed_assertion, calling, evidence, .. } = monitor;
        let selection = match &formula {
            Some(formula) if !claim.asserts => self.selecting_premise(formula, &scope, &evidence),
            _ => None,
        };
        // The set-ups have to be found before a scenario's segment takes the place of all operations.
        let fault_rules = FaultRules {
            calling,
            trusted_setups: self.device_setups(),
            expected_faults: scenario.map(expected_faults).unwrap_or_default(),
        };
        self.program.objective = Some(violation);
        self.install_monitor(&stimulus, &scope, &code);

        let unvaried_inputs = scenario.map(|scenario| scenario.unvaried.clone()).unwrap_or_default();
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
        Ok((Property { function: function.into(), formula, scenario: scenario.cloned() }, focus))
    }
}
