//! Files of rows: a header of parameter names, then values, as delimited text or as a workbook.

mod delimited;
mod header;
mod lexicon;
mod spellings;
mod workbook;

use std::collections::HashMap;

use header::Names;
use lexicon::{Lexicon, Meaning, has_decimal_comma};
pub use workbook::is_workbook;

use crate::limits::{MAX_ROWS, grouped};
use crate::model::BadCell;
use crate::plan::explain::{self, Explainer};
use crate::source::{Span, nearest};
use crate::{Error, GivenRow, Model, OPEN, Source, Warnings};

/// What the rows are for, which decides what becomes of one that does not fit the model.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// PICT's seeds: what does not fit is skipped, with a warning.
    Seed,
    /// Every row must be kept, so what does not fit is an error.
    Extend,
    /// As `Extend`, but the file will be overwritten, so nothing in it may be skipped.
    Replace,
    /// A bad cell or an invalid row is a finding of the check.
    Check,
}

pub struct Record {
    fields: Vec<String>,
    span: Span,
}

impl Record {
    /// For formats without quoting. `line` is a slice of the source.
    pub fn split(source: &Source, line: &str, separator: char) -> Self {
        Self {
            fields: line.split(separator).map(|field| field.trim().into()).collect(),
            span: source.span(line),
        }
    }

    fn is_blank(&self) -> bool {
        self.fields.iter().all(String::is_empty)
    }

    /// Where a field is written, or else the whole record.
    fn locate(&self, source: &Source, index: usize) -> Span {
        let mut found = self.span.start..self.span.start;
        for field in &self.fields[..=index] {
            match source.text[found.end..self.span.end].find(field.as_str()) {
                Some(offset) => found = found.end + offset..found.end + offset + field.len(),
                None => return self.span.clone(),
            }
        }
        found
    }
}

/// Reads rows that are separated by tabs, commas or semicolons.
pub fn read_rows(
    source: &Source,
    model: &Model,
    purpose: Purpose,
    warnings: &mut Warnings,
) -> Result<Vec<GivenRow>, Error> {
    let (records, separator) = delimited::read(source, &Names::new(model))?;
    interpret(source, &records, separator, model, purpose, warnings)
}

/// Reads the rows of an xlsx workbook. `name` is for messages.
pub fn read_workbook(
    name: &str,
    bytes: &[u8],
    model: &Model,
    purpose: Purpose,
    warnings: &mut Warnings,
) -> Result<Vec<GivenRow>, Error> {
    let sheet = workbook::read(name, bytes, &Names::new(model), purpose, warnings)?;
    interpret(&sheet.source, &sheet.records, b'\t', model, purpose, warnings)
}

fn too_many_rows(file: &str) -> Error {
    Error::Input(format!("{file} has more than {} rows, which is the limit", grouped(MAX_ROWS)))
}

/// Turns records, whose fields `separator` has divided, into rows of the model.
pub fn interpret(
    source: &Source,
    records: &[Record],
    separator: u8,
    model: &Model,
    purpose: Purpose,
    warnings: &mut Warnings,
) -> Result<Vec<GivenRow>, Error> {
    if records.iter().all(Record::is_blank) {
        warnings.add(|| format!("{} is empty", source.name));
        return Ok(Vec::new());
    }
    // Spreadsheets separate fields by semicolons where the comma is the decimal mark.
    let mut fields = records.iter().flat_map(|record| &record.fields);
    let may_group_by_points = separator == b';' || fields.any(|field| has_decimal_comma(field));
    let lexicon = |column| Lexicon::new(model, column, may_group_by_points);
    let mut reader = Reader {
        source,
        model,
        purpose,
        warnings,
        errors: Vec::new(),
        error_count: 0,
        lexicons: (0..model.parameters.len()).map(lexicon).collect(),
        meanings: HashMap::new(),
    };
    let (header, columns) = reader.header(records)?;
    reader.stop_at_errors()?;
    // A record without text is a row only if every column can be empty.
    let can_be_blank = columns.iter().flatten().all(|&column| reader.lexicons[column].has_empty_value());
    let line_at = source.line_numbers();
    let checker = explain::checker(model);
    let mut explainer = Explainer::new(model, &checker);
    let mut rows = Vec::new();
    for record in records[header + 1..].iter().filter(|record| can_be_blank || !record.is_blank()) {
        let row = reader.row(record, line_at(record.span.start), &columns)?;
        let fault = if purpose == Purpose::Check { None } else { explainer.fault(&row.levels)? };
        match fault {
            Some(fault) => reader.misfit(|| record.span.clone(), &format!("this row {fault}")),
            None if purpose == Purpose::Seed && row.levels.iter().all(|&level| level == OPEN) => {}
            None => rows.push(row),
        }
    }
    reader.stop_at_errors()?;
    if rows.len() > MAX_ROWS as usize {
        return Err(too_many_rows(&source.name));
    }
    Ok(rows)
}

struct Reader<'a> {
    source: &'a Source,
    model: &'a Model,
    purpose: Purpose,
    warnings: &'a mut Warnings,
    /// The first of the errors, which are shown together so that one edit can mend them all.
    errors: Vec<String>,
    error_count: usize,
    lexicons: Vec<Lexicon<'a>>,
    /// For a column and a text that it has had.
    meanings: HashMap<(usize, &'a str), Meaning>,
}

