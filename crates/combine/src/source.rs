//! The text of an input file, and messages that point into it.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use crate::Error;

/// A range of offsets in a source.
pub type Span = Range<usize>;

/// The text of a file, with `\n` line ends and no byte-order mark.
#[derive(Debug, Clone, Default)]
pub struct Source {
    pub name: String,
    pub(crate) text: String,
}

impl Source {
    /// Reads UTF-8, or UTF-16 with a byte-order mark. `name` is for messages.
    pub fn decode(name: &str, bytes: &[u8]) -> Result<Self, Error> {
        if bytes.starts_with(b"\xd0\xcf\x11\xe0") {
            return Err(Error::Input(format!(
                "{name} is an xls workbook, or has a password; save rows as xlsx or CSV, and a model as text"
            )));
        }
        let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
        let source = Self { name: name.into(), text: text.replace("\r\n", "\n").replace('\r', "\n") };
        if source.text.contains('\0') {
            return Err(Error::Input(format!(
                "{name} is not text, or is UTF-16 without a byte-order mark; save it as UTF-8 text"
            )));
        }
        let is_stray = |character: char| character.is_ascii_control() && !character.is_whitespace();
        if let Some(at) = source.text.find(is_stray) {
            return Err(source.error(at..at + 1, "there is a control character here; remove it"));
        }
        if is_malformed && let Some(at) = source.text.find(char::REPLACEMENT_CHARACTER) {
            let message = format!("this is not valid {}; save the file as UTF-8", encoding.name());
            return Err(source.error(at..at + char::REPLACEMENT_CHARACTER.len_utf8(), message));
        }
        Ok(source)
    }

    /// Where `part`, which is a slice of the text, lies in it.
    pub(crate) fn span(&self, part: &str) -> Span {
        let start = part.as_ptr().addr() - self.text.as_ptr().addr();
        start..start + part.len()
    }

    /// A function from an offset in the text to the number of its line.
    pub(crate) fn line_numbers(&self) -> impl Fn(usize) -> usize + use<> {
        let ends: Vec<usize> = self.text.match_indices('\n').map(|(end, _)| end).collect();
        move |offset| ends.partition_point(|&end| end < offset) + 1
    }

    /// `message`, followed by the lines that `spans` lie in.
    pub(crate) fn quote(&self, spans: impl IntoIterator<Item = Span>, message: &str) -> String {
        let marks = spans.into_iter().map(|span| AnnotationKind::Primary.span(span));
        let snippet = Snippet::source(&self.text).path(&self.name).annotations(marks);
        Renderer::plain().render(&[Level::ERROR.no_name().primary_title(message).element(snippet)])
    }

    pub(crate) fn error(&self, span: Span, message: impl AsRef<str>) -> Error {
        Error::Input(self.quote([span], message.as_ref()))
    }

    /// An error about `part`, a slice of the text.
    pub(crate) fn error_at(&self, part: &str, message: impl AsRef<str>) -> Error {
        self.error(self.span(part), message)
    }
}
