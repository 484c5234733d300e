//! Works out which of a project's files each one has to be linked with.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rayon::prelude::*;

use super::source::SourceFile;
use super::symbols::{Symbols, symbols};
use super::toolchain::Toolchain;

/// The symbols of each file of a project.
pub struct Linker<'a> {
    files: &'a [SourceFile],
    tables: Vec<Symbols>,
    /// The files that offer each name. One that has a `main` is never linked.
    definers: BTreeMap<String, Vec<usize>>,
}

/// A file that does not compile has no symbols, so it is never linked.
fn scan(toolchain: &Toolchain, file: &SourceFile, stem: &Path) -> Symbols {
    let table =
        file.prepare(toolchain, stem, false).map(|prepared| symbols(&prepared.tree)).unwrap_or_default();
    // It is only left behind for the folder's own removal.
    let _ = std::fs::remove_file(stem.with_extension("i"));
    table
}

impl<'a> Linker<'a> {
    /// Reads all `files`. `work` is a folder for temporary files.
    pub fn new(toolchain: &Toolchain, files: &'a [SourceFile], work: &Path) -> Self {
        let scan = |(index, file)| scan(toolchain, file, &work.join(format!("scan{index}")));
        let tables: Vec<Symbols> = files.par_iter().enumerate().map(scan).collect();
        let mut definers: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        for (index, table) in tables.iter().enumerate().filter(|(_, table)| !table.offered.contains("main")) {
            for name in &table.offered {
                definers.entry(name.clone()).or_default().push(index);
            }
        }
        Self { files, tables, definers }
    }

    /// How many folders two files share at the start of their paths.
    fn nearness(&self, first: usize, second: usize) -> usize {
        let parts = self.files[first].path.components().zip(self.files[second].path.components());
        parts.take_while(|(a, b)| a == b).count()
    }

    /// The indexes of the files that define what one file needs, and of those that they need.
    pub fn links_of(&self, unit: usize) -> Vec<usize> {
        let mut chosen = vec![unit];
        let mut defined: BTreeSet<&String> = self.tables[unit].offered.iter().collect();
        let mut next = 0;
        while let Some(&file) = chosen.get(next) {
            next += 1;
            for name in self.tables[file].needed.keys() {
                // Of several definitions, the nearest one that clashes with nothing is meant.
                let fits =
                    |&other: &usize| self.tables[other].offered.iter().all(|name| !defined.contains(name));
                let fitting = self.definers.get(name).into_iter().flatten().copied().filter(fits);
                if let Some(other) = fitting.rev().max_by_key(|&other| self.nearness(other, file)) {
                    defined.extend(&self.tables[other].offered);
                    chosen.push(other);
                }
            }
        }
        chosen.split_off(1)
    }
}
