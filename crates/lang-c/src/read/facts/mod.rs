//! How the code uses its parameters, fields and globals. Contracts are inferred from these facts.

mod walker;

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use crate::read::names;
use crate::read::syntax::{Function, Kind, Tree, TypeId};

/// Something that holds an input.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Holder {
    Parameter(String, usize),
    /// A record's name and its member's.
    Field(String, String),
    Global(String),
    /// What a function returns.
    Result(String),
    /// The pointer that another holder points at.
    Pointee(Box<Holder>),
}

impl Holder {
    pub fn global(&self) -> Option<&String> {
        if let Self::Global(name) = self { Some(name) } else { None }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Uses {
    /// Tested for null right here, or else in a function that it is passed to.
    pub null_tested: bool,
    pub null_tested_later: bool,
    pub dereferenced_here: bool,
    /// What it points at is read, or written.
    pub read: bool,
    pub written: bool,
    /// It is moved or subscripted by something that is not constant.
    pub indexed: bool,
    pub constant_items: u32,
    /// Given to a string function.
    pub text: bool,
    pub freed: bool,
    /// Kept, or given to code that is not known.
    pub escapes: bool,
    pub compared_with_sizeof: bool,
    /// It is an upper bound for a local, as a count is in a loop.
    pub compared_with_local: bool,
    /// The records that it is cast to a pointer to.
    pub cast_to: BTreeSet<String>,
    /// What it, or what it points at, is compared with or set to, with the constant's name if it has one.
    pub constants: BTreeMap<i128, Option<String>>,
    /// Where its value goes.
    pub flows_to: BTreeSet<Holder>,
}

/// What a function does itself, without its callees.
#[derive(Debug, Clone, Default)]
pub struct Effects {
    /// Called, or named so that it may be called.
    pub functions: BTreeSet<String>,
    pub calls_indirectly: bool,
    pub reads: BTreeSet<Holder>,
    pub writes: BTreeSet<Holder>,
    /// The functions whose results it returns.
    pub returns_from: BTreeSet<String>,
    pub returns_indirect_result: bool,
    pub has_loop: bool,
    pub has_static_locals: bool,
    pub loops_forever: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Facts {
    pub uses: BTreeMap<Holder, Uses>,
    /// For every function that has a body, and under its name for every global with an initialiser.
    pub effects: BTreeMap<String, Effects>,
    pub assertion_handlers: BTreeSet<String>,
}

static NO_USES: std::sync::LazyLock<Uses> = std::sync::LazyLock::new(Uses::default);

impl Facts {
    /// Adds a file's facts. Where two files define one name, the earlier file's function counts.
    pub fn gather(&mut self, tree: &Tree) {
        let bodies = tree.functions.values().filter_map(|f| Some((&f.name, Some(f), f.body.as_ref()?)));
        let initialisers =
            tree.variables.iter().filter_map(|(name, v)| Some((name, None, v.initialiser.as_ref()?)));
        for (name, function, code) in bodies.chain(initialisers) {
            if !self.effects.contains_key(name) {
                let effects = walker::walk(self, tree, name, function, code);
                self.effects.insert(name.clone(), effects);
            }
        }
    }

    pub fn of(&self, holder: &Holder) -> &Uses {
        self.uses.get(holder).unwrap_or(&NO_USES)
    }

    pub fn of_parameter(&self, function: &str, index: usize) -> &Uses {
        self.of(&Holder::Parameter(function.to_string(), index))
    }

    /// Gives each holder the uses of those that its value flows to.
    pub fn propagate(&mut self) {
        let holders: Vec<Holder> = self.uses.keys().cloned().collect();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for holder in &holders {
                let mut uses = self.of(holder).clone();
                for target in &self.of(holder).flows_to {
                    match target {
                        Holder::Parameter(function, index) if !self.effects.contains_key(function) => {
                            library_use(function, *index, &mut uses);
                        }
                        _ => inherit(&mut uses, self.of(target), matches!(target, Holder::Parameter(..))),
                    }
                }
                changed |= self.uses.insert(holder.clone(), uses.clone()) != Some(uses);
            }
        }
    }

    /// Whether null is handled: it is tested here, or only passed to functions that handle it.
    pub fn tolerates_null(&self, holder: &Holder, depth: u32) -> bool {
        let uses = self.of(holder);
        let mut callees = uses.flows_to.iter().filter(|target| matches!(target, Holder::Parameter(..)));
        let is_passed_on = uses.null_tested_later && !uses.dereferenced_here && depth < 6;
        uses.null_tested || (is_passed_on && callees.all(|callee| self.tolerates_null(callee, depth + 1)))
    }

    /// The function and everything that it can run, itself first.
    pub fn closure<'a>(&'a self, function: &'a str) -> Vec<&'a str> {
        self.closure_of_all(vec![function])
    }

    /// These functions, which differ, and everything that they can run.
    pub fn closure_of_all<'a>(&'a self, mut reached: Vec<&'a str>) -> Vec<&'a str> {
        let mut seen: FxHashSet<&str> = reached.iter().copied().collect();
        let mut next = 0;
        while let Some(&name) = reached.get(next) {
            next += 1;
            let Some(effects) = self.effects.get(name) else { continue };
            let tables = effects.reads.iter().filter_map(|holder| match holder {
                Holder::Global(table) if self.effects.contains_key(table) => Some(table),
                _ => None,
            });
            reached.extend(
                effects.functions.iter().chain(tables).map(String::as_str).filter(|name| seen.insert(name)),
            );
        }
        reached
    }

    pub fn effects_within<'a>(&'a self, closure: &'a [&str]) -> impl Iterator<Item = &'a Effects> + Clone {
        closure.iter().filter_map(|name| self.effects.get(*name))
    }

    /// Whether a function returns memory that it obtained, rather than something that it found.
    pub fn returns_new(&self, function: &str, depth: u32) -> bool {
        match self.effects.get(function) {
            _ if names::allocates(function) || matches!(function, "strdup" | "strndup" | "fopen") => true,
            Some(effects) if depth < 6 => {
                effects.returns_indirect_result
                    || effects.returns_from.iter().any(|callee| self.returns_new(callee, depth + 1))
            }
            _ => false,
        }
    }
}

fn inherit(uses: &mut Uses, other: &Uses, is_call: bool) {
    uses.null_tested_later |= other.null_tested || other.null_tested_later;
    uses.read |= other.read;
    uses.written |= other.written;
    uses.indexed |= other.indexed;
    uses.text |= other.text;
    uses.escapes |= other.escapes || !is_call;
    uses.constant_items = uses.constant_items.max(other.constant_items);
    uses.freed |= other.freed;
    if is_call {
        uses.compared_with_sizeof |= other.compared_with_sizeof;
        uses.compared_with_local |= other.compared_with_local;
        uses.cast_to.extend(other.cast_to.iter().cloned());
    }
    for (value, name) in other.constants.iter().take(64) {
        uses.constants.entry(*value).or_insert_with(|| name.clone());
    }
}

/// What passing something to a function without a body says about it.
fn library_use(function: &str, index: usize, uses: &mut Uses) {
    let name = function.trim_start_matches("__builtin_");
    let writes_first =
        ["cpy", "cat", "move", "set", "sprintf", "snprintf"].iter().any(|end| name.ends_with(end))
            || matches!(name, "fread" | "fgets");
    let is_text = name.starts_with("str")
        || name.starts_with("wcs")
        || name.starts_with("ato")
        || name.ends_with("printf")
        || name.ends_with("scanf")
        || matches!(name, "puts" | "fputs" | "fopen" | "getenv" | "remove");
    if name == "free" || (name == "realloc" && index == 0) {
        uses.freed = true;
    } else if writes_first && index == 0 {
        (uses.written, uses.indexed) = (true, uses.indexed || !name.starts_with("mem"));
        uses.text |= name.ends_with("cat");
        uses.read |= name.ends_with("cat");
    } else if is_text {
        (uses.read, uses.text) = (true, uses.text || !name.starts_with("strn") || index > 0);
    } else if name.starts_with("mem") || name == "fwrite" {
        uses.read = true;
    } else {
        uses.escapes = true;
    }
}

/// The type that a variadic function first takes from its list.
pub fn variadic_type(function: &Function) -> Option<TypeId> {
    let mut found = None;
    function
        .body
        .as_ref()?
        .for_each(&mut |node| found = found.or((node.kind == Kind::VaArg).then_some(node.ty)));
    found
}
