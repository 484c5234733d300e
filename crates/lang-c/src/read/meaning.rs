//! A function's code in a form that stays the same when only comments, layout or other functions change.

use std::collections::BTreeSet;

use casewright_subject::words_of;

use super::Code;
use super::outline::comment_or_literal_len;

/// C text without its comments, and without white space outside its literals.
fn compacted(text: &str) -> String {
    let mut compact = String::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let len = comment_or_literal_len(rest).unwrap_or(first.len_utf8());
        let is_comment = first == '/' && len > 1;
        if !is_comment && !first.is_whitespace() {
            compact += &rest[..len];
        } else if compact.ends_with(|last: char| last.is_alphanumeric() || last == '_') {
            // Two words must not run together.
            let next = rest[len..].chars().next();
            compact.extend(next.filter(|&next| next.is_alphanumeric() || next == '_').map(|_| ' '));
        }
        rest = &rest[len..];
    }
    compact
}

/// What a name stands for, if it is a macro, an initialised variable or a header's inline function.
fn definition_of(code: &Code, name: &str) -> Option<String> {
    let tree = &code.tree;
    if let Some(definition) = code.macros.get(name) {
        return Some(definition.clone());
    }
    let initialiser = tree.variables.get(name).and_then(|variable| variable.initialiser.as_ref());
    let inline = tree.functions.get(name).filter(|function| !function.is_own && !function.in_system_header);
    Some(tree.expanded(initialiser.or(inline.and_then(|function| function.body.as_ref()))?))
}

/// The body of one of the unit's functions as it is written, followed by the definitions that it rests on.
///
/// The preprocessed body would be simpler, but every `assert` puts its line number there. The names that the compiler
/// and the library reserve are not followed, as their definitions differ between machines.
pub fn meaning_of(code: &Code, function: &str) -> Option<String> {
    let body = code.tree.functions.get(function)?.body.as_ref()?;
    let written = String::from_utf8_lossy(code.tree.source.get(body.origin.range.clone())?);
    let mut meaning = String::new();
    let mut seen = BTreeSet::new();
    let mut pending = vec![compacted(&written)];
    while let Some(text) = pending.pop() {
        for name in words_of(text.as_bytes()).filter(|name| !name.starts_with("__")) {
            if seen.insert(name.to_string()) {
                pending.extend(definition_of(code, name).as_deref().map(compacted));
            }
        }
        meaning += &text;
        meaning.push('\n');
    }
    Some(meaning)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_and_layout_go_and_literals_stay() {
        assert_eq!(compacted("{ return /* why */ a / f(\"x  //\"); // end\n}"), "{return a/f(\"x  //\");}");
    }
}
