//! What surrounds the tests in a file: includes, checks and stubs.

use std::collections::BTreeSet;

use casewright_subject::words_of;

use super::{Framework, Writer};
use crate::infer::stubs::{ANSWER_MACROS, Behaviour, Linkage, Stub, Writing};
use crate::read::Linked;
use crate::worker::thunks::{missing_definitions, placeholder_definition};

const PIECES: &str = include_str!("../../support/pieces.c");

/// Each header, with the names that call for it.
const NEEDS: [(&str, &str); 11] = [
    ("math.h", "NAN INFINITY isnan isinf isfinite fabs fabsf fmin fmax sqrt cos llround"),
    ("setjmp.h", "jmp_buf"),
    ("signal.h", "sigaction"),
    ("stdint.h", "INT32_MIN INT32_MAX UINT32_MAX INT64_MIN INT64_MAX UINT64_MAX"),
    ("stdio.h", "printf puts fflush"),
    ("stdlib.h", "exit abort malloc calloc realloc free abs labs"),
    ("string.h", "memcpy memset memcmp strcmp strlen"),
    ("sys/syscall.h", "SYS_mmap"),
    ("sys/time.h", "setitimer"),
    ("sys/wait.h", "waitpid"),
    ("unistd.h", "alarm fork"),
];
pub const HEADERS: [&str; 10] = [
    "math.h",
    "setjmp.h",
    "signal.h",
    "stdint.h",
    "stdio.h",
    "stdlib.h",
    "string.h",
    "sys/time.h",
    "sys/wait.h",
    "unistd.h",
];

const FEATURE_MACROS: [&str; 8] = [
    "_GNU_SOURCE",
    "_DEFAULT_SOURCE",
    "_BSD_SOURCE",
    "_POSIX_C_SOURCE",
    "_XOPEN_SOURCE",
    "_FILE_OFFSET_BITS",
    "_LARGEFILE64_SOURCE",
    "_LARGEFILE_SOURCE",
];

/// What runs the tests needs the library's, whatever the unit means by these names.
const RUNNER_CALLS: [&str; 5] = ["alarm", "exit", "fork", "setitimer", "waitpid"];
const EXIT_CALLS: [&str; 2] = ["on_exit", "_exit"];

/// A name, and the one that the unit sees in its place.
type Renaming<'a> = (&'a str, String);

fn defined(renamings: &[Renaming]) -> String {
    renamings.iter().map(|(name, other)| format!("#define {name} {other}\n")).collect()
}

fn undefined(renamings: &[Renaming]) -> String {
    renamings.iter().map(|(name, _)| format!("#undef {name}\n")).collect()
}

/// A suite has a `main` of its own.
pub fn name_in_suite(function: &str) -> &str {
    if function == "main" { "unit_main" } else { function }
}

fn uses(text: &str, names: &str) -> bool {
    words_of(text.as_bytes()).any(|word| names.split(' ').any(|name| name == word))
}

/// Whether a suite may define this macro itself, and so take it from the unit.
pub fn is_suite_macro(name: &str) -> bool {
    let definitions = [PIECES, ANSWER_MACROS].into_iter().flat_map(str::lines);
    definitions
        .filter(|line| line.starts_with("#define "))
        .any(|line| words_of(line.as_bytes()).nth(1) == Some(name))
}

/// The pieces that `text` needs, and those that they need. `checks` is the framework whose checks the tests use.
fn pieces_for(text: &str, framework: Framework, checks: Framework) -> String {
    let owner = if checks == Framework::Gtest { Framework::Plain } else { checks };
    let mut used: BTreeSet<&str> = words_of(text.as_bytes()).collect();
    let mut chosen = Vec::new();
    for piece in PIECES.split("\n//: ").skip(1).collect::<Vec<_>>().into_iter().rev() {
        let (head, code) = piece.split_once('\n').unwrap_or_default();
        let mut words = head.split(' ');
        if words.next().is_some_and(|name| name == "any" || name == owner.as_str())
            && words.any(|name| used.contains(name))
        {
            let counts = matches!(framework, Framework::Plain | Framework::Gtest);
            used.extend(words_of(code.as_bytes()).filter(|word| counts || *word != "failed_checks"));
            chosen.push(format!("\n{}", code.replace(Framework::Plain.failure(), framework.failure())));
        }
    }
    chosen.into_iter().rev().collect()
}

