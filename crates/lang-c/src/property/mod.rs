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

use std::sync::Arc;

use casewright_model::{FaultKind, FaultRules, OperationId, Outcome, Relaxation, Want};

use crate::analysis::Analysis;
use crate::contract::Form;
use crate::error::{Error, Result};
use crate::focus::Asked;
use crate::source::words_of;
use crate::syntax::{Node, assertion};
use crate::toolchain::Toolchain;
pub use breach::find_breach;
use check::Scope;
pub use formula::Formula;
pub use monitor::UNEVALUATED;
use monitor::{Evidence, Monitor};
pub use parse::parse;
pub use scenario::{Call, Scenario, Stepping};
pub use segment::{SHAPES, SIGNALS};

/// What the user claims about a function.
pub struct Claims<'a> {
    pub function: &'a str,
    pub property: Option<&'a str>,
    pub assumptions: &'a [String],
    /// The unit's own assertions are properties too.
    pub asserts: bool,
    pub stepping: Option<Stepping<'a>>,
}

/// Claims that have been read, with the sites at which a worker reports on them.
#[derive(Clone)]
pub struct Watch {
    pub(crate) function: String,
    pub(crate) property: Option<Formula>,
    pub(crate) scenario: Option<Scenario>,
    /// The distance to it is the bits of the margin.
    pub violation: Outcome,
    /// Its first operand is the assertion's line.
    pub failed_assertion: Outcome,
    pub evidence: Evidence,
    /// A premise about inputs alone on which the whole property rests. If it never holds, no code was tested.
    pub selection: Option<Outcome>,
    /// The outcomes by which the unit's assertions fail, each with its line.
    pub assertions: Vec<(Outcome, u32)>,
    pub fault_rules: FaultRules,
    /// What is known to limit the search before it starts.
    pub warnings: Vec<String>,
}

impl Watch {
    /// The inputs of a scenario that stay zero for want of a range.
    pub fn unvaried_inputs(&self) -> &[String] {
        self.scenario.as_ref().map_or(&[], |scenario| &scenario.unvaried)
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

impl Analysis {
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
                || self.tree.variables.contains_key(word)
                || self.tree.functions.contains_key(word)
                || self.linked_names.contains(word)
                || self.macros.get(word).is_some_and(|definition| !is_number(definition))
        };
        formula
            .terms()
            .iter()
            .all(|term| !term.written.contains("->") && !words_of(term.written.as_bytes()).any(is_computed))
    }

    /// Whether any of these functions can come to an assertion of the unit.
    fn reaches_assertion(&self, functions: Vec<&str>) -> bool {
        let is_assertion = |node: &Node| assertion::failing_side(node).is_some() || assertion::fails(node);
        let closure = self.facts.closure_of_all(functions);
        let calls_indirectly = self.facts.effects_within(&closure).any(|effects| effects.calls_indirectly);
        let reached = self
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

    /// Turns the unit's goals into guides. Gives the outcomes by which assertions fail, each with its line.
    fn demote_goals(&mut self, asserts: bool) -> Vec<(Outcome, u32)> {
        let mut assertions = Vec::new();
        let sites = Arc::make_mut(&mut self.program).sites.iter_mut();
        for ((site, info), number) in sites.zip(&self.instrumented.site_infos).zip(0..) {
            for holds in [false, true] {
                let fails = info.fails_assertion[usize::from(holds)];
                if fails {
                    assertions.push((Outcome::new(number, holds), info.line));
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

    /// Makes breaking the claims the search's one goal. The unit's branches become guides.
    pub fn watch(&mut self, toolchain: &Toolchain, claims: &Claims) -> Result<Watch> {
        let takes_time = claims.stepping.is_some();
        let property = claims.property.map(|text| parse(text, takes_time)).transpose()?;
        let assumptions =
            claims.assumptions.iter().map(|text| parse(text, false)).collect::<Result<Vec<_>>>()?;
        self.own_function(claims.function)?;
        let texts: Vec<&str> =
            claims.property.into_iter().chain(claims.assumptions.iter().map(String::as_str)).collect();
        let scenario = claims
            .stepping
            .as_ref()
            .map(|stepping| self.plan_scenario(toolchain, claims.function, stepping, &texts))
            .transpose()?;
        let subject = scenario.is_none().then(|| self.focus(claims.function, Asked::Property)).transpose()?;
        let scope = match (&scenario, subject) {
            (Some(scenario), _) => scenario.scope(),
            (_, subject) => self.scope_of_call(subject.map_or(0, |subject| subject.operation)),
        };
        let formulas = property
            .iter()
            .map(|formula| (formula, true))
            .chain(assumptions.iter().map(|formula| (formula, false)));
        for ((formula, follows_call), text) in formulas.zip(&texts) {
            self.check_terms(toolchain, text, formula, &scope, follows_call)?;
        }

        let mut warnings = match (&property, &scenario) {
            (Some(property), Some(scenario)) => windows::check_windows(property, scenario.steps)?,
            _ => Vec::new(),
        };
        if let Some(scenario) = scenario.as_ref().filter(|scenario| !scenario.held.is_empty()) {
            warnings.push(format!(
                "these inputs are not varied: `{}`; [functions.{}.signals] in casewright.toml gives an input its range",
                scenario.held.join("`, `"),
                claims.function
            ));
        }
        let plant = claims.stepping.as_ref().and_then(|stepping| stepping.plant);
        if claims.asserts && !self.reaches_assertion([claims.function].into_iter().chain(plant).collect()) {
            let problem = format!("{} has no assertions for --asserts; is NDEBUG defined?", claims.function);
            let has_any = self.reaches_assertion(self.tree.functions.keys().map(String::as_str).collect());
            if property.is_none() || !has_any {
                return Err(Error::Input(problem));
            }
            warnings.push(problem);
        }
        let assertions = self.demote_goals(claims.asserts);

        let entry = self.entry_of(claims.function);
        let mut monitor = Monitor::new(self, entry, takes_time);
        let code = monitor.code(
            property.as_ref(),
            &assumptions,
            claims.asserts,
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
        let selection =
            evidence.premises.iter().find(|premise| !claims.asserts && Some(&premise.formula) == sole);
        let selection = selection.map(|premise| premise.holds);
        Arc::make_mut(&mut self.program).objective = Some(violation);
        self.declarations = format!("{}{}", self.library_names(), monitor::HELPERS);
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
        Ok(Watch {
            function: claims.function.into(),
            property,
            scenario,
            violation,
            failed_assertion,
            evidence,
            selection,
            assertions,
            fault_rules,
            warnings,
        })
    }
}
