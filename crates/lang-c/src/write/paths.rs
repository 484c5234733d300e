//! Paths and commands in written files, which should hold on any checkout of the project.

use std::path::{Path, PathBuf};

use casewright_subject::{located, relative};
use sha2::{Digest, Sha256};

use super::Writer;
use crate::read::Linked;
use crate::read::flags::{Word, words_of_flags};
use crate::read::names::identifier;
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
    /// What lies in these moves with a checkout. Any other absolute path, such as a system header's, stays as it is.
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

    pub fn path(&self, path: &Path) -> PathBuf {
        let found = located(path);
        if path.is_absolute() && !self.project.iter().any(|root| found.starts_with(root)) {
            return path.into();
        }
        let shown = relative(&self.folder, &found);
        let is_like_a_flag = shown.to_string_lossy().starts_with(['-', '@']);
        if shown.as_os_str().is_empty() || is_like_a_flag { Path::new(".").join(shown) } else { shown }
    }

    pub fn word(&self, path: &Path) -> String {
        quoted(&self.path(path).to_string_lossy())
    }

    pub fn flags(&self, flags: &[String]) -> Vec<String> {
        let spell = |word| match word {
            Word::Text(text) => quoted(text),
            Word::Path(option, path) => quoted(&format!("{option}{}", self.path(path).display())),
        };
        words_of_flags(flags).into_iter().map(spell).collect()
    }
}

impl Linked {
    /// Where its prelude goes, if it has one. A suite holds the unit's own, but cannot reach into a linked file.
    fn prelude_path(&self, output: &Path) -> Option<PathBuf> {
        let digest: String = hex::encode(&Sha256::digest(&self.prelude)[..4]);
        (!self.prelude.is_empty()).then(|| output.join(format!("prelude_{digest}.h")))
    }
}

/// The headers that written build commands put before linked files, each with its text.
pub fn preludes(unit: &Unit, output: &Path) -> Vec<(PathBuf, String)> {
    let header = |linked: &Linked| {
        let title = "/* Lets linked files compile on the host. Written by casewright. */";
        Some((linked.prelude_path(output)?, format!("{title}\n{}", linked.prelude)))
    };
    unit.code.links.iter().filter_map(header).collect()
}

impl Writer<'_> {
    /// The unit's path for an `#include` in `folder`.
    pub(crate) fn include_path(&self, folder: &Path) -> String {
        let folder = folder.canonicalize().unwrap_or_else(|_| located(folder));
        relative(&folder, &located(&self.unit.code.file.path)).to_string_lossy().into_owned()
    }

    pub(super) fn unit_flags(&self) -> Vec<String> {
        self.unit.code.compiler.spelling_of(&self.unit.code.file.flags)
    }

    pub(super) fn linked_flags(&self, linked: &Linked) -> Vec<String> {
        let prelude = linked.prelude_path(self.output);
        let prelude =
            prelude.into_iter().flat_map(|path| ["-include".into(), path.to_string_lossy().into_owned()]);
        prelude.chain(self.unit.code.compiler.spelling_of(&linked.file.flags)).collect()
    }

    /// The line of a comment that says how to build `file`. `cc` in `compiler` stands for the user's own.
    pub(super) fn build_line(&self, compiler: &str, file: &Path, libraries: &[&str]) -> String {
        self.build_line_with(compiler, file, None, libraries)
    }

    /// With `cpp`, that C++ file is part of the program. It gets none of the flags for C.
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
        for linked in &unit.code.links {
            let flags = self.linked_flags(linked);
            let shares_command = flags == unit_flags && cpp.is_none();
            words.push(if shares_command {
                view.word(&linked.file.path)
            } else {
                object_of(&flags, &linked.file.path)
            });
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
