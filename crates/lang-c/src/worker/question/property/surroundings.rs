//! The inputs of a scenario that are not parameters: globals, stubs' answers, registers and members.
//!
//! An input that stayed zero would let a property pass untested. So each becomes a signal, or is named to the user.

use casewright_model::{FloatDomain, Relaxation, Shape};
use casewright_subject::words_of;

use super::participants::values;
use super::scenario::{Scenario, Signal};
use crate::infer::contract::Form;
use crate::infer::stubs::{Behaviour, Linkage, Stub};
use crate::read::facts::Holder;
use crate::read::syntax::{Kind, TypeId, TypeKind};
use crate::worker::question::{Asked, Source, Stores, UnitBuilder};

/// Each signal adds four numbers to every segment, and a search over far more gets nowhere.
const MAX_SIGNALS: usize = 32;
const MAX_ARRAY_ITEMS: u32 = 16;

/// An object that the step function takes.
pub struct Object {
    pub name: String,
    /// Which parameter it is.
    pub index: usize,
    /// No init function and no plant gets it, so it starts as zeros.
    pub is_blank: bool,
}

pub struct Surroundings<'a> {
    builder: &'a UnitBuilder<'a>,
    stores: Stores<'a>,
    /// The functions that run in a step.
    running: Vec<&'a str>,
    scenario: &'a mut Scenario,
}

fn without_spaces(text: &str) -> String {
    text.split_whitespace().collect()
}

impl UnitBuilder<'_> {
    /// Whether a stub plays a device, which may give any answer. A library's answers and counts of bytes follow rules
    /// that are not known here.
    pub(super) fn may_answer_anything(&self, stub: &Stub) -> bool {
        let is_library = matches!(stub.linkage, Linkage::Redirected(Some(_)));
        stub.behaviour == Behaviour::Scripted
            && !is_library
            && self.interface.types.pointee(stub.signature.result).is_none()
            && stub.outputs.iter().all(|output| output.length.is_none())
    }
}

impl<'a> Surroundings<'a> {
    /// `functions` are those that a step calls.
    pub fn new(builder: &'a UnitBuilder<'a>, functions: Vec<&'a str>, scenario: &'a mut Scenario) -> Self {
        let running = builder.code.facts.closure_of_all(functions);
        Self { builder, stores: Stores::of(&builder.code.tree), running, scenario }
    }

