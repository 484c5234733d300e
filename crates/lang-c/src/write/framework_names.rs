//! Keeps the unit's names apart from those of a test framework and of a suite's own helpers.
//!
//! The names are listed here, and not read from the installed headers, so that a suite holds under other releases too.

use std::collections::BTreeSet;

use casewright_subject::words_of;

use super::support::is_suite_macro;
use super::{Framework, Writer};
use crate::read::names::is_among;

/// The macros of cmocka 1 and 2. Those that end in `*` are prefixes.
const CMOCKA_MACROS: &str = "assert_* expect_* will_* mock mock_type mock_ptr* mock_int mock_uint mock_float mock_double \
    mock_errno mock_name mock_parameter* has_mock check_expected* cast_to_* cast_ptr_to_* cmocka_* CMOCKA_* fail fail_msg \
    skip stop function_called ignore_function_calls run_test run_tests run_group_tests unit_test* group_test_* \
    test_malloc test_calloc test_realloc test_free WILL_RETURN_* EXPECT_ALWAYS EXPECT_MAYBE bool true false";
/// Its functions and variables.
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
pub struct Shield {
    /// Before the headers of the library and the framework.
    pub before_headers: String,
    pub after_headers: String,
    /// After the helpers, for the stubs and the tests.
    pub before_tests: String,
    pub before_runner: String,
}

impl Framework {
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

    pub(super) fn has_name(&self, name: &str) -> bool {
        let tree = &self.unit.code.tree;
        tree.own_names.contains(name) || tree.functions.contains_key(name) || self.own_macros.contains(name)
    }

    /// Whose checks a suite uses: the framework's, unless the unit has taken one of their names.
    pub(super) fn checks_for(&self, framework: Framework) -> Framework {
        if framework.check_names().into_iter().any(|name| self.has_name(name)) {
            Framework::Plain
        } else {
            framework
        }
    }

    pub(super) fn names_to_give_up(&self, framework: Framework) -> Vec<&'static str> {
        let is_taken =
            |name: &&str| framework == Framework::Unity && self.unit.code.tree.own_names.contains(*name);
        UNITY_SYMBOLS.into_iter().filter(is_taken).collect()
    }

    /// `support` is the text of the suite's helpers and its runner.
    pub(super) fn shield(&self, framework: Framework, support: &str) -> Shield {
        let mut shield = Shield::default();
        let names = self.unit_names();
        if framework == Framework::Cmocka {
            for name in
                names.iter().filter(|name| is_among(CMOCKA_SYMBOLS, name) || is_among(CMOCKA_TYPES, name))
            {
                shield.before_headers += &format!("#define {name} cmocka_own_{name}\n");
                shield.after_headers += &format!("#undef {name}\n");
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
                shield.after_headers += &format!("__asm__(\".hidden {name}\");\n");
            }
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
        let captured = names.into_iter().filter(|name| is_among(framework.macros(), name));
        for name in macros.map(String::as_str).chain(captured).collect::<BTreeSet<_>>() {
            shield.before_tests += &format!("#pragma push_macro(\"{name}\")\n#undef {name}\n");
            shield.before_runner += &format!("#pragma pop_macro(\"{name}\")\n");
            if let Some(definition) =
                self.unit.code.macros.get(name).filter(|_| self.own_macros.contains(name))
            {
                shield.before_headers += &format!("#undef {name}\n");
                shield.before_tests += &format!("#define {name}{}\n", definition.trim_end());
            }
        }
        if !shield.before_tests.is_empty() {
            shield
                .before_tests
                .insert_str(0, "\n/* In the tests, these names mean what they do in the unit. */\n");
        }
        shield
    }
}
