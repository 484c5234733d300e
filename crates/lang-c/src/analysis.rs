//! Everything that is learnt about a unit before anything runs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use casewright_model::{Criterion, Decision, Mutant, Outcome, Program, Purpose, Want};
use globset::{Glob, GlobSet, GlobSetBuilder};

use crate::contract::{self, Interface, Setting};
use crate::error::{Error, Result, suggestion};
use crate::facts::Facts;
use crate::fingerprint::digest_of_files;
use crate::flow::widen_recursive;
use crate::instrument::{
    DecisionInfo, Instrumented, Plan, SiteInfo, Tally, instrument, with_traps_for_halts,
};
use crate::limits::{self, MAX_MUTANTS, MAX_SITES};
use crate::mutation::{self, MutantInfo, Operators};
use crate::parallel;
use crate::preparation::Prepared;
use crate::settings::{Contracts, Resolved, resolve};
use crate::source::{SourceFile, lenient_flags};
use crate::stubs::Linkage;
use crate::syntax::{Function, Kind, Node, Number, Tree};
use crate::toolchain::{Compiler, GNU_LINKER, Toolchain, run};

const MAX_WORD_BYTES: usize = 40;

#[derive(Clone)]
pub struct Request<'a> {
    pub unit: SourceFile,
    pub links: Vec<SourceFile>,
    /// Globs. Without any, every function is tested.
    pub functions: &'a [String],
    pub excluded: &'a [String],
    pub contracts: &'a Contracts,
    pub setup: &'a [String],
    pub stubs: Vec<String>,
    pub samples: &'a [Vec<u8>],
    pub criteria: &'a [Criterion],
    pub operators: Operators,
    pub jobs: usize,
    /// The folder for the results.
    pub output: &'a Path,
}

impl Request<'_> {
    /// For a question about one function, whose call all the others may prepare.
    pub fn for_one_function(self) -> Self {
        Self { functions: &[], excluded: &[], criteria: &[Criterion::Branch], ..self }
    }
}

pub struct Linked {
    pub file: SourceFile,
    pub prelude: String,
    /// Its temporary files are this, with extensions.
    pub stem: PathBuf,
    /// The file and its headers, without the system's.
    pub project_files: Vec<PathBuf>,
    /// Of those. Another compiler may see parts of them that clang leaves out.
    pub digest: String,
}

pub struct Analysis {
    pub program: Arc<Program>,
    pub warnings: Vec<String>,
    pub unit: SourceFile,
    pub mutants: Vec<MutantInfo>,
    /// The settings' contracts, by the names of this unit's functions.
    pub contracts: Resolved,
    /// The unit and its headers, without the system's.
    pub project_files: Vec<PathBuf>,
    /// The user's compiler, or clang if that one cannot build the unit.
    pub(crate) compiler: Compiler,
    pub(crate) output: PathBuf,
    /// Whether the code has destructors, or registers functions to run at its exit.
    pub(crate) has_exit_handlers: bool,
    /// Whether a linked file reads the environment, where no stub stands in for it.
    pub(crate) reads_environment: bool,
    pub(crate) work: PathBuf,
    pub(crate) prelude: String,
    pub(crate) tree: Tree,
    pub(crate) facts: Facts,
    pub(crate) macros: BTreeMap<String, String>,
    pub(crate) links: Vec<Linked>,
    pub(crate) interface: Interface,
    pub(crate) instrumented: Instrumented,
    /// What `instrumented` was made for.
    pub criteria: Vec<Criterion>,
    pub(crate) targets: BTreeSet<String>,
    /// What nothing defines, each with its size if it is a variable.
    pub(crate) undefined: BTreeMap<String, Option<u32>>,
    /// Inline functions that no file gives an external definition.
    pub(crate) inline_only: Vec<String>,
    /// Whether one test can leave something behind for the next.
    pub(crate) has_state: bool,
    /// What the linked files define.
    pub(crate) linked_names: BTreeSet<String>,
    /// The unit with counters, if costs are measured.
    pub(crate) tally: Option<Tally>,
    /// What a worker's thunks need besides the unit.
    pub(crate) declarations: String,
}

