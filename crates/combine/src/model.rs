//! A model as the user wrote it, whatever its format.

use std::collections::HashSet;
use std::str::FromStr;

use unicode_normalization::UnicodeNormalization;

use crate::limits::{MAX_PARAMETERS, MAX_STRENGTH, MAX_VALUES};
use crate::logic::Rule;
use crate::source::{Source, Span, suggestion};
use crate::{Cell, Cutoff, Error, Level, OPEN, Row, cells_of};

/// How many parameters are combined at a time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Strength {
    Of(usize),
    /// All of them: every valid row.
    Max,
}

impl FromStr for Strength {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.parse() {
            Ok(strength @ 1..) => Ok(Self::Of(strength)),
            _ if text.eq_ignore_ascii_case("max") => Ok(Self::Max),
            _ => Err(format!("a strength is a number from 1 to {MAX_STRENGTH}, or max")),
        }
    }
}

/// Checks a strength for a choice among `count` things, which `things` names in the plural.
pub(crate) fn check_strength(strength: usize, count: usize, things: &str) -> Result<usize, String> {
    if strength > count {
        Err(format!("strength {strength} is more than the number of {things}, which is {count}"))
    } else if strength == 0 || (strength > MAX_STRENGTH && strength < count) {
        Err(format!("strength {strength} is not supported; use 1 to {MAX_STRENGTH}, or all {count} {things}"))
    } else {
        Ok(strength)
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Value {
    /// The first is the one that constraints see; the output takes them in turn.
    pub names: Vec<String>,
    pub weight: usize,
    pub is_negative: bool,
}

impl Value {
    pub fn plain(name: impl Into<String>) -> Self {
        Self { names: vec![name.into()], weight: 1, is_negative: false }
    }

    pub fn name(&self) -> &str {
        &self.names[0]
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Parameter {
    pub name: String,
    pub values: Vec<Value>,
    /// In place of the model's.
    pub strength: Option<usize>,
    /// An expected result, which follows from the row instead of being combined.
    pub is_result: bool,
}

impl Parameter {
    pub fn plain(name: impl Into<String>, values: Vec<Value>) -> Self {
        Self { name: name.into(), values, strength: None, is_result: false }
    }

    pub fn value_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.values.iter().map(Value::name)
    }

    /// The positions of the values that pass `test`.
    pub fn levels_where(&self, test: impl Fn(&Value) -> bool) -> impl Iterator<Item = usize> {
        (0..self.values.len()).filter(move |&level| test(&self.values[level]))
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Constraint {
    pub rule: Rule,
    /// In the model's `source`.
    pub span: Span,
}

/// Parameters to be combined at a strength of their own.
#[derive(Debug, Clone)]
pub(crate) struct Group {
    /// Sorted and distinct.
    pub members: Vec<usize>,
    pub strength: Option<usize>,
}

impl Group {
    pub fn new(mut members: Vec<usize>, strength: Option<usize>) -> Result<Self, String> {
        members.sort_unstable();
        members.dedup();
        let check = |strength| check_strength(strength, members.len(), "parameters in the group");
        Ok(Self { strength: strength.map(check).transpose()?, members })
    }
}

/// A row that the user has already, which may have open cells.
#[derive(Debug, Clone)]
pub struct GivenRow {
    pub(crate) levels: Row,
    /// For each cell, which of its value's names it was written with.
    pub(crate) aliases: Vec<usize>,
    /// In the file that it came from.
    pub(crate) line: usize,
    /// They are open in `levels`. Only rows that are read for a check have any.
    pub(crate) bad_cells: Vec<BadCell>,
}

/// A cell of a file of rows that holds no value of the model.
#[derive(Debug, Clone)]
pub(crate) struct BadCell {
    pub line: usize,
    /// None for a cell past the end of the header.
    pub parameter: Option<usize>,
    pub text: String,
    pub reason: String,
}

impl GivenRow {
    /// Adds to `rows` each of `more` that no row holds already.
    pub fn offer(rows: &mut Vec<Self>, more: Vec<Self>) {
        let mut seen: HashSet<Row> = rows.iter().map(|row| row.levels.clone()).collect();
        for row in more {
            let is_within =
                |other: &Self| cells_of(&row.levels).all(|(column, level)| other.levels[column] == level);
            if seen.insert(row.levels.clone()) && !(row.levels.contains(&OPEN) && rows.iter().any(is_within))
            {
                rows.push(row);
            }
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Model {
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) constraints: Vec<Constraint>,
    /// The file that holds the constraints.
    pub(crate) source: Source,
    /// Groups whose settings become the values of one compound parameter.
    pub(crate) submodels: Vec<Group>,
    /// Groups that only add combinations to cover.
    pub(crate) relations: Vec<Group>,
    /// The strength that the file itself asks for.
    pub(crate) strength: Option<usize>,
    /// The rows that the file itself holds.
    pub rows: Vec<GivenRow>,
    pub(crate) negative_prefix: String,
    pub(crate) is_case_sensitive: bool,
    /// When questions about the constraints are given up.
    pub(crate) cutoff: Cutoff,
}

impl Model {
    /// Parameters `p0`, `p1` and so on, with values from 0 up.
    pub(crate) fn numbered(levels: &[usize]) -> Result<Self, Error> {
        let mut model = Self::default();
        for (index, &count) in levels.iter().enumerate() {
            let values =
                (0..count.min(MAX_VALUES + 1)).map(|level| Value::plain(level.to_string())).collect();
            model.add(Parameter::plain(format!("p{index}"), values)).map_err(Error::Input)?;
        }
        Ok(model)
    }

    pub(crate) fn add(&mut self, parameter: Parameter) -> Result<(), String> {
        let name = &parameter.name;
        if let Some(other) = self.position(name).map(|other| &self.parameters[other].name) {
            let hint = if other == name { "" } else { "; case is ignored unless --case-sensitive is given" };
            return Err(format!("there is already a parameter `{other}`{hint}"));
        }
        if self.parameters.len() == MAX_PARAMETERS {
            return Err(format!("the model has more than {MAX_PARAMETERS} parameters, which is the limit"));
        }
        match parameter.values.len() {
            0 => return Err(format!("`{name}` has no values")),
            1..=MAX_VALUES => {}
            _ => return Err(format!("`{name}` has more than {MAX_VALUES} values, which is the limit")),
        }
        if parameter.values.iter().all(|value| value.is_negative) {
            return Err(format!("`{name}` has only negative values; it needs a valid one too"));
        }
        self.parameters.push(parameter);
        Ok(())
    }

    /// Asks for more combinations within a group, written as `A,B,C@3`, or `A,B,C` for all of them.
    pub fn add_relation(&mut self, text: &str) -> Result<(), Error> {
        let relation = || {
            let (names, strength) = match text.rsplit_once('@') {
                Some((names, strength))
                    if self.position(text.rsplit(',').next().unwrap_or(text).trim()).is_none() =>
                {
                    (names, strength.trim().parse()?)
                }
                _ => (text, Strength::Max),
            };
            let members =
                names.split(',').map(|name| self.find_input(name.trim())).collect::<Result<_, _>>()?;
            let group = Group::new(members, None)?;
            let strength = if let Strength::Of(strength) = strength { strength } else { group.members.len() };
            Group::new(group.members, Some(strength))
        };
        let relation =
            relation().map_err(|message| Error::Input(format!("in the relation `{text}`: {message}")))?;
        self.relations.push(relation);
        Ok(())
    }

    /// The form of `text` in which it is compared. An accented letter has two encodings.
    pub(crate) fn fold(&self, text: &str) -> String {
        let composed: String = text.nfc().collect();
        if self.is_case_sensitive { composed } else { composed.to_lowercase() }
    }

    pub(crate) fn same(&self, a: &str, b: &str) -> bool {
        match (a.is_ascii() && b.is_ascii(), self.is_case_sensitive) {
            (true, true) => a == b,
            (true, false) => a.eq_ignore_ascii_case(b),
            (false, _) => self.fold(a) == self.fold(b),
        }
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.parameters.iter().map(|parameter| parameter.name.as_str())
    }

    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        self.names().position(|known| self.same(known, name))
    }

    pub(crate) fn find(&self, name: &str) -> Result<usize, String> {
        self.position(name)
            .ok_or_else(|| format!("there is no parameter `{name}`{}", suggestion(name, self.names())))
    }

    /// Finds a parameter that can be combined with others.
    pub(crate) fn find_input(&self, name: &str) -> Result<usize, String> {
        let found = self.find(name)?;
        if self.parameters[found].is_result {
            Err(format!("`{name}` is a result, so it cannot be in a group"))
        } else {
            Ok(found)
        }
    }

    pub(crate) fn levels(&self) -> Vec<usize> {
        self.parameters.iter().map(|parameter| parameter.values.len()).collect()
    }

    pub(crate) fn value(&self, (column, level): Cell) -> &Value {
        &self.parameters[column].values[usize::from(level)]
    }

    /// The parameters that are not results.
    pub(crate) fn inputs(&self) -> impl Iterator<Item = usize> {
        (0..self.parameters.len()).filter(|&column| !self.parameters[column].is_result)
    }

    pub(crate) fn negatives(&self) -> impl Iterator<Item = Cell> {
        self.parameters.iter().enumerate().flat_map(|(column, parameter)| {
            parameter.levels_where(|value| value.is_negative).map(move |level| (column, level as Level))
        })
    }

    /// A value as the output shows it.
    pub(crate) fn spell(&self, cell: Cell, alias: usize) -> String {
        let value = self.value(cell);
        let prefix = if value.is_negative { self.negative_prefix.as_str() } else { "" };
        format!("{prefix}{}", value.names[alias % value.names.len()])
    }
}
