//! A scenario's values as CSV.

/// A row for each step. A column that ends early leaves its last cells empty.
pub fn trace_csv(first_title: &str, columns: &[(&str, &[f64])]) -> csv::Result<Vec<u8>> {
    // A spreadsheet would run a title that starts like a formula.
    let title = |(title, _): &(&str, _)| {
        if title.starts_with(['=', '+', '-', '@']) { format!("({title})") } else { title.to_string() }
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

/// The shortest text that reads back as the value.
pub fn exact(value: f64) -> String {
    if value.fract() == 0.0 && value.abs() < 1e19 { format!("{value:.0}") } else { format!("{value:?}") }
}
