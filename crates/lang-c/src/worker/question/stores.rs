//! What the unit's functions store in globals, members and registers, and which results of calls they use.

use std::collections::BTreeSet;

use crate::read::syntax::{Kind, Node, Number, Tree, TypeId, TypeKind};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Stored {
    Zero,
    Constant(Number),
    /// A smaller value than before, as from `count--` or `flags &= ~READY`.
    Less,
    /// Anything else, or whatever is done through its address.
    Computed,
}

pub struct Store<'a> {
    pub function: &'a str,
    /// The global and then its members, without subscripts. It is empty for memory that is no global.
    pub path: Vec<&'a str>,
    /// The members that it changes, each after its record: the innermost, and those around that.
    pub members: Vec<(&'a str, &'a str)>,
    pub target: &'a Node,
    pub stored: Stored,
}

#[derive(Default)]
pub struct Stores<'a> {
    pub all: Vec<Store<'a>>,
    /// The records that some code copies over as a whole.
    pub copied_records: BTreeSet<&'a str>,
    /// Each caller with a function whose result it does not throw away.
    pub used_results: BTreeSet<(&'a str, &'a str)>,
}

fn is_array(tree: &Tree, node: &Node) -> bool {
    matches!(tree.types[node.ty].kind, TypeKind::Array(..))
}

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

fn value_of(node: &Node) -> Stored {
    match node.constant.or(node.bare().constant) {
        Some(Number::Int(0) | Number::Float(0.0)) => Stored::Zero,
        Some(number) => Stored::Constant(number),
        None => Stored::Computed,
    }
}

impl<'a> Stores<'a> {
    pub fn of(tree: &'a Tree) -> Self {
        let mut stores = Self::default();
        for function in tree.functions.values() {
            if let Some(body) = &function.body {
                stores.visit(tree, &function.name, body);
            }
        }
        // A table of addresses is a way to write what they point at.
        for (name, variable) in &tree.variables {
            if let Some(initialiser) = &variable.initialiser {
                stores.visit(tree, name, initialiser);
            }
        }
        stores
    }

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

    fn visit(&mut self, tree: &'a Tree, function: &'a str, node: &'a Node) {
        if node.operator() == Some("=") {
            self.note_copy(tree, node.ty);
        } else if matches!(node.callee(), Some("memcpy" | "memmove"))
            && let Some(item) = node.children.get(1).and_then(|to| tree.types.pointee(to.uncast().ty))
        {
            self.note_copy(tree, item);
        }
        let mut add = |target: &'a Node, stored| {
            let path = path_of(tree, target);
            let members = members_of(tree, target);
            self.all.push(Store { function, path, members, target: target.bare(), stored });
        };
        match (&node.kind, node.children.as_slice()) {
            (Kind::Binary { operator: "=", .. }, [target, value]) => add(target, value_of(value)),
            (Kind::Binary { operator: "-=" | "&=" | ">>=" | "/=", .. } | Kind::Unary("--"), [target, ..]) => {
                add(target, Stored::Less)
            }
            (Kind::Unary("++"), [target]) => add(target, Stored::Computed),
            (_, [target, _]) if node.is_assignment() => add(target, Stored::Computed),
            _ => {}
        }
        for (index, child) in node.children.iter().enumerate() {
            let inner = child.uncast();
            let pointee = tree.types.pointee(child.ty);
            let is_outermost = !matches!(node.kind, Kind::Transparent | Kind::Cast | Kind::Subscript);
            let addressed = match inner.kind {
                Kind::Unary("&") => inner.children.first(),
                _ if is_array(tree, inner) => Some(inner),
                _ => None,
            };
            if let Some(target) = addressed
                && is_outermost
                && pointee.is_some_and(|item| !tree.types[item].is_const)
            {
                let stored = match (node.callee(), node.children.get(2)) {
                    (Some("memset"), Some(value)) if index == 1 => value_of(value),
                    _ => Stored::Computed,
                };
                add(target, stored);
            }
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

    /// The stores that can change the global or member at `path`.
    pub fn reaching(&self, path: &[&str]) -> impl Iterator<Item = &Store<'a>> {
        let overlaps = move |store: &&Store| {
            !store.path.is_empty() && store.path.iter().zip(path).all(|(own, other)| own == other)
        };
        self.all.iter().filter(overlaps)
    }
}
