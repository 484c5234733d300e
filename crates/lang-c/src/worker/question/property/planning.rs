//! Plans a scenario: which functions it calls, and where each of their arguments comes from.

use std::collections::BTreeMap;

use casewright_model::{FloatDomain, IntDomain, Shape};
use casewright_subject::{Error, Result, words_of};

use super::participants::{ArgumentKind, Callee, CalleeValue, MAX_EXACT, Participants};
use super::scenario::{Scenario, ScenarioCall, Signal};
use super::scope::LocalVariable;
use super::surroundings::{StepObject, Surroundings, answer_of};
use crate::infer::settings::{Bound, Contracts};
use crate::infer::stubs::{Stub, StubBehaviour};
use crate::worker::question::UnitBuilder;

/// The most steps that a scenario can have. properties.c has the same limit.
const MAX_STEPS: u32 = 100_000;

/// What the user has asked of a scenario.
pub struct ScenarioOptions<'a> {
    pub steps: u32,
    /// Functions to call once, at the start.
    pub inits: &'a [String],
    /// A function to call after each step.
    pub plant: Option<&'a str>,
    /// C calls that come before everything.
    pub setup: &'a [String],
    pub contracts: &'a Contracts,
}

/// The values of the input `name`, cut down to the range that the settings give it.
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

/// When a scenario makes a call.
#[derive(Clone, Copy, PartialEq)]
enum CallTime {
    /// Once, before the first step. The numbers that it takes are constants.
    Start,
    /// At each step. The numbers that it takes are signals.
    EachStep,
}

/// A scenario while its calls are being added.
struct ScenarioPlanner<'a> {
    builder: &'a UnitBuilder<'a>,
    participants: Participants<'a>,
    contracts: &'a Contracts,
    scenario: Scenario,
    /// The types of the objects that init functions return.
    made: Vec<String>,
    /// The object that all calls share for each type that is pointed at.
    shared: BTreeMap<String, String>,
}

