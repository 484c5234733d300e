//! Whether a step that returned also succeeded: a constructor gave an object, or a status was the good one.

use std::ops::RangeInclusive;

use crate::{Reading, Target};

/// What the reading of a successful step looks like.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Predicate {
    /// An integer within this range, such as `0..=0` for a status or `200..=299` for HTTP.
    Within(RangeInclusive<i128>),
    NotNull,
}

/// How an operation shows that it succeeded.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Success {
    /// An index into [`crate::Operation::observables`].
    pub observable: usize,
    pub predicate: Predicate,
}

impl Success {
    /// Whether a step succeeded, given what its observables held after it.
    pub fn holds(&self, after: &[Reading]) -> bool {
        match (&self.predicate, &after[self.observable]) {
            (Predicate::Within(range), Reading::Int(status)) => range.contains(status),
            (Predicate::Within(_), _) => false,
            (Predicate::NotNull, reading) => {
                !matches!(reading, Reading::Pointer(Target::Null) | Reading::Missing)
            }
        }
    }
}

/// Some steps of a test case, by their positions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct StepSet(u64);

impl StepSet {
    /// The set in which bit number `n` stands for the step at position `n`.
    pub fn from_bits(bits: u64) -> Self {
        Self(bits)
    }

    pub fn insert(&mut self, position: usize) {
        self.0 |= 1 << position;
    }

    pub fn contains(self, position: usize) -> bool {
        self.0 >> position & 1 == 1
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn success_is_judged_by_its_own_observable() {
        let after = [Reading::Pointer(Target::Null), Reading::Int(204), Reading::Text(b"id".into())];
        let holds = |observable, predicate| Success { observable, predicate }.holds(&after);

        assert!(holds(1, Predicate::Within(200..=299)) && holds(2, Predicate::NotNull));
        assert!(!holds(1, Predicate::Within(0..=0)) && !holds(0, Predicate::NotNull));
    }
}
