//! Small changes to the code under test, which a good suite notices.

/// An index into [`crate::Program::mutants`].
pub type MutantId = u32;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Mutant {
    /// The front end's number for the enclosing function.
    pub function: u32,
    /// False for one that other tests kill already.
    pub is_wanted: bool,
}

/// One test of a batch, run with one mutant switched on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct MutantRun {
    pub test: usize,
    pub mutant: MutantId,
    pub fuel: u32,
}

/// How a test fails on a mutant.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Death {
    Check,
    Crash,
    Timeout,
}

impl Death {
    pub fn name(self) -> &'static str {
        match self {
            Self::Check => "check",
            Self::Crash => "crash",
            Self::Timeout => "timeout",
        }
    }
}
