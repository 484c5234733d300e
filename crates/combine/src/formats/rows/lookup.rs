//! Finds a parameter's value from the text of a cell.

use super::spellings::{Spellings, unquoted};
use crate::formats::number::ExactNumber;
use crate::model::ModelParameter;
use crate::suggestions::suggestion;
use crate::{Level, Model};

/// What the text of a cell stands for.
#[derive(Clone)]
pub enum CellContent {
    /// A value, written with one of its names.
    Value(ValueName),
    /// The only value that is the same number. Spreadsheets turn `2.0` into `2`, and `0.5` into `0,5`.
    Respelt(Level),
    Open,
    /// A text that names no value, or several. The message says which.
    Bad(String),
}

/// One of the names of one of a parameter's values.
#[derive(Clone, Copy)]
pub struct ValueName {
    pub level: Level,
    /// The index among the value's names.
    pub alias: usize,
}

/// One way to write a value. Where two values can be written alike, the one that sorts first wins: a printed form
/// over one that lacks its negative prefix, and a first name over an alias.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct WrittenForm {
    is_unmarked: bool,
    alias: usize,
    text: String,
    level: Level,
}

/// The values of one parameter, by all the ways in which a cell may write them.
pub struct ValueLookup<'a> {
    parameter: &'a ModelParameter,
    negative_prefix: &'a str,
    spellings: Spellings<ValueName>,
    numbers: Vec<(Level, ExactNumber)>,
    /// Whether `1.500` may be 1500, as it is where numbers have a decimal comma.
    may_group_by_points: bool,
}

impl<'a> ValueLookup<'a> {
    pub fn new(model: &'a Model, column: usize, may_group_by_points: bool) -> Self {
        let parameter = &model.parameters[column];
        let mut forms = Vec::new();
        let mut numbers = Vec::new();
        for (level, value) in (0..).zip(&parameter.values) {
            for (alias, name) in value.names.iter().enumerate() {
                forms.push(WrittenForm {
                    is_unmarked: false,
                    alias,
                    text: model.spell((column, level), alias),
                    level,
                });
                forms.push(WrittenForm { is_unmarked: true, alias, text: name.clone(), level });
            }
            numbers.extend(ExactNumber::parse(value.name()).map(|number| (level, number)));
        }
        forms.sort();
        let mut spellings = Spellings::default();
        for WrittenForm { alias, text, level, .. } in forms {
            spellings.add(&text, ValueName { level, alias }, |known| known.level == level);
        }
        Self { parameter, negative_prefix: &model.negative_prefix, spellings, numbers, may_group_by_points }
    }

    pub fn has_empty_value(&self) -> bool {
        self.spellings.find("").is_some()
    }

    pub fn meaning(&self, field: &str) -> CellContent {
        if let Some(name) = self.spellings.find(field) {
            return CellContent::Value(name);
        }
        if matches!(field, "" | "*" | "\"\"") || (self.parameter.is_result && field == "?") {
            return CellContent::Open;
        }
        let name = &self.parameter.name;
        let value = |level: Level| self.parameter.values[usize::from(level)].name();
        match self.same_numbers(field)[..] {
            [level] => CellContent::Respelt(level),
            [] => {
                let hint = suggestion(field, self.parameter.value_names());
                CellContent::Bad(format!("`{name}` has no value `{field}`{hint}"))
            }
            [first, second, ..] => CellContent::Bad(format!(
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
        if self.may_group_by_points || ExactNumber::parse(field).is_none() {
            readings.extend(plain_number(field, ','));
        }
        let mut levels = Vec::new();
        for reading in readings {
            let Some(number) = ExactNumber::parse(&reading) else { continue };
            // `1,10` is `1.10`, even beside a value `1.1`.
            if let Some(name) = self.spellings.find(&reading) {
                levels.push(name.level);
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
    let is_number =
        |mark| plain_number(field, mark).is_some_and(|plain| ExactNumber::parse(&plain).is_some());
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
