//! The sets of columns whose combinations a table must hold, listed one by one.

use std::collections::BTreeMap;

use super::family::SetFamily;

/// Sets of columns that differ only in their last column. Work on the columns that they share is done once.
#[derive(Clone, Copy)]
pub struct PrefixGroup<'a> {
    /// The columns that all the sets start with.
    pub prefix: &'a [u16],
    /// The last column of each set.
    pub suffixes: &'a [u16],
}

/// Where the two parts of a [`PrefixGroup`] start in [`Sets::columns`].
#[derive(Clone, Copy)]
struct GroupStart {
    prefix: usize,
    suffixes: usize,
}

/// Distinct sets of columns, grouped by their prefixes.
#[derive(Default, Clone)]
pub struct Sets {
    /// The prefix and the suffixes of each group in turn.
    columns: Vec<u16>,
    starts: Vec<GroupStart>,
    count: usize,
    has_empty_set: bool,
}

impl Sets {
    pub fn new(families: &[SetFamily]) -> Self {
        let mut sets = Self::default();
        let mut by_strength: BTreeMap<usize, Vec<&SetFamily>> = BTreeMap::new();
        for family in families {
            by_strength.entry(family.strength()).or_default().push(family);
        }
        for (strength, families) in by_strength.into_iter().rev() {
            if let [only] = families[..] {
                only.for_each(|set| sets.push(set));
                continue;
            }
            let mut columns = Vec::new();
            for family in &families {
                family.for_each(|set| columns.extend_from_slice(set));
            }
            let mut sorted: Vec<&[u16]> = columns.chunks(strength).collect();
            sorted.sort_unstable();
            sorted.dedup();
            for set in sorted {
                sets.push(set);
            }
        }
        sets
    }

    fn push(&mut self, set: &[u16]) {
        match set.split_last() {
            Some((&suffix, prefix)) => self.push_group(prefix, &[suffix]),
            None => self.has_empty_set = true,
        }
    }

    fn push_group(&mut self, prefix: &[u16], suffixes: &[u16]) {
        if self.starts.last().is_none_or(|last| !self.columns[last.prefix..last.suffixes].iter().eq(prefix)) {
            self.starts
                .push(GroupStart { prefix: self.columns.len(), suffixes: self.columns.len() + prefix.len() });
            self.columns.extend_from_slice(prefix);
        }
        self.columns.extend_from_slice(suffixes);
        self.count += suffixes.len();
    }

    /// The number of sets, without the empty one.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Whether the empty set is among the sets. It is in no group, and is what remains of a one-column set in
    /// [`Self::around`] and [`Self::before`].
    pub fn has_empty_set(&self) -> bool {
        self.has_empty_set
    }

    pub fn prefix_groups(&self) -> impl ExactSizeIterator<Item = PrefixGroup<'_>> {
        self.starts.iter().enumerate().map(|(index, &GroupStart { prefix, suffixes })| {
            let end = self.starts.get(index + 1).map_or(self.columns.len(), |next| next.prefix);
            PrefixGroup { prefix: &self.columns[prefix..suffixes], suffixes: &self.columns[suffixes..end] }
        })
    }

    /// For each column, the sets that end with it, without it.
    pub fn before(&self, width: usize) -> Vec<Self> {
        let mut before = vec![Self::default(); width];
        for group in self.prefix_groups() {
            for &suffix in group.suffixes {
                before[usize::from(suffix)].push(group.prefix);
            }
        }
        before
    }

    /// For each column, the sets that have it, without it.
    pub fn around(&self, width: usize) -> Vec<Self> {
        let mut around = self.before(width);
        for group in self.prefix_groups() {
            for &column in group.prefix {
                let rest: Vec<u16> = group.prefix.iter().copied().filter(|&other| other != column).collect();
                around[usize::from(column)].push_group(&rest, group.suffixes);
            }
        }
        around
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listed(sets: &Sets) -> Vec<Vec<u16>> {
        sets.prefix_groups()
            .flat_map(|group| group.suffixes.iter().map(move |&suffix| [group.prefix, &[suffix]].concat()))
            .collect()
    }

    #[test]
    fn overlapping_blocks_give_each_set_once() {
        let sets = Sets::new(&[SetFamily::of(vec![0, 1, 2], 2), SetFamily::of(vec![3, 2, 1], 2)]);
        assert_eq!(listed(&sets), [[0, 1], [0, 2], [1, 2], [1, 3], [2, 3]]);
        assert_eq!(listed(&sets.around(4)[2]), [[0], [1], [3]]);
        assert_eq!(listed(&sets.before(4)[2]), [[0], [1]]);
    }
}
