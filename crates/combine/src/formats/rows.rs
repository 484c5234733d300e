//! Files of rows: a header of parameter names, then values, separated by tabs, commas or semicolons.

use std::collections::HashMap;

use crate::limits::{MAX_ROWS, grouped};
use crate::model::Parameter;
use crate::plan::explain::Explainer;
use crate::source::{Span, nearest, suggestion};
use crate::{Error, GivenRow, Level, Model, OPEN, Source, Warnings};

/// What the rows are for, which decides what becomes of one that does not fit the model.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// PICT's seeds: what does not fit is skipped, with a warning.
    Seed,
    /// Every row must be kept, so what does not fit is an error.
    Extend,
    /// As `Extend`, but the file will be overwritten, so nothing in it may be skipped.
    Replace,
    /// An invalid row is a finding of the check.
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

pub fn read_rows(
    source: &Source,
    model: &Model,
    purpose: Purpose,
    warnings: &mut Warnings,
) -> Result<Vec<GivenRow>, Error> {
    let start = source.text.trim_start();
    if start.starts_with("| ")
        || serde_json::from_str::<serde::de::IgnoredAny>(start).is_ok_and(|_| start.starts_with(['{', '[']))
    {
        return Err(Error::Input(format!(
            "{} is Markdown or JSON; rows are read from TSV or CSV",
            source.name
        )));
    }
    // The header's names tell which separator is right, so nothing is guessed from the values.
    let named = |separator: u8| {
        records(source, separator).take(HEADER_SEARCH).map(|record| names_in(&record, model)).max()
    };
    let separator =
        [b';', b',', b'\t'].into_iter().max_by_key(|&separator| named(separator)).unwrap_or(b'\t');
    let records: Vec<Record> = records(source, separator).take(2 * MAX_ROWS as usize).collect();
    if records.len() > MAX_ROWS as usize + 1 {
        return Err(Error::Input(format!(
            "{} has more than {} rows, which is the limit",
            source.name,
            grouped(MAX_ROWS)
        )));
    }
    interpret(source, records, model, purpose, warnings)
}

/// The number of records that may come before the header, such as a title, and the header itself.
const HEADER_SEARCH: usize = 10;

/// The records that are not empty lines.
fn records(source: &Source, separator: u8) -> Box<dyn Iterator<Item = Record> + '_> {
    // PICT's tables have no quoting, and a value may begin with a quote.
    if separator == b'\t' {
        let lines = source.text.lines().filter(|line| !line.is_empty());
        return Box::new(lines.map(|line| Record::split(source, line, '\t')));
    }
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true).trim(csv::Trim::All);
    let mut reader = builder.from_reader(source.text.as_bytes());
    Box::new(std::iter::from_fn(move || {
        let (start, mut record) = (reader.position().byte() as usize, csv::StringRecord::new());
        // Reading text from memory, in records of any length, cannot fail.
        reader.read_record(&mut record).ok().filter(|&found| found)?;
        let span = source.span(source.text.get(start..reader.position().byte() as usize)?.trim_matches('\n'));
        Some(Record { fields: record.iter().map(String::from).collect(), span })
    }))
}

fn names_in(record: &Record, model: &Model) -> usize {
    record.fields.iter().filter(|field| !field.is_empty() && column_named(model, field).is_some()).count()
}

/// `text` without the quotes that a spreadsheet puts around some fields.
fn unquoted(text: &str) -> Option<String> {
    Some(text.strip_prefix('"')?.strip_suffix('"')?.replace("\"\"", "\""))
}

/// The form in which texts that differ only in blanks, or in ignored case, are equal.
fn loose(model: &Model, text: &str) -> String {
    model.fold(&text.split_whitespace().collect::<Vec<_>>().join(" "))
}

fn column_named(model: &Model, field: &str) -> Option<usize> {
    model.position(field).or_else(|| {
        let wanted = loose(model, &unquoted(field).unwrap_or_else(|| field.into()));
        model.names().position(|name| loose(model, name) == wanted)
    })
}

