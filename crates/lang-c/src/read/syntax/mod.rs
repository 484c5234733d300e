//! C as plain owned data, read through libclang.

pub mod assertion;
pub mod edits;
mod libclang;
mod read;
mod tree;
mod types;

pub use libclang::load_libclang;
pub use read::{Original, evaluate_variables, parse, unescape};
pub use tree::{Function, Kind, Node, Number, SourceSpan, Tree, Variable};
pub use types::{Member, Record, Signature, Type, TypeId, TypeKind, Types};
