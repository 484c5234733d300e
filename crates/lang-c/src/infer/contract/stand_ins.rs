//! Decides which functions get stubs, and what each stub can do.

use std::collections::BTreeSet;

use casewright_subject::{Error, Result, suggestion};

use super::Builder;
use super::buffers::{Part, Slot, pair};
use super::call_sites::key_of;
use crate::infer::stubs::{Behaviour, Linkage, Output, Stub, Writing, library};
use crate::read::facts::Holder;
use crate::read::names;
use crate::read::syntax::{Function, Signature, TypeId};

/// Members that a stub's record has anyway.
const RESERVED: [&str; 4] = ["calls", "returns", "fails_on_call", "leaves_on_call"];

impl Builder<'_> {
    pub(super) fn add_function_stubs(&mut self) -> Result<()> {
        let (tree, setting) = (self.tree, self.setting);
        let mut named = BTreeSet::new();
        let code = tree
            .functions
            .values()
            .filter(|function| function.body.is_some())
            .map(|function| &function.name)
            .chain(tree.variables.keys());
        code.filter_map(|name| self.facts.effects.get(name))
            .for_each(|effects| named.extend(&effects.functions));
        for name in setting.stub_names {
            if tree.functions.get(name).is_some_and(|function| function.body.is_some()) {
                return Err(Error::Input(format!(
                    "cannot stub `{name}`: it is defined in the unit's own file or in a header that it includes"
                )));
            }
            if !named.contains(name) {
                let hint = suggestion(name, named.iter().map(|name| name.as_str()));
                self.out
                    .warnings
                    .push(format!("`{name}` is not stubbed, because the unit never calls it{hint}"));
            }
        }

        let is_outside =
            |function: &&Function| function.body.is_none() && !tree.intrinsics.contains(&function.name);
        for function in tree.functions.values().filter(is_outside) {
            let name = &function.name;
            let is_helper = self.objects.helpers.contains(name);
            let failure = library::failure_of(name).filter(|_| function.in_system_header);
            let header = library::replaced_header(name).filter(|_| function.in_system_header);
            let is_linked_allocator =
                setting.linked.contains(name) && self.is_allocator(name, &function.signature) && !is_helper;
            let (linkage, behaviour) = match (failure, header) {
                _ if setting.undefined.contains(name) => (Linkage::Undefined, None),
                _ if !named.contains(name) => continue,
                _ if setting.stub_names.contains(name) => {
                    let header = header.or(failure.map(|(header, _)| header)).or(function
                        .in_system_header
                        .then(|| {
                            function
                                .header
                                .rsplit("include/")
                                .next()
                                .unwrap_or_default()
                                .trim_start_matches("x86_64-linux-gnu/")
                        }));
                    (Linkage::Redirected(header.map(String::from)), None)
                }
                (Some((header, result)), _) => {
                    (Linkage::Redirected(Some(header.into())), Some(Behaviour::Failable(result)))
                }
                (_, Some(header)) => (Linkage::Redirected(Some(header.into())), None),
                _ if is_linked_allocator => (Linkage::Redirected(None), Some(Behaviour::Failable("NULL"))),
                _ => continue,
            };
            let behaviour = behaviour.unwrap_or(match self.behaviour_of(name, &function.signature) {
                _ if self.facts.assertion_handlers.contains(name) => Behaviour::Asserts,
                _ if function.never_returns || library::ends_the_program(name) => Behaviour::Leaves,
                behaviour => behaviour,
            });
            if function.signature.parameters.iter().all(|&ty| self.types().is_nameable(ty)) {
                let slots = self.parameter_slots(function);
                self.add_stub(name, function.signature.clone(), slots, linkage, behaviour);
            }
        }
        Ok(())
    }

    fn is_allocator(&self, name: &str, signature: &Signature) -> bool {
        let types = self.types();
        names::allocates(name)
            && types.is_void_pointer(signature.result)
            && signature.parameters.last().is_some_and(|&ty| types.is_int(ty))
            && signature.parameters.iter().all(|&ty| types.is_int(ty) || types.is_void_pointer(ty))
    }

    fn behaviour_of(&self, name: &str, signature: &Signature) -> Behaviour {
        let types = self.types();
        match signature.parameters.last() {
            _ if self.is_allocator(name, signature) => Behaviour::Allocates,
            Some(&last)
                if names::frees(name) && types.is_void(signature.result) && types.is_void_pointer(last) =>
            {
                Behaviour::Frees
            }
            _ => Behaviour::Scripted,
        }
    }

    /// The address of the stub for a function pointer.
    pub(super) fn callback(&mut self, slot: &Slot) -> Option<u32> {
        let signature =
            self.types().signature(slot.ty).filter(|_| self.types().is_nameable(slot.ty))?.clone();
        let type_name = self.types()[slot.ty].name.clone().unwrap_or_default();
        let stem = names::identifier(if slot.name.len() > 2 || type_name.is_empty() {
            &slot.name
        } else {
            &type_name
        });
        let stem = ["_t", "_cb", "_fn", "_func", "_callback"]
            .iter()
            .fold(stem.as_str(), |stem, end| stem.trim_end_matches(end));
        let spelling = |signature: &Signature| key_of(self.types(), signature);
        let numbered = (1..).map(|number| {
            format!(
                "{}_callback{}",
                if stem.is_empty() { "a" } else { stem },
                if number > 1 { number.to_string() } else { String::new() }
            )
        });
        let is_taken = |name: &String| {
            self.tree.own_names.contains(name)
                || self
                    .out
                    .stubs
                    .iter()
                    .any(|stub| stub.name == *name && spelling(&stub.signature) != spelling(&signature))
        };
        let name = numbered.into_iter().find(|name| !is_taken(name))?;
        if !self.out.stubs.iter().any(|stub| stub.name == name) {
            let behaviour = self.behaviour_of(&format!("{stem}_{type_name}"), &signature);
            let names = self
                .tree
                .callback_parameters
                .get(&slot.ty)
                .into_iter()
                .flatten()
                .map(String::as_str)
                .chain(std::iter::repeat(""));
            let slots =
                signature.parameters.iter().zip(names).map(|(&ty, name)| Slot::new(name, ty, None)).collect();
            self.add_stub(&name, signature, slots, Linkage::Callback, behaviour);
        }
        Some(self.address(name))
    }

    fn add_stub(
        &mut self,
        name: &str,
        signature: Signature,
        mut slots: Vec<Slot>,
        linkage: Linkage,
        behaviour: Behaviour,
    ) {
        for index in 0..slots.len() {
            let plain = slots[index].name.trim_start_matches('_').to_string();
            let is_usable = !plain.is_empty()
                && !RESERVED.contains(&plain.as_str())
                && !self.tree.functions.contains_key(&plain)
                && !["new", "delete", "int", "signed", "long"].contains(&plain.as_str())
                && slots[..index].iter().all(|earlier| earlier.name != plain);
            slots[index].name = if is_usable { plain } else { format!("arg{}", index + 1) };
        }
        let byte = self.byte_type();
        let types = self.types();
        let parts = pair(types, self.facts, name, &slots);
        let sends = names::sends(name);
        let callee = if linkage == Linkage::Callback { key_of(types, &signature) } else { name.to_string() };
        // Only the unit's own calls can be looked at.
        let is_called_elsewhere = (self.facts.effects.iter()).any(|(caller, effects)| {
            let calls = effects.functions.contains(name)
                || (linkage == Linkage::Callback && effects.calls_indirectly);
            calls && self.tree.functions.get(caller).is_none_or(|function| function.body.is_none())
        });
        let output = |(parameter, slot): (usize, &Slot)| {
            let item = types
                .pointee(slot.ty)
                .filter(|&item| !types[item].is_const && behaviour == Behaviour::Scripted)?;
            let writing = if is_called_elsewhere {
                Writing::Always
            } else {
                self.call_sites.writing(&callee, parameter)
            };
            match parts[parameter] {
                Part::Buffer(length)
                    if types.is_int(slots[length].ty) && (types.is_byte(item) || types.is_void(item)) =>
                {
                    let item = if types.is_void(item) { byte } else { item };
                    (!sends).then_some(Output { parameter, item, length: Some(length), writing })
                }
                Part::Alone if self.is_plain_output(item) => {
                    Some(Output { parameter, item, length: None, writing })
                }
                _ => None,
            }
        };
        let outputs: Vec<Output> = slots.iter().enumerate().filter_map(output).collect();
        let is_recorded = |&index: &usize| {
            let ty = slots[index].ty;
            let is_text = types.pointee(ty).is_some_and(|item| types.is_char(item) && types[item].is_const);
            matches!(behaviour, Behaviour::Scripted | Behaviour::Leaves) && (types.is_number(ty) || is_text)
        };
        let stub = Stub {
            name: name.to_string(),
            recorded: (0..slots.len()).filter(is_recorded).collect(),
            can_leave: behaviour == Behaviour::Scripted && self.within_endless_loops.contains(name),
            parameter_names: slots.into_iter().map(|slot| slot.name).collect(),
            signature,
            linkage,
            behaviour,
            outputs,
        };
        self.out.stubs.push(stub);
    }

    /// A number, or a small record of numbers that is not one of the unit's own objects.
    fn is_plain_output(&self, item: TypeId) -> bool {
        let types = self.types();
        let Some(record) = types.record(item) else { return types.is_number(item) && !types.is_char(item) };
        let is_read = |member: &crate::read::syntax::Member| {
            self.read.contains(&Holder::Field(record.name.clone(), member.name.clone()))
        };
        (1..=64).contains(&types[item].size)
            && record.members.iter().all(|member| types.is_number(member.ty) && !types[member.ty].is_const)
            && record.members.iter().any(is_read)
            && !self.public_records.contains(&record.name)
    }
}
