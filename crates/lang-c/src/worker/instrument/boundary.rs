//! Goals on and next to the edge of each comparison.

use std::cmp::Ordering;

use casewright_model::{Role, SiteId, Want};

use super::Instrumenter;
use crate::read::syntax::Node;

impl Instrumenter<'_> {
    /// The least and the greatest value of an operand, as far as its type tells.
    fn span(&self, operand: &Node) -> Option<[i128; 2]> {
        if let Some(value) = operand.int() {
            return Some([value; 2]);
        }
        let types = &self.tree.types;
        // A negative value that is compared as unsigned may become any large one.
        let is_converted = types.signedness(operand.bare().ty)? && !types.signedness(operand.ty)?;
        types.meant_range(if is_converted { operand.ty } else { operand.bare().ty })
    }

    /// Adds the sites for a comparison whose probe has this suffix, and gives the start of the call that records them.
    pub(super) fn add_edges(&mut self, comparison: SiteId, node: &Node, suffix: &str) -> Option<String> {
        let ([left, right], types) = ([&node.children[0], &node.children[1]], &self.tree.types);
        let kind = match suffix {
            _ if types.pointee(left.ty).is_some_and(|pointee| !types.is_byte(pointee)) => return None,
            "f" if types[left.ty].size == 8 => "d",
            "s" | "u" | "f" => suffix,
            _ => return None,
        };
        let (spans, first) = (self.span(left).zip(self.span(right)), self.out.sites.len());
        for side in [Ordering::Less, Ordering::Equal, Ordering::Greater] {
            let is_possible = spans.is_none_or(|(left, right)| {
                (left[0] - right[1]..=left[1] - right[0]).contains(&(side as i128))
            });
            let site = self.add_site(
                Role::Edge(side),
                node,
                String::new(),
                [Want::Nothing, if is_possible { Want::Goal } else { Want::Nothing }],
            );
            let infos = &mut self.out.site_infos;
            infos[site as usize] =
                super::SiteInfo { role: Role::Edge(side), ..infos[comparison as usize].clone() };
        }
        Some(format!("cw_edges({first},'{kind}',"))
    }
}