/// The names that a file needs from others, each with its size if it is a variable, and those that it offers.
pub(crate) fn symbols(tree: &Tree) -> (BTreeMap<String, Option<u32>>, BTreeSet<String>) {
    let roots = tree.functions.values().filter(|function| function.is_own || !function.is_static);
    let mut pending: Vec<&Node> = roots.filter_map(|function| function.body.as_ref()).collect();
    pending.extend(tree.variables.values().filter_map(|variable| variable.initialiser.as_ref()));
    let (mut needed, mut seen) = (BTreeMap::new(), BTreeSet::new());
    while let Some(code) = pending.pop() {
        code.for_each(&mut |node| match &node.kind {
            Kind::Function(name) if seen.insert(name) => {
                match tree.functions.get(name).and_then(|f| f.body.as_ref()) {
                    Some(body) => pending.push(body),
                    None if is_builtin(name) || tree.intrinsics.contains(name) => {}
                    None => drop(needed.insert(name.clone(), None)),
                }
            }
            Kind::Global(name) if tree.variables.get(name).is_some_and(|variable| !variable.is_defined) => {
                needed.insert(name.clone(), Some(tree.types[node.ty].size));
            }
            _ => {}
        });
    }
    let functions = tree
        .functions
        .values()
        .filter(|f| f.body.is_some() && !f.is_static && !f.is_inline_only)
        .map(|f| &f.name);
    let variables = tree.variables.iter().filter(|(_, v)| v.is_defined && !v.is_static).map(|(name, _)| name);
    (needed, functions.chain(variables).cloned().collect())
}

fn is_builtin(name: &str) -> bool {
    ["__builtin_", "__sync_", "__atomic_", "__c11_", "_mm_"].iter().any(|prefix| name.starts_with(prefix))
        || name == "alloca"
}

fn has_exit_handlers(tree: &Tree, is_unit: bool) -> bool {
    let has_text = |word: &str| memchr::memmem::find(&tree.text, word.as_bytes()).is_some();
    let is_attribute = |line: &str| {
        let mut words = crate::source::words_of(line.as_bytes());
        (line.contains("__attribute__") || line.contains("[["))
            && words.any(|word| word.trim_matches('_') == "destructor")
    };
    let has_destructor =
        has_text("destructor") && String::from_utf8_lossy(&tree.text).lines().any(is_attribute);
    let calls = |name: &str| tree.functions.get(name).is_some_and(|function| function.body.is_none());
    // The unit's own `atexit` is a stub.
    has_destructor
        || has_text(".fini_array")
        || calls("on_exit")
        || calls("__cxa_atexit")
        || (!is_unit && calls("atexit"))
}

/// The first error of the user's compiler on a file that clang reads.
fn refusal_of_cc(toolchain: &Toolchain, prepared: &Prepared, stem: &Path) -> Result<Option<String>> {
    let mut command = toolchain.cc.command();
    command
        .arg("-fsyntax-only")
        .args(lenient_flags())
        .args(SourceFile::prelude_flags(&prepared.prelude, stem)?);
    command.args(toolchain.cc.spelling_of(&prepared.file.flags)).args(["-x", "c"]).arg(&prepared.file.path);
    let output = run(&mut command)?;
    let error = output.stderr.lines().find(|line| line.contains("error")).unwrap_or_default();
    Ok((!output.success()).then(|| error.to_string()))
}

fn has_state(tree: &Tree) -> bool {
    let is_mutable = |ty| tree.types.is_mutable(ty);
    let is_static_local =
        |node: &Node| matches!(node.kind, Kind::Declaration { is_static: true, .. }) && is_mutable(node.ty);
    tree.variables.values().any(|variable| variable.is_defined && is_mutable(variable.ty))
        || tree
            .functions
            .values()
            .filter_map(|function| function.body.as_ref())
            .any(|body| body.any(&is_static_local))
}

/// Asks the linker which of these names the system's libraries lack.
fn missing_from_libraries(
    toolchain: &Toolchain,
    names: &[&String],
    libraries: &[String],
    work: &Path,
) -> Result<BTreeSet<String>> {
    if names.is_empty() {
        return Ok(BTreeSet::new());
    }
    let declarations: String = names
        .iter()
        .enumerate()
        .map(|(i, name)| format!("extern char s{i} __asm__(\"{name}\");\n"))
        .collect();
    let table: String = (0..names.len()).map(|index| format!("&s{index},")).collect();
    let path = work.join("symbols.c");
    std::fs::write(
        &path,
        format!("{declarations}char *table[] = {{{table}}};\nint main(void) {{ return 0; }}\n"),
    )?;
    let output = run(Command::new(&toolchain.clang)
        .arg(&path)
        .args(libraries)
        .args([GNU_LINKER, "-lm", "-o"])
        .arg(work.join("symbols")))?;
    let missing = output
        .stderr
        .lines()
        .filter_map(|line| line.split_once("undefined reference to `")?.1.strip_suffix('\''));
    let missing: BTreeSet<String> = missing.map(String::from).collect();
    if !output.success() && missing.is_empty() {
        return Err(Error::Input(format!("the libraries cannot be linked:\n{}", output.stderr.trim_end())));
    }
    Ok(missing)
}

