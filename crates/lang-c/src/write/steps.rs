//! The statements for each step of a test: a call, an assignment, or a script for a stub or a register.

use casewright_model::{Check, Operation, PointerDomain, Reading, Root, Segment, Shape, Step, Target, Value};
use casewright_subject::Statement;

use super::body::{Body, WrittenCall, follow};
use super::expectation::UNREACHED;
use super::literals;
use super::renaming::name_in_suite;
use super::values::ValuePosition;
use crate::infer::contract::{Form, Landing, Lvalue};
use crate::read::names::identifier;
use crate::read::syntax::{TypeId, TypeKind};

/// What a test does with the result of a call.
#[derive(Clone, Copy, PartialEq)]
enum ResultUse {
    Ignored,
    /// One check looks at it, so the call stands within that check.
    Inline,
    /// A variable of this type holds it.
    Kept(TypeId),
}

impl Body<'_> {
    /// The test's lines, each with the index of the check that it makes.
    pub fn write(mut self) -> Vec<Statement> {
        for (position, step) in self.test.steps.iter().enumerate() {
            if position == self.cleanup {
                self.blank_line();
            }
            self.step_id = step.id;
            self.next_buffer = 0;
            self.step(position, step);
        }
        self.lines
    }

    fn step(&mut self, position: usize, step: &Step) {
        let unit = self.unit;
        let operation = &unit.program.operations[step.operation];
        match &unit.interface.bindings[step.operation].form {
            Form::Statement(text) => self.add_line(format!("{text};")),
            // A scenario is written as a table.
            Form::Segment => {}
            Form::Answer(member) => {
                let Some(mut answers) = self.scripted_values(operation, step) else { return };
                if step.arguments.len() > 2 {
                    let line = self.preloading(member, step, &answers);
                    return self.add_line(line);
                }
                // The last answer repeats anyway.
                while matches!(&answers[..], [.., before, last] if before == last) {
                    answers.pop();
                }
                self.add_line(format!("ANSWER({member}, {});", literals::list(&answers)));
            }
            Form::Reads(register) => {
                let Some(values) = self.scripted_values(operation, step) else { return };
                self.add_line(format!("READS({}, {});", register.written, literals::list(&values)));
            }
            Form::Assign { lvalues, object } => self.assign(operation, step, lvalues, *object),
            Form::Call(function) => {
                let arguments =
                    self.siblings(&operation.parameters, &step.arguments, ValuePosition::Expression);
                // The last call before the cleanup is what the test is about, so it is set apart.
                if position + 1 == self.cleanup {
                    self.blank_line();
                }
                let callee = match self.wrapper {
                    Some((wrapped, wrapper)) if wrapped == step.operation => wrapper,
                    _ => name_in_suite(function),
                };
                self.prepare_checks(position);
                self.call(position, step, callee, arguments);
                self.add_checks(position, step);
            }
        }
    }

    /// The values that a step has a stub answer, or a register give, one after the other.
    fn scripted_values(&mut self, operation: &Operation, step: &Step) -> Option<Vec<String>> {
        let shape = self.unit.program.shape(operation.parameters[0].domain);
        let Shape::Pointer(PointerDomain { fresh: Some(fresh), .. }) = shape else { return None };
        self.next_buffer += 1;
        let script = &step.arguments[0];
        let spell = |index: usize| match script {
            Value::Bytes { head, .. } => format!("0x{:02X}", head.get(index).unwrap_or(&0)),
            _ => self.lone_value(fresh.item, script.children().get(index).unwrap_or(&Value::Zero), "answer"),
        };
        Some((0..script.buffer_len().unwrap_or(1) as usize).map(spell).collect())
    }

    /// Assigns a step's arguments to `lvalues`. If those `are_members`, the first argument is their object.
    fn assign(&mut self, operation: &Operation, step: &Step, lvalues: &[Lvalue], are_members: bool) {
        let interface = &self.unit.interface;
        let types = &interface.types;
        let arguments = self.siblings(&operation.parameters, &step.arguments, ValuePosition::Expression);
        for (lvalue, index) in lvalues.iter().zip(usize::from(are_members)..) {
            let target = if are_members {
                follow(&arguments[0], &[Segment::Item(0), Segment::Member(lvalue.written.clone())])
            } else {
                lvalue.written.clone()
            };
            let value = &arguments[index];
            let ty = interface.typed[operation.parameters[index].domain].ty;
            if let TypeKind::Array(..) = types[ty].kind {
                // C cannot assign an array.
                let copy = self.free_name(&format!("new_{target}").replace('.', "_"), "values");
                let initialiser = if value.starts_with('{') { value } else { "{0}" };
                let cast = if types[ty].is_volatile { "(void *)" } else { "" };
                self.add_line(format!("{} = {initialiser};", types.declare(ty, &copy)));
                self.add_line(format!("memcpy({cast}{target}, {copy}, sizeof {target});"));
            } else {
                self.add_line(format!("{target} = {value};"));
            }
        }
    }

    /// Makes a call as often as its step repeats. Only the result of the last turn is looked at.
    fn call(&mut self, position: usize, step: &Step, callee: &str, arguments: Vec<String>) {
        let program = &self.unit.program;
        let mut passed = arguments.clone();
        for (argument, parameter) in passed.iter_mut().zip(&program.operations[step.operation].parameters) {
            if program.is_by_value(parameter.domain) {
                *argument = argument.strip_prefix('&').map_or_else(|| format!("*{argument}"), String::from);
            }
        }
        let function = self.unit.code.tree.functions.get(&program.operations[step.operation].name);
        for (argument, &ty) in
            passed.iter_mut().zip(function.iter().flat_map(|own| &own.signature.parameters))
        {
            if self.unit.interface.types.item_of_variable_rows(ty).is_some() {
                *argument = format!("(void *){argument}");
            }
        }
        let mut call = format!("{callee}({})", literals::list(&passed));
        if self.unit.interface.option_parsers.contains(&step.operation) {
            // With zero, getopt also forgets how far it had come within a word.
            if step.repeat > 1 {
                call = format!("(optind = 0, {call})");
            } else {
                self.add_line("optind = 0;".into());
            }
        }
        let result_use = self.result_use(position, step);
        let never_returns = !self.checks_of(position, Root::Exit).is_empty();

        let plain_turns = step.repeat - u32::from(result_use != ResultUse::Ignored);
        let mut statement = format!("{call};");
        if plain_turns > 1 {
            let counter = self.free_name("i", "");
            self.add_line(format!("int {counter};"));
            statement =
                format!("for ({counter} = 0; {counter} < {plain_turns}; {counter}++)\n    {statement}");
        }
        if never_returns {
            let inner = statement.replace('\n', "\n    ");
            let landing = self.landing(step, &arguments);
            self.add_line(format!("if (setjmp({landing}) == 0) {{\n    {inner}\n    {UNREACHED}\n}}"));
        } else if plain_turns > 0 {
            self.add_line(statement);
        }

        let result = match result_use {
            ResultUse::Inline => Some(call),
            ResultUse::Kept(ty) if !never_returns => {
                let name = self.result_name(position, step, ty);
                self.add_line(format!("{} = {call};", self.unit.interface.types.declare(ty, &name)));
                Some(name)
            }
            ResultUse::Kept(_) | ResultUse::Ignored => None,
        };
        self.calls.insert(step.id, WrittenCall { arguments, result });
    }

    /// The `jmp_buf` through which a call that never returns comes back: the unit's own, or else that of the stubs.
    fn landing(&self, step: &Step, arguments: &[String]) -> String {
        match self.unit.interface.landings.get(&step.operation) {
            Some(Landing { parameter: None, buffer }) => buffer.clone(),
            Some(Landing { parameter: Some(index), buffer }) if step.arguments[*index] != Value::Zero => {
                follow(&arguments[*index], &[Segment::Item(0), Segment::Member(buffer.clone())])
            }
            _ => "way_out".into(),
        }
    }

    /// The checks of the step at `position` that start from `root`.
    fn checks_of(&self, position: usize, root: Root) -> Vec<&Check> {
        let observables = &self.unit.program.operations[self.test.steps[position].operation].observables;
        let own = self.checks.iter().filter(|check| check.position == position);
        own.filter(|check| observables[check.observable].path.root == root).collect()
    }

    /// Whether a later step takes the result of this one, or a check compares a pointer with it.
    fn is_result_referred_to(&self, position: usize, step: &Step) -> bool {
        let products = &self.unit.program.operations[step.operation].products;
        let as_expected = Reading::Pointer(Target::ResultOf(step.id));
        let mut is_referred_to = self.checks.iter().any(|check| check.expected == as_expected);
        for later in &self.test.steps[position + 1..] {
            later.for_each_reference(|reference| {
                is_referred_to |=
                    reference.step == step.id && products[usize::from(reference.product)].parameter.is_none();
            });
        }
        is_referred_to
    }

    fn result_use(&self, position: usize, step: &Step) -> ResultUse {
        let observables = &self.unit.program.operations[step.operation].observables;
        let is_referred_to = self.is_result_referred_to(position, step);
        match self.checks_of(position, Root::Result)[..] {
            [] if !is_referred_to => ResultUse::Ignored,
            [only] if !is_referred_to && observables[only.observable].path.segments.is_empty() => {
                ResultUse::Inline
            }
            _ => self.unit.interface.bindings[step.operation]
                .result
                .map_or(ResultUse::Ignored, ResultUse::Kept),
        }
    }

    /// Takes a name for the variable that holds a result. An object is named as the next call names it, or else, in a
    /// longer test, after its type.
    fn result_name(&mut self, position: usize, step: &Step, ty: TypeId) -> String {
        let types = &self.unit.interface.types;
        let mut name = self.parameter_taking(step.id);
        if name.is_none()
            && self.test.steps.len() > 2
            && self.is_result_referred_to(position, step)
            && let Some(item) = types.pointee(ty)
            && types.record(item).is_some()
            && let Some(type_name) = &types[item].name
        {
            name = Some(identifier(type_name.trim_start_matches("struct ").trim_end_matches("_t")));
        }
        self.free_name(&name.unwrap_or_default(), "result")
    }

    /// The name of the first parameter that gets an object of this step, other than to free it.
    fn parameter_taking(&self, step_id: u8) -> Option<String> {
        for step in &self.test.steps {
            let operation = &self.unit.program.operations[step.operation];
            if operation.releases.is_some() || operation.name.is_empty() {
                continue;
            }
            for (parameter, argument) in operation.parameters.iter().zip(&step.arguments) {
                if matches!(argument, Value::Object(reference) if reference.step == step_id) {
                    return Some(parameter.name.clone());
                }
            }
        }
        None
    }
}
