//! The control-flow graph of one function, down to single conditions and uses of variables.

use std::collections::BTreeMap;

use crate::read::syntax::{Function, Kind, Node, Tree, TypeId, assertion};

#[derive(Clone, Copy)]
pub enum Event<'a> {
    Pass,
    Exit,
    /// A condition, or the test for one `case`. It has a successor for false and one for true.
    Fork(&'a Node),
    /// A label or the start of a loop's body. No point of its loop comes before `first`.
    Repeat {
        first: usize,
    },
    /// The node is none for a parameter's value on entry.
    Definition {
        variable: usize,
        node: Option<&'a Node>,
    },
    /// A declaration without a value.
    Reset {
        variable: usize,
    },
    Use {
        variable: usize,
        node: &'a Node,
        context: &'a Node,
    },
}

pub struct Point<'a> {
    pub event: Event<'a>,
    pub next: Vec<usize>,
}

/// Points are in the order of evaluation, and the first is the entry.
pub struct Graph<'a> {
    pub points: Vec<Point<'a>>,
    /// The names of the parameters and automatic locals that hold a number or a pointer.
    pub variables: Vec<&'a str>,
}

/// The points from which control goes on to whatever is added next.
type Ends = Vec<usize>;

struct Builder<'a> {
    tree: &'a Tree,
    function: &'a Function,
    graph: Graph<'a>,
    ends: Ends,
    /// Each name, with its variable if it is one that is followed.
    scope: Vec<(&'a str, Option<usize>)>,
    /// The statement or condition that is being read.
    context: &'a Node,
    breaks: Ends,
    continues: Ends,
    /// The way into each `case` and `default`, by its position.
    entries: BTreeMap<usize, Ends>,
    labels: BTreeMap<String, usize>,
    gotos: Vec<(String, Ends)>,
}

impl<'a> Graph<'a> {
    pub fn new(tree: &'a Tree, function: &'a Function, body: &'a Node) -> Self {
        let mut builder = Builder {
            tree,
            function,
            graph: Self { points: Vec::new(), variables: Vec::new() },
            ends: Vec::new(),
            scope: Vec::new(),
            context: body,
            breaks: Vec::new(),
            continues: Vec::new(),
            entries: BTreeMap::new(),
            labels: BTreeMap::new(),
            gotos: Vec::new(),
        };
        builder.add(Event::Pass);
        for (name, &ty) in function.parameter_names.iter().zip(&function.signature.parameters) {
            if let Some(variable) = builder.declare(name, ty, true) {
                builder.add(Event::Definition { variable, node: None });
            }
        }
        builder.visit(body);
        builder.add(Event::Exit);
        for (target, ends) in std::mem::take(&mut builder.gotos) {
            // A computed `goto` may lead to any label.
            let labels = builder
                .labels
                .get(&target)
                .map_or(builder.labels.values().copied().collect(), |&at| vec![at]);
            ends.into_iter().for_each(|end| builder.graph.points[end].next.extend(&labels));
        }
        builder.graph
    }
}

impl<'a> Builder<'a> {
    fn link(&mut self, to: usize) {
        std::mem::take(&mut self.ends).into_iter().for_each(|end| self.graph.points[end].next.push(to));
    }

    fn add(&mut self, event: Event<'a>) -> usize {
        let point = self.graph.points.len();
        self.graph.points.push(Point { event, next: Vec::new() });
        self.link(point);
        self.ends = vec![point];
        point
    }

    fn fork(&mut self, node: &'a Node) -> [Ends; 2] {
        let fork = self.add(Event::Fork(node));
        [(); 2].map(|()| {
            self.ends = vec![fork];
            vec![self.add(Event::Pass)]
        })
    }

    fn declare(&mut self, name: &'a str, ty: TypeId, is_automatic: bool) -> Option<usize> {
        let is_scalar = self.tree.types.is_number(ty) || self.tree.types.pointee(ty).is_some();
        let variable = (is_scalar && is_automatic).then_some(self.graph.variables.len());
        self.graph.variables.extend(variable.map(|_| name));
        self.scope.push((name, variable));
        variable
    }

