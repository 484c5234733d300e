//! Adds probes to preprocessed text, and says what each one stands for.

mod boundary;
mod comparison;
mod dataflow;
mod decision;
mod hazards;
mod mcdc;
mod meter;
mod paths;
mod shape;
mod statements;
mod switch;
mod tally;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use casewright_model::{Criterion, Decision, DecisionInfo, Outcome, Role, Site, SiteId, SiteInfo, Want};

use crate::read::syntax::edits::{Edit, apply};
use crate::read::syntax::{Function, Kind, Node, Tree, assertion};
use crate::worker::flow::{Access, Graph, accesses, influences};
pub use meter::meter;
use meter::{loop_guard, redirection};
pub use tally::{Tally, tally};

#[derive(Debug, Clone, Default)]
pub struct Instrumented {
    pub text: Vec<u8>,
    pub sites: Vec<Site>,
    pub site_infos: Vec<SiteInfo>,
    /// See [`casewright_model::Program::influences`].
    pub influences: Vec<u64>,
    pub decisions: Vec<Decision>,
    pub decision_infos: Vec<DecisionInfo>,
    /// The names of the functions, by their numbers.
    pub functions: Vec<String>,
    pub warnings: Vec<String>,
    /// Declarations that go before all the text.
    pub preamble: String,
    /// The sites of each switch whose cases a run notes only in part. Its default is the last.
    pub wide_switches: Vec<Range<SiteId>>,
}

impl Instrumented {
    pub fn function_numbers(&self) -> BTreeMap<&String, u32> {
        self.functions.iter().zip(0..).collect()
    }
}

pub struct Plan<'a> {
    /// Whether a function's branches are goals, and not only guides.
    pub is_target: &'a dyn Fn(&Function) -> bool,
    pub criteria: &'a [Criterion],
    /// Functions that the unit should reach under another name.
    pub redirects: &'a BTreeMap<String, String>,
}

struct Instrumenter<'a> {
    tree: &'a Tree,
    plan: &'a Plan<'a>,
    out: Instrumented,
    /// In the order of the text, with what opens a node before what is inside it.
    edits: Vec<Edit>,
    redirections: Vec<Edit>,
    /// Declarations that go at the start of the current function.
    locals: String,
    is_target: bool,
    /// The outcomes that decide whether the current node runs.
    control: Vec<Outcome>,
    loop_depth: u32,
    /// For each enclosing `switch`, the site of each label by its position.
    switches: Vec<BTreeMap<usize, SiteId>>,
    calls: Vec<(String, Vec<Outcome>)>,
    /// These four hold nodes of the current function, by their addresses. A fork is a condition or a `case`.
    forks: BTreeMap<*const Node, SiteId>,
    statements: BTreeSet<*const Node>,
    accesses: BTreeMap<*const Node, Access<'a>>,
    influences: BTreeMap<*const Node, u64>,
}

fn walk<'a>(tree: &'a Tree, plan: &'a Plan) -> Instrumenter<'a> {
    let mut this = Instrumenter {
        tree,
        plan,
        out: Instrumented::default(),
        edits: Vec::new(),
        redirections: Vec::new(),
        forks: BTreeMap::new(),
        statements: BTreeSet::new(),
        accesses: BTreeMap::new(),
        influences: BTreeMap::new(),
        locals: String::new(),
        is_target: false,
        control: Vec::new(),
        loop_depth: 0,
        switches: Vec::new(),
        calls: Vec::new(),
    };
    let mut functions: Vec<_> = tree.functions.values().filter_map(|f| Some((f, f.body.as_ref()?))).collect();
    functions.sort_by_key(|(_, body)| body.range.start);
    let entries: BTreeMap<&str, SiteId> =
        functions.iter().map(|(f, body)| (f.name.as_str(), this.function(f, body))).collect();
    for (callee, control) in std::mem::take(&mut this.calls) {
        if let Some(&entry) = entries.get(callee.as_str()) {
            this.out.sites[entry as usize].parents.extend(control);
        }
    }
    tree.variables
        .values()
        .filter_map(|variable| variable.initialiser.as_ref())
        .for_each(|code| this.redirect_within(code));
    this
}

