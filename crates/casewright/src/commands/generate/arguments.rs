//! The command line of `gen`.

use std::num::NonZeroU64;
use std::path::PathBuf;
use std::time::Duration;

use casewright_engine::AlgorithmName;
use casewright_lang_c::Framework;
use casewright_model::Criterion;

use crate::options::{OperatorNames, one_of, parse_budget};
use crate::session::Sources;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    pub sources: Sources,
    /// Another C file that the unit needs; it is linked, not tested
    #[arg(long, value_name = "OTHER.c")]
    pub link: Vec<PathBuf>,
    /// Search time for each file
    #[arg(long, value_name = "TIME", value_parser = parse_budget, default_value = "10s")]
    pub budget: Duration,
    /// Search for this many runs instead of for a time, which makes the result repeatable
    #[arg(long, value_name = "N", conflicts_with = "budget")]
    pub runs: Option<NonZeroU64>,
    /// Seed of the search
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub seed: u64,
    /// How to search
    #[arg(long, value_name = "NAME", default_value = "guided", value_parser = one_of(AlgorithmName::ALL, AlgorithmName::as_str))]
    pub algorithm: AlgorithmName,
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
    /// The test framework to write for [default: plain]
    #[arg(long, value_name = "NAME", value_parser = one_of(Framework::ALL, Framework::as_str))]
    pub framework: Option<Framework>,
    /// Replace a function from outside the unit's file with a stub
    #[arg(long, value_name = "NAME")]
    pub stub: Vec<String>,
    /// Print the inferred contracts as settings, and write no tests
    #[arg(long)]
    pub explain: bool,
    /// Exit with 1 if there is a finding; hints do not count
    #[arg(long)]
    pub fail_on_findings: bool,
    /// Overwrite test files that have been edited
    #[arg(long)]
    pub force: bool,
}
