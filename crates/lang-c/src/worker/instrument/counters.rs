//! Counters on every statement and condition, for the cost of a call.

use std::collections::BTreeMap;

use casewright_model::FIRST_PLACE;

use super::meter::{loop_guard, redirection};
use crate::read::syntax::edits::{Edit, apply};
use crate::read::syntax::{Function, Kind, Node, Tree, assertion};

/// A place in the code that has a counter.
pub struct CounterPlace {
    pub function: String,
    /// Its line in the unit. A place in a header has none.
    line: Option<u32>,
    /// Whether it counts as a step. The other places only mark the way for counting instructions.
    pub is_step: bool,
}

/// A unit's text with counters, and the place that each one stands for.
pub struct CostCounters {
    pub text: Vec<u8>,
    /// The line of each place in the unit. A place in a header has none.
    pub lines: Vec<Option<u32>>,
    /// The places in the order of their numbers, which start at [`FIRST_PLACE`].
    pub places: Vec<CounterPlace>,
}

/// Adds the counters to one function.
struct FunctionCounter<'a> {
    tree: &'a Tree,
    function: &'a Function,
    /// Whether the start of a function and the arms of `?:` are places too.
    marks_routes: bool,
    edits: Vec<Edit>,
    /// Declarations for the start of the function.
    locals: String,
    places: &'a mut Vec<CounterPlace>,
}

impl FunctionCounter<'_> {
    /// Adds a place, and gives its number.
    fn add_place(&mut self, line: u32, is_step: bool) -> usize {
        let line = self.function.is_own.then_some(line);
        self.places.push(CounterPlace { function: self.function.name.clone(), line, is_step });
        FIRST_PLACE as usize + self.places.len() - 1
    }

    /// Adds a place for a step, and gives the call that counts it.
    fn count(&mut self, node: &Node) -> String {
        format!("cw_count({})", self.add_place(node.origin.line, true))
    }

    /// Whether the child at `index` is an expression that counts as a step: a condition, the value of a `switch`, or the
    /// first value of a number.
    fn is_counted_expression(&self, parent: &Node, index: usize) -> bool {
        let child = &parent.children[index];
        let is_operand =
            parent.is_logical() || parent.condition().is_some_and(|condition| std::ptr::eq(condition, child));
        let is_test =
            (is_operand && !child.bare().is_logical()) || (parent.kind == Kind::Switch && index == 0);
        let is_value = matches!(parent.kind, Kind::Declaration { .. })
            && child.kind != Kind::Other
            && child.constant.is_none()
            && self.tree.types.is_number(parent.ty);
        (is_test || is_value) && child.truth().is_none()
    }

    /// The text that goes before a statement. It counts the statement, or for a loop starts the count of its turns.
    fn statement_prefix(&mut self, statement: &Node) -> String {
        match statement.kind {
            _ if statement.constant.is_some() => String::new(),
            _ if statement.is_loop() => format!("if((cw_turns{}=0));else ", statement.range.start),
            Kind::Goto | Kind::Break | Kind::Continue | Kind::Return => {
                format!("if({},0);else ", self.count(statement))
            }
            Kind::Call | Kind::Binary { .. } | Kind::Unary(_) | Kind::Cast | Kind::Transparent => {
                format!("{},", self.count(statement))
            }
            _ => String::new(),
        }
    }

    /// The text that goes before the body of a loop, and counts its turns.
    fn turn_prefix(&mut self, repetition: &Node) -> String {
        let turns = format!("cw_turns{}", repetition.range.start);
        self.locals += &format!("unsigned {turns}=0;");
        // An endless loop has no condition that would count as a step.
        let step = if !repetition.is_endless_loop() {
            String::new()
        } else if assertion::is_halt(repetition) {
            loop_guard(repetition).into()
        } else {
            format!("if({},0);else ", self.count(repetition))
        };
        format!("{step}if(cw_turn(++{turns}),0);else ")
    }

    fn visit(&mut self, node: &Node) {
        if node.constant.is_some()
            || matches!(node.kind, Kind::Asm | Kind::Declaration { is_static: true, .. })
        {
            return;
        }
        for (index, child) in node.children.iter().enumerate() {
            let is_counted = self.is_counted_expression(node, index);
            let is_arm =
                self.marks_routes && node.kind == Kind::Conditional && index > 0 && child.constant.is_none();
            let mut before = if is_counted {
                format!("({},", self.count(child))
            } else if is_arm {
                format!("(cw_pass({}),", self.add_place(child.origin.line, false))
            } else if node.has_statement_at(index) {
                self.statement_prefix(child)
            } else {
                String::new()
            };
            if node.is_loop() && node.loop_body().is_some_and(|body| std::ptr::eq(body, child)) {
                before.insert_str(0, &self.turn_prefix(node));
            }
            if !before.is_empty() {
                self.edits.push(Edit::insert(child.range.start, before));
            }
            self.visit(child);
            if is_counted || is_arm {
                self.edits.push(Edit::insert(child.range.end, ")"));
            }
        }
    }
}

impl CostCounters {
    /// The unit with a counter on each step.
    pub fn of_steps(tree: &Tree, redirects: &BTreeMap<String, String>) -> Self {
        Self::new(tree, redirects, false)
    }

    /// As [`Self::of_steps`], with the further places that tell every way through a function apart. Its text needs the macros
    /// `cw_open` and `cw_pass`. The first place of each function is its start.
    pub fn with_routes(tree: &Tree, redirects: &BTreeMap<String, String>) -> Self {
        Self::new(tree, redirects, true)
    }

    fn new(tree: &Tree, redirects: &BTreeMap<String, String>, marks_routes: bool) -> Self {
        let mut places = Vec::new();
        let mut edits = Vec::new();
        for function in tree.functions.values() {
            let Some(body) = &function.body else { continue };
            let mut counter = FunctionCounter {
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
