//! `casewright report`.

use crate::exit::{Ending, Failure};

#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_: Arguments) -> Ending {
    Err(Failure::input("`report` is not built yet"))
}