    fn variable(&self, node: &Node) -> Option<usize> {
        let name = match &node.bare().kind {
            Kind::Local(name) => name,
            Kind::Parameter(index) => &self.function.parameter_names[*index],
            _ => return None,
        };
        self.scope.iter().rfind(|(known, _)| known == name)?.1
    }

    /// Gives the ends for false and for true.
    fn decide(&mut self, node: &'a Node) -> [Ends; 2] {
        let core = node.bare();
        let mut ends = [Vec::new(), Vec::new()];
        match (&core.kind, core.truth()) {
            (_, Some(truth)) => ends[usize::from(truth)] = std::mem::take(&mut self.ends),
            (Kind::Unary("!"), _) => {
                ends = self.decide(&core.children[0]);
                ends.reverse();
            }
            (Kind::Binary { operator, .. }, _) if core.is_logical() => {
                ends = self.decide(&core.children[0]);
                self.ends = std::mem::take(&mut ends[usize::from(*operator == "&&")]);
                ends.iter_mut().zip(self.decide(&core.children[1])).for_each(|(all, more)| all.extend(more));
            }
            _ => {
                self.visit_as_context(core);
                ends = self.fork(core);
            }
        }
        ends
    }

    fn visit_as_context(&mut self, node: &'a Node) {
        let outer = std::mem::replace(&mut self.context, node);
        self.visit(node);
        self.context = outer;
    }

    fn visit(&mut self, node: &'a Node) {
        let (children, context) = (node.children.as_slice(), self.context);
        let changed = children.first().and_then(|operand| self.variable(operand));
        match (&node.kind, changed) {
            _ if node.constant.is_some() => {}
            (Kind::Asm, _) => {}
            (Kind::Block, _) => {
                let outer = self.scope.len();
                children.iter().for_each(|child| self.visit_as_context(child));
                self.scope.truncate(outer);
            }
            (Kind::If | Kind::Conditional, _) => self.branch(node),
            (Kind::While | Kind::Do | Kind::For { .. }, _) => self.repetition(node),
            (Kind::Switch, _) => self.switch(node),
            (Kind::Case | Kind::Default | Kind::Label, _) => self.label(node),
            (Kind::Goto, _) => {
                let target = self.tree.expanded(node).trim_start_matches("goto").trim().to_string();
                self.gotos.push((target, std::mem::take(&mut self.ends)));
            }
            (Kind::Break, _) => self.breaks.append(&mut self.ends),
            (Kind::Continue, _) => self.continues.append(&mut self.ends),
            (Kind::Declaration { name, is_static }, _) => self.declaration(node, name, *is_static),
            (Kind::Binary { .. }, _) if node.is_logical() => self.ends = self.decide(node).concat(),
            (Kind::Local(_) | Kind::Parameter(_), _) => {
                if let Some(variable) = self.variable(node) {
                    self.add(Event::Use { variable, node, context });
                }
            }
            // What gets a variable's address is taken to write it.
            (Kind::Unary("++" | "--" | "&") | Kind::Binary { .. }, Some(variable))
                if node.operator().is_none() || node.is_assignment() =>
            {
                if node.kind != Kind::Unary("&") && node.operator() != Some("=") {
                    self.add(Event::Use { variable, node, context });
                }
                children[1..].iter().for_each(|child| self.visit(child));
                self.add(Event::Definition { variable, node: Some(node) });
            }
            // clang evaluates the right side first.
            _ if node.is_assignment() => children.iter().rev().for_each(|child| self.visit(child)),
            _ => {
                children.iter().for_each(|child| self.visit(child));
                let callee = node.callee().and_then(|name| self.tree.functions.get(name));
                if node.kind == Kind::Return || callee.is_some_and(|callee| callee.never_returns) {
                    self.add(Event::Exit);
                    self.ends.clear();
                }
            }
        }
    }

