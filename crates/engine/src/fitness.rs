//! How close a run, or a whole search, came to an outcome.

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

/// Walks back along control dependences to the nearest outcome whose site `distance` knows.
pub fn nearest(
    program: &Program,
    goal: Outcome,
    max_approach: u32,
    distance: impl Fn(Outcome) -> Option<u64>,
) -> Option<(Outcome, Fitness)> {
    if let Some(distance) = distance(goal) {
        return Some((goal, Fitness { approach: 0, distance }));
    }
    let mut level = vec![goal];
    let mut visited: Vec<SiteId> = Vec::new();
    for approach in 1..=max_approach {
        level.retain(|outcome| !visited.contains(&outcome.site()));
        visited.extend(level.iter().map(|outcome| outcome.site()));
        level = level
            .iter()
            .flat_map(|outcome| &program.sites[outcome.site() as usize].parents)
            .copied()
            .collect();
        level.sort();
        level.dedup();
        let known = level.iter().filter_map(|&outcome| Some((distance(outcome)?, outcome))).min();
        if let Some((distance, outcome)) = known {
            return Some((outcome, Fitness { approach, distance }));
        }
        if level.is_empty() {
            break;
        }
    }
    None
}

pub fn distance_in(hits: &[Hit], outcome: Outcome) -> Option<u64> {
    let hit = hits.iter().find(|hit| hit.site == outcome.site())?;
    Some(if hit.took(outcome.holds()) { 0 } else { hit.distance.max(1) })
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
        let hits = [Hit { site: 0, counts: [1, 0], distance: 7, ..Hit::default() }];

        let found = nearest(&program, Outcome::new(2, true), 9, |outcome| distance_in(&hits, outcome));

        assert_eq!(found, Some((Outcome::new(0, true), Fitness { approach: 2, distance: 7 })));
    }
}
