//! The C text that joins the instrumented unit to the worker's runtime.
//!
//! A *thunk* is a function that carries out one operation: it takes the arguments from a frame of bytes that the runtime
//! has filled, and puts the result there.

use std::collections::BTreeSet;

use casewright_model::{Operation, OperationId, Predicate};
use casewright_subject::words_of;

use crate::infer::contract::{Binding, Form, Landing, Lvalue};
use crate::infer::stubs::StubBehaviour;
use crate::infer::stubs::{ANSWER_MACROS, Linkage, device, shared_definitions};
use crate::read::syntax::{TypeId, TypeKind, Variable};
use crate::worker::protocol::FRAME_RESULT;
use crate::worker::undefined::{missing_definitions, placeholder_definition};
use crate::worker::unit::Unit;
use crate::worker::{Frame, Layout};

const PROBES: &str = include_str!("../../runtime/probes.h");

/// What the stubs would take from headers.
const STAND_INS: &str = include_str!("../../support/stand_ins/library.h");

/// What the text of a worker's unit records.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WorkerRecords {
    /// The outcomes of sites, or the infections of mutants.
    Hits,
    Costs,
}

/// The whole source of a worker. `text` is the preprocessed unit, which records so many `sites`.
pub fn worker_source(unit: &Unit, text: &[u8], sites: usize, recording: WorkerRecords) -> Vec<u8> {
    let interface = &unit.interface;
    let mut tail = format!("\n# 1 \"harness\"\n{STAND_INS}{ANSWER_MACROS}");
    tail += &placeholder_definition();
    tail += &missing_definitions(unit);
    tail += &shared_definitions(&interface.stubs);
    // A fault in a linked function is placed at the innermost call within the unit, so the stubs between them lie outside.
    let overridable = interface.stubs.iter().filter(|stub| stub.behaviour == StubBehaviour::Overridable);
    tail.extend(overridable.map(|stub| {
        format!("__attribute__((section(\"cw_forwarding\"))) {};\n", stub.prototype(&interface.types))
    }));
    tail.extend(interface.stubs.iter().map(|stub| stub.definition(&interface.types)));
    tail += &macros_for_settings(unit);
    tail += &unit.declarations;
    if recording != WorkerRecords::Costs {
        tail += "#define cw_begin()\n#define cw_end()\n";
    }
    let layout = Layout::new(&unit.program, interface);
    for (id, (operation, binding)) in unit.program.operations.iter().zip(&interface.bindings).enumerate() {
        let body = Thunk { unit, id, operation, binding, frame: &layout.frames[id] }.body();
        tail += &format!("static void cw_thunk{id}(char *cw_frame)\n{{\n{body}}}\n");
    }
    tail += &runtime_tables(unit, sites);
    [preamble(unit).as_bytes(), text, tail.as_bytes()].concat()
}

/// The declarations and macros that go before the unit.
fn preamble(unit: &Unit) -> String {
    let mut text = format!("{PROBES}#define main cw_unit_main\n");
    for name in &unit.interface.own_builtins {
        text += &format!("#define {name} cw_unit_{name}\n");
    }
    // A worker has one thread, and restores only ordinary variables between tests.
    let is_shared = |variable: &Variable| {
        variable.is_thread_local
            && !variable.is_static
            && (!variable.is_defined || !unit.code.links.is_empty())
    };
    if !unit.code.tree.variables.values().any(is_shared) {
        text += "#define _Thread_local\n#define __thread\n";
    }
    for stub in unit.interface.stubs.iter().filter(|stub| matches!(stub.linkage, Linkage::Redirected(_))) {
        text += &stub.redirection_declaration();
    }
    text
}

/// The tables through which the runtime finds the unit.
fn runtime_tables(unit: &Unit, sites: usize) -> String {
    let interface = &unit.interface;
    let thunks: String = (0..interface.bindings.len()).map(|id| format!("cw_thunk{id},")).collect();
    // The unit's text is preprocessed, so the macros for devices are gone.
    let entry = |address: &String| match interface.device_pointers.get(address) {
        Some(value) => format!("(void *){value:#x}ul,"),
        None => format!("(void *){address},"),
    };
    let addresses: String = interface.addresses.iter().map(entry).collect();
    let pages: String = interface.register_pages.iter().map(|page| format!("{page:#x},")).collect();
    format!(
        "void (*const cw_thunks[])(char *) = {{{thunks}0}};\nvoid *const cw_addresses[] = {{{addresses}0}};\n\
         const unsigned long cw_register_pages[] = {{{pages}0}};\nconst unsigned cw_site_count = {sites};\n"
    )
}

/// The unit's macros that the user's preconditions and set-up calls need.
fn macros_for_settings(unit: &Unit) -> String {
    let statements = unit.interface.bindings.iter().flat_map(|binding| {
        let statement = if let Form::Statement(text) = &binding.form { Some(text) } else { None };
        binding.preconditions.iter().chain(statement).chain(&binding.around)
    });
    let mut pending: Vec<&str> = statements.flat_map(|text| words_of(text.as_bytes())).collect();
    let mut seen = BTreeSet::new();
    let mut text = String::new();
    while let Some(word) = pending.pop() {
        let is_new = seen.insert(word);
        if is_new && let Some(definition) = unit.code.macros.get(word) {
            text += &format!("#undef {word}\n#define {word}{definition}\n");
            pending.extend(words_of(definition.as_bytes()));
        }
    }
    text
}

/// Code from the user's settings, marked so that the compiler's messages blame them and not the harness.
fn from_settings(code: &str) -> String {
    format!("# 1 \"settings\"\n{code}\n# 1 \"harness\"\n")
}

