//! Which functions an edit touches: those that hold a changed line, and those that use a changed declaration.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::PathBuf;

use casewright_subject::{AffectedFunctions, FileDiff, located, words_of};

use crate::read::Code;
use crate::read::outline::{TopLevelItem, items_of};
use crate::read::syntax::Function;

/// The names whose meaning may have changed, given each file's text and its changes. `is_declared` knows the names
/// at file scope.
///
/// A change is not followed from the unit's `own` functions to their callers.
fn changed_names(
    files: &[(String, FileDiff)],
    is_declared: &dyn Fn(&str) -> bool,
    own: &BTreeSet<&str>,
) -> BTreeSet<String> {
    let mut changed = BTreeSet::new();
    // For each word, the names whose declarations mention it.
    let mut users: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for (source, diff) in files {
        let removed = items_of(&diff.removed, &FileDiff::default());
        changed.extend(removed.iter().filter_map(TopLevelItem::macro_name).map(String::from));
        let mut seen = BTreeSet::new();
        for item in items_of(source, diff) {
            let mut names = introduced_names(&item, is_declared, own, &mut seen);
            let is_own = names.iter().any(|name| own.contains(name.as_str()));
            if item.macro_name().is_none() {
                names.retain(|name| is_declared(name));
            }
            if item.is_condition_changed || (diff.touches(&item.lines) && !is_own) {
                changed.extend(names.iter().cloned());
            }
            for word in item.words().chain(item.conditions.iter().map(String::as_str)) {
                users.entry(word.into()).or_default().extend(names.iter().cloned());
            }
        }
    }
    let mut pending = Vec::from_iter(changed.clone());
    while let Some(name) = pending.pop() {
        if own.contains(name.as_str()) {
            continue;
        }
        for user in users.get(&name).into_iter().flatten() {
            if changed.insert(user.clone()) {
                pending.push(user.clone());
            }
        }
    }
    changed
}

/// The names that an item gives a meaning. `seen` collects the names that the file's declarations have mentioned.
fn introduced_names(
    item: &TopLevelItem,
    is_declared: &dyn Fn(&str) -> bool,
    own: &BTreeSet<&str>,
    seen: &mut BTreeSet<String>,
) -> Vec<String> {
    if item.is_directive() {
        return Vec::from_iter(item.macro_name().map(String::from));
    }
    let mut names = Vec::from_iter(item.declarator().map(String::from));
    if item.declarator().is_some_and(|name| own.contains(name)) {
        return names;
    }
    // A declaration is the first to mention its names, unless it only defines what was declared.
    for word in item.words().filter(|word| is_declared(word)) {
        if seen.insert(word.into()) {
            names.push(word.into());
        }
    }
    names
}

/// The text of a function's body as it is written.
fn body_text<'a>(code: &'a Code, function: &Function) -> &'a [u8] {
    let text = function.body.as_ref().and_then(|body| code.tree.source.get(body.origin.range.clone()));
    text.unwrap_or_default()
}

/// The lines of a function, from its name to its closing brace.
fn lines_of(code: &Code, function: &Function) -> Range<usize> {
    let Some(body) = &function.body else { return 0..0 };
    let line_breaks = body_text(code, function).iter().filter(|&&byte| byte == b'\n').count();
    function.line as usize..body.origin.line as usize + line_breaks + 1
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
        let mut used = words_of(body_text(code, function)).filter(|word| !own.contains(word));
        changed.contains(&function.name) || used.any(|word| changed.contains(word))
    };
    functions.iter().filter(uses_change).map(|function| function.name.clone()).collect()
}

/// The functions that these changes may affect.
pub fn affected_functions(code: &Code, diffs: &BTreeMap<PathBuf, FileDiff>) -> AffectedFunctions {
    let diff = diffs.get(&located(&code.file.path));
    let is_edited = |function: &&Function| diff.is_some_and(|diff| diff.touches(&lines_of(code, function)));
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
