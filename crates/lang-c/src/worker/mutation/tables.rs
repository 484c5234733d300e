//! Finds the constant tables of a file, and mutates a few entries of each.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use casewright_subject::words_of;

use super::table_text::{TableText, definition_of};
use super::text::{ScannedSource, SourceEdit};
use super::{Mutation, Operator, Operators, Switch, shown};
use crate::read::syntax::{Function, Kind, Node, Number, Tree, TypeId};

/// One loop checks a whole table, so a few mutants tell as much as one for each entry would.
const DEFAULT_MUTANTS: usize = 8;
/// The most mutants of one table if the operator is named.
const MAX_MUTANTS: usize = 64;
/// Each mutant holds a copy of its table, and those copies stay below so many bytes of source.
const MAX_COPIED_BYTES: usize = 1 << 20;

/// A `const` array with an initialiser that is written in the file.
#[derive(Debug)]
pub struct Table {
    pub name: String,
    pub ty: TypeId,
    /// The function in which it is a static variable. There is none at file scope.
    pub owner: Option<String>,
    /// Whether other files can read it.
    pub is_exported: bool,
    /// The file's functions that name it, or a variable that points to it.
    pub readers: Vec<String>,
    pub(super) text: TableText,
}

impl Table {
    /// Its name, which for a table within a function includes that function.
    pub fn full_name(&self) -> String {
        self.owner.as_ref().map_or(self.name.clone(), |owner| format!("{} in {owner}", self.name))
    }
}

/// The values of an initialiser in the order of its text, without braces and designators.
fn add_entries<'a>(tree: &Tree, node: &'a Node, entries: &mut Vec<&'a Node>) {
    match (&node.kind, tree.text.get(node.range.start), node.children.last()) {
        (Kind::Other, Some(b'{'), _) => {
            node.children.iter().for_each(|child| add_entries(tree, child, entries))
        }
        (Kind::Other, Some(b'[' | b'.'), Some(value)) => add_entries(tree, value, entries),
        _ => entries.push(node),
    }
}

/// An entry with another value. An integer has its lowest bit flipped, which keeps it within any type.
fn changed(spelling: &str, value: Number) -> String {
    let is_word = spelling.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(&byte));
    let operand = if is_word { spelling.into() } else { format!("({spelling})") };
    match value {
        Number::Int(value) if spelling == value.to_string() => (value ^ 1).to_string(),
        Number::Int(_) => format!("{operand} ^ 1"),
        Number::Float(0.0) => format!("{operand} + 1"),
        Number::Float(_) => format!("{operand} * 2"),
    }
}

/// Up to `count` indexes below `len` at even distances, the first and the last among them.
fn spread(len: usize, count: usize) -> BTreeSet<usize> {
    (0..count.min(len)).map(|step| step * (len - 1) / (count.min(len) - 1).max(1)).collect()
}

/// The file's functions that name a variable, or another one whose initialiser leads to it.
fn readers_of(tree: &Tree, variable: &str) -> Vec<String> {
    let names_any = |code: &Option<Node>, names: &BTreeSet<&str>| {
        let is_named =
            |node: &Node| matches!(&node.kind, Kind::Global(name) if names.contains(name.as_str()));
        code.as_ref().is_some_and(|code| code.any(&is_named))
    };
    let mut names = BTreeSet::from([variable]);
    while let Some((name, _)) = (tree.variables.iter())
        .find(|(name, other)| !names.contains(name.as_str()) && names_any(&other.initialiser, &names))
    {
        names.insert(name);
    }
    let readers = tree.own_functions().into_iter().filter(|function| names_any(&function.body, &names));
    readers.map(|function| function.name.clone()).collect()
}

/// Whether the definition with this initialiser names its section, so that it cannot be moved to a writable one.
fn has_section(tree: &Tree, initialiser: &Node) -> bool {
    let head = tree.text[..initialiser.range.start].rsplit(|byte| b";}".contains(byte)).next();
    words_of(head.unwrap_or_default()).any(|word| word.trim_matches('_') == "section")
}

/// A table, with its initialiser as the compiler reads it.
struct FoundTable<'a> {
    table: Table,
    initialiser: &'a Node,
}

