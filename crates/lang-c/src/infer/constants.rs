//! The constants of the source, with which the search seeds its inputs.

use std::collections::BTreeSet;

use casewright_model::Program;

use super::contract::option_words;
use super::stubs::library::{ERRNO_FUNCTION, failing_texts};
use crate::read::facts::Facts;
use crate::read::syntax::{Kind, Node, Number, Tree, assertion};

const MAX_WORD_BYTES: usize = 40;
const MAX_FLOATS: usize = 256;
/// The entries of tables are taken only while there are fewer integers than this, or they would drown the others.
const MAX_TABLE_INTEGERS: usize = 64;
/// Linked files may add half as many integers as the unit has, but always this many.
const MIN_LINKED_INTEGERS: usize = 16;

#[derive(Default)]
struct Constants {
    integers: BTreeSet<i128>,
    floats: Vec<f64>,
    words: BTreeSet<Vec<u8>>,
}

impl Constants {
    /// Adds the constants within `code`, from the last to the first. It takes integers until there are `max_integers`.
    fn add_from(&mut self, code: &Node, max_integers: usize) {
        let mut pending = vec![code];
        while let Some(node) = pending.pop() {
            // The arguments of an assertion's handler are only a file name, a line number and a message.
            if assertion::handler_of(node).is_some() {
                continue;
            }
            match (&node.kind, node.constant) {
                (_, Some(Number::Int(value))) => {
                    if self.integers.len() < max_integers {
                        self.integers.insert(value);
                    }
                }
                (_, Some(Number::Float(value))) => {
                    if !self.floats.contains(&value) && self.floats.len() < MAX_FLOATS {
                        self.floats.push(value);
                    }
                }
                (Kind::Text(text), _) => {
                    if (1..=MAX_WORD_BYTES).contains(&text.len()) {
                        self.words.insert(text.clone());
                    }
                }
                _ => pending.extend(&node.children),
            }
        }
    }
}

/// Gives the program the unit's constants, and those that linked files compare their inputs with.
pub fn collect_constants(tree: &Tree, facts: &Facts, program: &mut Program) {
    let mut constants = Constants::default();
    for initialiser in tree.variables.values().rev().filter_map(|variable| variable.initialiser.as_ref()) {
        constants.add_from(initialiser, MAX_TABLE_INTEGERS);
    }
    for body in tree.own_functions().into_iter().rev().filter_map(|function| function.body.as_ref()) {
        constants.add_from(body, usize::MAX);
    }
    let linked: BTreeSet<i128> =
        facts.uses.values().flat_map(|uses| uses.constants.keys().copied()).collect();
    let room = (constants.integers.len() / 2).max(MIN_LINKED_INTEGERS);
    constants.integers.extend(linked.into_iter().take(room));
    if tree.functions.contains_key(ERRNO_FUNCTION) {
        let texts = tree.functions.keys().flat_map(|function| failing_texts(function));
        constants.words.extend(texts.map(|text| text.as_bytes().to_vec()));
    }

    constants.words.extend(option_words(tree));

    program.integers = constants.integers.into_iter().collect();
    program.floats = constants.floats;
    program.words = constants.words.into_iter().collect();
}
