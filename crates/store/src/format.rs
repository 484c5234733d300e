//! The fields of a store. A change to any of them needs a new [`crate::VERSION`].

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Store {
    /// The version that it was read in. It is always written in the newest.
    pub store_version: u32,
    /// The tested file, as seen from the store's folder. Version 1 does not say.
    #[serde(default)]
    pub source: Option<String>,
    /// The functions that the suite is for.
    pub tested: BTreeSet<String>,
    /// Of each function that a step calls.
    pub signatures: BTreeMap<String, Vec<Parameter>>,
    /// The value of each constant that a test names, as a string of digits.
    #[serde(default)]
    pub constants: BTreeMap<String, String>,
    /// The names that belong together, such as the members of a struct, in their order. They show what was renamed.
    #[serde(default)]
    pub members: BTreeMap<String, Vec<String>>,
    /// In the order of the suite.
    pub tests: Vec<StoredTest>,
    /// The steps of each reproducer.
    pub findings: Vec<Vec<StoredStep>>,
}

/// A name, and as much of a type as a call's text relies on.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parameter(pub String, pub String);

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StoredTest {
    pub name: String,
    /// The function under whose heading it stands.
    pub section: String,
    pub comment: String,
    /// Its lines, in the plain framework.
    pub body: Vec<String>,
    pub reason: Reason,
    /// What `body` does, as data.
    pub steps: Vec<StoredStep>,
    /// Of the other fields. An edit that left `body` and `steps` apart would make the figures wrong.
    pub checksum: String,
}

/// The goal or mutant that a test was written for.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reason {
    pub function: String,
    pub name: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StoredStep {
    #[serde(rename = "do")]
    pub operation: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) with: Vec<Datum>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) times: Option<u32>,
    /// What is checked after it, each with the least number of bytes to compare.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) checks: BTreeMap<String, usize>,
    /// What those checks expect, for when the text no longer compiles. Version 1 does not say.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub results: BTreeMap<String, String>,
    /// It only frees what the test made.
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

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Datum {
    /// A constant's name, and what is added to it. It means whatever the constant is now.
    Constant(String, i8),
    /// One that a double cannot hold, as text: many tools that rewrite JSON would round it.
    Integer(String),
    /// As text, because JSON has no NaN.
    Float(String),
    Members(BTreeMap<String, Datum>),
    Array(Vec<Datum>),
    /// A length, and the start of the contents.
    Text(u32, String),
    Hex(u32, String),
    Items(u32, Vec<Datum>),
    /// What the step at this position returned.
    Result(usize),
    /// What the step at this position made through the parameter at that one.
    Made(usize, usize),
    Address(String),
    /// The end of the buffer beside it.
    End,
    /// Null, or an aggregate of zeros.
    #[serde(untagged)]
    Zero,
    #[serde(untagged)]
    Int(i64),
    /// Only version 1 has it.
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
        let (mut pending, mut names): (Vec<&Datum>, _) =
            (steps.flat_map(|step| &step.with).collect(), BTreeSet::new());
        while let Some(datum) = pending.pop() {
            match datum {
                Datum::Constant(name, _) => drop(names.insert(name.as_str())),
                Datum::Members(members) => pending.extend(members.values()),
                Datum::Array(items) | Datum::Items(_, items) => pending.extend(items),
                _ => {}
            }
        }
        names
    }
}
