//! What the JSON files for tables and for checks have in common.

use serde::{Serialize, Serializer};

/// The `version` of our own JSON output.
pub const JSON_VERSION: u32 = 1;

/// The contents of a JSON file.
pub fn json(value: &impl Serialize) -> Vec<u8> {
    (serde_json::to_string_pretty(value).expect("strings and numbers always serialise") + "\n").into_bytes()
}

/// A JSON object whose keys stay in the model's order.
pub struct OrderedObject<'a> {
    pub names: &'a [String],
    pub values: &'a [String],
}

impl Serialize for OrderedObject<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.names.iter().zip(self.values))
    }
}
