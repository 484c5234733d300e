//! Matching the names that users give.

use globset::{Glob, GlobSet, GlobSetBuilder};

use crate::{Error, Result};

/// The set that matches what any of the patterns does.
pub fn glob_set(patterns: &[String]) -> Result<GlobSet> {
    let invalid = |error: globset::Error| Error::Input(error.to_string());
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        set.add(Glob::new(pattern).map_err(invalid)?);
    }
    set.build().map_err(invalid)
}

/// "; did you mean ...?", if one of `known` is near enough.
pub fn suggestion<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let scored = known.into_iter().map(|other| (strsim::jaro_winkler(name, other), other));
    let best = scored.filter(|(score, _)| *score > 0.8).max_by(|a, b| a.0.total_cmp(&b.0));
    best.map_or(String::new(), |(_, other)| format!("; did you mean `{other}`?"))
}

/// The runs of letters, digits and underscores in a text.
pub fn words_of(text: &[u8]) -> impl Iterator<Item = &str> {
    let words = text.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_');
    words.filter(|word| !word.is_empty()).filter_map(|word| std::str::from_utf8(word).ok())
}

/// A name with an underscore for each character that an identifier cannot hold.
pub fn identifier_of(name: &str) -> String {
    name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect()
}
