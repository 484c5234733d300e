//! The state of copying one file out of libclang.

use std::collections::HashMap;

use crate::read::syntax::{Tree, TypeId};

/// A tree while it is read. The maps are by the identity that libclang gives a type.
#[derive(Default)]
pub struct TreeReader {
    pub tree: Tree,
    pub known_types: HashMap<usize, TypeId>,
    pub known_records: HashMap<usize, usize>,
    pub known_bulks: HashMap<usize, Bulk>,
    /// The parameters of the function that is being read.
    pub parameter_names: Vec<String>,
    /// The file, as written, that holds that function. There is none for a function that has no twin.
    pub source_file: Option<usize>,
    /// The message about a limit that the file is past. Once it is set, nothing more is looked into.
    pub refusal: Option<String>,
}

/// How much a type holds by value. An array counts as one item.
#[derive(Clone, Copy, Default)]
pub struct Bulk {
    pub depth: u32,
    pub members: u32,
}
