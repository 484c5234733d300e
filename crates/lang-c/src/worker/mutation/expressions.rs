//! Mutants of expressions. Each keeps its expression's type, so that a switch between the two changes nothing else.

use super::find::{MutantFinder, Spot, is_implicit};
use super::operators::{CONDITIONAL, TIGHTEST, precedence, truth_table};
use super::text::SourceEdit;
use super::{Operator, Sensing, Sensor, Switch};
use crate::read::syntax::{Kind, Node, Number, TypeId, TypeKind};
use crate::worker::instrument::{Metric, ProbeFamily};

/// The most variables in scope that one use may be replaced by.
const MAX_OTHER_VARIABLES: usize = 3;
/// The longest code around a constant or a variable that still helps to recognise it.
const MAX_CONTEXT_BYTES: usize = 80;
/// The window of a mutant that every difference of the operands may infect.
const ALWAYS: [i64; 2] = [i64::MIN, i64::MAX];

/// A node without its implicit conversions, but with its parentheses.
fn written(node: &Node) -> &Node {
    if is_implicit(node) { written(&node.children[0]) } else { node }
}

/// How tightly an expression binds.
fn binding(node: &Node) -> usize {
    match written(node).kind {
        Kind::Binary { operator, .. } => precedence(operator),
        Kind::Conditional => CONDITIONAL,
        _ => TIGHTEST,
    }
}

/// How tightly an expression has to bind, to stand at a spot without parentheses.
fn binding_needed(spot: &Spot) -> usize {
    let Some(Spot { node: parent, .. }) = spot.parent else { return 0 };
    let is_first = parent.range.start == spot.node.range.start;
    match parent.kind {
        Kind::Binary { operator, .. } => precedence(operator) + usize::from(!is_first),
        Kind::Conditional => CONDITIONAL + 1,
        Kind::Unary(_) | Kind::Cast => TIGHTEST,
        Kind::Subscript | Kind::Member { .. } if is_first => TIGHTEST + 1,
        _ => 0,
    }
}

/// The differences of two operands at which two comparisons disagree.
fn disagreement(old: u8, new: u8) -> [i64; 2] {
    match (old ^ new) & 0b111 {
        0b001 => [i64::MIN, -1],
        0b011 => [i64::MIN, 0],
        0b010 => [0, 0],
        0b110 => [0, i64::MAX],
        0b100 => [1, i64::MAX],
        _ => ALWAYS,
    }
}

/// The differences at which a comparison notices that its right operand has moved by one.
fn shift_window(token: &str, step: i64) -> [i64; 2] {
    let low = step.min(0);
    match token {
        "<" | ">=" => [low, low],
        "<=" | ">" => [low + 1, low + 1],
        _ => [low, low + 1],
    }
}

/// Whether a constant is written as a value, and not as a condition, a label, a size or a constant variable.
fn is_written_as_value(node: &Node, parent: &Node) -> bool {
    let is_value = match parent.kind {
        Kind::Conditional => parent.range.start != node.range.start,
        Kind::Binary { .. } => !parent.is_logical(),
        Kind::Block
        | Kind::If
        | Kind::While
        | Kind::Do
        | Kind::For { .. }
        | Kind::Switch
        | Kind::Case
        | Kind::Default => false,
        _ => true,
    };
    is_value && !node.any(&|inner| matches!(inner.kind, Kind::Unevaluated | Kind::Local(_) | Kind::Global(_)))
}

