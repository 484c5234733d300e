//! Settles most questions about wide columns without the SAT solver.
//!
//! Each column has a *domain*: the levels that it may still take. The rules narrow the domains until
//! nothing changes, as in AC-3 (Mackworth, 1977). An empty domain proves that no row exists. Otherwise
//! the columns are fixed one by one. There is no backtracking: a dead end leaves the question open.

use rustc_hash::FxHashMap;

use super::WIDE;
use super::compiled::{CompiledRule, PossibleLevels};
use super::level_set::LevelSet;
use crate::{Cell, Level};

/// The most steps times columns in one rule. Past this, the SAT solver is faster.
const LARGEST_RULE: usize = 20_000;
/// The most cells times columns, which bounds the memory of the domains that are kept for each cell.
const MOST_CELLS_TIMES_COLUMNS: usize = 1_000_000;

/// Constraint propagation over one component.
pub struct Propagator<'a> {
    /// The columns, in rising order.
    columns: Vec<usize>,
    rules: Vec<&'a CompiledRule>,
    /// For each of `columns`, the indexes in `rules` of those that read it.
    readers: Vec<Vec<usize>>,
    /// The present domain of every column of the model. Those that are not in `columns` stay empty.
    domains: Vec<LevelSet>,
    /// For each of `columns`, its domain before anything is assumed.
    initial: Vec<LevelSet>,
    /// The domains of `columns` that follow from one cell. They are empty if that cell is impossible.
    following: FxHashMap<Cell, Vec<LevelSet>>,
    /// The rules that may narrow a domain further.
    pending: Vec<usize>,
    is_pending: Vec<bool>,
    buffer: Vec<PossibleLevels>,
}

impl<'a> Propagator<'a> {
    /// A propagator for the sorted `columns`, unless the SAT solver serves them better.
    pub fn new(levels: &[usize], columns: &[usize], rules: Vec<&'a CompiledRule>) -> Option<Self> {
        let cell_count: usize = columns.iter().map(|&column| levels[column]).sum();
        let is_unfit = |rule: &&CompiledRule| {
            rule.columns.is_empty() || rule.step_count() * rule.columns.len() > LARGEST_RULE
        };
        if columns.iter().all(|&column| levels[column] < WIDE)
            || cell_count * columns.len() > MOST_CELLS_TIMES_COLUMNS
            || rules.iter().any(is_unfit)
        {
            return None;
        }
        let mut propagator = Self {
            columns: columns.to_vec(),
            readers: vec![Vec::new(); columns.len()],
            domains: vec![LevelSet::default(); levels.len()],
            initial: Vec::new(),
            following: FxHashMap::default(),
            pending: (0..rules.len()).collect(),
            is_pending: vec![true; rules.len()],
            buffer: Vec::new(),
            rules,
        };
        for (index, rule) in propagator.rules.iter().enumerate() {
            for &column in &rule.columns {
                let place = propagator.place(column);
                propagator.readers[place].push(index);
            }
        }
        for &column in columns {
            propagator.domains[column] = LevelSet::all(levels[column]);
        }
        let is_possible = propagator.propagate();
        propagator.initial = propagator.snapshot(is_possible);
        Some(propagator)
    }

    fn place(&self, column: usize) -> usize {
        self.columns.binary_search(&column).expect("the column belongs to this propagator")
    }

    /// A copy of the domains of `columns`. All are empty unless `is_possible`.
    fn snapshot(&self, is_possible: bool) -> Vec<LevelSet> {
        let mut domains: Vec<LevelSet> =
            self.columns.iter().map(|&column| self.domains[column].clone()).collect();
        if !is_possible {
            for domain in &mut domains {
                domain.clear();
            }
        }
        domains
    }

    pub fn domain(&self, column: usize) -> &LevelSet {
        &self.domains[column]
    }

    /// Whether `cell` alone is known to rule out `other`. The first call for a cell undoes `assume`.
    pub fn rules_out(&mut self, cell: Cell, other: Cell) -> bool {
        let (other_column, other_level) = other;
        let place = self.place(other_column);
        if let Some(domains) = self.following.get(&cell) {
            return !domains[place].contains(other_level);
        }
        let is_possible = self.assume(&[cell]);
        self.following.insert(cell, self.snapshot(is_possible));
        self.rules_out(cell, other)
    }

    /// Starts afresh from `cells`. False proves that no valid row holds them.
    pub fn assume(&mut self, cells: &[Cell]) -> bool {
        for (&column, initial) in self.columns.iter().zip(&self.initial) {
            self.domains[column].copy_from(initial);
        }
        if self.initial[0].is_empty() {
            return false;
        }
        cells.iter().all(|&cell| self.fix(cell)) && self.propagate()
    }

    /// Also assumes that the row lacks `cell`. False proves that no valid row is left.
    pub fn exclude(&mut self, (column, level): Cell) -> bool {
        self.domains[column].remove(level);
        self.wake_readers(column);
        !self.domains[column].is_empty() && self.propagate()
    }

    /// Tries to narrow every domain to one level, that of `like` where it can. False proves nothing.
    pub fn complete(&mut self, like: Option<&[Level]>) -> bool {
        for place in 0..self.columns.len() {
            let column = self.columns[place];
            let domain = &self.domains[column];
            let wish = like.map_or(0, |row| row[column]);
            let Some(level) = domain.first_from(wish).or_else(|| domain.first_from(0)) else { return false };
            if !(self.fix((column, level)) && self.propagate()) {
                return false;
            }
        }
        true
    }

    /// Writes the propagator's columns into `row`, after [`Self::complete`] has succeeded.
    pub fn read(&self, row: &mut [Level]) {
        for &column in &self.columns {
            row[column] = self.domains[column].first_from(0).expect("a complete row has every level");
        }
    }

    /// Narrows a domain to one level. Returns false if the domain lacks that level.
    fn fix(&mut self, (column, level): Cell) -> bool {
        let domain = &mut self.domains[column];
        if !domain.contains(level) {
            return false;
        }
        if domain.len() > 1 {
            domain.clear();
            domain.insert(level);
            self.wake_readers(column);
        }
        true
    }

    fn wake_readers(&mut self, column: usize) {
        for &rule in &self.readers[self.place(column)] {
            if !self.is_pending[rule] {
                self.is_pending[rule] = true;
                self.pending.push(rule);
            }
        }
    }

    /// Applies the pending rules, and tells whether every column still has a level.
    fn propagate(&mut self) -> bool {
        while let Some(index) = self.pending.pop() {
            self.is_pending[index] = false;
            let rule = self.rules[index];
            let mut is_decided = true;
            for &column in &rule.columns {
                if self.domains[column].len() > 1 {
                    is_decided = false;
                    if !self.narrow(rule, column) {
                        return false;
                    }
                }
            }
            if is_decided && !self.narrow(rule, rule.columns[0]) {
                return false;
            }
        }
        true
    }

    /// Drops the levels of `column` that `rule` rules out, and tells whether any are left.
    fn narrow(&mut self, rule: &CompiledRule, column: usize) -> bool {
        let possible = rule.possible_levels(&self.domains, column, &mut self.buffer);
        if possible.is_empty() {
            return false;
        }
        if !self.domains[column].is_subset(possible) {
            self.domains[column].copy_from(possible);
            self.wake_readers(column);
        }
        true
    }
}
