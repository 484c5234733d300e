//! The sets of columns whose combinations a table must hold.

use std::collections::BTreeMap;

/// Every set made of all of `required` and any `choose` columns of `pool`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Block {
    pub required: Vec<usize>,
    pub pool: Vec<usize>,
    pub choose: usize,
}

impl Block {
    /// Every `strength` of `columns`, or all of them if they are fewer.
    pub fn of(columns: Vec<usize>, strength: usize) -> Self {
        Self { required: Vec::new(), choose: strength.min(columns.len()), pool: columns }
    }

    pub fn strength(&self) -> usize {
        self.required.len() + self.choose
    }

    /// The sets of this block that have `column`, if any do.
    pub fn having(&self, column: usize) -> Option<Self> {
        let mut block = self.clone();
        if !block.required.contains(&column) {
            block.pool.remove(block.pool.iter().position(|&other| other == column)?);
            block.choose = block.choose.checked_sub(1)?;
            block.required.push(column);
        }
        Some(block)
    }

    /// Whether covering this block covers `other` too. It may miss a case.
    fn implies(&self, other: &Self) -> bool {
        let has = |column: &usize| self.pool.contains(column) || self.required.contains(column);
        (self.choose >= other.strength() || self.choose == self.pool.len())
            && other.pool.iter().chain(&other.required).all(has)
    }

    /// The number of tuples, valid or not, where `size` gives each column's number of levels.
    pub fn count(&self, size: impl Fn(usize) -> usize) -> f64 {
        let mut by_choose = vec![0.0; self.choose + 1];
        by_choose[0] = self.required.iter().map(|&column| size(column) as f64).product();
        for &column in &self.pool {
            for chosen in (1..=self.choose).rev() {
                by_choose[chosen] += by_choose[chosen - 1] * size(column) as f64;
            }
        }
        by_choose[self.choose]
    }

    /// The number of tuples in the largest set.
    pub fn largest(&self, levels: &[usize]) -> f64 {
        let mut pool = self.pool.clone();
        pool.sort_by_key(|&column| std::cmp::Reverse(levels[column]));
        self.required.iter().chain(&pool[..self.choose]).map(|&column| levels[column] as f64).product()
    }

    /// Visits the sets in lexicographic order, each sorted.
    pub fn for_each(&self, mut visit: impl FnMut(&[u16])) {
        let mut pool = self.pool.clone();
        pool.sort_unstable();
        let mut picks: Vec<usize> = (0..self.choose).collect();
        let mut set = Vec::new();
        loop {
            set.clear();
            set.extend(picks.iter().map(|&pick| pool[pick] as u16));
            if !self.required.is_empty() {
                set.extend(self.required.iter().map(|&column| column as u16));
                set.sort_unstable();
            }
            visit(&set);
            let slack = pool.len() - self.choose;
            let Some(moved) = (0..self.choose).rfind(|&index| picks[index] < slack + index) else { return };
            picks[moved] += 1;
            for index in moved + 1..self.choose {
                picks[index] = picks[index - 1] + 1;
            }
        }
    }
}

/// Drops the blocks that ask for nothing more than another does.
pub fn essential(blocks: Vec<Block>) -> Vec<Block> {
    // The comparison is quadratic, and an implied block that stays costs only time.
    if blocks.len() > 1000 {
        return blocks;
    }
    let mut kept: Vec<Block> = Vec::new();
    for block in blocks {
        if !kept.iter().any(|other| other.implies(&block)) {
            kept.retain(|other| !block.implies(other));
            kept.push(block);
        }
    }
    kept
}

/// Sets that differ only in their last column, the tip. Work on the stem is shared between them.
#[derive(Clone, Copy)]
pub struct Fan<'a> {
    pub stem: &'a [u16],
    pub tips: &'a [u16],
}

/// Distinct sets of columns, stored as fans.
#[derive(Default, Clone)]
pub struct Sets {
    columns: Vec<u16>,
    /// Where each fan's stem and tips start in `columns`.
    starts: Vec<(usize, usize)>,
    count: usize,
    has_empty_set: bool,
}

