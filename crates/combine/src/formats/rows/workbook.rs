//! Reads the records of an xlsx workbook.

use std::io::Cursor;

use calamine::{Data, DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx, XlsxError};

use super::header::ParameterNames;
use super::{Purpose, TextRecord, too_many_rows};
use crate::limits::{MAX_FILE_BYTES, MAX_ROWS};
use crate::{Error, Source, Warnings};

/// The number of rows that a sheet can have.
const LAST_ROW: u32 = 1 << 20;

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

/// A sheet's records, and a text for messages to quote, in which each line is the row of that number.
pub struct Sheet {
    pub source: Source,
    pub records: Vec<TextRecord>,
}

/// Whether `bytes` are a zip archive, as a workbook is.
pub fn is_workbook(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04")
}

/// A sheet that may be the one with the rows.
struct SheetChoice {
    title: String,
    sheet: Sheet,
    /// How many parameters its header names.
    name_count: usize,
}

/// The first sheet whose header names the most parameters. Visible sheets come before hidden ones.
pub fn read(
    file: &str,
    bytes: &[u8],
    names: &ParameterNames,
    purpose: Purpose,
    warnings: &mut Warnings,
) -> Result<Sheet, Error> {
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(|error| unreadable(file, &error))?;
    let mut listed = workbook.sheets_metadata().to_vec();
    listed.sort_by_key(|sheet| sheet.visible != SheetVisible::Visible);
    let mut best: Option<SheetChoice> = None;
    let mut filled = Vec::new();
    for entry in listed {
        if entry.typ != SheetType::WorkSheet {
            filled.push(entry.name);
            continue;
        }
        let sheet = read_sheet(file, &mut workbook, &entry.name)?;
        if sheet.records.iter().all(TextRecord::is_blank) {
            continue;
        }
        filled.push(entry.name.clone());
        let name_count = names.find_header(&sheet.records).name_count;
        if best.as_ref().is_none_or(|best| name_count > best.name_count) {
            best = Some(SheetChoice { title: entry.name, sheet, name_count });
        }
    }
    let Some(SheetChoice { title, sheet, .. }) = best else {
        return Ok(Sheet { source: Source { name: file.into(), text: String::new() }, records: Vec::new() });
    };
    for other in filled.iter().filter(|&other| *other != title) {
        let fact = format!("the rows of {file} are read from the sheet `{title}`");
        if purpose == Purpose::Replace {
            return Err(Error::Input(format!("{fact}, and `{other}` would be lost; write to another file")));
        }
        warnings.add(|| format!("{fact}; `{other}` is skipped"));
    }
    if purpose == Purpose::Replace
        && has_formula(&mut workbook, &title).map_err(|error| unreadable(file, &error))?
    {
        return Err(Error::Input(format!("{file} has formulas, which would be lost; write to another file")));
    }
    Ok(sheet)
}

fn unreadable(file: &str, error: &XlsxError) -> Error {
    Error::Input(format!("{file} cannot be read as a workbook ({error}); save it as xlsx or CSV"))
}

fn has_formula(workbook: &mut Workbook, title: &str) -> Result<bool, XlsxError> {
    let mut cells = workbook.worksheet_cells_reader(title)?;
    while let Some(cell) = cells.next_formula()? {
        if !cell.get_value().is_empty() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Reads one sheet. It goes cell by cell, because a small file can describe a vast sheet.
fn read_sheet(file: &str, workbook: &mut Workbook, title: &str) -> Result<Sheet, Error> {
    let mut cells = workbook.worksheet_cells_reader(title).map_err(|error| unreadable(file, &error))?;
    let mut rows: Vec<(u32, Vec<String>)> = Vec::new();
    // The size that the sheet would have as text.
    let mut size = 0;
    while let Some(cell) = cells.next_cell().map_err(|error| unreadable(file, &error))? {
        let (row, column) = cell.get_position();
        let last_row = rows.last().map(|&(last, _)| last);
        if row >= LAST_ROW || Some(row) < last_row {
            return Err(unreadable(file, &XlsxError::Unexpected("its rows are numbered wrongly")));
        }
        if Some(row) != last_row {
            rows.push((row, Vec::new()));
        }
        let text = text_of(cell.get_value());
        let (_, fields) = rows.last_mut().expect("the cell's row was added");
        if text.is_empty() {
            continue;
        }
        let width = fields.len().max(column as usize + 1);
        size += text.len() + 2 * (width - fields.len());
        if size as u64 > MAX_FILE_BYTES {
            let limit = MAX_FILE_BYTES >> 20;
            return Err(Error::Input(format!(
                "{file} holds more than {limit} MiB of text, which is the limit"
            )));
        }
        fields.resize(width, String::new());
        fields[column as usize] = text;
    }
    if rows.iter().filter(|(_, fields)| !fields.is_empty()).count() > 2 * MAX_ROWS as usize {
        return Err(too_many_rows(file));
    }
    Ok(as_sheet(file, rows))
}

/// Makes a sheet from the rows that have cells, each of which comes with its number.
fn as_sheet(file: &str, rows: Vec<(u32, Vec<String>)>) -> Sheet {
    let mut text = String::new();
    let mut records = Vec::new();
    let mut line = 0;
    for (row, fields) in rows {
        text.push_str(&"\n".repeat((row - line) as usize));
        line = row;
        let start = text.len();
        let shown: Vec<String> = fields.iter().map(|field| field.replace(char::is_control, " ")).collect();
        text.push_str(&shown.join("\t"));
        records.push(TextRecord { fields, span: start..text.len() });
    }
    Sheet { source: Source { name: file.into(), text }, records }
}

fn text_of(value: &DataRef) -> String {
    match value {
        DataRef::DateTime(moment) if moment.is_datetime() => date_text(moment),
        other => Data::from(other.clone()).to_string().trim().into(),
    }
}

/// A date or a time of day as ISO 8601 writes it, without the parts that are zero.
fn date_text(moment: &ExcelDateTime) -> String {
    /// The number of the day after 9999-12-31.
    const END_OF_DATES: f64 = 2_958_466.0;
    let days = moment.as_f64();
    if !(0.0..END_OF_DATES).contains(&days) {
        return days.to_string();
    }
    let (year, month, day, hour, minute, second, _) = moment.to_ymd_hms_milli();
    let date = format!("{year:04}-{month:02}-{day:02}");
    let mut time = format!("{hour:02}:{minute:02}");
    if second > 0 {
        time.push_str(&format!(":{second:02}"));
    }
    if days < 1.0 {
        time
    } else if days.fract() == 0.0 {
        date
    } else {
        format!("{date} {time}")
    }
}
