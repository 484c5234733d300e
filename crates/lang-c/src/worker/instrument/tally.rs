//! Counters on every statement and condition, for the cost of a call.

use std::collections::BTreeMap;

use casewright_model::FIRST_PLACE;

use super::meter::{loop_guard, redirection};
use crate::read::syntax::edits::{Edit, apply};
use crate::read::syntax::{Function, Kind, Node, Tree, assertion};

/// A place in the code that has a counter.
pub struct CountedPlace {
    pub function: String,
    /// None for a place in a header.
    line: Option<u32>,
    /// It counts as a step. The others only mark the way for counting instructions.
    pub is_step: bool,
}

#[derive(Default)]
pub struct Tally {
    pub text: Vec<u8>,
    /// For each place, its line in the unit. None for one in a header.
    pub lines: Vec<Option<u32>>,
    /// The first is number [`FIRST_PLACE`].
    pub places: Vec<CountedPlace>,
}

struct Counter<'a> {
    tree: &'a Tree,
    function: &'a Function,
    /// Whether the start of a function and the arms of `?:` are places too.
    marks_routes: bool,
    edits: Vec<Edit>,
    /// Declarations for the start of the function.
    locals: String,
    places: &'a mut Vec<CountedPlace>,
}

impl Counter<'_> {
    /// Gives the number of a new place.
    fn add_place(&mut self, line: u32, is_step: bool) -> usize {
        let line = self.function.is_own.then_some(line);
        self.places.push(CountedPlace { function: self.function.name.clone(), line, is_step });
        FIRST_PLACE as usize + self.places.len() - 1
    }

    fn count(&mut self, node: &Node) -> String {
        format!("cw_count({})", self.add_place(node.origin.line, true))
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
            let is_arm =
                self.marks_routes && node.kind == Kind::Conditional && index > 0 && child.constant.is_none();
            let mut before = match &child.kind {
                _ if is_counted => format!("({},", self.count(child)),
                _ if is_arm => format!("(cw_pass({}),", self.add_place(child.origin.line, false)),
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
            self.edits.extend((is_counted || is_arm).then(|| Edit::insert(child.range.end, ")")));
        }
    }
}

impl Tally {
    /// As [`tally`], with the further places that tell every way through a function apart. Its text needs the macros
    /// `cw_open` and `cw_pass`. The first place of each function is its start.
    pub fn with_routes(tree: &Tree, redirects: &BTreeMap<String, String>) -> Self {
        Self::new(tree, redirects, true)
    }

    fn new(tree: &Tree, redirects: &BTreeMap<String, String>, marks_routes: bool) -> Self {
        let mut places = Vec::new();
        let mut edits = Vec::new();
        for function in tree.functions.values() {
            let Some(body) = &function.body else { continue };
            let mut counter = Counter {
                tree,
                function,
                marks_routes,
                edits: Vec::new(),
                locals: String::new(),
                places: &mut places,
            };
            if marks_routes {
                counter.locals = format!("cw_open({});", counter.add_place(function.line, false));
            }
            counter.visit(body);
            edits.push(Edit::insert(body.range.start, format!("{{{}cw_descend();", counter.locals)));
            edits.append(&mut counter.edits);
            edits.push(Edit::insert(body.range.end, "}"));
        }
        for code in tree.code() {
            code.for_each(&mut |node| edits.extend(redirection(node, redirects)));
        }
        let text = apply(&tree.text, 0..tree.text.len(), &mut edits);
        Self { text, lines: places.iter().map(|place| place.line).collect(), places }
    }
}

pub fn tally(tree: &Tree, redirects: &BTreeMap<String, String>) -> Tally {
    Tally::new(tree, redirects, false)
}
