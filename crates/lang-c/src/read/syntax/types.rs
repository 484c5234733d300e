//! C's types, with the spellings that the source uses.

/// An index into [`Types::all`].
pub type TypeId = usize;

#[derive(Debug, Clone, PartialEq)]
pub enum TypeKind {
    Void,
    Bool,
    /// An integer type. `plain_char` marks `char` itself, which is neither `signed char` nor `unsigned char`.
    Int {
        signed: bool,
        plain_char: bool,
    },
    Enum {
        signed: bool,
        enumerators: Vec<(String, i128)>,
    },
    Float,
    Pointer(TypeId),
    /// An array, with the type of its items and its length if that is known.
    Array(TypeId, Option<u32>),
    /// A struct or a union, by its index in [`Types::records`].
    Record(usize),
    Function(Signature),
    /// Complex, vector and other types that tests leave at zero.
    Other,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Signature {
    pub result: TypeId,
    pub parameters: Vec<TypeId>,
    pub variadic: bool,
}

#[derive(Debug, Clone)]
pub struct Type {
    pub kind: TypeKind,
    /// Its name without qualifiers. Pointers, arrays and functions have one only through a typedef.
    pub name: Option<String>,
    /// Its size in bytes, or zero if it is incomplete.
    pub size: u32,
    pub is_const: bool,
    pub is_volatile: bool,
}

/// A struct or a union.
#[derive(Debug, Clone, Default)]
pub struct Record {
    /// Its name, such as `struct queue`, which is the same in every file that declares it.
    pub name: String,
    pub is_union: bool,
    pub in_system_header: bool,
    /// Its members are declared in a C file, where no caller sees them.
    pub is_private: bool,
    pub members: Vec<Member>,
}

#[derive(Debug, Clone)]
pub struct Member {
    /// Its name, which is empty for an anonymous struct or union.
    pub name: String,
    pub ty: TypeId,
    pub bit_offset: u32,
    pub bit_width: Option<u32>,
}

/// The types of one file.
#[derive(Debug, Clone, Default)]
pub struct Types {
    pub all: Vec<Type>,
    pub records: Vec<Record>,
}

impl std::ops::Index<TypeId> for Types {
    type Output = Type;

    fn index(&self, id: TypeId) -> &Type {
        &self.all[id]
    }
}

impl Types {
    pub fn add(&mut self, kind: TypeKind, name: Option<&str>, size: u32) -> TypeId {
        self.all.push(Type { kind, name: name.map(String::from), size, is_const: false, is_volatile: false });
        self.all.len() - 1
    }

    pub fn pointer_to(&mut self, pointee: TypeId) -> TypeId {
        self.add(TypeKind::Pointer(pointee), None, 8)
    }

    pub fn pointee(&self, id: TypeId) -> Option<TypeId> {
        if let TypeKind::Pointer(pointee) = self[id].kind { Some(pointee) } else { None }
    }

    pub fn record(&self, id: TypeId) -> Option<&Record> {
        if let TypeKind::Record(index) = self[id].kind { Some(&self.records[index]) } else { None }
    }

    pub fn pointed_record(&self, id: TypeId) -> Option<&Record> {
        self.record(self.pointee(id)?)
    }

    /// The signature of a function type, or of a pointer to one.
    pub fn signature(&self, id: TypeId) -> Option<&Signature> {
        if let TypeKind::Function(signature) = &self[self.pointee(id).unwrap_or(id)].kind {
            Some(signature)
        } else {
            None
        }
    }

    /// Whether an integer type is signed. Gives none for other types.
    pub fn signedness(&self, id: TypeId) -> Option<bool> {
        match self[id].kind {
            TypeKind::Bool => Some(false),
            TypeKind::Int { signed, .. } | TypeKind::Enum { signed, .. } => Some(signed),
            _ => None,
        }
    }

    /// The least and the greatest value that an integer type holds, in its low 64 bits or as a bit-field.
    pub fn int_range(&self, id: TypeId, bit_width: Option<u32>) -> Option<[i128; 2]> {
        let ty = &self[id];
        let bits = if ty.kind == TypeKind::Bool { 1 } else { bit_width.unwrap_or(ty.size * 8).clamp(1, 64) };
        Some(if self.signedness(id)? {
            [-1 << (bits - 1), (1 << (bits - 1)) - 1]
        } else {
            [0, (1 << bits) - 1]
        })
    }

    /// The values that an enumeration names. Other types name none.
    pub fn enumerated(&self, id: TypeId) -> Vec<i128> {
        let TypeKind::Enum { enumerators, .. } = &self[id].kind else { return Vec::new() };
        enumerators.iter().map(|(_, value)| *value).collect()
    }

    /// The least and the greatest value that a type is meant to hold: an enumeration goes only as far as its
    /// enumerators, and any other integer type has its [`Self::int_range`].
    pub fn meant_range(&self, id: TypeId) -> Option<[i128; 2]> {
        let named = self.enumerated(id);
        let ends = named.iter().min().zip(named.iter().max());
        ends.map(|(&min, &max)| [min, max]).or_else(|| self.int_range(id, None))
    }

    /// The cast to an integer type that fits a probe's operand.
    pub fn integer_cast(&self, id: TypeId) -> Option<&'static str> {
        Some(match (self.signedness(id)?, self[id].size) {
            (true, ..=4) => "(int)",
            (false, ..=4) => "(unsigned)",
            (true, 8) => "(long)",
            (false, 8) => "(unsigned long)",
            _ => return None,
        })
    }

    pub fn is_int(&self, id: TypeId) -> bool {
        matches!(self[id].kind, TypeKind::Int { .. })
    }

