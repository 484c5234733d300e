//! The constants of the source, with which the search seeds its inputs.

use std::collections::BTreeSet;

use casewright_model::Program;

use crate::read::facts::Facts;
use crate::read::syntax::{Kind, Node, Number, Tree};

const MAX_WORD_BYTES: usize = 40;
const MAX_FLOATS: usize = 256;
/// The entries of tables are taken only while there are fewer integers than this, or they would drown the others.
const MAX_TABLE_INTEGERS: usize = 64;

/// The unit's constants, and what linked files compare their inputs with.
pub fn collect_constants(tree: &Tree, facts: &Facts, program: &mut Program) {
    let mut integers = BTreeSet::new();
    let mut words = BTreeSet::new();
    let bodies = tree.own_functions().into_iter().filter_map(|function| function.body.as_ref());
    let mut pending: Vec<(&Node, bool)> = bodies.map(|body| (body, false)).collect();
    pending
        .extend(tree.variables.values().filter_map(|variable| Some((variable.initialiser.as_ref()?, true))));
    while let Some((node, in_table)) = pending.pop() {
        match (&node.kind, node.constant) {
            _ if crate::read::syntax::assertion::handler_of(node).is_some() => {}
            (_, Some(Number::Int(value))) => {
                if !in_table || integers.len() < MAX_TABLE_INTEGERS {
                    integers.insert(value);
                }
            }
            (_, Some(Number::Float(value))) => {
                if !program.floats.contains(&value) && program.floats.len() < MAX_FLOATS {
                    program.floats.push(value);
                }
            }
            (Kind::Text(text), _) => {
                if (1..=MAX_WORD_BYTES).contains(&text.len()) {
                    words.insert(text.clone());
                }
            }
            _ => pending.extend(node.children.iter().map(|child| (child, in_table))),
        }
    }
    let linked = facts.uses.values().flat_map(|uses| uses.constants.keys().copied());
    let room = (integers.len() / 2).max(16);
    integers.extend(linked.collect::<BTreeSet<_>>().into_iter().take(room));
    program.integers = integers.into_iter().collect();
    program.words = words.into_iter().collect();
}
