//! Collects the warnings about a model or a file of rows.

use crate::source::{Source, Span};

/// Things that are allowed but probably not meant.
#[derive(Debug, Default)]
pub struct Warnings {
    shown: Vec<String>,
    hidden: usize,
}

impl Warnings {
    /// The most warnings that are written out. More would bury the first, and each takes a pass over its file
    /// to write.
    pub(crate) const MOST_SHOWN: usize = 20;

    /// Adds a warning. Its text is made only if it will be shown.
    pub(crate) fn add(&mut self, message: impl FnOnce() -> String) {
        if self.shown.len() < Self::MOST_SHOWN {
            self.shown.push(message());
        } else {
            self.hidden += 1;
        }
    }

    /// Adds a warning that quotes a part of the source.
    pub(crate) fn add_at(&mut self, source: &Source, span: Span, message: impl FnOnce() -> String) {
        self.add(|| source.quote([span], &message()));
    }

    /// The messages since the last call.
    pub fn take(&mut self) -> Vec<String> {
        let Self { mut shown, hidden } = std::mem::take(self);
        if hidden > 0 {
            shown.push(format!("{hidden} more warnings are not shown"));
        }
        shown
    }
}
