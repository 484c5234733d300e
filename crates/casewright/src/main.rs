//! The `casewright` command: arguments, configuration, progress and wiring.

mod budget;
mod changes;
mod commands;
mod config;
mod confinement;
mod existing;
mod exit;
mod files;
mod folder_lock;
mod gate;
mod interrupt;
mod messages;
mod mutants;
mod options;
mod owned_files;
mod parts;
mod progress;
mod report_file;
mod searching;
mod session;
mod shard;
mod suite_names;
mod units;
mod unmatched;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

/// The search makes and drops millions of small test cases a second.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Writes small, readable unit-test suites for C, with no harness.
#[derive(Parser)]
#[command(version, after_long_help = exit::HELP)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
    /// Show no progress; results, warnings and errors still appear
    #[arg(short, long, global = true, display_order = 900)]
    quiet: bool,
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    messages::set_quiet(cli.quiet);
    exit::report(cli.command.run(Cli::command))
}
