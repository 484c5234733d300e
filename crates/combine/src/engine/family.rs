//! Describes many sets of columns at once, so that they can be counted before they are listed.

/// A family of sets of columns. Each set is made of all of `required` and any `choose` columns of `pool`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SetFamily {
    pub required: Vec<usize>,
    pub pool: Vec<usize>,
    pub choose: usize,
}

impl SetFamily {
    /// The sets of any `strength` of `columns`, or the one set of all of them if they are fewer.
    pub fn of(columns: Vec<usize>, strength: usize) -> Self {
        Self { required: Vec::new(), choose: strength.min(columns.len()), pool: columns }
    }

    /// The number of columns in each set.
    pub fn strength(&self) -> usize {
        self.required.len() + self.choose
    }

    /// The sets of this family that have `column`, if any do.
    pub fn having(&self, column: usize) -> Option<Self> {
        let mut family = self.clone();
        if !family.required.contains(&column) {
            family.pool.remove(family.pool.iter().position(|&other| other == column)?);
            family.choose = family.choose.checked_sub(1)?;
            family.required.push(column);
        }
        Some(family)
    }

    /// Whether covering this family covers `other` too. It may miss a case.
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

/// Drops the families that ask for nothing more than another does.
pub fn essential(families: Vec<SetFamily>) -> Vec<SetFamily> {
    // The comparison is quadratic, and an implied family that stays costs only time.
    if families.len() > 1000 {
        return families;
    }
    let mut kept: Vec<SetFamily> = Vec::new();
    for family in families {
        if !kept.iter().any(|other| other.implies(&family)) {
            kept.retain(|other| !family.implies(other));
            kept.push(family);
        }
    }
    kept
}
#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tuples_are_counted_without_listing_them() {
        let levels = [2, 3, 4];
        let family = SetFamily::of(vec![0, 1, 2], 2);
        assert_eq!(family.count(|column| levels[column]), 26.0);
        assert_eq!(family.having(0).unwrap().count(|column| levels[column]), 14.0);
        assert_eq!(family.largest(&levels), 12.0);
    }
}
