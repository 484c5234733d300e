//! Splits text into records at tabs, commas or semicolons.

use super::header::ParameterNames;
use super::{TextRecord, too_many_rows};
use crate::limits::MAX_ROWS;
use crate::{Error, Source};

/// The records of `source`, and the character between their fields.
pub fn read(source: &Source, names: &ParameterNames) -> Result<(Vec<TextRecord>, u8), Error> {
    let start = source.text.trim_start();
    let is_json =
        start.starts_with(['{', '[']) && serde_json::from_str::<serde::de::IgnoredAny>(start).is_ok();
    if is_json || start.starts_with("| ") {
        return Err(Error::Input(format!(
            "{} is Markdown or JSON; rows are read from TSV or CSV, or from an xlsx workbook",
            source.name
        )));
    }
    // The header's names tell which separator is right, so nothing is guessed from the values.
    let named = |&separator: &u8| names.find_header(records(source, separator)).name_count;
    let separator = [b';', b',', b'\t'].into_iter().max_by_key(named).unwrap_or(b'\t');
    let most = 2 * MAX_ROWS as usize;
    let mut records: Vec<TextRecord> = records(source, separator).take(most + 1).collect();
    if records.len() > most {
        return Err(too_many_rows(&source.name));
    }
    // A table that was copied from a README may still have its code fence.
    let is_fence = |record: &TextRecord| source.text[record.span.clone()].starts_with("```");
    if records.len() > 2 && is_fence(&records[0]) && is_fence(&records[records.len() - 1]) {
        records.pop();
        records.remove(0);
    }
    // A quote that is left open would take the rows after it into one cell.
    for record in &records {
        let text = &source.text[record.span.clone()];
        if text.contains('\n') && text.matches('"').count() % 2 == 1 {
            let first_line = text.lines().next().unwrap_or(text);
            return Err(source.error_at(first_line, "a quote in this row is not closed"));
        }
    }
    Ok((records, separator))
}

/// The records that are not empty lines.
fn records(source: &Source, separator: u8) -> Box<dyn Iterator<Item = TextRecord> + '_> {
    // PICT's tables have no quoting, and a value may begin with a quote.
    if separator == b'\t' {
        let lines = source.text.lines().filter(|line| !line.is_empty());
        return Box::new(lines.map(|line| TextRecord::split(source, line, '\t')));
    }
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true).trim(csv::Trim::All);
    let mut reader = builder.from_reader(source.text.as_bytes());
    Box::new(std::iter::from_fn(move || {
        let start = reader.position().byte() as usize;
        let mut record = csv::StringRecord::new();
        // Reading text from memory, in records of any length, cannot fail.
        if !reader.read_record(&mut record).ok()? {
            return None;
        }
        let span = source.span(source.text.get(start..reader.position().byte() as usize)?.trim_matches('\n'));
        Some(TextRecord { fields: record.iter().map(String::from).collect(), span })
    }))
}
