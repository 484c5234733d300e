//! A unit's double in a project's own build: the same code for any compiler, with its mutants behind a switch and, if
//! asked for, a second body with probes in each function.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use casewright_subject::{Marks, words_of};

use super::mutation::schemata_with;
use crate::read::syntax::Function;
use crate::worker::instrument::{Plan, probed_bodies};
use crate::worker::unit::Unit;

const RECORDER: &str = include_str!("../../support/recorder.c");
const COVERAGE: &str = include_str!("../../support/coverage.c");
const CRITERIA: &str = include_str!("../../runtime/criteria.c");

/// Files that may include a unit's source.
pub const INCLUDER_EXTENSIONS: [&str; 4] = ["c", "cc", "cpp", "cxx"];

/// Text that is expanded already, kept from the macros that it came from.
fn shielded(unit: &Unit, expanded: &[u8]) -> Vec<u8> {
    let macros: BTreeSet<&str> = words_of(expanded)
        .filter(|word| unit.code.macros.contains_key(*word) && !word.starts_with("__"))
        .collect();
    let hide: String =
        macros.iter().map(|name| format!("\n#pragma push_macro(\"{name}\")\n#undef {name}")).collect();
    let restore: String = macros.iter().map(|name| format!("\n#pragma pop_macro(\"{name}\")")).collect();
    let lines: Vec<&[u8]> =
        expanded.split(|&byte| byte == b'\n').filter(|line| !line.starts_with(b"#")).collect();
    [hide.as_bytes(), b"\n", &lines.join(&b'\n'), restore.as_bytes(), b"\n"].concat()
}

/// The files that take the place of the unit, which is at `path` in a copy of the project.
pub fn double(unit: &Unit, path: &Path, marks: Marks) -> [(PathBuf, Vec<u8>); 2] {
    // As a system header, it raises no warning that the project's flags could make an error.
    let mut head = format!(
        "#pragma GCC system_header\n#define CW_MARKS {}\n{RECORDER}#undef cw_on\n#define cw_on(mutant) cw_switched({}u + (mutant))\n",
        marks.total.max(1),
        marks.first_mutant
    );
    let mut twins = Vec::new();
    if let Some(first) = marks.first_outcome {
        head += &format!("#define CW_SITES {first}\n{COVERAGE}{CRITERIA}{}", unit.instrumented.preamble);
        let is_target = |function: &Function| unit.targets.contains(&function.name);
        let plan = Plan {
            is_target: &is_target,
            criteria: &unit.catalog.criteria,
            redirects: &unit.interface.redirects(),
        };
        let bodies = probed_bodies(&unit.code.tree, &plan);
        twins.extend(bodies.into_iter().map(|(body, probed)| (body, shielded(unit, &probed))));
    }
    let mut name = OsString::from(path.file_name().unwrap_or_default());
    name.push(".casewright");
    let inclusion = format!("#include \"{}\"\n", name.display()).into_bytes();
    [
        (path.to_path_buf(), inclusion),
        (
            path.with_file_name(name),
            [head.as_bytes(), &schemata_with(&unit.code, &unit.mutants, &twins)].concat(),
        ),
    ]
}
