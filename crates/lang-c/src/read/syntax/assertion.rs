//! Recognises assertions after their macros are expanded. A failed one rejects the input; it is not a fault.

use heck::ToSnakeCase;

use super::{Kind, Node};

/// The words with which the name of a handler says that an assertion has failed.
const FAILURE_WORDS: [&str; 12] = [
    "fail",
    "failed",
    "failure",
    "handler",
    "error",
    "called",
    "func",
    "hook",
    "violation",
    "panic",
    "abort",
    "trap",
];

/// Whether a node is a loop such as `while (1);`, which is how firmware stops.
pub fn is_halt(node: &Node) -> bool {
    let does_something = |node: &Node| {
        node.children.is_empty()
            && node.constant.is_none()
            && !matches!(node.kind, Kind::Block | Kind::Other | Kind::Asm)
    };
    node.is_endless_loop() && !node.any(&does_something)
}

/// The assertion handler that a call names. A function that is given the condition itself is no handler.
///
/// A chip select is asserted too, so the name has to speak of a failure, or the call has to pass a text or its line.
pub fn handler_of(node: &Node) -> Option<&str> {
    let is_fixed = |argument: &Node| {
        !argument.any(&|node| {
            matches!(node.kind, Kind::Parameter(_) | Kind::Local(_) | Kind::Global(_) | Kind::Call)
        })
    };
    let name = node.callee().filter(|name| name.to_lowercase().contains("assert"))?;
    let arguments = &node.children[1..];
    let tells_where =
        |node: &Node| matches!(node.kind, Kind::Text(_)) || node.int() == Some(node.origin.line.into());
    let names_failure = name.to_snake_case().split('_').any(|word| FAILURE_WORDS.contains(&word));
    let is_handler = names_failure || arguments.iter().any(|argument| argument.any(&tells_where));
    (is_handler && arguments.iter().all(is_fixed)).then_some(name)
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
