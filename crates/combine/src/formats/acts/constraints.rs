//! The constraints of an ACTS model.
//!
//! From the loosest binding: `=>` (to the right), `||`, `&&`, `!`, comparisons, `+ -`, `* / %`.
//! A number is compiled to the list of values that it can take, each with the condition for it.

use std::collections::BTreeMap;

use super::{Type, truth};
use crate::formats::comparison::{Comparison, PairCount};
use crate::formats::cursor::{Cursor, is_word_character};
use crate::logic::{Circuit, Wire};
use crate::model::Constraint;
use crate::source::{Span, suggestion};
use crate::{Error, Model, Source, Warnings};

/// At most one condition holds in a row; none does after a division by zero.
type Cases<T> = Vec<(T, Wire)>;

enum Meaning<'a> {
    Truth(Wire),
    Number(Cases<i64>),
    Enum(usize),
    /// Text in quotes.
    Quoted(&'a str),
    /// A name that is no parameter's. Some tools write an enum's values so.
    Bare(&'a str),
}

struct Term<'a> {
    meaning: Meaning<'a>,
    span: Span,
}

pub fn read(
    source: &Source,
    line: &str,
    model: &Model,
    types: &[Type],
    warnings: &mut Warnings,
) -> Result<Constraint, Error> {
    let is_label = |label: &str| label.trim().chars().all(is_word_character);
    let text = line.split_once(':').filter(|(label, _)| is_label(label)).map_or(line, |(_, text)| text);
    let cursor = Cursor::new(source, text, "-- ");
    let mut parser =
        Parser { cursor, model, types, circuit: Circuit::default(), pairs: PairCount::default(), warnings };
    let term = parser.implication()?;
    parser.cursor.take(";");
    if !parser.cursor.rest().is_empty() {
        return Err(parser.cursor.expected("an operator or the end of the line"));
    }
    let output = parser.truth(term)?;
    Ok(Constraint { rule: parser.circuit.finish(output), span: source.span(line) })
}

struct Parser<'a> {
    cursor: Cursor<'a>,
    model: &'a Model,
    types: &'a [Type],
    circuit: Circuit,
    pairs: PairCount,
    warnings: &'a mut Warnings,
}

type Parsed<'a> = Result<Term<'a>, Error>;

impl<'a> Parser<'a> {
    fn term(&self, start: usize, meaning: Meaning<'a>) -> Parsed<'a> {
        Ok(Term { meaning, span: self.cursor.since(start) })
    }

    fn nested(&mut self, parse: fn(&mut Self) -> Parsed<'a>) -> Parsed<'a> {
        self.cursor.descend()?;
        parse(self).inspect(|_| self.cursor.ascend())
    }

    fn mismatch(&self, term: &Term, wanted: &str) -> Error {
        let message = match term.meaning {
            Meaning::Bare(name) => self.model.find(name).err(),
            _ => None,
        };
        self.cursor.source.error(term.span.clone(), message.unwrap_or_else(|| format!("expected {wanted}")))
    }

    fn truth(&mut self, term: Term) -> Result<Wire, Error> {
        match term.meaning {
            Meaning::Truth(wire) => Ok(wire),
            Meaning::Quoted(text) if truth(text).is_some() => {
                Ok(self.circuit.constant(truth(text) == Some(true)))
            }
            _ => Err(self.mismatch(&term, "something that is true or false")),
        }
    }

    fn number(&self, term: Term) -> Result<Cases<i64>, Error> {
        match term.meaning {
            Meaning::Number(cases) => Ok(cases),
            _ => Err(self.mismatch(&term, "a whole number")),
        }
    }

    fn implication(&mut self) -> Parsed<'a> {
        let left =
            self.chain("||", |parser| parser.chain("&&", Self::negation, Circuit::all), Circuit::any)?;
        if !self.cursor.take("=>") {
            return Ok(left);
        }
        let (start, right) = (left.span.start, self.nested(Self::implication)?);
        let (condition, consequence) = (self.truth(left)?, self.truth(right)?);
        let wire = self.circuit.implies(condition, consequence);
        self.term(start, Meaning::Truth(wire))
    }

    fn chain(
        &mut self,
        symbol: &str,
        operand: fn(&mut Self) -> Parsed<'a>,
        join: fn(&mut Circuit, Vec<Wire>) -> Wire,
    ) -> Parsed<'a> {
        let first = operand(self)?;
        if !self.cursor.rest().starts_with(symbol) {
            return Ok(first);
        }
        let start = first.span.start;
        let mut wires = vec![self.truth(first)?];
        while self.cursor.take(symbol) {
            let next = operand(self)?;
            wires.push(self.truth(next)?);
        }
        let wire = join(&mut self.circuit, wires);
        self.term(start, Meaning::Truth(wire))
    }