fn tables_of<'a>(tree: &'a Tree, source: &ScannedSource) -> Vec<FoundTable<'a>> {
    let is_table = |ty| tree.types.is_array(ty) && !tree.types.is_mutable(ty);
    let bodies: Vec<(&Function, &Node)> =
        tree.own_functions().into_iter().filter_map(|own| Some((own, own.body.as_ref()?))).collect();
    let mut found = Vec::new();
    for (name, variable) in &tree.variables {
        let is_outside = |at: usize| bodies.iter().all(|(_, body)| !body.origin.range.contains(&at));
        if let Some(initialiser) = &variable.initialiser
            && is_table(variable.ty)
            && let Some(text) = definition_of(source, name, is_outside)
        {
            let readers = readers_of(tree, name);
            let is_exported = !variable.is_static;
            let table =
                Table { name: name.clone(), ty: variable.ty, owner: None, is_exported, readers, text };
            found.push(FoundTable { table, initialiser });
        }
    }
    for (function, body) in &bodies {
        body.for_each(&mut |node| {
            if let Kind::Declaration { name, is_static: true } = &node.kind
                && let Some(initialiser) = node.children.first()
                && is_table(node.ty)
                && let Some(text) = definition_of(source, name, |at| node.origin.range.contains(&at))
            {
                let owner = Some(function.name.clone());
                let readers = vec![function.name.clone()];
                let table =
                    Table { name: name.clone(), ty: node.ty, owner, is_exported: false, readers, text };
                found.push(FoundTable { table, initialiser });
            }
        });
    }
    found.sort_by_key(|found| found.table.text.initialiser.start);
    found
}

fn mutant_of(tree: &Tree, table: &Arc<Table>, function: &str, index: usize, value: Number) -> Mutation {
    let range: Range<usize> = table.text.entries[index].clone();
    let spelling = shown(&tree.source[range.clone()]);
    let replacement = changed(&spelling, value);
    let lines: Vec<&[u8]> = tree.source[..range.start].split(|&byte| byte == b'\n').collect();
    Mutation {
        function: function.into(),
        operator: Operator::Table,
        line: lines.len() as u32,
        column: lines.last().map_or(0, |line| line.len()) as u32 + 1,
        before: format!("{} entry {index}: {spelling}", table.name),
        after: replacement.clone(),
        first_line: lines.len(),
        edits: vec![SourceEdit { range: range.clone(), replacement }],
        range,
        switch: Switch::Value,
        sensing: None,
        table: Some(Arc::clone(table)),
    }
}

/// The mutants of the tables that these functions read. Each belongs to the first of them that reads its table.
pub fn find_in_tables(tree: &Tree, functions: &[&Function], operators: &Operators) -> Vec<Mutation> {
    let mut mutants = Vec::new();
    if !operators.has(Operator::Table) {
        return mutants;
    }
    let most = if operators.is_exhaustive(Operator::Table) { MAX_MUTANTS } else { DEFAULT_MUTANTS };
    for FoundTable { table, initialiser } in tables_of(tree, &ScannedSource::new(&tree.source)) {
        let Some(reader) = functions.iter().find(|function| table.readers.contains(&function.name)) else {
            continue;
        };
        let mut entries = Vec::new();
        add_entries(tree, initialiser, &mut entries);
        // Where a macro stands for several entries, nothing tells which text is which.
        if entries.len() != table.text.entries.len() || has_section(tree, initialiser) {
            continue;
        }
        let numbers = entries.iter().enumerate().filter(|(_, entry)| tree.types.is_number(entry.ty));
        let numbers: Vec<_> = numbers.filter_map(|(index, entry)| Some((index, entry.constant?))).collect();
        let count = most.min(MAX_COPIED_BYTES / table.text.initialiser.len());
        let table = Arc::new(table);
        for place in spread(numbers.len(), count) {
            let (index, value) = numbers[place];
            mutants.push(mutant_of(tree, &table, &reader.name, index, value));
        }
    }
    mutants
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mutated_entries_are_few_and_include_both_ends() {
        assert_eq!(Vec::from_iter(spread(256, 4)), [0, 85, 170, 255]);
        assert_eq!(Vec::from_iter(spread(1, 8)), [0]);
        assert!(spread(0, 8).is_empty());
    }
}
