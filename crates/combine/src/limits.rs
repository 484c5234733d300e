//! The largest input that is accepted. `docs/limits.md` lists the same figures.

use crate::Error;

pub const MAX_STRENGTH: usize = 6;
pub const MAX_PARAMETERS: usize = 5_000;
/// For one parameter, or the settings of one sub-model.
pub const MAX_VALUES: usize = 10_000;
/// Counted before constraints rule any out.
pub const MAX_TUPLES: u64 = 100_000_000;
pub const MAX_ROWS: u64 = 250_000;
/// Building a table looks at each set of columns in each row.
pub const MAX_WORK: u64 = 5_000_000_000;
/// Of parentheses and negations in a constraint.
pub const MAX_NESTING: usize = 100;
/// The pairs of values that one constraint may compare or combine.
pub const MAX_VALUE_PAIRS: usize = 1_000_000;
pub const MAX_FILE_BYTES: u64 = 64 << 20;

pub(crate) fn require(what: &str, needed: f64, limit: u64) -> Result<(), Error> {
    if needed <= limit as f64 {
        return Ok(());
    }
    let needed = match needed {
        ..1e15 => grouped(needed as u64),
        ..1e300 => format!("{needed:.1e}"),
        _ => "over 1e300".into(),
    };
    Err(Error::Input(format!(
        "the model is too large: it needs {needed} {what}, and the limit is {}; \
         lower the strength, or raise it only for a group of parameters",
        grouped(limit)
    )))
}

/// `1234567` as `1,234,567`.
pub fn grouped(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}
