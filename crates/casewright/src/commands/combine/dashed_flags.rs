//! Gets PICT's flags past clap when they are written with a dash.

use std::ffi::OsString;

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, value_parser};

pub const HELP: &str =
    "PICT's flags work too, with / or -: /o:N /o:max /d:C /a:C /n:C /e:ROWS /r /r:N /c /s /f:json";

/// The letters that can follow a dash. A small `o` is missing, because `--output` has it.
const LETTERS: [&str; 23] = [
    "O", "d", "D", "a", "A", "n", "N", "e", "E", "r", "R", "c", "C", "s", "S", "f", "F", "p", "P", "v", "V",
    "x", "X",
];

/// PICT's flags that were written with a dash, respelt with a slash.
///
/// To clap, `-r:5` is the option `r` with the value `:5`. A value without the colon is a word that only
/// happened to follow the flag, and is handed back.
pub struct DashedFlags(pub Vec<OsString>);

impl Args for DashedFlags {
    fn augment_args(command: Command) -> Command {
        command.args(LETTERS.map(|letter| {
            let flag = Arg::new(letter).short(letter.chars().next()).hide(true).action(ArgAction::Append);
            flag.num_args(0..=1).default_missing_value("").value_parser(value_parser!(String))
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for DashedFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut words = Vec::new();
        for letter in LETTERS {
            for value in matches.get_many::<String>(letter).into_iter().flatten() {
                if value.is_empty() || value.starts_with(':') {
                    words.push(format!("/{letter}{value}").into());
                } else {
                    words.extend([format!("/{letter}").into(), value.into()]);
                }
            }
        }
        Ok(Self(words))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
