//! Endless loops with which linked files give up.

use super::syntax::edits::{Edit, apply};
use super::syntax::{Tree, assertion};

/// A linked file's text, in which `while (1);` traps. No probe sees such a loop, and waiting for it is slow.
pub fn with_traps_for_halts(tree: &Tree) -> Vec<u8> {
    let mut edits = Vec::new();
    for body in tree.functions.values().filter_map(|function| function.body.as_ref()) {
        body.for_each(&mut |node| {
            if assertion::is_halt(node) {
                edits.push(Edit::insert(node.range.start, "if(__builtin_trap(),0);else "));
            }
        });
    }
    apply(&tree.text, 0..tree.text.len(), &mut edits)
}
