//! A controller that is called step after step, with a signal for each of its inputs.

use std::collections::BTreeMap;

use casewright_model::{FloatDomain, IntDomain, Shape};

use super::check::Scope;
use super::participants::{Callee, MAX_EXACT, Participants, Role, Variable};
use crate::analysis::Analysis;
use crate::error::{Error, Result};
use crate::settings::{Bound, Contracts};
use crate::source::words_of;
use crate::stubs::{Behaviour, Stub};
use crate::toolchain::Toolchain;

/// As in properties.c.
const MAX_STEPS: u32 = 100_000;

pub struct Stepping<'a> {
    pub steps: u32,
    /// Functions to call once, at the start.
    pub inits: &'a [String],
    /// A function to call after each step.
    pub plant: Option<&'a str>,
    /// C calls that come before everything.
    pub setup: &'a [String],
    pub contracts: &'a Contracts,
}

pub struct Signal {
    pub name: String,
    pub values: Shape,
    /// What holds its value.
    pub variable: String,
    /// For a parameter.
    declaration: Option<String>,
}

#[derive(Default)]
pub struct Scenario {
    pub steps: u32,
    /// The parameters of init functions, which the search chooses once.
    pub constants: Vec<Signal>,
    pub signals: Vec<Signal>,
    pub externals: String,
    /// Static variables, each with its name.
    pub objects: Vec<(String, String)>,
    pub start: Vec<String>,
    /// The calls of one step.
    pub calls: Vec<String>,
    pub result: Option<String>,
    pub has_numeric_result: bool,
}

impl Signal {
    /// The statement that gives it the value of a C expression of type double.
    pub fn set(&self, value: &str) -> String {
        self.set_to(&if matches!(self.values, Shape::Int(_)) {
            format!("llround({value})")
        } else {
            value.into()
        })
    }

    pub fn set_to(&self, value: &str) -> String {
        format!("{} = {value};", self.declaration.as_ref().unwrap_or(&self.variable))
    }
}

fn ranged(values: &Shape, range: Option<&[Bound; 2]>, name: &str) -> Result<Shape> {
    let refuse =
        || Error::Input(format!("the range of `{name}` needs two bounds of its type, with the least first"));
    Ok(match (values, range) {
        (Shape::Int(int), Some([low, high])) => {
            let (min, max) =
                low.as_int().zip(high.as_int()).filter(|(low, high)| low <= high).ok_or_else(refuse)?;
            let choices = int.choices.iter().copied().filter(|choice| (min..=max).contains(choice)).collect();
            Shape::Int(IntDomain { min: int.clamp(min), max: int.clamp(max), choices, hints: Vec::new() })
        }
        (Shape::Float(float), Some([low, high])) => {
            let range = low
                .as_float()
                .zip(high.as_float())
                .filter(|(low, high)| low <= high && (high - low).is_finite());
            Shape::Float(FloatDomain { range: Some(range.ok_or_else(refuse)?), ..*float })
        }
        _ => values.clone(),
    })
}

struct Planner<'a> {
    participants: Participants<'a>,
    contracts: &'a Contracts,
    scenario: Scenario,
    /// The object for each struct that is pointed at, by its type.
    shared: BTreeMap<String, String>,
}

impl Planner<'_> {
    fn object(&mut self, name: &str, declaration: String) -> String {
        if self.scenario.objects.iter().all(|(known, _)| known != name) {
            self.scenario.objects.push((name.into(), declaration));
        }
        name.into()
    }

    fn argument(
        &mut self,
        callee: &Callee,
        parameter: &Variable,
        is_init: bool,
        made: &[String],
    ) -> Result<String> {
        let (function, name) = (&callee.name, &parameter.name);
        match &parameter.role {
            Role::Number(_)
                if name == "result" && self.scenario.result.is_some() && !self.scenario.calls.is_empty() =>
            {
                Ok(name.clone())
            }
            Role::Number(_) if self.participants.introduce(name) => Ok(name.clone()),
            Role::Number(values) => {
                let contract =
                    self.contracts.get(function).and_then(|contract| contract.parameters.get(name));
                let values = ranged(values, contract.and_then(|contract| contract.range.as_ref()), name)?;
                let own = if is_init { format!("first_{name}") } else { name.clone() };
                let all = if is_init { &mut self.scenario.constants } else { &mut self.scenario.signals };
                if all.iter().all(|known| known.name != own) {
                    if matches!(values, Shape::Float(FloatDomain { range: None, .. })) {
                        return Err(Error::Input(format!(
                            "`{name}` needs a range; add this to casewright.toml, with your bounds:\n[functions.{function}.parameters]\n{name} = {{ range = [0.0, 1.0] }}"
                        )));
                    }
                    let declaration =
                        parameter.declaration.strip_suffix(name.as_str()).unwrap_or_default().to_string()
                            + &own;
                    all.push(Signal {
                        name: own.clone(),
                        values,
                        variable: own.clone(),
                        declaration: Some(declaration),
                    });
                }
                Ok(own)
            }
            Role::Pointer(ty, _) if let Some(known) = self.shared.get(ty) => Ok(known.clone()),
            Role::Pointer(ty, can_be_made) => {
                let is_one_of_its_kind = callee
                    .parameters
                    .iter()
                    .filter(|other| matches!(&other.role, Role::Pointer(own, _) if own == ty))
                    .count()
                    == 1;
                self.shared.extend(is_one_of_its_kind.then(|| (ty.clone(), name.clone())));
                match (made.contains(ty), can_be_made) {
                    (true, _) => Ok(self.object(name, format!("{ty} *{name}"))),
                    (_, true) => Ok(self.object(name, format!("{ty} {name}[1]"))),
                    _ => Err(Error::Input(format!(
                        "nothing makes a `{ty}` for `{name}` of {function}; name a function that returns one with --init"
                    ))),
                }
            }
            Role::Other => Ok(self.object(name, parameter.declaration.clone())),
        }
    }

    fn call(&mut self, callee: &Callee, is_init: bool, made: &[String]) -> Result<String> {
        let arguments =
            callee.parameters.iter().map(|parameter| self.argument(callee, parameter, is_init, made));
        Ok(format!("{}({});", callee.name, arguments.collect::<Result<Vec<_>>>()?.join(", ")))
    }
}

