//! Reads types.

use clang_sys::*;

use super::Reader;
use crate::read::limits::{MAX_MEMBERS, MAX_RECORD_NESTING};
use crate::read::syntax::libclang::{Cursor, Type};
use crate::read::syntax::types::Record;
use crate::read::syntax::{Member, Signature, TypeId, TypeKind};

fn unqualified(mut spelling: &str) -> &str {
    let qualifiers = ["const ", "volatile ", "restrict ", "__restrict "];
    while let Some(rest) = qualifiers.iter().find_map(|qualifier| spelling.strip_prefix(qualifier)) {
        spelling = rest;
    }
    spelling
}

fn is_signed(ty: Type) -> bool {
    (CXType_Char_S..=CXType_Int128).contains(&ty.canonical().kind())
}

fn unwrapped(ty: Type) -> Type {
    match ty.kind() {
        CXType_Elaborated => unwrapped(ty.named()),
        CXType_Pointer => unwrapped(ty.pointee()),
        _ => ty,
    }
}

/// Looks through typedefs one at a time, so that the parts of the type keep theirs.
fn desugared(ty: Type) -> Type {
    match ty.kind() {
        CXType_Typedef => desugared(ty.declaration().typedef_target()),
        CXType_Elaborated => desugared(ty.named()),
        // Each release of clang may add a kind that only gives a type another name, as 22 did for `sizeof`'s.
        kind if kind != ty.canonical().kind() => ty.canonical(),
        _ => ty,
    }
}

/// How much a type holds by value. An array counts as one item.
#[derive(Clone, Copy, Default)]
pub(super) struct Bulk {
    depth: u32,
    members: u32,
}

impl Reader {
    fn bulk(&mut self, ty: Type) -> Bulk {
        let ty = ty.canonical();
        match ty.kind() {
            CXType_ConstantArray | CXType_IncompleteArray => self.bulk(ty.item()),
            CXType_Record if let Some(&known) = self.known_bulks.get(&ty.identity()) => known,
            CXType_Record => {
                let mut bulk = Bulk { depth: 1, members: 0 };
                for field in ty.fields() {
                    let inner = self.bulk(field.ty());
                    bulk.depth = bulk.depth.max(inner.depth + 1);
                    bulk.members = bulk.members.saturating_add(inner.members).saturating_add(1);
                }
                self.known_bulks.insert(ty.identity(), bulk);
                bulk
            }
            _ => Bulk::default(),
        }
    }

    fn check_bulk(&mut self, record: Type) {
        let excess = match self.bulk(record) {
            bulk if bulk.depth > MAX_RECORD_NESTING => {
                format!("nests structs more than {MAX_RECORD_NESTING} deep")
            }
            bulk if bulk.members > MAX_MEMBERS => format!("holds more than {MAX_MEMBERS} members"),
            _ => return,
        };
        self.refusal.get_or_insert(format!("`{}` {excess}, which is the limit", record.spelling()));
    }

    pub(super) fn type_of(&mut self, ty: Type) -> TypeId {
        // libclang shows a parameter's type as an array, under the identity of the array.
        if let Some(&known) = self.known_types.get(&ty.identity()) {
            return known;
        }
        let id = self.tree.types.add(TypeKind::Other, None, 0);
        self.known_types.insert(ty.identity(), id);
        if ty.kind() == CXType_Invalid {
            self.tree.types.all[id].kind = TypeKind::Void;
            return id;
        }
        let (inner, canonical) = (desugared(ty), ty.canonical());
        let is_named = matches!(ty.kind(), CXType_Typedef | CXType_Elaborated);
        let is_derived = matches!(
            inner.kind(),
            CXType_Pointer
                | CXType_ConstantArray
                | CXType_IncompleteArray
                | CXType_VariableArray
                | CXType_FunctionProto
                | CXType_FunctionNoProto
        );
        let name = (is_named || !is_derived).then(|| if is_named { ty } else { inner }.spelling());
        let entry = &mut self.tree.types.all[id];
        entry.name = name.map(|name| unqualified(&name).to_string());
        entry.size = if matches!(inner.kind(), CXType_Void | CXType_FunctionProto | CXType_FunctionNoProto) {
            0
        } else {
            ty.size()
        };
        (entry.is_const, entry.is_volatile) = (canonical.is_const(), canonical.is_volatile());
        self.tree.types.all[id].kind = self.kind_of(inner);
        id
    }

