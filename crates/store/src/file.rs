//! A store as bytes: JSON with one line for each statement and step, so that it diffs well.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::migrate::{quote_large_numbers, restore_call_counts, restore_rounded_numbers};
use crate::{Store, StoredTest};

/// The version of the format that stores are written in.
pub const VERSION: u32 = 2;

/// Why a store cannot be read. Each message goes on from the name of the file.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("is of version {0}, and this casewright reads up to version {VERSION}")]
    Newer(u64),
    #[error("is damaged: {0}")]
    Damaged(String),
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Damaged(error.to_string())
    }
}

/// The one field that every version has.
#[derive(Deserialize)]
struct Head {
    store_version: u64,
}

fn compact(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("every key of a store is a string")
}

/// A JSON array or object with one item on each line, indented by `depth` levels.
fn block([open, close]: [char; 2], depth: usize, items: impl IntoIterator<Item = String>) -> String {
    let indent = "  ".repeat(depth);
    let lines: Vec<String> = items.into_iter().map(|item| format!("\n{indent}  {item}")).collect();
    let end = if lines.is_empty() { String::new() } else { format!("\n{indent}") };
    format!("{open}{}{end}{close}", lines.join(","))
}

fn list<'a, T: Serialize + 'a>(depth: usize, items: impl IntoIterator<Item = &'a T>) -> String {
    block(['[', ']'], depth, items.into_iter().map(compact))
}

fn object<'a>(depth: usize, fields: impl IntoIterator<Item = (&'a str, String)>) -> String {
    block(['{', '}'], depth, fields.into_iter().map(|(name, value)| format!("{}: {value}", compact(&name))))
}

fn table(entries: &BTreeMap<String, impl Serialize>) -> String {
    object(1, entries.iter().map(|(name, value)| (name.as_str(), compact(value))))
}

impl StoredTest {
    /// The checksum that the test's other fields call for.
    fn true_checksum(&self) -> String {
        let digest = Sha256::digest(compact(&Self { checksum: String::new(), ..self.clone() }));
        hex::encode(&digest[..4])
    }

    fn to_json(&self) -> String {
        let mut fields = vec![("name", compact(&self.name)), ("section", compact(&self.section))];
        if self.private {
            fields.push(("private", compact(&true)));
        }
        if let Some(digest) = &self.given {
            fields.push(("given", compact(digest)));
        }
        fields.extend([
            ("comment", compact(&self.comment)),
            ("body", list(3, &self.body)),
            ("reason", compact(&self.reason)),
            ("steps", list(3, &self.steps)),
            ("checksum", compact(&self.true_checksum())),
        ]);
        object(2, fields)
    }
}

impl Store {
    /// Reads a store of any version up to [`VERSION`], and brings it up to date.
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        if let Some(line) = text.lines().position(|line| line.starts_with("<<<<<<<")) {
            return Err(Error::Damaged(format!("line {} starts a merge conflict", line + 1)));
        }
        let version = serde_json::from_str::<Head>(&text)?.store_version;
        let mut store = match version {
            0 => return Err(Error::Damaged("there is no version 0".into())),
            1 => Self::checked(serde_json::from_str(&text)).or_else(|error| {
                let mut value = serde_json::from_str(&text)?;
                restore_rounded_numbers(&mut value);
                Self::checked(serde_json::from_value(value)).map_err(|_| error)
            })?,
            2 => Self::checked(serde_json::from_str(&text))?,
            _ => return Err(Error::Newer(version)),
        };
        quote_large_numbers(&mut store);
        if version == 1 {
            restore_call_counts(&mut store);
        }
        for test in &mut store.tests {
            test.checksum = test.true_checksum();
        }
        Ok(store)
    }

    /// The parsed store, if every test matches its checksum and has a name of its own.
    fn checked(parsed: serde_json::Result<Self>) -> Result<Self, Error> {
        let store = parsed?;
        let mut names = BTreeSet::new();
        for test in &store.tests {
            let name = test.name.escape_debug();
            if test.checksum != test.true_checksum() {
                return Err(Error::Damaged(format!("the entry of `{name}` does not match its checksum")));
            }
            if !names.insert(&test.name) {
                return Err(Error::Damaged(format!("it has two entries for `{name}`; delete one of them")));
            }
        }
        Ok(store)
    }

    pub fn to_json(&self) -> String {
        let mut fields = vec![("store_version", VERSION.to_string()), ("source", compact(&self.source))];
        if self.public_only {
            fields.push(("public_only", compact(&true)));
        }
        fields.push(("tested", list(1, &self.tested)));
        if !self.searched.is_empty() {
            fields.push(("searched", table(&self.searched)));
        }
        fields.extend([
            ("signatures", table(&self.signatures)),
            ("constants", table(&self.constants)),
            ("members", table(&self.members)),
            ("tests", block(['[', ']'], 1, self.tests.iter().map(StoredTest::to_json))),
            ("findings", block(['[', ']'], 1, self.findings.iter().map(|steps| list(2, steps)))),
        ]);
        object(0, fields) + "\n"
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::StoredStep;
    use crate::format::Datum;

    const WIDE: u64 = 18_446_744_073_709_551_557;

    fn store_with(datum: Datum) -> Store {
        let step = StoredStep { operation: "top".into(), with: vec![datum], ..StoredStep::default() };
        let body = vec![format!("top({WIDE:#x}u);")];
        Store {
            tests: vec![StoredTest { body, steps: vec![step], ..StoredTest::default() }],
            ..Store::default()
        }
    }

    fn input_of(text: &str) -> Datum {
        Store::parse(text.as_bytes()).unwrap().tests[0].steps[0].with[0].clone()
    }

    #[test]
    fn a_large_number_is_no_json_number() {
        let text = store_with(Datum::number(WIDE.into())).to_json();
        assert!(text.contains(&format!("\"{WIDE}\"")), "{text}");
        assert_eq!(input_of(&text), Datum::Integer(WIDE.to_string()));
    }

    #[test]
    fn a_large_number_of_version_1_is_read_even_after_it_was_rounded() {
        let text =
            store_with(Datum::Large(WIDE)).to_json().replace("\"store_version\": 2", "\"store_version\": 1");
        for written in [&WIDE.to_string(), "18446744073709552000", "1.8446744073709552e+19"] {
            assert_eq!(input_of(&text.replace(&WIDE.to_string(), written)), Datum::Integer(WIDE.to_string()));
        }
        assert!(Store::parse(text.replace(&WIDE.to_string(), "5").as_bytes()).is_err());
    }
}