impl<'a> Reader<'a> {
    /// Notes something that does not fit the model: an error, or for seeds a warning.
    fn misfit(&mut self, span: impl FnOnce() -> Span, message: &str) {
        if self.purpose == Purpose::Seed {
            self.warnings.add(|| self.source.quote([span()], &format!("skipped: {message}")));
            return;
        }
        self.error_count += 1;
        if self.errors.len() < Warnings::MOST_SHOWN {
            self.errors.push(self.source.quote([span()], message));
        }
    }

    fn stop_at_errors(&self) -> Result<(), Error> {
        if self.errors.is_empty() {
            return Ok(());
        }
        let mut message = self.errors.join("\nerror: ");
        if self.error_count > self.errors.len() {
            message
                .push_str(&format!("\n{} more errors are not shown", self.error_count - self.errors.len()));
        }
        Err(Error::Input(message))
    }

    fn would_be_lost(&self, span: Span, message: &str) -> Error {
        self.source.error(span, format!("{message}, and would be lost; write to another file"))
    }

    /// Passes over something that is no part of the table.
    fn skip(&mut self, span: Span, message: impl FnOnce() -> String) -> Result<(), Error> {
        if self.purpose == Purpose::Replace {
            return Err(self.would_be_lost(span, &message()));
        }
        self.warnings.add_at(self.source, span, || format!("skipped: {}", message()));
        Ok(())
    }

    /// The header's place among the records, and the parameter of each of its fields.
    fn header(&mut self, records: &[Record]) -> Result<(usize, Vec<Option<usize>>), Error> {
        let source = self.source;
        let model = self.model;
        let names = Names::new(model);
        let found = names.find_header(records);
        let place = found.place;
        let header = &records[place];
        if found.name_count == 0 {
            let message =
                format!("expected a header that names parameters, such as `{}`", model.parameters[0].name);
            return Err(source.error(header.span.clone(), message));
        }
        for record in records[..place].iter().filter(|record| !record.is_blank()) {
            self.skip(record.span.clone(), || "this comes before the header".into())?;
        }
        let columns: Vec<Option<usize>> = header.fields.iter().map(|field| names.column(field)).collect();
        let absent = model.inputs().filter(|column| !columns.contains(&Some(*column)));
        let absent: Vec<&str> = absent.map(|column| model.parameters[column].name.as_str()).collect();
        for (index, field) in header.fields.iter().enumerate().filter(|(_, field)| !field.is_empty()) {
            let span = || header.locate(source, index);
            if columns[index].is_some() {
                if columns[..index].contains(&columns[index]) {
                    return Err(source.error(span(), format!("there are two columns for `{field}`")));
                }
            } else if let Some(near) = nearest(field, absent.iter().copied()) {
                self.misfit(span, &format!("there is no parameter `{field}`; did you mean `{near}`?"));
            } else {
                self.skip(span(), || format!("the column `{field}` is not a parameter"))?;
            }
        }
        if self.purpose == Purpose::Check && !absent.is_empty() {
            self.warnings.add(|| format!("{} has no column for `{}`", source.name, absent.join("`, `")));
        }
        Ok((place, columns))
    }

    fn row(&mut self, record: &'a Record, line: usize, columns: &[Option<usize>]) -> Result<GivenRow, Error> {
        let source = self.source;
        let width = self.model.parameters.len();
        let mut row =
            GivenRow { levels: vec![OPEN; width], aliases: vec![0; width], line, bad_cells: Vec::new() };
        for index in 0..record.fields.len().max(columns.len()) {
            // A workbook stores no empty cells, and editors trim the tabs at the end of a line.
            let field = record.fields.get(index).map_or("", String::as_str);
            let span = || record.locate(source, index);
            let parameter = columns.get(index).copied().flatten();
            let reason = match parameter {
                Some(column) => match self.meaning(column, field, span) {
                    Meaning::Value(level, alias) => {
                        row.levels[column] = level;
                        row.aliases[column] = alias;
                        continue;
                    }
                    Meaning::Respelt(level) => {
                        row.levels[column] = level;
                        continue;
                    }
                    Meaning::Open => continue,
                    Meaning::Bad(reason) => reason,
                },
                None if field.is_empty() => continue,
                None if index >= columns.len() => {
                    format!("`{field}` is in no column, as the header has only {}", columns.len())
                }
                None if self.purpose == Purpose::Replace => {
                    return Err(self.would_be_lost(span(), "this belongs to no parameter"));
                }
                None => continue,
            };
            if self.purpose == Purpose::Check {
                row.bad_cells.push(BadCell { line, parameter, text: field.into(), reason });
            } else {
                self.misfit(span, &reason);
            }
        }
        Ok(row)
    }

    /// Looks each text up once for its column, and so warns once of each respelt number.
    fn meaning(&mut self, column: usize, field: &'a str, span: impl FnOnce() -> Span) -> Meaning {
        if let Some(meaning) = self.meanings.get(&(column, field)) {
            return meaning.clone();
        }
        let meaning = self.lexicons[column].meaning(field);
        if let Meaning::Respelt(level) = meaning {
            let value = self.model.spell((column, level), 0);
            self.warnings.add(|| self.source.quote([span()], &format!("this is read as `{value}`")));
        }
        self.meanings.insert((column, field), meaning.clone());
        meaning
    }
}
