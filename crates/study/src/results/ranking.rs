//! The order of the configurations across subjects.

use super::Contest;
use crate::stats::{self, Friedman};

pub struct Ranking {
    /// The configurations, best first.
    pub order: Vec<usize>,
    /// The subjects on which every configuration has trials. The best on a subject has rank 1.
    pub ranked_subjects: usize,
    pub friedman: Friedman,
    /// On how many subjects the first index beats the second.
    pub wins: Vec<Vec<usize>>,
}

impl Ranking {
    /// Takes one contest for each subject.
    pub fn new<'a>(configurations: usize, contests: impl Iterator<Item = &'a Contest>) -> Self {
        let (mut blocks, mut wins) = (Vec::new(), vec![vec![0; configurations]; configurations]);
        for contest in contests {
            blocks
                .extend(contest.scores().map(|scores| scores.iter().map(|score| -score).collect::<Vec<_>>()));
            contest.wins().for_each(|win| wins[win.first][win.second] += 1);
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

    /// From 1. Those with the same mean rank share it.
    pub fn place(&self, configuration: usize) -> Option<usize> {
        let own = self.mean_rank(configuration)?;
        Some(1 + self.friedman.mean_ranks.iter().filter(|&&rank| rank < own).count())
    }

    pub fn losses(&self, configuration: usize) -> usize {
        self.wins.iter().map(|row| row[configuration]).sum()
    }
}
