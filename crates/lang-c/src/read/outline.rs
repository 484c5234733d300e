//! Splits C as it is written, without preprocessing it, into its directives and its declarations at file scope.

use std::collections::BTreeSet;
use std::ops::Range;

use casewright_subject::{FileDiff, words_of};

/// A directive, or a declaration at file scope.
pub struct TopLevelItem {
    pub lines: Range<usize>,
    /// Its text, without comments and literals.
    pub text: String,
    /// The words of the `#if` lines around it.
    pub conditions: BTreeSet<String>,
    /// Whether one of those lines has changed.
    pub is_condition_changed: bool,
}

impl TopLevelItem {
    pub fn is_directive(&self) -> bool {
        self.text.trim_start().starts_with('#')
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        words(&self.text)
    }

    /// The macro that it defines or undefines.
    pub fn macro_name(&self) -> Option<&str> {
        let mut words = self.words();
        if self.is_directive() && matches!(words.next()?, "define" | "undef") { words.next() } else { None }
    }

    /// The name that it declares: the word before the first `(`, `[` or `=`, if that comes before any brace.
    pub fn declarator(&self) -> Option<&str> {
        let (before, rest) = self.text.split_at(self.text.find(['(', '[', '=', '{'])?);
        if rest.starts_with('{') { None } else { words(before).last() }
    }
}

/// An `#if` that has not reached its `#endif`.
struct OpenCondition {
    /// The directives of its branches so far.
    text: String,
    is_changed: bool,
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    words_of(text.as_bytes())
}

fn words_of_conditions(open: &[OpenCondition]) -> impl Iterator<Item = String> {
    open.iter().flat_map(|condition| words(&condition.text)).map(String::from)
}

/// The length of the comment or the literal that a text starts with, if it starts with one.
pub fn comment_or_literal_len(text: &str) -> Option<usize> {
    if let Some(comment) = text.strip_prefix("/*") {
        return Some(comment.find("*/").map_or(text.len(), |end| end + "/**/".len()));
    }
    if text.starts_with("//") {
        return Some(text.find('\n').unwrap_or(text.len()));
    }
    let mut chars = text.char_indices();
    let Some((_, quote @ ('"' | '\''))) = chars.next() else { return None };
    while let Some((at, c)) = chars.next() {
        if c == '\\' {
            chars.next();
        } else if c == quote || c == '\n' {
            return Some(at + 1);
        }
    }
    Some(text.len())
}

/// The same lines, with a space in place of each comment and each literal.
pub fn code_of(source: &str) -> String {
    let mut code = String::new();
    let mut rest = source;
    while let Some(first) = rest.chars().next() {
        if let Some(len) = comment_or_literal_len(rest) {
            code.push(' ');
            code.extend(rest[..len].matches('\n'));
            rest = &rest[len..];
        } else {
            code.push(first);
            rest = &rest[first.len_utf8()..];
        }
    }
    code
}

/// The items of a file, except for `#if` and its kin. `diff` tells which of those have changed.
pub fn items_of(source: &str, diff: &FileDiff) -> Vec<TopLevelItem> {
    // The brace of `extern "C" {` would make one declaration of the whole file.
    let code = code_of(source).replace("extern   {", "");
    let mut lines = code.lines().zip(1..);
    let mut items = Vec::new();
    let mut open: Vec<OpenCondition> = Vec::new();
    let mut declaration: Option<TopLevelItem> = None;
    let mut depth = 0;
    while let Some((line, number)) = lines.next() {
        let new_item = |text: String, end: usize| TopLevelItem {
            lines: number..end + 1,
            text,
            conditions: words_of_conditions(&open).collect(),
            is_condition_changed: open.iter().any(|condition| condition.is_changed),
        };
        if line.trim_start().starts_with('#') {
            let mut text = line.to_string();
            let mut end = number;
            while text.trim_end().ends_with('\\')
                && let Some((next, number)) = lines.next()
            {
                text += next;
                end = number;
            }
            let item = new_item(text, end);
            let is_changed = diff.touches(&item.lines);
            let keyword = item.words().next().unwrap_or_default();
            match (keyword, open.last_mut()) {
                ("if" | "ifdef" | "ifndef", _) => open.push(OpenCondition { text: item.text, is_changed }),
                ("elif" | "elifdef" | "elifndef" | "else", Some(condition)) => {
                    condition.text += &item.text;
                    condition.is_changed |= is_changed;
                }
                ("endif", _) => {
                    open.pop();
                }
                _ => items.push(item),
            }
        } else if !line.trim().is_empty() {
            let item = declaration.get_or_insert_with(|| new_item(String::new(), number));
            item.text += &format!("{line}\n");
            item.lines.end = number + 1;
            item.conditions.extend(words_of_conditions(&open));
            depth = (depth + line.matches('{').count()).saturating_sub(line.matches('}').count());
            if depth == 0 && line.trim_end().ends_with([';', '}']) {
                items.extend(declaration.take());
            }
        }
    }
    items.extend(declaration);
    items
}
