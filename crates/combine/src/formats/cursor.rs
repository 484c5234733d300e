//! A position in the text of a constraint, for the two expression parsers.

use crate::Error;
use crate::limits::MAX_NESTING;
use crate::source::{Source, Span};

/// A position in a text that is being parsed. It always rests on the start of a token, or at the end.
pub struct TokenCursor<'a> {
    pub source: &'a Source,
    rest: &'a str,
    /// The mark that starts a comment, which runs to the end of its line.
    comment: &'static str,
    /// The end of the last token.
    end: usize,
    depth: usize,
}

pub fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// What follows `word` at the start of `text`, whatever its case, if it is a whole word there.
pub fn strip_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(word.len())?;
    (start.eq_ignore_ascii_case(word) && !rest.starts_with(is_word_character)).then_some(rest)
}

impl<'a> TokenCursor<'a> {
    /// A cursor at the start of `text`, which is a slice of the source.
    pub fn new(source: &'a Source, text: &'a str, comment: &'static str) -> Self {
        let mut cursor = Self { source, rest: text, comment, end: 0, depth: 0 };
        cursor.advance(0);
        cursor
    }

    pub fn rest(&self) -> &'a str {
        self.rest
    }

    pub fn offset(&self) -> usize {
        self.source.span(self.rest).start
    }

    /// The span from `start` to the end of the last token.
    pub fn since(&self, start: usize) -> Span {
        start..self.end.max(start)
    }

    /// Takes `length` bytes as a token.
    pub fn advance(&mut self, length: usize) -> &'a str {
        let (token, rest) = self.rest.split_at(length);
        self.end = self.source.span(token).end;
        self.rest = rest.trim_start();
        while self.rest.starts_with(self.comment) {
            self.rest = self.rest.trim_start_matches(|character| character != '\n').trim_start();
        }
        token
    }

    /// Takes `symbol` if it comes next, and returns whether it did.
    pub fn take(&mut self, symbol: &str) -> bool {
        self.take_one_of(&[symbol]).is_some()
    }

    /// Takes the first of `symbols` that comes next, if any does.
    pub fn take_one_of(&mut self, symbols: &[&str]) -> Option<&'a str> {
        let symbol = symbols.iter().find(|&&symbol| self.rest.starts_with(symbol))?;
        Some(self.advance(symbol.len()))
    }

    /// Takes `word` if it comes next as a whole word in any case, and returns whether it did.
    pub fn take_word(&mut self, word: &str) -> bool {
        let is_next = strip_word(self.rest, word).is_some();
        if is_next {
            self.advance(word.len());
        }
        is_next
    }

    pub fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        self.advance(self.rest.len() - self.rest.trim_start_matches(belongs).len())
    }

    pub fn expect(&mut self, symbol: &str) -> Result<(), Error> {
        if self.take(symbol) { Ok(()) } else { Err(self.expected(&format!("`{symbol}`"))) }
    }

    /// An error at the next token.
    pub fn expected(&self, what: &str) -> Error {
        let Some(first) = self.rest.chars().next() else {
            return self.source.error(self.end..self.end, format!("expected {what} after this"));
        };
        let word = self.rest.len() - self.rest.trim_start_matches(is_word_character).len();
        let token = &self.rest[..word.max(first.len_utf8())];
        self.source.error_at(token, format!("expected {what}, found `{token}`"))
    }

    /// An error at the text from `start` to here.
    pub fn error_since(&self, start: usize, message: impl AsRef<str>) -> Error {
        self.source.error(self.since(start), message)
    }

    /// Goes one level of nesting deeper. The limit keeps the parsers' recursion off the end of the stack.
    pub fn descend(&mut self) -> Result<(), Error> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            let message =
                format!("the constraint is nested more than {MAX_NESTING} deep, which is the limit");
            return Err(self.error_since(self.offset(), message));
        }
        Ok(())
    }

    pub fn ascend(&mut self) {
        self.depth -= 1;
    }
}
