//! A store as bytes: JSON with one line for each statement and step, so that it diffs well.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{Store, StoredTest};

pub const VERSION: u32 = 1;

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

/// What every version has.
#[derive(Deserialize)]
struct Head {
    store_version: u64,
}

fn compact(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("every key of a store is a string")
}

/// One item on each line, `depth` levels in.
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

impl StoredTest {
    fn true_checksum(&self) -> String {
        let digest = Sha256::digest(compact(&Self { checksum: String::new(), ..self.clone() }));
        digest[..4].iter().map(|byte| format!("{byte:02x}")).collect()
    }

    fn to_json(&self) -> String {
        let fields = [
            ("name", compact(&self.name)),
            ("section", compact(&self.section)),
            ("comment", compact(&self.comment)),
            ("body", list(3, &self.body)),
            ("reason", compact(&self.reason)),
            ("steps", list(3, &self.steps)),
            ("checksum", compact(&self.true_checksum())),
        ];
        object(2, fields)
    }
}

impl Store {
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        if let Some(line) = text.lines().position(|line| line.starts_with("<<<<<<<")) {
            return Err(Error::Damaged(format!("line {} starts a merge conflict", line + 1)));
        }
        match serde_json::from_str::<Head>(&text)?.store_version {
            0 => return Err(Error::Damaged("there is no version 0".into())),
            version if version > VERSION.into() => return Err(Error::Newer(version)),
            _ => {}
        }
        let (store, mut names): (Self, _) = (serde_json::from_str(&text)?, BTreeSet::new());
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
        let signatures =
            self.signatures.iter().map(|(name, parameters)| (name.as_str(), compact(parameters)));
        let fields = [
            ("store_version", VERSION.to_string()),
            ("tested", list(1, &self.tested)),
            ("signatures", object(1, signatures)),
            ("tests", block(['[', ']'], 1, self.tests.iter().map(StoredTest::to_json))),
            ("findings", block(['[', ']'], 1, self.findings.iter().map(|steps| list(2, steps)))),
        ];
        object(0, fields) + "\n"
    }
}
