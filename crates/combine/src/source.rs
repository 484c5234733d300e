//! The text of an input file, and messages that point into it.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use crate::Error;

pub type Span = Range<usize>;

/// Text with `\n` line ends and no byte-order mark.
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
        match source.text.find(char::REPLACEMENT_CHARACTER).filter(|_| is_malformed) {
            Some(at) => {
                let message = format!("this is not valid {}; save the file as UTF-8", encoding.name());
                Err(source.error(at..at + char::REPLACEMENT_CHARACTER.len_utf8(), message))
            }
            None => Ok(source),
        }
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

/// Things that are allowed but probably not meant.
#[derive(Debug, Default)]
pub struct Warnings {
    shown: Vec<String>,
    hidden: usize,
}

impl Warnings {
    /// More would bury the first, and each takes a pass over its file to write.
    pub(crate) const MOST_SHOWN: usize = 20;

    pub(crate) fn add(&mut self, message: impl FnOnce() -> String) {
        if self.shown.len() < Self::MOST_SHOWN {
            self.shown.push(message());
        } else {
            self.hidden += 1;
        }
    }

    pub(crate) fn add_at(&mut self, source: &Source, span: Span, message: impl FnOnce() -> String) {
        self.add(|| source.quote([span], &message()));
    }

    /// The messages since the last call.
    pub fn take(&mut self) -> Vec<String> {
        let Self { mut shown, hidden } = std::mem::take(self);
        shown.extend((hidden > 0).then(|| format!("{hidden} more warnings are not shown")));
        shown
    }
}

/// The one of `known` that `name` is most likely a slip for.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    let allowed = (name.chars().count() / 3).clamp(1, 4);
    let near = known
        .into_iter()
        .filter(|known| known.len().abs_diff(name.len()) <= 4 * allowed && name.len() < 1000);
    let scored = near.map(|known| (strsim::osa_distance(&name, &known.to_lowercase()), known));
    let (distance, known) = scored.min_by_key(|&(distance, _)| distance)?;
    (distance <= allowed && distance < name.chars().count()).then_some(known)
}

/// The end of a message about an unknown `name`: a near one, or else the first few there are.
pub fn suggestion<'a>(name: &str, known: impl Iterator<Item = &'a str> + Clone) -> String {
    if let Some(near) = nearest(name, known.clone()) {
        return format!("; did you mean `{near}`?");
    }
    let listed: Vec<String> = known.clone().take(6).map(|known| format!("`{known}`")).collect();
    format!("; there are {}{}", listed.join(", "), if known.count() > 6 { " and more" } else { "" })
}
