//! The headers that a unit includes, for a suite that links the unit and sees only those.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use casewright_subject::{Error, Result, located, words_of};

use super::Code;
use super::includes::included_name;
use super::syntax::unescape;

/// The words by which the name of a header says that it is not for users.
const PRIVATE_WORDS: [&str; 6] = ["priv", "private", "internal", "internals", "impl", "p"];

/// How a suite names a header.
pub enum HeaderName {
    /// It lies where the unit's own folder leads, which the suite's does not.
    BesideUnit(PathBuf),
    /// The flags lead to it. This is its name with the quotes or the angle brackets.
    Searched(String),
}

/// A header that the unit itself includes.
pub struct Header {
    pub name: HeaderName,
    /// The words of its declarations and the macros that it defines, with those of the headers that it includes.
    names: BTreeSet<String>,
    /// The same without the system's headers, which mention a great many words.
    project_names: BTreeSet<String>,
    is_private: bool,
    /// Whether it declares a function that the unit gives to the linker.
    is_interface: bool,
}

/// What a suite can see of a unit without including it.
pub struct UnitHeaders {
    /// In the unit's order.
    headers: Vec<Header>,
    /// The names that only the unit's own file or a private header declares.
    private_names: BTreeSet<String>,
}

/// One `#include` of the unit, as the preprocessor followed it.
#[derive(Default)]
struct Inclusion {
    path: PathBuf,
    /// The words that it and the files that it includes add to the text, by file.
    words: BTreeMap<PathBuf, BTreeSet<String>>,
}

/// The inclusions that the line markers show. A marker is `# 12 "file" 1`, where 1 enters the file and 2 returns to it.
fn inclusions_of(code: &Code) -> Vec<Inclusion> {
    let unit = located(&code.file.path);
    let mut inclusions: Vec<Inclusion> = Vec::new();
    let mut paths: BTreeMap<String, PathBuf> = BTreeMap::new();
    let mut current = PathBuf::new();
    let mut is_inside = false;
    for line in String::from_utf8_lossy(&code.tree.text).lines() {
        if line.starts_with("# ")
            && let Some(open) = line.find('"')
            && let Some(close) = line.rfind('"')
        {
            let quoted = &line[open..=close];
            let locate = || located(Path::new(&*String::from_utf8_lossy(&unescape(quoted))));
            let path = paths.entry(quoted.into()).or_insert_with(locate).clone();
            if current == unit && line[close..].starts_with("\" 1") && path.is_file() {
                inclusions.push(Inclusion { path: path.clone(), ..Inclusion::default() });
                is_inside = true;
            }
            is_inside &= path != unit;
            current = path;
        } else if is_inside && let Some(inclusion) = inclusions.last_mut() {
            let words = words_of(line.as_bytes()).map(String::from);
            inclusion.words.entry(current.clone()).or_default().extend(words);
        }
    }
    inclusions
}

fn macros_defined_in(text: &[u8]) -> impl Iterator<Item = String> {
    let lines = text.split(|&byte| byte == b'\n').filter(|line| line.trim_ascii_start().starts_with(b"#"));
    let definitions = lines.filter(|line| words_of(line).next() == Some("define"));
    definitions.filter_map(|line| words_of(line).nth(1)).map(String::from)
}

/// How a suite names the header at `path`. There is no name for a file that is no header, such as a table of data.
fn name_of(code: &Code, path: &Path) -> Option<HeaderName> {
    if path.extension().is_none_or(|extension| extension != "h") {
        return None;
    }
    let source = String::from_utf8_lossy(&code.tree.source);
    for line in source.lines() {
        let Some(name) = included_name(line) else { continue };
        let quoted = format!("\"{name}\"");
        let is_quoted = line.contains(&quoted);
        if is_quoted && located(&located(&code.file.path).with_file_name(name)) == path {
            break;
        } else if path.ends_with(name) {
            return Some(HeaderName::Searched(if is_quoted { quoted } else { format!("<{name}>") }));
        }
    }
    Some(HeaderName::BesideUnit(path.into()))
}

impl Header {
    fn new(code: &Code, inclusion: Inclusion) -> Option<Self> {
        let stem = inclusion.path.file_stem()?.to_string_lossy().to_lowercase();
        let mut header = Self {
            name: name_of(code, &inclusion.path)?,
            names: BTreeSet::new(),
            project_names: BTreeSet::new(),
            is_private: stem.split(['_', '-', '.']).skip(1).any(|word| PRIVATE_WORDS.contains(&word))
                || ["private", "internal"].contains(&stem.as_str()),
            is_interface: false,
        };
        for (file, mut words) in inclusion.words {
            words.extend(macros_defined_in(&std::fs::read(&file).unwrap_or_default()));
            if code.project_files.contains(&file) {
                header.project_names.extend(words.iter().cloned());
            }
            header.names.extend(words);
        }
        let mut exported = code.tree.own_functions().into_iter().filter(|function| !function.is_static);
        header.is_interface = exported.any(|function| header.project_names.contains(&function.name));
        Some(header)
    }
}

impl UnitHeaders {
    /// It is an error if no header declares a function of the unit.
    pub fn of(code: &Code) -> Result<Self> {
        let mut headers: Vec<Header> =
            inclusions_of(code).into_iter().filter_map(|inclusion| Header::new(code, inclusion)).collect();
        if !headers.iter().any(|header| header.is_interface) {
            return Err(Error::input(format!(
                "--public-only needs a header, and {} includes none that declares one of its functions.\n\
                 Include its header there, or leave out --public-only.",
                code.file.path.display()
            )));
        }
        // The public header may be reached only through a private one.
        if headers.iter().all(|header| header.is_private || !header.is_interface) {
            for header in headers.iter_mut().filter(|header| header.is_interface) {
                header.is_private = false;
            }
        }
        let mut private_names = code.tree.own_names.clone();
        private_names.extend(code.tree.enumerators.iter().cloned());
        private_names.extend(macros_defined_in(&code.tree.source));
        for header in headers.iter().filter(|header| header.is_private) {
            private_names.extend(header.project_names.iter().cloned());
        }
        let is_public = |name: &String| headers.iter().any(|own| !own.is_private && own.names.contains(name));
        private_names.retain(|name| !is_public(name));
        Ok(Self { headers, private_names })
    }

    /// Whether only the unit's own file or a private header declares this name.
    pub fn is_private(&self, name: &str) -> bool {
        self.private_names.contains(name)
    }

    /// Whether any of the headers mentions this name outside the system's headers.
    pub fn declares(&self, name: &str) -> bool {
        self.headers.iter().any(|header| header.project_names.contains(name))
    }

    /// The headers for a file that uses these names: the unit's interface, and those that first declare one of them.
    /// The public headers before any of those come too, because it may rely on them.
    pub fn needed_for(&self, mut names: BTreeSet<&str>) -> Vec<&Header> {
        let mut is_needed = Vec::new();
        for header in &self.headers {
            let count = names.len();
            names.retain(|&name| !header.names.contains(name));
            is_needed.push(names.len() < count || (header.is_interface && !header.is_private));
        }
        let end = is_needed.iter().rposition(|&is_needed| is_needed).map_or(0, |last| last + 1);
        let candidates = self.headers[..end].iter().zip(is_needed);
        candidates
            .filter(|(header, is_needed)| *is_needed || !header.is_private)
            .map(|(header, _)| header)
            .collect()
    }
}