/// The body of each function that is tested, and its text with probes but without stubs.
pub fn probed_bodies<'a>(tree: &'a Tree, plan: &Plan) -> Vec<(&'a Node, Vec<u8>)> {
    let mut edits = walk(tree, plan).edits;
    edits.sort_by_key(|edit| edit.at);
    let targets = tree.own_functions().into_iter().filter(|function| (plan.is_target)(function));
    let probed = |body: &'a Node| {
        let start = edits.partition_point(|edit| edit.at < body.range.start);
        let end = edits.partition_point(|edit| edit.at <= body.range.end);
        (body, apply(&tree.text, body.range.clone(), &mut edits[start..end]))
    };
    targets.filter_map(|function| function.body.as_ref()).map(probed).collect()
}

pub fn instrument(tree: &Tree, plan: &Plan) -> Instrumented {
    let mut this = walk(tree, plan);
    this.edits.append(&mut this.redirections);
    let text =
        [this.out.preamble.as_bytes(), &apply(&tree.text, 0..tree.text.len(), &mut this.edits)].concat();
    Instrumented { text, ..this.out }
}

/// Whether control never goes on to the statement after this one.
fn jumps_away(node: &Node) -> bool {
    match node.kind {
        Kind::Return | Kind::Goto | Kind::Break | Kind::Continue => true,
        Kind::Block => node.children.last().is_some_and(jumps_away),
        _ => assertion::fails(node),
    }
}

impl<'a> Instrumenter<'a> {
    /// Whether the current function has goals of this kind.
    fn asks(&self, criterion: Criterion) -> bool {
        self.is_target && self.plan.criteria.contains(&criterion)
    }

    fn insert(&mut self, at: usize, text: impl Into<String>) {
        self.edits.push(Edit::insert(at, text));
    }

    /// Visits a node between two pieces of text.
    fn wrap(&mut self, node: &Node, before: impl Into<String>, after: impl Into<String>) {
        self.insert(node.range.start, before);
        self.visit(node);
        self.insert(node.range.end, after);
    }

    fn add_site(&mut self, role: Role, node: &Node, text: String, wants: [Want; 2]) -> SiteId {
        // MC/DC includes both outcomes of every decision.
        let is_asked = match role {
            Role::Entry | Role::Vector => self.is_target,
            _ if role.criterion() == Criterion::Branch => {
                [Criterion::Branch, Criterion::Mcdc, Criterion::MaskingMcdc]
                    .into_iter()
                    .any(|criterion| self.asks(criterion))
            }
            _ => self.asks(role.criterion()),
        };
        let demoted = |want| {
            if is_asked || matches!(want, Want::Nothing | Want::Fault) { want } else { Want::Guide }
        };
        let function = self.out.functions.len() as u32 - 1;
        self.out.sites.push(Site { function, wants: wants.map(demoted), parents: self.control.clone() });
        // These depend on more of the function than their node and what leads to it.
        let is_wide = matches!(role, Role::Entry | Role::Path(_) | Role::Flow);
        let influence = self.influences.get(&(node as *const Node)).filter(|_| !is_wide);
        self.out.influences.push(influence.copied().unwrap_or(u64::MAX));
        self.out.site_infos.push(SiteInfo::new(role, node.origin.line, node.origin.column, text));
        self.out.sites.len() as SiteId - 1
    }

    fn function(&mut self, function: &'a Function, body: &'a Node) -> SiteId {
        self.out.functions.push(function.name.clone());
        self.is_target = function.is_own && (self.plan.is_target)(function);
        self.control.clear();
        self.influences = if self.is_target { influences(self.tree, body) } else { BTreeMap::new() };
        let entry = self.add_site(Role::Entry, body, function.name.clone(), [Want::Nothing, Want::Goal]);
        self.out.site_infos[entry as usize].line = function.line;
        self.control.push(Outcome::new(entry, true));
        let graph = (self.asks(Criterion::Path) || self.asks(Criterion::Dataflow))
            .then(|| Graph::new(self.tree, function, body));
        if let Some(graph) = graph.as_ref().filter(|_| self.asks(Criterion::Dataflow)) {
            self.accesses = accesses(graph);
            self.locals
                .extend((0..graph.variables.len()).map(|variable| format!("int cw_last{variable}=0;")));
        }
        if self.asks(Criterion::Statement) {
            self.statements = statements::written_in(self.tree, body);
        }
        // A block around the body keeps the body's own declarations first in theirs.
        let opening = self.edits.len();
        self.wrap(body, "", "}");
        let start =
            graph.filter(|_| self.asks(Criterion::Path)).map(|graph| self.add_paths(&graph, body, entry));
        self.edits[opening].inserted =
            format!("{{{}cw_enter({entry});{}", std::mem::take(&mut self.locals), start.unwrap_or_default());
        entry
    }

