//! What GoogleTest needs besides the C suite: a C++ file that registers its tests, and a function to call them by.

use std::path::Path;

use super::Writer;
use super::suite_text::SuiteText;
use crate::read::names::identifier;

/// What GoogleTest calls a test.
pub fn gtest_name(test: &str) -> &str {
    test.strip_prefix("test_").unwrap_or(test)
}

impl Writer<'_> {
    /// The name of the unit's file, made into an identifier that starts with a letter.
    fn unit_identifier(&self) -> String {
        let stem = identifier(&self.unit.code.file.path.file_stem().unwrap_or_default().to_string_lossy());
        if stem.starts_with(|first: char| first.is_ascii_alphabetic()) { stem } else { format!("unit{stem}") }
    }

    /// The name of the C function that runs one test, given the test's name.
    pub(crate) fn gtest_entry(&self) -> String {
        let mut entry = format!("run_{}_test", self.unit_identifier());
        while self.has_name(&entry) || self.unit.code.linked_names.contains(&entry) {
            entry += "_of_suite";
        }
        entry
    }

    /// The unit's include folders that hold GoogleTest.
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
