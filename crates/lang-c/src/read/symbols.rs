//! What a file needs from other files and libraries, and what it offers them.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::Path;

use casewright_subject::{Error, Result};
use serde::{Deserialize, Serialize};

use super::names;
use super::syntax::{Function, Kind, Node, Tree, TypeId};
use super::toolchain::Toolchain;
use super::tools::run;

/// The names by which a file is linked with others.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Symbols {
    /// Those that it needs from others, each with its size if it is a variable.
    pub needed: BTreeMap<String, Option<u32>>,
    pub offered: BTreeSet<String>,
    /// The functions of other files that its tests need, to make and free the objects that it takes.
    pub wanted: BTreeSet<String>,
}

/// The declared functions that make and free the records which a file's functions take and do not make themselves,
/// and likewise for the records that those take.
fn wanted_helpers(tree: &Tree) -> BTreeSet<String> {
    let types = &tree.types;
    let record_of = |ty: TypeId| {
        let inner = types.pointee(ty).and_then(|item| types.pointed_record(item));
        types.record(ty).or(types.pointed_record(ty)).or(inner).map(|record| &record.name)
    };
    let taken_by = |function: &Function| {
        Vec::from_iter(function.signature.parameters.iter().copied().filter_map(record_of))
    };
    // The record that a function makes or frees.
    let handled_by = |function: &Function| {
        let taken = taken_by(function);
        let is_named = names::constructs(&function.name) || names::releases(&function.name);
        let returned = record_of(function.signature.result).filter(|record| !taken.contains(record));
        returned.or(taken.first().copied().filter(|_| is_named))
    };
    let public =
        || tree.functions.values().filter(|function| !function.is_static && !function.in_system_header);
    let own = || public().filter(|function| function.body.is_some());
    let made: BTreeSet<&String> =
        own().filter(|function| names::constructs(&function.name)).filter_map(handled_by).collect();
    let mut users: Vec<&Function> = own().collect();
    for _ in 0..2 {
        let taken: BTreeSet<&String> =
            users.iter().flat_map(|user| taken_by(user)).filter(|record| !made.contains(record)).collect();
        let is_helper =
            |function: &&Function| handled_by(function).is_some_and(|record| taken.contains(record));
        users = own().chain(public().filter(|function| function.body.is_none()).filter(is_helper)).collect();
    }
    users.into_iter().filter(|user| user.body.is_none()).map(|helper| helper.name.clone()).collect()
}

pub fn symbols(tree: &Tree) -> Symbols {
    // Without optimisation, gcc also emits a header's unused static function, unless that is inline.
    let is_emitted = |function: &&Function| function.is_own || !function.is_static || !function.is_inline;
    let roots = tree.functions.values().filter(is_emitted);
    let mut pending: Vec<&Node> = roots.filter_map(|function| function.body.as_ref()).collect();
    pending.extend(tree.variables.values().filter_map(|variable| variable.initialiser.as_ref()));
    let mut needed = BTreeMap::new();
    let mut seen = BTreeSet::new();
    while let Some(code) = pending.pop() {
        code.for_each(&mut |node| match &node.kind {
            Kind::Function(name) if !seen.contains(name) => {
                seen.insert(name);
                match tree.functions.get(name).and_then(|f| f.body.as_ref()) {
                    Some(body) => pending.push(body),
                    None if is_builtin(name) || tree.intrinsics.contains(name) => {}
                    None => {
                        needed.insert(name.clone(), None);
                    }
                }
            }
            Kind::Global(name) if tree.variables.get(name).is_some_and(|variable| !variable.is_defined) => {
                needed.insert(name.clone(), Some(tree.types[node.ty].size));
            }
            _ => {}
        });
    }
    let functions = tree
        .functions
        .values()
        .filter(|f| f.body.is_some() && !f.is_static && !f.is_inline_only)
        .map(|f| &f.name);
    let variables = tree.variables.iter().filter(|(_, v)| v.is_defined && !v.is_static).map(|(name, _)| name);
    Symbols { needed, offered: functions.chain(variables).cloned().collect(), wanted: wanted_helpers(tree) }
}

fn is_builtin(name: &str) -> bool {
    ["__builtin_", "__sync_", "__atomic_", "__c11_", "_mm_"].iter().any(|prefix| name.starts_with(prefix))
        || name == "alloca"
}

/// Asks the linker which of these names the system's libraries lack.
pub fn missing_from_libraries(
    toolchain: &Toolchain,
    names: &[&String],
    libraries: &[String],
    work: &Path,
) -> Result<BTreeSet<String>> {
    if names.is_empty() {
        return Ok(BTreeSet::new());
    }
    let required = names.iter().map(|name| format!("--require-defined={name}"));
    // A file of arguments holds any number of names.
    let list = work.join("symbols.arguments");
    std::fs::write(&list, required.collect::<Vec<String>>().join("\n"))?;
    let mut inputs = vec![OsString::from(format!("@{}", list.display())), "--defsym=main=0".into()];
    inputs.extend(libraries.iter().map(OsString::from));
    let output = run(&mut toolchain.linker.command(&inputs, &work.join("symbols")))?;
    let missing = output.stderr.lines().filter_map(|line| {
        let required =
            line.split_once("required symbol `").and_then(|(_, rest)| rest.strip_suffix("' not defined"));
        // One of the user's libraries may need it too.
        required.or_else(|| line.split_once("undefined reference to `")?.1.strip_suffix('\''))
    });
    let missing: BTreeSet<String> = missing.map(String::from).collect();
    if !output.success() && missing.is_empty() {
        return Err(Error::Input(format!("the libraries cannot be linked:\n{}", output.stderr.trim_end())));
    }
    Ok(missing)
}
