//! The file as written, read far enough to know its comments, literals and brackets.

use std::ops::Range;

/// Replaces a range of the source.
pub type Edit = (Range<usize>, String);

pub struct Text<'a> {
    pub source: &'a [u8],
    /// The source with spaces for comments, and quotes for all of each literal.
    skeleton: Vec<u8>,
}

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte >= 0x80
}

/// After the byte-order mark, which cannot follow other text.
pub fn start_of_text(source: &[u8]) -> usize {
    source.len() - source.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(source).len()
}

fn splice_len(rest: &[u8]) -> Option<usize> {
    [&b"\\\n"[..], b"\\\r\n"].iter().find(|splice| rest.starts_with(splice)).map(|splice| splice.len())
}

/// The length of the comment, literal or line splice that `rest` starts with, and the byte that stands for it.
fn opaque(rest: &[u8]) -> Option<(usize, u8)> {
    let line_until = |end: u8| {
        let mut at = 1;
        while rest.get(at).is_some_and(|&byte| byte != end && byte != b'\n' && byte != b'\r') {
            at += splice_len(&rest[at..]).unwrap_or(1 + usize::from(rest[at] == b'\\' && end != b'\n'));
        }
        at.min(rest.len())
    };
    Some(match rest {
        [b'/', b'*', tail @ ..] => {
            (tail.windows(2).position(|pair| pair == b"*/").map_or(rest.len(), |at| at + 4), b' ')
        }
        [b'/', b'/', ..] => (line_until(b'\n'), b' '),
        [quote @ (b'"' | b'\''), ..] => {
            let end = line_until(*quote);
            // Like a directive, a literal over several lines cannot be copied onto one.
            let mark = if rest[..end].contains(&b'\n') { b'#' } else { b'"' };
            (end + usize::from(rest.get(end) == Some(quote)), mark)
        }
        _ => (splice_len(rest)?, b' '),
    })
}

/// `source[range]` with the edits made, which are in order.
pub fn patch(source: &[u8], range: Range<usize>, edits: &[Edit]) -> Vec<u8> {
    let (mut text, mut copied) = (Vec::new(), range.start);
    for (replaced, replacement) in edits {
        text.extend_from_slice(&source[copied..replaced.start]);
        text.extend_from_slice(replacement.as_bytes());
        copied = replaced.end;
    }
    text.extend_from_slice(&source[copied..range.end]);
    text
}

/// Code on one line, without comments.
pub fn one_line(code: &[u8]) -> Vec<u8> {
    let mut line = Vec::new();
    for (&byte, mark) in code.iter().zip(Text::new(code).skeleton) {
        if !mark.is_ascii_whitespace() {
            line.push(byte);
        } else if line.last().is_some_and(|&last| last != b' ') {
            line.push(b' ');
        }
    }
    line
}

impl<'a> Text<'a> {
    pub fn new(source: &'a [u8]) -> Self {
        let mut skeleton = Vec::with_capacity(source.len());
        while let Some(&byte) = source.get(skeleton.len()) {
            let (len, mark) = opaque(&source[skeleton.len()..]).unwrap_or((1, byte));
            skeleton.resize(skeleton.len() + len, mark);
        }
        Self { source, skeleton }
    }

    pub fn code(&self, range: Range<usize>) -> &[u8] {
        self.skeleton.get(range).unwrap_or_default()
    }

    /// Where `token` is, if it is all that the range holds.
    pub fn lone_token(&self, range: Range<usize>, token: &str) -> Option<Range<usize>> {
        let code = self.code(range.clone());
        let start = range.start + code.len() - code.trim_ascii_start().len();
        (code.trim_ascii() == token.as_bytes()).then(|| start..start + token.len())
    }

    pub fn next_byte(&self, from: usize) -> Option<u8> {
        self.code(from..self.skeleton.len()).trim_ascii_start().first().copied()
    }

    /// Whether a range could be one argument of a macro: its brackets match, and it holds no directive.
    pub fn is_self_contained(&self, range: Range<usize>) -> bool {
        let mut depth = 0;
        let is_sound = self.code(range.clone()).iter().all(|byte| {
            depth += i32::from(b"([{".contains(byte)) - i32::from(b")]}".contains(byte));
            depth >= 0 && *byte != b'#' && (depth > 0 || !b",;".contains(byte))
        });
        is_sound && depth == 0 && !self.code(range).is_empty()
    }

    /// Each name in a range that is followed by an opening parenthesis, with the range up to the closing one.
    pub fn calls(&self, range: Range<usize>) -> Vec<(&str, Range<usize>)> {
        let (mut open, mut calls) = (Vec::new(), Vec::new());
        for at in range.clone() {
            match self.skeleton[at] {
                b'(' => open.push(at),
                b')' if let Some(start) = open.pop() => {
                    let before = self.skeleton[range.start..start].trim_ascii_end();
                    let name = before.rsplit(|&byte| !is_word_byte(byte)).next().unwrap_or_default();
                    calls.extend(std::str::from_utf8(name).ok().map(|name| (name, start..at)));
                }
                _ => {}
            }
        }
        calls
    }

    /// An edit, with spaces where its text would otherwise join a neighbouring token.
    pub fn spaced(&self, range: Range<usize>, text: &str) -> Edit {
        let space = |outer: Option<&u8>, inner: Option<u8>| {
            let is_operator = |byte: u8| b"+-*/%&|^<>=!".contains(&byte);
            let joins = |(&a, b)| (is_operator(a) && is_operator(b)) || (is_word_byte(a) && is_word_byte(b));
            if outer.zip(inner).is_some_and(joins) { " " } else { "" }
        };
        let before = space(self.source[..range.start].last(), text.bytes().next());
        let after = space(self.source.get(range.end), text.bytes().last());
        (range, format!("{before}{text}{after}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_line_drops_comments_and_keeps_literals() {
        let code = b"f(a, // it's \\\n more\r\n  \"x  /* \\\" */\", /* ) */ '\"', \\\n b)";
        assert_eq!(one_line(code), b"f(a, \"x  /* \\\" */\", '\"', b)");
    }

    #[test]
    fn parts_of_several_macro_arguments_are_not_self_contained() {
        for (code, expected) in
            [("f(a, ')')", true), ("a, b", false), ("x) + ID(y", false), ("a\n#if B\n", false)]
        {
            assert_eq!(Text::new(code.as_bytes()).is_self_contained(0..code.len()), expected, "{code}");
        }
    }
}
