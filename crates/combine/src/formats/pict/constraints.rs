//! The constraints of a PICT model.
//!
//! ```text
//! constraint = ("IF" condition "THEN" condition ["ELSE" condition] | condition) ";"
//! condition  = factor {"AND" factor} {"OR" factor {"AND" factor}}
//! factor     = "NOT" factor | "(" condition ")" | ("IsNegative" | "IsPositive") "(" [name] ")" | term
//! term       = parameter (comparison (literal | parameter) | ["NOT"] ("IN" set | "LIKE" string))
//! ```

use wildmatch::WildMatch;

use super::number;
use crate::formats::comparison::{Comparison, PairCount};
use crate::formats::cursor::{Cursor, is_word_character};
use crate::logic::{Circuit, Wire};
use crate::model::Constraint;
use crate::source::suggestion;
use crate::{Error, Model, Source, Warnings};

/// A value in the form in which it is compared.
#[derive(PartialEq, PartialOrd)]
enum Key {
    Number(f64),
    Text(String),
}

pub fn read(
    source: &Source,
    text: &str,
    model: &Model,
    warnings: &mut Warnings,
) -> Result<Vec<Constraint>, Error> {
    // A parameter is numeric only if all its values are.
    let keys: Vec<Vec<Key>> = (model.parameters.iter())
        .map(|parameter| {
            let numbers: Option<Vec<Key>> =
                parameter.value_names().map(|name| number(name).map(Key::Number)).collect();
            numbers
                .unwrap_or_else(|| parameter.value_names().map(|name| Key::Text(model.fold(name))).collect())
        })
        .collect();
    let cursor = Cursor::new(source, text, "#");
    let mut parser =
        Parser { cursor, model, keys, circuit: Circuit::default(), pairs: PairCount::default(), warnings };
    let mut constraints = Vec::new();
    while !parser.cursor.rest().is_empty() {
        constraints.push(parser.constraint()?);
    }
    Ok(constraints)
}

struct Parser<'a> {
    cursor: Cursor<'a>,
    model: &'a Model,
    keys: Vec<Vec<Key>>,
    circuit: Circuit,
    pairs: PairCount,
    warnings: &'a mut Warnings,
}

