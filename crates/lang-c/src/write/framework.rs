//! How each test framework spells a test, a check and a runner.

use std::path::Path;

use super::{SuiteText, Writer};
use crate::read::names::identifier;

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Framework {
    /// The file holds its own checks and `main`.
    #[default]
    Plain,
    Unity,
    Cmocka,
    /// The tests stay C, as the unit may not be legal C++. A C++ file registers them.
    Gtest,
}

/// What a check says: the expected value first, then the actual one.
pub enum Claim {
    Int(String, String),
    Unsigned(String, String),
    /// True for single precision.
    Float(String, String, bool),
    Text(String, String),
    Bytes(String, String, usize),
    Pointer(String, String),
    Null(String),
    NotNull(String),
    Holds(String),
    Unreached,
}

const UNREACHED: &str = "CHECK(!\"the call returns\");";

/// How a check starts and ends in the plain framework, and how it then starts in Unity and in cmocka.
const SPELLINGS: [(&str, &str, [&str; 2]); 9] = [
    ("CHECK_INT(", ");", ["TEST_ASSERT_EQUAL_INT64", "assert_int_equal"]),
    ("CHECK_UINT(", ");", ["TEST_ASSERT_EQUAL_UINT64", "assert_int_equal"]),
    ("CHECK_FLOAT(", ");", ["TEST_ASSERT_EQUAL_FLOAT", "CHECK_FLOAT"]),
    ("CHECK_STRING(", ");", ["TEST_ASSERT_EQUAL_STRING", "assert_string_equal"]),
    ("CHECK_BYTES(", ");", ["TEST_ASSERT_EQUAL_MEMORY", "assert_memory_equal"]),
    ("CHECK_POINTER(", ");", ["TEST_ASSERT_EQUAL_PTR", "assert_ptr_equal"]),
    ("CHECK(", " == NULL);", ["TEST_ASSERT_NULL", "assert_null"]),
    ("CHECK(", " != NULL);", ["TEST_ASSERT_NOT_NULL", "assert_non_null"]),
    ("CHECK(", ");", ["TEST_ASSERT_TRUE", "assert_true"]),
];

/// As the plain framework has it.
impl std::fmt::Display for Claim {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Int(expected, actual) => write!(f, "CHECK_INT({expected}, {actual});"),
            Self::Unsigned(expected, actual) => write!(f, "CHECK_UINT({expected}, {actual});"),
            Self::Float(expected, actual, true) => write!(f, "CHECK_FLOAT({expected}, {actual});"),
            Self::Float(expected, actual, false) => write!(f, "CHECK_DOUBLE({expected}, {actual});"),
            Self::Text(expected, actual) => write!(f, "CHECK_STRING({expected}, {actual});"),
            Self::Bytes(expected, actual, len) => write!(f, "CHECK_BYTES({expected}, {actual}, {len});"),
            Self::Pointer(expected, actual) => write!(f, "CHECK_POINTER({expected}, {actual});"),
            Self::Null(actual) => write!(f, "CHECK({actual} == NULL);"),
            Self::NotNull(actual) => write!(f, "CHECK({actual} != NULL);"),
            Self::Holds(condition) => write!(f, "CHECK({condition});"),
            Self::Unreached => f.write_str(UNREACHED),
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

    /// Its macros that a suite's checks are spelt with.
    pub(super) fn check_names(self) -> Vec<&'static str> {
        let (column, others) = match self {
            Self::Plain | Self::Gtest => return Vec::new(),
            Self::Unity => (0, ["TEST_FAIL_MESSAGE", "TEST_ASSERT_TRUE_MESSAGE"]),
            // cmocka 1 spells `fail_msg` with the other.
            Self::Cmocka => (1, ["fail_msg", "fail"]),
        };
        let own =
            SPELLINGS.iter().map(|(_, _, names)| names[column]).filter(|name| !name.starts_with("CHECK"));
        own.chain(others).collect()
    }

    /// How one of the plain framework's checks fails a test of this one.
    pub(super) fn failure(self) -> &'static str {
        match self {
            Self::Plain | Self::Gtest => "failed_checks++;",
            Self::Unity => "UnityFail(NULL, line);",
            Self::Cmocka => "_fail(__FILE__, line);",
        }
    }

    /// A statement of the plain framework, in this one. Tests are made and stored in the plain one.
    pub(super) fn translate(self, statement: &str) -> String {
        let (column, fail) = match self {
            Self::Plain | Self::Gtest => return statement.into(),
            Self::Unity => (0, "TEST_FAIL_MESSAGE"),
            Self::Cmocka => (1, "fail_msg"),
        };
        let respelt = SPELLINGS.iter().find_map(|(start, end, names)| {
            Some(format!("{}({});", names[column], statement.strip_prefix(start)?.strip_suffix(end)?))
        });
        respelt.unwrap_or_else(|| statement.replace(UNREACHED, &format!("{fail}(\"the call returns\");")))
    }

    pub(super) fn open_test(self, writer: &Writer, name: &str) -> String {
        let state = if writer.has_name("state") { "cmocka_state" } else { "state" };
        match self {
            Self::Plain | Self::Gtest => format!("static void {name}(void)\n{{\n"),
            // Ceedling's runner is another file, so it has to see them.
            Self::Unity => format!("void {name}(void)\n{{\n"),
            Self::Cmocka => format!("static void {name}(void **{state})\n{{\n    (void){state};\n"),
        }
    }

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

/// What GoogleTest calls a test.
pub fn gtest_name(test: &str) -> &str {
    test.strip_prefix("test_").unwrap_or(test)
}

impl Writer<'_> {
    fn unit_identifier(&self) -> String {
        let stem = identifier(&self.unit.code.file.path.file_stem().unwrap_or_default().to_string_lossy());
        if stem.starts_with(|first: char| first.is_ascii_alphabetic()) { stem } else { format!("unit{stem}") }
    }

    /// The C function that runs one test by its name.
    pub(crate) fn gtest_entry(&self) -> String {
        let mut entry = format!("run_{}_test", self.unit_identifier());
        while self.has_name(&entry) || self.unit.code.linked_names.contains(&entry) {
            entry += "_of_suite";
        }
        entry
    }

    /// Those of the unit's include folders that hold GoogleTest.
    pub(crate) fn gtest_folders(&self) -> Vec<&Path> {
        let mut folders = self.unit.code.file.flags.header_folders();
        folders.retain(|folder| folder.join("gtest/gtest.h").is_file());
        folders
    }

    /// The C++ file that makes each C test a GoogleTest test.
    pub fn gtest_registration(&self, suite: &SuiteText) -> String {
        let unit = self.unit_identifier();
        let entry = self.gtest_entry();
        let register = |name: &str| {
            format!("TEST({unit}_tests, {}) {{ EXPECT_TRUE({entry}(\"{name}\")); }}\n", gtest_name(name))
        };
        format!(
            "// Registers the C tests beside this file with GoogleTest. Written by casewright.\n#include <gtest/gtest.h>\n\n\
             extern \"C\" int {entry}(const char *name);\n\n{}",
            suite.names_in_order().into_iter().map(register).collect::<String>()
        )
    }
}
