//! Which parameters can affect each node of a function, by data or by control.
//!
//! It errs on the side of "can": it ignores the order of assignments, and all memory is one variable.

use std::collections::{BTreeMap, BTreeSet};

use casewright_model::Program;

use crate::read::syntax::{Kind, Node, Tree};

/// A set of parameters, with a bit for each of the first 64.
type ParameterSet = u64;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum AutomaticVariable<'a> {
    Parameter(usize),
    Local(&'a str),
}

/// What is known so far. The function is walked again and again, until that stops growing.
struct InfluenceWalk<'a> {
    tree: &'a Tree,
    /// What can affect the values that each variable is given.
    assigned: BTreeMap<AutomaticVariable<'a>, ParameterSet>,
    /// The variables whose address is taken, so that they are memory too.
    escaped: BTreeSet<AutomaticVariable<'a>>,
    memory: ParameterSet,
    /// What decides the jumps so far, and so whether what follows runs.
    jumps: ParameterSet,
    /// What decides any `goto`. One may lead backwards, so this bears on the whole function.
    gotos: ParameterSet,
    nodes: BTreeMap<*const Node, ParameterSet>,
    has_changed: bool,
}

fn variable(node: &Node) -> Option<AutomaticVariable<'_>> {
    match &node.bare().kind {
        Kind::Parameter(index) => Some(AutomaticVariable::Parameter(*index)),
        Kind::Local(name) | Kind::Declaration { name, .. } => Some(AutomaticVariable::Local(name)),
        _ => None,
    }
}

/// Adds to a set, and gives whether that made it grow.
fn add(set: &mut ParameterSet, more: ParameterSet) -> bool {
    std::mem::replace(set, *set | more) != *set
}

/// The parameters that can affect the value of each node, or whether it runs, by the node's address.
pub fn influences(tree: &Tree, body: &Node) -> BTreeMap<*const Node, u64> {
    let mut walk = InfluenceWalk {
        tree,
        assigned: BTreeMap::new(),
        escaped: BTreeSet::new(),
        memory: 0,
        jumps: 0,
        gotos: 0,
        nodes: BTreeMap::new(),
        has_changed: true,
    };
    while std::mem::take(&mut walk.has_changed) {
        walk.jumps = walk.gotos;
        walk.visit(body, 0);
    }
    walk.nodes
}

/// Lets every parameter affect every site of a recursive function, which may pass any parameter on as any other.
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
        if recursive.contains(&site.function) {
            *influence = u64::MAX;
        }
    }
}

impl<'a> InfluenceWalk<'a> {
    /// Notes that these parameters can affect what is written to `target`.
    fn store(&mut self, target: &'a Node, value: ParameterSet) {
        let plain = variable(target);
        if let Some(plain) = plain {
            self.has_changed |= add(self.assigned.entry(plain).or_default(), value);
        }
        if plain.is_none_or(|plain| self.escaped.contains(&plain)) {
            self.has_changed |= add(&mut self.memory, value);
        }
    }

    /// What can affect the value that a node reads from a variable.
    fn load(&self, node: &Node, variable: AutomaticVariable) -> ParameterSet {
        let own = match variable {
            AutomaticVariable::Parameter(index) => 1u64.checked_shl(index as u32).unwrap_or(0),
            AutomaticVariable::Local(_) => 0,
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

    /// Notes what can affect a node, and gives what can affect its value. `control` is what decides whether it
    /// runs.
    fn visit(&mut self, node: &'a Node, control: ParameterSet) -> ParameterSet {
        if node.constant.is_some() {
            return 0;
        }
        // The turns of a loop depend on what the last visit found in it.
        let is_loop = node.loop_body().is_some();
        let control =
            control | if is_loop { self.nodes.get(&(node as *const Node)).copied().unwrap_or(0) } else { 0 };
        let branches = node.is_logical() || matches!(node.kind, Kind::If | Kind::Conditional | Kind::Switch);
        let mut value = 0;
        let mut condition = 0;
        for (index, child) in node.children.iter().enumerate() {
            let own = self.visit(child, control | condition);
            let decides =
                (branches && index == 0) || node.condition().is_some_and(|test| std::ptr::eq(test, child));
            value |= own;
            if decides {
                condition |= own;
            }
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
                if let Some(addressed) = variable(&node.children[0]) {
                    self.has_changed |= self.escaped.insert(addressed);
                }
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
