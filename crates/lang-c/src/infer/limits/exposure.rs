//! Whether a project keeps a function from its users, although it is not static.

use std::collections::BTreeSet;
use std::path::Path;

use casewright_subject::words_of;

use crate::read::Code;
use crate::read::names::{exports, identifier, is_among};
use crate::read::outline::code_of;
use crate::read::syntax::Function;

/// The names of the folders that hold a library's public headers.
const PUBLIC_FOLDERS: &str = "include inc api public";
/// The words in the path of a header that is not for users.
const PRIVATE_WORDS: &str = "priv private internal impl";

/// The words of a header's name and of its folder's.
fn last_words(header: &Path) -> String {
    let names = header.iter().rev().take(2).map(|name| identifier(&name.to_string_lossy()));
    names.collect::<Vec<_>>().join("_")
}

/// Whether any of these texts exports a function by a macro in the head of its declaration.
fn is_exported(texts: &[(&Path, String)], function: &str) -> bool {
    texts.iter().any(|(_, text)| {
        text.match_indices(function).any(|(at, _)| {
            let lines = text[..at].rsplit([';', '{', '}']).next().unwrap_or_default().rsplit('\n');
            let head: Vec<&str> = lines.take_while(|line| !line.trim_start().starts_with('#')).collect();
            let head = head.join(" ");
            let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
            let is_whole =
                !text[..at].ends_with(is_in_word) && !text[at + function.len()..].starts_with(is_in_word);
            is_whole && words_of(head.as_bytes()).any(exports)
        })
    })
}

/// A clause that says why a function is not for the project's users. Gives none if it may be.
pub fn why_internal(code: &Code, function: &Function) -> Option<&'static str> {
    let name = function.name.as_str();
    let read = |path| Some((path, code_of(&String::from_utf8_lossy(&std::fs::read(path).ok()?))));
    let texts: Vec<(&Path, String)> =
        code.project_files.iter().map(|path| path.as_path()).filter_map(read).collect();
    if is_exported(&texts, name) {
        return None;
    }
    if name.starts_with('_') {
        return Some("its name marks the function as internal");
    }
    if code.tree.own_functions().iter().any(|other| is_exported(&texts, &other.name)) {
        return Some("the project exports other functions of this file, and not this one");
    }

    let is_header = |path: &Path| path.extension().is_some_and(|extension| extension == "h");
    let is_private = |path: &Path| last_words(path).split('_').any(|word| is_among(PRIVATE_WORDS, word));
    let is_in_public_folder = |path: &Path| {
        path.iter()
            .rev()
            .take(4)
            .any(|folder| is_among(PUBLIC_FOLDERS, &folder.to_string_lossy().to_lowercase()))
    };
    let is_published = |path: &Path| is_header(path) && is_in_public_folder(path) && !is_private(path);
    let declaring = texts
        .iter()
        .filter(|(path, text)| is_header(path) && words_of(text.as_bytes()).any(|word| word == name));
    let declaring: Vec<&Path> = declaring.map(|(path, _)| *path).collect();
    let exports_a_function = |text: &(&Path, String)| {
        let mut functions =
            words_of(text.1.as_bytes()).filter(|word| code.tree.functions.contains_key(*word));
        functions.any(|function| is_exported(std::slice::from_ref(text), function))
    };
    let mut neighbours =
        texts.iter().filter(|(path, _)| declaring.iter().any(|own| own.parent() == path.parent()));
    if neighbours.any(exports_a_function) {
        return Some("the headers beside its own export other functions, and not this one");
    }
    // Another library's public headers say nothing about this one, so their names have to start alike, or their
    // folder has to lie beside the unit's.
    let first_word = |name: &str| identifier(name).split('_').next().unwrap_or_default().to_string();
    let own = code.tree.own_functions().into_iter().filter(|own| !own.is_static);
    let prefixes: BTreeSet<String> = own.map(|own| first_word(&own.name)).collect();
    let is_of_project =
        |word: &str| prefixes.contains(&first_word(word)) && word.len() > first_word(word).len();
    let unit = code.file.path.canonicalize().unwrap_or_default();
    let lies_beside_unit = |header: &Path| {
        let header = header.canonicalize().unwrap_or_default();
        let public = header.ancestors().find(|folder| folder.ends_with("include"));
        public
            .and_then(Path::parent)
            .is_some_and(|project| unit.ancestors().take(3).any(|folder| folder == project))
    };
    // A header of settings publishes no function.
    let has_public_headers = texts.iter().filter(|(path, _)| is_published(path)).any(|(path, text)| {
        let mut functions = words_of(text.as_bytes()).filter(|word| code.tree.functions.contains_key(*word));
        functions.any(|function| is_of_project(function) || lies_beside_unit(path))
    });
    let is_kept_out = if has_public_headers {
        !declaring.iter().any(|path| is_published(path))
    } else {
        !declaring.is_empty() && declaring.iter().all(|path| is_private(path))
    };
    is_kept_out.then_some("the project keeps the function out of its public headers")
}
