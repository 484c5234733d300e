//! Names that a suite changes with `#define`, so that the unit, the library and the suite's own code can share a file.

/// A name, and the name that code sees in its place.
#[derive(Clone)]
pub struct Alias<'a> {
    pub name: &'a str,
    pub replacement: String,
}

/// The lines that bring these aliases into force.
pub fn defined(aliases: &[Alias]) -> String {
    aliases.iter().map(|Alias { name, replacement }| format!("#define {name} {replacement}\n")).collect()
}

/// The lines that end these aliases.
pub fn undefined(aliases: &[Alias]) -> String {
    aliases.iter().map(|alias| format!("#undef {}\n", alias.name)).collect()
}

/// The name by which a test calls one of the unit's functions. It differs for `main`, as a suite has its own.
pub fn name_in_suite(function: &str) -> &str {
    if function == "main" { "unit_main" } else { function }
}
