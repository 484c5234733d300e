//! Definitions for what a unit uses and nothing defines. A worker and a written test need the same ones.

use std::collections::BTreeSet;

use crate::infer::stubs::PLACEHOLDER_BYTES;
use crate::read::syntax::TypeKind;
use crate::worker::unit::Unit;

/// Definitions of the variables that nothing defines, and of the missing functions that only linked files call.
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

/// The definition of the memory that stubs hand out as handles.
pub fn placeholder_definition() -> String {
    format!(
        "/* What handles point at, where only a stub knows the real thing. */\n\
         static char stub_placeholder[2][{PLACEHOLDER_BYTES}] __attribute__((aligned(16)));\n"
    )
}
