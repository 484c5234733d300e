//! What the unit's functions assign to globals, members and registers, and which results of calls they use.

use std::collections::BTreeSet;

use crate::read::syntax::{Kind, Node, Number, Tree, TypeId, TypeKind};

/// What an assignment gives its target.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum AssignedValue {
    Zero,
    Constant(Number),
    /// A smaller value than before, as from `count--` or `flags &= ~READY`.
    Less,
    /// Anything else, or whatever is done through its address.
    Computed,
}

/// One place in the code that can change a variable, a member or a register.
pub struct Assignment<'a> {
    pub function: &'a str,
    /// The global and then its members, without subscripts. It is empty for memory that is no global.
    pub path: Vec<&'a str>,
    /// The members that it changes, each after its record: the innermost, and those around that.
    pub members: Vec<(&'a str, &'a str)>,
    pub target: &'a Node,
    pub value: AssignedValue,
}

/// All the assignments of a unit.
#[derive(Default)]
pub struct Assignments<'a> {
    pub all: Vec<Assignment<'a>>,
    /// The records that some code copies over as a whole.
    pub copied_records: BTreeSet<&'a str>,
    /// The pairs of a caller and a function whose result that caller does not throw away.
    pub used_results: BTreeSet<(&'a str, &'a str)>,
}

fn is_array(tree: &Tree, node: &Node) -> bool {
    matches!(tree.types[node.ty].kind, TypeKind::Array(..))
}

/// The [`Assignment::path`] of an lvalue.
fn path_of<'a>(tree: &Tree, lvalue: &'a Node) -> Vec<&'a str> {
    let lvalue = lvalue.bare();
    let base = lvalue.children.first().map(Node::bare);
    match (&lvalue.kind, base) {
        (Kind::Global(name), _) => vec![name],
        (Kind::Subscript, Some(base)) if is_array(tree, base) => path_of(tree, base),
        (Kind::Member { name, .. }, Some(base)) if tree.types.record(base.ty).is_some() => {
            let mut path = path_of(tree, base);
            if !path.is_empty() && !name.is_empty() {
                path.push(name);
            }
            path
        }
        _ => Vec::new(),
    }
}

/// The [`Assignment::members`] of an lvalue.
fn members_of<'a>(tree: &Tree, lvalue: &'a Node) -> Vec<(&'a str, &'a str)> {
    let lvalue = lvalue.bare();
    let mut members = match lvalue.children.first().map(Node::bare) {
        Some(base) if is_array(tree, base) || tree.types.record(base.ty).is_some() => members_of(tree, base),
        _ => Vec::new(),
    };
    if let Kind::Member { record, name } = &lvalue.kind {
        members.push((record, name));
    }
    members
}

fn value_of(node: &Node) -> AssignedValue {
    match node.constant.or(node.bare().constant) {
        Some(Number::Int(0) | Number::Float(0.0)) => AssignedValue::Zero,
        Some(number) => AssignedValue::Constant(number),
        None => AssignedValue::Computed,
    }
}

/// The type that a node copies over as a whole, by `=` or by `memcpy`.
fn copied_type(tree: &Tree, node: &Node) -> Option<TypeId> {
    if node.operator() == Some("=") {
        return Some(node.ty);
    }
    match node.callee()? {
        "memcpy" | "memmove" => tree.types.pointee(node.children.get(1)?.uncast().ty),
        _ => None,
    }
}

/// The lvalue that an operator changes, and what it gets.
fn assigned_by(node: &Node) -> Option<(&Node, AssignedValue)> {
    match (&node.kind, node.children.as_slice()) {
        (Kind::Binary { operator: "=", .. }, [target, value]) => Some((target, value_of(value))),
        (Kind::Binary { operator: "-=" | "&=" | ">>=" | "/=", .. } | Kind::Unary("--"), [target, ..]) => {
            Some((target, AssignedValue::Less))
        }
        (Kind::Unary("++"), [target]) => Some((target, AssignedValue::Computed)),
        (_, [target, _]) if node.is_assignment() => Some((target, AssignedValue::Computed)),
        _ => None,
    }
}

/// The lvalues whose writable address a node takes, and what each may get through that.
fn exposed_by<'a>(tree: &Tree, node: &'a Node) -> Vec<(&'a Node, AssignedValue)> {
    let mut exposed = Vec::new();
    // A conversion is judged by the node around it, and a subscript hands on no address.
    if matches!(node.kind, Kind::Transparent | Kind::Cast | Kind::Subscript) {
        return exposed;
    }
    for (index, child) in node.children.iter().enumerate() {
        let inner = child.uncast();
        let addressed = match inner.kind {
            Kind::Unary("&") => inner.children.first(),
            _ if is_array(tree, inner) => Some(inner),
            _ => None,
        };
        if let Some(target) = addressed
            && tree.types.pointee(child.ty).is_some_and(|item| !tree.types[item].is_const)
        {
            let value = match (node.callee(), node.children.get(2)) {
                (Some("memset"), Some(value)) if index == 1 => value_of(value),
                _ => AssignedValue::Computed,
            };
            exposed.push((target, value));
        }
    }
    exposed
}

impl<'a> Assignments<'a> {
    pub fn of(tree: &'a Tree) -> Self {
        let mut assignments = Self::default();
        for function in tree.functions.values() {
            if let Some(body) = &function.body {
                assignments.visit(tree, &function.name, body);
            }
        }
        // A table of addresses is a way to write what they point at.
        for (name, variable) in &tree.variables {
            if let Some(initialiser) = &variable.initialiser {
                assignments.visit(tree, name, initialiser);
            }
        }
        assignments
    }

    /// Notes that an object of this type is copied over, and so every record within it.
    fn note_copy(&mut self, tree: &'a Tree, ty: TypeId) {
        if let TypeKind::Array(item, _) = tree.types[ty].kind {
            self.note_copy(tree, item);
        } else if let Some(record) = tree.types.record(ty)
            && self.copied_records.insert(&record.name)
        {
            for member in &record.members {
                self.note_copy(tree, member.ty);
            }
        }
    }

    /// Notes what a node of `function` does, and all the nodes within it.
    fn visit(&mut self, tree: &'a Tree, function: &'a str, node: &'a Node) {
        if let Some(ty) = copied_type(tree, node) {
            self.note_copy(tree, ty);
        }
        for (target, value) in assigned_by(node).into_iter().chain(exposed_by(tree, node)) {
            let path = path_of(tree, target);
            let members = members_of(tree, target);
            self.all.push(Assignment { function, path, members, target: target.bare(), value });
        }
        for (index, child) in node.children.iter().enumerate() {
            let is_thrown_away =
                node.has_statement_at(index) || (node.kind == Kind::Cast && tree.types.is_void(node.ty));
            if let Some(callee) = child.bare().callee()
                && node.kind != Kind::Transparent
                && !is_thrown_away
            {
                self.used_results.insert((function, callee));
            }
            self.visit(tree, function, child);
        }
    }

    /// The assignments that can change the global or member at `path`.
    pub fn reaching(&self, path: &[&str]) -> impl Iterator<Item = &Assignment<'a>> {
        let overlaps = move |assignment: &&Assignment| {
            !assignment.path.is_empty() && assignment.path.iter().zip(path).all(|(own, other)| own == other)
        };
        self.all.iter().filter(overlaps)
    }
}
