//! Changes to preprocessed text.

use std::ops::Range;

pub struct Edit {
    pub at: usize,
    pub removed: usize,
    pub inserted: String,
}

impl Edit {
    pub fn insert(at: usize, text: impl Into<String>) -> Self {
        Self { at, removed: 0, inserted: text.into() }
    }
}

/// `original[range]` with the edits, which lie within it. Those at one place keep their order.
pub fn apply(original: &[u8], range: Range<usize>, edits: &mut [Edit]) -> Vec<u8> {
    edits.sort_by_key(|edit| edit.at);
    let (mut text, mut copied) = (Vec::new(), range.start);
    for edit in edits {
        text.extend_from_slice(&original[copied.min(edit.at)..edit.at]);
        // The space keeps it from joining a keyword, as in `return*p`.
        text.push(b' ');
        text.extend_from_slice(edit.inserted.as_bytes());
        copied = copied.max(edit.at + edit.removed);
    }
    text.extend_from_slice(&original[copied..range.end]);
    text
}
