//! The C text that joins the instrumented unit to the worker's runtime.

use std::collections::BTreeSet;

use casewright_model::{Operation, Predicate};
use casewright_subject::words_of;

use crate::infer::contract::{Binding, Form, Lvalue};
use crate::infer::stubs::{ANSWER_MACROS, Linkage, PLACEHOLDER_BYTES};
use crate::read::syntax::{TypeKind, Variable};
use crate::worker::protocol::FRAME_RESULT;
use crate::worker::unit::Unit;
use crate::worker::{Frame, Layout};

const PROBES: &str = include_str!("../../runtime/probes.h");

/// The text is preprocessed already, so what the stubs take from headers has to come from here.
const STAND_INS: &str = "\
#define NULL ((void *)0)
#define EOF (-1)
#define size_t __typeof__(sizeof 0)
#define malloc(size) __builtin_malloc(size)
#define calloc(count, size) __builtin_calloc(count, size)
#define realloc(block, size) __builtin_realloc(block, size)
#define free(block) __builtin_free(block)
#define temporary_stream_of cw_open_stream
#define LEAVE() cw_leave()
#define ASSERTION_FAILED() cw_reject()
";

/// The whole source of a worker. `text` is the preprocessed unit with probes for so many sites, or with counters.
pub fn worker_source(unit: &Unit, text: &[u8], sites: usize, counts: bool) -> Vec<u8> {
    let interface = &unit.interface;
    let mut head = format!("{PROBES}#define main cw_unit_main\n");
    // A worker has one thread, and restores only ordinary variables between tests.
    let is_shared = |variable: &Variable| {
        variable.is_thread_local
            && !variable.is_static
            && (!variable.is_defined || !unit.code.links.is_empty())
    };
    if !unit.code.tree.variables.values().any(is_shared) {
        head += "#define _Thread_local\n#define __thread\n";
    }
    for stub in interface.stubs.iter().filter(|stub| matches!(stub.linkage, Linkage::Redirected(_))) {
        head += &format!("void cw_redirected_{}(void) __asm__(\"{}\");\n", stub.name, stub.function());
    }
    let mut tail = format!(
        "\n# 1 \"harness\"\n{STAND_INS}{ANSWER_MACROS}{}{}",
        placeholder_definition(),
        missing_definitions(unit,)
    );
    tail.extend(interface.stubs.iter().map(|stub| stub.definition(&interface.types)));
    tail += &macros_for_settings(unit);
    tail += &unit.declarations;
    if !counts {
        tail += "#define cw_begin()\n#define cw_end()\n";
    }
    let layout = Layout::new(&unit.program, interface);
    for (id, (operation, binding)) in unit.program.operations.iter().zip(&interface.bindings).enumerate() {
        tail += &format!(
            "static void cw_thunk{id}(char *cw_frame)\n{{\n{}}}\n",
            thunk_body(unit, operation, binding, &layout.frames[id])
        );
    }
    let thunks: String = (0..interface.bindings.len()).map(|id| format!("cw_thunk{id},")).collect();
    let addresses: String = interface.addresses.iter().map(|address| format!("(void *){address},")).collect();
    let pages: String = interface.register_pages.iter().map(|page| format!("{page:#x},")).collect();
    tail += &format!(
        "void (*const cw_thunks[])(char *) = {{{thunks}0}};\nvoid *const cw_addresses[] = {{{addresses}0}};\n\
         const unsigned long cw_register_pages[] = {{{pages}0}};\nconst unsigned cw_site_count = {sites};\n"
    );
    [head.as_bytes(), text, tail.as_bytes()].concat()
}

/// Variables that nothing defines, and functions that only linked files know.
pub fn missing_definitions(unit: &Unit) -> String {
    let types = &unit.interface.types;
    let stubbed: BTreeSet<&String> = unit.interface.stubs.iter().map(|stub| &stub.name).collect();
    let define = |(name, size): (&String, &Option<u32>)| match (unit.code.tree.variables.get(name), size) {
        _ if stubbed.contains(name) => String::new(),
        (Some(variable), _) => {
            let storage = if variable.is_thread_local { "__thread " } else { "" };
            match types[variable.ty].kind {
                TypeKind::Array(item, None) => {
                    format!("{storage}{};\n", types.declare_qualified(item, &format!("{name}[256]")))
                }
                _ if types[variable.ty].size == 0 => format!(
                    "char storage_of_{name}[1024] __asm__(\"{name}\") __attribute__((aligned(16)));\n"
                ),
                _ => format!("{storage}__typeof__({name}) {name};\n"),
            }
        }
        (None, Some(size)) => {
            format!("char {name}[{}] __attribute__((aligned(16)));\n", (*size).max(1024))
        }
        (None, None) => format!(
            "long missing_{name}(void) __asm__(\"{name}\");\nlong missing_{name}(void) {{ return 0; }}\n"
        ),
    };
    let made_external =
        unit.code.inline_only.iter().map(|name| format!("extern __typeof__({name}) {name};\n"));
    unit.code.undefined.iter().map(define).chain(made_external).collect()
}

