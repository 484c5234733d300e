//! The largest input that is accepted. `docs/limits.md` lists the same figures.

use std::path::Path;
use std::time::Duration;

use casewright_subject::{Error, Result};

/// Of a file as written, and again once it is preprocessed.
pub const MAX_SOURCE_BYTES: u64 = 32 << 20;
/// For clang to preprocess or to parse one file. Macros can multiply its work and still give little text.
pub const MAX_READING_TIME: Duration = Duration::from_secs(60);
pub const MAX_READING_BYTES: u64 = 4 << 30;
/// Far beyond what people write; a long chain of `else if` nests one level for each.
pub const MAX_NESTING: u32 = 2000;
/// The stack of each thread that walks syntax trees. They are walked by recursion, and real code nests deeply.
pub const STACK_BYTES: usize = 256 << 20;
/// Of structs and unions that hold each other, not of pointers between them.
pub const MAX_RECORD_NESTING: u32 = 100;
/// Of a struct with all those that it holds. libclang walks them all for each member's offset.
pub const MAX_MEMBERS: u32 = 50_000;
/// A unit with more code than this, once preprocessed, is optimised as little as can be: that would take minutes.
pub const MAX_OPTIMISED_BYTES: usize = 1_500_000;
/// A site has up to two goals.
pub const MAX_SITES: usize = 500_000;
pub const MAX_MUTANTS: usize = 500_000;

pub fn too_deep() -> String {
    format!("statements or expressions are nested more than {MAX_NESTING} deep, which is the limit")
}

/// `what` is the plural of what was counted.
pub fn require(file: &Path, what: &str, count: usize, limit: usize) -> Result<()> {
    if count <= limit {
        return Ok(());
    }
    Err(Error::Input(format!(
        "{} has {count} {what}, and the limit is {limit}; choose fewer functions with --function, or fewer criteria",
        file.display()
    )))
}