/// Finds a parameter's value, and which of its names it is, from the text of a cell.
struct Lexicon {
    exact: HashMap<String, (Level, usize)>,
    /// None where the loose form fits several values.
    loose: HashMap<String, Option<(Level, usize)>>,
}

impl Lexicon {
    fn new(model: &Model, column: usize) -> Self {
        let mut lexicon = Self { exact: HashMap::new(), loose: HashMap::new() };
        let values = &model.parameters[column].values;
        let mut spellings = Vec::new();
        for (level, value) in values.iter().enumerate() {
            for (alias, name) in value.names.iter().enumerate() {
                let found = (level as Level, alias);
                spellings.push((false, alias, model.spell((column, found.0), alias), found));
                spellings.push((true, alias, name.clone(), found));
            }
        }
        // Where values share a name, printed forms win over unmarked ones, and first names over aliases.
        spellings.sort();
        for (_, _, text, found) in spellings {
            if !lexicon.exact.contains_key(&text) {
                let known = lexicon.loose.entry(loose(model, &text).to_lowercase()).or_insert(Some(found));
                *known = known.filter(|known| known.0 == found.0);
                lexicon.exact.insert(text, found);
            }
        }
        lexicon
    }

    /// Spreadsheets change the case of `true`, so case is let go here even where it matters elsewhere.
    fn find(&self, model: &Model, field: &str) -> Option<(Level, usize)> {
        let find = |text: &str| {
            self.exact.get(text).copied().or_else(|| *self.loose.get(&loose(model, text).to_lowercase())?)
        };
        find(field).or_else(|| find(&unquoted(field)?))
    }
}

/// The only value that is the same number as `field`. Spreadsheets turn `2.0` into `2`, and `007` into `7`.
fn same_number(parameter: &Parameter, field: &str) -> Option<usize> {
    let number: f64 = field.parse().ok()?;
    let mut equal = parameter.levels_where(|value| value.name().parse() == Ok(number));
    equal.next().filter(|_| equal.next().is_none())
}

fn is_open(parameter: &Parameter, field: &str) -> bool {
    matches!(field, "" | "*" | "\"\"") || (parameter.is_result && field == "?")
}

pub fn interpret(
    source: &Source,
    records: Vec<Record>,
    model: &Model,
    purpose: Purpose,
    warnings: &mut Warnings,
) -> Result<Vec<GivenRow>, Error> {
    if records.iter().all(Record::is_blank) {
        warnings.add(|| format!("{} is empty", source.name));
        return Ok(Vec::new());
    }
    let mut reader = Reader { source, model, purpose, warnings };
    let (header, columns) = reader.header(&records)?;
    let lexicons: Vec<Lexicon> =
        (0..model.parameters.len()).map(|column| Lexicon::new(model, column)).collect();
    // A record without text is a row only if every column can be empty.
    let can_be_blank = columns.iter().flatten().all(|&column| lexicons[column].exact.contains_key(""));
    let line_at = source.line_numbers();
    let mut explainer = Explainer::new(model);
    let mut rows = Vec::new();
    for record in records[header + 1..].iter().filter(|record| can_be_blank || !record.is_blank()) {
        let row = reader.row(record, line_at(record.span.start), &columns, &lexicons)?;
        match explainer.fault(&row.levels).filter(|_| purpose != Purpose::Check) {
            Some(fault) => reader.misfit(record.span.clone(), || format!("this row {fault}"))?,
            None if purpose == Purpose::Seed && row.levels.iter().all(|&level| level == OPEN) => {}
            None => rows.push(row),
        }
    }
    Ok(rows)
}

struct Reader<'a> {
    source: &'a Source,
    model: &'a Model,
    purpose: Purpose,
    warnings: &'a mut Warnings,
}

