//! Inputs that the user gives: samples from the settings, and calls from the command line.

use std::iter::Peekable;
use std::path::Path;
use std::str::Chars;

use crate::parts::digest;

/// The longest file that can be an argument. A test spells all of it out.
const MAX_FILE_BYTES: u64 = 4096;

/// An input that becomes a test just as it is.
#[derive(Debug, Clone, PartialEq)]
pub enum GivenInput {
    /// The contents of a file, for whichever function gets furthest with them.
    Sample {
        file_name: String,
        contents: Vec<u8>,
    },
    Call {
        function: String,
        arguments: Vec<Argument>,
    },
}

/// One argument of a given call.
#[derive(Debug, Clone, PartialEq)]
pub enum Argument {
    /// `_`: whatever the suite's other tests pass, or the length of a given buffer.
    Any,
    Null,
    Int(i128),
    Float(f64),
    Constant(String),
    Bytes(Vec<u8>),
}

/// The byte that an escape stands for. Its backslash has been read.
fn read_escape(chars: &mut Peekable<Chars>) -> Result<u8, String> {
    let is_hex = chars.next_if_eq(&'x').is_some();
    let radix = if is_hex { 16 } else { 8 };
    let longest = if is_hex { 2 } else { 3 };
    let digits: String = std::iter::from_fn(|| chars.next_if(|c| c.is_digit(radix))).take(longest).collect();
    if is_hex || !digits.is_empty() {
        return u8::from_str_radix(&digits, radix).map_err(|_| "an escape stands for no byte".into());
    }
    match chars.next() {
        Some('n') => Ok(b'\n'),
        Some('r') => Ok(b'\r'),
        Some('t') => Ok(b'\t'),
        Some(mark @ ('\\' | '"' | '\'')) => Ok(mark as u8),
        other => Err(format!("`\\{}` is no known escape", other.unwrap_or(' '))),
    }
}

/// The bytes up to the closing `quote`.
fn read_quoted(chars: &mut Peekable<Chars>, quote: char) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    loop {
        match chars.next() {
            None => return Err(format!("a closing {quote} is missing")),
            Some('\\') => bytes.push(read_escape(chars)?),
            Some(c) if c == quote => return Ok(bytes),
            Some(c) => bytes.extend(c.to_string().bytes()),
        }
    }
}

fn read_file(path: &Path) -> Result<Vec<u8>, String> {
    let unreadable = |error| format!("cannot read {}: {error}", path.display());
    let metadata = std::fs::metadata(path).map_err(unreadable)?;
    if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES {
        return Err(format!("{} is not a file of at most {MAX_FILE_BYTES} bytes", path.display()));
    }
    std::fs::read(path).map_err(unreadable)
}

fn integer_of(word: &str) -> Option<i128> {
    let digits = word.strip_prefix('-').unwrap_or(word).trim_end_matches(['u', 'U', 'l', 'L']);
    let (digits, radix) = match digits.strip_prefix("0x").or(digits.strip_prefix("0X")) {
        Some(hex) => (hex, 16),
        None if digits.starts_with('0') => (digits, 8),
        None => (digits, 10),
    };
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok()?);
    Some(if word.starts_with('-') { -magnitude } else { magnitude })
}

fn is_name(word: &str) -> bool {
    word.starts_with(|first: char| !first.is_ascii_digit())
        && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

fn read_argument(chars: &mut Peekable<Chars>) -> Result<Argument, String> {
    if chars.next_if_eq(&'"').is_some() {
        return read_quoted(chars, '"').map(Argument::Bytes);
    }
    if chars.next_if_eq(&'\'').is_some() {
        let [byte] = read_quoted(chars, '\'')?[..] else { return Err("a character is one byte".into()) };
        return Ok(Argument::Int(byte.into()));
    }
    let word: String = std::iter::from_fn(|| chars.next_if(|&c| c != ',')).collect();
    Ok(match word.trim_end() {
        "_" => Argument::Any,
        "NULL" => Argument::Null,
        "false" => Argument::Int(0),
        "true" => Argument::Int(1),
        word if let Some(path) = word.strip_prefix('@') => Argument::Bytes(read_file(Path::new(path))?),
        word if is_name(word) => Argument::Constant(word.into()),
        word if let Some(integer) = integer_of(word) => Argument::Int(integer),
        word if let Ok(float) = word.trim_end_matches('f').parse() => Argument::Float(float),
        word => return Err(format!("`{word}` is not a number, a string, a constant, NULL, @FILE or _")),
    })
}

impl GivenInput {
    /// Reads a call such as `parse("a=1", _, @input.bin)`, with the files that it names.
    pub fn read_call(text: &str) -> Result<Self, String> {
        let parts = text.trim().strip_suffix(')').and_then(|text| text.split_once('('));
        let Some((function, list)) = parts.filter(|(function, _)| is_name(function.trim_end())) else {
            return Err("a call has the form FUNCTION(ARGUMENTS)".into());
        };
        let mut chars = list.trim().chars().peekable();
        let skip_spaces =
            |chars: &mut Peekable<Chars>| while chars.next_if(|c| c.is_whitespace()).is_some() {};
        let mut arguments = Vec::new();
        while chars.peek().is_some() {
            if !arguments.is_empty() && chars.next() != Some(',') {
                return Err(format!("a comma is missing after argument {}", arguments.len()));
            }
            skip_spaces(&mut chars);
            arguments.push(read_argument(&mut chars)?);
            skip_spaces(&mut chars);
        }
        Ok(Self::Call { function: function.trim_end().into(), arguments })
    }

    pub fn is_call(&self) -> bool {
        matches!(self, Self::Call { .. })
    }

    /// What a store knows it by, so that it is added only once.
    pub(super) fn digest(&self) -> String {
        match self {
            Self::Sample { contents, .. } => digest([contents]),
            Self::Call { function, arguments } => digest([format!("{function}{arguments:?}")]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Argument::{Any, Bytes, Constant, Float, Int, Null};
    use super::*;

    #[test]
    fn a_call_takes_the_literals_of_c() {
        let call = GivenInput::read_call(r#" f ("a,\x41\0\n" , _, -0x10u, 010, ',', 1.5f, NULL, LIMIT) "#);
        let arguments = vec![
            Bytes(b"a,A\0\n".to_vec()),
            Any,
            Int(-16),
            Int(8),
            Int(44),
            Float(1.5),
            Null,
            Constant("LIMIT".into()),
        ];
        assert_eq!(call, Ok(GivenInput::Call { function: "f".into(), arguments }));
    }

    #[test]
    fn a_broken_call_is_refused() {
        for text in
            ["", "f", "(1)", "f(1,)", "f(\"a)", "f(\"a\" 1)", "f('ab')", "f(\"\\777\")", "f(1 + 2)", "f(@)"]
        {
            assert!(GivenInput::read_call(text).is_err(), "{text}");
        }
    }
}
