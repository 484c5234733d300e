//! Works out which of a project's files each one has to be linked with.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use casewright_subject::located;
use rayon::prelude::*;
use sha2::{Digest, Sha256};

use super::flags::{Word, words_of_flags};
use super::includes::files_named_in;
use super::preparation::Prepared;
use super::source::SourceFile;
use super::source_cache::{Learnt, SourceCache};
use super::symbols::{Symbols, symbols};
use super::toolchain::Toolchain;

/// The symbols of each file of a project.
pub struct ProjectSymbols<'a> {
    files: &'a [SourceFile],
    tables: Vec<Symbols>,
    /// The files that offer each name. One that has a `main` is never linked.
    definers: BTreeMap<String, Vec<usize>>,
}

/// A file that does not compile has no symbols, so it is never linked.
fn scan(toolchain: &Toolchain, cache: &SourceCache, file: &SourceFile, stem: &Path) -> Symbols {
    let mut search_path = toolchain.own_folders.clone();
    for word in words_of_flags(&file.flags.compile) {
        if let Word::Path(_, folder) = word {
            search_path.push(folder.into());
        }
    }
    let own_compiler = file.flags.ask_compiler(toolchain);
    let own_compiler = own_compiler.map(|macros| Sha256::digest(format!("{macros:?}")));
    let question = format!("symbols and helpers {} {file:?} {own_compiler:?}", toolchain.clang_version);
    let learn = || {
        let prepared = file.prepare(toolchain, stem, false);
        // It is only left behind for the folder's own removal.
        let _ = std::fs::remove_file(stem.with_extension("i"));
        prepared.map(|Prepared { tree, .. }| {
            let mut files = files_named_in(&tree.text);
            files.retain(|file| *file != located(&stem.with_extension("prelude.h")));
            Learnt { value: symbols(&tree), files }
        })
    };
    cache.recall(&question, &search_path, learn).unwrap_or_default()
}

impl<'a> ProjectSymbols<'a> {
    /// Reads all `files` that are not in the cache. `work` is a folder for temporary files.
    pub fn new(toolchain: &Toolchain, files: &'a [SourceFile], work: &Path) -> Self {
        let cache = &SourceCache::new(&toolchain.cache);
        let scan = |(index, file)| scan(toolchain, cache, file, &work.join(format!("scan{index}")));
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

    /// The indexes of the files that define what one file and its tests need, and of those that they need.
    pub fn links_of(&self, unit: usize) -> Vec<usize> {
        let mut chosen = vec![unit];
        let mut defined: BTreeSet<&String> = self.tables[unit].offered.iter().collect();
        let mut next = 0;
        while let Some(&file) = chosen.get(next) {
            next += 1;
            let wanted = self.tables[file].wanted.iter().filter(|_| file == unit);
            for name in self.tables[file].needed.keys().chain(wanted) {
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
