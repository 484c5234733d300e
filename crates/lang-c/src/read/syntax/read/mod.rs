//! Copies what is needed out of libclang, once.
//!
//! The preprocessed text gives the tree. The file as written has a tree of the same shape, so walking both
//! in step gives each node its true position. A node's counterpart in that second tree is called its twin.
#![allow(non_upper_case_globals)]

mod declarations;
mod definitions;
mod nodes;
mod reader;
mod types;

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::Path;

use clang_sys::*;

use super::libclang::{Cursor, File};
use super::tree::{Number, Tree};
use reader::TreeReader;

pub use nodes::unescape;

/// The file as it was written, with the flags that preprocess it.
pub struct Original<'a> {
    pub path: &'a Path,
    pub flags: &'a [OsString],
}

/// Reads the tree of a preprocessed file. Only with the `original` does the tree have functions of its own.
pub fn parse(preprocessed: &Path, flags: &[OsString], original: Option<Original>) -> Result<Tree, String> {
    let file = File::parse(preprocessed, flags)?;
    if let Some(error) = file.first_error() {
        return Err(error);
    }
    let read = |path: &Path| std::fs::read(path).map_err(|error| format!("{}: {error}", path.display()));
    let mut reader = TreeReader::default();
    reader.tree.text = read(preprocessed)?;
    let mut twin_file = None;
    if let Some(original) = &original {
        twin_file = Some(File::parse(original.path, original.flags)?);
        reader.tree.source = read(original.path)?;
    }
    let twins = twin_file.as_ref().map(function_definitions).unwrap_or_default();

    let own_path = original.as_ref().map(|original| original.path.to_string_lossy());
    for cursor in file.root().children().into_iter().filter(|cursor| !cursor.in_system_header()) {
        reader.note_names(cursor);
        match cursor.kind() {
            CXCursor_FunctionDecl => {
                let twin = twins.get(&cursor.name()).copied();
                // After a `#line`, the file goes by another name.
                let is_own = own_path.as_ref().is_some_and(|path| cursor.presumed_file() == *path)
                    || twin.is_some_and(Cursor::is_in_main_file);
                reader.define_function(cursor, is_own, twin.filter(|_| is_own));
            }
            CXCursor_VarDecl => reader.define_variable(cursor),
            _ => {}
        }
    }
    reader.add_system_definitions(&file);
    reader.refusal.map_or(Ok(reader.tree), Err)
}

/// The functions that a file defines outside system headers, by their names.
fn function_definitions(file: &File) -> HashMap<String, Cursor<'_>> {
    let is_definition = |cursor: &Cursor| {
        cursor.kind() == CXCursor_FunctionDecl && cursor.is_definition() && !cursor.in_system_header()
    };
    file.root().children().into_iter().filter(is_definition).map(|cursor| (cursor.name(), cursor)).collect()
}

/// The constant values of the variables whose names start with `prefix`. Errors elsewhere in the file do not matter.
pub fn evaluate_variables(
    path: &Path,
    flags: &[OsString],
    prefix: &str,
) -> Result<HashMap<String, Number>, String> {
    let file = File::parse_without_bodies(path, flags)?;
    let variables = file.root().children().into_iter().filter(|cursor| cursor.kind() == CXCursor_VarDecl);
    let wanted = variables.filter(|variable| variable.name().starts_with(prefix));
    Ok(wanted.filter_map(|variable| Some((variable.name(), variable.initialiser()?.evaluate()?))).collect())
}
