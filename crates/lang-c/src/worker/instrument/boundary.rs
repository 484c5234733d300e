//! Goals on and next to the edge of each comparison.

use std::cmp::Ordering;

use casewright_model::{Role, SiteId, SiteInfo, Want};

use super::family::Metric;
use super::instrumenter::Instrumenter;
use crate::read::syntax::Node;

impl Instrumenter<'_> {
    /// The least and the greatest value of an operand, as far as its type tells.
    fn operand_range(&self, operand: &Node) -> Option<[i128; 2]> {
        if let Some(value) = operand.int() {
            return Some([value; 2]);
        }
        let types = &self.tree.types;
        // A negative value that is compared as unsigned may become any large one.
        let is_converted = types.signedness(operand.bare().ty)? && !types.signedness(operand.ty)?;
        types.meant_range(if is_converted { operand.ty } else { operand.bare().ty })
    }

    /// Adds the three sites around the edge of a comparison, and gives the start of the call that records them.
    /// There are none if "just below" and "just above" mean nothing for its operands.
    pub(super) fn add_edges(&mut self, comparison: SiteId, node: &Node, metric: Metric) -> Option<String> {
        let types = &self.tree.types;
        let left = &node.children[0];
        let right = &node.children[1];
        let kind = match metric {
            _ if types.pointee(left.ty).is_some_and(|pointee| !types.is_byte(pointee)) => return None,
            Metric::Float if types[left.ty].size == 8 => 'd',
            Metric::Signed | Metric::Unsigned | Metric::Float => metric.suffix(),
            Metric::Mask | Metric::Text => return None,
        };
        let differences = self.operand_range(left).zip(self.operand_range(right)).map(
            |([left_min, left_max], [right_min, right_max])| left_min - right_max..=left_max - right_min,
        );
        let first = self.out.sites.len();
        for side in [Ordering::Less, Ordering::Equal, Ordering::Greater] {
            let is_possible =
                differences.as_ref().is_none_or(|differences| differences.contains(&(side as i128)));
            let site = self.add_site(
                Role::Edge(side),
                node,
                String::new(),
                [Want::Nothing, if is_possible { Want::Goal } else { Want::Nothing }],
            );
            let infos = &mut self.out.site_infos;
            infos[site as usize] = SiteInfo { role: Role::Edge(side), ..infos[comparison as usize].clone() };
        }
        Some(format!("cw_edges({first},'{kind}',"))
    }
}
