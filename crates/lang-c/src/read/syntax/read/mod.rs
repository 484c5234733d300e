//! Copies what is needed out of libclang, once.
//!
//! The preprocessed text gives the tree. The file as written has a tree of the same shape, so walking both
//! in step gives each node its true place.
#![allow(non_upper_case_globals)]

mod nodes;
mod types;

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::Path;

use clang_sys::*;

use super::libclang::{Cursor, File};
use super::{Function, Number, Tree, TypeId, TypeKind, Variable};

pub use nodes::unescape;

/// The file as it was written, with the flags that preprocess it.
pub struct Original<'a> {
    pub path: &'a Path,
    pub flags: &'a [OsString],
}

struct Reader {
    tree: Tree,
    known_types: HashMap<usize, TypeId>,
    known_records: HashMap<usize, usize>,
    known_bulks: HashMap<usize, types::Bulk>,
    /// Those of the function that is being read.
    parameter_names: Vec<String>,
    /// The original's own file, as opposed to its headers.
    source_file: usize,
    /// The limit that the file is past. Once it is set, nothing more is looked into.
    refusal: Option<String>,
}

pub fn parse(preprocessed: &Path, flags: &[OsString], original: Option<Original>) -> Result<Tree, String> {
    let file = File::parse(preprocessed, flags)?;
    if let Some(error) = file.first_error() {
        return Err(error);
    }
    let read = |path: &Path| std::fs::read(path).map_err(|error| format!("{}: {error}", path.display()));
    let mut tree = Tree { text: read(preprocessed)?, ..Tree::default() };
    let twin_file =
        original.as_ref().map(|original| File::parse(original.path, original.flags)).transpose()?;
    tree.source = original.as_ref().map(|original| read(original.path)).transpose()?.unwrap_or_default();
    let twins: HashMap<String, Cursor> = (twin_file.iter().flat_map(|file| file.root().children()))
        .filter(|cursor| {
            cursor.kind() == CXCursor_FunctionDecl && cursor.is_definition() && !cursor.in_system_header()
        })
        .map(|cursor| (cursor.name(), cursor))
        .collect();

    let mut reader = Reader {
        tree,
        known_types: HashMap::new(),
        known_records: HashMap::new(),
        known_bulks: HashMap::new(),
        parameter_names: Vec::new(),
        source_file: 0,
        refusal: None,
    };
    let own_path = original.as_ref().map(|original| original.path.to_string_lossy());
    for cursor in file.root().children().into_iter().filter(|cursor| !cursor.in_system_header()) {
        reader.note_names(cursor);
        match cursor.kind() {
            CXCursor_FunctionDecl => {
                let is_own = own_path.as_ref().is_some_and(|path| cursor.presumed().0 == *path);
                reader.declare_function(cursor);
                reader.define_function(cursor, is_own, twins.get(&cursor.name()).copied().filter(|_| is_own));
            }
            CXCursor_VarDecl => reader.declare_variable(cursor, true),
            _ => {}
        }
    }
    reader.add_system_definitions(&file);
    reader.refusal.map_or(Ok(reader.tree), Err)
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

impl Reader {
    /// Reads the functions and variables that system headers define, as far as the code uses them.
    /// Any header can claim to be one, and CMSIS's do.
    fn add_system_definitions(&mut self, file: &File) {
        let is_definition = |cursor: &Cursor| match cursor.kind() {
            CXCursor_FunctionDecl => cursor.is_definition(),
            CXCursor_VarDecl => cursor.storage() != CX_SC_Extern,
            _ => false,
        };
        let mut unread: Vec<(String, Cursor)> = (file.root().children().into_iter())
            .filter(|cursor| cursor.in_system_header() && is_definition(cursor))
            .map(|cursor| (cursor.name(), cursor))
            .collect();
        loop {
            let tree = &self.tree;
            let is_used =
                |name: &String| tree.functions.contains_key(name) || tree.variables.contains_key(name);
            let used: Vec<_> = unread.extract_if(.., |(name, _)| is_used(name)).collect();
            if used.is_empty() {
                return;
            }
            for (name, cursor) in used {
                let (header, _) = cursor.presumed();
                if cursor.kind() == CXCursor_VarDecl {
                    self.declare_variable(cursor, true);
                } else if header.contains("/clang/") && header.contains("/include/") {
                    self.tree.intrinsics.insert(name);
                } else if cursor.storage() != CX_SC_Extern {
                    // The C library's `extern inline` functions are only faster twins of real ones.
                    self.declare_function(cursor);
                    self.define_function(cursor, false, None);
                }
            }
        }
    }

    fn note_names(&mut self, cursor: Cursor) {
        self.tree.own_names.insert(cursor.name());
        if cursor.kind() == CXCursor_EnumDecl {
            let names: Vec<_> = cursor.children().into_iter().map(Cursor::name).collect();
            self.tree.own_names.extend(names.iter().cloned());
            self.tree.enumerators.extend(names);
            let numbered = cursor.children().into_iter().filter(|constant| constant.children().is_empty());
            self.tree.numbered_enumerators.extend(numbered.map(Cursor::name));
        }
    }

    /// Notes a declaration. The definition, or else the first declaration that names them, gives the parameters.
    fn declare_function(&mut self, cursor: Cursor) {
        let name = cursor.name();
        let mut is_inline_only =
            cursor.is_inline() && cursor.storage() == CX_SC_None && cursor.linkage() != CXLinkage_Internal;
        if let Some(known) = self.tree.functions.get_mut(&name) {
            known.is_inline_only &= is_inline_only;
            is_inline_only = known.is_inline_only;
        }
        let known = self.tree.functions.get(&name);
        let has_names = |function: &Function| function.parameter_names.iter().any(|name| !name.is_empty());
        if known.is_some_and(|known| known.body.is_some() || (has_names(known) && !cursor.is_definition())) {
            return;
        }
        let never_returned = known.is_some_and(|known| known.never_returns);
        let ty = self.type_of(cursor.ty());
        let Some(mut signature) = self.tree.types.signature(ty).cloned() else { return };
        let parameters = cursor.parameters();
        let declared: Vec<TypeId> = parameters.iter().map(|parameter| self.type_of(parameter.ty())).collect();
        declared.iter().zip(&parameters).for_each(|(&ty, &parameter)| self.note_callback(ty, parameter));
        let length = |&ty: &TypeId| match self.tree.types[ty].kind {
            TypeKind::Array(_, len) => Some(len.unwrap_or(0)),
            _ => None,
        };
        let parameter_lengths = declared.iter().map(length).collect();
        signature.parameters = declared.into_iter().map(|ty| self.decayed(ty)).collect();
        let head = &self.tree.text[cursor.start().offset.min(self.tree.text.len())..];
        let function = Function {
            name: name.clone(),
            signature,
            parameter_names: parameters.into_iter().map(Cursor::name).collect(),
            parameter_lengths,
            is_static: cursor.linkage() == CXLinkage_Internal,
            never_returns: never_returned
                || head.starts_with(b"_Noreturn")
                || cursor.ty().spelling().contains("noreturn"),
            in_system_header: cursor.in_system_header(),
            header: cursor.presumed().0,
            is_inline_only,
            is_extern_inline: cursor.is_inline() && cursor.storage() == CX_SC_Extern,
            is_own: false,
            line: cursor.presumed().1,
            body: None,
        };
        self.tree.functions.insert(name, function);
    }

    fn define_function(&mut self, cursor: Cursor, is_own: bool, twin: Option<Cursor>) {
        let body_of = |cursor: Cursor<'_>| {
            cursor.children().into_iter().rposition(|child| child.kind() == CXCursor_CompoundStmt)
        };
        let Some(body) =
            body_of(cursor).filter(|_| cursor.is_definition()).map(|index| cursor.children()[index])
        else {
            return;
        };
        self.parameter_names = cursor.parameters().into_iter().map(Cursor::name).collect();
        self.source_file = twin.map_or(0, |twin| twin.start().file);
        let twin_body = twin.and_then(|twin| Some(twin.children()[body_of(twin)?]));
        let body = self.node(body, twin_body, 0);
        if let Some(function) = self.tree.functions.get_mut(&cursor.name()) {
            (function.body, function.is_own) = (Some(body), is_own);
        }
    }

    fn declare_variable(&mut self, cursor: Cursor, at_file_scope: bool) {
        let name = cursor.name();
        let initialiser = cursor.initialiser().filter(|_| at_file_scope);
        let is_defined = at_file_scope && (initialiser.is_some() || cursor.storage() != CX_SC_Extern);
        let is_better = |known: &Variable| initialiser.is_some() || (is_defined && !known.is_defined);
        if self.tree.variables.get(&name).is_none_or(is_better) {
            let variable = Variable {
                ty: self.type_of(cursor.ty()),
                is_static: cursor.linkage() == CXLinkage_Internal,
                is_defined,
                is_thread_local: cursor.is_thread_local(),
                in_system_header: cursor.in_system_header(),
                initialiser: None,
            };
            self.tree.variables.insert(name.clone(), variable);
            let initialiser = initialiser.map(|initialiser| self.node(initialiser, None, 0));
            self.tree.variables.entry(name).and_modify(|variable| variable.initialiser = initialiser);
        }
    }
}
