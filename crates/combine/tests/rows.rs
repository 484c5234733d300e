//! What the cells of a file of rows are read as.

use casewright_combine::formats::{
    Format, RowsUse, Syntax, read_model, read_rows, read_workbook, write_table,
};
use casewright_combine::{
    Cutoff, Error, GivenRow, InputText, Model, Options, Unobserved, Warnings, generate,
};
use rust_xlsxwriter::{ExcelDateTime, Workbook};

fn source(text: &str) -> InputText {
    InputText::decode("file", text.as_bytes()).unwrap()
}

fn model(text: &str) -> Model {
    read_model(&source(text), None, &Syntax::default(), &Cutoff::default(), &mut Warnings::default()).unwrap()
}

/// The first row of a table that keeps `rows`.
fn first_row(model: &Model, rows: &[GivenRow]) -> String {
    let suite = generate(model, rows, &Options::default(), &Unobserved).unwrap();
    let table = write_table(model, &suite, Format::Tsv, &mut Warnings::default()).unwrap();
    String::from_utf8(table).unwrap().lines().nth(1).unwrap().into()
}

/// The one of `values` that `cell` is read as, in a file with this separator.
fn read_cell(values: &str, cell: &str, separator: char) -> Result<String, Error> {
    let model = model(&format!("N: {values}\nM: m"));
    let file = source(&format!("N{separator}M\n\"{cell}\"{separator}m\n"));
    let mut warnings = Warnings::default();
    let rows = read_rows(&file, &model, RowsUse::Extend, &mut warnings)?;
    assert!(warnings.take().concat().contains("this is read as"), "{cell}");
    Ok(first_row(&model, &rows).replace("\tm", ""))
}

#[test]
fn a_respelt_number_is_the_one_value_that_equals_it() {
    let values = "0.25, -7.5, 1.1, 1.10, 2500, 12345.5, 9007199254740992, 9007199254740993, ~-0.5";
    for (cell, separator, expected) in [
        ("0,25", ';', "0.25"),
        ("0,25", ',', "0.25"),
        ("0,250", '\t', "0.25"),
        ("2,5E-01", ';', "0.25"),
        ("\u{2212}7,5", ';', "-7.5"),
        ("1,10", ';', "1.10"),
        ("2.500", ';', "2500"),
        ("2,500", ',', "2500"),
        ("2.500,0", '\t', "2500"),
        ("12.345,5", ';', "12345.5"),
        ("12,345.50", ',', "12345.5"),
        ("12\u{a0}345,5", ';', "12345.5"),
        ("9007199254740993.0", ',', "9007199254740993"),
        ("~-0,5", ';', "~-0.5"),
    ] {
        assert_eq!(read_cell(values, cell, separator).unwrap(), expected, "{cell}");
    }
}

#[test]
fn a_number_is_never_guessed() {
    for (values, cell, separator, part) in [
        ("2.5, 2500", "2,500", ';', "may be `2.5` or `2500`"),
        ("1.1, 1.10", "1.100", ',', "may be `1.1` or `1.10`"),
        ("1, 25", "2,5", ';', "has no value"),
        ("1, 2500", "2.500", ',', "has no value"),
        ("1, 9007199254740992", "9007199254740993", ',', "has no value"),
    ] {
        let message = read_cell(values, cell, separator).unwrap_err().to_string();
        assert!(message.contains(part), "{cell}: {message}");
    }
}

#[test]
fn an_open_quote_does_not_swallow_rows() {
    let file = source("A,Note\n1,\"slow\n2,fine\n");
    let result = read_rows(&file, &model("A: 1, 2"), RowsUse::Extend, &mut Warnings::default());
    assert!(result.unwrap_err().to_string().contains("not closed"));
}

/// A workbook as a person keeps it: a cover sheet, and typed cells that start at C4.
fn edited_workbook() -> Workbook {
    let mut workbook = Workbook::new();
    workbook.add_worksheet().set_name("Cover").unwrap().write(0, 0, "Test plan").unwrap();
    let sheet = workbook.add_worksheet().set_name("Plan").unwrap();
    sheet.write_row(3, 2, ["Rate", "Count", "Flag", "Day"]).unwrap();
    sheet.write_row(4, 2, [0.5, 7.0]).unwrap();
    sheet.write(4, 4, true).unwrap();
    let date_format = rust_xlsxwriter::Format::new().set_num_format("dd.mm.yyyy");
    sheet.write_with_format(4, 5, ExcelDateTime::from_ymd(2024, 2, 29).unwrap(), &date_format).unwrap();
    workbook
}

const TYPED: &str = "Rate: 2, 0.5\nCount: 1, 007\nFlag: FALSE, TRUE\nDay: 2024-01-01, 2024-02-29";

#[test]
fn a_workbook_is_read_from_the_sheet_with_the_header() {
    let model = model(TYPED);
    let mut workbook = edited_workbook();
    let read = |workbook: &mut Workbook| {
        let bytes = workbook.save_to_buffer().unwrap();
        read_workbook("book", &bytes, &model, RowsUse::Extend, &mut Warnings::default())
    };
    assert_eq!(first_row(&model, &read(&mut workbook).unwrap()), "0.5\t007\tTRUE\t2024-02-29");

    workbook.worksheet_from_name("Plan").unwrap().write(8, 4, "maybe").unwrap();
    let message = read(&mut workbook).unwrap_err().to_string();
    assert!(message.contains("book:9:") && message.contains("no value `maybe`"), "{message}");
}

#[test]
fn a_workbook_that_holds_more_than_the_table_is_not_replaced() {
    let mut with_formula = Workbook::new();
    let sheet = with_formula.add_worksheet();
    sheet.write(0, 0, "Rate").unwrap();
    sheet.write(1, 0, rust_xlsxwriter::Formula::new("=1+1").set_result("2")).unwrap();
    for mut workbook in [edited_workbook(), with_formula] {
        let bytes = workbook.save_to_buffer().unwrap();
        let result = read_workbook("book", &bytes, &model(TYPED), RowsUse::Replace, &mut Warnings::default());
        assert!(result.unwrap_err().to_string().contains("would be lost"));
    }
}
