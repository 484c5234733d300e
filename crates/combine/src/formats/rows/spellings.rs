//! Looks up names and values as people and spreadsheets respell them.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

/// A map from texts to what they mean. Differences in blanks, case and quotes are ignored wherever one
/// meaning still remains, because spreadsheets change the case of `true` even for a model in which case
/// matters.
pub struct Spellings<T> {
    exact: HashMap<String, T>,
    /// The meanings by the texts' loose forms. A loose form that has several meanings maps to none.
    loose: HashMap<String, Option<T>>,
}

impl<T> Default for Spellings<T> {
    fn default() -> Self {
        Self { exact: HashMap::new(), loose: HashMap::new() }
    }
}

impl<T: Copy> Spellings<T> {
    /// Adds a text, unless it has a meaning already. `agrees` tells whether an earlier meaning of the same
    /// loose form is as good as this one.
    pub fn add(&mut self, text: &str, meaning: T, agrees: impl Fn(T) -> bool) {
        if self.exact.contains_key(text) {
            return;
        }
        self.exact.insert(text.into(), meaning);
        let known = self.loose.entry(loose(text)).or_insert(Some(meaning));
        if !known.is_some_and(agrees) {
            *known = None;
        }
    }

    pub fn find(&self, field: &str) -> Option<T> {
        let find = |text: &str| self.exact.get(text).copied().or_else(|| *self.loose.get(&loose(text))?);
        find(field).or_else(|| find(&unquoted(field)?))
    }
}

/// `text` without the quotes that a spreadsheet puts around some fields.
pub fn unquoted(text: &str) -> Option<String> {
    Some(text.strip_prefix('"')?.strip_suffix('"')?.replace("\"\"", "\""))
}

/// The form in which texts are equal that differ only in blanks, in case or in the encoding of accents.
fn loose(text: &str) -> String {
    let words: Vec<&str> = text.split_whitespace().collect();
    words.join(" ").nfc().collect::<String>().to_lowercase()
}
