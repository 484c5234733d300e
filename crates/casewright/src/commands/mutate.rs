//! `casewright mutate`: scores the suite that a project already has.

use std::path::PathBuf;

use casewright_lang_c::{CSettings, Wishes};
use casewright_pipeline::mutate::{self, Options};
use casewright_pipeline::{Commands, ResultsFolder, Verdict};
use casewright_subject::Result;

use crate::config::Config;
use crate::context::{FolderUse, c_settings, run_pipeline};
use crate::exit::Ending;
use crate::gate::ScoreGate;
use crate::options::OperatorNames;
use crate::sources::Sources;

#[derive(clap::Args)]
pub struct Arguments {
    /// The command that builds the suite. It runs once, in a copy of the current folder
    #[arg(long, value_name = "CMD")]
    build: String,
    /// The command that runs the suite, and fails if a test does
    #[arg(long, value_name = "CMD")]
    test: String,
    /// Let the two commands, and so the mutants, also write to this folder or file
    #[arg(long, value_name = "PATH")]
    allow_write: Vec<PathBuf>,
    #[command(flatten)]
    sources: Sources,
    #[command(flatten)]
    operators: OperatorNames,
    #[command(flatten)]
    gate: ScoreGate,
    /// Only the mutants on lines that differ from this git revision, and in functions that use a declaration that does
    #[arg(long, value_name = "REV")]
    in_diff: Option<String>,
}

impl Arguments {
    fn score(self, folder: &ResultsFolder) -> Result<Verdict> {
        let sources = &self.sources;
        let options = Options {
            commands: Commands { build: self.build, test: self.test, allowed: self.allow_write },
            operators: self.operators.names,
            in_diff: self.in_diff,
            gate: self.gate.gate(),
        };
        options.check(sources.shard.is_some())?;
        let config = &Config::load(sources.config.as_deref())?;
        // The project's own build links the code, and its own tests call it.
        let wishes = Wishes { excluded: config.exclude_functions.clone(), ..Wishes::default() };
        let settings = CSettings { links: None, wishes, ..c_settings(sources, config, &[], &[])? };
        run_pipeline(sources, folder, FolderUse::Writes, config, settings, |session| {
            mutate::run(session, &options)
        })
    }
}

pub fn run(arguments: Arguments) -> Ending {
    let folder = ResultsFolder::new(arguments.sources.output.clone());
    let ending = arguments.score(&folder);
    folder.note_ending(&ending);
    Ok(ending?)
}
