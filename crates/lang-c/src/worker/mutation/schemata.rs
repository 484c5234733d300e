//! The file as written with all its mutants behind a switch, so that any compiler builds them at once.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::Path;
use std::process::Command;

use casewright_subject::{Error, Result};

use super::text::{one_line, patch, start_of_text};
use super::{Mutation, Sensor, Switch};
use crate::read::Code;
use crate::read::syntax::{Node, Tree};
use crate::read::toolchain::{excerpt, run};

/// Each round drops the mutants on the lines that the compiler refuses.
const MAX_ROUNDS: usize = 4;
/// `cw_is` is for a mutant that its comparison senses.
const SENSING_PROBES: &str = "\
extern unsigned cw_mutant;
#define cw_is(mutant) (cw_mutant == (mutant) + 1u)
#define cw_on(mutant) (cw_mutant ? cw_is(mutant) : cw_reach(mutant))
int cw_reach(unsigned), cw_sense_s(const long *, int, long, long), cw_sense_f(const long *, int, double, double);
int cw_sense_u(const long *, int, unsigned long, unsigned long);
";

/// Text around a range of the source. Of two with the same range, the one with the lower rank is outside.
struct Wrapper {
    range: Range<usize>,
    rank: Option<Switch>,
    before: Vec<u8>,
    after: &'static str,
}

/// A place, an order among those there, how many bytes go, and what comes.
type Piece = (usize, (u8, usize), usize, Vec<u8>);

/// A function's body, and the text that runs in its place while coverage is measured.
type Twin<'a> = (&'a Node, Vec<u8>);

/// A second copy of a function's body, as a statement.
fn body_copy(tree: &Tree, mutant: &Mutation) -> Vec<u8> {
    let body = tree.functions.get(&mutant.function).and_then(|function| function.body.as_ref());
    let labels = body.map(|body| tree.local_labels(body)).unwrap_or_default();
    let copy = patch(&tree.source, mutant.range.clone(), &mutant.edits);
    let line = format!("}}else\n#line {}\n", mutant.first_line);
    [b"{", labels.as_bytes(), &copy, line.as_bytes()].concat()
}

fn wrapper(tree: &Tree, mutant: &Mutation, switch: &str) -> Wrapper {
    let mutated = || one_line(&patch(&tree.source, mutant.range.clone(), &mutant.edits));
    let (open, copy, middle, after) = match mutant.switch {
        Switch::Body => (format!("{{if({switch})"), body_copy(tree, mutant), "", "}"),
        Switch::Jump => (format!("if({switch}){{}}else "), Vec::new(), "", ""),
        Switch::Effect => (format!("({switch}?(void)0:(void)("), Vec::new(), "", "))"),
        Switch::Truth => (format!("({switch}?!!("), mutated(), "):!!(", "))"),
        Switch::Value => (format!("({switch}?("), mutated(), "):(", "))"),
    };
    let before = [open.as_bytes(), &copy, middle.as_bytes()].concat();
    Wrapper { range: mutant.range.clone(), rank: Some(mutant.switch), before, after }
}

