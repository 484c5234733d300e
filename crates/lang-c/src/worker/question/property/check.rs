//! Has clang read each term of a property, and points at what it refuses.

use std::process::Command;

use casewright_subject::{Error, Result, suggestion, words_of};

use super::formula::Formula;
use super::scope::{PropertyScope, types_at_end};
use super::tokens::{pointing, tokens};
use crate::read::Code;
use crate::read::syntax::{TypeId, TypeKind};
use crate::read::tools::run;

/// The functions that a property may call without a header.
const LIBRARY: [&str; 13] = [
    "fabs", "fabsf", "fmin", "fmax", "sqrt", "isnan", "isinf", "isfinite", "abs", "labs", "strlen", "strcmp",
    "memcmp",
];

/// When a formula is evaluated.
#[derive(Clone, Copy, PartialEq)]
pub enum Timing {
    /// Before the call, as an assumption is. It then knows neither `result` nor `old`.
    BeforeCall,
    AfterCall,
}

/// The macros that let a property call those of [`LIBRARY`] that the unit does not declare.
pub(super) fn library_names(code: &Code) -> String {
    let is_unknown =
        |name: &&&str| !code.macros.contains_key(**name) && !code.tree.own_names.contains(**name);
    LIBRARY
        .iter()
        .filter(is_unknown)
        .map(|name| format!("#define {name}(...) __builtin_{name}(__VA_ARGS__)\n"))
        .collect()
}

/// Refuses an `old` of a whole array, which C cannot copy into a variable.
fn check_olds(code: &Code, text: &str, formula: &Formula) -> Result<()> {
    let is_array = |&(ty, _): &(TypeId, bool)| matches!(code.tree.types[ty].kind, TypeKind::Array(..));
    for term in formula.terms() {
        for (_, value) in &term.olds {
            let types = types_at_end(code, value);
            if !types.is_empty() && types.iter().all(is_array) {
                let problem =
                    format!("`old` cannot keep a whole array; name an item, as in `old({value}[0])`");
                return Err(pointing(text, term.at, &problem));
            }
        }
    }
    Ok(())
}

/// Refuses a formula, which the user wrote as `text`, if a term of it is not C that compiles in this scope.
pub(super) fn check_terms(
    code: &Code,
    text: &str,
    formula: &Formula,
    scope: &PropertyScope,
    timing: Timing,
) -> Result<()> {
    if timing == Timing::BeforeCall
        && let Some(term) = formula.terms().into_iter().find(|term| !term.olds.is_empty())
    {
        return Err(pointing(
            text,
            term.at,
            "an assumption is about the time before the call, so it needs no `old`",
        ));
    }
    if let Some(line) = first_error(code, &trial_function(code, text, formula, scope, timing))? {
        let (place, problem) = line.split_once("error: ").unwrap_or_default();
        let column = place
            .strip_prefix("property:1:")
            .and_then(|rest| rest.trim_end_matches([':', ' ']).parse::<usize>().ok());
        return Err(match column {
            Some(column) => pointing(text, column - 1, &explained(code, problem, scope, timing)),
            None => Error::Input(format!("the scenario does not compile: {problem}")),
        });
    }
    check_olds(code, text, formula)?;
    check_calls(code, text, formula, scope)
}

/// A C function that evaluates each comparison of a formula, with the declarations that it needs.
fn trial_function(
    code: &Code,
    text: &str,
    formula: &Formula,
    scope: &PropertyScope,
    timing: Timing,
) -> String {
    let mut program = format!("\n{}{}", scope.externals, library_names(code));
    program += "#undef old\n#define old(x) (x)\n#ifndef NULL\n#define NULL ((void *)0)\n#endif\n";
    program += "void cw_check(void) {\n";
    for variable in &scope.variables {
        program += &format!("{};\n", variable.declaration);
    }
    if timing == Timing::AfterCall
        && let Some(result) = &scope.result
    {
        program += &format!("{result};\n");
    }
    for atom in formula.atoms() {
        let start = atom[0].at;
        let last = atom[atom.len() - 1];
        let written = text[start..last.at + last.written.len()].replace(|c: char| c.is_ascii_control(), " ");
        // It stands in the columns where the user wrote it, so that clang's columns are the user's.
        program += &format!("(void)!(\n#line 1 \"property\"\n{}{written});\n", " ".repeat(start));
    }
    program + "}\n"
}

/// The line of clang's first error, if the unit does not compile with `addition` at its end.
fn first_error(code: &Code, addition: &str) -> Result<Option<String>> {
    let stem = code.work.join("property");
    let copy = code.file.copy_at(stem.with_extension("c"));
    std::fs::write(&copy.path, [&code.tree.source, addition.as_bytes()].concat())?;
    let mut command = Command::new(&code.toolchain.clang);
    command
        .args(copy.original_flags(&code.prelude, &stem)?)
        .args(["-fsyntax-only", "-fno-caret-diagnostics"]);
    let output = run(command.arg(&copy.path))?;
    Ok(output.stderr.lines().find(|line| line.contains("error: ")).map(String::from))
}

/// Refuses a call of an unknown function, which the lenient flags let pass.
fn check_calls(code: &Code, text: &str, formula: &Formula, scope: &PropertyScope) -> Result<()> {
    for term in formula.terms() {
        for pair in tokens(&term.written)?.windows(2).filter(|pair| pair[1].text == "(") {
            let name = pair[0].text;
            let is_known = !name.starts_with(|c: char| c.is_alphabetic() || c == '_')
                || name.starts_with("__builtin_")
                || ["old", "sizeof"].contains(&name)
                || LIBRARY.contains(&name)
                || code.macros.contains_key(name)
                || words_of(&code.tree.text)
                    .chain(words_of(scope.externals.as_bytes()))
                    .any(|word| word == name);
            if !is_known {
                let known = code.tree.functions.keys().map(String::as_str).chain(LIBRARY).chain([
                    "old",
                    "always",
                    "eventually",
                ]);
                return Err(pointing(
                    text,
                    term.at + pair[0].at,
                    &format!("there is no function `{name}`{}", suggestion(name, known)),
                ));
            }
        }
    }
    Ok(())
}

/// A message of clang's in the words of a property, with a suggestion for a name that is not known.
fn explained(code: &Code, problem: &str, scope: &PropertyScope, timing: Timing) -> String {
    match problem.strip_prefix("use of undeclared identifier '").and_then(|rest| rest.split('\'').next()) {
        Some("result") if timing == Timing::AfterCall => "the function has no result".into(),
        Some("result") => "an assumption is about the time before the call, when there is no result".into(),
        Some(name) => {
            let own = scope
                .variables
                .iter()
                .map(|variable| &variable.name)
                .chain(&code.tree.own_names)
                .map(String::as_str);
            let macros = code.macros.keys().map(String::as_str).filter(|name| !name.starts_with('_'));
            let known = own.chain(macros).chain(code.linked_names.iter().map(String::as_str)).chain([
                "result",
                "always",
                "eventually",
                "implies",
            ]);
            format!("there is no `{name}`{}", suggestion(name, known))
        }
        None => problem.replace('\'', "`"),
    }
}
