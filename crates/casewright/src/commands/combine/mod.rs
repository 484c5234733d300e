//! `casewright combine`: reads the files, runs the search or the check, and writes the result.

mod arguments;
mod dashed_flags;
mod pict_flags;
mod progress;

use std::fs::File;
use std::io::{IsTerminal, Read};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Context;
pub use arguments::Arguments;
use arguments::FormatName;
use casewright_combine::formats::{self, Language, Purpose, Syntax};
use casewright_combine::limits::{MAX_FILE_BYTES, grouped};
use casewright_combine::{Error, GivenRow, Model, Options, Source, Suite, Warnings};
use clap::ValueEnum;
use progress::Progress;

use crate::exit::{Ending, Failure, Verdict};
use crate::{files, messages, options};

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Input(_) => Self::Input(error.into()),
            Error::Internal(_) => Self::Tool(error.into()),
        }
    }
}

pub fn run(mut arguments: Arguments) -> Ending {
    let path = pict_flags::resolve(&mut arguments).map_err(Failure::input)?;
    let format = output_format(&arguments, &path)?;
    let threads = rayon::ThreadPoolBuilder::new().num_threads(options::jobs(arguments.jobs));
    threads.build_global().context("cannot start threads")?;
    let model = read_model(&path, &arguments)?;
    let (output, verdict) = match &arguments.check {
        Some(rows) => check(&model, rows, &arguments, format)?,
        None => (generate(&model, &arguments, format)?, Verdict::Passed),
    };
    match arguments.output.first() {
        Some(path) => files::write_atomically(path, &output).map_err(Failure::Input)?,
        None => files::print(&output)?,
    }
    Ok(verdict)
}

/// Also refuses an output that would be wrong, before a long search is spent on it.
fn output_format(arguments: &Arguments, model: &Path) -> Result<FormatName, Failure> {
    let output = arguments.output.first();
    let by_extension = output.and_then(|path| FormatName::from_str(path.extension()?.to_str()?, true).ok());
    let format = arguments.format.or(by_extension).unwrap_or(FormatName::Tsv);
    let inputs = [&arguments.check, &arguments.seed_rows, &arguments.constraints];
    let mut inputs = inputs.into_iter().filter_map(Option::as_deref).chain([model]);
    let replaces_rows = arguments.extend.as_deref().is_some_and(|rows| is_output(rows, arguments));
    let fault = if inputs.any(|input| is_output(input, arguments)) || (replaces_rows && arguments.stats) {
        "the output would overwrite the input"
    } else if output.is_some_and(|path| path.is_dir()) {
        "the output is a folder; -o takes the path of a file"
    } else if arguments.check.is_some() && (arguments.seed_rows.is_some() || arguments.stats) {
        "--check cannot be used with /e or /s"
    } else if arguments.check.is_some() && !matches!(format, FormatName::Tsv | FormatName::Json) {
        "--check prints plain text, or JSON with --format json"
    } else if format == FormatName::Xlsx && output.is_none() && std::io::stdout().is_terminal() {
        "a workbook is not for the terminal; name a file, as in -o tests.xlsx"
    } else {
        return Ok(format);
    };
    Err(Failure::input(fault))
}

fn is_output(input: &Path, arguments: &Arguments) -> bool {
    let output = arguments.output.first().and_then(|path| path.canonicalize().ok());
    output.is_some() && output == input.canonicalize().ok()
}

fn read_source(path: &Path) -> Result<Source, Failure> {
    let is_stdin = path == Path::new("-");
    let name = if is_stdin { "stdin".into() } else { path.display().to_string() };
    let mut bytes = Vec::new();
    let mut read = |reader: &mut dyn Read| reader.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes);
    let length = if is_stdin {
        read(&mut std::io::stdin())
    } else {
        File::open(path).and_then(|mut file| read(&mut file))
    };
    if length.map_err(|error| Failure::input(format!("cannot read {name}: {error}")))? as u64 > MAX_FILE_BYTES
    {
        return Err(Failure::input(format!(
            "{name} is larger than {} MiB, which is the limit",
            MAX_FILE_BYTES >> 20
        )));
    }
    Ok(Source::decode(&name, &bytes)?)
}

/// Runs `step` and prints its warnings, which may explain its error.
fn warning_of<T>(step: impl FnOnce(&mut Warnings) -> Result<T, Error>) -> Result<T, Failure> {
    let mut warnings = Warnings::default();
    let result = step(&mut warnings);
    warnings.take().iter().for_each(messages::warning);
    Ok(result?)
}

