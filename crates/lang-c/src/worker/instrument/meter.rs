//! The least that a worker needs of the code: loops and calls spend fuel, and stubs are reached.

use std::collections::BTreeMap;

use crate::read::syntax::edits::{Edit, apply};
use crate::read::syntax::{Kind, Node, Tree, assertion};

/// What goes before the body of a loop. The `else` keeps an `else` that follows with its own `if`.
pub fn loop_guard(repetition: &Node) -> &'static str {
    if assertion::is_halt(repetition) { "if(cw_reject(),0);else " } else { "if(!cw_spend());else " }
}

/// The edit that sends a use of a function to its stub.
pub fn redirection(node: &Node, redirects: &BTreeMap<String, String>) -> Option<Edit> {
    let Kind::Function(name) = &node.kind else { return None };
    Some(Edit { at: node.range.start, removed: name.len(), inserted: redirects.get(name)?.clone() })
}

pub fn meter(tree: &Tree, redirects: &BTreeMap<String, String>) -> Vec<u8> {
    let mut edits = Vec::new();
    for body in tree.functions.values().filter_map(|function| function.body.as_ref()) {
        edits.extend([Edit::insert(body.range.start, "{cw_call();"), Edit::insert(body.range.end, "}")]);
    }
    for code in tree.code() {
        code.for_each(&mut |node| {
            let repeated = node.loop_body().or((node.kind == Kind::Goto).then_some(node));
            edits.extend(repeated.map(|code| Edit::insert(code.range.start, loop_guard(node))));
            edits.extend(redirection(node, redirects));
        });
    }
    apply(&tree.text, 0..tree.text.len(), &mut edits)
}