    /// Whether the settings have a signal for this, or for a part of it.
    fn is_listed(&self, name: &str) -> bool {
        let name = without_spaces(name);
        self.scenario.signals.iter().any(|signal| {
            let rest = without_spaces(&signal.name).strip_prefix(&name).map(String::from);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['[', '.', '-']))
        })
    }

    /// Makes a signal of each number within the input that C spells as `variable`.
    fn add(&mut self, name: &str, variable: &str, ty: TypeId) {
        let types = &self.builder.interface.types;
        match (&types[ty].kind, values(types, ty)) {
            (TypeKind::Array(item, Some(len @ ..=MAX_ARRAY_ITEMS)), _) => {
                for index in 0..*len {
                    self.add(&format!("{name}[{index}]"), &format!("{variable}[{index}]"), *item);
                }
            }
            (TypeKind::Record(index), _) if !types.records[*index].is_union => {
                self.add_members(&format!("{name}."), &format!("{variable}."), ty, true)
            }
            _ if self.is_listed(name) || self.scenario.signals.iter().any(|own| own.variable == variable) => {
            }
            (_, Some(Shape::Float(FloatDomain { range: None, .. })) | None) => {
                self.scenario.unvaried.push(name.into())
            }
            _ if self.scenario.signals.len() >= MAX_SIGNALS => self.scenario.unvaried.push(name.into()),
            (_, Some(values)) => self.scenario.signals.push(Signal::new(name, variable, values)),
        }
    }

    /// Adds the members that a step reads. Unless `is_all_input`, those that the code computes are state.
    fn add_members(&mut self, name: &str, variable: &str, ty: TypeId, is_all_input: bool) {
        let builder = self.builder;
        let types = &builder.interface.types;
        let Some(record) = types.record(ty) else { return };
        for member in &record.members {
            let holder = Holder::Field(record.name.clone(), member.name.clone());
            let is_read =
                builder.code.facts.effects_within(&self.running).any(|own| own.reads.contains(&holder));
            let own = format!("{name}{}", member.name);
            let source = match is_all_input {
                true => Source::Caller,
                false => {
                    builder.source_of_member(&self.stores, ty, &member.name, &self.running, Asked::Property)
                }
            };
            if !is_read || source == Source::Code || member.name.is_empty() {
                continue;
            }
            if source == Source::Default || types[member.ty].is_const || types.pointee(member.ty).is_some() {
                self.hold(&own);
            } else {
                self.add(&own, &format!("{variable}{}", member.name), member.ty);
            }
        }
    }

    fn hold(&mut self, name: &str) {
        if !self.is_listed(name) {
            self.scenario.held.push(name.into());
        }
    }

    pub fn add_globals(&mut self) {
        for input in self.builder.global_inputs(&self.running, Asked::Property) {
            let global = input.name.split('.').next().unwrap_or_default();
            let is_hidden = self.scenario.locals().any(|(name, _)| name == global);
            let is_set_up =
                self.scenario.setup.iter().any(|call| words_of(call.as_bytes()).any(|word| word == global));
            if input.has_default || is_hidden || is_set_up {
                self.hold(&input.name);
            } else {
                self.add(&input.name, &input.name, self.builder.interface.typed[input.domain].ty);
            }
        }
    }

    pub fn add_stubs(&mut self) {
        let builder = self.builder;
        for stub in &builder.interface.stubs {
            let mut calls = self.scenario.inits.iter().chain(&self.scenario.calls);
            let is_callback = calls.any(|call| call.arguments.contains(&stub.name));
            if stub.behaviour != Behaviour::Scripted
                || !(is_callback || self.running.contains(&stub.name.as_str()))
            {
                continue;
            }
            self.scenario.may_wait = true;
            let uses_it = |caller: &&str| self.stores.used_results.contains(&(caller, &stub.name));
            let has_result = !builder.interface.types.is_void(stub.signature.result);
            let is_used = has_result && (is_callback || self.running.iter().any(uses_it));
            if !builder.may_answer_anything(stub) {
                if is_used || !stub.outputs.is_empty() {
                    self.hold(&stub.name);
                }
                continue;
            }
            if is_used {
                self.add(&stub.name, &answer_of(stub, "returns"), stub.signature.result);
            }
            for output in &stub.outputs {
                let name = format!("{}.{}", stub.name, stub.parameter_names[output.parameter]);
                self.add(&name, &answer_of(stub, &stub.output_member(output)), output.item);
            }
        }
    }

    /// Adds the registers that a step reads and that no code writes.
    pub fn add_registers(&mut self) {
        let builder = self.builder;
        let tree = &builder.code.tree;
        let bodies: Vec<_> =
            self.running.iter().filter_map(|name| tree.functions.get(*name)?.body.as_ref()).collect();
        for (operation, binding) in builder.program.operations.iter().zip(&builder.interface.bindings) {
            let Form::Assign { lvalues, object: false } = &binding.form else { continue };
            if operation.relaxation != Some(Relaxation::OddStub) {
                continue;
            }
            // The set-up of a register that is const has a cast before it.
            let is_register = |node: &crate::read::syntax::Node| {
                matches!(node.kind, Kind::Member { .. } | Kind::Subscript | Kind::Unary("*"))
                    && lvalues[0].expanded.ends_with(&tree.expanded(node))
            };
            if bodies.iter().any(|body| body.any(&is_register)) {
                self.scenario.may_wait = true;
                if !self.stores.all.iter().any(|store| is_register(store.target)) {
                    let ty = builder.interface.typed[operation.parameters[0].domain].ty;
                    let name =
                        lvalues[0].written.split_once("*)&").map_or(&*lvalues[0].written, |(_, name)| name);
                    self.add(name, &lvalues[0].written, ty);
                }
            }
        }
    }

    pub fn add_object(&mut self, function: &str, object: &Object) {
        let builder = self.builder;
        let types = &builder.interface.types;
        let name = &object.name;
        let ty = builder.code.tree.functions[function].signature.parameters[object.index];
        let Some(item) = types.pointee(ty) else {
            return self.add_members(&format!("{name}."), &format!("{name}."), ty, object.is_blank);
        };
        let uses = builder.code.facts.of_parameter(function, object.index);
        let items = builder.items_of_parameter(function, object.index);
        self.scenario.has_short_buffer |= items.is_none();
        let is_input = object.is_blank && (types[item].is_const || !uses.written);
        match (items, types.record(item)) {
            _ if !uses.read => {}
            (Some(1), Some(_)) => {
                self.add_members(&format!("{name}->"), &format!("{name}->"), item, is_input)
            }
            _ if !is_input || self.is_listed(&format!("*{name}")) => {}
            (Some(items @ ..=MAX_ARRAY_ITEMS), _) => {
                for index in 0..items {
                    self.add(&format!("{name}[{index}]"), &format!("{name}[{index}]"), item);
                }
            }
            _ if self.is_listed(name) => {}
            _ => self.scenario.unvaried.push(format!("{name}[0]")),
        }
    }
}

/// The variable that holds what a stub answers at each call.
pub fn answer_of(stub: &Stub, member: &str) -> String {
    format!("{}.{member}.values[0]", stub.state())
}
