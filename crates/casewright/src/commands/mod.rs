//! One module for each subcommand.

use clap::Subcommand;

use crate::exit::Ending;

#[derive(Subcommand)]
pub enum Command {}

impl Command {
    pub fn run(self) -> Ending {
        match self {}
    }
}