/// Functions that the unit reaches under another name.
fn redirects(interface: &Interface) -> BTreeMap<String, String> {
    let redirected = interface.stubs.iter().filter(|stub| matches!(stub.linkage, Linkage::Redirected(_)));
    redirected.map(|stub| (stub.name.clone(), stub.redirection())).collect()
}

pub fn glob_set(patterns: &[String]) -> Result<GlobSet> {
    let invalid = |error: globset::Error| Error::Input(error.to_string());
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        set.add(Glob::new(pattern).map_err(invalid)?);
    }
    set.build().map_err(invalid)
}

/// The unit's constants, and what linked files compare their inputs with.
fn collect_constants(tree: &Tree, facts: &Facts, program: &mut Program) {
    let (mut integers, mut words) = (BTreeSet::new(), BTreeSet::new());
    let bodies = tree.own_functions().into_iter().filter_map(|function| function.body.as_ref());
    let mut pending: Vec<(&Node, bool)> = bodies.map(|body| (body, false)).collect();
    pending
        .extend(tree.variables.values().filter_map(|variable| Some((variable.initialiser.as_ref()?, true))));
    while let Some((node, in_table)) = pending.pop() {
        match (&node.kind, node.constant) {
            _ if crate::syntax::assertion::handler_of(node).is_some() => {}
            (_, Some(Number::Int(value))) => {
                integers.extend((!in_table || integers.len() < 64).then_some(value))
            }
            (_, Some(Number::Float(value))) => program
                .floats
                .extend((!program.floats.contains(&value) && program.floats.len() < 256).then_some(value)),
            (Kind::Text(text), _) => {
                words.extend((1..=MAX_WORD_BYTES).contains(&text.len()).then(|| text.clone()))
            }
            _ => pending.extend(node.children.iter().map(|child| (child, in_table))),
        }
    }
    let linked = facts.uses.values().flat_map(|uses| uses.constants.keys().copied());
    let room = (integers.len() / 2).max(16);
    integers.extend(linked.collect::<BTreeSet<_>>().into_iter().take(room));
    program.integers = integers.into_iter().collect();
    program.words = words.into_iter().collect();
}

