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

/// The trials in a folder of results.
#[derive(Default)]
pub struct Journal {
    /// The trials by their keys.
    trials: HashMap<String, Trial>,
    /// The file that this process adds its trials to. A journal that is only read has none.
    own_file: Option<LockedFile>,
}

struct LockedFile {
    path: PathBuf,
    file: File,
}

/// The one field that a line of any format version has.
#[derive(Deserialize)]
struct Versioned {
    format_version: u32,
}

/// What one file of the journal holds.
#[derive(Default)]
struct FileContents {
    trials: Vec<Trial>,
    /// The length of the file without a last line that a kill has torn.
    intact_bytes: u64,
}

fn read_file(path: &Path) -> Result<FileContents, JournalError> {
    let bytes = std::fs::read(path).map_err(|error| JournalError::Unreadable { path: path.into(), error })?;
    let mut contents = FileContents::default();
    for (text, line) in bytes.split_inclusive(|&byte| byte == b'\n').zip(1..) {
        let json = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).trim_ascii();
        let newer = |version| JournalError::Newer { path: path.into(), version };
        match serde_json::from_slice::<Trial>(json) {
            Ok(trial) if trial.format_version > FORMAT_VERSION => return Err(newer(trial.format_version)),
            Ok(trial) => contents.trials.push(trial),
            Err(_) if json.is_empty() => {}
            Err(error) => {
                // A newer line may have other fields, and then its version is the better explanation.
                if let Ok(Versioned { format_version }) = serde_json::from_slice(json)
                    && format_version > FORMAT_VERSION
                {
                    return Err(newer(format_version));
                }
                if text.ends_with(b"\n") {
                    return Err(JournalError::Damaged { path: path.into(), line, error });
                }
                break;
            }
        }
        contents.intact_bytes += text.len() as u64;
    }
    Ok(contents)
}

/// The trials of all the journal's files in a folder of results.
fn read_folder(results: &Path) -> Result<Vec<Trial>, JournalError> {
    let folder = results.join(FOLDER);
    let list = || folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<PathBuf>>>();
    let mut paths = list().map_err(|error| JournalError::Unreadable { path: folder.clone(), error })?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == EXTENSION));
    paths.sort();
    let mut trials = Vec::new();
    for path in paths {
        trials.extend(read_file(&path)?.trials);
    }
    Ok(trials)
}

impl Journal {
    /// Reads the trials in a folder of results, if it has any.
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

    /// Reads the trials, and locks the file `name` to save new ones in.
    pub fn open(results: &Path, name: &str) -> Result<Self, JournalError> {
        let path = results.join(FOLDER).join(name).with_extension(EXTENSION);
        let unwritable = |error| JournalError::Unwritable { path: path.clone(), error };
        std::fs::create_dir_all(results.join(FOLDER)).map_err(unwritable)?;
        let mut file = OpenOptions::new().create(true).append(true).open(&path).map_err(unwritable)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => return Err(JournalError::Busy(path)),
            locked => locked.map_err(|error| unwritable(error.into()))?,
        }
        file.set_len(read_file(&path)?.intact_bytes).map_err(unwritable)?;
        if std::fs::read(&path).map_err(unwritable)?.last().is_some_and(|&byte| byte != b'\n') {
            file.write_all(b"\n").map_err(unwritable)?;
        }
        Ok(Self { own_file: Some(LockedFile { path, file }), ..Self::read(results)? })
    }

    /// Whether `trial` is news to the journal. Of two runs of one trial, the later counts.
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

    /// Forgets some trials, so that they are run again. They stay in their files.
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
        if let Some(LockedFile { path, file }) = &mut self.own_file {
            let line = serde_json::to_string(&trial).map_err(io::Error::from);
            line.and_then(|line| file.write_all((line + "\n").as_bytes()))
                .map_err(|error| JournalError::Unwritable { path: path.clone(), error })?;
        }
        self.trials.insert(trial.key.clone(), trial);
        Ok(())
    }
}
