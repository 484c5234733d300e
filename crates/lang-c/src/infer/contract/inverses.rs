//! The pairs of functions of which one gives back what the other was given.

use std::collections::BTreeMap;

use casewright_model::{InversePair, OperationId, Purpose};

use super::builder::ProgramBuilder;
use crate::read::names::identifier;

/// The verbs of inverse functions, whose names are otherwise the same.
const INVERSE_VERBS: [[&str; 2]; 20] = [
    ["encode", "decode"],
    ["encrypt", "decrypt"],
    ["compress", "decompress"],
    ["compress", "uncompress"],
    ["serialize", "deserialize"],
    ["serialise", "deserialise"],
    ["pack", "unpack"],
    ["escape", "unescape"],
    ["format", "parse"],
    ["write", "read"],
    ["store", "load"],
    ["save", "load"],
    ["set", "get"],
    ["put", "get"],
    ["add", "get"],
    ["insert", "find"],
    ["insert", "lookup"],
    ["push", "pop"],
    ["enqueue", "dequeue"],
    ["send", "receive"],
];

impl ProgramBuilder<'_> {
    pub fn add_inverse_pairs(&mut self) {
        let operations = self.program.operations.iter().enumerate();
        let public: BTreeMap<String, OperationId> = operations
            .filter(|(_, operation)| operation.purpose == Purpose::Tested && operation.relaxation.is_none())
            .map(|(id, operation)| (identifier(&operation.name), id))
            .collect();
        for (name, &forward) in &public {
            for [verb, inverse] in INVERSE_VERBS {
                let words: Vec<&str> =
                    name.split('_').map(|word| if word == verb { inverse } else { word }).collect();
                if let Some(&backward) = public.get(&words.join("_"))
                    && backward != forward
                {
                    self.program.inverse_pairs.push(InversePair { forward, backward });
                }
            }
        }
    }
}
