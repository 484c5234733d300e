//! Decisions: trees of `&&`, `||` and `!` over conditions.
//!
//! For MC/DC each path through a decision gets a number, which its conditions add up as they are evaluated
//! (Ball and Larus, 1996). The sum is a local variable, so recursion does not disturb it.

use casewright_model::{Criterion, Decision, Outcome, SiteId, Want};

use super::{DecisionInfo, Instrumenter, Role, Vector};
use crate::syntax::{Kind, Node};

/// A decision with more paths than this is left out of MC/DC.
const MAX_VECTORS: usize = 256;

/// Where evaluation goes after a condition.
#[derive(Clone, Copy, PartialEq)]
enum Next {
    Condition(usize),
    Result(bool),
}

struct Condition<'a> {
    node: &'a Node,
    /// After false and after true.
    next: [Next; 2],
}

fn count_conditions(node: &Node) -> usize {
    let core = node.bare();
    match core.kind {
        _ if core.truth().is_some() => 1,
        Kind::Unary("!") => count_conditions(&core.children[0]),
        _ if core.is_logical() => core.children.iter().map(count_conditions).sum(),
        _ => 1,
    }
}

fn flatten<'a>(node: &'a Node, next: [Next; 2], conditions: &mut Vec<Condition<'a>>) {
    let core = node.bare();
    match (&core.kind, core.children.as_slice()) {
        _ if core.truth().is_some() => conditions.push(Condition { node: core, next }),
        (Kind::Unary("!"), [operand]) => flatten(operand, [next[1], next[0]], conditions),
        (Kind::Binary { operator, .. }, [left, right]) if core.is_logical() => {
            let onward = Next::Condition(conditions.len() + count_conditions(left));
            flatten(left, if *operator == "&&" { [next[0], onward] } else { [onward, next[1]] }, conditions);
            flatten(right, next, conditions);
        }
        _ => conditions.push(Condition { node: core, next }),
    }
}

/// Every path, false before true, which is the order of their numbers.
fn paths(
    conditions: &[Condition],
    from: Next,
    values: &mut Vec<Option<bool>>,
    found: &mut Vec<(Vec<Option<bool>>, bool)>,
) {
    match from {
        Next::Result(result) => found.push((values.clone(), result)),
        Next::Condition(index) => {
            for holds in [false, true] {
                values[index] = Some(holds);
                paths(conditions, conditions[index].next[usize::from(holds)], values, found);
            }
            values[index] = None;
        }
    }
}

/// clang's rule: the results differ, and of the conditions evaluated in both, only this one does.
fn independence_pairs(vectors: &[Vector], condition: usize) -> Vec<(Outcome, Outcome)> {
    let with = |holds| vectors.iter().filter(move |vector| vector.values[condition] == Some(holds));
    let differences = |a: &Vector, b: &Vector| {
        a.values.iter().zip(&b.values).filter(|(a, b)| a.is_some() && b.is_some() && a != b).count()
    };
    let pairs = with(false).flat_map(|a| with(true).map(move |b| (a, b)));
    pairs
        .filter(|(a, b)| a.result != b.result && differences(a, b) == 1)
        .map(|(a, b)| (a.outcome, b.outcome))
        .collect()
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
        let mut path_counts = vec![0usize; conditions.len()];
        let paths_from =
            |next, counts: &[usize]| if let Next::Condition(index) = next { counts[index] } else { 1 };
        for (index, condition) in conditions.iter().enumerate().rev() {
            let [on_false, on_true] = condition.next.map(|next| paths_from(next, &path_counts));
            path_counts[index] = on_false.saturating_add(on_true);
        }
        let has_vectors = self.plan.criteria.contains(&Criterion::Mcdc)
            && self.is_target
            && failing.is_none()
            && (3..=MAX_VECTORS).contains(&path_counts[0]);
        let first_vector = has_vectors.then(|| self.add_vectors(root, context, &conditions));
        if let Some(first) = first_vector {
            self.locals += &format!("unsigned cw_path{first};");
            self.insert(root.range.start, format!("(cw_path{first}={first},("));
        }
        failing.into_iter().for_each(|_| self.insert(root.range.start, "(("));

        let before = self.control.clone();
        let mut arrivals = vec![Vec::new(); conditions.len()];
        arrivals[0].clone_from(&before);
        let mut exits = [Vec::new(), Vec::new()];
        for (index, Condition { node, next }) in conditions.iter().enumerate() {
            self.control = std::mem::take(&mut arrivals[index]);
            let arrived = self.control.clone();
            first_vector.into_iter().for_each(|_| self.insert(node.range.start, "(("));
            let site = if node.truth().is_some() { None } else { self.probe(node, context, Want::Goal) };
            if let Some(first) = first_vector {
                self.insert(
                    node.range.end,
                    format!(")?(cw_path{first}+={},1):0)", paths_from(next[0], &path_counts)),
                );
            }
            for holds in [false, true] {
                let outcomes = site.map_or(arrived.clone(), |site| vec![Outcome::new(site, holds)]);
                match next[usize::from(holds)] {
                    Next::Condition(later) => arrivals[later].extend(outcomes),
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
            self.insert(
                root.range.end,
                if failing { ")?(cw_reject(),1):0)" } else { ")?1:(cw_reject(),0))" },
            );
        }
        self.control = before;
        exits
    }

    fn add_vectors(&mut self, root: &Node, context: &Node, conditions: &[Condition]) -> SiteId {
        let mut found = Vec::new();
        paths(conditions, Next::Condition(0), &mut vec![None; conditions.len()], &mut found);
        let (first, text) = (self.out.sites.len() as SiteId, self.describe(root.bare(), context));
        let mut vectors = Vec::new();
        for (values, result) in found {
            let is_possible = values
                .iter()
                .zip(conditions)
                .all(|(value, c)| value.zip(c.node.truth()).is_none_or(|(a, b)| a == b));
            let site = self.add_site(Role::Vector, root, text.clone(), [Want::Nothing, Want::Vector]);
            vectors.extend(is_possible.then_some(Vector {
                outcome: Outcome::new(site, true),
                values,
                result,
            }));
        }
        let variable: Vec<usize> =
            (0..conditions.len()).filter(|&index| conditions[index].node.truth().is_none()).collect();
        self.out.decisions.push(Decision {
            pairs: variable.iter().map(|&index| independence_pairs(&vectors, index)).collect(),
        });
        vectors
            .iter_mut()
            .for_each(|vector| vector.values = variable.iter().map(|&index| vector.values[index]).collect());
        self.out.decision_infos.push(DecisionInfo {
            function: self.out.functions.len() as u32 - 1,
            line: root.origin.line,
            column: root.origin.column,
            text,
            conditions: variable
                .iter()
                .map(|&index| self.describe(conditions[index].node, context))
                .collect(),
            vectors,
        });
        first
    }
}