impl Parser<'_> {
    fn constraint(&mut self) -> Result<Constraint, Error> {
        let start = self.cursor.offset();
        self.pairs = PairCount::default();
        let output = if self.cursor.take_word("IF") { self.conditional()? } else { self.condition()? };
        if !self.cursor.take(";") {
            let end = self.cursor.since(start).end;
            let is_on_same_line = !self.cursor.source.text[end..self.cursor.offset()].contains('\n');
            return Err(match is_on_same_line {
                true => self.cursor.expected("`;`, AND or OR"),
                false => self.cursor.source.error(end..end, "expected `;` at the end of the constraint"),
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
            self.cursor.expect(")").map(|()| inner)
        } else if self.cursor.take_word("IsNegative") {
            self.is_negative()
        } else if self.cursor.take_word("IsPositive") {
            self.is_negative().map(|negative| self.circuit.not(negative))
        } else {
            self.term()
        }
    }

    /// Without a name, whether any parameter is negative.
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
        if let Some((_, comparison)) =
            Comparison::SYMBOLS.into_iter().find(|(symbol, _)| self.cursor.take(symbol))
        {
            if self.cursor.rest().starts_with('[') {
                let other = self.parameter()?;
                return self
                    .compare(column, comparison, other)
                    .map_err(|message| self.cursor.error_since(start, message));
            }
            let literal = self.literal(column, !comparison.is_ordering())?;
            return Ok(self.select(column, |key| comparison.holds(key, &literal)));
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

    fn select(&mut self, column: usize, test: impl Fn(&Key) -> bool) -> Wire {
        let keys = &self.keys[column];
        self.circuit.among(column, (0..keys.len()).filter(|&level| test(&keys[level])))
    }

    fn is_numeric(&self, column: usize) -> bool {
        matches!(self.keys[column][0], Key::Number(_))
    }

    /// Says what type a parameter has, and why.
    fn describe(&self, column: usize) -> String {
        let parameter = &self.model.parameters[column];
        match parameter.value_names().find(|name| number(name).is_none()) {
            Some(text) => format!("`{}` holds text, such as `{text}`", parameter.name),
            None => format!("`{}` holds numbers", parameter.name),
        }
    }

    fn compare(&mut self, left: usize, comparison: Comparison, right: usize) -> Result<Wire, String> {
        if left == right {
            return Err("a parameter is compared with itself".into());
        }
        if self.is_numeric(left) != self.is_numeric(right) {
            return Err(format!(
                "these cannot be compared: {}, and {}",
                self.describe(left),
                self.describe(right)
            ));
        }
        self.pairs.add(self.keys[left].len(), self.keys[right].len())?;
        let mut cases = Vec::new();
        for (level, key) in self.keys[left].iter().enumerate() {
            let partners =
                (0..self.keys[right].len()).filter(|&other| comparison.holds(key, &self.keys[right][other]));
            let both = vec![self.circuit.among(left, [level]), self.circuit.among(right, partners)];
            cases.push(self.circuit.all(both));
        }
        Ok(self.circuit.any(cases))
    }

    fn set(&mut self, column: usize) -> Result<Wire, Error> {
        self.cursor.expect("{")?;
        let mut members = vec![self.literal(column, true)?];
        while self.cursor.take(",") {
            members.push(self.literal(column, true)?);
        }
        self.cursor.expect("}")?;
        Ok(self.select(column, |key| members.contains(key)))
    }

    fn pattern(&mut self, column: usize) -> Result<Wire, Error> {
        let start = self.cursor.offset();
        let pattern = self.delimited('"', '"', "a pattern in quotes")?;
        if self.is_numeric(column) {
            return Err(self
                .cursor
                .error_since(start, format!("LIKE works on text, and {}", self.describe(column))));
        }
        let pattern = WildMatch::new(&self.model.fold(&pattern));
        let matches = |key: &Key| matches!(key, Key::Text(text) if pattern.matches(text));
        if !self.keys[column].iter().any(matches) {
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

    /// A number or a string of the type of `column`; `must_occur` asks for a warning if it is no value.
    fn literal(&mut self, column: usize, must_occur: bool) -> Result<Key, Error> {
        let start = self.cursor.offset();
        let is_quoted = self.cursor.rest().starts_with('"');
        let text = match is_quoted {
            true => self.delimited('"', '"', "a value")?,
            false => self
                .cursor
                .take_while(|character| is_word_character(character) || "+-.".contains(character))
                .into(),
        };
        if text.is_empty() && !is_quoted {
            return Err(self.cursor.expected("a number, or text in straight double quotes"));
        }
        let key = match (self.is_numeric(column), is_quoted, number(&text)) {
            (true, false, Some(number)) => Key::Number(number),
            (false, true, _) => Key::Text(self.model.fold(&text)),
            (true, ..) => {
                return Err(self.cursor.error_since(
                    start,
                    format!("expected a number without quotes, as {}", self.describe(column)),
                ));
            }
            (false, ..) => {
                return Err(self.cursor.error_since(
                    start,
                    format!("write `\"{text}\"` in quotes, as {}", self.describe(column)),
                ));
            }
        };
        if must_occur && !self.keys[column].contains(&key) {
            let parameter = &self.model.parameters[column];
            self.warnings.add_at(self.cursor.source, self.cursor.since(start), || {
                match parameter
                    .values
                    .iter()
                    .find(|value| value.names.iter().any(|alias| self.model.same(alias, &text)))
                {
                    Some(value) => format!(
                        "this never matches: constraints know a value by its first name, `{}`",
                        value.name()
                    ),
                    None => format!(
                        "`{}` has no value `{text}`{}",
                        parameter.name,
                        suggestion(&text, parameter.value_names())
                    ),
                }
            });
        }
        Ok(key)
    }

    /// The text between `open` and `close`, where a backslash protects `"`, `]` and itself.
    fn delimited(&mut self, open: char, close: char, what: &str) -> Result<String, Error> {
        let (source, rest) = (self.cursor.source, self.cursor.rest());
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
