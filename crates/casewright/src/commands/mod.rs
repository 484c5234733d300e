//! One module for each subcommand.

mod combine;
mod doctor;
mod generate;
mod mutate;

use clap::Subcommand;

use crate::exit::Ending;

#[derive(Subcommand)]
pub enum Command {
    /// Write unit tests for C files
    Gen(Box<generate::Arguments>),
    /// Score the suite that a project already has, by the mutants that it kills
    Mutate(Box<mutate::Arguments>),
    /// Print a small table of tests that holds every combination of any t values
    Combine(Box<combine::Arguments>),
    /// Check the toolchain, and say how to install what is missing
    Doctor,
}

impl Command {
    pub fn run(self) -> Ending {
        match self {
            Self::Gen(arguments) => generate::run(*arguments),
            Self::Mutate(arguments) => mutate::run(*arguments),
            Self::Doctor => doctor::run(),
            Self::Combine(arguments) => combine::run(*arguments),
        }
    }
}
