//! How close a run, or a whole search, came to an outcome.

use std::collections::BTreeSet;

use casewright_model::{Hit, Outcome, Program, SiteId};
use casewright_search::Fitness;

/// The nearest that a search came to a goal that it missed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Miss {
    /// Only runs that then faulted or were rejected reached it.
    OnlyWithFault,
    /// Its condition was evaluated; these were the closest operands.
    Near(Hit),
    /// This outcome, `approach` decisions earlier, was never taken.
    Blocked {
        by: Outcome,
        approach: u32,
    },
    NeverCalled,
}

/// The outcomes that a goal is control dependent on, then those that they are, and so on.
pub fn approaches(program: &Program, goal: Outcome) -> impl Iterator<Item = Vec<Outcome>> {
    let mut visited = BTreeSet::<SiteId>::new();
    let next = move |level: &Vec<Outcome>| {
        let sites = level.iter().map(|outcome| outcome.site()).filter(|&site| visited.insert(site));
        let parents: BTreeSet<Outcome> =
            sites.flat_map(|site| &program.sites[site as usize].parents).copied().collect();
        (!parents.is_empty()).then(|| Vec::from_iter(parents))
    };
    std::iter::successors(Some(vec![goal]), next).skip(1)
}

/// Walks back along control dependences to the nearest outcome whose site `distance` knows.
pub fn nearest(
    program: &Program,
    goal: Outcome,
    distance: impl Fn(Outcome) -> Option<u64>,
) -> Option<(Outcome, Fitness)> {
    [vec![goal]].into_iter().chain(approaches(program, goal)).zip(0..).find_map(|(level, approach)| {
        let (distance, outcome) =
            level.iter().filter_map(|&outcome| Some((distance(outcome)?, outcome))).min()?;
        Some((outcome, Fitness { approach, distance }))
    })
}

/// How far a run was from an outcome, given its hit at the outcome's site.
pub fn distance_at(hit: &Hit, outcome: Outcome) -> u64 {
    if hit.took(outcome.holds()) { 0 } else { hit.distance.max(1) }
}

/// The first pair of evaluations, both `covered`, that shows a condition to matter.
pub fn proven_pair(
    pairs: &[(Outcome, Outcome)],
    covered: impl Fn(Outcome) -> bool,
) -> Option<(Outcome, Outcome)> {
    pairs.iter().copied().find(|&(first, second)| covered(first) && covered(second))
}

#[cfg(test)]
mod tests {
    use casewright_model::{Site, Want};

    use super::*;

    #[test]
    fn approach_level_counts_the_decisions_in_between() {
        let site = |parents| Site { function: 0, wants: [Want::Goal; 2], parents };
        let sites = vec![site(vec![]), site(vec![Outcome::new(0, true)]), site(vec![Outcome::new(1, false)])];
        let program = Program { sites, ..Program::default() };

        let found = nearest(&program, Outcome::new(2, true), |outcome| (outcome.site() == 0).then_some(7));

        assert_eq!(found, Some((Outcome::new(0, true), Fitness { approach: 2, distance: 7 })));
    }
}
