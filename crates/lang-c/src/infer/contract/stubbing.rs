//! Decides which functions get stubs, and what each stub can do.

use std::collections::BTreeSet;

use casewright_subject::{Error, Result, suggestion};

use super::builder::ProgramBuilder;
use super::call_sites::{is_place_in_source, key_of, literal_of};
use super::slots::Slot;
use crate::infer::stubs::streams::{Input, Printing};
use crate::infer::stubs::{Linkage, Stub, StubBehaviour, library};
use crate::read::facts::Holder;
use crate::read::names;
use crate::read::syntax::{Function, Node, Signature};

/// The names that no parameter of a stub may have: the members that its state has anyway, and keywords of C and C++.
const RESERVED: [&str; 10] = [
    "calls",
    "errno",
    "returns",
    "fails_on_call",
    "leaves_on_call",
    "new",
    "delete",
    "int",
    "signed",
    "long",
];

impl<'a> ProgramBuilder<'a> {
    /// Adds a stub for each function that nothing defines, that the user wants stubbed, or that tests must control.
    pub fn add_function_stubs(&mut self) -> Result<()> {
        let tree = self.tree;
        let mentioned = self.mentioned_functions();
        self.check_stub_names(&mentioned)?;
        for (name, function) in &tree.functions {
            let is_outside = function.body.is_none() && !tree.intrinsics.contains(name);
            let is_needed = mentioned.contains(name) || self.premises.undefined.contains(name);
            if is_outside
                && is_needed
                && let Some((linkage, behaviour)) = self.stub_for(function)
                && function.signature.parameters.iter().all(|&ty| self.types().is_nameable(ty))
            {
                let slots = Slot::of_parameters(function, self.premises.contracts);
                self.add_stub(name, function.signature.clone(), slots, linkage, behaviour);
            }
        }
        Ok(())
    }

