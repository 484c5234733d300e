//! A set of the levels of one column.

use crate::Level;

/// A set with one bit for each level. Sets that are combined must belong to the same column.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct LevelSet {
    words: Vec<u64>,
}

impl LevelSet {
    /// Some of the levels of a column that has `count`.
    pub fn of(count: usize, levels: impl IntoIterator<Item = Level>) -> Self {
        let mut set = Self { words: vec![0; count.div_ceil(64)] };
        for level in levels {
            set.insert(level);
        }
        set
    }

    pub fn all(count: usize) -> Self {
        Self::of(count, 0..count as Level)
    }

    pub fn contains(&self, level: Level) -> bool {
        self.words[usize::from(level) / 64] & (1 << (level % 64)) != 0
    }

    pub fn insert(&mut self, level: Level) {
        self.words[usize::from(level) / 64] |= 1 << (level % 64);
    }

    pub fn remove(&mut self, level: Level) {
        self.words[usize::from(level) / 64] &= !(1 << (level % 64));
    }

    pub fn len(&self) -> usize {
        self.words.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.words.iter().all(|&word| word == 0)
    }

    /// The lowest level that is at least `start`.
    pub fn first_from(&self, start: Level) -> Option<Level> {
        let mut index = usize::from(start) / 64;
        let mut word = self.words.get(index)? & (u64::MAX << (start % 64));
        while word == 0 {
            index += 1;
            word = *self.words.get(index)?;
        }
        Some((index * 64) as Level + word.trailing_zeros() as Level)
    }

    pub fn iter(&self) -> impl Iterator<Item = Level> {
        std::iter::successors(self.first_from(0), |&level| self.first_from(level + 1))
    }

    /// Whether the two sets share a level.
    pub fn meets(&self, other: &Self) -> bool {
        self.words.iter().zip(&other.words).any(|(own, other)| own & other != 0)
    }

    pub fn is_subset(&self, other: &Self) -> bool {
        self.words.iter().zip(&other.words).all(|(own, other)| own & !other == 0)
    }

    pub fn clear(&mut self) {
        self.words.fill(0);
    }

    /// Becomes a copy of `other`, which may be of another column, in the memory that it has.
    pub fn copy_from(&mut self, other: &Self) {
        self.words.clone_from(&other.words);
    }

    pub fn unite(&mut self, other: &Self) {
        for (own, other) in self.words.iter_mut().zip(&other.words) {
            *own |= other;
        }
    }

    pub fn intersect(&mut self, other: &Self) {
        for (own, other) in self.words.iter_mut().zip(&other.words) {
            *own &= other;
        }
    }

    pub fn subtract(&mut self, other: &Self) {
        for (own, other) in self.words.iter_mut().zip(&other.words) {
            *own &= !other;
        }
    }

    /// Becomes the levels of `whole` that it lacks.
    pub fn invert_within(&mut self, whole: &Self) {
        for (own, whole) in self.words.iter_mut().zip(&whole.words) {
            *own = whole & !*own;
        }
    }
}
