//! The values of a PICT model in the form in which constraints compare them.

use std::cmp::Ordering;

use crate::Model;
use crate::formats::number::Number;
use crate::model::Parameter;

/// The type of a parameter, which follows from its values.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Numbers,
    /// Numbers, but for some negative values, as in `2, 10, ~abc`. PICT leaves the negative values
    /// out when it makes the valid rows, and so compares these as numbers there.
    NumbersAndNegativeText,
    Text,
}

/// A value or a literal. Two numbers are compared as numbers, and anything else as text.
pub struct Key {
    pub number: Option<Number>,
    /// Folded. A number that a constraint writes without quotes has none.
    pub text: Option<String>,
}

impl Key {
    pub fn order(&self, other: &Self) -> Option<Ordering> {
        if let (Some(own), Some(other)) = (&self.number, &other.number) {
            return own.partial_cmp(other);
        }
        Some(self.text.as_ref()?.cmp(other.text.as_ref()?))
    }

    pub fn equals(&self, other: &Self) -> bool {
        self.order(other) == Some(Ordering::Equal)
    }
}

/// One parameter's values.
pub struct Keys {
    pub kind: Type,
    pub of_level: Vec<Key>,
    /// Whether two values are the same number.
    pub has_twins: bool,
}

impl Keys {
    pub fn new(model: &Model, parameter: &Parameter) -> Self {
        let mut kind = Type::Numbers;
        let mut of_level = Vec::new();
        for value in &parameter.values {
            let number = Number::parse(value.name());
            if number.is_none() && kind != Type::Text {
                kind = if value.is_negative { Type::NumbersAndNegativeText } else { Type::Text };
            }
            of_level.push(Key { number, text: Some(model.fold(value.name())) });
        }
        if kind == Type::Text {
            for key in &mut of_level {
                key.number = None;
            }
        }
        let mut numbers: Vec<&Number> = of_level.iter().filter_map(|key| key.number.as_ref()).collect();
        numbers.retain(|number| !number.rounded.is_nan());
        numbers.sort_by(|a, b| a.partial_cmp(b).unwrap_or(Ordering::Equal));
        let has_twins = numbers.windows(2).any(|pair| pair[0] == pair[1]);
        Self { kind, of_level, has_twins }
    }

    /// The levels of the values that pass `test`.
    pub fn levels_where(&self, test: impl Fn(&Key) -> bool) -> Vec<usize> {
        (0..self.of_level.len()).filter(|&level| test(&self.of_level[level])).collect()
    }

    /// The levels of two values that are the same number, written differently, as `3.1` and `3.10` are.
    pub fn twins(&self, key: &Key) -> Option<[usize; 2]> {
        if !self.has_twins || key.number.is_none() {
            return None;
        }
        let equal = self.levels_where(|own| own.equals(key));
        let first = *equal.first()?;
        let second =
            equal.into_iter().find(|&level| self.of_level[level].text != self.of_level[first].text)?;
        Some([first, second])
    }
}
