//! Reads the definitions of functions and variables, with their bodies and initialisers.

use clang_sys::*;

use super::reader::TreeReader;
use crate::read::syntax::libclang::{Cursor, File};

fn body_of(function: Cursor) -> Option<Cursor> {
    function.children().into_iter().rfind(|child| child.kind() == CXCursor_CompoundStmt)
}

impl TreeReader {
    /// Notes a function at file scope, and reads its body if it has one here.
    pub fn define_function(&mut self, cursor: Cursor, is_own: bool, twin: Option<Cursor>) {
        self.declare_function(cursor);
        if !cursor.is_definition() {
            return;
        }
        let Some(body) = body_of(cursor) else { return };
        self.parameter_names = cursor.parameters().into_iter().map(Cursor::name).collect();
        self.source_file = twin.map(|twin| twin.start().file);
        let body = self.node(body, twin.and_then(body_of), 0);
        if let Some(function) = self.tree.functions.get_mut(&cursor.name()) {
            function.body = Some(body);
            function.is_own = is_own;
            if let Some(twin) = twin.filter(|twin| twin.is_in_main_file()) {
                function.line = twin.line();
            }
        }
    }

    /// Notes a variable at file scope, unless an earlier declaration says as much, and reads its initialiser.
    pub fn define_variable(&mut self, cursor: Cursor) {
        let name = cursor.name();
        if let Some(initialiser) = cursor.initialiser() {
            self.declare_variable(cursor, true);
            let initialiser = self.node(initialiser, None, 0);
            self.tree.variables.entry(name).and_modify(|variable| variable.initialiser = Some(initialiser));
        } else {
            let is_defined = cursor.storage() != CX_SC_Extern;
            if self.tree.variables.get(&name).is_none_or(|known| is_defined && !known.is_defined) {
                self.declare_variable(cursor, is_defined);
            }
        }
    }

    /// Reads the functions and variables that system headers define, as far as the code uses them.
    /// Any header can claim to be one, and CMSIS's do.
    pub fn add_system_definitions(&mut self, file: &File) {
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
                let header = cursor.presumed_file();
                if cursor.kind() == CXCursor_VarDecl {
                    self.define_variable(cursor);
                } else if header.contains("/clang/") && header.contains("/include/") {
                    self.tree.intrinsics.insert(name);
                } else if cursor.storage() != CX_SC_Extern {
                    // The C library's `extern inline` functions are only faster copies of real ones.
                    self.define_function(cursor, false, None);
                }
            }
        }
    }
}
