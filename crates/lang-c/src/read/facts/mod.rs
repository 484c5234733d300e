//! How the code uses its parameters, fields and globals. Contracts are inferred from these facts.

mod flow;
mod uses;
mod walker;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use crate::read::names;
use crate::read::syntax::{Function, Kind, Tree, TypeId, Types};
pub use uses::{Effects, Holder, Uses};
use walker::Walker;

/// How many calls deep a question about a value is followed. The limit also ends recursion.
const MAX_CALL_DEPTH: u32 = 6;

/// The facts about a unit and the files that are linked to it.
#[derive(Debug, Clone, Default)]
pub struct Facts {
    pub uses: BTreeMap<Holder, Uses>,
    /// The effects of every function that has a body, and of every global's initialiser under the global's name.
    pub effects: BTreeMap<String, Effects>,
    /// The functions that failed assertions call.
    pub assertion_handlers: BTreeSet<String>,
}

static NO_USES: LazyLock<Uses> = LazyLock::new(Uses::default);

impl Facts {
    /// Adds a file's facts. Where two files define one name, the earlier file's definition counts.
    pub fn gather(&mut self, tree: &Tree) {
        let bodies = tree.functions.iter().map(|(name, function)| (name, &function.body));
        let initialisers = tree.variables.iter().map(|(name, variable)| (name, &variable.initialiser));
        for (name, code) in bodies.chain(initialisers) {
            if let Some(code) = code
                && !self.effects.contains_key(name)
            {
                let effects =
                    Walker::new(tree, name, &mut self.uses, &mut self.assertion_handlers).walk(code);
                self.effects.insert(name.clone(), effects);
            }
        }
    }

    /// The uses of a holder. One that no code mentions has none.
    pub fn of(&self, holder: &Holder) -> &Uses {
        self.uses.get(holder).unwrap_or(&NO_USES)
    }

    pub fn of_parameter(&self, function: &str, index: usize) -> &Uses {
        self.of(&Holder::Parameter(function.to_string(), index))
    }

    /// Gives each holder the uses of those that its value flows to, until nothing changes any more.
    pub fn propagate(&mut self) {
        let holders: Vec<Holder> = self.uses.keys().cloned().collect();
        let mut changed = true;
        while changed {
            changed = false;
            for holder in &holders {
                let uses = self.with_inherited_uses(holder);
                if uses != *self.of(holder) {
                    self.uses.insert(holder.clone(), uses);
                    changed = true;
                }
            }
        }
    }

    fn with_inherited_uses(&self, holder: &Holder) -> Uses {
        let mut uses = self.of(holder).clone();
        for target in &self.of(holder).flows_to {
            match target {
                Holder::Parameter(function, index) if !self.effects.contains_key(function) => {
                    uses.pass_to_library(function, *index);
                }
                _ => uses.inherit(target, self.of(target)),
            }
        }
        uses
    }

    /// Whether null is handled: it is tested here, or only passed to functions that handle it.
    pub fn tolerates_null(&self, holder: &Holder) -> bool {
        self.tolerates_null_within(holder, MAX_CALL_DEPTH)
    }

    fn tolerates_null_within(&self, holder: &Holder, calls: u32) -> bool {
        let uses = self.of(holder);
        let mut callees = uses.flows_to.iter().filter(|target| matches!(target, Holder::Parameter(..)));
        let is_passed_on = uses.null_tested_later && !uses.dereferenced_here && calls > 0;
        uses.null_tested
            || (is_passed_on && callees.all(|callee| self.tolerates_null_within(callee, calls - 1)))
    }

    /// The function and everything that it can run, itself first.
    pub fn closure<'a>(&'a self, function: &'a str) -> Vec<&'a str> {
        self.closure_of_all(vec![function])
    }

    /// These functions and everything that they can run. None may be listed twice.
    pub fn closure_of_all<'a>(&'a self, mut reached: Vec<&'a str>) -> Vec<&'a str> {
        let mut seen: FxHashSet<&str> = reached.iter().copied().collect();
        let mut next = 0;
        while let Some(&name) = reached.get(next) {
            next += 1;
            let Some(effects) = self.effects.get(name) else { continue };
            // A global's initialiser may name functions, as a table of handlers does.
            let globals = effects.reads.iter().filter_map(Holder::global);
            let tables = globals.filter(|global| self.effects.contains_key(*global));
            for callee in effects.functions.iter().chain(tables) {
                if seen.insert(callee) {
                    reached.push(callee);
                }
            }
        }
        reached
    }

    /// The effects of those of these functions that have a body.
    pub fn effects_within<'a>(&'a self, closure: &'a [&str]) -> impl Iterator<Item = &'a Effects> + Clone {
        closure.iter().filter_map(|name| self.effects.get(*name))
    }

    /// Whether a function returns memory that it obtained, rather than something that it found.
    pub fn returns_new(&self, function: &str) -> bool {
        self.returns_new_within(function, MAX_CALL_DEPTH)
    }

    fn returns_new_within(&self, function: &str, calls: u32) -> bool {
        if names::allocates(function) || matches!(function, "strdup" | "strndup" | "fopen") {
            return true;
        }
        let Some(effects) = self.effects.get(function) else { return false };
        let mut callees = effects.returns_from.iter();
        calls > 0
            && (effects.returns_indirect_result
                || callees.any(|callee| self.returns_new_within(callee, calls - 1)))
    }
}

/// The type that a variadic function first takes from its list. Among pointers it is the one to the largest object,
/// which has room for whatever the function takes it for.
pub fn variadic_type(types: &Types, function: &Function) -> Option<TypeId> {
    let mut found = None;
    function.body.as_ref()?.for_each(&mut |node| {
        let room = |ty| types.pointee(ty).map(|item| types[item].size);
        let is_roomier = |ty| room(ty).is_some() && room(node.ty) > room(ty);
        if node.kind == Kind::VaArg && found.is_none_or(is_roomier) {
            found = Some(node.ty);
        }
    });
    found
}
