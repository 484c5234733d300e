//! `casewright study`.

use crate::exit::{Ending, Failure};

#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_: Arguments) -> Ending {
    Err(Failure::input("`study` is not built yet"))
}
