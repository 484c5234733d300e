//! Finds a parameter's value from the text of a cell.

use super::spellings::{Spellings, unquoted};
use crate::formats::number::Number;
use crate::model::Parameter;
use crate::source::suggestion;
use crate::{Level, Model};

/// What the text of a cell stands for.
#[derive(Clone)]
pub enum Meaning {
    /// A value, and which of its names the cell has.
    Value(Level, usize),
    /// The only value that is the same number. Spreadsheets turn `2.0` into `2`, and `0.5` into `0,5`.
    Respelt(Level),
    Open,
    /// No value, or several; the text says which.
    Bad(String),
}

pub struct Lexicon<'a> {
    parameter: &'a Parameter,
    negative_prefix: &'a str,
    spellings: Spellings<(Level, usize)>,
    numbers: Vec<(Level, Number)>,
    /// Whether `1.500` may be 1500, as it is where numbers have a decimal comma.
    may_group_by_points: bool,
}

impl<'a> Lexicon<'a> {
    pub fn new(model: &'a Model, column: usize, may_group_by_points: bool) -> Self {
        let parameter = &model.parameters[column];
        let mut texts = Vec::new();
        let mut numbers = Vec::new();
        for (level, value) in (0..).zip(&parameter.values) {
            for (alias, name) in value.names.iter().enumerate() {
                texts.push((false, alias, model.spell((column, level), alias), level));
                texts.push((true, alias, name.clone(), level));
            }
            numbers.extend(Number::parse(value.name()).map(|number| (level, number)));
        }
        // Where values share a name, printed forms win over unmarked ones, and first names over aliases.
        texts.sort();
        let mut spellings = Spellings::default();
        for (_, alias, text, level) in texts {
            spellings.add(&text, (level, alias), |(known, _)| known == level);
        }
        Self { parameter, negative_prefix: &model.negative_prefix, spellings, numbers, may_group_by_points }
    }

    pub fn has_empty_value(&self) -> bool {
        self.spellings.find("").is_some()
    }

    pub fn meaning(&self, field: &str) -> Meaning {
        if let Some((level, alias)) = self.spellings.find(field) {
            return Meaning::Value(level, alias);
        }
        if matches!(field, "" | "*" | "\"\"") || (self.parameter.is_result && field == "?") {
            return Meaning::Open;
        }
        let name = &self.parameter.name;
        let value = |level: Level| self.parameter.values[usize::from(level)].name();
        match self.same_numbers(field)[..] {
            [level] => Meaning::Respelt(level),
            [] => {
                let hint = suggestion(field, self.parameter.value_names());
                Meaning::Bad(format!("`{name}` has no value `{field}`{hint}"))
            }
            [first, second, ..] => Meaning::Bad(format!(
                "`{field}` may be `{}` or `{}` of `{name}`; write it as the model does",
                value(first),
                value(second)
            )),
        }
    }

    /// The values that `field` equals, by any way to read it as a number.
    fn same_numbers(&self, field: &str) -> Vec<Level> {
        let field = unquoted(field).unwrap_or_else(|| field.into()).replace('\u{2212}', "-");
        let field = field.strip_prefix(self.negative_prefix).unwrap_or(&field);
        let mut readings = vec![field.to_owned()];
        readings.extend(plain_number(field, '.'));
        if self.may_group_by_points || Number::parse(field).is_none() {
            readings.extend(plain_number(field, ','));
        }
        let mut levels = Vec::new();
        for reading in readings {
            let Some(number) = Number::parse(&reading) else { continue };
            // `1,10` is `1.10`, even beside a value `1.1`.
            if let Some((level, _)) = self.spellings.find(&reading) {
                levels.push(level);
            } else {
                levels.extend(self.numbers.iter().filter(|(_, own)| *own == number).map(|&(level, _)| level));
            }
        }
        levels.sort_unstable();
        levels.dedup();
        levels
    }
}

/// Whether `field` is a number only if its comma is a decimal one, as in `0,5`.
pub fn has_decimal_comma(field: &str) -> bool {
    let is_number = |mark| plain_number(field, mark).is_some_and(|plain| Number::parse(&plain).is_some());
    field.contains(',') && is_number(',') && !is_number('.')
}

/// `text` with a point for its `decimal_mark`, and without marks between its thousands.
/// None if those marks do not leave groups of three digits.
fn plain_number(text: &str, decimal_mark: char) -> Option<String> {
    let (whole, fraction) = text.split_at(text.find(decimal_mark).unwrap_or(text.len()));
    let digits = whole.trim_start_matches(['+', '-']);
    let is_mark = |character: char| character.is_whitespace() || ".,'’".contains(character);
    let groups: Vec<&str> = digits.split(is_mark).collect();
    if let [first, others @ ..] = &groups[..]
        && !others.is_empty()
    {
        let is_grouped = (1..=3).contains(&first.len())
            && !first.starts_with('0')
            && others.iter().all(|group| group.len() == 3)
            && groups.concat().bytes().all(|digit| digit.is_ascii_digit());
        if !is_grouped {
            return None;
        }
    }
    let sign = &whole[..whole.len() - digits.len()];
    Some(format!("{sign}{}{}", groups.concat(), fraction.replace(decimal_mark, ".")))
}
