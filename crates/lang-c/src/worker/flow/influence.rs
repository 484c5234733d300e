//! Which parameters can affect each node of a function, by data or by control.
//!
//! It errs on the side of "can": it ignores the order of assignments, and all memory is one variable.

use std::collections::{BTreeMap, BTreeSet};

use casewright_model::Program;

use crate::read::syntax::{Kind, Node, Tree};

/// A set of parameters, with a bit for each of the first 64.
type Parameters = u64;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Variable<'a> {
    Parameter(usize),
    Local(&'a str),
}

struct Walk<'a> {
    tree: &'a Tree,
    assigned: BTreeMap<Variable<'a>, Parameters>,
    /// Those whose address is taken, so that they are memory too.
    escaped: BTreeSet<Variable<'a>>,
    memory: Parameters,
    /// What decides the jumps so far, and so whether what follows runs.
    jumps: Parameters,
    /// A `goto` may lead backwards.
    gotos: Parameters,
    nodes: BTreeMap<*const Node, Parameters>,
    has_changed: bool,
}

fn variable(node: &Node) -> Option<Variable<'_>> {
    match &node.bare().kind {
        Kind::Parameter(index) => Some(Variable::Parameter(*index)),
        Kind::Local(name) | Kind::Declaration { name, .. } => Some(Variable::Local(name)),
        _ => None,
    }
}

fn add(set: &mut Parameters, more: Parameters) -> bool {
    std::mem::replace(set, *set | more) != *set
}

/// By the address of each node: what can affect its value, or whether it runs.
pub fn influences(tree: &Tree, body: &Node) -> BTreeMap<*const Node, u64> {
    let (assigned, escaped, nodes) = Default::default();
    let mut walk = Walk { tree, assigned, escaped, memory: 0, jumps: 0, gotos: 0, nodes, has_changed: true };
    while std::mem::take(&mut walk.has_changed) {
        walk.jumps = walk.gotos;
        walk.visit(body, 0);
    }
    walk.nodes
}

/// A function that is called from one that it calls may pass any parameter on as any other.
pub fn widen_recursive(program: &mut Program) {
    let mut callers = BTreeMap::<u32, BTreeSet<u32>>::new();
    for sites in program.sites.chunk_by(|first, second| first.function == second.function) {
        let from = sites[0].parents.iter().map(|parent| program.sites[parent.site() as usize].function);
        callers.insert(sites[0].function, from.collect());
    }
    let recursive: BTreeSet<u32> = (program.operations.iter())
        .filter_map(|operation| {
            let own = operation.reaches.first()?;
            operation.reaches.iter().any(|callee| callers[own].contains(callee)).then_some(*own)
        })
        .collect();
    for (site, influence) in program.sites.iter().zip(&mut program.influences) {
        *influence |= if recursive.contains(&site.function) { u64::MAX } else { 0 };
    }
}

impl<'a> Walk<'a> {
    fn store(&mut self, target: &'a Node, value: Parameters) {
        let plain = variable(target);
        if let Some(plain) = plain {
            self.has_changed |= add(self.assigned.entry(plain).or_default(), value);
        }
        if plain.is_none_or(|plain| self.escaped.contains(&plain)) {
            self.has_changed |= add(&mut self.memory, value);
        }
    }

    fn load(&self, node: &Node, variable: Variable) -> Parameters {
        let own = match variable {
            Variable::Parameter(index) => 1u64.checked_shl(index as u32).unwrap_or(0),
            Variable::Local(_) => 0,
        };
        // A member or an item is stored to memory, so a whole struct or array is read from there.
        let types = &self.tree.types;
        let is_memory = self.escaped.contains(&variable) || types.record(node.ty).is_some();
        own | self.assigned.get(&variable).copied().unwrap_or(0) | if is_memory { self.memory } else { 0 }
    }

    /// Whether it is a call such as `fabs`, which leaves nothing behind.
    fn is_pure(&self, call: &Node) -> bool {
        let callee = call.callee().and_then(|name| self.tree.functions.get(name));
        let is_number = |node: &Node| self.tree.types.is_number(node.ty);
        callee.is_some_and(|callee| callee.in_system_header)
            && is_number(call)
            && call.children[1..].iter().all(is_number)
    }

    /// Gives what can affect its value. `control` decides whether it runs.
    fn visit(&mut self, node: &'a Node, control: Parameters) -> Parameters {
        if node.constant.is_some() {
            return 0;
        }
        // The turns of a loop depend on what the last visit found in it.
        let is_loop = node.loop_body().is_some();
        let control =
            control | if is_loop { self.nodes.get(&(node as *const Node)).copied().unwrap_or(0) } else { 0 };
        let branches = node.is_logical() || matches!(node.kind, Kind::If | Kind::Conditional | Kind::Switch);
        let (mut value, mut condition) = (0, 0);
        for (index, child) in node.children.iter().enumerate() {
            let own = self.visit(child, control | condition);
            let decides =
                (branches && index == 0) || node.condition().is_some_and(|test| std::ptr::eq(test, child));
            (value, condition) = (value | own, condition | if decides { own } else { 0 });
        }
        let runs = control | self.jumps;
        match &node.kind {
            Kind::Parameter(_) | Kind::Local(_) => {
                value = variable(node).map_or(0, |own| self.load(node, own))
            }
            Kind::Declaration { .. } => self.store(node, value | runs),
            Kind::Binary { .. } if node.is_assignment() => self.store(&node.children[0], value | runs),
            Kind::Unary("++" | "--") => self.store(&node.children[0], value | runs),
            Kind::Unary("&") => {
                self.has_changed |= variable(&node.children[0]).is_some_and(|own| self.escaped.insert(own))
            }
            Kind::Global(_) | Kind::Unary("*") | Kind::Subscript | Kind::Member { .. } => {
                value |= self.memory
            }
            Kind::Call if self.is_pure(node) => {}
            Kind::Call | Kind::Asm | Kind::VaArg => {
                self.store(node, if node.kind == Kind::Call { value | runs } else { u64::MAX });
                value |= self.memory;
            }
            Kind::Return | Kind::Break | Kind::Continue => self.jumps |= control,
            Kind::Goto => self.has_changed |= add(&mut self.gotos, runs | value),
            _ => {}
        }
        let has_grown =
            add(self.nodes.entry(node).or_default(), runs | if is_loop { condition } else { value });
        self.has_changed |= has_grown && is_loop;
        value
    }
}
