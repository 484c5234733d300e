//! A controller that is called step after step, with a signal for each of its inputs.

use std::collections::BTreeMap;

use casewright_model::{FloatDomain, IntDomain, Shape};
use casewright_subject::{Error, Result, words_of};

use super::check::Scope;
use super::participants::{Callee, MAX_EXACT, Participants, Role};
use super::surroundings::{Object, Surroundings, answer_of};
use crate::infer::settings::{Bound, Contracts};
use crate::infer::stubs::{Behaviour, Stub};
use crate::worker::question::UnitBuilder;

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

#[derive(Clone)]
pub struct Signal {
    pub name: String,
    pub values: Shape,
    /// What holds its value.
    pub variable: String,
    /// For a parameter.
    pub declaration: Option<String>,
}

/// A call that a scenario makes.
#[derive(Clone)]
pub struct Call {
    /// The variable that gets its result.
    pub target: Option<String>,
    pub function: String,
    pub arguments: Vec<String>,
}

#[derive(Clone, Default)]
pub struct Scenario {
    pub steps: u32,
    /// The parameters of init functions, which the search chooses once.
    pub constants: Vec<Signal>,
    pub signals: Vec<Signal>,
    pub externals: String,
    /// Static variables, each with its name.
    pub objects: Vec<(String, String)>,
    /// The statements from the settings that come before everything.
    pub setup: Vec<String>,
    pub inits: Vec<Call>,
    /// The calls of one step.
    pub calls: Vec<Call>,
    /// The declaration of `result`.
    pub result: Option<String>,
    pub has_numeric_result: bool,
    /// Inputs that stay zero, because they cannot be signals without a range from the user.
    pub unvaried: Vec<String>,
    /// Inputs that keep their first value, because they may be settings or follow rules of their own.
    pub held: Vec<String>,
    /// A step uses a stub or a register, whose answer stays the same however long the step waits.
    pub may_wait: bool,
    /// A pointer got an object that nothing sets up.
    pub has_blank_object: bool,
    /// A pointer to a buffer of unknown length got a single item.
    pub has_short_buffer: bool,
}

impl Call {
    /// The statement, with `name` for the function.
    pub fn spelt_with(&self, name: &str) -> String {
        let target = self.target.as_ref().map_or(String::new(), |target| format!("{target} = "));
        format!("{target}{name}({});", self.arguments.join(", "))
    }
}

impl Signal {
    /// One that is not a parameter.
    pub fn new(name: &str, variable: &str, values: Shape) -> Self {
        Self { name: name.into(), values, variable: variable.into(), declaration: None }
    }

    /// The statement that gives it the value of a C expression of type double.
    pub fn set(&self, value: &str) -> String {
        if matches!(self.values, Shape::Int(_)) {
            format!("{} = llround({value});", self.variable)
        } else {
            format!("{} = {value};", self.variable)
        }
    }

    /// The statement that declares a constant with its value.
    pub fn define(&self, value: &str) -> String {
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
    builder: &'a UnitBuilder<'a>,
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

    fn argument(&mut self, callee: &Callee, index: usize, is_init: bool, made: &[String]) -> Result<String> {
        let parameter = &callee.parameters[index];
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
            Role::Pointer(_, false) if let Some(callback) = self.builder.callback_for(function, index) => {
                Ok(callback.into())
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
                    (_, true) => {
                        let items = self.builder.items_of_parameter(function, index).unwrap_or(1);
                        Ok(self.object(name, format!("{ty} {name}[{items}]")))
                    }
                    _ => Err(Error::Input(format!(
                        "nothing makes a `{ty}` for `{name}` of {function}; name a function that returns one with --init"
                    ))),
                }
            }
            Role::Other => Ok(self.object(name, parameter.declaration.clone())),
        }
    }

    fn call(&mut self, callee: &Callee, is_init: bool, made: &[String]) -> Result<Call> {
        let arguments = (0..callee.parameters.len()).map(|index| self.argument(callee, index, is_init, made));
        Ok(Call { target: None, function: callee.name.clone(), arguments: arguments.collect::<Result<_>>()? })
    }
}

fn made_by(callee: &Callee) -> Option<String> {
    if let Role::Pointer(ty, _) = &callee.result.as_ref()?.role { Some(ty.clone()) } else { None }
}

