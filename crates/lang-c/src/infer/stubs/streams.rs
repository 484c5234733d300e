//! The library's functions that print, and those that read standard input.

use super::log::with_further_arguments;
use crate::read::names::is_among;

/// The helper with which a test gives the unit its standard input.
pub const FEED_STDIN: &str = "feed_stdin";
/// The definitions of that helper and of the stream that it fills.
pub const STANDARD_INPUT: &str = include_str!("../../../support/standard_input.h");

/// What a function prints. Each number is the index of a parameter.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Printed {
    /// What the format in the last parameter makes of the further arguments.
    Formatted,
    /// What the format makes of the `va_list` after it.
    FormattedList(usize),
    Text,
    Line,
    Character,
    /// A number of items of some size, as `fwrite` has them.
    Items,
}

/// How a function of the library prints.
#[derive(Debug, Clone, Copy)]
pub struct Printing {
    /// The parameter that names the stream. Without one, it is standard output.
    stream: Option<usize>,
    printed: Printed,
}

impl Printing {
    pub fn of(function: &str) -> Option<Self> {
        let (stream, printed) = match function {
            "printf" => (None, Printed::Formatted),
            "fprintf" => (Some(0), Printed::Formatted),
            "vprintf" => (None, Printed::FormattedList(0)),
            "vfprintf" => (Some(0), Printed::FormattedList(1)),
            "puts" => (None, Printed::Line),
            "fputs" => (Some(1), Printed::Text),
            "putchar" => (None, Printed::Character),
            "fputc" | "putc" => (Some(1), Printed::Character),
            "fwrite" => (Some(3), Printed::Items),
            _ => return None,
        };
        Some(Self { stream, printed })
    }

    /// The statements that log what a stub with these parameters prints.
    pub(super) fn statements(self, parameters: &[String]) -> Vec<String> {
        let parameter = |index: usize| parameters.get(index).map_or("0", String::as_str);
        let stream = match self.stream.map(parameter) {
            Some(file) => format!("{file} == stdout ? \"stdout\" : {file} == stderr ? \"stderr\" : \"file\""),
            None => "\"stdout\"".into(),
        };
        let first = parameter(0);
        let text = format!("stub_log_print_text({stream}, {first});");
        match self.printed {
            Printed::Formatted => {
                let format = parameter(parameters.len().saturating_sub(1));
                with_further_arguments(
                    format,
                    vec![format!("stub_log_print_formatted({stream}, {format}, rest_);")],
                )
            }
            Printed::FormattedList(format) => {
                vec![format!(
                    "stub_log_print_formatted({stream}, {}, {});",
                    parameter(format),
                    parameter(format + 1)
                )]
            }
            Printed::Text => vec![text],
            Printed::Line => vec![text, format!("stub_log_print_character({stream}, '\\n');")],
            Printed::Character => vec![format!("stub_log_print_character({stream}, {first});")],
            Printed::Items => {
                vec![format!("stub_log_print({stream}, {first}, {} * {});", parameter(1), parameter(2))]
            }
        }
    }
}

/// How a function of the library comes to read standard input.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Input {
    /// It is `getchar`, whose answers a test can also script one by one.
    Character,
    /// It is `scanf`.
    Formatted,
    /// It reads the stream in the parameter with this index, which may be `stdin`.
    Stream(usize),
}

impl Input {
    pub fn of(function: &str) -> Option<Self> {
        match function {
            "getchar" => Some(Self::Character),
            "scanf" => Some(Self::Formatted),
            _ if is_among("fgetc getc fscanf feof ferror", function) => Some(Self::Stream(0)),
            "ungetc" => Some(Self::Stream(1)),
            "fgets" => Some(Self::Stream(2)),
            "fread" => Some(Self::Stream(3)),
            _ => None,
        }
    }

    /// The statements that send a stub with these parameters to the stream that the test fed.
    pub(super) fn statements(self, parameters: &[String]) -> Vec<String> {
        let mut lines = vec!["if (!stub_stdin)".into(), format!("    {FEED_STDIN}(\"\");")];
        match self {
            Self::Character => return vec!["if (stub_stdin)".into(), "    return fgetc(stub_stdin);".into()],
            Self::Formatted => {}
            Self::Stream(index) => {
                let Some(stream) = parameters.get(index) else { return Vec::new() };
                lines[0] = format!("if ({stream} == stdin && !stub_stdin)");
                lines.extend([format!("if ({stream} == stdin)"), format!("    {stream} = stub_stdin;")]);
            }
        }
        lines
    }
}
