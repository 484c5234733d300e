//! A decision as a list of conditions, each of which leads to a later one or to a result.

use crate::read::syntax::{Kind, Node};

/// Where evaluation goes after a condition.
#[derive(Clone, Copy, PartialEq)]
pub enum Next {
    Condition(usize),
    Result(bool),
}

pub struct Condition<'a> {
    pub node: &'a Node,
    /// After false and after true.
    pub next: [Next; 2],
}

pub fn count_conditions(node: &Node) -> usize {
    let core = node.bare();
    match core.kind {
        _ if core.truth().is_some() => 1,
        Kind::Unary("!") => count_conditions(&core.children[0]),
        _ if core.is_logical() => core.children.iter().map(count_conditions).sum(),
        _ => 1,
    }
}

pub fn flatten<'a>(node: &'a Node, next: [Next; 2], conditions: &mut Vec<Condition<'a>>) {
    let core = node.bare();
    match (&core.kind, core.children.as_slice()) {
        _ if core.truth().is_some() => conditions.push(Condition { node: core, next }),
        (Kind::Unary("!"), [operand]) => flatten(operand, [next[1], next[0]], conditions),
        (Kind::Binary { operator, .. }, [left, right]) if core.is_logical() => {
            let onward = Next::Condition(conditions.len() + count_conditions(left));
            flatten(left, if *operator == "&&" { [next[0], onward] } else { [onward, next[1]] }, conditions);
            flatten(right, next, conditions);
        }
        _ => conditions.push(Condition { node: core, next }),
    }
}
