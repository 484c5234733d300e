//! Builds of the same code on other lines and on other days.
//!
//! `__LINE__` and `__DATE__` can flow anywhere, and a test that pins them fails after a new comment, or tomorrow.
//! A check that fails in one of these builds is left out.

use std::path::{Path, PathBuf};

use casewright_subject::{Result, words_of};

use super::{Build, Verifier};
use crate::read::Code;
use crate::read::source::SourceFile;

const PLACE_WORDS: [&str; 3] = ["__LINE__", "__builtin_LINE", "__COUNTER__"];
const DATE_WORDS: [&str; 3] = ["__DATE__", "__TIME__", "__TIMESTAMP__"];
/// Code tells months apart by single letters, so each is tried. Every digit of the rest takes several values.
const DATES: [(&str, &str, &str); 12] = [
    ("Mon", "Jan  1 2001", "00:00:00"),
    ("Sun", "Feb 28 2094", "23:59:59"),
    ("Tue", "Mar 12 2013", "11:22:33"),
    ("Sat", "Apr  9 2078", "04:37:48"),
    ("Wed", "May 31 2045", "15:41:16"),
    ("Thu", "Jun 17 2032", "06:14:25"),
    ("Fri", "Jul  4 2059", "17:05:07"),
    ("Sun", "Aug 23 2026", "08:56:41"),
    ("Tue", "Sep 30 2087", "19:33:52"),
    ("Fri", "Oct 15 2060", "20:48:34"),
    ("Mon", "Nov  6 2028", "12:19:03"),
    ("Sat", "Dec 26 2099", "03:27:19"),
];

pub struct Disguise {
    pub number: usize,
    moves_lines: bool,
    changes_date: bool,
}

fn mentions(files: &[PathBuf], file: &SourceFile, words: &[&str]) -> bool {
    let texts = files.iter().filter_map(|path| std::fs::read(path).ok());
    let flags = file.flags.compile.iter().map(|flag| flag.clone().into_bytes());
    texts.chain(flags).any(|text| words_of(&text).any(|word| words.contains(&word)))
}

/// The text further down. If it is `spread`, the distances between its lines change too.
fn moved(text: &[u8], spread: bool) -> Vec<u8> {
    // An odd step that no byte or word of bits swallows.
    let start = if spread { 1002 } else { 38 };
    let mut moved = format!("#if __COUNTER__\n#endif\n#line {start}\n").into_bytes();
    for line in text.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(text).split_inclusive(|&byte| byte == b'\n') {
        moved.extend_from_slice(line);
        if spread && !line.trim_ascii_end().ends_with(b"\\") {
            moved.push(b'\n');
        }
    }
    moved
}

impl Disguise {
    /// clang's flags for it. The moved copies of `files` go to `folder`.
    fn flags(&self, files: &[PathBuf], folder: &Path) -> Result<Vec<String>> {
        let mut flags = Vec::new();
        if self.changes_date {
            let (weekday, date, time) = DATES[self.number];
            let (day, year) = date.split_at(6);
            flags.push(format!("-D__DATE__=\"{date}\""));
            flags.push(format!("-D__TIME__=\"{time}\""));
            flags.push(format!("-D__TIMESTAMP__=\"{weekday} {day} {time}{year}\""));
        }
        if self.moves_lines {
            std::fs::create_dir_all(folder)?;
            for (index, file) in files.iter().enumerate() {
                let copy = folder.join(index.to_string());
                std::fs::write(&copy, moved(&std::fs::read(file)?, self.number == 0))?;
                // clang knows a file by its inode, and this name holds no `;`.
                let alias = copy.with_extension("alias");
                let name = if file.to_string_lossy().contains(';') { &alias } else { file };
                if name == &alias && !alias.exists() {
                    std::os::unix::fs::symlink(file, &alias)?;
                }
                let mapping = format!("{};{}", name.display(), copy.display());
                flags.extend(["-Xclang".into(), "-remap-file".into(), "-Xclang".into(), mapping]);
            }
        }
        Ok(flags)
    }
}

fn mentions_anywhere(code: &Code, words: &[&str]) -> bool {
    mentions(&code.project_files, &code.file, words)
        || code.links.iter().any(|linked| mentions(&linked.project_files, &linked.file, words))
}

/// There are none for code that asks for neither its line nor the date.
pub fn disguises(code: &Code) -> Vec<Disguise> {
    let has_place = mentions_anywhere(code, &PLACE_WORDS);
    let changes_date = mentions_anywhere(code, &DATE_WORDS);
    let count = match (has_place, changes_date) {
        (_, true) if !code.is_huge() => DATES.len(),
        (false, false) => 0,
        _ => 2,
    };
    (0..count).map(|number| Disguise { number, moves_lines: has_place && number < 2, changes_date }).collect()
}

impl Verifier<'_> {
    /// Gives none if the code does not compile so, as when it asserts that its lines fit in a byte.
    pub(super) fn build_disguised(&self, disguise: &Disguise, source: &Path) -> Result<Option<PathBuf>> {
        let mut objects = self.plain_objects()?;
        let words = [PLACE_WORDS, DATE_WORDS].concat();
        for (linked, object) in self.unit.code.links.iter().zip(&mut objects) {
            if mentions(&linked.project_files, &linked.file, &words) {
                let stem = linked.stem.with_extension(format!("disguised{}", disguise.number));
                let mut command = self.unit.code.toolchain.clang_compiler().command();
                command.args(disguise.flags(&linked.project_files, &stem)?);
                command
                    .args(linked.file.original_flags(&linked.prelude, &linked.stem)?)
                    .arg(&linked.file.path);
                let own = linked.stem.with_extension(format!("disguised{}.o", disguise.number));
                if crate::read::toolchain::run(command.args(["-fPIE", "-c", "-o"]).arg(&own))?.success() {
                    *object = own;
                }
            }
        }
        let flags = disguise.flags(&self.unit.code.project_files, &source.with_extension("moved"))?;
        Ok(self.build_with(Build::Unoptimised, &flags, source, &objects)?.ok())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_continued_line_stays_whole_when_lines_are_spread() {
        let spread = moved(b"\xEF\xBB\xBF#define A \\\r\n  1\r\nint a;\n", true);
        assert!(spread.ends_with(b"#line 1002\n#define A \\\r\n  1\r\n\nint a;\n\n"));
    }
}
