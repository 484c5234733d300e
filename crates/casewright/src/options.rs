//! Options that several commands share, so that each has one spelling.

use std::num::NonZeroUsize;
use std::time::Duration;

use casewright_lang_c::Operators;
use clap::builder::{PossibleValuesParser, TypedValueParser};

/// Reads the value of `--budget`: `30s`, `5m`, `1h 30m`, or a bare number of seconds.
pub fn parse_budget(text: &str) -> Result<Duration, String> {
    let budget = match text.parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(text).ok(),
    };
    budget
        .filter(|budget| !budget.is_zero())
        .ok_or_else(|| "expected a time above zero, such as 30s or 5m".into())
}

/// The value of `-j`: one for each core unless given.
pub fn jobs(given: Option<NonZeroUsize>) -> usize {
    given.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get)
}

/// Reads one of a fixed set of names.
pub fn one_of<T: Copy + Send + Sync + 'static, const N: usize>(
    all: [T; N],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(all.map(name))
        .map(move |given| all.into_iter().find(|&choice| name(choice) == given).unwrap_or(all[0]))
}

#[derive(clap::Args)]
pub struct OperatorNames {
    /// The kinds of mutant, separated by commas. A kind that is named gives all its replacements
    #[arg(long = "operators", value_name = "LIST", value_delimiter = ',', default_value = "default",
        value_parser = PossibleValuesParser::new(Operators::names()))]
    pub names: Vec<String>,
}
