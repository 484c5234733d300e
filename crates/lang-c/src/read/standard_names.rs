//! The names that the C library's headers take for themselves.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use casewright_subject::{Result, located, words_of};
use serde::{Deserialize, Serialize};

use super::includes::files_named_in;
use super::source_cache::{Learnt, SourceCache};
use super::toolchain::Toolchain;
use super::tools::run_or_fail;

/// What some standard headers hold, with all of GNU's extensions switched on.
#[derive(Default, Serialize, Deserialize)]
pub struct StandardNames {
    /// Every word of their declarations.
    pub declared: BTreeSet<String>,
    pub macros: BTreeSet<String>,
}

impl StandardNames {
    fn of_text(preprocessed: &str) -> Self {
        let mut names = Self::default();
        for line in preprocessed.lines().filter(|line| !line.starts_with("# ")) {
            let mut words = words_of(line.as_bytes()).map(String::from);
            if line.starts_with('#') {
                names.macros.extend(words.nth(1));
            } else {
                names.declared.extend(words);
            }
        }
        names
    }

    /// `work` is a folder for temporary files.
    pub fn of_headers(toolchain: &Toolchain, headers: &[&str], work: &Path) -> Result<Self> {
        let includes: String = headers.iter().map(|header| format!("#include <{header}>\n")).collect();
        let question = format!("names {} {includes}", toolchain.clang_version);
        SourceCache::new(&toolchain.cache).recall(&question, &toolchain.own_folders, || {
            let probe = located(&work.join("headers.c"));
            std::fs::write(&probe, &includes)?;
            let mut command = Command::new(&toolchain.clang);
            command.args(["-E", "-dD", "-D_GNU_SOURCE"]).arg(&probe);
            let text = run_or_fail(&mut command, "reading the standard headers")?;
            let mut files = files_named_in(text.as_bytes());
            files.retain(|file| *file != probe);
            Ok(Learnt { value: Self::of_text(&text), files })
        })
    }
}
