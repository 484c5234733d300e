//! Paths and commands in written files, which should hold on any checkout of the project.

use std::path::{Path, PathBuf};

use casewright_subject::{located, relative};
use sha2::{Digest, Sha256};

use super::Writer;
use crate::read::flags::{Word, words_of_flags};
use crate::read::names::identifier;
use crate::read::source::SourceFile;
use crate::worker::Unit;

/// A word as a shell has to be told it, in a spelling that can also stand in a C comment.
pub fn quoted(word: &str) -> String {
    if !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_=./+,:@".contains(c)) {
        return word.into();
    }
    let mut text = String::from("'");
    for c in word.chars() {
        // Two quotes add nothing to the word, and part what would end or open a comment, or start a trigraph.
        if matches!((text.chars().next_back(), c), (Some('*'), '/') | (Some('/'), '*') | (Some('?'), '?')) {
            text += "''";
        }
        match c {
            '\'' => text += r"'\''",
            '\n' | '\r' => text.push(' '),
            c => text.push(c),
        }
    }
    text + "'"
}

/// The folder from which a written file names other files.
pub struct Viewpoint {
    folder: PathBuf,
    /// The folders whose files move with a checkout. Any other absolute path, such as a system header's, stays as
    /// it is.
    project: Vec<PathBuf>,
}

impl Viewpoint {
    pub fn new(folder: &Path, unit: &Unit, output: &Path) -> Self {
        let resolved = |folder: &Path| folder.canonicalize().unwrap_or_else(|_| located(folder));
        let output = resolved(output);
        let source = located(&unit.code.file.path);
        let shared = output.ancestors().find(|ancestor| source.starts_with(ancestor)).map(PathBuf::from);
        let mut project = vec![resolved(Path::new(".")), output];
        project.extend(shared);
        project.retain(|root| root.parent().is_some());
        Self { folder: resolved(folder), project }
    }

    /// The path by which a file in this folder names `path`.
    pub fn path(&self, path: &Path) -> PathBuf {
        let found = located(path);
        if path.is_absolute() && !self.project.iter().any(|root| found.starts_with(root)) {
            return path.into();
        }
        let shown = relative(&self.folder, &found);
        let is_like_a_flag = shown.to_string_lossy().starts_with(['-', '@']);
        if shown.as_os_str().is_empty() || is_like_a_flag { Path::new(".").join(shown) } else { shown }
    }

    /// [`Self::path`] as one word of a shell command.
    pub fn word(&self, path: &Path) -> String {
        quoted(&self.path(path).to_string_lossy())
    }

    /// Compiler flags as words of a shell command, with their paths seen from this folder.
    pub fn flags(&self, flags: &[String]) -> Vec<String> {
        let spell = |word| match word {
            Word::Text(text) => quoted(text),
            Word::Path(option, path) => quoted(&format!("{option}{}", self.path(path).display())),
        };
        words_of_flags(flags).into_iter().map(spell).collect()
    }
}

/// One C file of a written program.
pub struct CompiledFile {
    pub path: PathBuf,
    pub flags: Vec<String>,
}

/// A file that written programs link. It gets its prelude through a flag, as a suite cannot reach into it.
struct LinkedSource<'a> {
    file: &'a SourceFile,
    prelude: String,
}

impl LinkedSource<'_> {
    /// Where its prelude goes, if it has one.
    fn prelude_path(&self, output: &Path) -> Option<PathBuf> {
        let digest: String = hex::encode(&Sha256::digest(&self.prelude)[..4]);
        (!self.prelude.is_empty()).then(|| output.join(format!("prelude_{digest}.h")))
    }
}

