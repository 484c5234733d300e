//! How a command ends, and the exit status of each ending.

use std::process::ExitCode;

use casewright_pipeline::files::WriteError;
use casewright_subject::Error;

use crate::messages;
pub use casewright_pipeline::Verdict;

pub const HELP: &str = "Exit status: 0 the job was done; 1 it was done, and a gate failed; \
    2 the call or the input is wrong; 3 the toolchain or casewright failed; 130 it was interrupted before it had an answer.";
/// What a shell reports for a program that Ctrl-C ended.
pub const INTERRUPTED_STATUS: u8 = 130;

pub type Ending = Result<Verdict, Failure>;

/// The job was not done.
#[derive(Debug)]
pub enum Failure {
    /// The call or the input is wrong.
    Input(anyhow::Error),
    /// The toolchain or casewright failed.
    Tool(anyhow::Error),
    /// Ctrl-C came at a moment when there was nothing to hand over.
    Interrupted(anyhow::Error),
}

impl Failure {
    pub fn input(message: impl std::fmt::Display) -> Self {
        Self::Input(anyhow::anyhow!("{message}"))
    }

    pub fn status(&self) -> u8 {
        match self {
            Self::Input(_) => 2,
            Self::Tool(_) => 3,
            Self::Interrupted(_) => INTERRUPTED_STATUS,
        }
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (Self::Input(error) | Self::Tool(error) | Self::Interrupted(error)) = self;
        write!(f, "{error:#}")
    }
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        Self::Tool(error)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Input(_) => Self::Input(error.into()),
            Error::Tool(_) => Self::Tool(error.into()),
            Error::Interrupted(_) => Self::Interrupted(error.into()),
        }
    }
}

impl From<WriteError> for Failure {
    fn from(error: WriteError) -> Self {
        Self::Tool(error.into())
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Self::Tool(error.into())
    }
}

/// Prints a failure and gives the status to exit with.
pub fn report(ending: Ending) -> ExitCode {
    match ending {
        Ok(Verdict::Passed) => ExitCode::SUCCESS,
        Ok(Verdict::GateFailed) => ExitCode::from(1),
        Ok(Verdict::Interrupted) => ExitCode::from(INTERRUPTED_STATUS),
        Err(failure) => {
            messages::error(&failure);
            ExitCode::from(failure.status())
        }
    }
}
