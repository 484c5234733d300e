//! The stored trials: files of one JSON object a line, which only ever grow.
//!
//! Each process adds to a file of its own, with one write for each trial. So a kill can at most tear the last line.

use std::collections::HashMap;
use std::fs::{File, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::Trial;
use crate::trial::FORMAT_VERSION;

const FOLDER: &str = "trials";
const EXTENSION: &str = "jsonl";

#[derive(Debug, thiserror::Error)]
pub enum JournalError {
    #[error("cannot read {}: {error}", path.display())]
    Unreadable { path: PathBuf, error: io::Error },
    #[error("cannot write {}: {error}", path.display())]
    Unwritable { path: PathBuf, error: io::Error },
    #[error("another study is writing {}; wait for it, or choose another folder with -o", .0.display())]
    Busy(PathBuf),
    #[error("{}:{line}: this is no trial ({error}); delete the line to have its trial run again", path.display())]
    Damaged { path: PathBuf, line: usize, error: serde_json::Error },
    #[error("{} has format version {version}, and this casewright reads up to {FORMAT_VERSION}", path.display())]
    Newer { path: PathBuf, version: u32 },
}

#[derive(Default)]
pub struct Journal {
    trials: HashMap<String, Trial>,
    own: Option<(PathBuf, File)>,
}

#[derive(Deserialize)]
struct Versioned {
    format_version: u32,
}

/// The trials of a file, and the length of the part that holds them.
fn read_file(path: &Path) -> Result<(Vec<Trial>, u64), JournalError> {
    let bytes = std::fs::read(path).map_err(|error| JournalError::Unreadable { path: path.into(), error })?;
    let (mut trials, mut length) = (Vec::new(), 0);
    for (text, line) in bytes.split_inclusive(|&byte| byte == b'\n').zip(1..) {
        let json = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).trim_ascii();
        match serde_json::from_slice::<Trial>(json) {
            Ok(trial) if trial.format_version <= FORMAT_VERSION => trials.push(trial),
            _ if json.is_empty() => {}
            _ if let Ok(Versioned { format_version: version }) = serde_json::from_slice(json)
                && version > FORMAT_VERSION =>
            {
                return Err(JournalError::Newer { path: path.into(), version });
            }
            Err(error) if text.ends_with(b"\n") => {
                return Err(JournalError::Damaged { path: path.into(), line, error });
            }
            _ => break,
        }
        length += text.len() as u64;
    }
    Ok((trials, length))
}

fn read_folder(results: &Path) -> Result<Vec<Trial>, JournalError> {
    let folder = results.join(FOLDER);
    let list = || folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<PathBuf>>>();
    let mut paths = list().map_err(|error| JournalError::Unreadable { path: folder.clone(), error })?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == EXTENSION));
    paths.sort();
    let files = paths.iter().map(|path| Ok(read_file(path)?.0)).collect::<Result<Vec<_>, _>>()?;
    Ok(files.into_iter().flatten().collect())
}

impl Journal {
    /// The trials in a folder of results, if it has any.
    pub fn read(results: &Path) -> Result<Self, JournalError> {
        let mut journal = Self::default();
        if results.join(FOLDER).exists() {
            for trial in read_folder(results)? {
                if journal.lacks(&trial) {
                    journal.trials.insert(trial.key.clone(), trial);
                }
            }
        }
        Ok(journal)
    }

    /// Reads the trials, and takes the file of this name for those to come.
    pub fn open(results: &Path, name: &str) -> Result<Self, JournalError> {
        let path = results.join(FOLDER).join(name).with_extension(EXTENSION);
        let unwritable = |error| JournalError::Unwritable { path: path.clone(), error };
        std::fs::create_dir_all(results.join(FOLDER)).map_err(unwritable)?;
        let mut file = OpenOptions::new().create(true).append(true).open(&path).map_err(unwritable)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => return Err(JournalError::Busy(path)),
            locked => locked.map_err(|error| unwritable(error.into()))?,
        }
        file.set_len(read_file(&path)?.1).map_err(unwritable)?;
        if std::fs::read(&path).map_err(unwritable)?.last().is_some_and(|&byte| byte != b'\n') {
            file.write_all(b"\n").map_err(unwritable)?;
        }
        Ok(Self { own: Some((path, file)), ..Self::read(results)? })
    }

    /// Of two runs of one trial, the later counts.
    fn lacks(&self, trial: &Trial) -> bool {
        self.trials.get(&trial.key).is_none_or(|known| known.ended < trial.ended)
    }

    /// Copies the trials of another folder of results.
    pub fn merge(&mut self, results: &Path) -> Result<(), JournalError> {
        for trial in read_folder(results)? {
            if self.lacks(&trial) {
                self.save(trial)?;
            }
        }
        Ok(())
    }

    /// Has trials run again. They stay in their files.
    pub fn set_aside(&mut self, is_unwanted: impl Fn(&Trial) -> bool) {
        self.trials.retain(|_, trial| !is_unwanted(trial));
    }

    pub fn trial_count(&self) -> usize {
        self.trials.len()
    }

    pub(crate) fn get(&self, key: &str) -> Option<&Trial> {
        self.trials.get(key)
    }

    pub(crate) fn save(&mut self, trial: Trial) -> Result<(), JournalError> {
        if let Some((path, file)) = &mut self.own {
            let line = serde_json::to_string(&trial).map_err(io::Error::from);
            line.and_then(|line| file.write_all((line + "\n").as_bytes()))
                .map_err(|error| JournalError::Unwritable { path: path.clone(), error })?;
        }
        self.trials.insert(trial.key.clone(), trial);
        Ok(())
    }
}