impl Writer<'_> {
    /// The unit, unless written files include it, and the files that run with it.
    fn linked_sources(&self) -> Vec<LinkedSource<'_>> {
        let code = &self.unit.code;
        let unit = self.unit_prelude().map(|prelude| LinkedSource { file: &code.file, prelude });
        let others =
            code.links.iter().map(|own| LinkedSource { file: &own.file, prelude: own.prelude.clone() });
        unit.into_iter().chain(others).collect()
    }

    /// The headers that written build commands put before linked files, each with its text.
    pub fn preludes(&self) -> Vec<(PathBuf, String)> {
        let header = |linked: &LinkedSource| {
            let title = "/* Lets linked files compile on the host. Written by casewright. */";
            Some((linked.prelude_path(self.output)?, format!("{title}\n{}", linked.prelude)))
        };
        self.linked_sources().iter().filter_map(header).collect()
    }

    /// The unit's path for an `#include` in `folder`.
    pub(crate) fn include_path(&self, folder: &Path) -> String {
        let folder = folder.canonicalize().unwrap_or_else(|_| located(folder));
        relative(&folder, &located(&self.unit.code.file.path)).to_string_lossy().into_owned()
    }

    /// The unit's flags, as the user's compiler spells them.
    pub(super) fn unit_flags(&self) -> Vec<String> {
        self.unit.code.compiler.spelling_of(&self.unit.code.file.flags)
    }

    /// The files that a written program links, each with its flags and its prelude.
    pub(super) fn linked_files(&self) -> Vec<CompiledFile> {
        let compiled = |linked: &LinkedSource| {
            let mut flags = Vec::new();
            if let Some(prelude) = linked.prelude_path(self.output) {
                flags.extend(["-include".into(), prelude.to_string_lossy().into_owned()]);
            }
            flags.extend(self.unit.code.compiler.spelling_of(&linked.file.flags));
            CompiledFile { path: linked.file.path.clone(), flags }
        };
        self.linked_sources().iter().map(compiled).collect()
    }

    /// The line of a comment that says how to build `file`. `cc` in `compiler` stands for the user's own.
    pub(super) fn build_line(&self, compiler: &str, file: &Path, libraries: &[&str]) -> String {
        self.build_line_with(compiler, file, None, libraries)
    }

    /// As [`Self::build_line`], for a program that may also have the C++ file `cpp`. That gets none of the flags
    /// for C.
    pub(super) fn build_line_with(
        &self,
        compiler: &str,
        file: &Path,
        cpp: Option<&Path>,
        libraries: &[&str],
    ) -> String {
        let unit = self.unit;
        let current = std::env::current_dir().unwrap_or_default();
        let is_elsewhere = file.is_absolute() && !located(file).starts_with(&current);
        let view =
            Viewpoint::new(&if is_elsewhere { file.with_file_name("") } else { current }, unit, self.output);
        let compiler = match compiler.strip_prefix("cc") {
            Some(flags) => format!("{}{flags}", unit.code.compiler.name()),
            None => compiler.into(),
        };
        let compile = |flags: &[String], source: &Path| {
            [vec![compiler.clone()], view.flags(flags), vec![view.word(source)]].concat().join(" ")
        };

        let mut commands = Vec::new();
        let mut object_of = |flags: &[String], source: &Path| {
            let stem = identifier(&source.file_stem().unwrap_or_default().to_string_lossy());
            // Under its plain name it could take the place of one of the project's own objects.
            let object = format!("suite-{}-{stem}.o", commands.len() + 1);
            commands.push(format!("{} -c -o {object}", compile(flags, source)));
            object
        };
        let unit_flags = self.unit_flags();
        let mut words = match cpp {
            None => vec![compile(&unit_flags, file)],
            Some(cpp) => {
                let folders =
                    self.gtest_folders().into_iter().map(|folder| format!("-I{}", folder.display()));
                vec![compile(&folders.collect::<Vec<_>>(), cpp), object_of(&unit_flags, file)]
            }
        };
        for CompiledFile { path, flags } in self.linked_files() {
            let shares_command = flags == unit_flags && cpp.is_none();
            words.push(if shares_command { view.word(&path) } else { object_of(&flags, &path) });
        }
        words.extend(view.flags(&unit.code.file.flags.link));
        words.extend(libraries.iter().chain(&["-lm"]).map(|word| word.to_string()));
        commands.push(words.join(" "));
        format!("Build{}: {}", if is_elsewhere { " in this folder" } else { "" }, commands.join(" && "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quoted_word_stays_exact_and_inside_its_comment() {
        for word in ["-DS=\"*/*\"", "it's ??/ $(x) `y`", "/*/*", "a\tb", "*", ""] {
            let text = quoted(word);
            assert_eq!(shlex::split(&text).unwrap(), [word]);
            assert!(["*/", "/*", "??"].iter().all(|pair| !text.contains(pair)), "{text}");
        }
    }
}
