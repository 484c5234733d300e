//! Whose fault a failure is.

use std::fmt::Display;
use std::io::ErrorKind;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The user's files, flags or settings are wrong.
    #[error("{0}")]
    Input(String),
    /// The toolchain or casewright failed.
    #[error("{0}")]
    Tool(String),
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// This crate writes only temporary files, so that is the disk that is full.
    pub(crate) fn full_disk(cause: impl Display) -> Self {
        let folder = std::env::temp_dir();
        Self::Tool(format!("cannot write to {}: {cause}; TMPDIR names another folder", folder.display()))
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        match error.kind() {
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => Self::full_disk(error),
            _ => Self::Tool(error.to_string()),
        }
    }
}

/// "; did you mean ...?", if one of `known` is near enough.
pub fn suggestion<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let scored = known.into_iter().map(|other| (strsim::jaro_winkler(name, other), other));
    let best = scored.filter(|(score, _)| *score > 0.8).max_by(|a, b| a.0.total_cmp(&b.0));
    best.map_or(String::new(), |(_, other)| format!("; did you mean `{other}`?"))
}
