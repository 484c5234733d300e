//! Probes that measure how near an operation is to a fault, so that the search can steer toward it.

use casewright_model::{Role, Want};

use super::instrumenter::Instrumenter;
use crate::read::syntax::{Kind, Node, TypeKind};

/// An operation that can fault.
pub struct Hazard {
    kind: HazardKind,
    /// The cast to the type of its right operand.
    cast: &'static str,
}

enum HazardKind {
    /// A subscript of an array of so many items.
    Index {
        len: u32,
    },
    Division,
    /// A signed sum, difference or product.
    Overflow {
        operator: &'static str,
    },
}

impl Instrumenter<'_> {
    /// The hazard that a node of a tested function is, if it is worth a probe.
    pub(super) fn hazard_of(&self, node: &Node) -> Option<Hazard> {
        let [left, right] = node.children.as_slice() else { return None };
        if !self.is_target || !matches!(node.kind, Kind::Binary { .. } | Kind::Subscript) {
            return None;
        }
        let types = &self.tree.types;
        let cast = types.integer_cast(right.ty)?;
        let is_narrow = |operand: &Node| types[operand.bare().ty].size < 4 || operand.constant.is_some();
        let kind = match (&node.kind, &types[left.bare().ty].kind) {
            // An array of one may be a flexible one in disguise.
            (Kind::Subscript, &TypeKind::Array(_, Some(len @ 2..))) if right.constant.is_none() => {
                HazardKind::Index { len }
            }
            (Kind::Binary { operator: "/" | "%" | "/=" | "%=", .. }, _) if right.constant.is_none() => {
                HazardKind::Division
            }
            // In a loop the probes would cost more runs than they save.
            (&Kind::Binary { operator: operator @ ("+" | "-" | "*"), .. }, _)
                if types.signedness(node.ty) == Some(true)
                    && self.loop_depth == 0
                    && !(is_narrow(left) && is_narrow(right)) =>
            {
                HazardKind::Overflow { operator }
            }
            _ => return None,
        };
        Some(Hazard { kind, cast })
    }

    /// Instruments the operands of a hazard. Each probe gives its operand back.
    pub(super) fn probe_hazard(&mut self, node: &Node, Hazard { kind, cast }: Hazard) {
        let left = &node.children[0];
        let right = &node.children[1];
        let site = self.add_site(Role::Guide, node, String::new(), [Want::Nothing, Want::Fault]);
        match kind {
            HazardKind::Index { len } => {
                self.visit(left);
                self.wrap(right, format!("{cast}cw_index({site},{len},{cast}("), "))");
            }
            HazardKind::Division => {
                self.visit(left);
                self.wrap(right, format!("{cast}cw_divisor({site},{cast}("), "))");
            }
            HazardKind::Overflow { operator } => {
                let bits = self.tree.types[node.ty].size * 8;
                self.wrap(left, format!(" {cast}cw_left({site},"), ")");
                self.wrap(right, format!(" {cast}cw_right({site},'{operator}',{bits},"), ")");
            }
        }
    }
}
