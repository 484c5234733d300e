//! The command line of `gen`.

use std::path::PathBuf;

use casewright_lang_c::Framework;
use casewright_model::Criterion;

use crate::gate::Gates;
use crate::options::{OperatorNames, one_of};
use crate::searching::Searching;
use crate::session::Sources;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    pub sources: Sources,
    #[command(flatten)]
    pub searching: Searching,

    /// What to cover, separated by commas
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "branch,mcdc,mutation", value_parser = one_of(Criterion::ALL, Criterion::as_str))]
    pub criteria: Vec<Criterion>,
    #[command(flatten)]
    pub operators: OperatorNames,
    /// The command that builds the project's own suite. Only what that suite misses gets tests
    #[arg(long, value_name = "CMD", requires = "test")]
    pub build: Option<String>,
    /// The command that runs the project's own suite, and fails if a test does
    #[arg(long, value_name = "CMD", requires = "build")]
    pub test: Option<String>,
    /// Let the two commands, and so the mutants, also write to this folder or file
    #[arg(long, value_name = "PATH", requires = "build")]
    pub allow_write: Vec<PathBuf>,
    /// The test framework to write for [default: plain]
    #[arg(long, value_name = "NAME", value_parser = one_of(Framework::ALL, Framework::as_str))]
    pub framework: Option<Framework>,

    /// Rewrite the stored tests whose results have changed, instead of exiting with 1
    #[arg(long)]
    pub accept: bool,
    /// Ignore the stored tests, and replace them
    #[arg(long, conflicts_with = "accept")]
    pub fresh: bool,
    /// Search only in the functions that differ from this git revision. All stored tests are still checked
    #[arg(long, value_name = "REV")]
    pub in_diff: Option<String>,

    /// Print the inferred contracts as settings, and write no tests
    #[arg(long)]
    pub explain: bool,
    #[command(flatten)]
    pub gates: Gates,
}
