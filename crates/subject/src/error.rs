//! Whose fault a failure is.

use std::fmt::Display;
use std::io::ErrorKind;

const CURE_OF_FULL_DISK: &str = "TMPDIR names another folder";

/// Why a job was not done. A fault in the code under test is a result, and never an error.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The user's files, flags or settings are wrong.
    #[error("{0}")]
    Input(String),
    /// The toolchain or casewright failed.
    #[error("{0}")]
    Tool(String),
    /// Ctrl-C came at a moment when there was nothing to hand over.
    #[error("{0}")]
    Interrupted(String),
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub fn input(message: impl Display) -> Self {
        Self::Input(message.to_string())
    }

    /// The error for a disk that is too full for temporary files. Results are written with errors of their own.
    pub fn full_disk(cause: impl Display) -> Self {
        let folder = std::env::temp_dir();
        Self::Tool(format!("cannot write to {}: {cause}; {CURE_OF_FULL_DISK}", folder.display()))
    }

    pub fn is_full_disk(&self) -> bool {
        self.to_string().ends_with(CURE_OF_FULL_DISK)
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
