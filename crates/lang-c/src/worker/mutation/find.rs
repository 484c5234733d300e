//! Walks the functions for code that is written in the file, and mutates its statements.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use casewright_subject::words_of;

use super::text::{ScannedSource, SourceEdit, is_word_byte, patch};
use super::{Mutation, Operator, Operators, Sensing, Switch, shown};
use crate::read::syntax::{Function, Kind, Node, Tree, TypeId, assertion};

/// The longest expression that is mutated as a whole. Every mutant holds a copy of its expression, so a longer one
/// is mutated only in its parts.
const MAX_EXPRESSION_BYTES: usize = 2000;

/// A node with what surrounds it.
#[derive(Clone, Copy)]
pub struct Spot<'a> {
    pub node: &'a Node,
    /// The nearest spot around it that is not an implicit conversion.
    pub parent: Option<&'a Spot<'a>>,
    /// Whether its first and its last token are in the middle of what a macro expands to.
    cut: [bool; 2],
}

/// A parameter or a local variable that is in scope.
#[derive(Clone, Copy)]
pub struct VisibleVariable<'a> {
    pub name: &'a str,
    pub ty: TypeId,
    /// Whether it surely has a value here.
    pub has_value: bool,
}

/// Collects the mutants of a unit's functions.
pub struct MutantFinder<'a> {
    pub tree: &'a Tree,
    pub text: ScannedSource<'a>,
    pub operators: &'a Operators,
    pub function: &'a Function,
    /// The variables in scope, the innermost last.
    pub scope: Vec<VisibleVariable<'a>>,
    /// Arguments that a macro turns into a string or pastes, where a switch would show.
    quoted: Vec<Range<usize>>,
    found: Vec<Mutation>,
    /// The offset of each line's end.
    line_ends: Vec<usize>,
}

/// The macros that quote or paste an argument, themselves or through others.
fn quoting_macros(macros: &BTreeMap<String, String>) -> BTreeSet<&str> {
    let mut quoting = BTreeSet::new();
    loop {
        let quotes = |body: &str| {
            body.replace(", ##", ",").replace(",##", ",").contains('#')
                || words_of(body.as_bytes()).any(|word| quoting.contains(word))
        };
        let now: BTreeSet<&str> =
            macros.iter().filter(|(_, body)| quotes(body)).map(|(name, _)| name.as_str()).collect();
        if now.len() == quoting.len() {
            return now;
        }
        quoting = now;
    }
}

/// The mutants of these functions, in the order of the file.
pub fn find(
    tree: &Tree,
    functions: &[&Function],
    macros: &BTreeMap<String, String>,
    operators: &Operators,
) -> Vec<Mutation> {
    let Some(&function) = functions.first() else { return Vec::new() };
    let quoting = quoting_macros(macros);
    let text = ScannedSource::new(&tree.source);
    let line_ends = (0..tree.source.len()).filter(|&at| tree.source[at] == b'\n').collect();
    let mut finder = MutantFinder {
        tree,
        text,
        operators,
        function,
        scope: Vec::new(),
        quoted: Vec::new(),
        found: Vec::new(),
        line_ends,
    };
    for &function in functions {
        let is_written = |body: &&Node| tree.source.get(body.origin.range.start) == Some(&b'{');
        let Some(body) = function.body.as_ref().filter(is_written) else { continue };
        let calls = finder.text.calls(body.origin.range.clone());
        finder.quoted =
            calls.into_iter().filter(|(name, _)| quoting.contains(name)).map(|(_, range)| range).collect();
        let parameters = function.parameter_names.iter().zip(&function.signature.parameters);
        finder.scope = parameters.map(|(name, &ty)| VisibleVariable { name, ty, has_value: true }).collect();
        finder.function = function;
        finder.visit(body, None, [false; 2]);
    }
    // A macro may use its argument several times.
    let mut seen = BTreeSet::new();
    finder.found.retain(|mutant| {
        let (range, replacement) = mutant.change(&tree.source);
        seen.insert((range.start, range.end, replacement))
    });
    finder.found.sort_by_key(|mutant| mutant.edits[0].range.start);
    finder.found
}