impl Writer<'_> {
    /// The text before the tests and the text after them.
    pub(super) fn surroundings(
        &self,
        unit_path: &str,
        bodies: &str,
        names: &[&str],
        framework: Framework,
        stubs_always_write: bool,
    ) -> (String, String) {
        let unit = self.unit;
        let types = &unit.interface.types;
        let mentioned: BTreeSet<&str> = words_of(bodies.as_bytes()).collect();
        let is_needed = |stub: &&Stub| match (&stub.linkage, stub.behaviour) {
            (Linkage::Callback, _) | (_, Behaviour::Failable(_)) => {
                mentioned.contains(stub.name.as_str()) && stub.linkage == Linkage::Callback
                    || mentioned.contains(stub.state().as_str())
            }
            _ => true,
        };
        let mut stubs: Vec<Stub> = unit.interface.stubs.iter().filter(is_needed).cloned().collect();
        for stub in &mut stubs {
            let mut outputs = std::mem::take(&mut stub.outputs);
            if stubs_always_write {
                outputs.iter_mut().for_each(|output| output.writing = Writing::Always);
            }
            let is_scripted =
                |output| bodies.contains(&format!("{}.{}", stub.state(), stub.output_member(output)));
            stub.outputs = outputs
                .iter()
                .filter(|&output| output.writing == Writing::Always || is_scripted(output))
                .cloned()
                .collect();
        }
        let mut definitions = missing_definitions(unit);
        for stub in &stubs {
            if matches!((&stub.linkage, stub.behaviour), (Linkage::Redirected(None), Behaviour::Failable(_)))
            {
                definitions += &format!("\n{};\n", stub.prototype_named(types, &stub.name));
            }
            definitions += &format!("\n{}", stub.definition(types));
        }
        let has_placeholder =
            uses(&definitions, "stub_placeholder") || mentioned.contains("stub_placeholder");
        let stub_text = [
            if stubs.iter().any(|stub| stub.has_answers(types)) {
                format!("\n{ANSWER_MACROS}")
            } else {
                String::new()
            },
            if has_placeholder { format!("\n{}", placeholder_definition()) } else { String::new() },
            if definitions.starts_with('\n') || definitions.is_empty() {
                definitions
            } else {
                format!("\n{definitions}")
            },
        ]
        .concat();

        let mut resets: Vec<String> =
            stubs.iter().map(|stub| format!("memset(&{0}, 0, sizeof {0});", stub.state())).collect();
        resets
            .extend(has_placeholder.then(|| "memset(stub_placeholder, 0, sizeof stub_placeholder);".into()));
        let runner = self.runner(names, framework, resets);
        let pieces =
            pieces_for(&[bodies, &stub_text, &runner].concat(), framework, self.checks_for(framework));
        let (pieces, runner) = (self.with_own_names(&pieces), self.with_own_names(&runner));
        let shield = self.shield(framework, &[pieces.as_str(), &runner].concat());
        let everything = [bodies, &stub_text, &runner, &pieces].concat();

        // Under a strict -std, signal.h would lack sigaction.
        let features = if mentioned.contains("READS") {
            "#ifndef _DEFAULT_SOURCE\n#define _DEFAULT_SOURCE\n#endif\n"
        } else {
            ""
        };
        let taken =
            self.runner_calls().into_iter().filter(|name| self.clashing.iter().any(|own| own == name));
        let taken = taken.chain(self.names_to_give_up(framework));
        let taken: Vec<Renaming> = taken.map(|name| (name, format!("unit_{name}"))).collect();
        let (tagged, others): (Vec<&Stub>, Vec<&Stub>) =
            stubs.iter().partition(|stub| stub.renames_a_tag(types));
        let tags: Vec<Renaming> = tagged.iter().map(|stub| (stub.name.as_str(), stub.function())).collect();
        let (inclusion, members) = self.unit_inclusion(unit_path, &others, &taken);
        let mut before = features.to_string();
        if !tags.is_empty() {
            before += "/* These calls go to the stubs below. The types of the same names are renamed with them. */\n";
            before += &(defined(&tags) + "\n");
        }
        before += &inclusion;
        before += &shield.before_headers;
        before += &self.includes(&everything, framework);
        before += &shield.after_headers;
        let macros = [pieces.as_str(), &stub_text]
            .into_iter()
            .flat_map(str::lines)
            .filter_map(|line| line.strip_prefix("#define ")?.split(['(', ' ']).next());
        before.extend(
            macros.filter(|name| unit.code.macros.contains_key(*name)).map(|name| format!("#undef {name}\n")),
        );
        before += &pieces;
        before += &shield.before_tests;
        before += &defined(&taken);
        if !stub_text.is_empty() {
            before += &format!("\n/* Stubs */\n{stub_text}");
        }
        before += &defined(&members);
        (before, undefined(&[tags, taken, members].concat()) + &shield.before_runner + &runner)
    }

    fn runner_calls(&self) -> Vec<&'static str> {
        [&RUNNER_CALLS[..], if self.unit.code.side_effects.has_exit_handlers { &EXIT_CALLS } else { &[] }]
            .concat()
    }

    /// Tells Ceedling which other sources to link. Older releases of Unity lack its macro.
    fn source_directives(&self) -> String {
        let directive = |linked: &Linked| {
            format!("TEST_SOURCE_FILE(\"{}\")\n", linked.file.path.file_name().unwrap_or_default().display())
        };
        match self.unit.code.links.iter().map(directive).collect::<String>() {
            directives if directives.is_empty() => directives,
            directives => format!("#ifdef TEST_SOURCE_FILE\n{directives}#endif\n"),
        }
    }

    /// Renames the helpers whose names the unit has taken.
    fn with_own_names(&self, text: &str) -> String {
        let helpers = "failed_checks check_true check_int check_uint check_near is_near check_string check_bytes check_pointer child_passed run_test all_tests \
            print_quoted limit_time clear_environment skip_exit_handlers leave_at_once prepare_test test_process";
        let taken = helpers.split(' ').filter(|name| {
            self.unit.code.tree.own_names.contains(*name) || self.unit.code.macros.contains_key(*name)
        });
        taken.fold(text.to_string(), |text, name| {
            let is_separator = |c: char| !c.is_alphanumeric() && c != '_';
            let renamed = |piece: &str| match piece.trim_end_matches(is_separator) == name {
                true => piece.replacen(name, &format!("{name}_of_suite"), 1),
                false => piece.to_string(),
            };
            text.split_inclusive(is_separator).map(renamed).collect()
        })
    }

    /// Also gives the renamings that met a member or a tag of the same name, which tests have to go on calling so.
    fn unit_inclusion<'a>(
        &self,
        path: &str,
        stubs: &[&'a Stub],
        taken: &[Renaming],
    ) -> (String, Vec<Renaming<'a>>) {
        let unit = self.unit;
        let types = &unit.interface.types;
        let redirected: Vec<_> = stubs
            .iter()
            .filter_map(|stub| {
                if let Linkage::Redirected(header) = &stub.linkage { Some((stub, header)) } else { None }
            })
            .collect();
        let headers: BTreeSet<&String> =
            redirected.iter().filter_map(|(_, header)| header.as_ref()).collect();
        let mut text = String::new();
        if !headers.is_empty() || unit.code.prelude.contains("#include") {
            // They count only before the first system header, which is now here and not in the unit.
            let written = String::from_utf8_lossy(&unit.code.tree.source);
            let is_asked_for = |name: &str| {
                uses(&written, name)
                    || matches!(name, "_GNU_SOURCE" | "_FILE_OFFSET_BITS")
                    || (name == "_XOPEN_SOURCE" && !unit.code.macros.contains_key("_GNU_SOURCE"))
            };
            for (name, value) in FEATURE_MACROS
                .iter()
                .filter_map(|name| Some((name, unit.code.macros.get(*name).filter(|_| is_asked_for(name))?)))
            {
                text += &format!("#ifndef {name}\n#define {name}{}\n#endif\n", value.trim_end());
            }
        }
        text.extend(headers.iter().map(|header| format!("#include <{header}>\n")));
        text += &unit.code.prelude;
        let mut renamed: Vec<Renaming> = Vec::new();
        if !redirected.is_empty() {
            text += "\n/* Within the unit, these calls go to the stubs below. */\n";
        }
        for (stub, header) in redirected {
            if header.is_some() {
                text += &format!("{};\n", stub.prototype(types));
            }
            renamed.push((&stub.name, stub.function()));
        }
        if unit.code.tree.functions.get("main").is_some_and(|main| main.body.is_some()) {
            renamed.push(("main", name_in_suite("main").into()));
        }
        for (name, other) in &renamed {
            if unit.code.macros.contains_key(*name) {
                text += &format!("#undef {name}\n");
            }
            text += &format!("#define {name} {other}\n");
        }
        text +=
            &format!("{}#include \"{path}\"\n{}{}", defined(taken), undefined(taken), undefined(&renamed));
        let is_member = |name: &str| {
            types.records.iter().any(|record| {
                !record.in_system_header && record.members.iter().any(|member| member.name == name)
            })
        };
        text.extend(self.shadowing.iter().map(|name| format!("#undef {name}\n")));
        if unit.code.prelude.contains("target_assembly") {
            text += "#undef __asm__\n#undef __asm\n";
        }
        renamed.retain(|(name, _)| is_member(name) || types.is_tag(name));
        (text, renamed)
    }

    fn includes(&self, text: &str, framework: Framework) -> String {
        let needed = NEEDS
            .iter()
            .filter(|(_, names)| uses(text, names))
            .map(|(header, _)| format!("#include <{header}>\n"));
        let mut includes: String = needed.collect();
        includes += match framework {
            Framework::Plain | Framework::Gtest => "",
            Framework::Unity => "#include \"unity.h\"\n",
            Framework::Cmocka => {
                "\n#include <setjmp.h>\n#include <stdarg.h>\n#include <stddef.h>\n#include <stdint.h>\n#include <cmocka.h>\n"
            }
        };
        if framework == Framework::Unity {
            includes += &self.source_directives();
        }
        if uses(text, "SYS_mmap") {
            includes += "long syscall(long number, ...);\n";
        }
        let hidden = self.clashing.iter().filter(|name| !self.runner_calls().contains(&name.as_str()));
        let hidden: Vec<Renaming> = hidden.map(|name| (name.as_str(), format!("library_{name}"))).collect();
        if hidden.is_empty() {
            return format!("\n{includes}");
        }
        let (hide, show) = (defined(&hidden), undefined(&hidden));
        format!("\n/* The unit has its own meaning for these names. */\n{hide}{includes}{show}")
    }
}