    pub fn is_number(&self, id: TypeId) -> bool {
        self.signedness(id).is_some() || self[id].kind == TypeKind::Float
    }

    pub fn is_array(&self, id: TypeId) -> bool {
        matches!(self[id].kind, TypeKind::Array(..))
    }

    /// Whether a variable of this type can change: neither it nor, for an array, its items are `const`.
    pub fn is_mutable(&self, id: TypeId) -> bool {
        match self[id].kind {
            _ if self[id].is_const => false,
            TypeKind::Array(item, _) => self.is_mutable(item),
            _ => true,
        }
    }

    pub fn is_void(&self, id: TypeId) -> bool {
        self[id].kind == TypeKind::Void
    }

    pub fn is_byte(&self, id: TypeId) -> bool {
        self.is_int(id) && self[id].size == 1
    }

    pub fn is_char(&self, id: TypeId) -> bool {
        matches!(self[id].kind, TypeKind::Int { plain_char: true, .. })
    }

    pub fn is_void_pointer(&self, id: TypeId) -> bool {
        self.pointee(id).is_some_and(|pointee| self.is_void(pointee))
    }

    /// Whether a value of this type holds a pointer to a record or to `void`, and so stands for more than it shows.
    pub fn leads_to_objects(&self, id: TypeId) -> bool {
        match self[id].kind {
            TypeKind::Pointer(item) => self.is_void(item) || self.record(item).is_some(),
            TypeKind::Array(item, _) => self.leads_to_objects(item),
            TypeKind::Record(index) => {
                self.records[index].members.iter().any(|member| self.leads_to_objects(member.ty))
            }
            _ => false,
        }
    }

    /// The innermost items, if a type points at rows whose length is a variable, as `int grid[n][m]` does. Tests pass
    /// those items in one flat array.
    pub fn item_of_variable_rows(&self, id: TypeId) -> Option<TypeId> {
        let TypeKind::Array(mut item, None) = self[self.pointee(id)?].kind else { return None };
        while let TypeKind::Array(inner, _) = self[item].kind {
            item = inner;
        }
        Some(item)
    }

    /// The last member of a struct and the type of its items, if it is an array without a length.
    pub fn flexible_member<'r>(&self, record: &'r Record) -> Option<(&'r Member, TypeId)> {
        let last = record.members.last().filter(|_| !record.is_union)?;
        if let TypeKind::Array(item, None | Some(0)) = self[last.ty].kind { Some((last, item)) } else { None }
    }

    /// Whether it is `jmp_buf` or `sigjmp_buf`, whose contents no test sets or checks.
    pub fn is_jump_buffer(&self, id: TypeId) -> bool {
        let TypeKind::Array(item, _) = self[id].kind else { return false };
        self.record(item).is_some_and(|record| record.name.contains("__jmp_buf_tag"))
    }

    /// Whether a declaration can name it, which it cannot for a struct without tag or typedef.
    pub fn is_nameable(&self, id: TypeId) -> bool {
        let spelling = self.declare(id, "");
        !["(unnamed", "(anonymous", "__va_list_tag"].iter().any(|mark| spelling.contains(mark))
    }

    /// Whether a struct, union or enum has this tag, which a function may share.
    pub fn is_tag(&self, word: &str) -> bool {
        let records = self.records.iter().map(|record| &record.name);
        let mut names = records.chain(self.all.iter().filter_map(|ty| ty.name.as_ref()));
        names.any(
            |name| matches!(name.split_once(' '), Some(("struct" | "union" | "enum", tag)) if tag == word),
        )
    }

    /// The declaration of `declarator` with this type, without the type's own `const` and `volatile`.
    ///
    /// With an empty declarator, it is the type as a cast spells it.
    pub fn declare(&self, id: TypeId, declarator: &str) -> String {
        self.spell(id, declarator, false)
    }

    /// The declaration of `declarator` with this type and all its qualifiers.
    pub fn declare_qualified(&self, id: TypeId, declarator: &str) -> String {
        self.spell(id, declarator, true)
    }

    fn spell(&self, id: TypeId, declarator: &str, qualified: bool) -> String {
        let ty = &self[id];
        let qualifier = |has: bool, word| if has && qualified { word } else { "" };
        let qualifiers =
            format!("{}{}", qualifier(ty.is_const, "const "), qualifier(ty.is_volatile, "volatile "));
        let grouped =
            || if declarator.starts_with('*') { format!("({declarator})") } else { declarator.to_string() };
        match (&ty.name, &ty.kind) {
            (None, TypeKind::Pointer(pointee)) => {
                self.spell(*pointee, &format!("*{qualifiers}{declarator}"), true)
            }
            (None, TypeKind::Array(item, len)) => {
                let len = len.map_or(String::new(), |len| len.to_string());
                self.spell(*item, &format!("{}[{len}]", grouped()), qualified)
            }
            (None, TypeKind::Function(signature)) => {
                let parameters = signature.parameters.iter().map(|&parameter| self.declare(parameter, ""));
                self.declare_function(signature, &grouped(), parameters.collect())
            }
            (name, _) => format!("{qualifiers}{} {declarator}", name.as_deref().unwrap_or("int"))
                .trim_end()
                .to_string(),
        }
    }

    /// The head of a function with this signature, given the declaration of each parameter.
    pub fn declare_function(&self, signature: &Signature, name: &str, mut parameters: Vec<String>) -> String {
        match (parameters.is_empty(), signature.variadic) {
            (true, false) => parameters.push("void".into()),
            (false, true) => parameters.push("...".into()),
            _ => {}
        }
        self.spell(signature.result, &format!("{name}({})", parameters.join(", ")), true)
    }
}