impl MutantFinder<'_> {
    /// The edits that put text before and after a node.
    fn around(&self, node: &Node, before: &str, after: &str) -> [SourceEdit; 2] {
        let range = &node.origin.range;
        [
            self.text.spaced(range.start..range.start, before),
            SourceEdit { range: range.end..range.end, replacement: after.into() },
        ]
    }

    /// Adds a mutant whose edits give an expression that binds so tightly.
    fn replace(
        &mut self,
        operator: Operator,
        spot: &Spot,
        mut edits: Vec<SourceEdit>,
        binds: usize,
        sensing: Option<Sensing>,
    ) {
        // Where the parent is a macro's, its text may put anything next to this.
        let is_exposed = spot.parent.is_some_and(|parent| !self.is_whole(parent)) && binding_needed(spot) > 0;
        if binds < binding_needed(spot) || (is_exposed && binds < binding(spot.node)) {
            let [open, close] = self.around(spot.node, "(", ")");
            edits = [vec![open], edits, vec![close]].concat();
        }
        self.add(operator, Switch::Value, [spot.node, self.naming_context(spot)], edits, sensing);
    }

    /// The code by which a mutant at a spot is named. A lone constant or variable says too little, so for one of those it is
    /// the expression around it.
    fn naming_context<'s>(&self, spot: &Spot<'s>) -> &'s Node {
        let is_leaf = spot.node.constant.is_some() || spot.node.bare().children.is_empty();
        if !is_leaf {
            return spot.node;
        }
        let own = &spot.node.origin.range;
        let is_telling = |outer: &&Spot| {
            let range = &outer.node.origin.range;
            self.is_whole(outer)
                && range.len() <= MAX_CONTEXT_BYTES
                && range.start <= own.start
                && own.end <= range.end
        };
        let mut around = std::iter::successors(spot.parent, |outer| outer.parent);
        let outer = around.find(|outer| !matches!(outer.node.kind, Kind::Transparent | Kind::Cast));
        outer.filter(is_telling).map_or(spot.node, |outer| outer.node)
    }

    /// The position of a binary operator in the source, unless a macro hides it.
    fn token_of(&self, node: &Node) -> Option<std::ops::Range<usize>> {
        let [left, right] = node.children.as_slice() else { return None };
        self.text.lone_token(left.origin.range.end..right.origin.range.start, node.operator()?)
    }

    /// The sensor for a spot, if that is a comparison whose operands have a distance.
    fn sensor(&self, spot: &Spot) -> Option<Sensor> {
        let node = spot.node;
        if !node.is_comparison() || !self.is_whole(spot) {
            return None;
        }
        let token = self.token_of(node)?;
        let types = &self.tree.types;
        let ty = node.children[0].ty;
        let family = match types[ty].kind {
            TypeKind::Float => ProbeFamily::of_float(types[ty].size)?,
            TypeKind::Pointer(_) if node.operator()?.starts_with(['<', '>']) => ProbeFamily::ADDRESS,
            _ => {
                let metric = if types.signedness(ty)? { Metric::Signed } else { Metric::Unsigned };
                ProbeFamily { metric, cast: types.integer_cast(ty)? }
            }
        };
        Some(Sensor { range: node.origin.range.clone(), token, truth: truth_table(node.operator()?), family })
    }

    /// Adds the mutants of one expression that is not a constant, without those of its operands.
    pub(super) fn mutate_expression(&mut self, spot: &Spot) {
        let node = spot.node;
        if is_implicit(node) {
            // A conversion around a variable reads it.
            if matches!(node.children[0].kind, Kind::Local(_) | Kind::Parameter(_)) {
                self.mutate_variable(spot);
            }
            return;
        }
        match node.kind {
            Kind::Binary { operator, .. } => self.replace_operator(spot, operator),
            Kind::Unary(token @ ("++" | "--")) => self.reverse_increment(spot, token),
            _ => {}
        }
        let Some(Spot { node: parent, .. }) = spot.parent else { return };
        let is_condition =
            parent.is_logical() || parent.condition().is_some_and(|condition| condition.range == node.range);
        // Comparisons and connectives have mutants of their own that negate them.
        if is_condition && !node.bare().is_comparison() && !node.bare().is_logical() {
            self.negate_condition(node);
        } else if parent.kind == Kind::Return {
            self.mutate_result(node);
        }
    }

    /// Adds the mutant that swaps `++` and `--`.
    fn reverse_increment(&mut self, spot: &Spot, token: &str) {
        let own = &spot.node.origin.range;
        let operand = &spot.node.children[0].origin.range;
        let gaps = [own.start..operand.start, operand.end..own.end];
        if let Some(place) = gaps.into_iter().find_map(|gap| self.text.lone_token(gap, token)) {
            let edit = self.text.spaced(place, if token == "++" { "--" } else { "++" });
            self.replace(Operator::Arithmetic, spot, vec![edit], binding_needed(spot), None);
        }
    }

    /// The edits that put a `!` before a node.
    fn negated(&self, node: &Node) -> Vec<SourceEdit> {
        if binding(node) == TIGHTEST { self.around(node, "!", "") } else { self.around(node, "!(", ")") }
            .to_vec()
    }

    /// Adds the mutant that negates a condition, or takes its `!` away.
    fn negate_condition(&mut self, node: &Node) {
        let start = node.origin.range.start;
        let is_negation = node.kind == Kind::Unary("!") && self.text.source[start] == b'!';
        let edits =
            if is_negation { vec![self.text.spaced(start..start + 1, "")] } else { self.negated(node) };
        self.add(Operator::Negation, Switch::Truth, [node; 2], edits, None);
    }

    /// Adds the mutant that returns null in place of a pointer, or the negation of a number.
    fn mutate_result(&mut self, node: &Node) {
        let types = &self.tree.types;
        let result = self.function.signature.result;
        let edits = if types.pointee(result).is_some() {
            self.around(node, "((void)(", "), (void *)0)").to_vec()
        } else if types.is_number(result) && types.is_number(node.ty) {
            self.negated(node)
        } else {
            return;
        };
        self.add(Operator::Return, Switch::Value, [node; 2], edits, None);
    }

    /// Whether the binary operator `new` is defined for the operands that `token` has.
    fn suits_operands(&self, operator: Operator, [left, right]: [&Node; 2], token: &str, new: &str) -> bool {
        let types = &self.tree.types;
        let both = |test: &dyn Fn(&Node) -> bool| test(left) && test(right);
        match new.trim_end_matches('=') {
            _ if operator == Operator::Logical => true,
            // A pointer has no order relative to null, nor has a function.
            "<" | ">" => both(&|side| {
                types.is_number(side.ty) || (side.constant.is_none() && token.starts_with(['<', '>']))
            }),
            _ if operator == Operator::Relational => true,
            "/" | "%" if right.truth() == Some(false) => false,
            "+" | "-" => {
                types.is_number(right.ty) && (types.is_number(left.ty) || types.pointee(left.ty).is_some())
            }
            "*" | "/" => both(&|side| types.is_number(side.ty)),
            "<<" | ">>"
                if right.int().is_some_and(|by| !(0..32).contains(&by)) && !token.starts_with(['<', '>']) =>
            {
                false
            }
            _ => both(&|side| types.signedness(side.ty).is_some()),
        }
    }

    /// Adds the mutants that put other binary operators in place of `token`.
    fn replace_operator(&mut self, spot: &Spot, token: &str) {
        let node = spot.node;
        let Some(place) = self.token_of(node) else { return };
        let Some((operator, mut replacements)) = self.operators.replacements(token) else { return };
        let left = &node.children[0];
        let right = &node.children[1];
        replacements.retain(|new| self.suits_operands(operator, [left, right], token, new));
        for new in replacements {
            let binds = precedence(new);
            let is_regrouped = binds != precedence(token);
            let group = |side: &Node, needed: usize| {
                if is_regrouped && binding(side) < needed {
                    self.around(side, "(", ")").to_vec()
                } else {
                    Vec::new()
                }
            };
            let edits =
                [group(left, binds), vec![self.text.spaced(place.clone(), new)], group(right, binds + 1)]
                    .concat();
            let sensing = self
                .sensor(spot)
                .map(|sensor| Sensing { window: disagreement(sensor.truth, truth_table(new)), sensor });
            let binds = if is_regrouped { binds } else { binds.max(binding_needed(spot)) };
            self.replace(operator, spot, edits, binds, sensing);
        }
    }

    /// Adds the mutants of a constant that is written as a value.
    pub(super) fn mutate_constant(&mut self, spot: &Spot) {
        let node = spot.node;
        let types = &self.tree.types;
        let Some(parent) = spot.parent else { return };
        let is_number = types.is_number(node.ty) && types.is_number(written(node).ty);
        if !is_number || !self.is_whole(spot) || !is_written_as_value(node, parent.node) {
            return;
        }
        match written(node).constant {
            Some(Number::Int(value)) => self.mutate_integer(spot, parent, value),
            Some(Number::Float(value)) => {
                let (text, binds) = self.followed_by(node, if value == 0.0 { "+ 1" } else { "* 2" });
                let edit = self.text.spaced(node.origin.range.clone(), &text);
                self.replace(Operator::Constant, spot, vec![edit], binds, None);
            }
            None => {}
        }
    }

    fn spelling(&self, node: &Node) -> String {
        String::from_utf8_lossy(&self.text.source[node.origin.range.clone()]).into_owned()
    }

    /// A node's text with an operation such as `+ 1` after it, and how tightly that binds.
    fn followed_by(&self, node: &Node, operation: &str) -> (String, usize) {
        let spelling = self.spelling(node);
        let binds = precedence(&operation[..1]);
        let operand = if binding(node) >= binds { spelling } else { format!("({spelling})") };
        (format!("{operand} {operation}"), binds)
    }

    /// Adds the mutants that move an integer constant by one, where C defines the result.
    fn mutate_integer(&mut self, spot: &Spot, parent: &Spot, value: i128) {
        let node = spot.node;
        let types = &self.tree.types;
        // The operator of which it is the right operand.
        let token = if parent.node.range.end == node.range.end { parent.node.operator() } else { None };
        let promoted_bits = |node: &Node| i128::from(types[node.ty].size.max(4)) * 8;
        let sign_bits = i128::from(types.signedness(written(node).ty) == Some(true));
        let greatest = (1 << (promoted_bits(written(node)) - sign_bits)) - 1;
        let is_defined =
            |step: &i64| match (token.unwrap_or_default().trim_end_matches('='), value + i128::from(*step)) {
                ("/" | "%", 0) => false,
                ("<<" | ">>", by) => (0..promoted_bits(parent.node)).contains(&by),
                (_, new) => new <= greatest && new >= -greatest,
            };

        let spelling = self.spelling(node);
        let suffix = spelling.trim_start_matches(|c: char| c.is_ascii_digit());
        let is_decimal = spelling.strip_suffix(suffix) == Some(&value.to_string())
            && suffix.chars().all(|c| "uUlL".contains(c));
        let steps = if value == 1 { [-1, 1] } else { [1, -1] };
        let count = if self.operators.is_exhaustive(Operator::Constant) { 2 } else { 1 };
        for step in steps.into_iter().filter(is_defined).take(count) {
            let new = value + i128::from(step);
            let (text, binds) = match spelling.as_str() {
                "true" | "false" if !(0..=1).contains(&new) => continue,
                "true" | "false" => ((new == 1).to_string(), TIGHTEST),
                _ if is_decimal && new >= 0 => (format!("{new}{suffix}"), TIGHTEST),
                _ => self.followed_by(node, if step > 0 { "+ 1" } else { "- 1" }),
            };
            let sensor = self.sensor(parent).filter(|sensor| sensor.family.metric != Metric::Float);
            let sensing = sensor
                .zip(token)
                .map(|(sensor, token)| Sensing { sensor, window: shift_window(token, step) });
            let edit = self.text.spaced(node.origin.range.clone(), &text);
            self.replace(Operator::Constant, spot, vec![edit], binds, sensing);
        }
    }

    /// The nearest variables that can stand in place of the one of this name and type.
    fn other_variables(&self, name: &str, ty: TypeId) -> Vec<&str> {
        let types = &self.tree.types;
        let mut hidden = vec![name];
        let mut others = Vec::new();
        for other in self.scope.iter().rev() {
            let is_visible = !hidden.contains(&other.name) && !other.name.is_empty();
            let is_alike = types[other.ty].kind == types[ty].kind && types[other.ty].size == types[ty].size;
            if is_visible && is_alike && other.has_value {
                others.push(other.name);
            }
            hidden.push(other.name);
        }
        others.truncate(MAX_OTHER_VARIABLES);
        others
    }

    /// Adds the mutants of one use of a variable.
    fn mutate_variable(&mut self, spot: &Spot) {
        let types = &self.tree.types;
        let ty = spot.node.children[0].ty;
        let range = spot.node.origin.range.clone();
        let name = self.tree.expanded(spot.node);
        if !types.is_number(ty) || self.text.code(range.clone()) != name.as_bytes() {
            return;
        }
        let mut changes = Vec::new();
        if types[ty].kind != TypeKind::Bool {
            changes.push((Operator::Unary, format!("-{name}")));
        }
        if types.is_int(ty) {
            changes.push((Operator::Unary, format!("~{name}")));
        }
        if types.signedness(ty) != Some(false) {
            changes.extend(
                ["<", ">"]
                    .map(|order| (Operator::Absolute, format!("({name} {order} 0 ? -{name} : {name})"))),
            );
        }
        for other in self.other_variables(&name, ty) {
            changes.push((Operator::Variable, other.into()));
        }
        for (operator, text) in changes {
            self.replace(operator, spot, vec![self.text.spaced(range.clone(), &text)], TIGHTEST, None);
        }
    }
}
