//! The operations that call functions.

use std::collections::BTreeSet;

use casewright_model::{
    Content, Direction, DomainId, Fresh, IntDomain, Nullability, Operation, OperationId, PointerDomain,
    Product, Purpose, Relaxation, Shape,
};
use casewright_subject::{Error, Result, suggestion};

use super::buffers::Slot;
use super::objects::{PLAIN_MEMORY, STREAM, released_parameter};
use super::{Builder, Form, parameter};
use crate::infer::settings::{FunctionContract, Length, ParameterContract};
use crate::read::facts::{Holder, variadic_type};
use crate::read::names;
use crate::read::syntax::{Function, TypeKind};

/// How many arguments a variadic function gets beyond its named ones.
const VARIADIC_ARGUMENTS: usize = 3;

impl Builder<'_> {
    /// Settings may name functions of other units, so only those on this unit's functions are checked.
    pub(super) fn check_contracts(&self) -> Result<()> {
        for (name, contract) in self.setting.contracts {
            let Some(function) = self.tree.functions.get(name).filter(|function| function.is_own) else {
                continue;
            };
            let names = &function.parameter_names;
            let refuse =
                |problem: String| Err(Error::Input(format!("in the settings for `{name}`: {problem}")));
            for (parameter, said) in &contract.parameters {
                let length =
                    if let Some(Length::Parameter(length)) = &said.length { Some(length) } else { None };
                if let Some(unknown) =
                    [parameter].into_iter().chain(length).find(|name| !names.contains(name))
                {
                    return refuse(format!(
                        "it has no parameter `{unknown}`{}",
                        suggestion(unknown, names.iter().map(String::as_str))
                    ));
                }
                let ty = function.signature.parameters
                    [names.iter().position(|name| name == parameter).unwrap_or(0)];
                let is_ordered =
                    |[low, high]: &[crate::infer::settings::Bound; 2]| match self.types().signedness(ty) {
                        Some(_) => low.as_int().zip(high.as_int()).is_some_and(|(low, high)| low <= high),
                        None => low.as_float().zip(high.as_float()).is_some_and(|(low, high)| low <= high),
                    };
                if said.range.as_ref().is_some_and(|range| !self.types().is_number(ty) || !is_ordered(range))
                {
                    return refuse(format!(
                        "the range of `{parameter}` needs a numeric parameter, and two bounds of its type with the least first"
                    ));
                }
                if self.types().pointee(ty).is_none()
                    && *said != (ParameterContract { range: said.range.clone(), ..Default::default() })
                {
                    return refuse(format!("`{parameter}` is not a pointer, so it can only have a range"));
                }
            }
        }
        Ok(())
    }

    pub(super) fn add_calls(&mut self) -> Result<()> {
        let tree = self.tree;
        for function in tree.own_functions() {
            let is_wanted = (self.setting.is_target)(function);
            let reaches_wanted = || {
                self.facts.closure(&function.name).iter().any(|name| {
                    tree.functions.get(*name).is_some_and(|f| f.is_own && (self.setting.is_target)(f))
                })
            };
            let purpose = if is_wanted || (!function.is_static && reaches_wanted()) {
                Purpose::Subject
            } else {
                Purpose::Support
            };
            if (is_wanted || !function.is_static)
                && let Err(reason) = self.add_call(function, purpose)
            {
                self.out.skipped.insert(function.name.clone(), reason);
            }
        }
        for helper in self.objects.helpers.clone() {
            // A helper that cannot be called is only one way fewer to make an object.
            let _ = self.add_call(&tree.functions[&helper], Purpose::Support);
        }
        self.add_builtins();
        self.add_requirements();
        Ok(())
    }

    pub(super) fn parameter_slots(&self, function: &Function) -> Vec<Slot> {
        let contract = self.setting.contracts.get(&function.name);
        let slot = |(index, &ty): (usize, _)| {
            let name = &function.parameter_names[index];
            Slot {
                declared_len: function.parameter_lengths[index],
                contract: contract
                    .and_then(|contract| contract.parameters.get(name))
                    .cloned()
                    .unwrap_or_default(),
                ..Slot::new(name, ty, Some(Holder::Parameter(function.name.clone(), index)))
            }
        };
        function.signature.parameters.iter().enumerate().map(slot).collect()
    }

    fn add_call(
        &mut self,
        function: &Function,
        purpose: Purpose,
    ) -> std::result::Result<OperationId, String> {
        let (name, signature) = (&function.name, &function.signature);
        let mut slots = self.parameter_slots(function);
        if let Some(slot) = slots.iter().find(|slot| {
            self.types()
                .pointee(slot.ty)
                .is_some_and(|item| self.types().declare(item, "").contains("__va_list_tag"))
        }) {
            return Err(format!(
                "its parameter `{}` is a va_list, which only a variadic caller can make",
                slot.name
            ));
        }
        if signature.parameters.iter().chain([&signature.result]).any(|&ty| !self.types().is_nameable(ty)) {
            return Err("it takes or returns a type that has no name".into());
        }
        let named = slots.len();
        if let Some(ty) = variadic_type(function).filter(|_| signature.variadic) {
            slots.extend(
                (0..VARIADIC_ARGUMENTS).map(|index| Slot::new(&format!("extra{}", index + 1), ty, None)),
            );
        }
        let mut domains = self.sibling_domains(name, &slots);
        if let Some(Shape::Int(count)) = named
            .checked_sub(1)
            .filter(|_| signature.variadic)
            .map(|last| &mut self.program.domains[domains[last]].shape)
        {
            (count.min, count.max) = (count.clamp(0), count.clamp(VARIADIC_ARGUMENTS as i128));
        }

        let mut products = self.objects.products.get(name).cloned().unwrap_or_default();
        for index in
            products.iter().filter(|product| !product.indirect).filter_map(|product| product.parameter)
        {
            domains[index] = self.uninitialised_object(name, &slots[index], domains[index]);
        }
        for (index, (slot, &domain)) in slots.iter().zip(&domains).enumerate() {
            let Shape::Pointer(pointer) = self.program.shape(domain) else { continue };
            if !pointer.is_nullable()
                && pointer.fresh.is_none()
                && pointer.kinds.is_empty()
                && pointer.addresses.is_empty()
            {
                let ty = self.types().declare(slot.ty, "");
                return Err(format!(
                    "nothing makes a `{ty}` for its parameter `{}`; link the file that does",
                    slot.name
                ));
            }
            if pointer.fresh.as_ref().is_some_and(|fresh| fresh.is_on_heap()) && !names::releases(name) {
                products.push(Product {
                    kind: self.objects.kind(PLAIN_MEMORY),
                    parameter: Some(index),
                    indirect: false,
                    borrowed: false,
                });
            }
        }
        if function.is_own && !function.is_static {
            self.out.inferred.insert(name.clone(), self.explain(&slots[..named], &domains));
        }

        let is_private = function.is_own && function.is_static;
        let releases = released_parameter(self.setting, function);
        let operation = Operation {
            name: name.clone(),
            purpose,
            parameters: slots
                .iter()
                .zip(domains)
                .map(|(slot, domain)| parameter(&slot.name, domain))
                .collect(),
            products,
            releases,
            may_free: self
                .facts
                .closure(name)
                .iter()
                .skip(1)
                .any(|callee| names::releases(callee) && self.facts.effects.contains_key(*callee)),
            is_destructor: releases.is_some() && !is_private && !name.contains("realloc"),
            // Nothing says how many arguments a format or a count will ask for.
            relaxation: if is_private {
                Some(Relaxation::PrivateCall)
            } else {
                signature.variadic.then_some(Relaxation::OddStub)
            },
            ..Operation::default()
        };
        let id = self.add_operation(operation, Form::Call(name.clone()), Some(signature.result));
        self.out.bindings[id].preconditions =
            self.setting.contracts.get(name).map(|contract| contract.requires.clone()).unwrap_or_default();
        Ok(id)
    }

    /// What an init function is given: the caller's memory, with only the members set that it reads first.
    fn uninitialised_object(&mut self, function: &str, slot: &Slot, ordinary: DomainId) -> DomainId {
        let Some(item) = self.types().pointee(slot.ty) else { return ordinary };
        let (TypeKind::Record(index), Shape::Pointer(pointer)) =
            (self.types()[item].kind.clone(), self.program.shape(ordinary).clone())
        else {
            return ordinary;
        };
        let facts = self.facts;
        let own = facts.effects.get(function).cloned().unwrap_or_default();
        let is_configured = |holder: &Holder| {
            let is_callback = self.tree.types.records[index].members.iter().any(|member| {
                *holder == Holder::Field(self.tree.types.records[index].name.clone(), member.name.clone())
                    && self.tree.types.signature(member.ty).is_some()
            });
            own.reads.contains(holder)
                && (!own.writes.contains(holder) || (is_callback && facts.of(holder).null_tested))
        };
        let configured: Vec<Holder> = self
            .member_slots(index)
            .into_iter()
            .filter_map(|slot| slot.holder)
            .filter(is_configured)
            .collect();
        let shape = if configured.is_empty() {
            Shape::Blank
        } else {
            self.record_shape(index, &|holder| configured.contains(holder))
        };
        let fresh = Fresh {
            direction: if configured.is_empty() { Direction::Output } else { Direction::Input },
            ..Fresh::single(self.add_domain(item, None, shape))
        };
        self.add_domain(
            slot.ty,
            slot.holder.clone(),
            Shape::Pointer(PointerDomain { fresh: Some(fresh), kinds: Vec::new(), ..pointer }),
        )
    }

    fn explain(&self, slots: &[Slot], domains: &[DomainId]) -> FunctionContract {
        let program = &self.program;
        let describes = |domain: DomainId, buffer: usize| {
            let inner =
                if let Shape::Pointer(PointerDomain { fresh: Some(fresh), .. }) = program.shape(domain) {
                    fresh.item
                } else {
                    domain
                };
            matches!(program.shape(inner), Shape::Length { of, .. } | Shape::End { of } if *of == buffer)
        };
        let contract = |(index, slot): (usize, &Slot)| {
            let Shape::Pointer(pointer) = program.shape(domains[index]) else {
                return slot.contract.range.is_some().then(|| (slot.name.clone(), slot.contract.clone()));
            };
            let fresh = pointer.fresh.as_ref().filter(|fresh| fresh.relaxation.is_none());
            let partner = domains
                .iter()
                .position(|&other| describes(other, index))
                .map(|other| Length::Parameter(slots[other].name.clone()));
            let fixed = fresh
                .filter(|fresh| fresh.min_len == fresh.max_len && fresh.max_len > 1)
                .map(|fresh| Length::Items(fresh.max_len));
            let said = ParameterContract {
                range: None,
                nullable: Some(pointer.is_nullable()),
                length: partner.or(fixed),
                terminated: fresh.is_some_and(|fresh| fresh.is_terminated()).then_some(true),
                output: fresh.is_some_and(|fresh| fresh.is_output()).then_some(true),
                constructed: (fresh.is_none() && !pointer.kinds.is_empty()).then_some(true),
            };
            Some((slot.name.clone(), said)).filter(|_| !slot.name.is_empty())
        };
        FunctionContract {
            parameters: slots.iter().enumerate().filter_map(contract).collect(),
            ..FunctionContract::default()
        }
    }

    /// `free` for plain memory, and streams, which are made by a helper in the test.
    fn add_builtins(&mut self) {
        let void = self.out.types.add(TypeKind::Void, Some("void"), 0);
        let void_pointer = self.out.types.pointer_to(void);
        for (name, kind) in [("free", PLAIN_MEMORY), ("fclose", STREAM)] {
            let Some(kind) = self.objects.known(kind) else { continue };
            let pointer = PointerDomain {
                kinds: vec![kind],
                nullability: Nullability::NeverNull,
                ..PointerDomain::default()
            };
            let parameters =
                vec![parameter("object", self.add_domain(void_pointer, None, Shape::Pointer(pointer)))];
            let operation = Operation {
                name: name.into(),
                purpose: Purpose::Cleanup,
                parameters,
                releases: Some(0),
                is_destructor: true,
                ..Operation::default()
            };
            self.add_operation(operation, Form::Call(name.into()), None);
        }
        let stream_type =
            (0..self.types().all.len()).find(|&ty| self.types()[ty].name.as_deref() == Some("FILE"));
        if let (Some(kind), Some(stream)) = (self.objects.known(STREAM), stream_type) {
            let (byte, stream) = (
                self.out.types.add(TypeKind::Int { signed: true, plain_char: true }, Some("char"), 1),
                self.out.types.pointer_to(stream),
            );
            self.out.types.all[byte].is_const = true;
            let (bytes, size) = (
                self.out.types.pointer_to(byte),
                self.out.types.add(
                    TypeKind::Int { signed: false, plain_char: false },
                    Some("unsigned long"),
                    8,
                ),
            );
            let fresh = Fresh {
                min_len: 0,
                max_len: 4096,
                content: Content::Text,
                ..Fresh::single(self.add_domain(byte, None, Shape::Blank))
            };
            let contents = self.add_domain(
                bytes,
                None,
                Shape::Pointer(PointerDomain {
                    fresh: Some(fresh),
                    nullability: Nullability::NeverNull,
                    ..PointerDomain::default()
                }),
            );
            let size = self.true_length(size, 0);
            let operation = Operation {
                name: "temporary_stream_of".into(),
                purpose: Purpose::Support,
                parameters: vec![parameter("contents", contents), parameter("size", size)],
                products: vec![Product { kind, parameter: None, indirect: false, borrowed: false }],
                ..Operation::default()
            };
            self.add_operation(operation, Form::Call("temporary_stream_of".into()), Some(stream));
        }
    }

    pub(super) fn true_length(&mut self, ty: crate::read::syntax::TypeId, of: usize) -> DomainId {
        let range = IntDomain { min: 0, max: u32::MAX.into(), ..IntDomain::default() };
        self.add_domain(ty, None, Shape::Length { of, scale: 1, range, always_true: true })
    }

    /// A function needs an init function first if it reads globals that the other writes.
    fn add_requirements(&mut self) {
        let (tree, facts) = (self.tree, self.facts);
        let calls = 0..self.out.bindings.len();
        let is_global_initialiser = |function: &&Function| {
            let is_available =
                (function.is_own && !function.is_static) || self.setting.linked.contains(&function.name);
            let is_init = names::initialises(&function.name)
                && !names::releases(&function.name)
                && self.types().pointee(function.signature.result).is_none();
            is_available
                && is_init
                && function.signature.parameters.iter().all(|&ty| self.types().is_number(ty))
        };
        let mut initialisers: Vec<&Function> =
            tree.functions.values().filter(is_global_initialiser).collect();
        initialisers.sort_by_key(|function| function.is_own);
        let mut required = BTreeSet::new();
        for function in initialisers {
            let closure = facts.closure(&function.name);
            let written = facts.effects_within(&closure).flat_map(|effects| &effects.writes);
            let written: BTreeSet<&Holder> = written.filter(|holder| holder.global().is_some()).collect();
            let readers: BTreeSet<OperationId> =
                written.into_iter().flat_map(|global| self.reach.readers(global)).collect();
            let needs_it = |&id: &OperationId| {
                let operation = &self.program.operations[id];
                // Two init functions that share state would otherwise each wait for the other.
                let comes_first = names::initialises(&operation.name) && required.contains(&id);
                calls.contains(&id)
                    && !comes_first
                    && !self.out.closures[id].contains(&function.name)
                    && !closure.contains(&operation.name.as_str())
            };
            let dependants: Vec<OperationId> = readers.into_iter().filter(needs_it).collect();
            let known = self.program.operations.iter().position(|operation| operation.name == function.name);
            let Some(init) = known
                .or_else(|| dependants.first().and_then(|_| self.add_call(function, Purpose::Support).ok()))
            else {
                continue;
            };
            for id in dependants {
                let operation = &mut self.program.operations[id];
                operation.requires.push(init);
                required.insert(init);
                operation.requirements_inferred = true;
                let call = format!("{}()", function.name);
                let explained = self
                    .out
                    .inferred
                    .get_mut(&operation.name)
                    .filter(|_| function.signature.parameters.is_empty());
                explained.into_iter().for_each(|contract| contract.setup.push(call.clone()));
            }
        }
        for id in calls {
            let own = self
                .setting
                .contracts
                .get(&self.program.operations[id].name)
                .map_or(&[][..], |contract| &contract.setup);
            let statements: Vec<&String> = self.setting.setup.iter().chain(own).collect();
            if statements.is_empty() || self.program.operations[id].purpose != Purpose::Subject {
                continue;
            }
            let requires = statements.into_iter().map(|statement| self.statement(statement)).collect();
            let operation = &mut self.program.operations[id];
            (operation.requires, operation.requirements_inferred) = (requires, false);
        }
    }

    fn statement(&mut self, text: &str) -> OperationId {
        let text = text.trim().trim_end_matches(';');
        let known = self
            .out
            .bindings
            .iter()
            .position(|binding| matches!(&binding.form, Form::Statement(known) if known == text));
        known.unwrap_or_else(|| {
            let operation = Operation { name: text.into(), purpose: Purpose::Setup, ..Operation::default() };
            self.add_operation(operation, Form::Statement(text.into()), None)
        })
    }
}
