//! How a search is to run.

use casewright_search::Strategy;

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
    /// A second lane would only repeat a fixed list of tests.
    pub(crate) fn most_lanes(&self) -> usize {
        if self.strategy.algorithm.is_finite() { 1 } else { usize::MAX }
    }
}
