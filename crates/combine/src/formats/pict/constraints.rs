//! The constraints of a PICT model.
//!
//! ```text
//! constraint = ("IF" condition "THEN" condition ["ELSE" condition] | condition) ";"
//! condition  = factor {"AND" factor} {"OR" factor {"AND" factor}}
//! factor     = "NOT" factor | "(" condition ")" | ("IsNegative" | "IsPositive") "(" [name] ")" | term
//! term       = parameter (comparison (literal | parameter) | ["NOT"] ("IN" set | "LIKE" string))
//! ```

use wildmatch::WildMatch;

use super::keys::{ParameterKeys, PictType, ValueKey};
use crate::formats::comparison::{ComparisonOperator, PairCount};
use crate::formats::cursor::{TokenCursor, is_word_character};
use crate::formats::number::ExactNumber;
use crate::limits::MAX_VALUE_PAIRS;
use crate::logic::{Circuit, Wire};
use crate::model::{Constraint, ParameterValue};
use crate::source::Span;
use crate::suggestions::suggestion;
use crate::{Error, Model, Source, Warnings};

/// Reads all the constraints in `text`, which is the end of the source.
pub fn read(
    source: &Source,
    text: &str,
    model: &Model,
    warnings: &mut Warnings,
) -> Result<Vec<Constraint>, Error> {
    let keys = model.parameters.iter().map(|parameter| ParameterKeys::new(model, parameter)).collect();
    let cursor = TokenCursor::new(source, text, "#");
    let mut parser = PictParser {
        cursor,
        model,
        keys,
        circuit: Circuit::default(),
        pairs: PairCount::default(),
        warnings,
    };
    let mut constraints = Vec::new();
    while !parser.cursor.rest().is_empty() {
        constraints.push(parser.constraint()?);
    }
    Ok(constraints)
}

struct PictParser<'a> {
    cursor: TokenCursor<'a>,
    model: &'a Model,
    keys: Vec<ParameterKeys>,
    circuit: Circuit,
    pairs: PairCount,
    warnings: &'a mut Warnings,
}