impl Analysis {
    /// `work` is an empty folder for temporary files.
    pub fn new(toolchain: &Toolchain, request: &Request, work: &Path) -> Result<Self> {
        let stem = work.join("unit");
        let unit = request.unit.prepare(toolchain, &stem, true)?;
        let mut refusal = refusal_of_cc(toolchain, &unit, &stem)?;
        let Prepared { file: unit, tree, prelude, project_files, mut warnings } = unit;
        let mut exits = has_exit_handlers(&tree, true);
        let mut reads_environment = false;
        let mut facts = Facts::default();
        facts.gather(&tree);
        let (mut needed, mut defined) = symbols(&tree);
        let (mut links, mut linked_names, mut stateful) = (Vec::new(), BTreeSet::new(), has_state(&tree));
        // In chunks, so that only a few trees are in memory at once.
        for chunk in request.links.chunks(request.jobs * 2) {
            let stem_of = |index: usize| work.join(format!("link{}", links.len() + index));
            let prepared = parallel::map(chunk, request.jobs, |index, file| {
                let stem = stem_of(index);
                let linked = file.prepare(toolchain, &stem, false)?;
                let refusal = refusal_of_cc(toolchain, &linked, &stem)?;
                Result::Ok((stem, linked, refusal))
            });
            for (file, prepared) in chunk.iter().zip(prepared) {
                let (stem, linked, own_refusal) = prepared?;
                refusal = refusal.or(own_refusal);
                let (needs, offers) = symbols(&linked.tree);
                let is_function = |name: &&String| linked.tree.functions.contains_key(*name);
                if let Some(name) =
                    offers.iter().filter(is_function).find(|name| defined.contains(*name) || *name == "main")
                {
                    let path = file.path.display();
                    return Err(Error::Input(format!(
                        "cannot link {path}: it defines `{name}`, which the test program has already"
                    )));
                }
                std::fs::write(stem.with_extension("i"), with_traps_for_halts(&linked.tree))?;
                facts.gather(&linked.tree);
                stateful |= has_state(&linked.tree);
                exits |= has_exit_handlers(&linked.tree, false);
                reads_environment |=
                    ["getenv", "secure_getenv", "environ"].iter().any(|name| needs.contains_key(*name));
                needed.extend(needs);
                linked_names.extend(offers.iter().cloned());
                defined.extend(offers);
                for warning in linked.warnings {
                    if !warnings.iter().any(|known| known.ends_with(&warning)) {
                        warnings.push(format!("in {}, {warning}", file.path.display()));
                    }
                }
                let Prepared { file, prelude, project_files, .. } = linked;
                links.push(Linked {
                    file,
                    prelude,
                    stem,
                    digest: digest_of_files(&project_files),
                    project_files,
                });
            }
        }
        let mut compiler = toolchain.cc.clone();
        if let Some(error) = refusal {
            warnings.push(format!(
                "cc cannot compile this code, so its tests are verified with clang alone: {error}"
            ));
            compiler = toolchain.clang_compiler();
        }
        facts.propagate();
        // A constructor of an opaque type is needed by the tests, even if the unit never calls it.
        let makes_handle = |function: &&Function| {
            let is_opaque = tree
                .types
                .pointee(function.signature.result)
                .is_some_and(|ty| tree.types[ty].size == 0 && tree.types.record(ty).is_some());
            is_opaque
                && function.body.is_none()
                && !function.in_system_header
                && crate::names::constructs(&function.name)
        };
        let takes = |maker: &Function| {
            let made = tree.types.pointed_record(maker.signature.result).map(|record| &record.name);
            let is_made = |&ty: &usize| tree.types.pointed_record(ty).map(|record| &record.name) == made;
            tree.own_functions().iter().any(|function| function.signature.parameters.iter().any(is_made))
        };
        needed.extend(
            tree.functions
                .values()
                .filter(makes_handle)
                .filter(|maker| takes(maker))
                .map(|maker| (maker.name.clone(), None)),
        );
        needed.retain(|name, _| !defined.contains(name));
        let missing = missing_from_libraries(
            toolchain,
            &needed.keys().collect::<Vec<_>>(),
            &request.unit.flags.link,
            work,
        )?;
        needed.retain(|name, _| missing.contains(name));

        let (wanted, excluded) = (glob_set(request.functions)?, glob_set(request.excluded)?);
        let is_target = |function: &Function| {
            (wanted.is_empty() || wanted.is_match(&function.name)) && !excluded.is_match(&function.name)
        };
        let evaluate = |expressions: &[String]| unit.evaluate(toolchain, &prelude, &stem, expressions);
        let contracts = resolve(request.contracts, &tree, &evaluate)?;
        let setting = Setting {
            tree: &tree,
            facts: &facts,
            is_target: &is_target,
            linked: &linked_names,
            undefined: &missing,
            contracts: &contracts.by_function,
            setup: request.setup,
            stub_names: &request.stubs,
        };
        let mut interface = contract::infer(&setting)?;
        warnings.append(&mut interface.warnings);
        warnings.dedup();
        let plan =
            Plan { is_target: &is_target, criteria: request.criteria, redirects: &redirects(&interface) };
        let instrumented = instrument(&tree, &plan);
        limits::require(&request.unit.path, "places with goals", instrumented.sites.len(), MAX_SITES)?;
        warnings.extend_from_slice(&instrumented.warnings);
        let macros = unit.macros(toolchain, &prelude, &stem)?;
        let mut targets = tree.own_functions();
        targets.retain(|function| is_target(function));
        let mutated = if request.criteria.contains(&Criterion::Mutation) { &targets[..] } else { &[] };
        let mutants = mutation::find(&tree, mutated, &macros, &request.operators);
        limits::require(&request.unit.path, "mutants", mutants.len(), MAX_MUTANTS)?;
        let mut program = Program {
            sites: instrumented.sites.clone(),
            influences: instrumented.influences.clone(),
            decisions: instrumented.decisions.clone(),
            samples: request.samples.to_vec(),
            ..interface.program.clone()
        };
        // Any test that takes one label of such a switch leaves all the others, so that needs no search.
        for site in instrumented.wide_switches.iter().flat_map(Clone::clone) {
            program.sites[site as usize].wants[0] = Want::Nothing;
        }
        let numbers = instrumented.function_numbers();
        for (operation, closure) in program.operations.iter_mut().zip(&interface.closures) {
            let is_subject = operation.purpose == Purpose::Subject;
            operation.reaches =
                closure.iter().filter(|_| is_subject).filter_map(|name| numbers.get(name).copied()).collect();
        }
        collect_constants(&tree, &facts, &mut program);
        widen_recursive(&mut program);
        stateful |= exits || needed.values().any(Option::is_some) || !interface.register_pages.is_empty();
        let mut analysis = Self {
            program: Arc::new(program),
            warnings,
            macros,
            mutants,
            unit,
            contracts,
            project_files,
            compiler,
            output: request.output.into(),
            has_exit_handlers: exits,
            reads_environment,
            work: work.to_path_buf(),
            prelude,
            criteria: request.criteria.to_vec(),
            targets: targets.iter().map(|function| function.name.clone()).collect(),
            inline_only: (tree.functions.values())
                .filter(|function| {
                    function.is_inline_only && function.body.is_some() && !defined.contains(&function.name)
                })
                .map(|function| function.name.clone())
                .collect(),
            tree,
            facts,
            links,
            interface,
            instrumented,
            undefined: needed,
            has_state: stateful,
            linked_names,
            tally: None,
            declarations: String::new(),
        };
        if !analysis.mutants.is_empty() {
            analysis.drop_invalid_mutants(toolchain)?;
        }
        let numbers = analysis.instrumented.function_numbers();
        let mutants = analysis
            .mutants
            .iter()
            .map(|mutant| Mutant { function: numbers[&mutant.function], is_wanted: true });
        Arc::make_mut(&mut analysis.program).mutants = mutants.collect();
        Ok(analysis)
    }

