//! Probes that measure how near an operation is to a fault, so that the search can steer toward it.

use casewright_model::{Role, SiteId, Want};

use super::Instrumenter;
use crate::read::syntax::{Kind, Node, TypeKind};

impl Instrumenter<'_> {
    fn hazard_site(&mut self, node: &Node) -> SiteId {
        self.add_site(Role::Guide, node, String::new(), [Want::Nothing, Want::Fault])
    }

    /// Instruments a subscript, division or sum that can fault. Each probe gives its operand back.
    pub(super) fn watch_hazard(&mut self, node: &Node) -> bool {
        let [left, right] = node.children.as_slice() else { return false };
        let types = &self.tree.types;
        let Some(cast) = types.integer_cast(right.ty).filter(|_| self.is_target) else { return false };
        let is_narrow = |operand: &Node| types[operand.bare().ty].size < 4 || operand.constant.is_some();
        let call = match (&node.kind, &types[left.bare().ty].kind) {
            // An array of one may be a flexible one in disguise.
            (Kind::Subscript, TypeKind::Array(_, Some(len @ 2..))) if right.constant.is_none() => {
                format!("cw_index({},{len}", self.hazard_site(node))
            }
            (Kind::Binary { operator: "/" | "%" | "/=" | "%=", .. }, _) if right.constant.is_none() => {
                format!("cw_divisor({}", self.hazard_site(node))
            }
            // In a loop the probes would cost more runs than they save.
            (Kind::Binary { operator: operator @ ("+" | "-" | "*"), .. }, _)
                if types.signedness(node.ty) == Some(true)
                    && self.loop_depth == 0
                    && !(is_narrow(left) && is_narrow(right)) =>
            {
                let site = self.hazard_site(node);
                self.wrap(left, format!(" {cast}cw_left({site},"), ")");
                self.wrap(
                    right,
                    format!(" {cast}cw_right({site},'{operator}',{},", types[node.ty].size * 8),
                    ")",
                );
                return true;
            }
            _ => return false,
        };
        self.visit(left);
        self.wrap(right, format!("{cast}{call},{cast}("), "))");
        true
    }
}
