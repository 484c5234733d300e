//! Reads one function's facts off its body.

use std::collections::{BTreeMap, BTreeSet};

use super::{Effects, Facts, Holder, Uses};
use crate::read::names;
use crate::read::syntax::{Function, Kind, Node, Tree, assertion};

/// Adds the uses in a function's body or a global's initialiser to `facts`, and gives its effects.
pub fn walk(facts: &mut Facts, tree: &Tree, name: &str, function: Option<&Function>, code: &Node) -> Effects {
    let mut walker = Walker {
        facts,
        tree,
        function,
        name,
        effects: Effects::default(),
        aliases: BTreeMap::new(),
        asserting: false,
    };
    // Twice, as a loop can use a local before the text assigns to it.
    (0..2).for_each(|_| walker.visit(code, Access::Read));
    walker.effects
}

#[derive(Clone, Copy, PartialEq)]
enum Access {
    Read,
    Write,
    Both,
    /// Only its address is taken.
    Address,
}

struct Walker<'a> {
    facts: &'a mut Facts,
    tree: &'a Tree,
    function: Option<&'a Function>,
    name: &'a str,
    effects: Effects,
    /// Where each local's value came from. A parameter that is assigned to is here under its index.
    aliases: BTreeMap<String, BTreeSet<Holder>>,
    asserting: bool,
}