impl PictParser<'_> {
    fn constraint(&mut self) -> Result<Constraint, Error> {
        let start = self.cursor.offset();
        self.pairs = PairCount::default();
        let output = if self.cursor.take_word("IF") { self.conditional()? } else { self.condition()? };
        if !self.cursor.take(";") {
            let end = self.cursor.since(start).end;
            let is_on_same_line = !self.cursor.source.text[end..self.cursor.offset()].contains('\n');
            return Err(if is_on_same_line {
                self.cursor.expected("`;`, AND or OR")
            } else {
                self.cursor.source.error(end..end, "expected `;` at the end of the constraint")
            });
        }
        Ok(Constraint {
            rule: std::mem::take(&mut self.circuit).finish(output),
            span: self.cursor.since(start),
        })
    }

    fn conditional(&mut self) -> Result<Wire, Error> {
        let condition = self.condition()?;
        if !self.cursor.take_word("THEN") {
            return Err(self.cursor.expected("THEN, AND or OR"));
        }
        let consequence = self.condition()?;
        let then = self.circuit.implies(condition, consequence);
        if !self.cursor.take_word("ELSE") {
            return Ok(then);
        }
        let alternative = self.condition()?;
        let otherwise = self.circuit.any(vec![condition, alternative]);
        Ok(self.circuit.all(vec![then, otherwise]))
    }

    fn condition(&mut self) -> Result<Wire, Error> {
        let mut alternatives = Vec::new();
        loop {
            let mut factors = vec![self.factor()?];
            while self.cursor.take_word("AND") {
                factors.push(self.factor()?);
            }
            alternatives.push(self.circuit.all(factors));
            if !self.cursor.take_word("OR") {
                return Ok(self.circuit.any(alternatives));
            }
        }
    }

    fn factor(&mut self) -> Result<Wire, Error> {
        if self.cursor.take_word("NOT") {
            self.cursor.descend()?;
            let inner = self.factor()?;
            self.cursor.ascend();
            Ok(self.circuit.not(inner))
        } else if self.cursor.take("(") {
            self.cursor.descend()?;
            let inner = self.condition()?;
            self.cursor.ascend();
            self.cursor.expect(")")?;
            Ok(inner)
        } else if self.cursor.take_word("IsNegative") {
            self.is_negative()
        } else if self.cursor.take_word("IsPositive") {
            let negative = self.is_negative()?;
            Ok(self.circuit.not(negative))
        } else {
            self.term()
        }
    }

    /// Parses the argument of `IsNegative`. Without a name, the condition is that any parameter is negative.
    fn is_negative(&mut self) -> Result<Wire, Error> {
        self.cursor.expect("(")?;
        let columns = if self.cursor.rest().starts_with('[') {
            vec![self.parameter()?]
        } else {
            match self.cursor.take_while(|character| !matches!(character, ')' | '\n')).trim() {
                "" => self.model.negatives().map(|(column, _)| column).collect(),
                name => vec![
                    self.model.find(name).map_err(|message| self.cursor.source.error_at(name, message))?,
                ],
            }
        };
        self.cursor.expect(")")?;
        let negative = |column: usize| {
            self.circuit.among(column, self.model.parameters[column].levels_where(|value| value.is_negative))
        };
        let tests = columns.into_iter().map(negative).collect();
        Ok(self.circuit.any(tests))
    }

    fn term(&mut self) -> Result<Wire, Error> {
        let start = self.cursor.offset();
        let column = self.parameter()?;
        if let Some(comparison) = ComparisonOperator::take(&mut self.cursor) {
            if self.cursor.rest().starts_with('[') {
                let other = self.parameter()?;
                self.warn_of_equal_values(column, other, self.cursor.since(start));
                return self
                    .compare(column, comparison, other)
                    .map_err(|message| self.cursor.error_since(start, message));
            }
            let literal = self.literal(column, comparison)?;
            return Ok(self.select(column, |key| comparison.accepts(key.order(&literal))));
        }
        let is_negated = self.cursor.take_word("NOT");
        let test = if self.cursor.take_word("IN") {
            self.set(column)?
        } else if self.cursor.take_word("LIKE") {
            self.pattern(column)?
        } else {
            return Err(self.cursor.expected(if is_negated {
                "IN or LIKE"
            } else {
                "a comparison, IN or LIKE"
            }));
        };
        Ok(if is_negated { self.circuit.not(test) } else { test })
    }

    /// The condition that a column has one of the values that pass `test`.
    fn select(&mut self, column: usize, test: impl Fn(&ValueKey) -> bool) -> Wire {
        self.circuit.among(column, self.keys[column].levels_where(test))
    }

    /// Says what type a parameter has, and why.
    fn describe(&self, column: usize) -> String {
        let parameter = &self.model.parameters[column];
        let is_text =
            |value: &&ParameterValue| !value.is_negative && ExactNumber::parse(value.name()).is_none();
        match parameter.values.iter().find(is_text) {
            Some(value) => format!("`{}` holds text, such as `{}`", parameter.name, value.name()),
            None => format!("`{}` holds numbers", parameter.name),
        }
    }

    /// Names two values of `column` that are both the number `key`.
    fn describe_equal_values(&self, column: usize, key: &ValueKey) -> Option<String> {
        let parameter = &self.model.parameters[column];
        let [first, second] =
            self.keys[column].equal_values(key)?.map(|level| parameter.values[level].name());
        Some(format!("`{first}` and `{second}` of `{}` are the same number", parameter.name))
    }

    /// Warns if a value of one parameter equals two of the other's.
    fn warn_of_equal_values(&mut self, left: usize, right: usize, span: Span) {
        if self.keys[left].of_level.len() * self.keys[right].of_level.len() > MAX_VALUE_PAIRS {
            return;
        }
        for (column, other) in [(left, right), (right, left)] {
            if let Some(equal_values) =
                self.keys[other].of_level.iter().find_map(|key| self.describe_equal_values(column, key))
            {
                self.warnings.add_at(self.cursor.source, span.clone(), || {
                    format!("this matches two values: {equal_values}")
                });
            }
        }
    }

    /// The condition that compares two parameters.
    fn compare(&mut self, left: usize, comparison: ComparisonOperator, right: usize) -> Result<Wire, String> {
        if left == right {
            return Err("a parameter is compared with itself".into());
        }
        let kinds = [self.keys[left].kind, self.keys[right].kind];
        if kinds.contains(&PictType::Numbers) && kinds.contains(&PictType::Text) {
            return Err(format!(
                "these cannot be compared: {}, and {}",
                self.describe(left),
                self.describe(right)
            ));
        }
        self.pairs.add(self.keys[left].of_level.len(), self.keys[right].of_level.len())?;
        let mut cases = Vec::new();
        for (level, key) in self.keys[left].of_level.iter().enumerate() {
            let partners = self.keys[right].levels_where(|other| comparison.accepts(key.order(other)));
            let both = vec![self.circuit.among(left, [level]), self.circuit.among(right, partners)];
            cases.push(self.circuit.all(both));
        }
        Ok(self.circuit.any(cases))
    }

    fn set(&mut self, column: usize) -> Result<Wire, Error> {
        self.cursor.expect("{")?;
        let mut members = vec![self.literal(column, ComparisonOperator::Equal)?];
        while self.cursor.take(",") {
            members.push(self.literal(column, ComparisonOperator::Equal)?);
        }
        self.cursor.expect("}")?;
        Ok(self.select(column, |key| members.iter().any(|member| key.equals(member))))
    }

    fn pattern(&mut self, column: usize) -> Result<Wire, Error> {
        let start = self.cursor.offset();
        let pattern = self.delimited('"', '"', "a pattern in quotes")?;
        if self.keys[column].kind == PictType::Numbers {
            return Err(self
                .cursor
                .error_since(start, format!("LIKE works on text, and {}", self.describe(column))));
        }
        let pattern = WildMatch::new(&self.model.fold(&pattern));
        let matches = |key: &ValueKey| key.text.as_ref().is_some_and(|text| pattern.matches(text));
        if !self.keys[column].of_level.iter().any(matches) {
            let message =
                || format!("no value of `{}` matches this pattern", self.model.parameters[column].name);
            self.warnings.add_at(self.cursor.source, self.cursor.since(start), message);
        }
        Ok(self.select(column, matches))
    }

    fn parameter(&mut self) -> Result<usize, Error> {
        let start = self.cursor.offset();
        let name = self.delimited('[', ']', "a parameter's name in square brackets")?;
        self.model.find(name.trim()).map_err(|message| self.cursor.error_since(start, message))
    }

    /// A number or a string of the type of `column`, for the right side of `comparison`.
    fn literal(&mut self, column: usize, comparison: ComparisonOperator) -> Result<ValueKey, Error> {
        let start = self.cursor.offset();
        let is_quoted = self.cursor.rest().starts_with('"');
        let text = if is_quoted {
            self.delimited('"', '"', "a value")?
        } else {
            self.cursor
                .take_while(|character| is_word_character(character) || "+-.".contains(character))
                .into()
        };
        if text.is_empty() && !is_quoted {
            return Err(self.cursor.expected("a number, or text in straight double quotes"));
        }
        let key = self.literal_key(column, comparison, &text, is_quoted).map_err(|advice| {
            self.cursor.error_since(start, format!("{advice}, as {}", self.describe(column)))
        })?;
        if let Some(equal_values) = self.describe_equal_values(column, &key) {
            self.warnings.add_at(self.cursor.source, self.cursor.since(start), || {
                let advice = if comparison.is_ordering() {
                    "use IN with the values in quotes"
                } else {
                    "put one in quotes to name it alone"
                };
                format!("this matches two values: {equal_values}; {advice}")
            });
        }
        if !comparison.is_ordering() && !self.keys[column].of_level.iter().any(|own| own.equals(&key)) {
            self.warnings.add_at(self.cursor.source, self.cursor.since(start), || {
                no_such_value(self.model, column, &text)
            });
        }
        Ok(key)
    }

    /// The key of a literal, or else how it should have been written.
    fn literal_key(
        &self,
        column: usize,
        comparison: ComparisonOperator,
        text: &str,
        is_quoted: bool,
    ) -> Result<ValueKey, String> {
        let keys = &self.keys[column];
        let as_number = ValueKey { number: ExactNumber::parse(text), text: None };
        let as_text = ValueKey { number: None, text: Some(self.model.fold(text)) };
        let is_number = as_number.number.is_some();
        match (keys.kind, is_quoted) {
            (PictType::Numbers | PictType::NumbersAndNegativeText, false) if is_number => Ok(as_number),
            // Quotes tell `"3.1"` from `"3.10"`, so they are allowed where a parameter has both.
            (PictType::Numbers, true) if !comparison.is_ordering() && keys.has_equal_values => Ok(as_text),
            (PictType::Numbers, _) => Err("expected a number without quotes".into()),
            // Numbers are never put in the order of text, where 10 comes before 9.
            (PictType::NumbersAndNegativeText, true) if comparison.is_ordering() => {
                Ok(ValueKey { number: as_number.number, ..as_text })
            }
            (_, true) => Ok(as_text),
            (_, false) => Err(format!("write `\"{text}\"` in quotes")),
        }
    }

    /// The text between `open` and `close`, where a backslash protects `"`, `]` and itself.
    fn delimited(&mut self, open: char, close: char, what: &str) -> Result<String, Error> {
        let source = self.cursor.source;
        let rest = self.cursor.rest();
        if !rest.starts_with(open) {
            return Err(self.cursor.expected(what));
        }
        let mut text = String::new();
        let mut characters = rest.char_indices().skip(1).take_while(|&(_, character)| character != '\n');
        while let Some((at, character)) = characters.next() {
            match character {
                '\\' => match characters.next() {
                    Some((_, escaped @ ('"' | ']' | '\\'))) => text.push(escaped),
                    _ => return Err(source.error_at(&rest[at..=at], r"write a backslash as `\\`")),
                },
                _ if character == close => {
                    self.cursor.advance(at + 1);
                    return Ok(text);
                }
                _ => text.push(character),
            }
        }
        Err(source.error_at(&rest[..1], format!("this `{open}` is not closed on its line")))
    }
}

/// The warning for a literal that equals no value of the parameter in `column`.
fn no_such_value(model: &Model, column: usize, literal: &str) -> String {
    let parameter = &model.parameters[column];
    let has_alias = |value: &&ParameterValue| value.names.iter().any(|alias| model.same(alias, literal));
    match parameter.values.iter().find(has_alias) {
        Some(value) => {
            format!("this never matches: constraints know a value by its first name, `{}`", value.name())
        }
        None => format!(
            "`{}` has no value `{literal}`{}",
            parameter.name,
            suggestion(literal, parameter.value_names())
        ),
    }
}
