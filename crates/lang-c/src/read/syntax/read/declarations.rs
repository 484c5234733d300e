//! Reads the declarations of functions and variables, without their bodies and initialisers.

use clang_sys::*;

use super::reader::TreeReader;
use crate::read::syntax::libclang::Cursor;
use crate::read::syntax::{Function, TypeId, TypeKind, Variable};

impl TreeReader {
    /// Notes the names that a declaration at file scope introduces.
    pub fn note_names(&mut self, cursor: Cursor) {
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
    pub fn declare_function(&mut self, cursor: Cursor) {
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
        for (&ty, &parameter) in declared.iter().zip(&parameters) {
            self.note_callback(ty, parameter);
        }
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
            header: cursor.presumed_file(),
            is_inline_only,
            is_inline: cursor.is_inline(),
            is_extern_inline: cursor.is_inline() && cursor.storage() == CX_SC_Extern,
            is_own: false,
            line: cursor.presumed_line(),
            body: None,
        };
        self.tree.functions.insert(name, function);
    }

    /// Notes a variable, in place of any earlier declaration of it.
    pub fn declare_variable(&mut self, cursor: Cursor, is_defined: bool) {
        let variable = Variable {
            ty: self.type_of(cursor.ty()),
            is_static: cursor.linkage() == CXLinkage_Internal,
            is_defined,
            is_thread_local: cursor.is_thread_local(),
            in_system_header: cursor.in_system_header(),
            initialiser: None,
        };
        self.tree.variables.insert(cursor.name(), variable);
    }
}