fn made_by(callee: &Callee) -> Option<String> {
    if let Role::Pointer(ty, _) = &callee.result.as_ref()?.role { Some(ty.clone()) } else { None }
}

impl Analysis {
    /// `texts` are the expressions that may name what only linked files declare.
    pub(super) fn plan_scenario(
        &self,
        toolchain: &Toolchain,
        function: &str,
        stepping: &Stepping,
        texts: &[&str],
    ) -> Result<Scenario> {
        if stepping.steps > MAX_STEPS {
            return Err(Error::Input(format!("--steps is past the limit of {MAX_STEPS}")));
        }
        let mut participants = Participants::new(self, toolchain)?;
        let inits =
            stepping.inits.iter().map(|name| participants.callee(name)).collect::<Result<Vec<_>>>()?;
        let (step, plant) = (
            participants.callee(function)?,
            stepping.plant.map(|name| participants.callee(name)).transpose()?,
        );
        let made: Vec<String> = inits.iter().filter_map(made_by).collect();
        let scenario = Scenario { steps: stepping.steps, ..Scenario::default() };
        let mut planner =
            Planner { participants, contracts: stepping.contracts, scenario, shared: BTreeMap::new() };

        // The step function comes first, so that objects get its names for them.
        let call = planner.call(&step, false, &made)?;
        planner.scenario.result = step.result.as_ref().map(|result| result.declaration.clone());
        planner.scenario.has_numeric_result =
            step.result.as_ref().is_some_and(|result| matches!(result.role, Role::Number(_)));
        planner.scenario.calls.push(
            step.result.as_ref().map_or(call.clone(), |result| format!("{} = {call}", result.declaration)),
        );
        if let Some(plant) = &plant {
            let call = planner.call(plant, false, &made)?;
            planner.scenario.calls.push(call);
        }
        let own = stepping.contracts.get(function);
        planner.scenario.start.extend(
            stepping
                .setup
                .iter()
                .chain(own.iter().flat_map(|contract| &contract.setup))
                .map(|call| format!("{};", call.trim_end_matches(';'))),
        );
        for init in &inits {
            let call = planner.call(init, true, &made)?;
            let holder = made_by(init).and_then(|ty| planner.shared.get(&ty));
            planner.scenario.start.push(holder.map_or(call.clone(), |holder| format!("{holder} = {call}")));
        }
        let Planner { mut scenario, mut participants, .. } = planner;
        for (name, range) in own.iter().flat_map(|contract| &contract.signals) {
            let values = match range {
                [Bound::Float(_), _] | [_, Bound::Float(_)] => Shape::Float(FloatDomain::default()),
                _ => Shape::Int(IntDomain { min: -MAX_EXACT, max: MAX_EXACT, ..IntDomain::default() }),
            };
            let stub = self.interface.stubs.iter().find(|stub| stub.name == *name);
            let answers = |stub: &Stub| {
                stub.behaviour == Behaviour::Scripted && self.interface.types.is_number(stub.signature.result)
            };
            if stub.map_or(self.tree.functions.contains_key(name), |stub| !answers(stub)) {
                let why = if stub.is_some() {
                    "it returns no number"
                } else {
                    "it is a function that is not stubbed"
                };
                return Err(Error::Input(format!("`{name}` cannot be a signal of `{function}`: {why}")));
            }
            let variable = stub.map_or(name.clone(), |stub| format!("{}.returns.values[0]", stub.state()));
            scenario.signals.push(Signal {
                name: name.clone(),
                values: ranged(&values, Some(range), name)?,
                variable,
                declaration: None,
            });
        }
        if scenario.signals.is_empty() && scenario.constants.is_empty() {
            return Err(Error::Input(format!(
                "`{function}` has no numeric parameter to drive; list its inputs in casewright.toml:\n[functions.{function}.signals]\n\"input->speed\" = [0, 100]"
            )));
        }
        let names = texts.iter().copied().chain(scenario.signals.iter().map(|signal| signal.name.as_str()));
        for word in
            names.flat_map(|text| words_of(text.as_bytes())).filter(|word| self.linked_names.contains(*word))
        {
            participants.introduce(word);
        }
        scenario.externals = participants.externals.into_values().collect();
        Ok(scenario)
    }
}

impl Scenario {
    pub(super) fn scope(&self) -> Scope {
        let signals =
            self.signals.iter().filter_map(|signal| Some((signal.name.clone(), signal.declaration.clone()?)));
        Scope {
            externals: self.externals.clone(),
            variables: signals.chain(self.objects.clone()).collect(),
            result: self.result.clone(),
        }
    }
}
