//! Mutants of expressions. Each keeps its expression's type, so that a switch between the two changes nothing else.

use super::find::{Finder, Spot, is_implicit};
use super::operators::{CONDITIONAL, TIGHTEST, precedence, truth_table};
use super::text::Edit;
use super::{Operator, Sensing, Sensor, Switch};
use crate::read::syntax::{Kind, Node, Number, TypeKind};

/// The nearest variables in scope that one use may be replaced by.
const MAX_OTHER_VARIABLES: usize = 3;
/// Longer code around a constant or a variable no longer helps to recognise it.
const MAX_CONTEXT_BYTES: usize = 80;
const ALWAYS: [i64; 2] = [i64::MIN, i64::MAX];

/// Without implicit conversions, but with parentheses.
fn written(node: &Node) -> &Node {
    if is_implicit(node) { written(&node.children[0]) } else { node }
}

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

impl Finder<'_> {
    fn around(&self, node: &Node, before: &str, after: &str) -> [Edit; 2] {
        let range = &node.origin.range;
        [self.text.spaced(range.start..range.start, before), (range.end..range.end, after.into())]
    }

    /// Adds a mutant whose edits give an expression that binds so tightly.
    fn replace(
        &mut self,
        operator: Operator,
        spot: &Spot,
        mut edits: Vec<Edit>,
        binds: usize,
        sensing: Option<Sensing>,
    ) {
        // Where the parent is a macro's, its text may put anything next to this.
        let is_exposed = spot.parent.is_some_and(|parent| !self.is_whole(parent)) && binding_needed(spot) > 0;
        if binds < binding_needed(spot) || (is_exposed && binds < binding(spot.node)) {
            let [open, close] = self.around(spot.node, "(", ")");
            edits = [vec![open], edits, vec![close]].concat();
        }
        let is_leaf = spot.node.constant.is_some() || spot.node.bare().children.is_empty();
        let mut around = std::iter::successors(spot.parent, |outer| outer.parent).filter(|_| is_leaf);
        let own = &spot.node.origin.range;
        let is_telling = |outer: &&Spot| {
            let range = &outer.node.origin.range;
            self.is_whole(outer)
                && range.len() <= MAX_CONTEXT_BYTES
                && range.start <= own.start
                && own.end <= range.end
        };
        let context = around
            .find(|outer| !matches!(outer.node.kind, Kind::Transparent | Kind::Cast))
            .filter(is_telling);
        self.add(operator, Switch::Value, [spot.node, context.unwrap_or(spot).node], edits, sensing);
    }

    fn token_of(&self, node: &Node) -> Option<std::ops::Range<usize>> {
        let [left, right] = node.children.as_slice() else { return None };
        self.text.lone_token(left.origin.range.end..right.origin.range.start, node.operator()?)
    }

    fn sensor(&self, spot: &Spot) -> Option<Sensor> {
        let (node, types) = (spot.node, &self.tree.types);
        let token = self.token_of(node).filter(|_| node.is_comparison() && self.is_whole(spot))?;
        let ty = node.children[0].ty;
        let family = match (&types[ty].kind, types[ty].size) {
            (TypeKind::Float, 4) => ("f", "(float)"),
            (TypeKind::Float, 8) => ("f", "(double)"),
            (TypeKind::Pointer(_), _) if node.operator()?.starts_with(['<', '>']) => ("u", "(unsigned long)"),
            _ => (if types.signedness(ty)? { "s" } else { "u" }, types.integer_cast(ty)?),
        };
        Some(Sensor { range: node.origin.range.clone(), token, truth: truth_table(node.operator()?), family })
    }

    pub(super) fn mutate_expression(&mut self, spot: &Spot) {
        let node = spot.node;
        match node.kind {
            Kind::Binary { operator, .. } => self.replace_operator(spot, operator),
            Kind::Unary(token @ ("++" | "--")) => {
                let (own, operand) = (&node.origin.range, &node.children[0].origin.range);
                let place = [own.start..operand.start, operand.end..own.end]
                    .into_iter()
                    .find_map(|gap| self.text.lone_token(gap, token));
                if let Some(place) = place {
                    let edit = self.text.spaced(place, if token == "++" { "--" } else { "++" });
                    self.replace(Operator::Arithmetic, spot, vec![edit], binding_needed(spot), None);
                }
            }
            // A conversion around a variable reads it.
            Kind::Transparent
                if is_implicit(node)
                    && matches!(node.children[0].kind, Kind::Local(_) | Kind::Parameter(_)) =>
            {
                self.mutate_variable(spot);
            }
            _ => {}
        }
        let Some(parent) = spot.parent.filter(|_| !is_implicit(node)).map(|parent| parent.node) else {
            return;
        };
        let grouped = |prefix: &str| match binding(node) {
            TIGHTEST => self.around(node, prefix, "").to_vec(),
            _ => self.around(node, &format!("{prefix}("), ")").to_vec(),
        };
        let is_condition =
            parent.is_logical() || parent.condition().is_some_and(|condition| condition.range == node.range);
        // Comparisons and connectives have mutants of their own that negate them.
        if is_condition && !node.bare().is_comparison() && !node.bare().is_logical() {
            let range = &node.origin.range;
            let is_negation = node.kind == Kind::Unary("!") && self.text.source[range.start] == b'!';
            let edits = if is_negation {
                vec![self.text.spaced(range.start..range.start + 1, "")]
            } else {
                grouped("!")
            };
            self.add(Operator::Negation, Switch::Truth, [node; 2], edits, None);
        } else if parent.kind == Kind::Return {
            let types = &self.tree.types;
            let result = self.function.signature.result;
            let (edits, is_null) = (grouped("!"), types.pointee(result).is_some());
            if is_null {
                self.add(
                    Operator::Return,
                    Switch::Value,
                    [node; 2],
                    self.around(node, "((void)(", "), (void *)0)").to_vec(),
                    None,
                );
            } else if types.is_number(result) && types.is_number(node.ty) {
                self.add(Operator::Return, Switch::Value, [node; 2], edits, None);
            }
        }
    }

    fn replace_operator(&mut self, spot: &Spot, token: &str) {
        let (node, types) = (spot.node, &self.tree.types);
        let (Some(place), Some((operator, replacements))) =
            (self.token_of(node), self.operators.replacements(token))
        else {
            return;
        };
        let (left, right) = (&node.children[0], &node.children[1]);
        let both = |test: &dyn Fn(&Node) -> bool| test(left) && test(right);
        let is_possible = |new: &str| match new.trim_end_matches('=') {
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
        };
        for new in replacements.into_iter().filter(|new| is_possible(new)) {
            let binds = precedence(new);
            let is_regrouped = binds != precedence(token);
            let group = |side: &Node, needed: usize| match is_regrouped && binding(side) < needed {
                true => self.around(side, "(", ")").to_vec(),
                false => Vec::new(),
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

    pub(super) fn mutate_constant(&mut self, spot: &Spot) {
        let (node, types) = (spot.node, &self.tree.types);
        let Some(parent) = spot.parent.filter(|_| self.is_whole(spot)) else { return };
        let is_value = match parent.node.kind {
            Kind::Conditional => parent.node.range.start != node.range.start,
            Kind::Binary { .. } => !parent.node.is_logical(),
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
        // Sizes and constant variables are not written as values.
        let is_derived =
            node.any(&|inner| matches!(inner.kind, Kind::Unevaluated | Kind::Local(_) | Kind::Global(_)));
        if !is_value || is_derived || !types.is_number(node.ty) || !types.is_number(written(node).ty) {
            return;
        }
        let spelling = String::from_utf8_lossy(&self.text.source[node.origin.range.clone()]).into_owned();
        let is_right = parent.node.operator().is_some() && parent.node.range.end == node.range.end;
        let token = parent.node.operator().filter(|_| is_right).unwrap_or_default();
        let beside = |operation: &str| match binding(node) >= precedence(&operation[..1]) {
            true => (format!("{spelling} {operation}"), precedence(&operation[..1])),
            false => (format!("({spelling}) {operation}"), precedence(&operation[..1])),
        };
        let value = match written(node).constant {
            Some(Number::Int(value)) => value,
            Some(Number::Float(value)) => {
                let (text, binds) = beside(if value == 0.0 { "+ 1" } else { "* 2" });
                let edit = self.text.spaced(node.origin.range.clone(), &text);
                return self.replace(Operator::Constant, spot, vec![edit], binds, None);
            }
            None => return,
        };
        let bits = i128::from(types[written(node).ty].size.max(4)) * 8;
        let greatest = (1 << (bits - i128::from(types.signedness(written(node).ty) == Some(true)))) - 1;
        let is_defined = |step: &i64| match (token.trim_end_matches('='), value + i128::from(*step)) {
            ("/" | "%", 0) => false,
            ("<<" | ">>", by) => (0..i128::from(types[parent.node.ty].size.max(4)) * 8).contains(&by),
            (_, new) => new <= greatest && new >= -greatest,
        };
        let steps = if value == 1 { [-1, 1] } else { [1, -1] };
        let count = if self.operators.is_exhaustive(Operator::Constant) { 2 } else { 1 };
        for step in steps.into_iter().filter(is_defined).take(count) {
            let (new, suffix) =
                (value + i128::from(step), spelling.trim_start_matches(|c: char| c.is_ascii_digit()));
            let is_decimal = spelling.strip_suffix(suffix) == Some(&value.to_string())
                && suffix.chars().all(|c| "uUlL".contains(c));
            let (text, binds) = match spelling.as_str() {
                "true" | "false" if !(0..=1).contains(&new) => continue,
                "true" | "false" => ((new == 1).to_string(), TIGHTEST),
                _ if is_decimal && new >= 0 => (format!("{new}{suffix}"), TIGHTEST),
                _ => beside(if step > 0 { "+ 1" } else { "- 1" }),
            };
            let sensor = self.sensor(parent).filter(|sensor| is_right && sensor.family.0 != "f");
            let sensing = sensor.map(|sensor| Sensing { sensor, window: shift_window(token, step) });
            let edit = self.text.spaced(node.origin.range.clone(), &text);
            self.replace(Operator::Constant, spot, vec![edit], binds, sensing);
        }
    }

    fn mutate_variable(&mut self, spot: &Spot) {
        let (types, ty, range) = (&self.tree.types, spot.node.children[0].ty, spot.node.origin.range.clone());
        let name = self.tree.expanded(spot.node);
        if !types.is_number(ty) || self.text.code(range.clone()) != name.as_bytes() {
            return;
        }
        let mut changes = Vec::new();
        if types[ty].kind != TypeKind::Bool {
            changes.push((Operator::Unary, format!("-{name}")));
        }
        changes.extend(types.is_int(ty).then(|| (Operator::Unary, format!("~{name}"))));
        if types.signedness(ty) != Some(false) {
            changes.extend(
                ["<", ">"]
                    .map(|order| (Operator::Absolute, format!("({name} {order} 0 ? -{name} : {name})"))),
            );
        }
        let mut hidden = vec![name.as_str()];
        let others = self.scope.iter().rev().filter(|&&(other, other_ty, has_value)| {
            let is_visible = !hidden.contains(&other) && !other.is_empty();
            hidden.push(other);
            is_visible
                && has_value
                && types[other_ty].kind == types[ty].kind
                && types[other_ty].size == types[ty].size
        });
        changes.extend(
            others.take(MAX_OTHER_VARIABLES).map(|(other, ..)| (Operator::Variable, other.to_string())),
        );
        for (operator, text) in changes {
            self.replace(operator, spot, vec![self.text.spaced(range.clone(), &text)], TIGHTEST, None);
        }
    }
}
