//! The constraints of an ACTS model.
//!
//! From the loosest binding: `=>` (to the right), `||`, `&&`, `!`, comparisons, `+ -`, `* / %`.
//! A number is compiled to the list of values that it can take, each with the condition for it.

use std::collections::BTreeMap;

use super::{ActsType, truth};
use crate::formats::comparison::{ComparisonOperator, PairCount};
use crate::formats::cursor::{TokenCursor, is_word_character};
use crate::logic::{Circuit, Wire};
use crate::model::Constraint;
use crate::source::Span;
use crate::suggestions::suggestion;
use crate::{Error, Model, Source, Warnings};

/// The values that a term can take, each with the condition under which it does. At most one condition holds
/// in a row, and none does after a division by zero.
type Cases<T> = Vec<(T, Wire)>;

/// What a term of a constraint stands for.
enum Operand<'a> {
    Truth(Wire),
    ExactNumber(Cases<i64>),
    /// The enum parameter in this column.
    Enum(usize),
    /// Text in quotes.
    Quoted(&'a str),
    /// A name that is no parameter's. Some tools write an enum's values so.
    Bare(&'a str),
}

struct ActsTerm<'a> {
    meaning: Operand<'a>,
    span: Span,
}

/// Reads the constraint in one line. `types` has the type of each of the model's parameters.
pub fn read(
    source: &Source,
    line: &str,
    model: &Model,
    types: &[ActsType],
    warnings: &mut Warnings,
) -> Result<Constraint, Error> {
    let is_label = |label: &str| label.trim().chars().all(is_word_character);
    let text = line.split_once(':').filter(|(label, _)| is_label(label)).map_or(line, |(_, text)| text);
    let cursor = TokenCursor::new(source, text, "-- ");
    let mut parser = ActsParser {
        cursor,
        model,
        types,
        circuit: Circuit::default(),
        pairs: PairCount::default(),
        warnings,
    };
    let term = parser.implication()?;
    parser.cursor.take(";");
    if !parser.cursor.rest().is_empty() {
        return Err(parser.cursor.expected("an operator or the end of the line"));
    }
    let output = parser.truth(term)?;
    Ok(Constraint { rule: parser.circuit.finish(output), span: source.span(line) })
}

struct ActsParser<'a> {
    cursor: TokenCursor<'a>,
    model: &'a Model,
    types: &'a [ActsType],
    circuit: Circuit,
    pairs: PairCount,
    warnings: &'a mut Warnings,
}

type Parsed<'a> = Result<ActsTerm<'a>, Error>;

impl<'a> ActsParser<'a> {
    fn term(&self, start: usize, meaning: Operand<'a>) -> Parsed<'a> {
        Ok(ActsTerm { meaning, span: self.cursor.since(start) })
    }

    /// Parses something one level of nesting deeper.
    fn nested(&mut self, parse: fn(&mut Self) -> Parsed<'a>) -> Parsed<'a> {
        self.cursor.descend()?;
        let term = parse(self)?;
        self.cursor.ascend();
        Ok(term)
    }

    /// The error for a term that is not of the `wanted` type.
    fn mismatch(&self, term: &ActsTerm, wanted: &str) -> Error {
        let message = match term.meaning {
            Operand::Bare(name) => self.model.find(name).err(),
            _ => None,
        };
        self.cursor.source.error(term.span.clone(), message.unwrap_or_else(|| format!("expected {wanted}")))
    }

    fn truth(&mut self, term: ActsTerm) -> Result<Wire, Error> {
        match term.meaning {
            Operand::Truth(wire) => Ok(wire),
            Operand::Quoted(text) if truth(text).is_some() => {
                Ok(self.circuit.constant(truth(text) == Some(true)))
            }
            _ => Err(self.mismatch(&term, "something that is true or false")),
        }
    }

    fn number(&self, term: ActsTerm) -> Result<Cases<i64>, Error> {
        match term.meaning {
            Operand::ExactNumber(cases) => Ok(cases),
            _ => Err(self.mismatch(&term, "a whole number")),
        }
    }

    fn implication(&mut self) -> Parsed<'a> {
        let left =
            self.chain("||", |parser| parser.chain("&&", Self::negation, Circuit::all), Circuit::any)?;
        if !self.cursor.take("=>") {
            return Ok(left);
        }
        let start = left.span.start;
        let right = self.nested(Self::implication)?;
        let condition = self.truth(left)?;
        let consequence = self.truth(right)?;
        let wire = self.circuit.implies(condition, consequence);
        self.term(start, Operand::Truth(wire))
    }

    /// Parses operands with `symbol` between them, and joins them into one condition.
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
        self.term(start, Operand::Truth(wire))
    }