/// The source with a call of `cw_on` before each mutant. `senses` has comparisons measure the distance to infection.
fn text(tree: &Tree, mutants: &[Mutation], senses: bool, twins: &[Twin], path: &Path) -> Vec<u8> {
    let (mut wrappers, mut prologue) = (Vec::new(), String::new());
    for (body, twin) in
        twins.iter().filter(|(body, _)| tree.source.get(body.origin.range.start) == Some(&b'{'))
    {
        let opening = format!("{{if(cw_board()->measures){{{}", tree.local_labels(body));
        let closing = format!("}}else\n#line {}\n", body.origin.line);
        let before = [opening.as_bytes(), twin, closing.as_bytes()].concat();
        wrappers.push(Wrapper {
            range: body.origin.range.clone(),
            rank: Some(Switch::Body),
            before,
            after: "}",
        });
    }
    let mut sensors: BTreeMap<usize, (&Sensor, String)> = BTreeMap::new();
    for (id, mutant) in mutants.iter().enumerate() {
        let sensing = mutant.sensing.as_ref().filter(|_| senses);
        wrappers.push(wrapper(
            tree,
            mutant,
            &format!("cw_{}({id})", if sensing.is_some() { "is" } else { "on" }),
        ));
        if let Some(sensing) = sensing {
            let [low, high] = sensing.window.map(|bound| bound as u64);
            let (_, windows) =
                sensors.entry(sensing.sensor.token.start).or_insert((&sensing.sensor, String::new()));
            *windows += &format!("{id},(long){low}UL,(long){high}UL,");
        }
    }
    // At one place: what ends comes first, innermost first; then a token; then what starts, outermost first.
    let mut pieces: Vec<Piece> = Vec::new();
    for (at, (Sensor { range, token, truth, family: (suffix, cast) }, windows)) in sensors {
        prologue += &format!("static const long cw_windows{at}[]={{{windows}-1}};\n");
        let before = format!(" cw_sense_{suffix}(cw_windows{at},{truth},{cast}(").into_bytes();
        wrappers.push(Wrapper { range: range.clone(), rank: None, before, after: "))" });
        pieces.push((token.start, (1, 0), token.len(), format!("),{cast}(").into_bytes()));
    }
    wrappers.sort_by_key(|wrapper| {
        (wrapper.range.start, Reverse(wrapper.range.end), wrapper.rank.is_none(), wrapper.rank)
    });
    let count = wrappers.len();
    for (order, wrapper) in wrappers.into_iter().enumerate() {
        pieces.push((wrapper.range.end, (0, count - order), 0, wrapper.after.into()));
        pieces.push((wrapper.range.start, (2, order), 0, wrapper.before));
    }
    pieces.sort();
    let probes = if senses { SENSING_PROBES } else { "" };
    let mut text = format!("{probes}{prologue}#line 1 \"{}\"\n", path.display()).into_bytes();
    let mut copied = start_of_text(&tree.source);
    for (at, _, removed, inserted) in pieces {
        text.extend_from_slice(&tree.source[copied..at]);
        text.extend(inserted);
        copied = at + removed;
    }
    text.extend_from_slice(&tree.source[copied..]);
    text.push(b'\n');
    text
}

/// The unit with its mutants. What comes before it has to define `cw_on(mutant)`.
pub fn schemata(code: &Code, mutants: &[Mutation]) -> Vec<u8> {
    schemata_with(code, mutants, &[])
}

pub fn schemata_with(code: &Code, mutants: &[Mutation], twins: &[Twin]) -> Vec<u8> {
    text(&code.tree, mutants, false, twins, &code.file.path)
}

pub fn sensing_schemata(code: &Code, mutants: &[Mutation]) -> Vec<u8> {
    text(&code.tree, mutants, true, &[], &code.file.path)
}

/// Drops the mutants that do not compile, such as one in a macro's argument that also sizes an array.
pub fn without_invalid(code: &Code, mut mutants: Vec<Mutation>) -> Result<Vec<Mutation>> {
    let copy = code.file.copy_at(code.work.join("schemata.c"));
    let prefix = format!("{}:", code.file.path.display());
    for round in 1.. {
        std::fs::write(&copy.path, sensing_schemata(code, &mutants))?;
        let flags = copy.original_flags(&code.prelude, &code.work.join("schemata"))?;
        let mut command = Command::new(&code.toolchain.clang);
        command.args(["-fsyntax-only", "-ferror-limit=0", "-fno-caret-diagnostics"]).args(flags);
        let output = run(command.arg(&copy.path))?;
        if output.success() {
            break;
        }
        let errors = output.stderr.lines().filter(|line| line.contains("error: "));
        let lines: BTreeSet<usize> =
            errors.filter_map(|line| line.strip_prefix(&prefix)?.split(':').next()?.parse().ok()).collect();
        let source = &code.tree.source;
        let count = mutants.len();
        mutants.retain(|mutant| {
            let own = mutant.first_line..=mutant.line_at(source, mutant.range.end);
            lines.range(own).next().is_none()
        });
        if round == MAX_ROUNDS || mutants.len() == count {
            return Err(Error::Tool(format!(
                "the mutants of {prefix} do not compile:\n{}",
                excerpt(&output.stderr)
            )));
        }
    }
    Ok(mutants)
}
