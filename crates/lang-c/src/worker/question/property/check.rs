//! Has clang read each term of a property, and points at what it refuses.

use std::process::Command;

use casewright_model::{OperationId, Program};
use casewright_subject::{Error, Result, suggestion, words_of};

use super::formula::Formula;
use super::tokens::pointing;
use crate::infer::contract::Interface;
use crate::read::Code;
use crate::read::syntax::{TypeId, TypeKind};
use crate::read::toolchain::run;

/// A property may call these without a header.
const LIBRARY: [&str; 13] = [
    "fabs", "fabsf", "fmin", "fmax", "sqrt", "isnan", "isinf", "isfinite", "abs", "labs", "strlen", "strcmp",
    "memcmp",
];

/// What a property can name besides the unit's own names.
pub struct Scope {
    /// Declarations at file scope.
    pub externals: String,
    /// Each variable's name and declaration.
    pub variables: Vec<(String, String)>,
    /// The declaration of `result`.
    pub result: Option<String>,
}

pub(super) fn library_names(code: &Code) -> String {
    let is_unknown =
        |name: &&&str| !code.macros.contains_key(**name) && !code.tree.own_names.contains(**name);
    LIBRARY
        .iter()
        .filter(is_unknown)
        .map(|name| format!("#define {name}(...) __builtin_{name}(__VA_ARGS__)\n"))
        .collect()
}

pub fn scope_of_call(program: &Program, interface: &Interface, operation: OperationId) -> Scope {
    let (types, parameters) = (&interface.types, &program.operations[operation].parameters);
    let declare = |parameter: &casewright_model::Field| {
        (parameter.name.clone(), types.declare(interface.typed[parameter.domain].ty, &parameter.name))
    };
    let result = interface.bindings[operation]
        .result
        .filter(|_| parameters.iter().all(|parameter| parameter.name != "result"));
    Scope {
        externals: String::new(),
        variables: parameters.iter().map(declare).collect(),
        result: result.map(|ty| types.declare(ty, "result")),
    }
}

/// The type of the global or the members that an expression ends in, each with whether it is a bit-field.
fn types_at_end(code: &Code, expression: &str) -> Vec<(TypeId, bool)> {
    let Some((_, name)) = expression.rsplit_once(['.', '>']) else {
        return Vec::from_iter(code.tree.variables.get(expression).map(|variable| (variable.ty, false)));
    };
    let members = code.tree.types.records.iter().flat_map(|record| &record.members);
    let namesakes = members.filter(|member| member.name == name.trim());
    namesakes.map(|member| (member.ty, member.bit_width.is_some())).collect()
}

/// Declares the variables that stand for each `old(x)` of a property.
pub fn old_declarations(code: &Code, property: Option<&Formula>) -> Vec<String> {
    let mut declarations = Vec::new();
    for (name, value) in property.map(Formula::olds).unwrap_or_default() {
        // A bit-field has no type of its own to ask for.
        let is_bit_field = types_at_end(code, value).iter().any(|&(_, is_bit_field)| is_bit_field);
        let typical = if is_bit_field { format!("({value}) + 0") } else { value.clone() };
        declarations.push(format!("__typeof__({typical}) {name} = {value};"));
    }
    declarations
}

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

/// `follows_call` is false for an assumption, which knows neither `result` nor `old`.
pub(super) fn check_terms(
    code: &Code,
    text: &str,
    formula: &Formula,
    scope: &Scope,
    follows_call: bool,
) -> Result<()> {
    let result = scope.result.iter().filter(|_| follows_call);
    let declarations: String = scope
        .variables
        .iter()
        .map(|(_, declaration)| declaration)
        .chain(result)
        .map(|line| format!("{line};\n"))
        .collect();
    let mut program = format!(
        "\n{}{}#undef old\n#define old(x) (x)\n#ifndef NULL\n#define NULL ((void *)0)\n#endif\n",
        scope.externals,
        library_names(code,)
    );
    program += &format!("void cw_check(void) {{\n{declarations}");
    for atom in formula.atoms() {
        if let Some(term) = atom.iter().find(|term| !follows_call && !term.olds.is_empty()) {
            return Err(pointing(
                text,
                term.at,
                "an assumption is about the time before the call, so it needs no `old`",
            ));
        }
        // It stands in its own columns, so that clang's are the user's.
        let (first, last) = (atom[0], atom[atom.len() - 1]);
        let own = text[first.at..last.at + last.written.len()].replace(|c: char| c.is_ascii_control(), " ");
        program += &format!("(void)!(\n#line 1 \"property\"\n{}{own});\n", " ".repeat(first.at));
    }
    let stem = code.work.join("property");
    let copy = code.file.copy_at(stem.with_extension("c"));
    std::fs::write(&copy.path, [&code.tree.source, program.as_bytes(), b"}\n"].concat())?;
    let mut command = Command::new(&code.toolchain.clang);
    command
        .args(copy.original_flags(&code.prelude, &stem)?)
        .args(["-fsyntax-only", "-fno-caret-diagnostics"]);
    let output = run(command.arg(&copy.path))?;
    if let Some(line) = output.stderr.lines().find(|line| line.contains("error: ")) {
        let (place, problem) = line.split_once("error: ").unwrap_or_default();
        let column = place
            .strip_prefix("property:1:")
            .and_then(|rest| rest.trim_end_matches([':', ' ']).parse::<usize>().ok());
        return Err(match column {
            Some(column) => pointing(text, column - 1, &explained(code, problem, scope, follows_call)),
            None => Error::Input(format!("the scenario does not compile: {problem}")),
        });
    }
    check_olds(code, text, formula)?;
    check_calls(code, text, formula, scope)
}

/// The lenient flags let a call of an unknown function pass.
fn check_calls(code: &Code, text: &str, formula: &Formula, scope: &Scope) -> Result<()> {
    for term in formula.terms() {
        for pair in super::tokens::tokens(&term.written)?.windows(2).filter(|pair| pair[1].text == "(") {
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

fn explained(code: &Code, problem: &str, scope: &Scope, follows_call: bool) -> String {
    match problem.strip_prefix("use of undeclared identifier '").and_then(|rest| rest.split('\'').next()) {
        Some("result") if follows_call => "the function has no result".into(),
        Some("result") => "an assumption is about the time before the call, when there is no result".into(),
        Some(name) => {
            let own =
                scope.variables.iter().map(|(name, _)| name).chain(&code.tree.own_names).map(String::as_str);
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
