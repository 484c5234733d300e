//! How a search is to run.

use casewright_search::Strategy;

use crate::Space;

/// The choices that a user makes for one search.
#[derive(Debug, Clone, Copy)]
pub struct SearchSettings {
    pub strategy: Strategy,
    pub seed: u64,
    pub max_runs: Option<u64>,
    /// Whether relaxations may be tried once the search stalls.
    pub may_relax: bool,
    /// The fuel that every test gets, however little the kept ones need.
    pub min_fuel: u32,
}

impl SearchSettings {
    /// The most lanes that the search can use. With a fixed list of tests, a second lane would only repeat the first.
    pub(crate) fn most_lanes(&self, space: &Space) -> usize {
        if self.strategy.algorithm.is_finite() { 1 } else { space.program.cost_model.max_lanes.max(1) }
    }
}
