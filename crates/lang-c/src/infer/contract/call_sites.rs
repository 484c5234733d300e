//! What the unit does with the memory that it hands to a function, which says whether a stub should write there.

use std::collections::BTreeMap;

use crate::infer::stubs::Writing;
use crate::read::syntax::{Function, Kind, Node, Signature, Tree, TypeKind, Types};

/// How many callers up a pointer is followed.
const MAX_DEPTH: u32 = 4;

struct CallSite<'a> {
    caller: &'a Function,
    call: &'a Node,
}

pub struct CallSites<'a> {
    tree: &'a Tree,
    /// By the function's name, or by its type for a call through a pointer.
    by_callee: BTreeMap<String, Vec<CallSite<'a>>>,
}

/// What calls through a pointer to such a function are listed under.
pub fn key_of(types: &Types, signature: &Signature) -> String {
    let parameters = signature.parameters.iter().map(|&ty| types.declare(ty, "")).collect();
    types.declare_function(signature, "", parameters)
}

/// How a function uses some memory, apart from handing it to one call.
#[derive(Default)]
struct Uses {
    before: bool,
    after: bool,
}

impl<'a> CallSites<'a> {
    pub fn new(tree: &'a Tree) -> Self {
        let mut by_callee: BTreeMap<String, Vec<CallSite>> = BTreeMap::new();
        for caller in tree.functions.values() {
            let Some(body) = &caller.body else { continue };
            body.for_each(&mut |call| {
                let by_type = || Some(key_of(&tree.types, tree.types.signature(call.children[0].ty)?));
                if call.kind == Kind::Call
                    && let Some(key) = call.callee().map(String::from).or_else(by_type)
                {
                    by_callee.entry(key).or_default().push(CallSite { caller, call });
                }
            });
        }
        Self { tree, by_callee }
    }

    /// The variable or parameter that a pointer leads into, unless it leads through another pointer on the way.
    fn root_of_pointer<'n>(&self, pointer: &'n Node) -> Option<&'n Kind> {
        let (node, types) = (pointer.uncast(), &self.tree.types);
        match &node.kind {
            Kind::Unary("&") => self.root_of_object(&node.children[0]),
            Kind::Binary { operator: "+" | "-", .. } => {
                self.root_of_pointer(node.children.iter().find(|child| !types.is_number(child.ty))?)
            }
            Kind::Parameter(_) => Some(&node.kind),
            _ if matches!(types[node.ty].kind, TypeKind::Array(..)) => self.root_of_object(node),
            _ => None,
        }
    }

    fn root_of_object<'n>(&self, object: &'n Node) -> Option<&'n Kind> {
        let node = object.bare();
        match (&node.kind, node.children.first()) {
            (Kind::Global(_), _) => Some(&node.kind),
            (Kind::Member { .. }, Some(base)) if self.tree.types.record(base.ty).is_some() => {
                self.root_of_object(base)
            }
            (Kind::Member { .. } | Kind::Subscript | Kind::Unary("*"), Some(base)) => {
                self.root_of_pointer(base)
            }
            _ => None,
        }
    }

    fn uses_of(&self, root: &Kind, site: &CallSite) -> Uses {
        let mut uses = Uses::default();
        let Some(body) = &site.caller.body else { return uses };
        let call = &site.call.range;
        body.for_each(&mut |node| {
            let is_root = |node: &Node| node.kind == *root;
            let is_outside = |node: &Node| node.range.end <= call.start || node.range.start >= call.end;
            let is_access = matches!(node.kind, Kind::Subscript | Kind::Unary("*"));
            let repeats_call = node.is_loop() && !is_outside(node) && node.range.start < call.start;
            uses.before |=
                is_access && node.range.end <= call.start && self.root_of_object(node) == Some(root);
            uses.after |= is_root(node) && node.range.start >= call.end;
            uses.after |= repeats_call && node.any(&|inner| is_root(inner) && is_outside(inner));
        });
        uses
    }

    fn writing_at(&self, site: &CallSite, parameter: usize, depth: u32) -> Writing {
        let Some(argument) = site.call.children.get(parameter + 1) else { return Writing::Always };
        if argument.int() == Some(0) {
            return Writing::Never;
        }
        let Some(root) = self.root_of_pointer(argument) else { return Writing::Always };
        let uses = self.uses_of(root, site);
        let Kind::Parameter(index) = root else {
            return if uses.after { Writing::Always } else { Writing::WhenScripted };
        };
        let is_buffer = self.tree.types.pointed_record(site.caller.signature.parameters[*index]).is_none();
        if uses.after || depth == MAX_DEPTH {
            Writing::Always
        } else {
            let own = if uses.before && is_buffer { Writing::Never } else { Writing::WhenScripted };
            self.writing_within(&site.caller.name, *index, depth + 1).map_or(own, |callers| callers.max(own))
        }
    }

    fn writing_within(&self, callee: &str, parameter: usize, depth: u32) -> Option<Writing> {
        self.by_callee.get(callee)?.iter().map(|site| self.writing_at(site, parameter, depth)).max()
    }

    /// What serves all calls of a function in the unit.
    pub fn writing(&self, callee: &str, parameter: usize) -> Writing {
        self.writing_within(callee, parameter, 0).unwrap_or(Writing::Always)
    }
}
