//! The order of all that surrounds the tests in a file: the unit, headers, helpers, stubs and the runner.

use super::Writer;
use super::framework::Framework;
use super::literals::uses;
use super::pieces::pieces_for;
use super::renaming::{Alias, defined, undefined};
use super::stubs::FileStubs;
use crate::infer::stubs::Stub;

/// The standard headers whose names a unit may clash with in a test file.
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

/// The code around the tests of one file.
pub struct SupportCode {
    pub before_tests: String,
    pub after_tests: String,
}

impl Writer<'_> {
    /// The code around the tests of these `names`, whose statements and helpers are `test_code`.
    pub(super) fn support(
        &self,
        unit_path: &str,
        test_code: &str,
        names: &[&str],
        framework: Framework,
        stubs_always_write: bool,
    ) -> SupportCode {
        let FileStubs { stubs, text: stub_text, resets } = FileStubs::new(
            self.unit,
            test_code,
            stubs_always_write,
            &self.with_free_helper_names(framework.failure().into()),
        );
        let runner = self.runner(names, framework, resets);
        let pieces =
            pieces_for(&[test_code, &stub_text, &runner].concat(), framework, self.checks_for(framework));
        let pieces = self.with_free_helper_names(self.portable(pieces, names, framework));
        let runner = self.with_free_helper_names(runner);
        let guards = self.name_guards(framework, &[pieces.as_str(), &runner].concat());

        let given_up = self.given_up_names(framework);
        let (tag_stubs, other_stubs): (Vec<&Stub>, Vec<&Stub>) =
            stubs.iter().partition(|stub| stub.renames_a_tag(&self.unit.interface.types));
        let tag_aliases: Vec<Alias> =
            tag_stubs.iter().map(|stub| Alias { name: &stub.name, replacement: stub.function() }).collect();
        let builtins = self.unit.interface.own_builtins.iter();
        let builtins: Vec<Alias> =
            builtins.map(|name| Alias { name, replacement: format!("own_{name}") }).collect();
        let inclusion =
            self.unit_inclusion(unit_path, &other_stubs, &[given_up.as_slice(), &builtins].concat());

        let mut before = String::new();
        if uses(test_code, "READS") {
            // Under a strict -std, signal.h would lack sigaction.
            before += "#ifndef _DEFAULT_SOURCE\n#define _DEFAULT_SOURCE\n#endif\n";
        }
        if !tag_aliases.is_empty() {
            before += "/* These calls go to the stubs below. The types of the same names are renamed with them. */\n";
            before += &(defined(&tag_aliases) + "\n");
        }
        before += &inclusion.text;
        before += &guards.before_headers;
        let includes = self.includes(&[test_code, &stub_text, &runner, &pieces].concat(), framework);
        before += &self.portable(includes, names, framework);
        before += &guards.after_headers;
        before += &defined(&builtins);
        before += &self.undefine_redefined(&pieces);
        before += &self.undefine_redefined(&stub_text);
        before += &pieces;
        before += &guards.before_tests;
        before += &defined(&given_up);
        let fixtures = self.unit.code.fixture_prototypes(|name| uses(test_code, name));
        if !fixtures.is_empty() {
            before += &format!("\n/* Fixtures */\n\n{fixtures}");
        }
        if !stub_text.is_empty() {
            before += &format!("\n/* Stubs */\n{stub_text}");
        }
        before += &defined(&inclusion.member_aliases);

        let mut after = undefined(&[tag_aliases, given_up, inclusion.member_aliases].concat());
        after += &guards.before_runner;
        after += &runner;
        SupportCode { before_tests: before, after_tests: after }
    }

    /// Other names for those of the unit's own that the runner or the framework needs for itself.
    fn given_up_names(&self, framework: Framework) -> Vec<Alias<'static>> {
        let mut names = self.runner_calls();
        names.retain(|name| self.clashing.iter().any(|own| own == name));
        names.extend(self.names_needed_by(framework));
        names.into_iter().map(|name| Alias { name, replacement: format!("unit_{name}") }).collect()
    }

    /// An `#undef` for each macro of the unit that `code` defines anew.
    fn undefine_redefined(&self, code: &str) -> String {
        let macros = code.lines().filter_map(|line| line.strip_prefix("#define ")?.split(['(', ' ']).next());
        let redefined = macros.filter(|name| self.unit.code.macros.contains_key(*name));
        redefined.map(|name| format!("#undef {name}\n")).collect()
    }
}
