//! Decisions: trees of `&&`, `||` and `!` over conditions.
//!
//! For MC/DC each path through a decision gets a number, which its conditions add up as they are evaluated
//! (Ball and Larus, 1996). The sum is a local variable, so recursion does not disturb it.

use casewright_model::{Criterion, Outcome, Want};

use super::Instrumenter;
use super::shape::{Condition, Next, flatten};
use crate::read::syntax::Node;

/// A decision with more paths than this is left out of MC/DC.
const MAX_VECTORS: usize = 256;

impl Instrumenter<'_> {
    /// Instruments a decision, and gives the outcomes by which it ends as false and as true.
    /// If it belongs to an assertion, `failing` is the result that fails.
    pub(super) fn decision(
        &mut self,
        root: &Node,
        context: &Node,
        failing: Option<bool>,
    ) -> [Vec<Outcome>; 2] {
        let mut conditions = Vec::new();
        flatten(root, [Next::Result(false), Next::Result(true)], &mut conditions);
        let mut path_counts = vec![0usize; conditions.len()];
        let paths_from =
            |next, counts: &[usize]| if let Next::Condition(index) = next { counts[index] } else { 1 };
        for (index, condition) in conditions.iter().enumerate().rev() {
            let [on_false, on_true] = condition.next.map(|next| paths_from(next, &path_counts));
            path_counts[index] = on_false.saturating_add(on_true);
        }
        let has_vectors = (self.asks(Criterion::Mcdc) || self.asks(Criterion::MaskingMcdc))
            && failing.is_none()
            && (3..=MAX_VECTORS).contains(&path_counts[0]);
        let first_vector = has_vectors.then(|| self.add_vectors(root, context, &conditions));
        if let Some(first) = first_vector {
            self.locals += &format!("unsigned cw_path{first};");
            self.insert(root.range.start, format!("(cw_path{first}={first},("));
        }
        failing.into_iter().for_each(|_| self.insert(root.range.start, "(("));

        let mut ways_in = vec![0usize; conditions.len()];
        ways_in[0] = 1;
        let before = self.control.clone();
        let mut arrivals = vec![Vec::new(); conditions.len()];
        arrivals[0].clone_from(&before);
        let mut exits = [Vec::new(), Vec::new()];
        for (index, Condition { node, next }) in conditions.iter().enumerate() {
            self.control = std::mem::take(&mut arrivals[index]);
            let arrived = self.control.clone();
            if let Some(first) = first_vector {
                // A condition that is reached in several ways has a distance for each, which leads to the missing partner.
                let offset = path_counts[0] + paths_from(next[0], &path_counts) - 1;
                let is_echoed = ways_in[index] > 1 && node.truth().is_none();
                self.insert(
                    node.range.start,
                    if is_echoed { format!("(cw_echo(cw_path{first}+{offset},") } else { "((".into() },
                );
            }
            let site = if node.truth().is_some() {
                None
            } else {
                self.probe(node, context, Want::Goal, failing.is_some())
            };
            if let Some(first) = first_vector {
                self.insert(
                    node.range.end,
                    format!(")?(cw_path{first}+={},1):0)", paths_from(next[0], &path_counts)),
                );
            }
            for holds in [false, true] {
                let outcomes = site.map_or(arrived.clone(), |site| vec![Outcome::new(site, holds)]);
                match next[usize::from(holds)] {
                    Next::Condition(later) => {
                        ways_in[later] = ways_in[later].saturating_add(ways_in[index]);
                        arrivals[later].extend(outcomes);
                    }
                    Next::Result(result) => {
                        if let Some(site) = site.filter(|_| failing == Some(result)) {
                            self.out.sites[site as usize].wants[usize::from(holds)] = Want::Nothing;
                            self.out.site_infos[site as usize].fails_assertion[usize::from(holds)] = true;
                        }
                        exits[usize::from(result)].extend(outcomes);
                    }
                }
            }
        }
        if let Some(first) = first_vector {
            self.insert(
                root.range.end,
                format!(")?(cw_mark(cw_path{first}),1):(cw_mark(cw_path{first}),0))"),
            );
        }
        // The test ends before an assertion's handler runs, whatever that would do.
        if let Some(failing) = failing {
            let line = root.origin.line;
            self.insert(
                root.range.end,
                if failing {
                    format!(")?(cw_failed({line}),1):0)")
                } else {
                    format!(")?1:(cw_failed({line}),0))")
                },
            );
        }
        self.control = before;
        exits
    }
}
