//! What can be told from the text of a suite whose store is missing.

use std::collections::BTreeSet;

use super::framework::Framework;
use super::linking::LINK_COMMENT;
use super::suite_text::{PlacedTest, SuiteText};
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
            } else if line == "}"
                && let Some(test) = tests.last_mut()
                && test.lines.is_empty()
            {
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

    /// The path by which a written suite includes or links the file that it tests.
    pub fn source_named_in(text: &str) -> Option<&str> {
        if !text.lines().next()?.ends_with("written by casewright.") {
            return None;
        }
        let [before, after] = LINK_COMMENT;
        let linked = text.lines().find_map(|line| line.strip_prefix(before)?.strip_suffix(after));
        linked.or_else(|| included_name(text.lines().find(|line| line.starts_with("#include \""))?))
    }
}
