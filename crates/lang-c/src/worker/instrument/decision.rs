//! Decisions: trees of `&&`, `||` and `!` over conditions.
//!
//! For MC/DC each path through a decision gets a number, which its conditions add up as they are evaluated
//! (Ball and Larus, 1996). The sum is a local variable, so recursion does not disturb it.

use casewright_model::{Criterion, Outcome, SiteId, Want};

use super::comparison::ConditionUse;
use super::instrumenter::Instrumenter;
use super::shape::{DecisionCondition, Next, flatten};
use crate::read::syntax::Node;

/// The most paths that a decision can have and still get goals for MC/DC.
const MAX_VECTORS: usize = 256;

/// How many paths lead to and from each condition of a decision.
struct PathCounts {
    /// The paths from the start of the decision to each condition.
    arriving: Vec<usize>,
    /// The paths from each condition to a result.
    onward: Vec<usize>,
}

impl PathCounts {
    fn new(conditions: &[DecisionCondition]) -> Self {
        let mut counts = Self { arriving: vec![0; conditions.len()], onward: vec![0; conditions.len()] };
        counts.arriving[0] = 1;
        for (index, condition) in conditions.iter().enumerate() {
            for next in condition.next {
                if let Next::Condition(later) = next {
                    counts.arriving[later] = counts.arriving[later].saturating_add(counts.arriving[index]);
                }
            }
        }
        for (index, condition) in conditions.iter().enumerate().rev() {
            let [on_false, on_true] = condition.next.map(|next| counts.onward_from(next));
            counts.onward[index] = on_false.saturating_add(on_true);
        }
        counts
    }

    fn onward_from(&self, next: Next) -> usize {
        match next {
            Next::Condition(index) => self.onward[index],
            Next::Result(_) => 1,
        }
    }

    fn total(&self) -> usize {
        self.onward[0]
    }

    /// The text before and after a condition that adds up the number of the path, in a decision whose vectors start at
    /// the site `first`. A true condition skips the numbers of all the paths on which it is false.
    fn numbering(&self, first: SiteId, index: usize, condition: &DecisionCondition) -> [String; 2] {
        let skipped = self.onward_from(condition.next[0]);
        // A condition that is reached in several ways has a distance for each, which leads to the missing partner.
        let is_echoed = self.arriving[index] > 1 && condition.node.truth().is_none();
        let before = if is_echoed {
            format!("(cw_echo(cw_path{first}+{},", self.total() + skipped - 1)
        } else {
            "((".into()
        };
        [before, format!(")?(cw_path{first}+={skipped},1):0)")]
    }
}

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
        let counts = PathCounts::new(&conditions);
        let asks_mcdc = self.asks(Criterion::Mcdc) || self.asks(Criterion::MaskingMcdc);

        let mut numberings = Vec::new();
        let mut closing = None;
        if let Some(failing) = failing {
            // The test ends before an assertion's handler runs, whatever that would do.
            let line = root.origin.line;
            self.insert(root.range.start, "((");
            closing = Some(if failing {
                format!(")?(cw_failed({line}),1):0)")
            } else {
                format!(")?1:(cw_failed({line}),0))")
            });
        } else if asks_mcdc && (3..=MAX_VECTORS).contains(&counts.total()) {
            let first = self.add_vectors(root, context, &conditions);
            self.locals += &format!("unsigned cw_path{first};");
            self.insert(root.range.start, format!("(cw_path{first}={first},("));
            numberings.extend(
                conditions
                    .iter()
                    .enumerate()
                    .map(|(index, condition)| counts.numbering(first, index, condition)),
            );
            closing = Some(format!(")?(cw_mark(cw_path{first}),1):(cw_mark(cw_path{first}),0))"));
        }
        let exits = self.probe_conditions(&conditions, &numberings, context, failing);
        if let Some(text) = closing {
            self.insert(root.range.end, text);
        }
        exits
    }

    /// Gives each condition its probe, between its [`PathCounts::numbering`] if there is one. Gives what
    /// [`Self::decision`] does.
    fn probe_conditions(
        &mut self,
        conditions: &[DecisionCondition],
        numberings: &[[String; 2]],
        context: &Node,
        failing: Option<bool>,
    ) -> [Vec<Outcome>; 2] {
        let usage = if failing.is_some() { ConditionUse::Assertion } else { ConditionUse::Branch };
        let outer_control = self.control.clone();
        // The outcomes that lead to each condition.
        let mut arrivals = vec![Vec::new(); conditions.len()];
        arrivals[0].clone_from(&outer_control);
        let mut exits = [Vec::new(), Vec::new()];
        for (index, DecisionCondition { node, next }) in conditions.iter().enumerate() {
            let arrived = std::mem::take(&mut arrivals[index]);
            self.control.clone_from(&arrived);
            if let Some([before, _]) = numberings.get(index) {
                self.insert(node.range.start, before);
            }
            let site = if node.truth().is_some() { None } else { self.probe(node, context, usage) };
            if let Some([_, after]) = numberings.get(index) {
                self.insert(node.range.end, after);
            }
            for holds in [false, true] {
                let outcomes = site.map_or(arrived.clone(), |site| vec![Outcome::new(site, holds)]);
                match next[usize::from(holds)] {
                    Next::Condition(later) => arrivals[later].extend(outcomes),
                    Next::Result(result) => {
                        if failing == Some(result)
                            && let Some(site) = site
                        {
                            self.out.sites[site as usize].wants[usize::from(holds)] = Want::Nothing;
                            self.out.site_infos[site as usize].fails_assertion[usize::from(holds)] = true;
                        }
                        exits[usize::from(result)].extend(outcomes);
                    }
                }
            }
        }
        self.control = outer_control;
        exits
    }
}
