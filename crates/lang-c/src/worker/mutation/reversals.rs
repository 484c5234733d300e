//! Mutants that undo the last change of a function. A test that kills one fails if that change is ever reverted.

use std::collections::{BTreeMap, BTreeSet};

use casewright_subject::{Result, words_of};

use super::schemata::errors_of;
use super::text::SourceEdit;
use super::{Mutation, Operator, Switch, shown};
use crate::read::Code;
use crate::read::outline::code_of;
use crate::read::syntax::{Function, Tree};

/// Each takes a run of the compiler. A commit that changes more functions is rather a refactoring than a fix.
const MAX_REVERSALS: usize = 12;

/// The body of one of the unit's functions as it is written, unless a macro makes it.
pub fn written_body<'a>(tree: &'a Tree, function: &Function) -> Option<&'a str> {
    let body = tree.source.get(function.body.as_ref().filter(|_| function.is_own)?.origin.range.clone())?;
    std::str::from_utf8(body).ok().filter(|body| body.starts_with('{'))
}

/// Whether all that an earlier body refers to would still be linked. The compiler lets an unknown function pass.
fn is_linkable(code: &Code, body: &str) -> bool {
    let tree = &code.tree;
    let known: BTreeSet<&str> = words_of(&tree.text).chain(code.macros.keys().map(String::as_str)).collect();
    let body = code_of(body);
    let mut called = body.split('(').filter_map(|before| {
        let before = before.trim_end();
        words_of(before.as_bytes()).last().filter(|word| before.ends_with(word))
    });
    let is_missing = |name: &str| {
        let function =
            tree.functions.get(name).map(|function| function.body.is_none() && !function.in_system_header);
        let variable =
            tree.variables.get(name).map(|variable| !variable.is_defined && !variable.in_system_header);
        function.or(variable) == Some(true)
            && !code.linked_names.contains(name)
            && !code.undefined.contains_key(name)
    };
    called.all(|name| known.contains(name) || name == "defined") && !words_of(body.as_bytes()).any(is_missing)
}

fn reversal(code: &Code, function: &Function, earlier: &str) -> Option<Mutation> {
    let today = written_body(&code.tree, function)?;
    if shown(today.as_bytes()) == shown(earlier.as_bytes()) || !is_linkable(code, earlier) {
        return None;
    }
    let origin = &function.body.as_ref()?.origin;
    Some(Mutation {
        function: function.name.clone(),
        operator: Operator::Reversal,
        line: origin.line,
        column: origin.column,
        // A stored test is named anew once a word of its mutant's name has left the code.
        before: "{...}".into(),
        after: "{...}".into(),
        range: origin.range.clone(),
        first_line: origin.line as usize,
        edits: vec![SourceEdit { range: origin.range.clone(), replacement: earlier.into() }],
        switch: Switch::Body,
        sensing: None,
        table: None,
    })
}

/// A mutant for each of these functions that had another body, which still compiles in its place.
pub fn find_reversals(
    code: &Code,
    functions: &[&Function],
    earlier_bodies: &BTreeMap<String, String>,
) -> Result<Vec<Mutation>> {
    let changed =
        functions.iter().filter_map(|function| reversal(code, function, earlier_bodies.get(&function.name)?));
    let mut reversals = Vec::new();
    for mutant in changed.take(MAX_REVERSALS) {
        if errors_of(code, std::slice::from_ref(&mutant))?.is_none() {
            reversals.push(mutant);
        }
    }
    Ok(reversals)
}
