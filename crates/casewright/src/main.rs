//! The `casewright` command: arguments, configuration, progress and wiring.

mod changes;
mod commands;
mod config;
mod confinement;
mod existing;
mod exit;
mod files;
mod interrupt;
mod mutants;
mod options;
mod owned_files;
mod progress;
mod searching;
mod session;
mod shard;
mod units;

use std::process::ExitCode;

use clap::Parser;

/// The search makes and drops millions of small test cases a second.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Writes small, readable unit-test suites for C, with no harness.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    exit::report(Cli::parse().command.run())
}
