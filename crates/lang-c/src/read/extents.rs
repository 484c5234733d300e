//! Which functions an edit touches: those that hold a changed line, and those that use a changed declaration.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::PathBuf;

use casewright_subject::{AffectedFunctions, FileDiff, located, words_of};

use crate::read::Code;
use crate::read::syntax::Function;

/// A directive, or a declaration at file scope.
struct Item {
    lines: Range<usize>,
    /// Without comments and the contents of literals.
    text: String,
    /// The words of the `#if` lines around it, and whether one of those has changed.
    conditions: BTreeSet<String>,
    is_condition_changed: bool,
}

/// The same lines, with comments and the contents of literals blanked.
fn code_of(source: &str) -> String {
    let mut code = String::new();
    let mut rest = source;
    while let Some(first) = rest.chars().next() {
        let skipped = if let Some(comment) = rest.strip_prefix("/*") {
            comment.find("*/").map_or(rest.len(), |end| end + 4)
        } else if rest.starts_with("//") {
            rest.find('\n').unwrap_or(rest.len())
        } else if first == '"' || first == '\'' {
            let mut is_escaped = false;
            let mut closes = |c: char| {
                !std::mem::replace(&mut is_escaped, false) && {
                    is_escaped = c == '\\';
                    c == first || c == '\n'
                }
            };
            rest[1..].find(&mut closes).map_or(rest.len(), |end| end + 2)
        } else {
            0
        };
        match skipped {
            0 => code.push(first),
            _ => code.extend(std::iter::once(' ').chain(rest[..skipped].chars().filter(|&c| c == '\n'))),
        }
        rest = &rest[skipped.max(first.len_utf8())..];
    }
    code
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    words_of(text.as_bytes())
}

fn items_of(source: &str, diff: &FileDiff) -> Vec<Item> {
    // The brace of `extern "C" {` would make one declaration of the whole file.
    let code = code_of(source).replace("extern   {", "");
    let mut lines = code.lines().zip(1..);
    let mut items = Vec::new();
    // Each open `#if`, with the words of its branches so far and whether one has changed.
    let mut open: Vec<(String, bool)> = Vec::new();
    let mut declaration: Option<Item> = None;
    let mut depth = 0;
    while let Some((line, number)) = lines.next() {
        let new_item = |text: String, end: usize| Item {
            lines: number..end + 1,
            text,
            conditions: open.iter().flat_map(|(text, _)| words(text)).map(String::from).collect(),
            is_condition_changed: open.iter().any(|(_, is_changed)| *is_changed),
        };
        if line.trim_start().starts_with('#') {
            let (mut text, mut end) = (line.to_string(), number);
            while text.trim_end().ends_with('\\')
                && let Some((next, number)) = lines.next()
            {
                text += next;
                end = number;
            }
            let item = new_item(text.clone(), end);
            let is_changed = diff.touches(&item.lines);
            match (words(&text).next().unwrap_or_default(), open.last_mut()) {
                ("if" | "ifdef" | "ifndef", _) => open.push((text.clone(), is_changed)),
                ("elif" | "elifdef" | "elifndef" | "else", Some(last)) => {
                    *last = (last.0.clone() + &text, last.1 || is_changed)
                }
                ("endif", _) => drop(open.pop()),
                _ => items.push(item),
            }
        } else if !line.trim().is_empty() {
            let item = declaration.get_or_insert_with(|| new_item(String::new(), number));
            item.text += &format!("{line}\n");
            item.lines.end = number + 1;
            item.conditions.extend(open.iter().flat_map(|(text, _)| words(text)).map(String::from));
            depth = (depth + line.matches('{').count()).saturating_sub(line.matches('}').count());
            if depth == 0 && line.trim_end().ends_with([';', '}']) {
                items.extend(declaration.take());
            }
        }
    }
    items.extend(declaration);
    items
}

impl Item {
    fn macro_name(&self) -> Option<&str> {
        let mut words = words(&self.text);
        let defines = self.text.trim_start().starts_with('#') && matches!(words.next()?, "define" | "undef");
        words.next().filter(|_| defines)
    }

    /// The word before the first `(`, `[` or `=`, if that comes before any brace.
    fn declarator(&self) -> Option<&str> {
        let end = self.text.find(['(', '[', '=', '{'])?;
        words(&self.text[..end]).last().filter(|_| !self.text[end..].starts_with('{'))
    }
}

