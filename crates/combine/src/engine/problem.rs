//! What the search works on: columns of numbered levels, rules, and sets of columns to cover.

use std::sync::OnceLock;

use super::factors::factors;
use super::sets::{Block, Sets, essential};
use crate::limits::{self, MAX_ROWS, MAX_STRENGTH, MAX_TUPLES, MAX_WORK};
use crate::logic::{Checker, Oracle, Rule};
use crate::{Cutoff, Error, Row};

pub struct Problem {
    pub levels: Vec<usize>,
    pub checker: Checker,
    pub blocks: Vec<Block>,
    pub sets: Sets,
    /// Rows that the table must begin with. Each is valid, and its open cells are ours to fill.
    pub given: Vec<Row>,
    around: OnceLock<Vec<Sets>>,
}

impl Problem {
    /// Refuses a problem past the limits, before any memory is spent on it.
    pub fn new(
        levels: Vec<usize>,
        rules: Vec<Rule>,
        blocks: Vec<Block>,
        cutoff: &Cutoff,
    ) -> Result<Self, Error> {
        let blocks = essential(blocks);
        let checker = Checker::new(&levels, rules, cutoff);
        let set_count: f64 = blocks.iter().map(|block| block.count(|_| 1)).sum();
        if set_count == 1.0 {
            let columns = [&blocks[0].required[..], &blocks[0].pool[..blocks[0].choose]].concat();
            factors(&mut Oracle::new(&checker), &levels, &columns)?;
        } else {
            let tuples = blocks.iter().map(|block| block.count(|column| levels[column])).sum();
            limits::require("combinations to cover", tuples, MAX_TUPLES)?;
            let rows = blocks.iter().map(|block| block.largest(&levels)).fold(0.0, f64::max);
            limits::require("rows", rows, MAX_ROWS)?;
            limits::require("rows times sets of parameters", rows * set_count, MAX_WORK)?;
        }
        let sets = Sets::new(&blocks);
        Ok(Self { levels, checker, blocks, sets, given: Vec::new(), around: OnceLock::new() })
    }

    /// Every `strength` columns, without rules.
    pub fn plain(levels: Vec<usize>, strength: usize) -> Result<Self, Error> {
        let block = Block::of((0..levels.len()).collect(), strength);
        Self::new(levels, Vec::new(), vec![block], &Cutoff::default())
    }

    pub fn width(&self) -> usize {
        self.levels.len()
    }

    pub fn oracle(&self) -> Oracle<'_> {
        Oracle::new(&self.checker)
    }

    /// The sets that have `column`, without it.
    pub fn around(&self, column: usize) -> &Sets {
        &self.around.get_or_init(|| self.sets.around(self.width()))[column]
    }

    /// The number of tuples, valid or not.
    pub fn tuple_count(&self) -> f64 {
        self.blocks.iter().map(|block| block.count(|column| self.levels[column])).sum()
    }

    /// Whether the tuples are short enough for the tabu search.
    pub fn is_searchable(&self) -> bool {
        self.blocks.iter().all(|block| block.strength() <= MAX_STRENGTH)
    }
}