impl ScenarioPlanner<'_> {
    /// Gives the scenario an object, unless it has one of that name.
    fn object(&mut self, name: &str, declaration: String) -> String {
        if self.scenario.objects.iter().all(|known| known.name != name) {
            self.scenario.objects.push(LocalVariable { name: name.into(), declaration });
        }
        name.into()
    }

    /// The variable for a number that a function takes. Unless something else provides it, the search chooses it.
    fn number_argument(
        &mut self,
        function: &str,
        parameter: &CalleeValue,
        values: &Shape,
        time: CallTime,
    ) -> Result<String> {
        let name = &parameter.name;
        let takes_result =
            name == "result" && self.scenario.result.is_some() && !self.scenario.calls.is_empty();
        if takes_result {
            return Ok(name.clone());
        }
        let is_linked_variable = self.participants.introduce(name);
        if is_linked_variable {
            return Ok(name.clone());
        }

        let contract = self.contracts.get(function).and_then(|contract| contract.parameters.get(name));
        let values = ranged(values, contract.and_then(|contract| contract.range.as_ref()), name)?;
        let (variable, chosen) = match time {
            CallTime::Start => (format!("first_{name}"), &mut self.scenario.constants),
            CallTime::EachStep => (name.clone(), &mut self.scenario.signals),
        };
        if chosen.iter().all(|known| known.name != variable) {
            if matches!(values, Shape::Float(FloatDomain { range: None, .. })) {
                return Err(Error::Input(format!(
                    "`{name}` needs a range; add this to casewright.toml, with your bounds:\n\
                     [functions.{function}.parameters]\n{name} = {{ range = [0.0, 1.0] }}"
                )));
            }
            let ty = parameter.declaration.strip_suffix(name.as_str()).unwrap_or_default();
            chosen.push(Signal {
                declaration: Some(format!("{ty}{variable}")),
                ..Signal::new(&variable, &variable, values)
            });
        }
        Ok(variable)
    }

    /// The callback or the object for a parameter that points at the type `ty`.
    fn pointer_argument(
        &mut self,
        callee: &Callee,
        index: usize,
        ty: &str,
        can_be_made: bool,
    ) -> Result<String> {
        let function = &callee.name;
        let name = &callee.parameters[index].name;
        if !can_be_made && let Some(callback) = self.builder.callback_for(function, index) {
            return Ok(callback.into());
        }
        if let Some(known) = self.shared.get(ty) {
            return Ok(known.clone());
        }
        // Of two pointers to one type, there is no telling which one another function means.
        if callee.parameters.iter().filter(|other| pointee_of(other) == Some(ty)).count() == 1 {
            self.shared.insert(ty.into(), name.clone());
        }
        if self.made.iter().any(|made| made == ty) {
            Ok(self.object(name, format!("{ty} *{name}")))
        } else if can_be_made {
            let items = self.builder.items_of_parameter(function, index).unwrap_or(1);
            Ok(self.object(name, format!("{ty} {name}[{items}]")))
        } else {
            Err(Error::Input(format!(
                "nothing makes a `{ty}` for `{name}` of {function}; name a function that returns one with --init"
            )))
        }
    }

    /// A call that has an argument for each parameter, and ignores its result.
    fn call(&mut self, callee: &Callee, time: CallTime) -> Result<ScenarioCall> {
        let mut arguments = Vec::new();
        for (index, parameter) in callee.parameters.iter().enumerate() {
            arguments.push(match &parameter.kind {
                ArgumentKind::Number(values) => {
                    self.number_argument(&callee.name, parameter, values, time)?
                }
                ArgumentKind::Pointer { pointee, can_be_made } => {
                    self.pointer_argument(callee, index, pointee, *can_be_made)?
                }
                ArgumentKind::Other => self.object(&parameter.name, parameter.declaration.clone()),
            });
        }
        Ok(ScenarioCall { target: None, function: callee.name.clone(), arguments })
    }

    /// Adds the calls of the step function, the plant and the init functions.
    fn add_calls(&mut self, function: &str, options: &ScenarioOptions) -> Result<()> {
        let inits =
            options.inits.iter().map(|name| self.participants.callee(name)).collect::<Result<Vec<_>>>()?;
        let step = self.participants.callee(function)?;
        let plant = options.plant.map(|name| self.participants.callee(name)).transpose()?;
        self.made = inits.iter().filter_map(made_by).map(String::from).collect();

        // The step function comes first, so that objects get its names for them.
        let mut call = self.call(&step, CallTime::EachStep)?;
        if let Some(result) = &step.result {
            self.scenario.result = Some(result.declaration.clone());
            self.scenario.has_numeric_result = matches!(result.kind, ArgumentKind::Number(_));
            call.target = Some("result".into());
        }
        self.scenario.calls.push(call);
        if let Some(plant) = &plant {
            let call = self.call(plant, CallTime::EachStep)?;
            self.scenario.calls.push(call);
        }
        for init in &inits {
            let mut call = self.call(init, CallTime::Start)?;
            call.target = made_by(init).and_then(|ty| self.shared.get(ty)).cloned();
            self.scenario.inits.push(call);
        }
        Ok(())
    }
}

/// The name of the type that a value points at.
fn pointee_of(value: &CalleeValue) -> Option<&str> {
    if let ArgumentKind::Pointer { pointee, .. } = &value.kind { Some(pointee) } else { None }
}

/// The type of the object that a function returns a pointer to.
fn made_by(callee: &Callee) -> Option<&str> {
    pointee_of(callee.result.as_ref()?)
}

