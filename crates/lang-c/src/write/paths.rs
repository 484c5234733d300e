//! Paths in written files, which should hold on any checkout of the project.

use std::path::{Path, PathBuf};

use super::Writer;
use super::literals::in_comment;
use crate::error::Result;

/// `to` as seen from the folder `from`. Both are absolute and free of links.
pub fn relative(from: &Path, to: &Path) -> PathBuf {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    from.components()
        .skip(shared)
        .flat_map(|_| Path::new("..").components())
        .chain(to.components().skip(shared))
        .collect()
}

fn quoted(word: &str) -> String {
    let is_plain = word.chars().all(|c| c.is_alphanumeric() || "-_=./+,:@".contains(c));
    if is_plain { word.into() } else { shlex::try_quote(word).unwrap_or_default().into_owned() }
}

/// The path without links, even if its file is yet to be written.
fn resolved(path: &Path) -> Option<PathBuf> {
    let unwritten = || Some(Path::new(".").join(path).parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(unwritten)
}

/// Where a written file's build command is to be run: the current folder, or else the file's own if it lies elsewhere.
pub struct BuildFolder {
    current: PathBuf,
    own: Option<PathBuf>,
}

impl BuildFolder {
    pub fn of(file: &Path) -> Self {
        let current = std::env::current_dir().unwrap_or_default();
        let outside = resolved(file).filter(|path| file.is_absolute() && !path.starts_with(&current));
        Self { own: outside.and_then(|path| Some(path.parent()?.into())), current }
    }

    /// Absolute paths stay only where they lead out of both folders, as to the system's headers.
    fn path(&self, path: &Path) -> String {
        let from = self.own.as_ref().unwrap_or(&self.current);
        let moves = |found: &PathBuf| match path.is_absolute() {
            true => found.starts_with(&self.current) || found.starts_with(from),
            false => self.own.is_some(),
        };
        let shown = resolved(path).filter(moves).map_or(path.into(), |found| relative(from, &found));
        if shown.as_os_str().is_empty() { ".".into() } else { shown.to_string_lossy().into_owned() }
    }

    pub fn word(&self, path: &Path) -> String {
        quoted(&self.path(path))
    }

    fn flag(&self, flag: &str) -> String {
        let joined = ["-I", "-L"].into_iter().find_map(|option| Some((option, flag.strip_prefix(option)?)));
        let (option, path) = joined.unwrap_or(("", flag));
        let is_path = !path.starts_with('-') && Path::new(path).exists();
        if is_path { quoted(&format!("{option}{}", self.path(Path::new(path)))) } else { quoted(flag) }
    }
}

impl Writer<'_> {
    /// The unit's path for an `#include` in `folder`, which has to exist.
    pub(crate) fn include_path(&self, folder: &Path) -> Result<String> {
        Ok(relative(&folder.canonicalize()?, &self.analysis.unit.path.canonicalize()?)
            .to_string_lossy()
            .into_owned())
    }

    /// The line of a comment that says how to build `file`.
    pub(super) fn build_line(&self, compiler: &str, file: &Path, libraries: &[&str]) -> String {
        let (flags, folder) = (&self.analysis.unit.flags, BuildFolder::of(file));
        let mut words = vec![compiler.to_string()];
        words.extend(flags.compile.iter().map(|flag| folder.flag(flag)));
        words.push(folder.word(file));
        words.extend(self.analysis.links.iter().map(|linked| folder.word(&linked.file.path)));
        words.extend(flags.link.iter().map(|flag| folder.flag(flag)));
        words.extend(libraries.iter().chain(&["-lm"]).map(|word| word.to_string()));
        let place = if folder.own.is_some() { " in this folder" } else { "" };
        in_comment(&format!("Build{place}: {}", words.join(" ")))
    }
}
