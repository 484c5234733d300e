//! Reads a project from `compile_commands.json`, and works out what each of its files has to link.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::analysis::symbols;
use crate::error::{Error, Result};
use crate::flags::Flags;
use crate::parallel;
use crate::source::SourceFile;
use crate::toolchain::Toolchain;

const MAX_RESPONSE_DEPTH: u32 = 8;
const LAUNCHERS: [&str; 3] = ["ccache", "sccache", "distcc"];

#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    command: Option<String>,
    arguments: Option<Vec<String>>,
}

pub struct Project {
    /// The C files, each once, with the flags of its first entry.
    pub files: Vec<SourceFile>,
}

fn split(text: &str, origin: &Path) -> Result<Vec<String>> {
    shlex::split(text)
        .ok_or_else(|| Error::Input(format!("{} holds a command with an unclosed quote", origin.display())))
}

fn expand_response_files(words: Vec<String>, directory: &Path, depth: u32) -> Result<Vec<String>> {
    let mut expanded = Vec::new();
    for word in words {
        let Some(path) = word.strip_prefix('@').map(|name| directory.join(name)) else {
            expanded.push(word);
            continue;
        };
        if depth == MAX_RESPONSE_DEPTH {
            return Err(Error::Input(format!("the response file {} includes itself", path.display())));
        }
        let text = std::fs::read_to_string(&path).map_err(|error| {
            Error::Input(format!("cannot read the response file {}: {error}", path.display()))
        })?;
        expanded.extend(expand_response_files(split(&text.replace('\r', ""), &path)?, directory, depth + 1)?);
    }
    Ok(expanded)
}

/// `build` is the database or its folder. `extra` flags are added to every file's.
pub fn read_project(build: &Path, extra: &Flags) -> Result<Project> {
    let path = if build.is_dir() { build.join("compile_commands.json") } else { build.to_path_buf() };
    let name = path.display();
    let text = std::fs::read_to_string(&path).map_err(|error| {
        Error::Input(format!("cannot read {name}: {error}; CMake writes it with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON, and `bear -- make` does too"))
    })?;
    let entries: Vec<Entry> = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| Error::Input(format!("{name} is not a compilation database: {error}")))?;
    let (mut files, mut seen) = (Vec::new(), BTreeSet::new());
    for entry in
        entries.into_iter().filter(|entry| entry.file.extension().is_some_and(|extension| extension == "c"))
    {
        let directory = path.parent().unwrap_or(build).join(&entry.directory);
        let file = directory.join(&entry.file);
        let file = file.canonicalize().unwrap_or(file);
        let words = match (entry.arguments, entry.command) {
            (Some(arguments), _) => arguments,
            (None, Some(command)) => split(&command, &path)?,
            (None, None) => {
                return Err(Error::Input(format!(
                    "in {name}, {} has neither `command` nor `arguments`",
                    file.display()
                )));
            }
        };
        if seen.insert(file.clone()) {
            let words = expand_response_files(words, &directory, 0)?;
            let mut words = words
                .into_iter()
                .skip_while(|word| LAUNCHERS.iter().any(|launcher| word.ends_with(launcher)));
            let compiler = words.next();
            let mut flags = Flags::for_host(compiler.as_deref(), &words.collect::<Vec<_>>(), &directory);
            flags.append(extra.clone());
            files.push(SourceFile { path: file, flags });
        }
    }
    if files.is_empty() {
        return Err(Error::Input(format!("{name} lists no C files")));
    }
    Ok(Project { files })
}

impl Project {
    /// For each file, the indexes of the files that define what it needs, and of those that they need.
    /// A file that does not compile, or that has a `main`, is never linked.
    pub fn links(&self, toolchain: &Toolchain, work: &Path, jobs: usize) -> Vec<Vec<usize>> {
        let tables = parallel::map(&self.files, jobs, |index, file| {
            let stem = work.join(format!("scan{index}"));
            let table = file
                .prepare(toolchain, &stem, false)
                .map(|prepared| symbols(&prepared.tree))
                .unwrap_or_default();
            // It is only left behind for the folder's own removal.
            let _ = std::fs::remove_file(stem.with_extension("i"));
            table
        });
        let mut definers: BTreeMap<&String, Vec<usize>> = BTreeMap::new();
        for (index, (_, offers)) in
            tables.iter().enumerate().filter(|(_, (_, offers))| !offers.contains("main"))
        {
            offers.iter().for_each(|name| definers.entry(name).or_default().push(index));
        }
        let resolve = |unit: usize| {
            let (mut chosen, mut defined): (_, BTreeSet<&String>) =
                (vec![unit], tables[unit].1.iter().collect());
            let mut next = 0;
            while let Some(&file) = chosen.get(next) {
                next += 1;
                for name in tables[file].0.keys() {
                    // Of several definitions, the nearest one that clashes with nothing is meant.
                    let nearness = |other: &&usize| {
                        self.files[**other]
                            .path
                            .components()
                            .zip(self.files[file].path.components())
                            .take_while(|(a, b)| a == b)
                            .count()
                    };
                    let fitting = definers
                        .get(name)
                        .into_iter()
                        .flatten()
                        .filter(|&&other| tables[other].1.iter().all(|name| !defined.contains(name)));
                    if let Some(&other) = fitting.rev().max_by_key(nearness) {
                        defined.extend(&tables[other].1);
                        chosen.push(other);
                    }
                }
            }
            chosen.split_off(1)
        };
        (0..self.files.len()).map(resolve).collect()
    }
}
