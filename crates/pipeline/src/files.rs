//! Writing results so that a reader never sees half of one.

use std::fs::Permissions;
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use casewright_subject::{Error, Result};
use walkdir::{DirEntry, WalkDir};

/// Names a file until it is whole.
const UNFINISHED: &str = ".casewright-unfinished-";

/// A result could not be written.
#[derive(Debug, thiserror::Error)]
#[error("cannot write {}", path.display())]
pub struct WriteError {
    path: PathBuf,
    source: std::io::Error,
}

impl From<WriteError> for Error {
    fn from(error: WriteError) -> Self {
        Self::Tool(format!("{error}: {}", error.source))
    }
}

pub fn make_folder(folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder)
        .map_err(|error| Error::input(format!("cannot make the folder {}: {error}", folder.display())))
}

/// Refuses a folder for results before any work is spent on them.
pub fn check_writable(folder: &Path) -> Result<()> {
    make_folder(folder)?;
    match tempfile::Builder::new().prefix(UNFINISHED).tempfile_in(folder) {
        Err(error) if matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem) => {
            Err(Error::input(format!(
                "cannot write to the folder {}: {error}; choose another with -o",
                folder.display()
            )))
        }
        // Whatever else is wrong is told when a result is written.
        _ => Ok(()),
    }
}

/// Writes a file that users commit. It keeps its line endings, and is not touched if nothing else would change.
pub fn write_text(path: &Path, text: &str) -> Result<()> {
    let old = std::fs::read(path).unwrap_or_default();
    let has_crlf =
        old.split_inclusive(|&byte| byte == b'\n').next().is_some_and(|line| line.ends_with(b"\r\n"));
    let new = if has_crlf { text.replace('\n', "\r\n") } else { text.into() };
    if new.as_bytes() == old { Ok(()) } else { Ok(write_atomically(path, new.as_bytes())?) }
}

/// Replaces `path` in one step, making its folder if need be. A file keeps its mode and its owner.
pub fn write_atomically(path: &Path, contents: &[u8]) -> std::result::Result<(), WriteError> {
    let write = || -> std::io::Result<()> {
        // A link has to stay a link, and `/dev/null` a device.
        if path.exists() && !path.is_file() {
            return std::fs::write(path, contents);
        }
        let path = path.canonicalize().unwrap_or_else(|_| path.into());
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder)?;
        let mut builder = tempfile::Builder::new();
        let mut file =
            builder.prefix(UNFINISHED).permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
        if let Ok(old) = path.metadata() {
            // Only root can give a file away, and some file systems have neither owners nor modes.
            let _ = fchown(file.as_file(), Some(old.uid()), Some(old.gid()));
            let _ = file.as_file().set_permissions(old.permissions());
        }
        file.as_file_mut().write_all(contents)?;
        file.as_file().sync_all()?;
        file.persist(&path)?;
        Ok(())
    };
    write().map_err(|source| WriteError { path: path.into(), source })
}

/// Removes what a run that was killed in mid-write left in a folder. No other run may be using it.
pub fn remove_unfinished(folder: &Path) {
    let is_ours = |entry: &DirEntry| {
        entry.depth() == 0
            || !entry.file_type().is_dir()
            || ["findings", "hints"].iter().any(|name| entry.file_name() == *name)
    };
    for entry in WalkDir::new(folder).into_iter().filter_entry(is_ours).flatten() {
        if entry.file_name().to_string_lossy().starts_with(UNFINISHED) {
            // It harms nothing if it stays.
            let _ = std::fs::remove_file(entry.path());
        }
    }
}
