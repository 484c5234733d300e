//! PICT's flags, such as `/o:3` and `-C`, as other spellings of our own options.

use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use casewright_combine::Strength;

use super::arguments::{Arguments, FormatArgument, parse_character};
use super::dashed_flags::HELP;
use crate::messages;

const REPEATED: &str = "this option is given twice";

/// Moves PICT's flags into the options that they stand for, and gives the model's path.
pub fn resolve(arguments: &mut Arguments) -> Result<PathBuf, String> {
    let mut words = std::mem::take(&mut arguments.words);
    words.append(&mut arguments.dashed.0);
    let strengths = arguments.output.extract_if(.., |path| path.to_string_lossy().starts_with(':'));
    words.extend(strengths.map(|strength| format!("/o{}", strength.display()).into()));
    if arguments.output.len() > 1 {
        return Err("--output is given twice".into());
    }
    let mut paths = Vec::new();
    for word in words {
        match word.to_str().and_then(split) {
            Some((letter, value)) => {
                apply(arguments, letter, value).map_err(|fault| format!("{}: {fault}", word.display()))?
            }
            None => paths.push(PathBuf::from(word)),
        }
    }
    match &paths[..] {
        [model] => Ok(model.clone()),
        [] => Err("no model is given".into()),
        [first, second, ..] => Err(format!(
            "expected one model, but both {} and {} are given",
            first.display(),
            second.display()
        )),
    }
}

/// Splits a flag such as `/O:3` into its letter in lower case and its value. Any other word gives none.
fn split(word: &str) -> Option<(char, Option<&str>)> {
    let flag = word.strip_prefix('/')?;
    let (letter, value) = flag.split_once(':').map_or((flag, None), |(letter, value)| (letter, Some(value)));
    Some((letter.parse::<char>().ok().filter(char::is_ascii_alphabetic)?.to_ascii_lowercase(), value))
}

/// Sets the option that a flag stands for.
fn apply(arguments: &mut Arguments, letter: char, value: Option<&str>) -> Result<(), String> {
    match (letter, value) {
        ('o', Some(text)) => set(&mut arguments.strength, strength(text)?),
        ('d', Some(text)) => set(&mut arguments.separator, parse_character(text)?),
        ('a', Some(text)) => set(&mut arguments.alias_separator, parse_character(text)?),
        ('n', Some(text)) => set(&mut arguments.negative_prefix, parse_character(text)?),
        ('e', Some(path)) if !path.is_empty() => set(&mut arguments.seed_rows, path.into()),
        ('f', Some(text)) if text.eq_ignore_ascii_case("text") => {
            set(&mut arguments.format, FormatArgument::Tsv)
        }
        ('f', Some(text)) if text.eq_ignore_ascii_case("json") => {
            set(&mut arguments.format, FormatArgument::PictJson)
        }
        ('f', _) => Err("expected /f:text or /f:json".into()),
        ('r', text) => {
            // As in PICT, what is not a number means 0.
            let clock =
                || SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.subsec_micros().into());
            let seed = text.map_or_else(clock, |text| text.parse().unwrap_or(0));
            set(&mut arguments.seed, seed)?;
            messages::insist(format_args!("Used seed: {seed}"));
            Ok(())
        }
        ('c', None) => switch_on(&mut arguments.case_sensitive),
        ('s', None) => switch_on(&mut arguments.stats),
        ('p' | 'v', None) | ('x', _) => {
            messages::warning(format_args!("/{letter} has no effect; the table is always complete"));
            Ok(())
        }
        ('c' | 's' | 'p' | 'v', Some(_)) => Err("this flag takes no value".into()),
        ('o' | 'd' | 'a' | 'n' | 'e', _) => Err("this flag needs a value after a colon".into()),
        _ => Err(format!("there is no such flag. {HELP}")),
    }
}

/// Reads a strength as PICT does, which cuts off a fraction.
fn strength(text: &str) -> Result<Strength, String> {
    text.parse::<f64>().map_or_else(|_| text.parse(), |number| number.trunc().to_string().parse())
}

fn set<T>(option: &mut Option<T>, value: T) -> Result<(), String> {
    if option.replace(value).is_some() { Err(REPEATED.into()) } else { Ok(()) }
}

fn switch_on(option: &mut bool) -> Result<(), String> {
    if std::mem::replace(option, true) { Err(REPEATED.into()) } else { Ok(()) }
}
