//! Keeps what was learnt from a C file for as long as the preprocessor would give the same text for it.
//!
//! That takes more than unchanged headers. A new header can hide one that was found further down the search path, a
//! link can be pointed elsewhere, and `__has_include` can change its answer. So the *state* of a file holds its contents,
//! and where each name that it includes leads to from each folder.

use std::collections::{BTreeSet, HashMap};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use casewright_subject::words_of;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::cache::{Cache, Key};

/// The kernel stamps files with a clock that may lag by so much.
const CLOCK_LAG: Duration = Duration::from_millis(20);
/// The variables of the environment that add to the search path.
const PATH_VARIABLES: [&str; 2] = ["CPATH", "C_INCLUDE_PATH"];

type State = [u8; 32];

/// Something that was learnt, with the files that were read for it.
pub struct Learnt<T> {
    pub value: T,
    pub files: Vec<PathBuf>,
}

#[derive(Serialize, Deserialize)]
struct Entry<T> {
    value: T,
    files: Vec<PathBuf>,
    /// That of all the files.
    state: String,
}

/// The headers that a text asks for, whether or not the preprocessor comes to those lines.
#[derive(Default)]
struct Includes {
    names: BTreeSet<PathBuf>,
    /// Some header is named by a macro.
    has_computed_name: bool,
}

impl Includes {
    fn of(text: &[u8]) -> Self {
        let mut includes = Self::default();
        for start in memchr::memmem::find_iter(text, b"include") {
            let before = text[..start].trim_ascii_end();
            if !before.ends_with(b"#") && !before.ends_with(b"__has_") {
                continue;
            }
            let word = words_of(&text[start..]).next().unwrap_or_default();
            let rest = text[start + word.len()..].trim_ascii_start();
            match rest.strip_prefix(b"(").unwrap_or(rest).trim_ascii_start() {
                [b'"' | b'<', rest @ ..] => {
                    let name = rest.split(|byte| b"\">\n".contains(byte)).next().unwrap_or_default();
                    includes.names.insert(std::ffi::OsStr::from_bytes(name).into());
                }
                _ => includes.has_computed_name = true,
            }
        }
        includes
    }
}

fn state_of(file: &Path, search_path: &[PathBuf]) -> State {
    let text = std::fs::read(file).ok();
    let mut hash = Sha256::new_with_prefix([u8::from(text.is_some())]);
    let text = text.unwrap_or_default();
    hash.update(Sha256::digest(&text));
    let mut includes = Includes::of(&text);
    // A macro may have named the file itself, and then no text has its name.
    let real_folders = search_path.iter().flat_map(|folder| folder.canonicalize());
    includes.names.extend(real_folders.flat_map(|folder| file.strip_prefix(folder).map(PathBuf::from)));
    let own_folder = file.parent().unwrap_or(file);
    if includes.has_computed_name {
        let beside = std::fs::read_dir(own_folder).into_iter().flatten().flatten();
        includes.names.extend(beside.map(|entry| entry.file_name().into()));
    }
    for name in &includes.names {
        for folder in search_path.iter().map(PathBuf::as_path).chain([own_folder]) {
            let candidate = folder.join(name);
            if candidate.is_file() {
                hash.update(candidate.canonicalize().unwrap_or(candidate).as_os_str().as_bytes());
            }
            hash.update([0]);
        }
    }
    hash.finalize().into()
}

fn has_changed_since(file: &Path, time: SystemTime) -> bool {
    // Unlike the time of modification, no tool can set this one back.
    let changed = |metadata: std::fs::Metadata| {
        UNIX_EPOCH + Duration::new(metadata.ctime() as u64, metadata.ctime_nsec() as u32)
    };
    std::fs::metadata(file).map_or(true, |metadata| changed(metadata) + CLOCK_LAG >= time)
}

/// What tells this build of casewright from any other, which might learn something else from the same text.
fn own_identity() -> String {
    let program = std::env::current_exe().and_then(std::fs::metadata).ok();
    format!("{:?}", program.map(|metadata| (metadata.len(), metadata.modified().ok())))
}

/// The cache of what was learnt from files. It looks at each file once, so make a new one for each task.
pub struct SourceCache<'a> {
    cache: &'a Cache,
    started: SystemTime,
    /// By the search path and the file.
    states: Mutex<HashMap<(State, PathBuf), State>>,
}

impl<'a> SourceCache<'a> {
    pub fn new(cache: &'a Cache) -> Self {
        Self { cache, started: SystemTime::now(), states: Mutex::default() }
    }

    fn state_of_all(&self, files: &[PathBuf], search_path: &[PathBuf]) -> String {
        let path_digest: State = Sha256::digest(format!("{search_path:?}")).into();
        let states = || self.states.lock().unwrap_or_else(PoisonError::into_inner);
        let mut hash = Sha256::new();
        for file in files {
            let key = (path_digest, file.clone());
            let known = states().get(&key).copied();
            let state = known.unwrap_or_else(|| state_of(file, search_path));
            states().insert(key, state);
            hash.update(state);
        }
        hex::encode(hash.finalize())
    }