    fn negation(&mut self) -> Parsed<'a> {
        let start = self.cursor.offset();
        if !self.cursor.take("!") {
            return self.comparison();
        }
        let inner = self.nested(Self::negation)?;
        let inner = self.truth(inner)?;
        let wire = self.circuit.not(inner);
        self.term(start, Operand::Truth(wire))
    }

    fn comparison(&mut self) -> Parsed<'a> {
        let left = self.sum()?;
        // `=>` starts like a comparison.
        if self.cursor.rest().starts_with("=>") {
            return Ok(left);
        }
        let Some(comparison) = ComparisonOperator::take(&mut self.cursor) else { return Ok(left) };
        let start = left.span.start;
        let right = self.sum()?;
        let wire = match (&left.meaning, &right.meaning) {
            (&Operand::Enum(column), _) | (_, &Operand::Enum(column)) if !comparison.is_ordering() => {
                let left = self.texts(left, column)?;
                let right = self.texts(right, column)?;
                self.compare(&left, comparison, &right)
            }
            (Operand::Truth(_), _) | (_, Operand::Truth(_)) if !comparison.is_ordering() => {
                let left = self.truth(left)?;
                let right = self.truth(right)?;
                let [left, right] = [left, right].map(|wire| [(true, wire), (false, self.circuit.not(wire))]);
                self.compare(&left, comparison, &right)
            }
            _ => {
                let left = self.number(left)?;
                let right = self.number(right)?;
                self.compare(&left, comparison, &right)
            }
        };
        self.term(start, Operand::Truth(wire.map_err(|message| self.cursor.error_since(start, message))?))
    }

    /// One side of a comparison with the enum `other`.
    fn texts(&mut self, term: ActsTerm<'a>, other: usize) -> Result<Cases<&'a str>, Error> {
        let source = self.cursor.source;
        let parameter = &self.model.parameters[other];
        let written = &source.text[term.span.clone()];
        let is_value = |text| parameter.value_names().any(|name| name == text);
        let unknown = |text| {
            format!("`{}` has no value `{text}`{}", parameter.name, suggestion(text, parameter.value_names()))
        };
        let text = match term.meaning {
            Operand::Enum(column) => return Ok(self.cases(column, |name| name)),
            Operand::Quoted(text) => text,
            // A bare value may look like a number or a truth value.
            _ if is_value(written) => written,
            // It may as well be a misspelt parameter, so a warning would not do.
            Operand::Bare(text) => {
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
        comparison: ComparisonOperator,
        right: &[(T, Wire)],
    ) -> Result<Wire, String> {
        self.pairs.add(left.len(), right.len())?;
        let mut cases = Vec::new();
        for (value, condition) in right {
            let partners = left
                .iter()
                .filter(|(other, _)| comparison.holds(other, value))
                .map(|&(_, wire)| wire)
                .collect();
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
        while let Some(symbol) = self.cursor.take_one_of(symbols) {
            let start = left.span.start;
            let right = operand(self)?;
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
        self.term(start, Operand::ExactNumber(cases))
    }

    fn atom(&mut self) -> Parsed<'a> {
        let start = self.cursor.offset();
        if self.cursor.take("(") {
            let inner = self.nested(Self::implication)?;
            self.cursor.expect(")")?;
            return self.term(start, inner.meaning);
        }
        if self.cursor.take("-") {
            let zero = vec![(0, self.circuit.constant(true))];
            let inner = self.nested(Self::atom)?;
            return self.calculate(start, &zero, "-", &self.number(inner)?);
        }
        if let Some(rest) = self.cursor.rest().strip_prefix('"') {
            let (text, _) = rest
                .split_once('"')
                .ok_or_else(|| self.cursor.source.error(start..start + 1, "this `\"` is not closed"))?;
            self.cursor.advance(text.len() + 2);
            return self.term(start, Operand::Quoted(text));
        }
        let word = self.cursor.take_while(|character| is_word_character(character) || character == '.');
        let meaning = match (self.model.position(word), word.parse(), truth(word)) {
            _ if word.is_empty() => return Err(self.cursor.expected("a parameter or a value")),
            (Some(column), ..) => self.parameter(column),
            (_, Ok(number), _) => Operand::ExactNumber(vec![(number, self.circuit.constant(true))]),
            (.., Some(holds)) => Operand::Truth(self.circuit.constant(holds)),
            _ => Operand::Bare(word),
        };
        self.term(start, meaning)
    }

    fn parameter(&mut self, column: usize) -> Operand<'a> {
        let true_levels =
            self.model.parameters[column].levels_where(|value| truth(value.name()) == Some(true));
        match self.types[column] {
            ActsType::Enum => Operand::Enum(column),
            ActsType::Boolean => Operand::Truth(self.circuit.among(column, true_levels)),
            ActsType::Int => Operand::ExactNumber(
                self.cases(column, |name| name.parse().expect("it was checked with its parameter")),
            ),
        }
    }
}
