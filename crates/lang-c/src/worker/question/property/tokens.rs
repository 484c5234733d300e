//! The tokens of a property, and messages that point at one.

use casewright_subject::{Error, Result};

const MAX_BYTES: usize = 4000;
/// Longer ones come first.
const OPERATORS: [&str; 21] = [
    "<<=", ">>=", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "+=", "-=", "*=", "/=",
    "%=", "&=", "|=", "^=",
];

#[derive(Debug, Clone, Copy)]
pub struct Token<'a> {
    pub text: &'a str,
    pub at: usize,
    /// The brackets around it. A bracket's own does not count.
    pub depth: usize,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.at + self.text.len()
    }
}

/// `problem`, and below it the expression with a mark under the byte at `at`.
pub fn pointing(expression: &str, at: usize, problem: &str) -> Error {
    let column = expression.char_indices().take_while(|(offset, _)| *offset < at).count();
    Error::Input(format!(
        "{problem}\n  {}\n  {}^",
        expression.replace(char::is_control, " "),
        " ".repeat(column)
    ))
}

fn token_len(rest: &str) -> Option<usize> {
    let first = rest.chars().next()?;
    let mut is_escaped = false;
    Some(match first {
        '"' | '\'' => {
            let is_end = |c| {
                let was_escaped = is_escaped;
                is_escaped = c == '\\' && !was_escaped;
                !was_escaped && c == first
            };
            rest[1..].find(is_end)? + 2
        }
        _ if first.is_ascii_alphanumeric() || first == '_' => {
            rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(rest.len())
        }
        _ => OPERATORS
            .iter()
            .find(|operator| rest.starts_with(**operator))
            .map_or(first.len_utf8(), |operator| operator.len()),
    })
}

pub fn tokens(text: &str) -> Result<Vec<Token<'_>>> {
    if text.len() > MAX_BYTES {
        return Err(Error::Input(format!("an expression is longer than the limit of {MAX_BYTES} bytes")));
    }
    let (mut all, mut open, mut rest): (Vec<Token>, Vec<Token>, _) =
        (Vec::new(), Vec::new(), text.trim_start());
    while !rest.is_empty() {
        let at = text.len() - rest.len();
        let len = token_len(rest).ok_or_else(|| pointing(text, at, "this quote is never closed"))?;
        let mut token = Token { text: &rest[..len], at, depth: open.len() };
        let refuse = |problem: &str| Err(pointing(text, at, problem));
        match token.text {
            "(" | "[" => open.push(token),
            ")" | "]" if open.pop().is_some_and(|opening| (opening.text == "(") == (token.text == ")")) => {
                token.depth -= 1
            }
            ")" | "]" => return refuse("this bracket matches none before it"),
            "=" => return refuse("a property assigns nothing; did you mean `==`?"),
            "==" | "!=" | "<=" | ">=" => {}
            other if other.ends_with('=') || other == "++" || other == "--" => {
                return refuse("a property may not change anything");
            }
            "/" if rest[1..].starts_with(['/', '*']) => return refuse("a property holds no comments"),
            other if other.starts_with(|c: char| !c.is_ascii_graphic() || ";{}#\\$@`".contains(c)) => {
                return refuse(&format!("`{}` has no place in an expression", other.escape_debug()));
            }
            _ => {}
        }
        all.push(token);
        rest = rest[len..].trim_start();
    }
    open.pop().map_or(Ok(all), |opening| Err(pointing(text, opening.at, "this bracket is never closed")))
}
