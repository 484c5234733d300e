//! What can be told from the text of a suite whose store is missing.

use std::collections::BTreeSet;

use super::{Framework, PlacedTest, SuiteText};
use crate::read::includes::included_name;

/// How each framework's runner lists a test.
const LISTINGS: [&str; 3] = ["NAMED(", "RUN_TEST(", "cmocka_unit_test_setup("];

impl SuiteText {
    /// The tests of a written suite, without their checks, and its framework.
    pub(crate) fn read(text: String) -> (Self, Framework) {
        let listed = |line: &'_ str| {
            let rest = LISTINGS.iter().find_map(|listing| line.trim_start().strip_prefix(listing))?;
            rest.split([',', ')']).next().map(String::from)
        };
        let names: BTreeSet<String> = text.lines().filter_map(listed).collect();
        let mut tests: Vec<PlacedTest> = Vec::new();
        for (line, number) in text.lines().zip(1..) {
            let head = line
                .trim_start_matches("static ")
                .strip_prefix("void ")
                .and_then(|rest| rest.split('(').next());
            if let Some(name) = head.filter(|name| names.contains(*name)) {
                tests.push(PlacedTest {
                    name: name.into(),
                    line: number,
                    lines: number..number,
                    check_lines: Vec::new(),
                });
            } else if let Some(test) = tests.last_mut().filter(|test| test.lines.is_empty() && line == "}") {
                test.lines.end = number + 1;
            }
        }
        let includes = |header: &str| text.lines().any(|line| included_name(line) == Some(header));
        let framework = if includes("unity.h") {
            Framework::Unity
        } else if includes("cmocka.h") {
            Framework::Cmocka
        } else if text.contains("\nint main(") {
            Framework::Plain
        } else {
            Framework::Gtest
        };
        (Self { text, tests }, framework)
    }

    /// The path by which a written suite includes the file that it tests.
    pub fn source_named_in(text: &str) -> Option<&str> {
        let is_suite = text.lines().next()?.ends_with("written by casewright.");
        let mut quoted = text.lines().filter(|line| is_suite && line.starts_with("#include \""));
        included_name(quoted.next()?)
    }
}
