//! The macros that are defined at some point.

use std::collections::BTreeMap;

/// Each macro's name, with the rest of its definition.
pub type Macros = BTreeMap<String, String>;

/// Reads what a compiler prints for `-dM`.
pub fn read_macros(listing: &str) -> Macros {
    let definitions = listing.lines().filter_map(|line| line.strip_prefix("#define "));
    definitions
        .map(|line| line.split_at(line.find([' ', '(']).unwrap_or(line.len())))
        .map(|(name, rest)| (name.into(), rest.into()))
        .collect()
}