    fn negation(&mut self) -> Parsed<'a> {
        let start = self.cursor.offset();
        if !self.cursor.take("!") {
            return self.comparison();
        }
        let inner = self.nested(Self::negation)?;
        let wire = self.truth(inner).map(|inner| self.circuit.not(inner))?;
        self.term(start, Meaning::Truth(wire))
    }

    fn comparison(&mut self) -> Parsed<'a> {
        let left = self.sum()?;
        let is_implication = self.cursor.rest().starts_with("=>");
        let found =
            Comparison::SYMBOLS.into_iter().find(|(symbol, _)| !is_implication && self.cursor.take(symbol));
        let Some((_, comparison)) = found else { return Ok(left) };
        let (start, right) = (left.span.start, self.sum()?);
        let wire = match (&left.meaning, &right.meaning) {
            (&Meaning::Enum(column), _) | (_, &Meaning::Enum(column)) if !comparison.is_ordering() => {
                let (left, right) = (self.texts(left, column)?, self.texts(right, column)?);
                self.compare(&left, comparison, &right)
            }
            (Meaning::Truth(_), _) | (_, Meaning::Truth(_)) if !comparison.is_ordering() => {
                let (left, right) = (self.truth(left)?, self.truth(right)?);
                let [left, right] = [left, right].map(|wire| [(true, wire), (false, self.circuit.not(wire))]);
                self.compare(&left, comparison, &right)
            }
            _ => {
                let (left, right) = (self.number(left)?, self.number(right)?);
                self.compare(&left, comparison, &right)
            }
        };
        self.term(start, Meaning::Truth(wire.map_err(|message| self.cursor.error_since(start, message))?))
    }

    /// One side of a comparison with the enum `other`.
    fn texts(&mut self, term: Term<'a>, other: usize) -> Result<Cases<&'a str>, Error> {
        let (source, parameter) = (self.cursor.source, &self.model.parameters[other]);
        let written = &source.text[term.span.clone()];
        let is_value = |text| parameter.value_names().any(|name| name == text);
        let unknown = |text| {
            format!("`{}` has no value `{text}`{}", parameter.name, suggestion(text, parameter.value_names()))
        };
        let text = match term.meaning {
            Meaning::Enum(column) => return Ok(self.cases(column, |name| name)),
            Meaning::Quoted(text) => text,
            // A bare value may look like a number or a truth value.
            _ if is_value(written) => written,
            // It may as well be a misspelt parameter, so a warning would not do.
            Meaning::Bare(text) => {
                let known = parameter.value_names().chain(self.model.names());
                let message = format!(
                    "`{text}` is neither a parameter nor a value of `{}`{}",
                    parameter.name,
                    suggestion(text, known)
                );
                return Err(source.error(term.span, message));
            }
            _ => return Err(source.error(term.span, unknown(written))),
        };
        if !is_value(text) {
            self.warnings.add_at(source, term.span, || unknown(text));
        }
        Ok(vec![(text, self.circuit.constant(true))])
    }

    fn cases<T>(&mut self, column: usize, read: impl Fn(&'a str) -> T) -> Cases<T> {
        let names = self.model.parameters[column].value_names().enumerate();
        names.map(|(level, name)| (read(name), self.circuit.among(column, [level]))).collect()
    }

    fn compare<T: PartialOrd>(
        &mut self,
        left: &[(T, Wire)],
        comparison: Comparison,
        right: &[(T, Wire)],
    ) -> Result<Wire, String> {
        self.pairs.add(left.len(), right.len())?;
        let mut cases = Vec::new();
        for (value, condition) in right {
            let partners =
                left.iter().filter(|(other, _)| comparison.holds(other, value)).map(|case| case.1).collect();
            let both = vec![*condition, self.circuit.any(partners)];
            cases.push(self.circuit.all(both));
        }
        Ok(self.circuit.any(cases))
    }

    fn sum(&mut self) -> Parsed<'a> {
        self.arithmetic(&["+", "-"], |parser| parser.arithmetic(&["*", "/", "%"], Self::atom))
    }

    fn arithmetic(&mut self, symbols: &[&str], operand: fn(&mut Self) -> Parsed<'a>) -> Parsed<'a> {
        let mut left = operand(self)?;
        while let Some(symbol) = symbols.iter().find(|symbol| self.cursor.take(symbol)) {
            let (start, right) = (left.span.start, operand(self)?);
            left = self.calculate(start, &self.number(left)?, symbol, &self.number(right)?)?;
        }
        Ok(left)
    }

    fn calculate(&mut self, start: usize, left: &Cases<i64>, symbol: &str, right: &Cases<i64>) -> Parsed<'a> {
        self.pairs.add(left.len(), right.len()).map_err(|message| self.cursor.error_since(start, message))?;
        let mut ways: BTreeMap<i64, Vec<Wire>> = BTreeMap::new();
        for (&(a, first), &(b, second)) in
            left.iter().flat_map(|left| right.iter().map(move |right| (left, right)))
        {
            let result = match symbol {
                "+" => a.checked_add(b),
                "-" => a.checked_sub(b),
                "*" => a.checked_mul(b),
                _ if b == 0 => continue,
                "/" => a.checked_div(b),
                _ => a.checked_rem(b),
            };
            let result = result.ok_or_else(|| {
                self.cursor.error_since(start, format!("{a} {symbol} {b} does not fit in 64 bits"))
            })?;
            ways.entry(result).or_default().push(self.circuit.all(vec![first, second]));
        }
        let cases = ways.into_iter().map(|(result, ways)| (result, self.circuit.any(ways))).collect();
        self.term(start, Meaning::Number(cases))
    }

    fn atom(&mut self) -> Parsed<'a> {
        let start = self.cursor.offset();
        if self.cursor.take("(") {
            let inner = self.nested(Self::implication)?;
            self.cursor.expect(")")?;
            return self.term(start, inner.meaning);
        }
        if self.cursor.take("-") {
            let (zero, inner) = (vec![(0, self.circuit.constant(true))], self.nested(Self::atom)?);
            return self.calculate(start, &zero, "-", &self.number(inner)?);
        }
        if let Some(rest) = self.cursor.rest().strip_prefix('"') {
            let (text, _) = rest
                .split_once('"')
                .ok_or_else(|| self.cursor.source.error(start..start + 1, "this `\"` is not closed"))?;
            self.cursor.advance(text.len() + 2);
            return self.term(start, Meaning::Quoted(text));
        }
        let word = self.cursor.take_while(|character| is_word_character(character) || character == '.');
        let meaning = match (self.model.position(word), word.parse(), truth(word)) {
            _ if word.is_empty() => return Err(self.cursor.expected("a parameter or a value")),
            (Some(column), ..) => self.parameter(column),
            (_, Ok(number), _) => Meaning::Number(vec![(number, self.circuit.constant(true))]),
            (.., Some(holds)) => Meaning::Truth(self.circuit.constant(holds)),
            _ => Meaning::Bare(word),
        };
        self.term(start, meaning)
    }

    fn parameter(&mut self, column: usize) -> Meaning<'a> {
        let true_levels =
            self.model.parameters[column].levels_where(|value| truth(value.name()) == Some(true));
        match self.types[column] {
            Type::Enum => Meaning::Enum(column),
            Type::Boolean => Meaning::Truth(self.circuit.among(column, true_levels)),
            Type::Int => Meaning::Number(
                self.cases(column, |name| name.parse().expect("it was checked with its parameter")),
            ),
        }
    }
}
