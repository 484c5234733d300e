//! A copy of a project's folder that builds and tests as the original does, without reaching back into it.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use memchr::memmem;
use walkdir::{DirEntry, WalkDir};

const MAX_BYTES: u64 = 4 << 30;
const MAX_FILES: usize = 500_000;
/// Larger files are copied as they are.
const MAX_TEXT_BYTES: u64 = 64 << 20;
const OWNER_WRITES: u32 = 0o200;

pub struct Replica {
    pub root: PathBuf,
    /// The names of the folder that it was copied from.
    origins: Vec<PathBuf>,
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-.+~".contains(&byte) || !byte.is_ascii()
}

/// `text` with `to` wherever a path starts with the folder `from`.
fn relocated(text: &[u8], from: &[u8], to: &[u8]) -> Vec<u8> {
    let (mut changed, mut copied) = (Vec::new(), 0);
    for at in memmem::find_iter(text, from) {
        let word = text[..at].rsplit(|&byte| !is_name_byte(byte) && byte != b'/').next().unwrap_or_default();
        // What comes before a path is nothing, or a flag such as `-I`.
        let starts_path = word.is_empty() || (word.starts_with(b"-") && !word.contains(&b'/'));
        if starts_path && text.get(at + from.len()).is_none_or(|&byte| !is_name_byte(byte)) {
            changed.extend([&text[copied..at], to].concat());
            copied = at + from.len();
        }
    }
    changed.extend_from_slice(&text[copied..]);
    changed
}

/// What is below `root`, except for git's own folder and those `left_out`.
fn entries(root: &Path, left_out: &[PathBuf]) -> io::Result<Vec<DirEntry>> {
    let is_wanted =
        |entry: &DirEntry| entry.file_name() != ".git" && !left_out.iter().any(|path| path == entry.path());
    let (mut all, mut bytes) = (Vec::new(), 0);
    for entry in WalkDir::new(root).min_depth(1).into_iter().filter_entry(is_wanted) {
        let entry = entry?;
        bytes += entry.metadata()?.len();
        if bytes > MAX_BYTES || all.len() == MAX_FILES {
            let message = format!("it is past the limit of {} GB or {MAX_FILES} files", MAX_BYTES >> 30);
            return Err(io::Error::new(ErrorKind::FileTooLarge, message));
        }
        all.push(entry);
    }
    Ok(all)
}

impl Replica {
    /// Copies the first of `origins`, which are the names of one folder, to the new folder `root`.
    pub fn new(origins: &[PathBuf], root: PathBuf, left_out: &[PathBuf]) -> io::Result<Self> {
        let (all, replica) = (entries(&origins[0], left_out)?, Self { root, origins: origins.to_vec() });
        fs::create_dir_all(&replica.root)?;
        for entry in all {
            let named = |error: io::Error| {
                io::Error::new(error.kind(), format!("{}: {error}", entry.path().display()))
            };
            replica.copy(&entry).map_err(named)?;
        }
        Ok(replica)
    }

    /// A command or a path of the original, as it has to be for the copy.
    pub fn relocate(&self, text: &OsStr) -> OsString {
        let to = self.root.as_os_str().as_bytes();
        let change = |text: Vec<u8>, from: &PathBuf| relocated(&text, from.as_os_str().as_bytes(), to);
        OsString::from_vec(self.origins.iter().fold(text.as_bytes().to_vec(), change))
    }

    fn copy(&self, entry: &DirEntry) -> io::Result<()> {
        let (from, metadata) = (entry.path(), entry.metadata()?);
        let to = self.root.join(from.strip_prefix(&self.origins[0]).map_err(io::Error::other)?);
        if metadata.is_dir() {
            fs::create_dir(to)?;
        } else if metadata.is_symlink() {
            let target = from.canonicalize().or_else(|_| from.read_link())?;
            symlink(self.relocate(target.as_os_str()), to)?;
        } else if metadata.is_file() {
            let contents = (metadata.len() <= MAX_TEXT_BYTES).then(|| fs::read(from)).transpose()?;
            // Build systems such as CMake write the folder's absolute path into their files.
            match contents.filter(|contents| !contents.contains(&0)) {
                Some(text) => fs::write(&to, self.relocate(OsStr::from_bytes(&text)).as_bytes())?,
                None => drop(fs::copy(from, &to)?),
            }
            fs::set_permissions(
                &to,
                PermissionsExt::from_mode(metadata.permissions().mode() | OWNER_WRITES),
            )?;
            // With the times kept, only what depends on a changed file is built again.
            File::open(&to)?.set_modified(metadata.modified()?)?;
        }
        Ok(())
    }

    /// Marks as new each file with one of these extensions that mentions one of `names`.
    pub fn touch_mentions(&self, extensions: &[&str], names: &[&OsStr]) -> io::Result<()> {
        for entry in entries(&self.root, &[])? {
            let extension = entry.path().extension().unwrap_or_default();
            if entry.file_type().is_file() && extensions.iter().any(|known| extension == *known) {
                let text = fs::read(entry.path())?;
                if names.iter().any(|name| memmem::find(&text, name.as_bytes()).is_some()) {
                    fs::write(entry.path(), text)?;
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::relocated;

    #[test]
    fn only_paths_into_the_folder_move() {
        let text = b"cd /a/p && cc -I/a/p/inc \"/a/p\" /a/p2/x.c /b/a/p/y.c X=/a/p";
        let expected = "cd /n && cc -I/n/inc \"/n\" /a/p2/x.c /b/a/p/y.c X=/n";
        assert_eq!(String::from_utf8(relocated(text, b"/a/p", b"/n")).unwrap(), expected);
    }
}