    /// What `learn` gives, or what it gave while its files were as they are now. `question` holds all else that the
    /// answer follows from, such as the compiler and its flags. Errors are never kept.
    pub fn recall<T: Serialize + DeserializeOwned, E>(
        &self,
        question: &str,
        search_path: &[PathBuf],
        learn: impl FnOnce() -> Result<Learnt<T>, E>,
    ) -> Result<T, E> {
        let mut search_path = search_path.to_vec();
        for variable in PATH_VARIABLES.into_iter().filter_map(std::env::var_os) {
            search_path.extend(std::env::split_paths(&variable));
        }
        let surroundings = format!("{} {:?} {search_path:?}", own_identity(), std::env::current_dir());
        let key = Key::new(&[question.as_bytes(), surroundings.as_bytes()], ".json");
        if let Some(json) = self.cache.read(&key)
            && let Ok(entry) = serde_json::from_slice::<Entry<T>>(&json)
            && entry.state == self.state_of_all(&entry.files, &search_path)
        {
            return Ok(entry.value);
        }
        let Learnt { value, files } = learn()?;
        let entry = Entry { value, state: self.state_of_all(&files, &search_path), files };
        // Of a file that was edited meanwhile, the state may not be that of the text that was read.
        if !entry.files.iter().any(|file| has_changed_since(file, self.started))
            && let Ok(json) = serde_json::to_vec(&entry)
        {
            self.cache.write(&key, &json);
        }
        Ok(entry.value)
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    /// Whether what was learnt from a small project has to be learnt again after `change`.
    fn is_forgotten_after(change: impl FnOnce(&Path)) -> bool {
        let folder = tempfile::tempdir().unwrap();
        let root = &folder.path().canonicalize().unwrap();
        for name in ["src", "first", "board_a", "board_b/sub", "last/sub"] {
            std::fs::create_dir_all(root.join(name)).unwrap();
        }
        let source =
            "# include \"sub/a.h\"\n#if __has_include(<extra.h>)\n#include CONFIG\n#include <board.h>\n";
        let files =
            ["src/unit.c", "last/sub/a.h", "last/config.h", "board_a/board.h"].map(|name| root.join(name));
        for file in files.iter().chain([&root.join("board_b/board.h")]) {
            std::fs::write(file, if file.ends_with("unit.c") { source } else { "int a;" }).unwrap();
        }
        symlink("board_a", root.join("board")).unwrap();
        let cache = Cache::in_folder(root.join("cache"));
        let search_path = ["first", "board", "last"].map(|name| root.join(name));
        let recall = |value: u32| {
            let sources =
                SourceCache { started: SystemTime::now() + 2 * CLOCK_LAG, ..SourceCache::new(&cache) };
            sources.recall("question", &search_path, || Ok::<_, ()>(Learnt { value, files: files.to_vec() }))
        };

        assert_eq!(recall(1), Ok(1));
        change(root);
        recall(2) == Ok(2)
    }

    fn writing(name: &'static str, text: &'static str) -> impl FnOnce(&Path) {
        move |root| std::fs::write(root.join(name), text).unwrap()
    }

    #[test]
    fn an_entry_outlasts_what_cannot_change_the_text() {
        assert!(!is_forgotten_after(writing("last/sub/a.h", "int a;")));
        assert!(!is_forgotten_after(writing("first/unrelated.h", "int b;")));
    }

    #[test]
    fn an_edited_or_deleted_header_ends_an_entry() {
        assert!(is_forgotten_after(writing("last/sub/a.h", "int b;")));
        assert!(is_forgotten_after(|root| std::fs::remove_file(root.join("last/config.h")).unwrap()));
    }

    #[test]
    fn a_new_header_that_would_be_found_first_ends_an_entry() {
        for name in ["first/board.h", "first/extra.h", "first/config.h", "src/config.h"] {
            assert!(is_forgotten_after(writing(name, "")), "{name}");
        }
    }

    #[test]
    fn a_link_that_leads_elsewhere_ends_an_entry() {
        assert!(is_forgotten_after(|root| {
            std::fs::remove_file(root.join("board")).unwrap();
            symlink("board_b", root.join("board")).unwrap();
        }));
    }

    #[test]
    fn nothing_is_kept_of_a_file_that_changes_while_it_is_read() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::in_folder(folder.path().join("cache"));
        let file = folder.path().join("unit.c");
        let recall = |value: u32| {
            SourceCache::new(&cache).recall("question", &[], || {
                std::fs::write(&file, "int a;").map(|()| Learnt { value, files: vec![file.clone()] })
            })
        };
        assert_eq!([1, 2].map(|value| recall(value).unwrap()), [1, 2]);
    }
}
