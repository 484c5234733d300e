//! What a file needs from other files and libraries, and what it offers them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;

use casewright_subject::{Error, Result};
use serde::{Deserialize, Serialize};

use super::syntax::{Kind, Node, Tree};
use super::toolchain::{GNU_LINKER, Toolchain, run};

/// The names by which a file is linked with others.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Symbols {
    /// Those that it needs from others, each with its size if it is a variable.
    pub needed: BTreeMap<String, Option<u32>>,
    pub offered: BTreeSet<String>,
}

pub fn symbols(tree: &Tree) -> Symbols {
    let roots = tree.functions.values().filter(|function| function.is_own || !function.is_static);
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
    Symbols { needed, offered: functions.chain(variables).cloned().collect() }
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
    let declarations: String = names
        .iter()
        .enumerate()
        .map(|(i, name)| format!("extern char s{i} __asm__(\"{name}\");\n"))
        .collect();
    let table: String = (0..names.len()).map(|index| format!("&s{index},")).collect();
    let path = work.join("symbols.c");
    std::fs::write(
        &path,
        format!("{declarations}char *table[] = {{{table}}};\nint main(void) {{ return 0; }}\n"),
    )?;
    let output = run(Command::new(&toolchain.clang)
        .arg(&path)
        .args(libraries)
        .args([GNU_LINKER, "-lm", "-o"])
        .arg(work.join("symbols")))?;
    let missing = output
        .stderr
        .lines()
        .filter_map(|line| line.split_once("undefined reference to `")?.1.strip_suffix('\''));
    let missing: BTreeSet<String> = missing.map(String::from).collect();
    if !output.success() && missing.is_empty() {
        return Err(Error::Input(format!("the libraries cannot be linked:\n{}", output.stderr.trim_end())));
    }
    Ok(missing)
}
