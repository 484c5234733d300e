//! Recognises assertions after their macros are expanded. A failed one rejects the input; it is not a fault.

use super::{Kind, Node};

/// `while (1);`, which is how firmware stops.
pub fn is_halt(node: &Node) -> bool {
    let does_something = |node: &Node| {
        node.children.is_empty()
            && node.constant.is_none()
            && !matches!(node.kind, Kind::Block | Kind::Other | Kind::Asm)
    };
    node.is_endless_loop() && !node.any(&does_something)
}

/// The handler that a call names. One that is given the condition itself is an ordinary function.
pub fn handler_of(node: &Node) -> Option<&str> {
    let is_fixed = |argument: &Node| {
        !argument.any(&|node| {
            matches!(node.kind, Kind::Parameter(_) | Kind::Local(_) | Kind::Global(_) | Kind::Call)
        })
    };
    node.callee()
        .filter(|name| name.to_lowercase().contains("assert") && node.children[1..].iter().all(is_fixed))
}

/// Whether running a statement is sure to end in an assertion's handler.
pub fn fails(node: &Node) -> bool {
    match node.kind {
        Kind::Block | Kind::Transparent | Kind::Cast | Kind::Binary { operator: ",", .. } => node
            .children
            .iter()
            .take_while(|child| !child.any(&|inner| inner.kind == Kind::Return))
            .any(fails),
        Kind::Do if !node.is_endless_loop() => fails(&node.children[0]),
        _ => is_halt(node) || handler_of(node).is_some(),
    }
}

/// For an `if` or `?:` that is an assertion, the value of its condition that fails.
pub fn failing_side(node: &Node) -> Option<bool> {
    if !matches!(node.kind, Kind::If | Kind::Conditional) {
        return None;
    }
    node.children[1..].iter().position(fails).map(|branch| branch == 0)
}