/// The unit's macros that the user's preconditions and set-up calls need.
fn macros_for_settings(unit: &Unit) -> String {
    let statements = unit.interface.bindings.iter().flat_map(|binding| {
        let statement = if let Form::Statement(text) = &binding.form { Some(text) } else { None };
        binding.preconditions.iter().chain(statement).chain(&binding.around)
    });
    let mut pending: Vec<&str> = statements.flat_map(|text| words_of(text.as_bytes())).collect();
    let (mut seen, mut text) = (BTreeSet::new(), String::new());
    while let Some(word) = pending.pop() {
        if let Some(definition) = unit.code.macros.get(word).filter(|_| seen.insert(word)) {
            text += &format!("#undef {word}\n#define {word}{definition}\n");
            pending.extend(words_of(definition.as_bytes()));
        }
    }
    text
}

fn thunk_body(unit: &Unit, operation: &Operation, binding: &Binding, frame: &Frame) -> String {
    let types = &unit.interface.types;
    let type_of = |index: usize| unit.interface.typed[operation.parameters[index].domain].ty;
    let argument = |index: usize| {
        format!(
            "(*(__typeof__({}) *)(cw_frame + {}))",
            types.declare(type_of(index), ""),
            frame.arguments[index].byte_offset()
        )
    };
    let named = operation.parameters.iter().enumerate().filter(|(_, parameter)| !parameter.name.is_empty());
    let copies: String = named
        .map(|(i, parameter)| format!("{} = {};", types.declare(type_of(i), &parameter.name), argument(i)))
        .collect();
    let [before, after] = &binding.around;
    match &binding.form {
        Form::Segment => format!("{copies}\n# 1 \"settings\"\n{before}\n# 1 \"harness\"\n"),
        Form::Call(name) => {
            let require = |condition| {
                format!(
                    "{{{copies}\n# 1 \"settings\"\nif (!({condition})) cw_reject();\n# 1 \"harness\"\n}}\n"
                )
            };
            let body: String = binding.preconditions.iter().map(require).collect();
            let call = format!(
                "{name}({})",
                (0..operation.parameters.len()).map(argument).collect::<Vec<_>>().join(", ")
            );
            let call = match binding.result {
                Some(ty) => format!(
                    "{} = {call};\n__builtin_memcpy(cw_frame + {FRAME_RESULT}, &cw_result, sizeof cw_result);",
                    types.declare(ty, "cw_result")
                ),
                None => format!("{call};"),
            };
            // Success is always read from the result.
            let verdict = match operation.success.as_ref().map(|success| &success.predicate) {
                Some(Predicate::NotNull) => "if (!cw_result) cw_fail_step();".into(),
                Some(Predicate::Within(range)) => {
                    format!(
                        "if (cw_result < {} || cw_result > {}) cw_fail_step();",
                        range.start(),
                        range.end()
                    )
                }
                None => String::new(),
            };
            format!(
                "{body}{{{}{before}\n{call}{verdict}\n{after}}}\n",
                if before.is_empty() { "" } else { &copies }
            )
        }
        Form::Assign { lvalues, object } => (lvalues.iter().zip(usize::from(*object)..))
            .map(|(lvalue, index)| {
                let target = if *object {
                    format!("{}->{}", argument(0), lvalue.expanded)
                } else {
                    lvalue.expanded.clone()
                };
                match types[type_of(index)].kind {
                    TypeKind::Array(..) => {
                        format!("__builtin_memcpy((void *){target}, {}, sizeof {target});\n", argument(index))
                    }
                    _ => format!("{target} = {};\n", argument(index)),
                }
            })
            .collect(),
        Form::Answer(answers) => format!(
            "{answers}.count = {1}; {answers}.next = 0;\n__builtin_memcpy({answers}.values, {0}, {1} * sizeof *{0});\n",
            argument(0),
            argument(1)
        ),
        Form::Reads(Lvalue { expanded, .. }) => {
            format!("cw_script_reads(&{expanded}, sizeof({expanded}), {}, {});\n", argument(0), argument(1))
        }
        Form::Statement(text) => format!("# 1 \"settings\"\n{text};\n# 1 \"harness\"\n"),
    }
}

pub fn placeholder_definition() -> String {
    format!(
        "/* What handles point at, where only a stub knows the real thing. */\nstatic char stub_placeholder[2][{PLACEHOLDER_BYTES}] __attribute__((aligned(16)));\n"
    )
}
