//! A scenario's values as CSV.

use casewright_text::{all_digits, starts_like_formula};

/// A table with a row for each step. Its first column numbers the steps, and each of `columns` is a title and
/// its values. A column that ends early leaves its last cells empty.
pub fn trace_csv(first_title: &str, columns: &[(&str, &[f64])]) -> csv::Result<Vec<u8>> {
    // A title is an expression. Parentheses keep its meaning, and keep a spreadsheet from running it.
    let title = |(title, _): &(&str, _)| {
        if starts_like_formula(title) { format!("({title})") } else { title.to_string() }
    };
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record([first_title.to_string()].into_iter().chain(columns.iter().map(title)))?;
    for step in 0..columns.iter().map(|(_, values)| values.len()).max().unwrap_or(0) {
        let cells =
            columns.iter().map(|(_, values)| values.get(step).map_or(String::new(), |&value| exact(value)));
        writer.write_record([(step + 1).to_string()].into_iter().chain(cells))?;
    }
    writer.into_inner().map_err(|error| error.into_error().into())
}

/// The shortest text that reads back as a value of a trace. Integers are written in full up to about 64 bits.
pub fn exact(value: f64) -> String {
    all_digits(value, 1e19)
}
