//! Reading C: flags and compilers, the preprocessor and libclang, and what the code does with its values.
//!
//! It hands on [`Code`].

pub mod cache;
pub mod code;
pub mod extents;
pub mod facts;
pub mod fingerprint;
pub mod flags;
mod halts;
pub mod includes;
pub mod limits;
pub mod links;
pub mod macros;
pub mod names;
pub mod preparation;
pub mod project;
mod screening;
pub mod source;
mod symbols;
pub mod syntax;
mod target;
pub mod toolchain;

pub use code::{Code, Linked};
