//! The fields of a store. A change to any of them needs a new [`crate::VERSION`], unless it adds an optional one.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

/// The tests and reproducers of one unit, with what a later run needs to understand them after the source changed.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Store {
    /// The version that it was read in. It is always written in the newest.
    pub store_version: u32,
    /// The tested file, as seen from the store's folder. Version 1 does not say.
    #[serde(default)]
    pub source: Option<String>,
    /// Whether the suite uses only the unit's public interface.
    #[serde(default)]
    pub public_only: bool,
    /// The functions that the suite is for.
    pub tested: BTreeSet<String>,
    /// How each function was when it was last searched.
    #[serde(default)]
    pub searched: BTreeMap<String, SearchedFunction>,
    /// The parameters of each function that a step calls.
    pub signatures: BTreeMap<String, Vec<Parameter>>,
    /// The value of each constant that a test names, as a string of digits.
    #[serde(default)]
    pub constants: BTreeMap<String, String>,
    /// The names that belong together, such as the members of a struct, in their order. They show what was renamed.
    #[serde(default)]
    pub members: BTreeMap<String, Vec<String>>,
    /// The tests, in the order of the suite.
    pub tests: Vec<StoredTest>,
    /// The steps of each reproducer.
    pub findings: Vec<Vec<StoredStep>>,
}

/// What tells a later run whether a function needs another search.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SearchedFunction {
    /// A digest of its code and of the criteria.
    pub digest: String,
    /// How many of its outcomes the suite covered.
    pub covered: usize,
    /// Its body, so that a later run can write a test that tells a new body from this one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body: Option<String>,
}

/// A parameter's name, and as much of its type as the text of a call relies on.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parameter(pub String, pub String);

impl Parameter {
    pub fn name(&self) -> &str {
        &self.0
    }

    pub fn ty(&self) -> &str {
        &self.1
    }
}

/// One test of the suite, both as text and as data.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StoredTest {
    pub name: String,
    /// The function under whose heading it stands.
    pub section: String,
    /// Whether it stands in the group of tests that rely on private parts of the unit.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub private: bool,
    /// For a test of an input that the user gave, a digest of that input. Such a test is never pruned.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub given: Option<String>,
    pub comment: String,
    /// Its lines, in the plain framework.
    pub body: Vec<String>,
    pub reason: Reason,
    /// What `body` does, as data.
    pub steps: Vec<StoredStep>,
    /// A checksum of the other fields. An edit that left `body` and `steps` apart would make the figures wrong.
    pub checksum: String,
}

/// The goal or mutant that a test was written for.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reason {
    pub function: String,
    pub name: String,
}

/// One step of a test case, with names in place of indexes.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StoredStep {
    #[serde(rename = "do")]
    pub operation: String,
    /// The arguments.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) with: Vec<Datum>,
    /// How often the step is repeated, if that is more than once.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) times: Option<u32>,
    /// What is checked after it, each with the least number of bytes to compare.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) checks: BTreeMap<String, usize>,
    /// What those checks expect, for when the text no longer compiles. Version 1 does not say.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub results: BTreeMap<String, String>,
    /// Whether the step only frees what the test made.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) cleanup: bool,
}

/// Where a test has a check. What it expects is in the test's text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct CheckSlot {
    pub position: usize,
    pub observable: usize,
    pub min_bytes: usize,
}

/// A value as a store has it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Datum {
    /// A constant's name, and what is added to it. It means whatever the constant is now.
    Constant(String, i8),
    /// An integer that a double cannot hold. It is text, because many tools that rewrite JSON would round it.
    Integer(String),
    /// A floating-point number. It is text, because JSON has no NaN.
    Float(String),
    Members(BTreeMap<String, Datum>),
    Array(Vec<Datum>),
    /// A buffer of printable bytes: its length, and the start of its contents.
    Text(u32, String),
    /// A buffer of any bytes: its length, and the start of its contents in hexadecimal.
    Hex(u32, String),
    /// A buffer of other items: its length, and its first items.
    Items(u32, Vec<Datum>),
    /// What the step at this position returned.
    Result(usize),
    /// An object that a step made through a parameter: the step's position, and the parameter's index.
    Made(usize, usize),
    Address(String),
    /// The end of the buffer beside it.
    End,
    /// Null, or an aggregate of zeros.
    #[serde(untagged)]
    Zero,
    #[serde(untagged)]
    Int(i64),
    /// An integer above `i64::MAX` as a JSON number, which only version 1 has.
    #[serde(untagged)]
    Large(u64),
}

/// A double holds every integer below this.
pub(crate) const EXACT_IN_JSON: i128 = 1 << 53;

impl Datum {
    pub(crate) fn number(value: i128) -> Self {
        if value.abs() < EXACT_IN_JSON { Self::Int(value as i64) } else { Self::Integer(value.to_string()) }
    }
}

impl Store {
    /// The names of the constants that its inputs are given by.
    pub fn input_constants(&self) -> BTreeSet<&str> {
        let steps = self.tests.iter().map(|test| &test.steps).chain(&self.findings).flatten();
        let mut pending: Vec<&Datum> = steps.flat_map(|step| &step.with).collect();
        let mut names = BTreeSet::new();
        while let Some(datum) = pending.pop() {
            match datum {
                Datum::Constant(name, _) => {
                    names.insert(name.as_str());
                }
                Datum::Members(members) => pending.extend(members.values()),
                Datum::Array(items) | Datum::Items(_, items) => pending.extend(items),
                _ => {}
            }
        }
        names
    }
}
