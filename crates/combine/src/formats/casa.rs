//! The CASA format: a file of level counts, and another of clauses over values numbered straight through.

use super::cursor::TokenCursor;
use crate::logic::Circuit;
use crate::model::Constraint;
use crate::{Error, Model, Source, Warnings};

/// Whether a text is a CASA model, which has nothing but numbers.
pub fn recognises(source: &Source) -> bool {
    let words = source
        .text
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'))
        .flat_map(str::split_whitespace);
    words.clone().next().is_some() && words.flat_map(str::chars).all(|character| character.is_ascii_digit())
}

fn number(cursor: &mut TokenCursor, what: &str) -> Result<usize, Error> {
    let start = cursor.offset();
    match cursor.take_while(|character| character.is_ascii_digit()) {
        "" => Err(cursor.expected(what)),
        digits => digits.parse().map_err(|_| cursor.error_since(start, "this number is too large")),
    }
}

/// Fails unless the text ends here, after `count` of the `things`.
fn end(cursor: &TokenCursor, count: usize, things: &str) -> Result<(), Error> {
    if cursor.rest().is_empty() {
        Ok(())
    } else {
        Err(cursor.expected(&format!("the end after {count} {things}")))
    }
}

pub fn read(source: &Source, constraints: Option<&Source>, warnings: &mut Warnings) -> Result<Model, Error> {
    let mut cursor = TokenCursor::new(source, &source.text, "#");
    let strength = number(&mut cursor, "the strength")?;
    let count = number(&mut cursor, "the number of parameters")?;
    let levels = (0..count)
        .map(|_| number(&mut cursor, "a parameter's number of values"))
        .collect::<Result<Vec<_>, _>>()?;
    end(&cursor, count, "parameters")?;
    let mut model = Model { strength: Some(strength), ..Model::numbered(&levels)? };
    if let Some(source) = constraints {
        if source.text.trim().is_empty() {
            warnings.add(|| format!("{} is empty, so the model has no constraints", source.name));
        }
        model.constraints = clauses(source, &levels)?;
        model.source = source.clone();
    }
    Ok(model)
}

/// Reads the file of constraints. Its values are numbered straight through all parameters, from 0.
fn clauses(source: &Source, levels: &[usize]) -> Result<Vec<Constraint>, Error> {
    let cells: Vec<(usize, usize)> = levels
        .iter()
        .enumerate()
        .flat_map(|(column, &count)| (0..count).map(move |level| (column, level)))
        .collect();
    let mut cursor = TokenCursor::new(source, &source.text, "#");
    let count = if cursor.rest().is_empty() { 0 } else { number(&mut cursor, "the number of clauses")? };
    let mut constraints = Vec::new();
    for _ in 0..count {
        let start = cursor.offset();
        let mut circuit = Circuit::default();
        let mut literals = Vec::new();
        for _ in 0..number(&mut cursor, "the length of a clause")? {
            let at = cursor.offset();
            let is_negated = cursor.take("-");
            if !is_negated && !cursor.take("+") {
                return Err(cursor.expected("`+` or `-`"));
            }
            let value = number(&mut cursor, "a value's number")?;
            let unknown = || {
                cursor.error_since(
                    at,
                    format!("there is no value {value}; the model has {}, numbered from 0", cells.len()),
                )
            };
            let &(column, level) = cells.get(value).ok_or_else(unknown)?;
            let holds = circuit.among(column, [level]);
            literals.push(if is_negated { circuit.not(holds) } else { holds });
        }
        let output = circuit.any(literals);
        constraints.push(Constraint { rule: circuit.finish(output), span: cursor.since(start) });
    }
    end(&cursor, count, "clauses")?;
    Ok(constraints)
}