fn read_model(path: &Path, arguments: &Arguments) -> Result<Model, Failure> {
    let source = read_source(path)?;
    let mut constraints = arguments.constraints.clone();
    if constraints.is_none() && Language::of(&source) == Language::Casa {
        constraints = Some(path.with_extension("constraints")).filter(|beside| beside.exists());
        if constraints.is_none() {
            messages::warning(
                "no constraints were found beside this CASA model; --constraints names their file",
            );
        }
    }
    let constraints = constraints.as_deref().map(read_source).transpose()?;
    let usual = Syntax::default();
    let syntax = Syntax {
        separator: arguments.separator.unwrap_or(usual.separator),
        alias_separator: arguments.alias_separator.unwrap_or(usual.alias_separator),
        negative_prefix: arguments.negative_prefix.unwrap_or(usual.negative_prefix),
        is_case_sensitive: arguments.case_sensitive,
    };
    let mut model =
        warning_of(|warnings| formats::read_model(&source, constraints.as_ref(), &syntax, warnings))?;
    arguments.relation.iter().try_for_each(|relation| model.add_relation(relation))?;
    Ok(model)
}

fn read_rows(path: &Path, model: &Model, purpose: Purpose) -> Result<Vec<GivenRow>, Failure> {
    let source = read_source(path)?;
    warning_of(|warnings| formats::read_rows(&source, model, purpose, warnings))
}

fn check(
    model: &Model,
    rows: &Path,
    arguments: &Arguments,
    format: FormatName,
) -> Result<(Vec<u8>, Verdict), Failure> {
    let coverage =
        casewright_combine::check(model, &read_rows(rows, model, Purpose::Check)?, arguments.strength)?;
    let write = if format == FormatName::Json { formats::coverage_json } else { formats::coverage_text };
    Ok((write(model, &coverage), if coverage.is_complete() { Verdict::Passed } else { Verdict::GateFailed }))
}

fn generate(model: &Model, arguments: &Arguments, format: FormatName) -> Result<Vec<u8>, Failure> {
    let began = Instant::now();
    let mut given = match &arguments.extend {
        Some(path) if is_output(path, arguments) => read_rows(path, model, Purpose::Replace)?,
        Some(path) => read_rows(path, model, Purpose::Extend)?,
        None => Vec::new(),
    };
    GivenRow::offer(&mut given, model.rows.clone());
    if let Some(path) = &arguments.seed_rows {
        GivenRow::offer(&mut given, read_rows(path, model, Purpose::Seed)?);
    }
    let options = Options {
        strength: arguments.strength,
        algorithm: arguments.algorithm.into(),
        seed: arguments.seed.unwrap_or(0),
        budget: arguments.budget,
    };
    let progress = Progress::new(arguments.budget);
    let suite = casewright_combine::generate(model, &given, &options, &progress);
    let was_interrupted = progress.finish();
    let suite = suite?;
    if arguments.stats {
        return Ok(statistics(&suite, began.elapsed()).into_bytes());
    }
    let table = warning_of(|warnings| formats::write_table(model, &suite, format.into(), warnings))?;
    match summary(&suite, given.len()) {
        line if was_interrupted => messages::insist(format_args!("interrupted: {line}")),
        line => messages::note(line),
    }
    Ok(table)
}

/// PICT's three lines.
fn statistics(suite: &Suite, time: Duration) -> String {
    let (hours, minutes, seconds) = (time.as_secs() / 3600, time.as_secs() / 60 % 60, time.as_secs() % 60);
    format!(
        "Combinations:   {}\nGenerated tests:{}\nGeneration time:{hours}:{minutes:02}:{seconds:02}\n",
        suite.combinations,
        suite.row_count()
    )
}

fn summary(suite: &Suite, kept: usize) -> String {
    let rows = suite.row_count();
    let counted = if rows == 1 { "1 row".into() } else { format!("{} rows", grouped(rows as u64)) };
    let origin = if kept > 0 { format!(" ({kept} kept, {} new)", rows - kept) } else { String::new() };
    let verdict = match suite.lower_bound {
        _ if suite.is_optimal() => "; the table is optimal".into(),
        Some(bound) => format!("; no table has fewer than {}", grouped(bound as u64)),
        None => String::new(),
    };
    format!(
        "{counted}{origin} for all {} combinations at strength {}{verdict}",
        grouped(suite.combinations),
        suite.strength
    )
}