    /// The functions that the unit and its headers call or take the address of.
    fn mentioned_functions(&self) -> BTreeSet<&'a String> {
        let Self { tree, facts, .. } = *self;
        let defined = tree.functions.values().filter(|function| function.body.is_some());
        let names = defined.map(|function| &function.name).chain(tree.variables.keys());
        names.filter_map(|name| facts.effects.get(name)).flat_map(|effects| &effects.functions).collect()
    }

    /// Checks that the functions which the user wants stubbed can be, and warns of those that are never called.
    fn check_stub_names(&mut self, mentioned: &BTreeSet<&String>) -> Result<()> {
        for name in self.premises.stub_names {
            if self.tree.functions.get(name).is_some_and(|function| function.body.is_some()) {
                return Err(Error::Input(format!(
                    "cannot stub `{name}`: it is defined in the unit's own file or in a header that it includes"
                )));
            }
            if !mentioned.contains(name) {
                let hint = suggestion(name, mentioned.iter().map(|name| name.as_str()));
                self.interface
                    .warnings
                    .push(format!("`{name}` is not stubbed, because the unit never calls it{hint}"));
            }
        }
        Ok(())
    }

    /// How the stub for a function without a body is linked and behaves. Gives none if the real function runs.
    fn stub_for(&self, function: &Function) -> Option<(Linkage, StubBehaviour)> {
        let name = &function.name;
        let replacement = if self.facts.assertion_handlers.contains(name) {
            StubBehaviour::Asserts
        } else if function.never_returns || library::ends_the_program(name) {
            StubBehaviour::Leaves
        } else {
            self.behaviour_of(name, &function.signature)
        };
        if self.premises.undefined.contains(name) {
            return Some((Linkage::Undefined, replacement));
        }
        if self.premises.stub_names.contains(name) {
            let header = function.in_system_header.then(|| library::header_of(name, &function.header).into());
            return Some((Linkage::Redirected(header), replacement));
        }
        if function.in_system_header {
            if let Some(failable) = library::failable(name) {
                return Some((
                    Linkage::Redirected(Some(failable.header.into())),
                    StubBehaviour::Failable(failable.failure),
                ));
            }
            if let Some(header) = library::replaced_header(name) {
                return Some((Linkage::Redirected(Some(header.into())), replacement));
            }
            if self.printing_of(name).is_some() || self.input_of(name).is_some() {
                return Some((Linkage::Redirected(Some("stdio.h".into())), StubBehaviour::Forwards));
            }
        }
        // Firmware often has its own `sleep` or `write`, and then declares it itself.
        if library::replaced_header(name).is_some()
            && !function.in_system_header
            && !self.premises.linked.contains(name)
        {
            return Some((Linkage::Redirected(None), replacement));
        }
        let is_linked_allocator = self.premises.linked.contains(name)
            && self.is_allocator(name, &function.signature)
            && !self.objects.helpers.contains(name);
        if is_linked_allocator {
            return Some((Linkage::Redirected(None), StubBehaviour::Failable("NULL")));
        }
        self.is_overridable(function).then_some((Linkage::Redirected(None), StubBehaviour::Overridable))
    }

    /// Whether a test may make up the result of a function. The macro that redirects it must rename nothing else.
    fn is_overridable(&self, function: &Function) -> bool {
        let Function { name, signature, .. } = function;
        let types = self.types();
        let result = signature.result;
        let is_member =
            || types.records.iter().flat_map(|record| &record.members).any(|member| member.name == *name);
        self.premises.may_fake_linked_code
            && self.premises.linked.contains(name)
            && !function.in_system_header
            && !signature.variadic
            && self.reachable.contains(name.as_str())
            && (types.is_number(result) || types.pointee(result).is_some())
            && types.is_nameable(result)
            && !self.premises.macros.contains_key(name)
            && !types.is_tag(name)
            && !is_member()
    }

    /// How a function of the library prints, unless the unit has it print addresses or places in the source.
    fn printing_of(&self, name: &str) -> Option<Printing> {
        let varies = |argument: &Node| {
            let prints_address =
                literal_of(argument).is_some_and(|text| text.windows(2).any(|pair| pair == b"%p"));
            prints_address || is_place_in_source(self.tree, argument)
        };
        Printing::of(name).filter(|_| !self.call_sites.any_argument(name, varies))
    }

    /// How a function of the library reads standard input, if the unit can have it do so.
    fn input_of(&self, name: &str) -> Option<Input> {
        let names_stdin = self.read.contains(&Holder::Global("stdin".into()));
        Input::of(name).filter(|input| names_stdin || !matches!(input, Input::Stream(_)))
    }

    /// The key under which the call sites have the calls of a stub.
    pub fn callee_key(&self, stub: &Stub) -> String {
        if stub.linkage == Linkage::Callback {
            key_of(self.types(), &stub.signature)
        } else {
            stub.name.clone()
        }
    }

    fn is_allocator(&self, name: &str, signature: &Signature) -> bool {
        let types = self.types();
        names::allocates(name)
            && types.is_void_pointer(signature.result)
            && signature.parameters.last().is_some_and(|&ty| types.is_int(ty))
            && signature.parameters.iter().all(|&ty| types.is_int(ty) || types.is_void_pointer(ty))
    }

    /// What a stub does, as far as its name and its signature say.
    fn behaviour_of(&self, name: &str, signature: &Signature) -> StubBehaviour {
        let types = self.types();
        let takes_block = signature.parameters.last().is_some_and(|&last| types.is_void_pointer(last));
        if self.is_allocator(name, signature) {
            StubBehaviour::Allocates
        } else if names::frees(name) && types.is_void(signature.result) && takes_block {
            StubBehaviour::Frees
        } else {
            StubBehaviour::Scripted
        }
    }

    /// The address of the stub for a function pointer. Pointers with the same name and signature share a stub.
    pub fn callback(&mut self, slot: &Slot) -> Option<u32> {
        if !self.types().is_nameable(slot.ty) {
            return None;
        }
        let signature = self.types().signature(slot.ty)?.clone();
        let type_name = self.types()[slot.ty].name.clone().unwrap_or_default();
        let stem = callback_stem(&slot.name, &type_name);
        let name = self.callback_name(&stem, &signature)?;
        if self.interface.stubs.iter().all(|stub| stub.name != name) {
            let behaviour = self.behaviour_of(&format!("{stem}_{type_name}"), &signature);
            let declared = self.tree.callback_parameters.get(&slot.ty).into_iter().flatten();
            let names = declared.map(String::as_str).chain(std::iter::repeat(""));
            let slots =
                signature.parameters.iter().zip(names).map(|(&ty, name)| Slot::new(name, ty, None)).collect();
            self.add_stub(&name, signature, slots, Linkage::Callback, behaviour);
        }
        Some(self.address(name))
    }

    /// The first of `STEM_callback`, `STEM_callback2` and so on that is free, or is a stub with this signature.
    fn callback_name(&self, stem: &str, signature: &Signature) -> Option<String> {
        let first = format!("{}_callback", if stem.is_empty() { "a" } else { stem });
        let key = key_of(self.types(), signature);
        let is_taken = |name: &String| {
            let clashes = |stub: &Stub| stub.name == *name && key_of(self.types(), &stub.signature) != key;
            self.tree.own_names.contains(name) || self.interface.stubs.iter().any(clashes)
        };
        let numbered = (2..).map(|number| format!("{first}{number}"));
        std::iter::once(first.clone()).chain(numbered).find(|name| !is_taken(name))
    }

    fn add_stub(
        &mut self,
        name: &str,
        signature: Signature,
        mut slots: Vec<Slot>,
        linkage: Linkage,
        behaviour: StubBehaviour,
    ) {
        self.name_parameters(&mut slots);
        let byte = self.byte_type();
        let types = self.types();
        let is_recorded = |&index: &usize| {
            let ty = slots[index].ty;
            let is_text = types.pointee(ty).is_some_and(|item| types.is_char(item) && types[item].is_const);
            behaviour.logs_calls() && (types.is_number(ty) || is_text)
        };
        let stub_result = signature.result;
        let mut stub = Stub {
            name: name.to_string(),
            signature,
            parameter_names: slots.iter().map(|slot| slot.name.clone()).collect(),
            linkage,
            behaviour,
            recorded: (0..slots.len()).filter(is_recorded).collect(),
            outputs: Vec::new(),
            can_leave: behaviour == StubBehaviour::Scripted && self.within_endless_loops.contains(name),
            log: None,
            printing: None,
            input: None,
            sets_errno: matches!(behaviour, StubBehaviour::Scripted | StubBehaviour::Failable(_))
                && !types.is_void(stub_result)
                && self.reachable.contains(library::ERRNO_FUNCTION),
            device: None,
        };
        if behaviour.takes_scripts() {
            stub.outputs = self.outputs_of(&stub, &slots, byte);
        }
        if matches!(stub.linkage, Linkage::Redirected(Some(_)))
            && !self.premises.stub_names.contains(&stub.name)
        {
            stub.printing = self.printing_of(name);
            stub.input = self.input_of(name);
        }
        if behaviour.logs_calls() && stub.input.is_none() {
            stub.log = Some(self.logged_call(&stub, &slots, &self.callee_key(&stub)));
        }
        self.interface.stubs.push(stub);
    }

    /// Gives each parameter of a stub a name that can also be a member of the stub's state.
    fn name_parameters(&self, slots: &mut [Slot]) {
        for index in 0..slots.len() {
            let plain = slots[index].name.trim_start_matches('_').to_string();
            let is_usable = !plain.is_empty()
                && !RESERVED.contains(&plain.as_str())
                && !self.tree.functions.contains_key(&plain)
                && slots[..index].iter().all(|earlier| earlier.name != plain);
            slots[index].name = if is_usable { plain } else { format!("arg{}", index + 1) };
        }
    }
}

/// What a callback's stub is named after: the pointer or, if the pointer's name is too short to say much, its type.
fn callback_stem(pointer_name: &str, type_name: &str) -> String {
    let name = names::identifier(if pointer_name.len() > 2 || type_name.is_empty() {
        pointer_name
    } else {
        type_name
    });
    let suffixes = ["_t", "_cb", "_fn", "_func", "_callback"];
    suffixes.iter().fold(name.as_str(), |stem, suffix| stem.trim_end_matches(suffix)).to_string()
}