impl UnitBuilder<'_> {
    /// `texts` are the expressions that may name what only linked files declare.
    pub(super) fn plan_scenario(
        &self,
        function: &str,
        stepping: &Stepping,
        texts: &[&str],
    ) -> Result<Scenario> {
        if stepping.steps > MAX_STEPS {
            return Err(Error::Input(format!("--steps is past the limit of {MAX_STEPS}")));
        }
        let mut participants = Participants::new(self)?;
        let inits =
            stepping.inits.iter().map(|name| participants.callee(name)).collect::<Result<Vec<_>>>()?;
        let (step, plant) = (
            participants.callee(function)?,
            stepping.plant.map(|name| participants.callee(name)).transpose()?,
        );
        let made: Vec<String> = inits.iter().filter_map(made_by).collect();
        let scenario = Scenario { steps: stepping.steps, ..Scenario::default() };
        let mut planner = Planner {
            builder: self,
            participants,
            contracts: stepping.contracts,
            scenario,
            shared: BTreeMap::new(),
        };

        // The step function comes first, so that objects get its names for them.
        let call = planner.call(&step, false, &made)?;
        planner.scenario.result = step.result.as_ref().map(|result| result.declaration.clone());
        planner.scenario.has_numeric_result =
            step.result.as_ref().is_some_and(|result| matches!(result.role, Role::Number(_)));
        planner.scenario.calls.push(Call { target: step.result.as_ref().map(|_| "result".into()), ..call });
        if let Some(plant) = &plant {
            let call = planner.call(plant, false, &made)?;
            planner.scenario.calls.push(call);
        }
        let own = stepping.contracts.get(function);
        for call in stepping.setup.iter().chain(own.iter().flat_map(|contract| &contract.setup)) {
            planner.scenario.setup.push(format!("{};", call.trim_end_matches(';')));
        }
        for init in &inits {
            let call = planner.call(init, true, &made)?;
            let target = made_by(init).and_then(|ty| planner.shared.get(&ty)).cloned();
            planner.scenario.inits.push(Call { target, ..call });
        }
        let Planner { mut scenario, mut participants, .. } = planner;
        for (name, range) in own.iter().flat_map(|contract| &contract.signals) {
            scenario.signals.push(self.listed_signal(function, name, range)?);
        }
        self.add_surroundings(&mut scenario, function, stepping.plant);
        if scenario.signals.is_empty() && scenario.constants.is_empty() {
            let example =
                scenario.unvaried.iter().chain(&scenario.held).next().map_or("input->speed", String::as_str);
            return Err(Error::Input(format!(
                "`{function}` has no numeric parameter to drive; list its inputs in casewright.toml, with your bounds:\n[functions.{function}.signals]\n\"{example}\" = [0, 100]"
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

    /// The items that a pointer parameter points at, if its declaration or its uses tell.
    pub(super) fn items_of_parameter(&self, function: &str, index: usize) -> Option<u32> {
        let declared =
            self.code.tree.functions.get(function).and_then(|own| *own.parameter_lengths.get(index)?);
        let uses = self.code.facts.of_parameter(function, index);
        match declared {
            Some(items @ 1..) => Some(items),
            _ if uses.indexed || uses.text => None,
            _ => Some(uses.constant_items.max(1)),
        }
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
        if stub.behaviour != Behaviour::Scripted {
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
            if scenario.objects.iter().any(|(object, _)| object == name) {
                objects.push(Object { name: name.clone(), index, is_blank: !is_set_up });
            }
        }
        scenario.has_blank_object = objects.iter().any(|object| object.is_blank);
        let functions = [function].into_iter().chain(plant.filter(|&plant| plant != function));
        let mut surroundings = Surroundings::new(self, functions.collect(), scenario);
        for object in &objects {
            surroundings.add_object(function, object);
        }
        surroundings.add_globals();
        surroundings.add_stubs();
        surroundings.add_registers();
    }
}

impl Scenario {
    /// The name and the declaration of each parameter that is a signal.
    fn parameters(&self) -> impl Iterator<Item = (String, String)> {
        self.signals.iter().filter_map(|signal| Some((signal.name.clone(), signal.declaration.clone()?)))
    }

    /// The name and the declaration of each variable that is the scenario's own.
    pub(super) fn locals(&self) -> impl Iterator<Item = (String, String)> {
        self.parameters().chain(self.objects.clone())
    }

    /// Declares the parameters and the result. They outlast a step, so that `old` finds the step before in them.
    pub fn step_variables(&self) -> Vec<String> {
        let declarations = self.parameters().map(|(_, declaration)| declaration).chain(self.result.clone());
        declarations.map(|declaration| format!("static {declaration};")).collect()
    }

    pub(super) fn scope(&self) -> Scope {
        Scope {
            externals: self.externals.clone(),
            variables: self.locals().collect(),
            result: self.result.clone(),
        }
    }
}
