//! One module for each subcommand.

mod combine;

use clap::Subcommand;

use crate::exit::Ending;

#[derive(Subcommand)]
pub enum Command {
    /// Print a small table of tests that holds every combination of any t values
    Combine(combine::Arguments),
}

impl Command {
    pub fn run(self) -> Ending {
        match self {
            Self::Combine(arguments) => combine::run(arguments),
        }
    }
}
