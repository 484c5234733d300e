//! Adds probes to preprocessed text, and says what each one stands for.

mod comparison;
mod decision;
mod edits;
mod hazards;
mod meter;

use std::collections::BTreeMap;

use casewright_model::{Criterion, Decision, Outcome, Site, SiteId, Want};

use crate::syntax::{Function, Kind, Node, Tree, assertion};
use edits::{Edit, apply};
use meter::loop_guard;
pub use meter::{meter, with_traps_for_halts};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Entry,
    Condition,
    Case,
    Default,
    /// One evaluation of a decision.
    Vector,
    /// It only steers the search.
    Guide,
}

/// A site as people know it.
#[derive(Debug, Clone)]
pub struct SiteInfo {
    pub role: Role,
    pub line: u32,
    pub column: u32,
    pub text: String,
    /// For a comparison: its left side, operator and right side.
    pub comparison: Option<(String, &'static str, String)>,
    pub tests_pointer: bool,
    pub unsigned: bool,
    /// For each outcome, whether it leads straight to a failed assertion.
    pub fails_assertion: [bool; 2],
}

impl SiteInfo {
    /// What has to happen for one of its outcomes. It holds no position, so it outlasts edits elsewhere.
    pub fn goal_name(&self, holds: bool) -> String {
        match self.role {
            Role::Entry => format!("{} is called", self.text),
            Role::Case | Role::Default => {
                format!("{} is {}taken", self.text, if holds { "" } else { "not " })
            }
            _ => format!("{} is {holds}", self.text),
        }
    }
}

#[derive(Debug, Clone)]
pub struct DecisionInfo {
    pub function: u32,
    pub line: u32,
    pub column: u32,
    pub text: String,
    pub conditions: Vec<String>,
    pub vectors: Vec<Vector>,
}

#[derive(Debug, Clone)]
pub struct Vector {
    pub outcome: Outcome,
    /// None for a condition that was not evaluated.
    pub values: Vec<Option<bool>>,
    pub result: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Instrumented {
    pub text: Vec<u8>,
    pub sites: Vec<Site>,
    pub site_infos: Vec<SiteInfo>,
    pub decisions: Vec<Decision>,
    pub decision_infos: Vec<DecisionInfo>,
    /// The names of the functions, by their numbers.
    pub functions: Vec<String>,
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
    /// Declarations that go before all the text.
    preamble: String,
    /// Declarations that go at the start of the current function.
    locals: String,
    is_target: bool,
    /// The outcomes that decide whether the current node runs.
    control: Vec<Outcome>,
    loop_depth: u32,
    /// For each enclosing `switch`, the site of each label by its position.
    switches: Vec<BTreeMap<usize, SiteId>>,
    calls: Vec<(String, Vec<Outcome>)>,
}

pub fn instrument(tree: &Tree, plan: &Plan) -> Instrumented {
    let mut this = Instrumenter {
        tree,
        plan,
        out: Instrumented::default(),
        edits: Vec::new(),
        preamble: String::new(),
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

    let text = [this.preamble.into_bytes(), apply(&tree.text, 0..tree.text.len(), &mut this.edits)].concat();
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

impl Instrumenter<'_> {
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
        let demoted = |want| {
            if self.is_target || matches!(want, Want::Nothing | Want::Fault) { want } else { Want::Guide }
        };
        let function = self.out.functions.len() as u32 - 1;
        self.out.sites.push(Site { function, wants: wants.map(demoted), parents: self.control.clone() });
        self.out.site_infos.push(SiteInfo {
            role,
            line: node.origin.line,
            column: node.origin.column,
            text,
            comparison: None,
            tests_pointer: false,
            unsigned: false,
            fails_assertion: [false; 2],
        });
        self.out.sites.len() as SiteId - 1
    }

    fn function(&mut self, function: &Function, body: &Node) -> SiteId {
        self.out.functions.push(function.name.clone());
        self.is_target = function.is_own && (self.plan.is_target)(function);
        self.control.clear();
        let entry = self.add_site(Role::Entry, body, function.name.clone(), [Want::Nothing, Want::Goal]);
        self.out.site_infos[entry as usize].line = function.line;
        self.control.push(Outcome::new(entry, true));
        // A block around the body keeps the body's own declarations first in theirs.
        let opening = self.edits.len();
        self.wrap(body, "", "}");
        self.edits[opening].inserted = format!("{{{}cw_enter({entry});", std::mem::take(&mut self.locals));
        entry
    }

    fn redirect_within(&mut self, code: &Node) {
        code.for_each(&mut |node| {
            if let Kind::Function(name) = &node.kind
                && let Some(other) = self.plan.redirects.get(name)
            {
                self.edits.push(Edit { at: node.range.start, removed: name.len(), inserted: other.clone() });
            }
        });
    }

    fn visit(&mut self, node: &Node) {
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
            Kind::Binary { .. } if node.is_comparison() => drop(self.probe(node, node, Want::Extra)),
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

    fn switch(&mut self, node: &Node) {
        let (value, body) = (&node.children[0], &node.children[1]);
        let (mut cases, mut default) = (Vec::new(), None);
        collect_labels(body, &mut cases, &mut default);
        let bounds =
            |case: &&Node| Some([case.children[0].int()?, case.children[case.children.len() - 2].int()?]);
        let ranges: Option<Vec<[i128; 2]>> = cases.iter().map(bounds).collect();
        let mut labels = BTreeMap::new();
        let before = self.control.clone();
        if let (Some(ranges), Some(cast), None) =
            (ranges, self.tree.types.integer_cast(value.ty), value.constant)
        {
            let subject = self.describe(value, node);
            let first = self.out.sites.len();
            for case in &cases {
                let label = self.describe(&case.children[0], case);
                let site = self.add_site(Role::Case, case, format!("case {label}"), [Want::Goal; 2]);
                self.out.site_infos[site as usize].comparison = Some((subject.clone(), "==", label));
                labels.insert(case.range.start, site);
            }
            let wants = [if cases.is_empty() { Want::Nothing } else { Want::Goal }, Want::Goal];
            let site = self.add_site(
                Role::Default,
                default.unwrap_or(value),
                format!("default of switch ({subject})"),
                wants,
            );
            self.out.site_infos[site as usize].comparison = Some((subject, "==", String::new()));
            labels.extend(default.map(|default| (default.range.start, site)));
            let table: String = ranges
                .as_flattened()
                .iter()
                .map(|&bound| format!("(long){cast}{}UL,", bound as u64))
                .collect();
            self.preamble += &format!("static const long cw_cases_{first}[]={{{table}0}};\n");
            self.wrap(
                value,
                format!("{cast}cw_switch({first},{},cw_cases_{first},{cast}(", cases.len()),
                "))",
            );
        } else {
            self.visit(value);
        }
        self.switches.push(labels);
        self.visit(body);
        self.switches.pop();
        self.control = before;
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

fn collect_labels<'a>(node: &'a Node, cases: &mut Vec<&'a Node>, default: &mut Option<&'a Node>) {
    match node.kind {
        Kind::Switch => return,
        Kind::Case => cases.push(node),
        Kind::Default => *default = Some(node),
        _ => {}
    }
    node.children.iter().for_each(|child| collect_labels(child, cases, default));
}
