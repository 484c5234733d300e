//! Counters on every statement and condition, for the cost of a call.

use std::collections::BTreeMap;

use casewright_model::FIRST_PLACE;

use super::edits::{Edit, apply};
use super::meter::{loop_guard, redirection};
use crate::syntax::{Kind, Node, Tree, assertion};

#[derive(Default)]
pub struct Tally {
    pub text: Vec<u8>,
    /// For each place, its line in the unit. None for one in a header.
    pub lines: Vec<Option<u32>>,
}

struct Counter<'a> {
    tree: &'a Tree,
    is_own: bool,
    edits: Vec<Edit>,
    /// Declarations for the start of the current function.
    locals: String,
    lines: Vec<Option<u32>>,
}

impl Counter<'_> {
    fn count(&mut self, node: &Node) -> String {
        self.lines.push(self.is_own.then_some(node.origin.line));
        format!("cw_count({})", FIRST_PLACE as usize + self.lines.len() - 1)
    }

    fn visit(&mut self, node: &Node) {
        if node.constant.is_some()
            || matches!(node.kind, Kind::Asm | Kind::Declaration { is_static: true, .. })
        {
            return;
        }
        for (index, child) in node.children.iter().enumerate() {
            let is_operand =
                node.is_logical() || node.condition().is_some_and(|condition| std::ptr::eq(condition, child));
            let is_test =
                (is_operand && !child.bare().is_logical()) || (node.kind == Kind::Switch && index == 0);
            let is_value = matches!(node.kind, Kind::Declaration { .. })
                && child.kind != Kind::Other
                && child.constant.is_none()
                && self.tree.types.is_number(node.ty);
            let is_counted = (is_test || is_value) && child.truth().is_none();
            let is_body = node.is_loop() && node.loop_body().is_some_and(|body| std::ptr::eq(body, child));
            let mut before = match &child.kind {
                _ if is_counted => format!("({},", self.count(child)),
                _ if !node.has_statement_at(index) || child.constant.is_some() => String::new(),
                _ if child.is_loop() => format!("if((cw_turns{}=0));else ", child.range.start),
                Kind::Goto | Kind::Break | Kind::Continue | Kind::Return => {
                    format!("if({},0);else ", self.count(child))
                }
                Kind::Call | Kind::Binary { .. } | Kind::Unary(_) | Kind::Cast | Kind::Transparent => {
                    format!("{},", self.count(child))
                }
                _ => String::new(),
            };
            if is_body {
                self.locals += &format!("unsigned cw_turns{}=0;", node.range.start);
                before.insert_str(0, &format!("if(cw_turn(++cw_turns{}),0);else ", node.range.start));
            }
            if is_body && node.is_endless_loop() {
                before.insert_str(
                    0,
                    &if assertion::is_halt(node) {
                        loop_guard(node).into()
                    } else {
                        format!("if({},0);else ", self.count(node))
                    },
                );
            }
            self.edits.extend((!before.is_empty()).then(|| Edit::insert(child.range.start, before)));
            self.visit(child);
            self.edits.extend(is_counted.then(|| Edit::insert(child.range.end, ")")));
        }
    }
}

pub fn tally(tree: &Tree, redirects: &BTreeMap<String, String>) -> Tally {
    let mut counter =
        Counter { tree, is_own: false, locals: String::new(), edits: Vec::new(), lines: Vec::new() };
    for (function, body) in
        tree.functions.values().filter_map(|function| Some((function, function.body.as_ref()?)))
    {
        counter.is_own = function.is_own;
        let opening = counter.edits.len();
        counter.visit(body);
        counter.edits.insert(
            opening,
            Edit::insert(body.range.start, format!("{{{}cw_descend();", std::mem::take(&mut counter.locals))),
        );
        counter.edits.push(Edit::insert(body.range.end, "}"));
    }
    tree.code()
        .for_each(|code| code.for_each(&mut |node| counter.edits.extend(redirection(node, redirects))));
    Tally { text: apply(&tree.text, 0..tree.text.len(), &mut counter.edits), lines: counter.lines }
}