    fn redirect_within(&mut self, code: &Node) {
        code.for_each(&mut |node| self.redirections.extend(redirection(node, self.plan.redirects)));
    }

    fn visit(&mut self, node: &Node) {
        self.mark_statement(node);
        let closing = self.open_access(node);
        self.visit_inside(node);
        closing.into_iter().for_each(|text| self.insert(node.range.end, text));
    }

    fn visit_inside(&mut self, node: &Node) {
        let children = node.children.as_slice();
        match &node.kind {
            _ if node.constant.is_some() => {}
            Kind::Function(_) | Kind::Asm | Kind::Declaration { is_static: true, .. } => {
                self.redirect_within(node)
            }
            Kind::If | Kind::Conditional => self.branch(node),
            Kind::While | Kind::Do | Kind::For { .. } => self.repetition(node),
            Kind::Switch => self.switch(node),
            Kind::Case | Kind::Default => {
                let site = self.switches.last().and_then(|labels| labels.get(&node.range.start));
                self.control = site.map_or(self.control.clone(), |&site| vec![Outcome::new(site, true)]);
                children.last().into_iter().for_each(|statement| self.visit(statement));
            }
            Kind::Goto => self.insert(node.range.start, loop_guard(node)),
            Kind::Binary { .. } if node.is_logical() => drop(self.decision(node, node, None)),
            Kind::Binary { .. } if node.is_comparison() => drop(self.probe(node, node, Want::Extra, false)),
            Kind::Binary { .. } | Kind::Subscript if self.watch_hazard(node) => {}
            _ => {
                self.calls.extend(node.callee().map(|callee| (callee.to_string(), self.control.clone())));
                children.iter().for_each(|child| self.visit(child));
            }
        }
    }

    fn branch(&mut self, node: &Node) {
        let before = self.control.clone();
        let failing = assertion::failing_side(node);
        let exits = self.decision(&node.children[0], node, failing);
        for (arm, holds) in node.children[1..].iter().zip([true, false]) {
            self.control = exits[usize::from(holds)].clone();
            self.visit(arm);
        }
        // After an early exit, the rest depends on not having taken it.
        let goes_on =
            |holds: bool| node.children.get(2 - usize::from(holds)).is_none_or(|arm| !jumps_away(arm));
        self.control = match (goes_on(true), goes_on(false)) {
            (true, false) => exits[1].clone(),
            (false, true) => exits[0].clone(),
            _ => before,
        };
    }

    fn repetition(&mut self, node: &Node) {
        let before = self.control.clone();
        self.loop_depth += 1;
        for child in &node.children {
            let is = |other: &Node| std::ptr::eq(child, other);
            if node.loop_body().is_some_and(is) && node.is_endless_loop() {
                self.insert(child.range.start, loop_guard(node));
            }
            if node.condition().is_some_and(is) {
                let [_, entered] = self.decision(child, node, None);
                self.control = entered;
            } else {
                self.visit(child);
            }
        }
        self.loop_depth -= 1;
        // `do { } while (0)` is only a block, and may hold an early exit.
        if node.kind != Kind::Do || node.condition().and_then(Node::truth) != Some(false) {
            self.control = before;
        }
    }

    /// A node as written, or as expanded if it comes from the body of the macro that `context` is in too.
    fn describe(&self, node: &Node, context: &Node) -> String {
        let is_hidden = !std::ptr::eq(node, context) && node.origin.range == context.origin.range;
        let starts_hidden =
            node.origin.range.start == context.origin.range.start && node.range.start != context.range.start;
        let text =
            if is_hidden || starts_hidden { self.tree.expanded(node) } else { self.tree.written(node) };
        text.replace("((void*)0)", "NULL").replace("((void *)0)", "NULL")
    }
}
