//! A goal for each statement.

use std::collections::BTreeSet;

use casewright_model::{Role, Want};

use super::Instrumenter;
use crate::read::syntax::{Kind, Node, Tree, assertion};

/// A statement of a macro's body that starts with an argument lies in the middle of the macro's use.
fn is_written(tree: &Tree, node: &Node) -> bool {
    let after = tree.source.get(node.origin.range.end..).unwrap_or_default().trim_ascii_start();
    let text = tree.written(node);
    let closes_first = text.find(')').is_some_and(|close| !text[..close].contains('('));
    !after.starts_with(b")") && !after.starts_with(b",") && (!closes_first || text.contains(['\'', '"']))
}

/// The statements that do something. The use of a macro is one, whatever it expands to.
pub fn written_in(tree: &Tree, body: &Node) -> BTreeSet<*const Node> {
    let (mut found, mut places) = (BTreeSet::new(), BTreeSet::new());
    let mut pending = vec![(body, false)];
    while let Some((node, is_statement)) = pending.pop() {
        if assertion::fails(node) || node.constant.is_some() {
            continue;
        }
        let acts = match node.kind {
            Kind::Block | Kind::Label | Kind::Case | Kind::Default => false,
            // Declarations and empty statements, but not GNU's `({ })`.
            Kind::Other => tree.text.get(node.range.start) == Some(&b'('),
            _ => true,
        };
        if is_statement && acts && is_written(tree, node) && places.insert(node.origin.range.start) {
            found.insert(std::ptr::from_ref(node));
        }
        pending.extend(
            node.children
                .iter()
                .enumerate()
                .rev()
                .map(|(index, child)| (child, node.has_statement_at(index))),
        );
    }
    found
}

impl Instrumenter<'_> {
    pub(super) fn mark_statement(&mut self, node: &Node) {
        if !self.statements.remove(&std::ptr::from_ref(node)) {
            return;
        }
        let keyword = self
            .tree
            .expanded(node)
            .split(|c: char| !c.is_alphabetic())
            .next()
            .unwrap_or_default()
            .to_string();
        let text = match (&node.kind, node.condition().or(node.children.first())) {
            (Kind::If | Kind::While | Kind::Do | Kind::For { .. } | Kind::Switch, Some(head))
                if self.tree.written(node).starts_with(&keyword) =>
            {
                format!("{keyword} ({})", self.describe(head, node))
            }
            _ => self.tree.written(node),
        };
        let site = self.add_site(Role::Statement, node, text, [Want::Nothing, Want::Goal]);
        let is_expression = !matches!(
            node.kind,
            Kind::If
                | Kind::While
                | Kind::Do
                | Kind::For { .. }
                | Kind::Switch
                | Kind::Goto
                | Kind::Break
                | Kind::Continue
                | Kind::Return
                | Kind::Asm
        );
        // An expression stays one, as it may be the value of a `({ })`.
        self.insert(
            node.range.start,
            if is_expression { format!("cw_mark({site}),") } else { format!("if(cw_mark({site}),0);else ") },
        );
    }
}
