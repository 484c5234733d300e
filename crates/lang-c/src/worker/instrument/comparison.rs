//! The probe for one condition, chosen so that it measures a useful distance.

use casewright_model::{Criterion, Role, SiteId, Want};

use super::{Edit, Instrumenter};
use crate::read::syntax::{Kind, Node, TypeKind};

const TEXT_COMPARISONS: [&str; 6] = ["strcmp", "strncmp", "memcmp", "bcmp", "strcasecmp", "strncasecmp"];

fn operator_name(operator: &str) -> &'static str {
    match operator {
        "==" => "eq",
        "!=" => "ne",
        "<" => "lt",
        "<=" => "le",
        ">" => "gt",
        _ => "ge",
    }
}

impl Instrumenter<'_> {
    /// The suffix of the probe that compares `left` with `right` or else with zero, and the cast for both.
    /// The cast repeats the conversion that C would have made, before the call widens the operand.
    fn probe_family(
        &self,
        left: &Node,
        right: Option<&Node>,
        operator: &str,
    ) -> Option<(&'static str, &'static str)> {
        let types = &self.tree.types;
        let is_equality = matches!(operator, "==" | "!=");
        let is_mask = |node: &Node| node.uncast().operator() == Some("&");
        match types[left.ty].kind {
            TypeKind::Float if right.is_none_or(|right| types[right.ty].kind == TypeKind::Float) => {
                [(4, ("f", "(float)")), (8, ("f", "(double)"))]
                    .into_iter()
                    .find(|(size, _)| *size == types[left.ty].size)
                    .map(|(_, family)| family)
            }
            // Addresses are near or far only within one buffer.
            TypeKind::Pointer(pointee) => {
                let is_position =
                    right.is_some_and(|right| right.constant.is_none()) && left.constant.is_none();
                (is_position && (!is_equality || types.is_byte(pointee))).then_some(("u", "(unsigned long)"))
            }
            _ => {
                let cast = types
                    .integer_cast(left.ty)
                    .filter(|_| right.is_none_or(|right| types.signedness(right.ty).is_some()))?;
                let compares_text = left.bare().callee().is_some_and(|name| TEXT_COMPARISONS.contains(&name));
                Some(match types.signedness(left.ty)? {
                    true if compares_text && right.is_none_or(|right| right.int() == Some(0)) => ("t", cast),
                    _ if is_equality && (is_mask(left) || right.is_some_and(is_mask)) => ("m", cast),
                    true => ("s", cast),
                    false => ("u", cast),
                })
            }
        }
    }

    /// Replaces a scalar expression by a probe that gives its truth. An assertion has no goals on its edges.
    pub(super) fn probe(&mut self, node: &Node, context: &Node, want: Want, asserts: bool) -> Option<SiteId> {
        let core = node.bare();
        let types = &self.tree.types;
        let comparison = match (&core.kind, core.children.as_slice()) {
            (Kind::Binary { operator, at }, [left, right]) if core.is_comparison() => {
                Some((left, *operator, *at, right))
            }
            _ => None,
        };
        let family = match comparison {
            Some((left, operator, _, right)) => self.probe_family(left, Some(right), operator),
            None => self.probe_family(core, None, "!="),
        };
        if want == Want::Extra && family.is_none() {
            core.children.iter().for_each(|child| self.visit(child));
            return None;
        }
        let role = if want == Want::Extra { Role::Guide } else { Role::Condition };
        let site = self.add_site(role, core, self.describe(core, context), [want; 2]);
        let sides = comparison.map(|(left, operator, _, right)| {
            let hidden = self.describe(core, context) != self.tree.written(core);
            let side = |side: &Node| self.describe(side.bare(), if hidden { context } else { core });
            (side(left), operator, side(right))
        });
        let info = &mut self.out.site_infos[site as usize];
        info.comparison =
            sides.map(|(left, operator, right)| casewright_model::Comparison { left, operator, right });
        info.tests_pointer = types.pointee(comparison.map_or(core, |(left, ..)| left).ty).is_some();
        info.unsigned = family.is_some_and(|(suffix, _)| matches!(suffix, "u" | "m"));

        let follows = want == Want::Goal && self.asks(Criterion::Path);
        if follows {
            self.forks.insert(core, site);
            self.insert(core.range.start, format!("cw_follow(&cw_place,{site},"));
        }
        match (comparison, family) {
            (Some((left, operator, at, right)), Some((suffix, cast))) => {
                let edges = (self.asks(Criterion::Boundary) && !asserts)
                    .then(|| self.add_edges(site, core, suffix))
                    .flatten();
                self.insert(left.range.start, edges.unwrap_or("(".into()));
                self.wrap(left, format!("cw_{}_{suffix}({site},{cast}(", operator_name(operator)), ")");
                self.edits.push(Edit { at, removed: operator.len(), inserted: ",".into() });
                self.wrap(right, format!("{cast}("), ")))");
            }
            (Some(_), None) => {
                self.insert(core.range.start, format!("cw_flag({site},"));
                core.children.iter().for_each(|child| self.visit(child));
                self.insert(core.range.end, ")");
            }
            (None, Some((suffix, cast))) => self.wrap(core, format!("cw_ne_{suffix}({site},{cast}("), "),0)"),
            (None, None) => self.wrap(core, format!("cw_flag({site},!!("), "))"),
        }
        if follows {
            self.insert(core.range.end, ")");
        }
        Some(site)
    }
}