/// The names whose meaning may have changed. `is_declared` knows the names at file scope.
///
/// It does not go on from the unit's `own` functions to their callers.
fn changed_names(
    files: &[(String, FileDiff)],
    is_declared: &dyn Fn(&str) -> bool,
    own: &BTreeSet<&str>,
) -> BTreeSet<String> {
    let mut changed = BTreeSet::new();
    let mut users: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for (source, diff) in files {
        let removed = items_of(&diff.removed, &FileDiff::default());
        changed.extend(removed.iter().filter_map(Item::macro_name).map(String::from));
        let mut seen = BTreeSet::new();
        for item in items_of(source, diff) {
            let mut names: Vec<String> = match item.macro_name() {
                Some(name) => vec![name.into()],
                None if item.text.trim_start().starts_with('#') => continue,
                None if item.declarator().is_some_and(|name| own.contains(name)) => {
                    Vec::from_iter(item.declarator().map(String::from))
                }
                // A declaration is the first to mention its names, unless it only defines what was declared.
                None => {
                    let new =
                        words(&item.text).filter(|word| is_declared(word) && seen.insert(word.to_string()));
                    new.chain(item.declarator()).map(String::from).collect()
                }
            };
            let is_own = names.iter().any(|name| own.contains(name.as_str()));
            names.retain(|name| is_declared(name) || item.macro_name().is_some());
            if item.is_condition_changed || (diff.touches(&item.lines) && !is_own) {
                changed.extend(names.iter().cloned());
            }
            for word in words(&item.text).chain(item.conditions.iter().map(String::as_str)) {
                users.entry(word.into()).or_default().extend(names.iter().cloned());
            }
        }
    }
    let mut pending = Vec::from_iter(changed.clone());
    while let Some(name) = pending.pop() {
        let next = users.get(&name).into_iter().flatten().filter(|_| !own.contains(name.as_str()));
        pending.extend(next.filter(|user| changed.insert(user.to_string())).cloned());
    }
    changed
}

fn extent_of<'a>(code: &'a Code, function: &Function) -> (Range<usize>, &'a [u8]) {
    let Some(body) = &function.body else { return (0..0, &[]) };
    let text = code.tree.source.get(body.origin.range.clone()).unwrap_or_default();
    let last = body.origin.line as usize + text.iter().filter(|&&byte| byte == b'\n').count();
    (function.line as usize..last + 1, text)
}

/// The functions that use a macro, a type, a table or an inline function whose declaration has changed, in the unit
/// or in one of its headers. `diffs` are by the paths of [`Code::project_files`].
fn functions_using_changes(code: &Code, diffs: &BTreeMap<PathBuf, FileDiff>) -> BTreeSet<String> {
    let read = |path: &PathBuf| {
        let text = String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned();
        (text, diffs.get(path).cloned().unwrap_or_default())
    };
    let files: Vec<_> = code.project_files.iter().map(read).collect();
    let functions = code.tree.own_functions();
    let own = functions.iter().map(|function| function.name.as_str()).collect();
    let changed = changed_names(&files, &|name| code.tree.own_names.contains(name), &own);
    let uses_change = |function: &&&Function| {
        let mut used = words_of(extent_of(code, function).1).filter(|word| !own.contains(word));
        changed.contains(&function.name) || used.any(|word| changed.contains(word))
    };
    functions.iter().filter(uses_change).map(|function| function.name.clone()).collect()
}

/// The functions that these changes may affect.
pub fn affected_functions(code: &Code, diffs: &BTreeMap<PathBuf, FileDiff>) -> AffectedFunctions {
    let diff = diffs.get(&located(&code.file.path));
    let is_edited =
        |function: &&Function| diff.is_some_and(|diff| diff.touches(&extent_of(code, function).0));
    let edited =
        code.tree.own_functions().into_iter().filter(is_edited).map(|function| function.name.clone());
    AffectedFunctions { edited: edited.collect(), dependent: functions_using_changes(code, diffs) }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEADER: &str = "#define K 5 /* { */
#define TWICE_K (2 * K)
typedef struct {
    int cells[K];
} grid;
#if TWICE_K > 8
#define WIDE 1
#endif
static inline int half(int n) { return n / 2; }
enum { RED = '}', GREEN };
";
    const UNIT: &str = "int uses_grid(grid *g) { return 0; }\nint caller(void) { return uses_grid(0); }\n";

    fn changed_by(line: usize) -> Vec<String> {
        let diff = FileDiff { lines: std::iter::once(line..line + 1).collect(), removed: String::new() };
        let declared = ["grid", "half", "RED", "GREEN", "uses_grid", "caller"];
        let files = [(UNIT.into(), FileDiff::default()), (HEADER.into(), diff)];
        Vec::from_iter(changed_names(
            &files,
            &|name| declared.contains(&name),
            &["uses_grid", "caller"].into(),
        ))
    }

    #[test]
    fn a_change_reaches_all_that_is_built_on_it_and_nothing_else() {
        assert_eq!(changed_by(1), ["K", "TWICE_K", "WIDE", "grid", "uses_grid"]);
        assert_eq!(changed_by(4), ["grid", "uses_grid"]);
        assert_eq!(changed_by(6), ["WIDE"]);
        assert_eq!(changed_by(9), ["half"]);
        assert_eq!(changed_by(10), ["GREEN", "RED"]);
    }
}
