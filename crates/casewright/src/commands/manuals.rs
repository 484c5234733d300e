//! `casewright completions` and `casewright man`, both made from the definitions of the arguments.

use std::path::PathBuf;

use anyhow::Context;
use casewright_pipeline::files::write_atomically;
use clap_complete::Shell;

use crate::exit::{CommandResult, Failure, Verdict};
use crate::messages::print;

#[derive(clap::Args)]
pub struct Completions {
    /// The shell that is to read them
    shell: Shell,
}

#[derive(clap::Args)]
pub struct Man {
    /// The folder to write them to, such as ~/.local/share/man/man1
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub fn completions(arguments: Completions, mut definition: clap::Command) -> CommandResult {
    let name = definition.get_name().to_string();
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut definition, name, &mut script);
    print(&script)?;
    Ok(Verdict::Passed)
}

pub fn man(arguments: Man, definition: clap::Command) -> CommandResult {
    let mut definition = definition.disable_help_subcommand(true);
    definition.build();
    let source = format!("{} {}", definition.get_name(), definition.get_version().unwrap_or_default());
    for command in definition.get_subcommands().chain([&definition]) {
        // The page's own synopsis would leave out the `--` before compiler flags.
        let usage = command.clone().render_usage().to_string().replace("Usage: ", "");
        let page = clap_mangen::Man::new(command.clone().override_usage(usage)).source(&source);
        let mut text = Vec::new();
        page.render(&mut text).context("cannot make a man page")?;
        write_atomically(&arguments.folder.join(page.get_filename()), &text)
            .map_err(|error| Failure::Input(error.into()))?;
    }
    Ok(Verdict::Passed)
}
