//! A unit as a file sees it that includes only its headers.

use std::collections::BTreeSet;
use std::path::Path;

use casewright_subject::{located, words_of};

use crate::read::Code;
use crate::read::includes::files_named_in;
use crate::read::syntax::{Tree, TypeKind};

/// What a unit's headers show of it.
pub struct PublicView {
    /// The unit's tree, in which the records that only its C file defines are opaque.
    pub tree: Tree,
    /// The functions and variables of the unit that no header declares.
    pub hidden: BTreeSet<String>,
}

/// The words of the preprocessed text that come from headers.
fn words_of_headers<'a>(text: &'a [u8], unit: &Path) -> BTreeSet<&'a str> {
    let mut words = BTreeSet::new();
    let mut is_in_header = false;
    for line in text.split(|&byte| byte == b'\n') {
        if line.starts_with(b"# ") {
            let is_header =
                |file: &Path| file.extension().is_some_and(|extension| extension == "h") || file != unit;
            is_in_header = files_named_in(line).first().is_some_and(|file| is_header(file));
        } else if is_in_header {
            words.extend(words_of(line));
        }
    }
    words
}

impl PublicView {
    pub fn new(code: &Code) -> Self {
        let declared = words_of_headers(&code.tree.text, &located(&code.file.path));
        let mut tree = code.tree.clone();
        let functions =
            tree.own_functions().into_iter().map(|function| (&function.name, function.is_private()));
        let defined = tree.variables.iter().filter(|(_, variable)| variable.is_defined);
        let variables = defined.map(|(name, variable)| (name, variable.is_static));
        let hidden = functions
            .chain(variables)
            .filter(|(name, is_static)| *is_static || !declared.contains(name.as_str()))
            .map(|(name, _)| name.clone())
            .collect();

        for ty in &mut tree.types.all {
            if matches!(ty.kind, TypeKind::Record(index) if tree.types.records[index].is_private) {
                ty.size = 0;
            }
        }
        for record in tree.types.records.iter_mut().filter(|record| record.is_private) {
            record.members.clear();
        }
        Self { tree, hidden }
    }
}