/// Whether a node is a conversion that the source does not spell.
pub fn is_implicit(node: &Node) -> bool {
    node.kind == Kind::Transparent && node.children[0].range == node.range
}

/// Whether the first and the last token of a child share a macro with tokens outside it.
fn cuts(spot: &Spot, index: usize) -> [bool; 2] {
    let parent = spot.node;
    let child = &parent.children[index];
    let outer = &parent.origin.range;
    let own = &child.origin.range;
    // A neighbour from a macro's body lies around the macro's arguments.
    let neighbour = |at: Option<usize>| {
        let range = &parent.children.get(at?)?.origin.range;
        (range.start >= own.start || range.end <= own.end).then_some(range)
    };
    let start = own.start <= outer.start
        || neighbour(index.checked_sub(1)).is_some_and(|other| other.end > own.start);
    let end = own.end >= outer.end || neighbour(Some(index + 1)).is_some_and(|other| other.start < own.end);
    [
        if child.range.start == parent.range.start { spot.cut[0] } else { start },
        if child.range.end == parent.range.end { spot.cut[1] } else { end },
    ]
}

/// Whether a child is a statement of its own, whose value nothing uses.
fn is_statement(spot: &Spot, index: usize) -> bool {
    // The last statement of GNU's `({ })` is its value.
    let is_value = spot.node.kind == Kind::Block
        && index + 1 == spot.node.children.len()
        && spot.parent.is_some_and(|parent| parent.node.kind == Kind::Other);
    spot.node.has_statement_at(index) && !is_value
}

impl<'a> MutantFinder<'a> {
    /// Whether the node's source text expands to the node, and to nothing else.
    pub fn is_whole(&self, spot: &Spot) -> bool {
        let range = &spot.node.origin.range;
        spot.cut == [false; 2]
            && range.len() <= MAX_EXPRESSION_BYTES
            && self.text.is_self_contained(range.clone())
            && !self.quoted.iter().any(|quoted| quoted.contains(&range.start))
    }

    /// Adds a mutant, if its operator is asked for. Its switch goes around `node`, and `context` is the code that
    /// names it.
    pub fn add(
        &mut self,
        operator: Operator,
        switch: Switch,
        [node, context]: [&Node; 2],
        edits: Vec<SourceEdit>,
        sensing: Option<Sensing>,
    ) {
        if !self.operators.has(operator) {
            return;
        }
        let source = self.text.source;
        let named = context.origin.range.clone();
        let origin = if switch == Switch::Body { &context.origin } else { &node.origin };
        let is_deleted = matches!(switch, Switch::Jump | Switch::Effect);
        self.found.push(Mutation {
            function: self.function.name.clone(),
            operator,
            line: origin.line,
            column: origin.column,
            before: shown(&source[named.clone()]),
            after: if is_deleted { String::new() } else { shown(&patch(source, named, &edits)) },
            range: node.origin.range.clone(),
            first_line: self.line_ends.partition_point(|&end| end < node.origin.range.start) + 1,
            edits,
            switch,
            sensing,
            table: None,
        });
    }

    fn visit(&mut self, node: &'a Node, parent: Option<&Spot>, cut: [bool; 2]) {
        let spot = Spot { node, parent, cut };
        let is_fixed = match &node.kind {
            Kind::Asm | Kind::Declaration { is_static: true, .. } => true,
            Kind::Call => {
                node.callee().is_some_and(|name| name.starts_with("__builtin_") && name != "__builtin_expect")
            }
            _ => false,
        };
        if is_fixed
            || assertion::failing_side(node).is_some()
            || assertion::handler_of(node).is_some()
            || assertion::is_halt(node)
        {
            return;
        }
        if node.constant.is_some() {
            return self.mutate_constant(&spot);
        }
        if self.is_whole(&spot) {
            self.mutate_expression(&spot);
        }
        // Case labels and designators have to stay constant.
        let is_designated = node.kind == Kind::Other
            && self.tree.text.get(node.range.start).is_some_and(|byte| b"[.".contains(byte));
        let first =
            if node.kind == Kind::Case || is_designated { node.children.len().saturating_sub(1) } else { 0 };
        let outer_scope = self.scope.clone();
        for (index, child) in node.children.iter().enumerate().skip(first) {
            let inner = Spot {
                node: child,
                parent: if is_implicit(node) { parent } else { Some(&spot) },
                cut: cuts(&spot, index),
            };
            if is_statement(&spot, index) && self.is_whole(&inner) {
                self.delete(child);
            }
            self.visit(child, inner.parent, inner.cut);
            match node.kind {
                Kind::If if index > 0 => self.scope.clone_from(&outer_scope),
                _ => self.note_value(child, &spot),
            }
        }
        if matches!(node.kind, Kind::Block | Kind::For { .. } | Kind::While | Kind::Case | Kind::Default) {
            self.scope = outer_scope;
        }
    }