impl Sets {
    pub fn new(blocks: &[Block]) -> Self {
        let mut sets = Self::default();
        let mut by_strength: BTreeMap<usize, Vec<&Block>> = BTreeMap::new();
        for block in blocks {
            by_strength.entry(block.strength()).or_default().push(block);
        }
        for (strength, blocks) in by_strength.into_iter().rev() {
            if let [only] = blocks[..] {
                only.for_each(|set| sets.push(set));
                continue;
            }
            let mut columns = Vec::new();
            blocks.iter().for_each(|block| block.for_each(|set| columns.extend_from_slice(set)));
            let mut sorted: Vec<&[u16]> = columns.chunks(strength).collect();
            sorted.sort_unstable();
            sorted.dedup();
            sorted.into_iter().for_each(|set| sets.push(set));
        }
        sets
    }

    fn push(&mut self, set: &[u16]) {
        match set.split_last() {
            Some((&tip, stem)) => self.push_fan(stem, &[tip]),
            None => self.has_empty_set = true,
        }
    }

    fn push_fan(&mut self, stem: &[u16], tips: &[u16]) {
        if self.starts.last().is_none_or(|&(start, end)| !self.columns[start..end].iter().eq(stem)) {
            self.starts.push((self.columns.len(), self.columns.len() + stem.len()));
            self.columns.extend_from_slice(stem);
        }
        self.columns.extend_from_slice(tips);
        self.count += tips.len();
    }

    /// The number of sets in the fans.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The empty set is in no fan. It is what remains of a one-column set in `around` and `before`.
    pub fn has_empty_set(&self) -> bool {
        self.has_empty_set
    }

    pub fn fans(&self) -> impl ExactSizeIterator<Item = Fan<'_>> {
        self.starts.iter().enumerate().map(|(index, &(stem, tips))| {
            let end = self.starts.get(index + 1).map_or(self.columns.len(), |next| next.0);
            Fan { stem: &self.columns[stem..tips], tips: &self.columns[tips..end] }
        })
    }

    /// For each column, the sets that end with it, without it.
    pub fn before(&self, width: usize) -> Vec<Self> {
        let mut before = vec![Self::default(); width];
        for fan in self.fans() {
            fan.tips.iter().for_each(|&tip| before[usize::from(tip)].push(fan.stem));
        }
        before
    }

    /// For each column, the sets that have it, without it.
    pub fn around(&self, width: usize) -> Vec<Self> {
        let mut around = self.before(width);
        for fan in self.fans() {
            for &column in fan.stem {
                let rest: Vec<u16> = fan.stem.iter().copied().filter(|&other| other != column).collect();
                around[usize::from(column)].push_fan(&rest, fan.tips);
            }
        }
        around
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listed(sets: &Sets) -> Vec<Vec<u16>> {
        sets.fans().flat_map(|fan| fan.tips.iter().map(move |&tip| [fan.stem, &[tip]].concat())).collect()
    }

    #[test]
    fn overlapping_blocks_give_each_set_once() {
        let sets = Sets::new(&[Block::of(vec![0, 1, 2], 2), Block::of(vec![3, 2, 1], 2)]);
        assert_eq!(listed(&sets), [[0, 1], [0, 2], [1, 2], [1, 3], [2, 3]]);
        assert_eq!(listed(&sets.around(4)[2]), [[0], [1], [3]]);
        assert_eq!(listed(&sets.before(4)[2]), [[0], [1]]);
    }

    #[test]
    fn tuples_are_counted_without_listing_them() {
        let levels = [2, 3, 4];
        let block = Block::of(vec![0, 1, 2], 2);
        assert_eq!(block.count(|column| levels[column]), 26.0);
        assert_eq!(block.having(0).unwrap().count(|column| levels[column]), 14.0);
        assert_eq!(block.largest(&levels), 12.0);
    }
}
