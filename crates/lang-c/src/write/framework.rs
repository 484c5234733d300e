//! How each test framework spells a test and a check.

use std::path::Path;

use super::Writer;
use super::expectation::UNREACHED;

/// A test framework that suites can be written for.
///
/// Tests are made, stored and verified in the plain framework, and translated when a file is put together. To add a
/// framework, add its variant here and to [`Framework::ALL`]. The compiler then points at each `match` that needs an arm:
///
/// - this file spells its checks, the head of a test and the build command;
/// - `runner.rs` picks its runner from `support/runners.c`, and `includes.rs` names its headers;
/// - `framework_names.rs` lists the names that its header takes, and `cmake.rs` its libraries;
/// - `verify/handover.rs` finds it on the machine and reads its verdicts.
///
/// The compiler does not point at these:
///
/// - `support/pieces.c` needs each check that the framework lacks, such as `CHECK_DOUBLE`;
/// - `support/stand_ins/` needs a small imitation, for machines without the framework. `kit_for` in
///   `verify/handover.rs` puts it in place, and `tests/support.rs` builds it;
/// - `reading.rs` has to tell the framework of a written suite, and to find its tests;
/// - `front_end/harness.rs` writes any file that goes beside a suite, and `companions_of` has to list that;
/// - `docs/gen.md` lists the frameworks, and the tests write the settings' schema anew if `UPDATE_SCHEMA=1` is set;
/// - `casewright/tests/gen/frameworks.rs` runs the real framework, which `scripts/install-dependencies.sh` installs.
///
/// Each test is a function `void NAME(...)` that `assemble.rs` closes with a brace, and [`Framework::translate`] renames
/// a check without reordering its arguments. A runner has to print a verdict for every test, also for one that passes,
/// because a test without one is blamed for ending the program. It also has to call what prepares the tests, and to
/// have a variant that runs each test in a child process, for units with state.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
// The comment above is for developers, and stays out of the schema of the settings.
#[schemars(description = "")]
pub enum Framework {
    /// The file holds its own checks and `main`.
    #[default]
    Plain,
    Unity,
    Cmocka,
    /// The tests stay C, as the unit may not be legal C++. A C++ file registers them.
    Gtest,
}

/// One kind of check, as each framework spells it.
struct CheckSpelling {
    /// What stands before and after the arguments in the plain framework.
    plain: [&'static str; 2],
    unity: &'static str,
    cmocka: &'static str,
}

/// A statement takes the first spelling that fits it, so the most general one is last.
const SPELLINGS: [CheckSpelling; 9] = [
    CheckSpelling {
        plain: ["CHECK_INT(", ");"],
        unity: "TEST_ASSERT_EQUAL_INT64",
        cmocka: "assert_int_equal",
    },
    CheckSpelling {
        plain: ["CHECK_UINT(", ");"],
        unity: "TEST_ASSERT_EQUAL_UINT64",
        cmocka: "assert_int_equal",
    },
    CheckSpelling { plain: ["CHECK_FLOAT(", ");"], unity: "TEST_ASSERT_EQUAL_FLOAT", cmocka: "CHECK_FLOAT" },
    CheckSpelling {
        plain: ["CHECK_STRING(", ");"],
        unity: "TEST_ASSERT_EQUAL_STRING",
        cmocka: "assert_string_equal",
    },
    CheckSpelling {
        plain: ["CHECK_BYTES(", ");"],
        unity: "TEST_ASSERT_EQUAL_MEMORY",
        cmocka: "assert_memory_equal",
    },
    CheckSpelling {
        plain: ["CHECK_POINTER(", ");"],
        unity: "TEST_ASSERT_EQUAL_PTR",
        cmocka: "assert_ptr_equal",
    },
    CheckSpelling { plain: ["CHECK(", " == NULL);"], unity: "TEST_ASSERT_NULL", cmocka: "assert_null" },
    CheckSpelling {
        plain: ["CHECK(", " != NULL);"],
        unity: "TEST_ASSERT_NOT_NULL",
        cmocka: "assert_non_null",
    },
    CheckSpelling { plain: ["CHECK(", ");"], unity: "TEST_ASSERT_TRUE", cmocka: "assert_true" },
];

impl CheckSpelling {
    /// The framework's macro for this check. A framework that uses the plain checks has none.
    fn macro_in(&self, framework: Framework) -> Option<&'static str> {
        match framework {
            Framework::Plain | Framework::Gtest => None,
            Framework::Unity => Some(self.unity),
            Framework::Cmocka => Some(self.cmocka),
        }
    }
}

