//! Proves mutants equivalent: clang optimises the mutated function to the same code as the original.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use casewright_model::MutantId;
use casewright_subject::Result;
use rayon::prelude::*;

use super::Mutation;
use super::text::{SourceEdit, patch, start_of_text};
use crate::read::Code;
use crate::read::syntax::Function;
use crate::read::tools::run;

/// Copies of functions that are optimised at most, in bytes of code: a few seconds' worth. Short ones come first.
const MAX_COPIED_BYTES: usize = 400_000;
const COPY: &str = "cw_copy_";

/// The body of each copy in an LLVM listing by the rest of its name, without what only tells the copies apart.
fn read_copies(listing: &str) -> BTreeMap<&str, String> {
    let is_name = |c: char| c.is_ascii_alphanumeric() || "_.$".contains(c);
    let globals: BTreeMap<&str, &str> =
        listing.lines().filter_map(|line| line.strip_prefix('@')?.split_once(" = ")).collect();
    let mut copies = BTreeMap::new();
    for definition in listing.split("\ndefine ").skip(1) {
        let Some((name, rest)) =
            definition.split_once('@').and_then(|(_, rest)| rest.strip_prefix(COPY)?.split_once('('))
        else {
            continue;
        };
        let mut code = String::new();
        for line in rest.lines().skip(1).take_while(|line| *line != "}") {
            let line =
                line.split(", !").next().unwrap_or_default().split("; preds").next().unwrap_or_default();
            let mut parts = line.split('@');
            code += parts.next().unwrap_or_default();
            for part in parts {
                // A copy's own tables are known by their contents, and its static variables by their names too.
                let (global, after) = part.split_at(part.find(|c| !is_name(c)).unwrap_or(part.len()));
                let own = if global.contains(COPY) { globals.get(global) } else { None };
                let label = if global.starts_with(COPY) {
                    global.split_once('.').map_or(global, |(_, name)| name)
                } else {
                    ""
                };
                code += &own.map_or(format!("@{part}"), |contents| format!("@{label}[{contents}]{after}"));
            }
            code.push('\n');
        }
        copies.insert(name, code);
    }
    copies
}

fn copy_of(code: &Code, function: &Function, name: &str, edits: &[SourceEdit]) -> Option<Vec<u8>> {
    let types = &code.tree.types;
    let origin = &function.body.as_ref()?.origin;
    let signature = &function.signature;
    let is_nameable = signature.parameters.iter().chain([&signature.result]).all(|&ty| types.is_nameable(ty));
    let parameters = signature.parameters.iter().zip(&function.parameter_names);
    let parameters = parameters.map(|(&ty, name)| types.declare_qualified(ty, name)).collect();
    let head = types.declare_function(signature, &format!("{COPY}{name}"), parameters);
    let head = format!("\n#line {}\n{head}", origin.line).into_bytes();
    is_nameable.then(|| [head, patch(&code.tree.source, origin.range.clone(), edits)].concat())
}

/// `candidates` are in the order of their functions. Each function's copies follow it, where its macros mean the same.
fn same_code(
    code: &Code,
    mutants: &[Mutation],
    part: usize,
    candidates: &[MutantId],
) -> Result<Vec<MutantId>> {
    let source = &code.tree.source;
    let function_of = |id: &MutantId| &mutants[*id as usize].function;
    let pragma = |state| {
        if code.is_huge() { format!("\n#pragma clang optimize {state}\n") } else { String::new() }
    };
    let mut text = pragma("off").into_bytes();
    let mut copied = start_of_text(source);
    for group in candidates.chunk_by(|a, b| function_of(a) == function_of(b)) {
        let function = &code.tree.functions[function_of(&group[0])];
        let end = function.body.as_ref().map_or(copied, |body| body.origin.range.end);
        text.extend_from_slice(&source[copied..end]);
        copied = end;
        text.extend(pragma("on").bytes());
        text.extend(copy_of(code, function, &function.name, &[]).unwrap_or_default());
        for id in group {
            text.extend(
                copy_of(code, function, &id.to_string(), &mutants[*id as usize].edits).unwrap_or_default(),
            );
        }
        text.extend(pragma("off").bytes());
    }
    text.extend_from_slice(&source[copied..]);
    // Tests can read and write static variables, so the optimiser must not know all their uses.
    let statics = code
        .tree
        .variables
        .iter()
        .filter(|(name, v)| v.is_static && !v.is_thread_local && code.tree.own_names.contains(*name));
    let kept: String = statics.map(|(name, _)| format!("&{name},")).collect();
    text.extend(format!("\nconst volatile void *cw_kept[] = {{{kept}0}};\n").bytes());
    let stem = code.work.join(format!("equivalence{part}"));
    let copy = code.file.copy_at(stem.with_extension("c"));
    std::fs::write(&copy.path, text)?;
    let mut command = Command::new(&code.toolchain.clang);
    command.args(copy.original_flags(&code.prelude, &stem)?).arg(&copy.path);
    command.args([
        "-O2",
        "-fno-unroll-loops",
        "-fno-vectorize",
        "-fno-slp-vectorize",
        "-fno-inline-functions",
    ]);
    command.args(
        ["__func__", "__FUNCTION__", "__PRETTY_FUNCTION__"].map(|name| format!("-D{name}=\"function\"")),
    );
    // If the copies do not compile, the listing is empty and nothing is proved.
    let listing = run(command.args(["-g0", "-S", "-emit-llvm", "-o", "-"]))?.stdout;
    let copies = read_copies(&listing);
    let is_same = |id: &&MutantId| {
        copies
            .get(id.to_string().as_str())
            .is_some_and(|body| copies.get(function_of(id).as_str()) == Some(body))
    };
    Ok(candidates.iter().filter(is_same).copied().collect())
}

/// Those of `candidates` that are proved equivalent.
pub fn prove_equivalent(
    code: &Code,
    mutants: &[Mutation],
    candidates: &[MutantId],
) -> Result<BTreeSet<MutantId>> {
    let size = |id: &MutantId| {
        let body = code.tree.functions[&mutants[*id as usize].function].body.as_ref();
        body.map_or(0, |body| body.range.len())
    };
    let mut chosen = candidates.to_vec();
    // A copy of a function says nothing about a change to a table.
    chosen.retain(|&id| mutants[id as usize].table.is_none());
    let mut total = 0;
    chosen.sort_by_key(size);
    chosen.retain(|id| {
        total += size(id);
        total <= MAX_COPIED_BYTES
    });
    let mut parts = vec![Vec::new(); rayon::current_num_threads().min(chosen.len().div_ceil(16))];
    for (index, id) in chosen.into_iter().enumerate() {
        let count = parts.len();
        parts[index % count].push(id);
    }
    // The mutants that undo a change are numbered after all others, so the ids do not follow the source.
    let place = |&id: &MutantId| {
        let body = code.tree.functions[&mutants[id as usize].function].body.as_ref();
        (body.map(|body| body.origin.range.end), id)
    };
    parts.iter_mut().for_each(|part| part.sort_by_key(place));
    let proved = parts
        .par_iter()
        .enumerate()
        .map(|(part, candidates)| same_code(code, mutants, part, candidates))
        .collect::<Vec<_>>();
    Ok(proved.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}