    pub(crate) fn redirects(&self) -> BTreeMap<String, String> {
        redirects(&self.interface)
    }

    /// The unit, the linked files and the headers of both, without the system's.
    pub fn all_project_files(&self) -> BTreeSet<&PathBuf> {
        self.links.iter().flat_map(|linked| &linked.project_files).chain(&self.project_files).collect()
    }

    /// The unit as it was written.
    pub fn source(&self) -> &[u8] {
        &self.tree.source
    }

    /// What the criteria want of an outcome, whether or not other tests cover it.
    pub fn want(&self, outcome: Outcome) -> Want {
        self.instrumented.sites[outcome.site() as usize].wants[usize::from(outcome.holds())]
    }

    /// The pairs that prove each condition of each decision, whether or not other tests do.
    pub fn pairs(&self) -> &[Decision] {
        &self.instrumented.decisions
    }

    /// Adds what runs do not note: that the labels of a wide switch were not taken, where another was.
    pub fn add_implied<T: Clone>(&self, covering: &mut BTreeMap<Outcome, T>) {
        for sites in &self.instrumented.wide_switches {
            let taken = sites
                .clone()
                .filter_map(|site| Some((site, covering.get(&Outcome::new(site, true))?.clone())));
            let two: Vec<_> = taken.take(2).collect();
            for site in sites.clone() {
                if let Some((_, test)) = two.iter().find(|(other, _)| *other != site) {
                    covering.entry(Outcome::new(site, false)).or_insert(test.clone());
                }
            }
        }
    }

    pub fn site(&self, site: u32) -> &SiteInfo {
        &self.instrumented.site_infos[site as usize]
    }

    pub fn decisions(&self) -> &[DecisionInfo] {
        &self.instrumented.decision_infos
    }

    pub fn function_name(&self, function: u32) -> &str {
        &self.instrumented.functions[function as usize]
    }

    /// Each of the unit's own functions, with the line where it starts.
    pub fn function_lines(&self) -> Vec<(&str, u32)> {
        self.tree.own_functions().iter().map(|function| (function.name.as_str(), function.line)).collect()
    }

    /// The functions that no test can call directly, each with the reason.
    pub fn skipped(&self) -> &BTreeMap<String, String> {
        &self.interface.skipped
    }

    pub fn inferred_contracts(&self) -> &Contracts {
        &self.interface.inferred
    }

    pub fn stubbed_names(&self) -> Vec<&str> {
        self.interface.stubs.iter().map(|stub| stub.name.as_str()).collect()
    }

    /// "; did you mean ...?" for a name that is not one of the unit's functions.
    pub fn suggest_function(&self, name: &str) -> String {
        suggestion(name, self.tree.own_functions().iter().map(|function| function.name.as_str()))
    }
}
