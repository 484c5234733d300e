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
/// The largest file in which paths are changed. Larger files are copied as they are.
const MAX_TEXT_BYTES: u64 = 64 << 20;
const OWNER_WRITES: u32 = 0o200;
/// The folders that a build only reads, so that what a link leads to in them needs no copy.
const SYSTEM_FOLDERS: [&str; 9] =
    ["/usr/bin", "/usr/include", "/usr/lib", "/usr/share", "/etc", "/nix", "/dev", "/proc", "/sys"];

/// A copy of a project's folder.
pub struct Replica {
    /// The copy of the project's folder.
    pub root: PathBuf,
    /// The folder that holds `root`, and the copies of what the project's links lead to.
    pub home: PathBuf,
    relocations: Vec<Relocation>,
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-.+~".contains(&byte) || !byte.is_ascii()
}

/// A copy of `text` that has `to` wherever a path starts with the folder `from`.
fn relocated(text: &[u8], from: &[u8], to: &[u8]) -> Vec<u8> {
    let mut changed = Vec::new();
    let mut copied = 0;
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
    let mut all = Vec::new();
    let mut bytes = 0;
    for entry in WalkDir::new(root).into_iter().filter_entry(is_wanted) {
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

/// A file or a folder that is copied.
#[derive(Clone)]
struct Relocation {
    from: PathBuf,
    to: PathBuf,
}

impl Replica {
    /// Copies the first of `origins`, which are the names of one folder, into the new folder `home`.
    ///
    /// What a link leads to outside that folder is copied as well, as a build may write there.
    pub fn new(origins: &[PathBuf], home: PathBuf, left_out: &[PathBuf]) -> io::Result<Self> {
        let root = home.join("project");
        let relocations =
            origins.iter().map(|from| Relocation { from: from.clone(), to: root.clone() }).collect();
        let mut replica = Self { root, home, relocations };
        let mut trees = vec![(replica.relocations[0].clone(), entries(&origins[0], left_out)?)];
        let mut next = 0;
        while let Some((_, tree)) = trees.get(next) {
            next += 1;
            let links = tree.iter().filter(|entry| entry.path_is_symlink());
            let targets: Vec<PathBuf> = links.filter_map(|link| link.path().canonicalize().ok()).collect();
            for target in targets {
                if replica.should_copy(&target)
                    && let Ok(tree) = entries(&target, left_out)
                {
                    let folder = replica.home.join(format!("linked{}", trees.len()));
                    let to = folder.join(target.file_name().unwrap_or_default());
                    let relocation = Relocation { from: target, to };
                    replica.relocations.push(relocation.clone());
                    trees.push((relocation, tree));
                }
            }
        }
        for (tree, entries) in &trees {
            replica.copy_tree(tree, entries)?;
        }
        Ok(replica)
    }

    /// A copy of this copy, in the new folder `home`.
    pub fn duplicate(&self, home: PathBuf) -> io::Result<Self> {
        let whole = Relocation { from: self.home.clone(), to: home.clone() };
        let copy = Self { root: home.join("project"), home, relocations: vec![whole.clone()] };
        copy.copy_tree(&whole, &entries(&self.home, &[])?)?;
        Ok(copy)
    }

    /// Whether the target of a link needs a copy of its own.
    fn should_copy(&self, target: &Path) -> bool {
        let overlaps = |other: &Path| target.starts_with(other) || other.starts_with(target);
        let is_system = SYSTEM_FOLDERS.iter().any(|folder| target.starts_with(folder));
        (target.is_dir() || target.is_file())
            && !is_system
            && !overlaps(&self.home)
            && !self.relocations.iter().any(|known| overlaps(&known.from))
    }

    fn copy_tree(&self, tree: &Relocation, entries: &[DirEntry]) -> io::Result<()> {
        fs::create_dir_all(tree.to.parent().unwrap_or(&tree.to))?;
        for entry in entries {
            let inside = entry.path().strip_prefix(&tree.from).map_err(io::Error::other)?;
            let to = if entry.depth() == 0 { tree.to.clone() } else { tree.to.join(inside) };
            self.copy(entry, &to).map_err(|error| {
                io::Error::new(error.kind(), format!("{}: {error}", entry.path().display()))
            })?;
        }
        Ok(())
    }

    /// A command or a path of the original, as it has to be for the copy.
    pub fn relocate(&self, text: &OsStr) -> OsString {
        let change = |text: Vec<u8>, Relocation { from, to }: &Relocation| {
            relocated(&text, from.as_os_str().as_bytes(), to.as_os_str().as_bytes())
        };
        OsString::from_vec(self.relocations.iter().fold(text.as_bytes().to_vec(), change))
    }

    fn copy(&self, entry: &DirEntry, to: &Path) -> io::Result<()> {
        let from = entry.path();
        let metadata = entry.metadata()?;
        if metadata.is_dir() {
            fs::create_dir(to)?;
        } else if metadata.is_symlink() {
            let target = from.canonicalize().or_else(|_| from.read_link())?;
            symlink(self.relocate(target.as_os_str()), to)?;
        } else if metadata.is_file() {
            self.copy_contents(from, to, metadata.len())?;
            fs::set_permissions(to, PermissionsExt::from_mode(metadata.permissions().mode() | OWNER_WRITES))?;
            // With the times kept, only what depends on a changed file is built again.
            File::open(to)?.set_modified(metadata.modified()?)?;
        }
        Ok(())
    }

    /// Copies a file of `len` bytes. In a text file, the paths into the original are changed to paths into the copy,
    /// because build systems such as CMake write the folder's absolute path into their files.
    fn copy_contents(&self, from: &Path, to: &Path, len: u64) -> io::Result<()> {
        if len <= MAX_TEXT_BYTES {
            let contents = fs::read(from)?;
            if !contents.contains(&0) {
                return fs::write(to, self.relocate(OsStr::from_bytes(&contents)).as_bytes());
            }
        }
        fs::copy(from, to)?;
        Ok(())
    }

    /// Marks as new each file with one of these extensions that mentions one of `names`.
    pub fn touch_mentions(&self, extensions: &[&str], names: &[&OsStr]) -> io::Result<()> {
        for entry in entries(&self.home, &[])? {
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