impl Framework {
    pub const ALL: [Self; 4] = [Self::Plain, Self::Unity, Self::Cmocka, Self::Gtest];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Unity => "unity",
            Self::Cmocka => "cmocka",
            Self::Gtest => "gtest",
        }
    }

    /// Whether its suites hold the plain checks, and count their failures in `failed_checks`.
    pub(super) fn counts_failures(self) -> bool {
        match self {
            Self::Plain | Self::Gtest => true,
            Self::Unity | Self::Cmocka => false,
        }
    }

    /// The framework's macros that a suite's checks are spelt with.
    pub(super) fn check_names(self) -> Vec<&'static str> {
        let others = match self {
            Self::Plain | Self::Gtest => return Vec::new(),
            Self::Unity => ["TEST_FAIL_MESSAGE", "TEST_ASSERT_TRUE_MESSAGE"],
            // In cmocka 1, `fail_msg` expands to `fail`.
            Self::Cmocka => ["fail_msg", "fail"],
        };
        let macros = SPELLINGS.iter().filter_map(|spelling| spelling.macro_in(self));
        macros.filter(|name| !name.starts_with("CHECK")).chain(others).collect()
    }

    /// The statement by which one of the plain framework's checks fails a test of this framework.
    pub(super) fn failure(self) -> &'static str {
        match self {
            Self::Plain | Self::Gtest => "failed_checks++;",
            Self::Unity => "UnityFail(NULL, line);",
            Self::Cmocka => "_fail(__FILE__, line);",
        }
    }

    /// A statement of the plain framework, in this one. Tests are made and stored in the plain one.
    pub(super) fn translate(self, statement: &str) -> String {
        let fail = match self {
            Self::Plain | Self::Gtest => return statement.into(),
            Self::Unity => "TEST_FAIL_MESSAGE",
            Self::Cmocka => "fail_msg",
        };
        let respelt = SPELLINGS.iter().find_map(|spelling| {
            let [start, end] = spelling.plain;
            let arguments = statement.strip_prefix(start)?.strip_suffix(end)?;
            Some(format!("{}({arguments});", spelling.macro_in(self)?))
        });
        respelt.unwrap_or_else(|| statement.replace(UNREACHED, &format!("{fail}(\"the call returns\");")))
    }

    /// The head of a test's function, up to its first statement. `is_taken` tells the names that it must not hide.
    pub(super) fn open_test(self, name: &str, is_taken: impl Fn(&str) -> bool) -> String {
        let state = if is_taken("state") { "cmocka_state" } else { "state" };
        match self {
            Self::Plain | Self::Gtest => format!("static void {name}(void)\n{{\n"),
            // Ceedling's runner is another file, so it has to see them.
            Self::Unity => format!("void {name}(void)\n{{\n"),
            Self::Cmocka => format!("static void {name}(void **{state})\n{{\n    (void){state};\n"),
        }
    }

    /// The line of a suite's opening comment that says how to build it.
    pub(super) fn build_line(self, writer: &Writer, path: &Path) -> String {
        match self {
            Self::Plain => writer.build_line("cc", path, &[]),
            Self::Unity => writer.build_line("cc", path, &["-I$UNITY/src", "$UNITY/src/unity.c"]),
            Self::Cmocka => writer.build_line("cc", path, &["-lcmocka"]),
            Self::Gtest => {
                let registration = path.with_extension("gtest.cc");
                writer.build_line_with(
                    "cc",
                    path,
                    Some(&registration),
                    &["-lgtest", "-lgtest_main", "-lstdc++"],
                )
            }
        }
    }
}