    /// The variable that a plain assignment gives a value, as a place in the scope.
    fn assigned(&self, node: &Node) -> Option<usize> {
        match (node.operator()?, &node.children[0].bare().kind) {
            ("=", Kind::Local(name)) => self.scope.iter().rposition(|known| known.name == name),
            _ => None,
        }
    }

    /// Notes the variable that a node declares or first assigns. A declaration may also get a mutant.
    fn note_value(&mut self, node: &'a Node, parent: &Spot) {
        if let Kind::Declaration { name, is_static } = &node.kind {
            let has_value = *is_static || !node.children.is_empty();
            self.scope.push(VisibleVariable { name, ty: node.ty, has_value });
            if !is_static && parent.node.children.len() == 1 && parent.cut == [false; 2] {
                self.narrow(node, name);
            }
        } else if let Some(place) = self.assigned(node) {
            self.scope[place].has_value = true;
        }
    }

    /// Adds the mutant that leaves a statement out.
    fn delete(&mut self, node: &Node) {
        let switch = match node.uncast().kind {
            Kind::Break | Kind::Continue => Switch::Jump,
            // Without its first value a variable is undefined, and no test can rely on what follows.
            _ if self.assigned(node).is_some_and(|place| !self.scope[place].has_value) => return,
            Kind::Call | Kind::Unary("++" | "--") if !assertion::fails(node) => Switch::Effect,
            _ if node.bare().is_assignment() => Switch::Effect,
            _ => return,
        };
        let range = node.origin.range.clone();
        if self.text.next_byte(range.end) == Some(b';') {
            let edit = SourceEdit { range, replacement: String::new() };
            self.add(Operator::Deletion, switch, [node; 2], vec![edit], None);
        }
    }

    /// Adds the mutant that halves the width of an integer variable.
    fn narrow(&mut self, node: &Node, name: &str) {
        if !self.operators.has(Operator::Narrowing) {
            return;
        }
        let Some(body) = &self.function.body else { return };
        let types = &self.tree.types;
        let range = node.origin.range.clone();
        let narrower = match (types.signedness(node.ty), types[node.ty].size) {
            _ if !types.is_int(node.ty) => return,
            (Some(true), 2) => "signed char",
            (Some(true), 4) => "short",
            (Some(true), 8) => "int",
            (_, 2) => "unsigned char",
            (_, 4) => "unsigned short",
            (_, 8) => "unsigned",
            _ => return,
        };
        let code = self.text.code(range.clone());
        let declarator = code.split(|&byte| byte == b'=').next().unwrap_or_default().trim_ascii_end();
        let is_plain = |spelling: &&[u8]| {
            spelling.ends_with(b" ") && spelling.iter().all(|&byte| is_word_byte(byte) || byte == b' ')
        };
        let is_pointed_at = |other: &Node| {
            other.kind == Kind::Unary("&")
                && matches!(&other.children[0].bare().kind, Kind::Local(local) if local == name)
        };
        if let Some(spelling) = declarator.strip_suffix(name.as_bytes()).filter(is_plain)
            && !body.any(&is_pointed_at)
        {
            let edit = SourceEdit {
                range: range.start..range.start + spelling.len(),
                replacement: format!("{narrower} "),
            };
            self.add(Operator::Narrowing, Switch::Body, [body, node], vec![edit], None);
        }
    }
}
