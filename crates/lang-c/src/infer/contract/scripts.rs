//! The operations that script stubs: they give a stub its answers, or say on which call it fails or leaves.

use casewright_model::{
    Content, DomainId, Extent, Field, Fresh, IntDomain, Nullability, OperationId, PointerDomain, Relaxation,
    Shape,
};

use super::builder::{ProgramBuilder, field};
use super::interface::{Form, Lvalue};
use super::slots::Slot;
use crate::infer::stubs::library::ERRNO_FUNCTION;
use crate::infer::stubs::streams::FEED_STDIN;
use crate::infer::stubs::verbs::reads_outside_data;
use crate::infer::stubs::{Linkage, MAX_ANSWERS, MAX_BYTE_ANSWERS, Stub, StubBehaviour, Writing};
use crate::read::facts::Holder;
use crate::read::syntax::{TypeId, TypeKind};

/// The latest call on which a stub can be told to fail or to leave.
const MAX_CALL_NUMBER: i128 = 40;
/// The most polls that a stub lets pass before its answer changes.
const MAX_POLLS: i128 = 100_000;
const MAX_STDIN_BYTES: u32 = 1024;

impl ProgramBuilder<'_> {
    pub fn add_stub_scripts(&mut self) {
        // A script's values can hold callbacks, so the list of stubs may grow meanwhile.
        let mut next = 0;
        while let Some(stub) = self.interface.stubs.get(next).cloned() {
            self.add_scripts_of(&stub);
            next += 1;
        }
        self.add_standard_input();
        self.add_devices();
    }

    /// Adds the set-up that gives the unit a text as its standard input.
    fn add_standard_input(&mut self) {
        let readers = self.interface.stubs.iter().filter(|stub| stub.input.is_some());
        let callers = self.reach.runners(readers.map(|stub| &stub.name));
        if callers.is_empty() {
            return;
        }
        let types = &mut self.interface.types;
        let character = types.add(TypeKind::Int { signed: true, plain_char: true }, Some("char"), 1);
        types.all[character].is_const = true;
        let text = types.pointer_to(character);
        let fresh = Fresh {
            min_len: 0,
            max_len: MAX_STDIN_BYTES,
            content: Content::Text,
            extent: Extent::Terminated,
            ..Fresh::single(self.domain(&Slot::new("text", character, None)))
        };
        let pointer = PointerDomain {
            fresh: Some(fresh),
            nullability: Nullability::NeverNull,
            ..PointerDomain::default()
        };
        let parameters = vec![field("text", self.add_domain(text, None, Shape::Pointer(pointer)))];
        let setup = self.program.operations.len();
        self.add_setup(Form::Call(FEED_STDIN.into()), parameters, Some(Relaxation::OddStub), &callers);
        self.mark_as_outside_data(setup);
    }

    /// The operations that can call a stub.
    pub fn callers(&self, stub: &Stub) -> Vec<OperationId> {
        if stub.linkage == Linkage::Callback {
            return self.reach.indirect_callers.clone();
        }
        // A function that is named in a table is reached through the table.
        let mut runners = self.reach.runners([&stub.name]);
        runners.retain(|&id| self.interface.closures[id][0] != stub.name);
        runners
    }

    fn add_scripts_of(&mut self, stub: &Stub) {
        let callers = self.callers(stub);
        let int = self.int_type();
        if matches!(stub.behaviour, StubBehaviour::Failable(_) | StubBehaviour::Allocates) {
            self.add_call_number(stub, "fails_on_call", int, &callers);
        }
        if stub.can_leave {
            self.add_call_number(stub, "leaves_on_call", int, &callers);
        }
        if stub.sets_errno {
            let slot = Slot::new("answer", int, Some(Holder::Result(ERRNO_FUNCTION.into())));
            let users = self.reach.runners([&ERRNO_FUNCTION.to_string()]);
            let affected: Vec<OperationId> =
                callers.iter().copied().filter(|id| users.contains(id)).collect();
            self.add_answers(stub, "sets_errno", &slot, MAX_ANSWERS, &affected);
        }
        if !stub.behaviour.takes_scripts() {
            return;
        }
        let first_script = self.program.operations.len();
        self.add_answer_scripts(stub, &callers);
        if stub.behaviour == StubBehaviour::Overridable {
            for script in &mut self.program.operations[first_script..] {
                script.relaxation = Some(Relaxation::FakedCall);
            }
        }
    }

    /// Marks the set-ups from the one with this id on as data from outside, which the code has to check.
    pub(super) fn mark_as_outside_data(&mut self, first: OperationId) {
        for setup in &mut self.program.operations[first..] {
            setup.is_outside_data = true;
        }
    }

    /// Adds the set-ups for what a stub returns and writes.
    fn add_answer_scripts(&mut self, stub: &Stub, callers: &[OperationId]) {
        let mut pollers = self.reach.runners(self.call_sites.pollers(&self.callee_key(stub)));
        pollers.retain(|_| stub.behaviour == StubBehaviour::Scripted);
        let is_reader = stub.behaviour == StubBehaviour::Scripted && reads_outside_data(&stub.name);
        if !self.types().is_void(stub.signature.result) {
            let slot = Slot::new("answer", stub.signature.result, Some(Holder::Result(stub.name.clone())));
            let setup = self.program.operations.len();
            self.add_answers(stub, "returns", &slot, MAX_ANSWERS, callers);
            // Beside an output, the result is a status or a count, which follows rules.
            let takes_pointer =
                stub.signature.parameters.iter().any(|&ty| self.types().pointee(ty).is_some());
            if is_reader && !takes_pointer && self.types().is_number(slot.ty) {
                self.mark_as_outside_data(setup);
            }
            self.add_wait(stub, "returns", &pollers);
        }
        for output in stub.outputs.iter().filter(|output| output.writing != Writing::Never) {
            let member = stub.output_member(output);
            let slot = Slot::new("answer", output.item, None);
            let setup = self.program.operations.len();
            self.add_answers(stub, &member, &slot, output.max_answers(), callers);
            if is_reader && self.holds_only_numbers(output.item) {
                self.mark_as_outside_data(setup);
            }
            // A script hides what a test preloads, so new tests get one only where answers have to change with time.
            if output.is_bytes() && self.is_better_preloaded(stub) {
                for &id in callers.iter().filter(|id| !pollers.contains(id)) {
                    self.program.operations[id].related.retain(|&related| related != setup);
                }
            }
            if output.length.is_none() {
                self.add_wait(stub, &member, &pollers);
            }
        }
    }

    /// Adds the set-up that has a script repeat its first answer, for a status that comes after many polls.
    fn add_wait(&mut self, stub: &Stub, member: &str, pollers: &[OperationId]) {
        if pollers.is_empty() || stub.input.is_some() {
            return;
        }
        let int = self.int_type();
        let polls = IntDomain { min: 1, max: MAX_POLLS, ..IntDomain::default() };
        let polls = self.add_domain(int, None, Shape::Int(polls));
        let form = Form::assignment_to(Lvalue::plain(format!("{}.{member}.repeats_first", stub.state())));
        self.add_setup(form, vec![field("polls", polls)], Some(Relaxation::OddStub), pollers);
    }

    /// Adds the set-up that stores the number of a call in a member of the stub's state.
    fn add_call_number(&mut self, stub: &Stub, member: &str, int: TypeId, callers: &[OperationId]) {
        let numbers = IntDomain { min: 1, max: MAX_CALL_NUMBER, choices: Vec::new(), hints: vec![1, 2, 3] };
        let number = self.add_domain(int, None, Shape::Int(numbers));
        let form = Form::assignment_to(Lvalue::plain(format!("{}.{member}", stub.state())));
        self.add_setup(form, vec![field("call", number)], Some(Relaxation::OddStub), callers);
    }

    /// Adds the set-up that stores up to `most` answers in a member of the stub's state.
    fn add_answers(&mut self, stub: &Stub, member: &str, answer: &Slot, most: u32, callers: &[OperationId]) {
        let item = self.answer_domain(stub, answer);
        let parameters = self.script_parameters(item, most);
        let form = Form::Answer(format!("{}.{member}", stub.state()));
        self.add_setup(form, parameters, Some(Relaxation::OddStub), callers);
    }

    /// The parameters of a script: a list of up to `most` values, and its length.
    pub fn script_parameters(&mut self, item: DomainId, most: u32) -> Vec<Field> {
        let fresh = Fresh {
            max_len: most,
            content: if most == MAX_BYTE_ANSWERS { Content::Bytes } else { Content::Items },
            ..Fresh::single(item)
        };
        let list = self.interface.types.pointer_to(self.interface.typed[item].ty);
        let pointer = PointerDomain {
            fresh: Some(fresh),
            nullability: Nullability::NeverNull,
            ..PointerDomain::default()
        };
        let int = self.int_type();
        vec![
            field("answers", self.add_domain(list, None, Shape::Pointer(pointer))),
            field("count", self.add_true_length(int, 0)),
        ]
    }

    /// The domain of one answer of a stub. A stub may answer null for any pointer.
    fn answer_domain(&mut self, stub: &Stub, slot: &Slot) -> DomainId {
        let is_handle = self.types().pointee(slot.ty).is_some_and(|item| self.types()[item].size == 0)
            && stub.returns_placeholder(self.types());
        if is_handle {
            let pointer = PointerDomain {
                nullability: Nullability::Nullable,
                addresses: self.placeholders(),
                ..PointerDomain::default()
            };
            return self.add_domain(slot.ty, None, Shape::Pointer(pointer));
        }
        let domain = self.domain(slot);
        if let Shape::Pointer(pointer) = &mut self.program.domains[domain].shape {
            pointer.nullability = Nullability::Nullable;
        }
        domain
    }
}