/// The thunk of one operation.
struct Thunk<'a> {
    unit: &'a Unit,
    id: OperationId,
    operation: &'a Operation,
    binding: &'a Binding,
    frame: &'a Frame,
}

impl Thunk<'_> {
    fn body(&self) -> String {
        match &self.binding.form {
            Form::Segment => {
                format!("{}\n{}", self.named_arguments(), from_settings(&self.binding.around[0]))
            }
            Form::Call(function) => self.preconditions() + &self.library_duties() + &self.call(function),
            Form::Assign { lvalues, object } => self.assignments(lvalues, *object),
            Form::Answer(reader) if self.operation.parameters.len() > 2 => {
                device::preloading(reader, &self.argument(2), &self.argument(0), &self.argument(1))
            }
            Form::Answer(answers) => {
                let values = self.argument(0);
                let count = self.argument(1);
                format!(
                    "{answers}.count = {count}; {answers}.next = 0;\n\
                     __builtin_memcpy({answers}.values, {values}, {count} * sizeof *{values});\n"
                )
            }
            Form::Reads(Lvalue { expanded, .. }) => {
                format!(
                    "cw_script_reads(&{expanded}, sizeof({expanded}), {}, {});\n",
                    self.argument(0),
                    self.argument(1)
                )
            }
            Form::Statement(text) => from_settings(&format!("{text};")),
        }
    }

    fn type_of(&self, index: usize) -> TypeId {
        self.unit.interface.typed[self.operation.parameters[index].domain].ty
    }

    /// The lvalue of an argument within the frame.
    fn argument(&self, index: usize) -> String {
        let ty = self.unit.interface.types.declare(self.type_of(index), "");
        format!("(*(__typeof__({ty}) *)(cw_frame + {}))", self.frame.arguments[index].byte_offset())
    }

    /// What the callee gets for an argument, and its type.
    fn passed(&self, index: usize) -> (String, TypeId) {
        let ty = self.type_of(index);
        match self.unit.interface.types.pointee(ty) {
            Some(item) if self.unit.program.is_by_value(self.operation.parameters[index].domain) => {
                (format!("*{}", self.argument(index)), item)
            }
            _ => (self.argument(index), ty),
        }
    }

    /// Declarations that copy each argument into a variable with its parameter's name, for the user's C to refer to.
    fn named_arguments(&self) -> String {
        let mut text = String::new();
        for (index, parameter) in self.operation.parameters.iter().enumerate() {
            if !parameter.name.is_empty() {
                let (argument, ty) = self.passed(index);
                text += &format!("{} = {argument};", self.unit.interface.types.declare(ty, &parameter.name));
            }
        }
        text
    }

    /// The statements that reject a test whose arguments break a precondition.
    fn preconditions(&self) -> String {
        let require = |condition| {
            let check = from_settings(&format!("if (!({condition})) cw_reject();"));
            format!("{{{}\n{check}}}\n", self.named_arguments())
        };
        self.binding.preconditions.iter().map(require).collect()
    }

    /// The statements that the C library asks for before the call.
    fn library_duties(&self) -> String {
        let interface = &self.unit.interface;
        let mut text = String::new();
        if interface.option_parsers.contains(&self.id) {
            text += "optind = 0;\n";
        }
        match interface.landings.get(&self.id) {
            Some(Landing { parameter: Some(index), buffer }) => {
                let owner = self.argument(*index);
                text += &format!("if ({owner}) if (_setjmp((void *){owner}->{buffer})) cw_leave();\n");
            }
            Some(Landing { parameter: None, buffer }) => {
                text += &format!("if (_setjmp({buffer})) cw_leave();\n")
            }
            None => {}
        }
        text
    }

    /// The block that calls a function, stores its result and judges its success.
    fn call(&self, function: &str) -> String {
        let arguments: Vec<String> =
            (0..self.operation.parameters.len()).map(|index| self.passed(index).0).collect();
        let mut call = format!("{function}({});", arguments.join(", "));
        if let Some(ty) = self.binding.result {
            call = format!(
                "{} = {call}\n__builtin_memcpy(cw_frame + {FRAME_RESULT}, &cw_result, sizeof cw_result);",
                self.unit.interface.types.declare(ty, "cw_result")
            );
        }
        // Success is always read from the result.
        let verdict = match self.operation.success.as_ref().map(|success| &success.predicate) {
            Some(Predicate::NotNull) => "if (!cw_result) cw_fail_step();".into(),
            Some(Predicate::Within(range)) => {
                format!("if (cw_result < {} || cw_result > {}) cw_fail_step();", range.start(), range.end())
            }
            None => String::new(),
        };
        let [before, after] = &self.binding.around;
        let variables = if before.is_empty() { String::new() } else { self.named_arguments() };
        format!("{{{variables}{before}\n{call}{verdict}\n{after}}}\n")
    }

    /// The statements that assign the arguments to `lvalues`. If those `are_members`, the first argument is their object.
    fn assignments(&self, lvalues: &[Lvalue], are_members: bool) -> String {
        let owner = if are_members { format!("{}->", self.argument(0)) } else { String::new() };
        let mut text = String::new();
        for (lvalue, index) in lvalues.iter().zip(usize::from(are_members)..) {
            let target = format!("{owner}{}", lvalue.expanded);
            let value = self.argument(index);
            text += &match self.unit.interface.types[self.type_of(index)].kind {
                TypeKind::Array(..) => {
                    format!("__builtin_memcpy((void *){target}, {value}, sizeof {target});\n")
                }
                _ => format!("{target} = {value};\n"),
            };
        }
        text
    }
}
