//! How the code uses its parameters, fields and globals. Contracts are inferred from these facts.

use std::collections::{BTreeMap, BTreeSet};

use crate::names;
use crate::syntax::{Function, Kind, Node, Tree, TypeId, assertion};

/// Something that holds an input.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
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
                let mut walker = Walker {
                    facts: self,
                    tree,
                    function,
                    name,
                    effects: Effects::default(),
                    aliases: BTreeMap::new(),
                    asserting: false,
                };
                // Twice, as a loop can use a local before the text assigns to it.
                (0..2).for_each(|_| walker.visit(code, Access::Read));
                let effects = walker.effects;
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
        let mut reached = vec![function];
        let mut seen = BTreeSet::from([function]);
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
        let is_array = matches!(self.tree.types[node.ty].kind, crate::syntax::TypeKind::Array(..));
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
        self.effects.has_loop |= matches!(node.kind, Kind::While | Kind::Do | Kind::For { .. })
            && node.condition().and_then(Node::truth) != Some(false);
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

/// The type that a variadic function first takes from its list.
pub fn variadic_type(function: &Function) -> Option<TypeId> {
    let mut found = None;
    function
        .body
        .as_ref()?
        .for_each(&mut |node| found = found.or((node.kind == Kind::VaArg).then_some(node.ty)));
    found
}
