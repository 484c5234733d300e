//! The six comparisons, which both constraint languages have.

use std::cmp::Ordering;

use casewright_text::with_commas;

use super::cursor::TokenCursor;
use crate::limits::MAX_VALUE_PAIRS;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ComparisonOperator {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

impl ComparisonOperator {
    /// The ways to write each comparison. Longer symbols come before their prefixes.
    const SYMBOLS: [(&str, Self); 8] = [
        ("==", Self::Equal),
        ("<>", Self::Unequal),
        ("!=", Self::Unequal),
        ("<=", Self::AtMost),
        (">=", Self::AtLeast),
        ("=", Self::Equal),
        ("<", Self::Less),
        (">", Self::Greater),
    ];

    /// Takes the symbol of a comparison, if the cursor is at one.
    pub fn take(cursor: &mut TokenCursor) -> Option<Self> {
        let (symbol, comparison) =
            Self::SYMBOLS.into_iter().find(|(symbol, _)| cursor.rest().starts_with(symbol))?;
        cursor.advance(symbol.len());
        Some(comparison)
    }

    pub fn holds<T: PartialOrd>(self, left: &T, right: &T) -> bool {
        self.accepts(left.partial_cmp(right))
    }

    /// Whether the comparison holds for two things that are in this order. None stands for things that have
    /// no order.
    pub fn accepts(self, order: Option<Ordering>) -> bool {
        match self {
            Self::Equal => order == Some(Ordering::Equal),
            Self::Unequal => order != Some(Ordering::Equal),
            Self::Less => order.is_some_and(Ordering::is_lt),
            Self::AtMost => order.is_some_and(Ordering::is_le),
            Self::Greater => order.is_some_and(Ordering::is_gt),
            Self::AtLeast => order.is_some_and(Ordering::is_ge),
        }
    }

    pub fn is_ordering(self) -> bool {
        !matches!(self, Self::Equal | Self::Unequal)
    }
}

/// The pairs of values that one constraint has compared or combined so far.
#[derive(Default)]
pub struct PairCount(usize);

impl PairCount {
    /// Counts each pair of `left` and `right` values, and fails once the pairs are too many.
    pub fn add(&mut self, left: usize, right: usize) -> Result<(), String> {
        self.0 += left * right;
        if self.0 <= MAX_VALUE_PAIRS {
            return Ok(());
        }
        let [needed, limit] = [self.0, MAX_VALUE_PAIRS].map(|count| with_commas(count as u64));
        Err(format!("the constraint relates {needed} pairs of values or more, and the limit is {limit}"))
    }
}