impl Reader<'_> {
    fn misfit(&mut self, span: Span, message: impl FnOnce() -> String) -> Result<(), Error> {
        if self.purpose != Purpose::Seed {
            return Err(self.source.error(span, message()));
        }
        self.skip(span, message)
    }

    /// Passes over something that is no part of the table.
    fn skip(&mut self, span: Span, message: impl FnOnce() -> String) -> Result<(), Error> {
        if self.purpose == Purpose::Replace {
            return Err(self
                .source
                .error(span, format!("{}, and would be lost; write to another file", message())));
        }
        self.warnings.add_at(self.source, span, || format!("skipped: {}", message()));
        Ok(())
    }

    /// The header's place among the records, and the parameter of each of its fields.
    fn header(&mut self, records: &[Record]) -> Result<(usize, Vec<Option<usize>>), Error> {
        let (source, model) = (self.source, self.model);
        let counts: Vec<usize> =
            records.iter().take(HEADER_SEARCH).map(|record| names_in(record, model)).collect();
        let place = counts.iter().position(|count| Some(count) == counts.iter().max()).unwrap_or(0);
        let header = &records[place];
        if counts[place] == 0 {
            let message =
                format!("expected a header that names parameters, such as `{}`", model.parameters[0].name);
            return Err(source.error(header.span.clone(), message));
        }
        for record in records[..place].iter().filter(|record| !record.is_blank()) {
            self.skip(record.span.clone(), || "this comes before the header".into())?;
        }
        let columns: Vec<Option<usize>> =
            header.fields.iter().map(|field| column_named(model, field)).collect();
        let absent = model.inputs().filter(|column| !columns.contains(&Some(*column)));
        let absent: Vec<&str> = absent.map(|column| model.parameters[column].name.as_str()).collect();
        for (index, field) in header.fields.iter().enumerate().filter(|(_, field)| !field.is_empty()) {
            let span = || header.locate(source, index);
            if columns[index].is_some() {
                if columns[..index].contains(&columns[index]) {
                    return Err(source.error(span(), format!("there are two columns for `{field}`")));
                }
            } else if let Some(near) = nearest(field, absent.iter().copied()) {
                self.misfit(span(), || format!("there is no parameter `{field}`; did you mean `{near}`?"))?;
            } else {
                self.skip(span(), || format!("the column `{field}` is not a parameter"))?;
            }
        }
        if self.purpose == Purpose::Check && !absent.is_empty() {
            self.warnings.add(|| format!("{} has no column for `{}`", source.name, absent.join("`, `")));
        }
        Ok((place, columns))
    }

    fn row(
        &mut self,
        record: &Record,
        line: usize,
        columns: &[Option<usize>],
        lexicons: &[Lexicon],
    ) -> Result<GivenRow, Error> {
        let width = self.model.parameters.len();
        let mut row = GivenRow { levels: vec![OPEN; width], aliases: vec![0; width], line };
        for (index, field) in record.fields.iter().enumerate() {
            let column = match columns.get(index) {
                Some(&Some(column)) => column,
                None if !field.is_empty() => {
                    let message = || format!("the header has only {} columns", columns.len());
                    self.misfit(record.locate(self.source, index), message)?;
                    break;
                }
                Some(None) if self.purpose == Purpose::Replace && !field.is_empty() => {
                    self.skip(record.locate(self.source, index), || "this belongs to no parameter".into())?;
                    continue;
                }
                _ => continue,
            };
            let parameter = &self.model.parameters[column];
            let span = || record.locate(self.source, index);
            if let Some(found) = lexicons[column].find(self.model, field) {
                (row.levels[column], row.aliases[column]) = found;
            } else if let Some(level) = same_number(parameter, field) {
                row.levels[column] = level as Level;
                self.warnings.add(|| {
                    self.source
                        .quote([span()], &format!("this is read as `{}`", parameter.values[level].name()))
                });
            } else if !is_open(parameter, field) {
                self.misfit(span(), || {
                    format!(
                        "`{}` has no value `{field}`{}",
                        parameter.name,
                        suggestion(field, parameter.value_names())
                    )
                })?;
            }
        }
        Ok(row)
    }
}
