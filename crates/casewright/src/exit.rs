//! How a command ends, and the exit status of each ending.

use std::process::ExitCode;

use crate::messages;

pub const HELP: &str = "Exit status: 0 the job was done; 1 it was done, and a gate failed; \
    2 the call or the input is wrong; 3 the toolchain or casewright failed; 130 it was interrupted before it had an answer.";
/// What a shell reports for a program that Ctrl-C ended.
pub const INTERRUPTED_STATUS: u8 = 130;

pub type Ending = Result<Verdict, Failure>;

/// How a job ended that met no error.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    /// A gate that the user asked for did not hold.
    GateFailed,
    /// Ctrl-C or `SIGTERM` came before the job had its answer.
    Interrupted,
}

/// The job was not done.
#[derive(Debug)]
pub enum Failure {
    /// The call or the input is wrong.
    Input(anyhow::Error),
    /// The toolchain or casewright failed.
    Tool(anyhow::Error),
}

impl Failure {
    pub fn input(message: impl std::fmt::Display) -> Self {
        Self::Input(anyhow::anyhow!("{message}"))
    }

    pub fn status(&self) -> u8 {
        match self {
            Self::Input(_) => 2,
            Self::Tool(_) => 3,
        }
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (Self::Input(error) | Self::Tool(error)) = self;
        write!(f, "{error:#}")
    }
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        Self::Tool(error)
    }
}

impl From<casewright_lang_c::Error> for Failure {
    fn from(error: casewright_lang_c::Error) -> Self {
        match error {
            casewright_lang_c::Error::Input(_) => Self::Input(error.into()),
            casewright_lang_c::Error::Tool(_) => Self::Tool(error.into()),
        }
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
