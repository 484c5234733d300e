//! The operations that call no function of the project: those that free memory, and that open and close streams.

use casewright_model::{
    Content, Fresh, Nullability, ObjectKind, Operation, PointerDomain, Product, Purpose, Shape,
};

use super::builder::{ProgramBuilder, field};
use super::interface::Form;
use super::objects::{PLAIN_MEMORY, STREAM};
use crate::read::syntax::{TypeId, TypeKind};

/// The helper with which a test makes a stream that has given contents.
const STREAM_MAKER: &str = "temporary_stream_of";
const MAX_STREAM_BYTES: u32 = 4096;

impl ProgramBuilder<'_> {
    /// Adds `free` if tests can have plain memory, and `fclose` and the maker of streams if they can have streams.
    pub fn add_builtins(&mut self) {
        let void = self.interface.types.add(TypeKind::Void, Some("void"), 0);
        let void_pointer = self.interface.types.pointer_to(void);
        if let Some(kind) = self.objects.known(PLAIN_MEMORY) {
            self.add_destructor("free", void_pointer, kind);
        }
        if let Some(kind) = self.objects.known(STREAM) {
            self.add_destructor("fclose", void_pointer, kind);
            if let Some(file) = self.types().all.iter().position(|ty| ty.name.as_deref() == Some("FILE")) {
                self.add_stream_maker(file, kind);
            }
        }
    }

    fn add_destructor(&mut self, name: &str, ty: TypeId, kind: ObjectKind) {
        let operation = Operation {
            name: name.into(),
            purpose: Purpose::Cleanup,
            parameters: vec![field("object", self.add_object_domain(ty, kind))],
            releases: Some(0),
            is_destructor: true,
            ..Operation::default()
        };
        self.add_operation(operation, Form::Call(name.into()), None);
    }

    /// Adds the call of `FILE *temporary_stream_of(const char *contents, unsigned long size)`.
    fn add_stream_maker(&mut self, file: TypeId, kind: ObjectKind) {
        let types = &mut self.interface.types;
        let char_type = types.add(TypeKind::Int { signed: true, plain_char: true }, Some("char"), 1);
        types.all[char_type].is_const = true;
        let stream_type = types.pointer_to(file);
        let contents_type = types.pointer_to(char_type);
        let size_type =
            types.add(TypeKind::Int { signed: false, plain_char: false }, Some("unsigned long"), 8);

        let fresh = Fresh {
            min_len: 0,
            max_len: MAX_STREAM_BYTES,
            content: Content::Text,
            ..Fresh::single(self.add_domain(char_type, None, Shape::Blank))
        };
        let pointer = PointerDomain {
            fresh: Some(fresh),
            nullability: Nullability::NeverNull,
            ..PointerDomain::default()
        };
        let contents = self.add_domain(contents_type, None, Shape::Pointer(pointer));
        let size = self.add_true_length(size_type, 0);
        let operation = Operation {
            name: STREAM_MAKER.into(),
            purpose: Purpose::Support,
            parameters: vec![field("contents", contents), field("size", size)],
            products: vec![Product { kind, parameter: None, indirect: false, borrowed: false }],
            ..Operation::default()
        };
        self.add_operation(operation, Form::Call(STREAM_MAKER.into()), Some(stream_type));
    }
}
