//! The command line of `gen`.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use casewright_engine::AlgorithmName;
use casewright_lang_c::Framework;
use casewright_model::Criterion;

use crate::options::{one_of, operator_names, parse_budget};

#[derive(clap::Args)]
pub struct Arguments {
    /// The C files to test. With -p and none, every C file of the project
    #[arg(value_name = "FILE.c", required_unless_present = "project")]
    pub files: Vec<PathBuf>,
    /// Another C file that the unit needs; it is linked, not tested
    #[arg(long, value_name = "OTHER.c")]
    pub link: Vec<PathBuf>,
    /// Take flags and files to link from this folder's compile_commands.json
    #[arg(short, long, value_name = "BUILD_DIR")]
    pub project: Option<PathBuf>,
    /// Where to write the suites, the findings and report.json
    #[arg(short, long, value_name = "DIR", default_value = "casewright-out")]
    pub output: PathBuf,
    /// Search time for each file
    #[arg(long, value_name = "TIME", value_parser = parse_budget, default_value = "10s")]
    pub budget: Duration,
    /// Search for this many runs instead of for a time, which makes the result repeatable
    #[arg(long, value_name = "N", conflicts_with = "budget")]
    pub runs: Option<NonZeroU64>,
    /// Seed of the search
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub seed: u64,
    /// Workers to run side by side [default: one for each core]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// How to search
    #[arg(long, value_name = "NAME", default_value = "guided", value_parser = one_of(AlgorithmName::ALL, AlgorithmName::as_str))]
    pub algorithm: AlgorithmName,
    /// Test only the functions that match
    #[arg(long, value_name = "GLOB")]
    pub function: Vec<String>,
    /// What to cover, separated by commas
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "branch,mcdc,mutation", value_parser = one_of(Criterion::ALL, Criterion::as_str))]
    pub criteria: Vec<Criterion>,
    /// The kinds of mutant, separated by commas. A kind that is named gives all its replacements
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "default", value_parser = operator_names())]
    pub operators: Vec<String>,
    /// The test framework to write for [default: plain]
    #[arg(long, value_name = "NAME", value_parser = one_of(Framework::ALL, Framework::as_str))]
    pub framework: Option<Framework>,
    /// Replace a function from outside the unit's file with a stub
    #[arg(long, value_name = "NAME")]
    pub stub: Vec<String>,
    /// Settings to use [default: casewright.toml, if there is one]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Print the inferred contracts as settings, and write no tests
    #[arg(long)]
    pub explain: bool,
    /// Exit with 1 if there is a finding; hints do not count
    #[arg(long)]
    pub fail_on_findings: bool,
    /// Overwrite test files that have been edited
    #[arg(long)]
    pub force: bool,
    /// Compiler flags, such as -I and -D
    #[arg(last = true, value_name = "CFLAGS")]
    pub flags: Vec<String>,
}