impl Walker<'_> {
    /// The holders that an expression's value comes from.
    fn sources(&self, node: &Node) -> Vec<Holder> {
        let node = node.uncast();
        let is_pointer = |node: &Node| !self.tree.types.is_number(node.ty);
        match &node.kind {
            Kind::Parameter(index) => {
                let assigned = self.aliases.get(&index.to_string()).into_iter().flatten().cloned();
                assigned.chain([Holder::Parameter(self.name.to_string(), *index)]).collect()
            }
            Kind::Unary("*") if self.tree.types.pointee(node.ty).is_some() => {
                let outer =
                    self.bases(node).into_iter().filter(|holder| matches!(holder, Holder::Parameter(..)));
                outer.map(|holder| Holder::Pointee(Box::new(holder))).collect()
            }
            Kind::Global(name) => vec![Holder::Global(name.clone())],
            Kind::Member { record, name } => vec![Holder::Field(record.clone(), name.clone())],
            Kind::Local(name) => self.aliases.get(name).into_iter().flatten().cloned().collect(),
            Kind::Call => vec![Holder::Result(node.callee().unwrap_or_default().to_string())],
            Kind::Unary("++" | "--") | Kind::Binary { operator: "+=" | "-=", .. } => {
                self.sources(&node.children[0])
            }
            Kind::Binary { operator: "=" | ",", .. } => self.sources(&node.children[1]),
            Kind::Binary { operator: "+" | "-", .. } if is_pointer(node) => node
                .children
                .iter()
                .filter(|child| is_pointer(child))
                .flat_map(|child| self.sources(child))
                .collect(),
            Kind::Binary { operator: "&", .. } => self.sources(&node.children[0]),
            Kind::Conditional => node.children[1..].iter().flat_map(|child| self.sources(child)).collect(),
            _ => Vec::new(),
        }
    }

    /// The pointers that an lvalue is reached through.
    fn bases(&self, lvalue: &Node) -> Vec<Holder> {
        let lvalue = lvalue.bare();
        match (&lvalue.kind, lvalue.children.first()) {
            (Kind::Member { .. }, Some(base)) if self.tree.types.record(base.ty).is_some() => {
                self.bases(base)
            }
            (Kind::Member { .. } | Kind::Subscript | Kind::Unary("*"), Some(base)) => self.sources(base),
            _ => Vec::new(),
        }
    }

    fn update(&mut self, holders: Vec<Holder>, change: impl Fn(&mut Uses)) {
        holders.into_iter().for_each(|holder| change(self.facts.uses.entry(holder).or_default()));
    }

    fn note(&mut self, node: &Node, change: impl Fn(&mut Uses)) {
        self.update(self.sources(node), change);
    }

    fn note_constant(&mut self, holders: Vec<Holder>, constant: &Node) {
        let Some(value) = constant.bare().int().or(constant.int()) else { return };
        let name = self.tree.constant_name(constant).map(String::from);
        self.update(holders, |uses| {
            let known = uses.constants.entry(value).or_default();
            *known = known.take().or(name.clone());
        });
    }

    fn note_truth_test(&mut self, node: &Node) {
        let is_exact = !matches!(node.uncast().operator(), Some("+" | "-"));
        if self.tree.types.pointee(node.ty).is_some() && is_exact {
            // An assertion may still allow null in some cases.
            let asserting = self.asserting;
            self.note(node, |uses| {
                *(if asserting { &mut uses.null_tested_later } else { &mut uses.null_tested }) = true
            });
        }
    }

    fn visit(&mut self, node: &Node, access: Access) {
        let was_asserting = self.asserting;
        self.asserting |= assertion::failing_side(node).is_some();
        self.note_access(node, access);
        self.note_operands(node);
        for (index, child) in node.children.iter().enumerate() {
            let is_array = |node: &Node| self.tree.types.pointee(node.bare().ty).is_none();
            let access = match node.kind {
                Kind::Transparent => access,
                Kind::Binary { operator: "=", .. } if index == 0 => Access::Write,
                Kind::Binary { .. } if index == 0 && node.is_assignment() => Access::Both,
                Kind::Unary("++" | "--") => Access::Both,
                Kind::Unary("&") => Access::Address,
                Kind::Member { .. } | Kind::Subscript if index == 0 && is_array(child) => access,
                _ => Access::Read,
            };
            self.visit(child, access);
        }
        self.asserting = was_asserting;
    }

    fn note_access(&mut self, node: &Node, access: Access) {
        let is_array = matches!(self.tree.types[node.ty].kind, crate::read::syntax::TypeKind::Array(..));
        let (reads, writes) = (access != Access::Write, access != Access::Read || is_array);
        if matches!(node.kind, Kind::Member { .. } | Kind::Global(_)) {
            let holders = self.sources(node);
            self.effects.reads.extend(holders.iter().filter(|_| reads).cloned());
            self.effects.writes.extend(holders.into_iter().filter(|_| writes));
        }
        if matches!(node.kind, Kind::Member { .. } | Kind::Subscript | Kind::Unary("*")) {
            self.update(self.bases(node), |uses| {
                uses.dereferenced_here = true;
                uses.read |= reads;
                uses.written |= writes;
            });
        }
    }

    fn note_operands(&mut self, node: &Node) {
        let types = &self.tree.types;
        let children = node.children.as_slice();
        self.effects.has_loop |= node.is_loop();
        node.condition().into_iter().for_each(|condition| self.note_truth_test(condition));
        match (&node.kind, children) {
            (Kind::Unary("!"), _) | (Kind::Binary { operator: "&&" | "||", .. }, _) => {
                children.iter().for_each(|child| self.note_truth_test(child));
            }
            (Kind::Binary { operator, .. }, [left, right]) if node.is_comparison() || *operator == "&" => {
                self.note_comparison(left, right, matches!(*operator, ">" | ">=" | "!="));
                self.note_comparison(right, left, matches!(*operator, "<" | "<=" | "!="));
            }
            (Kind::Binary { operator: "=", .. }, [target, value]) => {
                self.note_assignment(target.bare(), value)
            }
            (Kind::Declaration { name, is_static }, _) => {
                self.effects.has_static_locals |= *is_static && types.is_mutable(node.ty);
                let sources: Vec<_> = children.iter().flat_map(|value| self.sources(value)).collect();
                self.aliases.entry(name.clone()).or_default().extend(sources);
            }
            (Kind::Subscript, [base, index]) => match index
                .int()
                .and_then(|index| u32::try_from(index + 1).ok())
            {
                Some(items) => self.note(base, |uses| uses.constant_items = uses.constant_items.max(items)),
                None => self.note(base, |uses| uses.indexed = true),
            },
            (Kind::Unary("++" | "--") | Kind::Binary { operator: "+" | "-" | "+=" | "-=", .. }, _)
                if types.pointee(node.ty).is_some() =>
            {
                self.note(node, |uses| uses.indexed = true);
            }
            (Kind::Cast | Kind::Transparent, [operand]) if types.is_void_pointer(operand.ty) => {
                if let Some(record) = types.pointed_record(node.ty) {
                    self.note(operand, |uses| uses.cast_to.extend([record.name.clone()]));
                }
            }
            (Kind::Switch, [value, body]) => body.for_each(&mut |case| {
                if case.kind == Kind::Case {
                    self.note_constant([self.sources(value), self.bases(value)].concat(), &case.children[0]);
                }
            }),
            (Kind::Call, [callee, arguments @ ..]) => self.note_call(node, callee, arguments),
            (Kind::Function(name), _) => self.effects.functions.extend([name.clone()]),
            (Kind::Return, [value]) => self.note_return(value),
            _ if node.is_endless_loop() && !assertion::is_halt(node) => {
                self.effects.loops_forever |=
                    !node.any(&|inner| matches!(inner.kind, Kind::Return | Kind::Goto)) && !breaks_out(node);
            }
            _ => {}
        }
    }

    fn note_comparison(&mut self, side: &Node, other: &Node, is_bound: bool) {
        if self.tree.types.pointee(side.ty).is_some() {
            if other.int() == Some(0) {
                self.note_truth_test(side);
            }
            return;
        }
        self.note_constant([self.sources(side), self.bases(side.uncast())].concat(), other);
        let (is_sizeof, is_local) =
            (other.uncast().kind == Kind::Unevaluated, matches!(other.bare().kind, Kind::Local(_)));
        self.note(side, |uses| {
            uses.compared_with_sizeof |= is_sizeof;
            uses.compared_with_local |= is_local && is_bound;
        });
    }

    fn note_assignment(&mut self, target: &Node, value: &Node) {
        let sources = self.sources(value);
        match &target.kind {
            Kind::Local(name) => self.aliases.entry(name.clone()).or_default().extend(sources),
            Kind::Member { .. } | Kind::Global(_) => {
                let targets = self.sources(target);
                self.update(sources, |uses| uses.flows_to.extend(targets.iter().cloned()));
                self.note_constant(targets, value);
            }
            Kind::Parameter(index) => {
                let members = sources.into_iter().filter(|source| matches!(source, Holder::Field(..)));
                self.aliases.entry(index.to_string()).or_default().extend(members);
            }
            _ => {
                // `*head = node->next` moves along a list, whose nodes are then used alike.
                let targets = self.sources(target);
                self.update(sources, |uses| {
                    uses.escapes = true;
                    uses.flows_to.extend(targets.iter().cloned());
                });
            }
        }
    }

    fn note_call(&mut self, call: &Node, callee: &Node, arguments: &[Node]) {
        self.facts
            .assertion_handlers
            .extend(assertion::handler_of(call).filter(|_| self.asserting).map(String::from));
        let frees = call.callee().is_none() && names::releases(&self.tree.expanded(callee));
        for (index, argument) in arguments.iter().enumerate() {
            match call.callee() {
                Some(name) => {
                    let target = Holder::Parameter(name.to_string(), index);
                    self.note(argument, |uses| uses.flows_to.extend([target.clone()]));
                    self.note_constant(vec![target], argument);
                }
                None if frees && index + 1 == arguments.len() => {
                    self.note(argument, |uses| uses.freed = true)
                }
                None => self.note(argument, |uses| uses.escapes = true),
            }
        }
        if call.callee().is_none() {
            self.effects.calls_indirectly = true;
            self.note(callee, |uses| uses.dereferenced_here = true);
        }
    }

    fn note_return(&mut self, value: &Node) {
        let result = Holder::Result(self.name.to_string());
        let choices = if value.uncast().kind == Kind::Conditional {
            &value.uncast().children[1..]
        } else {
            std::slice::from_ref(value)
        };
        choices.iter().for_each(|choice| self.note_constant(vec![result.clone()], choice));
        let returns_pointer =
            self.function.is_some_and(|f| self.tree.types.pointee(f.signature.result).is_some());
        for source in self.sources(value) {
            match source {
                Holder::Result(callee) if callee.is_empty() => {
                    self.effects.returns_indirect_result |= returns_pointer
                }
                Holder::Result(callee) => self.effects.returns_from.extend([callee]),
                _ => {}
            }
        }
    }
}

/// Whether a `break` within a loop's body belongs to that loop.
fn breaks_out(node: &Node) -> bool {
    node.children.iter().any(|child| match child.kind {
        Kind::Break => true,
        Kind::While | Kind::Do | Kind::For { .. } | Kind::Switch => false,
        _ => breaks_out(child),
    })
}