    pub(super) fn note_callback(&mut self, ty: TypeId, declaration: Cursor) {
        if self.tree.types.signature(ty).is_some() {
            let named = |cursor: Cursor| {
                cursor
                    .children()
                    .into_iter()
                    .filter(|child| child.kind() == CXCursor_ParmDecl)
                    .map(Cursor::name)
                    .collect::<Vec<_>>()
            };
            let names = Some(named(declaration)).filter(|names| !names.is_empty());
            let typedef = || named(unwrapped(declaration.ty()).declaration());
            self.tree.callback_parameters.insert(ty, names.unwrap_or_else(typedef));
        }
    }

    fn kind_of(&mut self, ty: Type) -> TypeKind {
        match ty.kind() {
            CXType_Void => TypeKind::Void,
            CXType_Bool => TypeKind::Bool,
            kind @ CXType_Char_U..=CXType_Int128 => TypeKind::Int {
                signed: is_signed(ty),
                plain_char: matches!(kind, CXType_Char_S | CXType_Char_U),
            },
            CXType_Float | CXType_Double | CXType_LongDouble => TypeKind::Float,
            CXType_Enum => {
                let signed = is_signed(ty.declaration().enum_base());
                let constants =
                    ty.declaration().children().into_iter().filter(|c| c.kind() == CXCursor_EnumConstantDecl);
                TypeKind::Enum {
                    signed,
                    enumerators: constants.map(|c| (c.name(), c.enumerator_value(signed))).collect(),
                }
            }
            CXType_Pointer => TypeKind::Pointer(self.type_of(ty.pointee())),
            CXType_ConstantArray | CXType_IncompleteArray | CXType_VariableArray => {
                TypeKind::Array(self.type_of(ty.item()), ty.array_len())
            }
            CXType_Record => TypeKind::Record(self.record_of(ty)),
            CXType_FunctionProto | CXType_FunctionNoProto => {
                let declared: Vec<_> =
                    ty.parameters().into_iter().map(|parameter| self.type_of(parameter)).collect();
                TypeKind::Function(Signature {
                    result: self.type_of(ty.result()),
                    parameters: declared.into_iter().map(|parameter| self.decayed(parameter)).collect(),
                    variadic: ty.kind() == CXType_FunctionProto && ty.is_variadic(),
                })
            }
            CXType_Atomic => self.kind_of(desugared(ty.atomic_value())),
            _ => TypeKind::Other,
        }
    }

    /// The type that a parameter declared with `ty` really has.
    pub(super) fn decayed(&mut self, ty: TypeId) -> TypeId {
        let types = &mut self.tree.types;
        match types[ty].kind {
            TypeKind::Array(item, _) => {
                let pointer = types.pointer_to(item);
                // A va_list has no other spelling.
                types.all[pointer].name = types[ty].name.clone().filter(|_| !types.is_nameable(item));
                pointer
            }
            TypeKind::Function(_) => types.pointer_to(ty),
            _ => ty,
        }
    }

    pub(super) fn record_of(&mut self, ty: Type) -> usize {
        let declaration = ty.declaration();
        let ty = declaration.ty().canonical();
        if let Some(&known) = self.known_records.get(&ty.identity()) {
            return known;
        }
        let index = self.tree.types.records.len();
        self.known_records.insert(ty.identity(), index);
        self.tree.types.records.push(Record {
            name: ty.spelling(),
            is_union: declaration.kind() == CXCursor_UnionDecl,
            in_system_header: declaration.in_system_header(),
            is_private: declaration.presumed().0.ends_with(".c") && ty.size() > 0,
            members: Vec::new(),
        });
        self.check_bulk(ty);
        for field in if self.refusal.is_none() { ty.fields() } else { Vec::new() } {
            let name = if field.is_anonymous_member() { String::new() } else { field.name() };
            let (bit_offset, bit_width) = (field.bit_offset(), field.bit_width());
            // An unnamed bit-field is padding.
            if !name.is_empty() || bit_width.is_none() {
                let member = Member { name, ty: self.type_of(field.ty()), bit_offset, bit_width };
                self.note_callback(member.ty, field);
                self.tree.types.records[index].members.push(member);
            }
        }
        index
    }
}
