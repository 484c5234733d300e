//! The evaluations of a decision, and the pairs of them that show each condition to matter.

use casewright_model::{Criterion, Decision, DecisionInfo, Outcome, Role, SiteId, Vector, Want};

use super::Instrumenter;
use super::shape::{Condition, Next, count_conditions};
use crate::read::syntax::{Kind, Node};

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

/// For each condition, by clang's rule: the results differ, and of the conditions evaluated in both, only this one does.
fn independence_pairs(vectors: &[Vector], conditions: usize) -> Vec<Vec<(Outcome, Outcome)>> {
    let mut pairs = vec![Vec::new(); conditions];
    for a in vectors {
        for b in vectors.iter().filter(|b| a.result != b.result) {
            let mut differing = (0..conditions)
                .filter(|&at| matches!((a.values[at], b.values[at]), (Some(a), Some(b)) if a != b));
            if let Some(only) = differing.next()
                && a.values[only] == Some(false)
                && differing.next().is_none()
            {
                pairs[only].push((a.outcome, b.outcome));
            }
        }
    }
    pairs
}

/// The result of a part of a decision, and those of its conditions that no later one masks.
fn unmasked(node: &Node, values: &[Option<bool>], first: usize) -> Option<(bool, Vec<usize>)> {
    let core = node.bare();
    match (&core.kind, core.children.as_slice()) {
        (Kind::Unary("!"), [operand]) if core.truth().is_none() => {
            unmasked(operand, values, first).map(|(result, deciding)| (!result, deciding))
        }
        (_, [left, right]) if core.is_logical() && core.truth().is_none() => {
            let left_part = unmasked(left, values, first)?;
            Some(match unmasked(right, values, first + count_conditions(left)) {
                None => left_part,
                Some((result, deciding)) if result == left_part.0 => {
                    (result, [left_part.1, deciding].concat())
                }
                Some(right_part) => right_part,
            })
        }
        _ => Some((values[first]?, vec![first])),
    }
}

/// The masking rule: the condition differs and is masked in neither, whatever the others do.
fn masking_pairs(root: &Node, vectors: &[Vector], condition: usize) -> Vec<(Outcome, Outcome)> {
    let with = |holds: bool| -> Vec<Outcome> {
        let shows = |vector: &&Vector| {
            vector.values[condition] == Some(holds)
                && unmasked(root, &vector.values, 0)
                    .is_some_and(|(_, deciding)| deciding.contains(&condition))
        };
        vectors.iter().filter(shows).map(|vector| vector.outcome).collect()
    };
    let with_true = with(true);
    with(false).into_iter().flat_map(|a| with_true.iter().map(move |&b| (a, b))).collect()
}

impl Instrumenter<'_> {
    /// Gives the first of the sites: one for each evaluation, and then one for each fork between two of them.
    pub(super) fn add_vectors(&mut self, root: &Node, context: &Node, conditions: &[Condition]) -> SiteId {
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
        for _ in 1..self.out.sites.len() - first as usize {
            self.add_site(Role::Guide, root, text.clone(), [Want::Vector; 2]);
        }
        let masking = self.asks(Criterion::MaskingMcdc);
        let mut pairs = match masking {
            true => (0..conditions.len()).map(|index| masking_pairs(root, &vectors, index)).collect(),
            false => independence_pairs(&vectors, conditions.len()),
        };
        let pairs_of = |&index: &usize| std::mem::take(&mut pairs[index]);
        let variable: Vec<usize> =
            (0..conditions.len()).filter(|&index| conditions[index].node.truth().is_none()).collect();
        self.out.decisions.push(Decision { pairs: variable.iter().map(pairs_of).collect() });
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
            masking,
            vectors,
        });
        first
    }
}
