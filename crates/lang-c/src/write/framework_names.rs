//! Keeps the unit's names apart from those of a test framework and of a suite's own helpers.
//!
//! The names are listed here, and not read from the installed headers, so that a suite holds under other releases too.

use std::collections::BTreeSet;

use casewright_subject::words_of;

use super::Writer;
use super::framework::Framework;
use super::pieces::is_suite_macro;
use crate::read::names::is_among;

/// The macros of cmocka 1 and 2. Those that end in `*` are prefixes.
const CMOCKA_MACROS: &str = "assert_* expect_* will_* mock mock_type mock_ptr* mock_int mock_uint mock_float mock_double \
    mock_errno mock_name mock_parameter* has_mock check_expected* cast_to_* cast_ptr_to_* cmocka_* CMOCKA_* fail fail_msg \
    skip stop function_called ignore_function_calls run_test run_tests run_group_tests unit_test* group_test_* \
    test_malloc test_calloc test_realloc test_free WILL_RETURN_* EXPECT_ALWAYS EXPECT_MAYBE bool true false";
/// The functions and variables of cmocka.
const CMOCKA_SYMBOLS: &str = "print_message print_error vprint_message vprint_error cm_print_error mock_assert \
    global_expecting_assert global_expect_assert_env global_last_failed_assert _skip _stop _mock _run_test _run_tests";
const CMOCKA_TYPES: &str =
    "UnitTest GroupTest UnitTestFunction SourceLocation LargestIntegralType CheckParameterValue";
const UNITY_MACROS: &str = "TEST_ASSERT* TEST_FAIL* TEST_PASS* TEST_IGNORE* TEST_MESSAGE TEST_PRINTF TEST_ONLY TEST_ABORT \
    TEST_PROTECT TEST_FILE TEST_CASE TEST_RANGE TEST_MATRIX TEST_LINE_NUM TEST_IS_IGNORED TEST_SOURCE_FILE RUN_TEST";
/// Unity or its runner defines or calls these, so the unit's have to take other names.
const UNITY_SYMBOLS: [&str; 7] =
    ["setUp", "tearDown", "suiteSetUp", "suiteTearDown", "resetTest", "verifyTest", "Unity"];

/// The lines that give each name the right meaning in each part of a suite.
#[derive(Default)]
pub struct NameGuards {
    /// Lines for before and after the headers of the library and the framework.
    pub before_headers: String,
    pub after_headers: String,
    /// Lines for after the helpers, which give the stubs and the tests the unit's meanings.
    pub before_tests: String,
    /// Lines that give the runner the framework's meanings back.
    pub before_runner: String,
}

impl Framework {
    /// The macros that its header defines.
    fn macros(self) -> &'static str {
        match self {
            Self::Cmocka => CMOCKA_MACROS,
            Self::Unity => UNITY_MACROS,
            Self::Plain | Self::Gtest => "",
        }
    }
}

impl Writer<'_> {
    /// The names that a test may use in the unit's sense, other than its macros.
    fn unit_names(&self) -> BTreeSet<&str> {
        let tree = &self.unit.code.tree;
        tree.own_names.iter().chain(tree.functions.keys()).map(String::as_str).collect()
    }

    /// Whether the unit or its project has a meaning for this name.
    pub(super) fn has_name(&self, name: &str) -> bool {
        let tree = &self.unit.code.tree;
        tree.own_names.contains(name) || tree.functions.contains_key(name) || self.own_macros.contains(name)
    }

    /// The framework whose checks a suite uses: this one, unless the unit has taken one of their names.
    pub(super) fn checks_for(&self, framework: Framework) -> Framework {
        if framework.check_names().into_iter().any(|name| self.has_name(name)) {
            Framework::Plain
        } else {
            framework
        }
    }

    /// The unit's own names that the framework defines or calls, so that the unit has to give them up.
    pub(super) fn names_needed_by(&self, framework: Framework) -> Vec<&'static str> {
        let mut names = match framework {
            Framework::Unity => UNITY_SYMBOLS.to_vec(),
            Framework::Plain | Framework::Cmocka | Framework::Gtest => Vec::new(),
        };
        names.retain(|name| self.unit.code.tree.own_names.contains(*name));
        names
    }

    /// Keeps the functions, variables and types of cmocka apart from the unit's.
    fn guard_from_cmocka(&self, guards: &mut NameGuards) {
        let names = self.unit_names();
        for name in names.iter().filter(|name| is_among(CMOCKA_SYMBOLS, name) || is_among(CMOCKA_TYPES, name))
        {
            guards.before_headers += &format!("#define {name} cmocka_own_{name}\n");
            guards.after_headers += &format!("#undef {name}\n");
        }
        // The library would otherwise call the unit's function in the place of its own.
        let unit = self.unit;
        let is_defined = |name: &&str| {
            let function = unit.code.tree.functions.get(*name);
            unit.code.linked_names.contains(*name)
                || unit.code.undefined.contains_key(*name)
                || function.is_some_and(|function| function.body.is_some() && !function.is_static)
        };
        for name in CMOCKA_SYMBOLS.split_whitespace().filter(is_defined) {
            guards.after_headers += &format!("__asm__(\".hidden {name}\");\n");
        }
    }

    /// The guards for a suite whose helpers and runner are the text `support`.
    pub(super) fn name_guards(&self, framework: Framework, support: &str) -> NameGuards {
        let mut guards = NameGuards::default();
        if framework == Framework::Cmocka {
            self.guard_from_cmocka(&mut guards);
        }

        let support: BTreeSet<&str> = words_of(support.as_bytes()).collect();
        let is_in_the_way = |name: &&String| {
            // A framework's header has lower-case names of its own, for parameters and members.
            let has_header = !framework.macros().is_empty();
            let is_plain_word = !name.contains(|c: char| c.is_ascii_uppercase() || c == '_');
            is_among(framework.macros(), name)
                || support.contains(name.as_str())
                || (has_header && is_plain_word)
        };
        let macros = self.own_macros.iter().filter(|name| !is_suite_macro(name)).filter(is_in_the_way);
        let captured = self.unit_names().into_iter().filter(|name| is_among(framework.macros(), name));
        for name in macros.map(String::as_str).chain(captured).collect::<BTreeSet<_>>() {
            guards.before_tests += &format!("#pragma push_macro(\"{name}\")\n#undef {name}\n");
            guards.before_runner += &format!("#pragma pop_macro(\"{name}\")\n");
            if self.own_macros.contains(name)
                && let Some(definition) = self.unit.code.macros.get(name)
            {
                guards.before_headers += &format!("#undef {name}\n");
                guards.before_tests += &format!("#define {name}{}\n", definition.trim_end());
            }
        }
        if !guards.before_tests.is_empty() {
            guards
                .before_tests
                .insert_str(0, "\n/* In the tests, these names mean what they do in the unit. */\n");
        }
        guards
    }
}
