//! Comparisons of two integers: their results, their branch distances and their mutants.

use std::fmt;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Equal,
    Unequal,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Operator {
    const ALL: [Self; 6] =
        [Self::Equal, Self::Unequal, Self::Less, Self::LessOrEqual, Self::Greater, Self::GreaterOrEqual];

    pub fn symbol(self) -> &'static str {
        match self {
            Self::Equal => "==",
            Self::Unequal => "!=",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
        }
    }

    pub fn holds(self, left: i64, right: i64) -> bool {
        match self {
            Self::Equal => left == right,
            Self::Unequal => left != right,
            Self::Less => left < right,
            Self::LessOrEqual => left <= right,
            Self::Greater => left > right,
            Self::GreaterOrEqual => left >= right,
        }
    }

    /// The least change of `left` that gives the other result.
    pub fn distance(self, left: i64, right: i64) -> u64 {
        let gap = left.abs_diff(right);
        match self {
            Self::Equal | Self::Unequal => gap.max(1),
            _ if self.holds(left, right) == self.holds(right, right) => gap.saturating_add(1),
            _ => gap,
        }
    }

    /// The operators that mutants put in its place: its negation, and the one with the other edge.
    pub fn mutations(self) -> &'static [Self] {
        match self {
            Self::Equal => &[Self::Unequal],
            Self::Unequal => &[Self::Equal],
            Self::Less => &[Self::GreaterOrEqual, Self::LessOrEqual],
            Self::LessOrEqual => &[Self::Greater, Self::Less],
            Self::Greater => &[Self::LessOrEqual, Self::GreaterOrEqual],
            Self::GreaterOrEqual => &[Self::Less, Self::Greater],
        }
    }
}

/// A text such as `a + 1 < b`, with its parts.
#[derive(Debug, Clone)]
pub struct Comparison {
    pub text: String,
    pub left: String,
    pub operator: Operator,
    pub right: String,
}

impl Comparison {
    /// Gives none unless the text has an operator between two spaces.
    pub fn parse(text: &str) -> Option<Self> {
        Operator::ALL.into_iter().find_map(|operator| {
            let (left, right) = text.split_once(&format!(" {} ", operator.symbol()))?;
            Some(Self { text: text.into(), left: left.into(), operator, right: right.into() })
        })
    }

    /// For the conditions that a test declares, where a wrong text is a mistake in the test.
    pub fn new(text: &str) -> Self {
        Self::parse(text).unwrap_or_else(|| panic!("`{text}` is no comparison"))
    }

    /// The text with another operator.
    pub fn with(&self, operator: Operator) -> String {
        format!("{} {} {}", self.left, operator.symbol(), self.right)
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_distance_is_the_least_change_that_flips_the_result() {
        for operator in Operator::ALL {
            for left in -3..=3 {
                let flips = |change: &i64| operator.holds(left + change, 0) != operator.holds(left, 0);
                let least = (-5..=5).filter(flips).map(i64::unsigned_abs).min();
                assert_eq!(Some(operator.distance(left, 0)), least, "{left} {operator:?} 0");
            }
        }
    }
}
