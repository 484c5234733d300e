//! The order of the configurations across subjects.

use super::Comparison;
use crate::stats::{self, Friedman};

/// The configurations ranked by their mean rank over subjects, as in Friedman's test.
pub struct Ranking {
    /// The configurations, best first.
    pub order: Vec<usize>,
    /// The number of subjects that count, which are those on which every configuration has trials.
    pub ranked_subjects: usize,
    /// The mean ranks and their test. The best configuration on a subject has rank 1.
    pub friedman: Friedman,
    /// `wins[a][b]` is the number of subjects on which configuration `a` significantly beats `b`.
    pub wins: Vec<Vec<usize>>,
}

impl Ranking {
    /// Ranks the configurations from one comparison for each subject.
    pub fn new<'a>(configurations: usize, comparisons: impl Iterator<Item = &'a Comparison>) -> Self {
        let mut blocks = Vec::new();
        let mut wins = vec![vec![0; configurations]; configurations];
        for comparison in comparisons {
            if let Some(scores) = comparison.scores() {
                // Friedman's test gives rank 1 to the least value.
                blocks.push(scores.iter().map(|score| -score).collect::<Vec<_>>());
            }
            for win in comparison.wins() {
                wins[win.first][win.second] += 1;
            }
        }
        let friedman = stats::friedman(&blocks);
        let rank = |configuration: usize| friedman.mean_ranks.get(configuration).copied().unwrap_or(0.0);
        let mut order: Vec<usize> = (0..configurations).collect();
        order.sort_by(|&a, &b| rank(a).total_cmp(&rank(b)));
        Self { order, ranked_subjects: blocks.len(), friedman, wins }
    }

    pub fn mean_rank(&self, configuration: usize) -> Option<f64> {
        self.friedman.mean_ranks.get(configuration).copied()
    }

    /// The place of a configuration in the ranking, from 1. Those with the same mean rank share a place.
    pub fn place(&self, configuration: usize) -> Option<usize> {
        let own = self.mean_rank(configuration)?;
        Some(1 + self.friedman.mean_ranks.iter().filter(|&&rank| rank < own).count())
    }

    /// How often a configuration is significantly beaten, over all subjects and rivals.
    pub fn losses(&self, configuration: usize) -> usize {
        self.wins.iter().map(|row| row[configuration]).sum()
    }
}
