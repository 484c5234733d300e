//! One module for each subcommand.

mod doctor;
mod generate;

use clap::Subcommand;

use crate::exit::Ending;

#[derive(Subcommand)]
pub enum Command {
    /// Write unit tests for C files
    Gen(Box<generate::Arguments>),
    /// Check the toolchain, and say how to install what is missing
    Doctor,
}

impl Command {
    pub fn run(self) -> Ending {
        match self {
            Self::Gen(arguments) => generate::run(*arguments),
            Self::Doctor => doctor::run(),
        }
    }
}
