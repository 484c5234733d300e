//! The values of a PICT model in the form in which constraints compare them.

use std::cmp::Ordering;

use crate::Model;
use crate::formats::number::ExactNumber;
use crate::model::ModelParameter;

/// The type of a parameter, which follows from its values.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PictType {
    Numbers,
    /// Numbers, but for some negative values, as in `2, 10, ~abc`. PICT leaves the negative values
    /// out when it makes the valid rows, and so compares these as numbers there.
    NumbersAndNegativeText,
    Text,
}

/// A value or a literal. Two numbers are compared as numbers, and anything else as text.
pub struct ValueKey {
    pub number: Option<ExactNumber>,
    /// The text in the form of [`Model::fold`]. A number that a constraint writes without quotes has none.
    pub text: Option<String>,
}

impl ValueKey {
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
pub struct ParameterKeys {
    pub kind: PictType,
    /// The key of each value.
    pub of_level: Vec<ValueKey>,
    /// Whether two values are the same number.
    pub has_equal_values: bool,
}

impl ParameterKeys {
    pub fn new(model: &Model, parameter: &ModelParameter) -> Self {
        let mut kind = PictType::Numbers;
        let mut of_level = Vec::new();
        for value in &parameter.values {
            let number = ExactNumber::parse(value.name());
            if number.is_none() && kind != PictType::Text {
                kind = if value.is_negative { PictType::NumbersAndNegativeText } else { PictType::Text };
            }
            of_level.push(ValueKey { number, text: Some(model.fold(value.name())) });
        }
        if kind == PictType::Text {
            for key in &mut of_level {
                key.number = None;
            }
        }
        let mut numbers: Vec<&ExactNumber> = of_level.iter().filter_map(|key| key.number.as_ref()).collect();
        numbers.retain(|number| !number.rounded.is_nan());
        numbers.sort_by(|a, b| a.partial_cmp(b).unwrap_or(Ordering::Equal));
        let has_equal_values = numbers.windows(2).any(|pair| pair[0] == pair[1]);
        Self { kind, of_level, has_equal_values }
    }

    /// The levels of the values that pass `test`.
    pub fn levels_where(&self, test: impl Fn(&ValueKey) -> bool) -> Vec<usize> {
        (0..self.of_level.len()).filter(|&level| test(&self.of_level[level])).collect()
    }

    /// The levels of two values that are the same number, written differently, as `3.1` and `3.10` are.
    pub fn equal_values(&self, key: &ValueKey) -> Option<[usize; 2]> {
        if !self.has_equal_values || key.number.is_none() {
            return None;
        }
        let equal = self.levels_where(|own| own.equals(key));
        let first = *equal.first()?;
        let second =
            equal.into_iter().find(|&level| self.of_level[level].text != self.of_level[first].text)?;
        Some([first, second])
    }
}