impl UnitBuilder<'_> {
    /// The scenario that steps `function`. `texts` are the user's formulas, which may name what only linked files
    /// declare.
    pub(super) fn plan_scenario(
        &self,
        function: &str,
        options: &ScenarioOptions,
        texts: &[&str],
    ) -> Result<Scenario> {
        if options.steps > MAX_STEPS {
            return Err(Error::Input(format!("--steps is past the limit of {MAX_STEPS}")));
        }
        let mut planner = ScenarioPlanner {
            builder: self,
            participants: Participants::new(self)?,
            contracts: options.contracts,
            scenario: Scenario { steps: options.steps, ..Scenario::default() },
            made: Vec::new(),
            shared: BTreeMap::new(),
        };
        planner.add_calls(function, options)?;
        let ScenarioPlanner { mut scenario, mut participants, .. } = planner;

        let own = options.contracts.get(function);
        for call in options.setup.iter().chain(own.iter().flat_map(|contract| &contract.setup)) {
            scenario.setup.push(format!("{};", call.trim_end_matches(';')));
        }
        for (name, range) in own.iter().flat_map(|contract| &contract.signals) {
            scenario.signals.push(self.listed_signal(function, name, range)?);
        }
        self.add_surroundings(&mut scenario, function, options.plant);
        if scenario.signals.is_empty() && scenario.constants.is_empty() {
            let example =
                scenario.unvaried.iter().chain(&scenario.held).next().map_or("input->speed", String::as_str);
            return Err(Error::Input(format!(
                "`{function}` has no numeric parameter to drive; list its inputs in casewright.toml, with your bounds:\n\
                 [functions.{function}.signals]\n\"{example}\" = [0, 100]"
            )));
        }
        let names = texts.iter().copied().chain(scenario.signals.iter().map(|signal| signal.name.as_str()));
        for word in names
            .flat_map(|text| words_of(text.as_bytes()))
            .filter(|word| self.code.linked_names.contains(*word))
        {
            participants.introduce(word);
        }
        scenario.externals = participants.externals.into_values().collect();
        Ok(scenario)
    }

    /// The stub that a parameter gets if it is a pointer to a function.
    fn callback_for(&self, function: &str, index: usize) -> Option<&str> {
        let operation = self.program.operations.iter().find(|operation| operation.name == function)?;
        let domain = operation.parameters.get(index)?.domain;
        let Shape::Pointer(pointer) = self.program.shape(domain) else { return None };
        self.interface.types.signature(self.interface.typed[domain].ty)?;
        Some(&self.interface.addresses[*pointer.addresses.first()? as usize])
    }

    /// A signal from the settings. `NAME.PARAMETER` is what a stub writes through that parameter.
    fn listed_signal(&self, function: &str, name: &str, range: &[Bound; 2]) -> Result<Signal> {
        let values = match range {
            [Bound::Float(_), _] | [_, Bound::Float(_)] => Shape::Float(FloatDomain::default()),
            _ => Shape::Int(IntDomain { min: -MAX_EXACT, max: MAX_EXACT, ..IntDomain::default() }),
        };
        let refuse = |why: &str| Error::Input(format!("`{name}` cannot be a signal of `{function}`: {why}"));
        let first = name.split('.').next().unwrap_or(name);
        let variable = match self.interface.stubs.iter().find(|stub| stub.name == first) {
            Some(stub) => self.answer_named(stub, &name[first.len()..]).ok_or_else(|| {
                refuse(
                    "it returns no number; `FUNCTION.PARAMETER` names one that it writes through a pointer",
                )
            })?,
            None if self.code.tree.functions.contains_key(name) => {
                return Err(refuse("it is a function that is not stubbed"));
            }
            None => name.into(),
        };
        Ok(Signal::new(name, &variable, ranged(&values, Some(range), name)?))
    }

    /// The variable for a stub's result if `path` is empty, and else for `.PARAMETER` or a member of either.
    fn answer_named(&self, stub: &Stub, path: &str) -> Option<String> {
        let types = &self.interface.types;
        if stub.behaviour != StubBehaviour::Scripted {
            return None;
        }
        for output in stub.outputs.iter().filter(|output| output.length.is_none()) {
            let rest = path.strip_prefix(&format!(".{}", stub.parameter_names[output.parameter]));
            if let Some(rest) = rest.filter(|rest| rest.is_empty() || rest.starts_with(['.', '['])) {
                return Some(answer_of(stub, &stub.output_member(output)) + rest);
            }
        }
        let result = stub.signature.result;
        let has_it = if path.is_empty() { types.is_number(result) } else { types.record(result).is_some() };
        has_it.then(|| answer_of(stub, "returns") + path)
    }

    /// Makes signals of the inputs that are not parameters.
    fn add_surroundings(&self, scenario: &mut Scenario, function: &str, plant: Option<&str>) {
        let mut objects = Vec::new();
        for (index, name) in scenario.calls[0].arguments.iter().enumerate() {
            let mut others = scenario.inits.iter().chain(&scenario.calls[1..]);
            let is_set_up = others
                .any(|call| call.arguments.contains(name) || call.target.as_ref() == Some(name))
                || scenario.setup.iter().any(|call| words_of(call.as_bytes()).any(|word| word == name));
            if scenario.objects.iter().any(|object| object.name == *name) {
                objects.push(StepObject { name: name.clone(), index, is_blank: !is_set_up });
            }
        }
        scenario.has_blank_object = objects.iter().any(|object| object.is_blank);
        let mut functions = vec![function];
        functions.extend(plant.filter(|&plant| plant != function));
        let mut surroundings = Surroundings::new(self, functions, scenario);
        for object in &objects {
            surroundings.add_object(function, object);
        }
        surroundings.add_globals();
        surroundings.add_stubs();
        surroundings.add_registers();
    }
}