    fn declaration(&mut self, node: &'a Node, name: &'a str, is_static: bool) {
        // A probe cannot be declared beside these.
        let text = self.tree.expanded(self.context);
        let is_followed = !is_static && !text.contains("__auto_type") && !text.contains("cleanup");
        let variable = self.declare(name, node.ty, is_followed);
        node.children.iter().filter(|_| !is_static).for_each(|child| self.visit(child));
        if let Some(variable) = variable {
            self.add(match node.children.is_empty() {
                true => Event::Reset { variable },
                false => Event::Definition { variable, node: Some(node) },
            });
        }
    }

    fn branch(&mut self, node: &'a Node) {
        let [when_false, when_true] = self.decide(&node.children[0]);
        let mut after = Vec::new();
        for (arm, ends) in [(node.children.get(1), when_true), (node.children.get(2), when_false)] {
            self.ends = ends;
            match arm {
                Some(arm) if assertion::fails(arm) => self.ends.clear(),
                Some(arm) if node.kind == Kind::If => self.visit_as_context(arm),
                Some(arm) => self.visit(arm),
                None => {}
            }
            after.append(&mut self.ends);
        }
        self.ends = after;
    }

    fn repetition(&mut self, node: &'a Node) {
        let Some(body) = node.loop_body() else { return };
        let outer = (std::mem::take(&mut self.breaks), std::mem::take(&mut self.continues), self.scope.len());
        let is_for = matches!(node.kind, Kind::For { .. });
        let head = if is_for { &node.children[..node.children.len() - 1] } else { &[] };
        let is_first_slot = |child: &&Node| self.tree.last_byte_before(child.range.start) == Some(b'(');
        let start = head.first().filter(is_first_slot);
        let is_condition =
            |child: &Node| node.condition().is_some_and(|condition| std::ptr::eq(child, condition));
        let step = head[usize::from(start.is_some())..].last().filter(|child| !is_condition(child));

        start.into_iter().for_each(|start| self.visit_as_context(start));
        let first = self.add(Event::Pass);
        let test = |this: &mut Self| {
            if let Some([left, stayed]) = node.condition().map(|condition| this.decide(condition)) {
                this.breaks.extend(left);
                this.ends = stayed;
            }
        };
        if node.kind != Kind::Do {
            test(self);
        }
        self.add(Event::Repeat { first });
        self.visit_as_context(body);
        self.ends.append(&mut self.continues);
        step.into_iter().for_each(|step| self.visit_as_context(step));
        if node.kind == Kind::Do {
            test(self);
        }
        self.link(first);
        self.ends = std::mem::replace(&mut self.breaks, outer.0);
        self.continues = outer.1;
        self.scope.truncate(outer.2);
    }

    /// A `switch` tests its cases one after the other.
    fn switch(&mut self, node: &'a Node) {
        let (value, body) = (&node.children[0], &node.children[1]);
        self.visit_as_context(value);
        let (cases, default) = node.switch_labels();
        for case in cases {
            let [other, taken] = self.fork(case);
            self.entries.insert(case.range.start, taken);
            self.ends = other;
        }
        let (outer, unmatched) = (std::mem::take(&mut self.breaks), std::mem::take(&mut self.ends));
        match default {
            Some(default) => drop(self.entries.insert(default.range.start, unmatched)),
            None => self.breaks = unmatched,
        }
        self.visit_as_context(body);
        self.ends.extend(std::mem::replace(&mut self.breaks, outer));
    }

    fn label(&mut self, node: &'a Node) {
        self.ends.extend(self.entries.remove(&node.range.start).unwrap_or_default());
        if node.kind == Kind::Label {
            let point = self.add(Event::Repeat { first: self.graph.points.len() });
            self.labels.insert(self.tree.label_name(node), point);
        }
        match node.children.last() {
            Some(statement) if assertion::fails(statement) => self.ends.clear(),
            statement => statement.into_iter().for_each(|statement| self.visit_as_context(statement)),
        }
    }
}
