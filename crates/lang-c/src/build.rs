//! Builds a unit's worker.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use casewright_exec::WorkerProgram;
use casewright_model::{FIRST_PLACE, FaultKind};
use heck::ToShoutySnakeCase;

use crate::analysis::{Analysis, Linked};
use crate::error::{Error, Result};
use crate::instrument::Tally;
use crate::limits::MAX_OPTIMISED_BYTES;
use crate::parallel;
use crate::source::{SourceFile, lenient_flags, words_of};
use crate::toolchain::{Compiler, GNU_LINKER, Toolchain, excerpt, run, run_or_fail};
use crate::worker::{Layout, WorkerBinary, protocol};

macro_rules! runtime_files {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../runtime/", $name)))),*] };
}

const RUNTIME: [(&str, &str); 18] = runtime_files!(
    "filter.h",
    "harm.h",
    "probes.h",
    "runtime.c",
    "state.h",
    "ending.c",
    "memory.c",
    "probes.c",
    "criteria.c",
    "mutants.c",
    "costs.c",
    "properties.c",
    "registers.c",
    "faults.c",
    "library.c",
    "watch.c",
    "confine.c",
    "interpreter.c"
);

/// Recover mode would report each place only once. The function check misfires on casts that C code relies on.
const SANITIZERS: [&str; 4] =
    ["-O1", "-fsanitize=address,undefined", "-fno-sanitize=function", "-fno-sanitize-recover=all"];
/// Leaves the usual addresses of flash, RAM and peripherals free.
pub(crate) const LINKED_HIGH: &str = "-Wl,-Ttext-segment=0x6a000000";
const WORKER_FLAGS: [&str; 8] = [
    "-fdata-sections",
    "-fno-pie",
    "-fno-omit-frame-pointer",
    "-fno-optimize-sibling-calls",
    "-gdwarf-4",
    "-gline-tables-only",
    "-ftrivial-auto-var-init=pattern",
    "-fsanitize-address-use-after-return=never",
];

/// A large function with its probes, copied into every caller, can take minutes to compile.
const NO_FORCED_INLINING: [&str; 2] = ["-Dalways_inline=unused", "-D__always_inline__=unused"];

/// Gathers the writable data that is restored between tests, and the unit's code. UBSan's unnamed
/// descriptions of its checks are writable too and often far larger, but nothing changes them.
const LINKER_SCRIPT: &str = "\
SECTIONS { .cw_unit : { cw_unit_start = .; *unit.cw.o(.text .text.*) cw_unit_end = .; } } INSERT AFTER .text;
SECTIONS { .cw_state : ALIGN(64) { *.cw.o(.data..L__unnamed_*) . = ALIGN(64); cw_state_start = .; *.cw.o(.data .data.* .bss .bss.* COMMON) cw_state_end = .; } } INSERT AFTER .data;
";

pub struct BuiltWorker {
    pub program: WorkerBinary,
    pub mutants: Option<WorkerBinary>,
    pub costs: Option<WorkerBinary>,
    pub(crate) linked_objects: Vec<PathBuf>,
    pub(crate) unit: PathBuf,
    /// Where each function starts.
    pub(crate) function_lines: BTreeMap<String, u32>,
}

fn protocol_header() -> String {
    let constants = protocol::ALL.iter().map(|(name, value)| format!("#define {name} {value}u\n"));
    let kinds = FaultKind::ALL.iter().enumerate().map(|(number, kind)| {
        format!("#define FAULT_{} {number}u\n", format!("{kind:?}").to_shouty_snake_case())
    });
    constants.chain(kinds).collect()
}

/// Every function that the runtime has a `__wrap_` twin of.
fn wrapped_symbols(object: &Path) -> Result<Vec<String>> {
    let bytes = std::fs::read(object)?;
    let mut flags: Vec<_> = words_of(&bytes)
        .filter_map(|word| word.strip_prefix("__wrap_"))
        .map(|name| format!("-Wl,--wrap={name}"))
        .collect();
    flags.sort();
    flags.dedup();
    Ok(flags)
}

impl Toolchain {
    /// Compiles the worker's runtime with these flags added.
    pub fn compile_runtime(&self, flags: &[&str], object: &Path) -> Result<()> {
        // Beside the copies of the unit, these files would overwrite them or stand in for the user's headers.
        let sources = object.with_extension("runtime");
        std::fs::create_dir_all(&sources)?;
        for (name, text) in RUNTIME {
            std::fs::write(sources.join(name), text)?;
        }
        std::fs::write(sources.join("protocol.h"), protocol_header())?;
        let mut command = Command::new(&self.clang);
        command.args([
            "-c",
            "-O2",
            "-mpopcnt",
            "-std=gnu11",
            "-fno-pie",
            "-fno-omit-frame-pointer",
            "-fno-builtin",
            "-fno-optimize-sibling-calls",
            "-U_FORTIFY_SOURCE",
        ]);
        run_or_fail(
            command.args(flags).arg(sources.join("runtime.c")).arg("-o").arg(object),
            "compiling the worker's runtime",
        )
        .map(drop)
    }
}

impl Linked {
    /// The file as a worker has it: preprocessed, with sanitizers, and with traps where it would halt.
    fn object_for_worker(&self, toolchain: &Toolchain, flags: &[&str]) -> Result<PathBuf> {
        let mut command = Command::new(&toolchain.clang);
        command.args(flags).args(self.file.preprocessed_flags());
        command.args(["-undef", "-x", "c"]).arg(self.stem.with_extension("i"));
        self.compile(toolchain, command, &format!("{} {flags:?}", toolchain.clang_version), ".cw.o")
    }

    /// The file as it is written.
    pub(crate) fn object(
        &self,
        toolchain: &Toolchain,
        compiler: &Compiler,
        flags: &[&str],
    ) -> Result<PathBuf> {
        let mut command = compiler.command();
        command.args(flags).args(lenient_flags()).args(SourceFile::prelude_flags(&self.prelude, &self.stem)?);
        command.args(compiler.spelling_of(&self.file.flags)).args(["-x", "c"]).arg(&self.file.path);
        self.compile(toolchain, command, &format!("{} {flags:?} {}", compiler.version, self.digest), ".o")
    }

    /// Compiles the file once for each of these settings, whichever unit links it.
    fn compile(
        &self,
        toolchain: &Toolchain,
        mut command: Command,
        settings: &str,
        extension: &str,
    ) -> Result<PathBuf> {
        let text = std::fs::read(self.stem.with_extension("i"))?;
        let settings = format!("{settings} {:?}", self.file.flags.compile);
        let work = self.stem.parent().unwrap_or(&self.stem);
        toolchain.cached(&[&text, settings.as_bytes()], extension, work, |object| {
            let doing = format!("compiling {}", self.file.path.display());
            run_or_fail(command.args(["-c", "-o"]).arg(object), &doing).map(drop)
        })
    }
}

impl Analysis {
    pub(crate) fn is_huge(&self) -> bool {
        let bodies = self.tree.functions.values().filter_map(|function| function.body.as_ref());
        bodies.map(|body| body.range.len()).sum::<usize>() > MAX_OPTIMISED_BYTES
    }

    /// The flags for a build of the unit with sanitizers.
    pub(crate) fn sanitizers(&self) -> Vec<&'static str> {
        SANITIZERS.into_iter().chain(self.is_huge().then_some("-O0")).collect()
    }

    /// The flags for a whole program at `-O2`. gcc then drops what no test can reach before it optimises.
    pub(crate) fn optimisation(&self) -> Vec<&'static str> {
        ["-O2"]
            .into_iter()
            .chain((self.is_huge() && self.links.is_empty()).then_some("-fwhole-program"))
            .collect()
    }

    pub fn build_worker(&self, toolchain: &Toolchain, jobs: usize) -> Result<BuiltWorker> {
        enum Part<'a> {
            Unit,
            Mutants,
            Counted(&'a Tally),
            Runtime,
            Linked(&'a Linked),
        }
        let linked_flags = [&SANITIZERS[..], &WORKER_FLAGS, &["-fsanitize-coverage=trace-pc-guard"]].concat();
        // Filling a large local array would count as steps.
        let counting_flags = [&self.sanitizers()[..], &["-ftrivial-auto-var-init=uninitialized"]].concat();
        let (second, second_sites) = match &self.tally {
            Some(tally) => (Some(Part::Counted(tally)), FIRST_PLACE as usize + tally.lines.len()),
            None => ((!self.mutants.is_empty()).then_some(Part::Mutants), self.mutants.len()),
        };
        let units: Vec<Part> = [Part::Unit].into_iter().chain(second).collect();
        let unit_count = units.len();
        let parts: Vec<Part> =
            units.into_iter().chain([Part::Runtime]).chain(self.links.iter().map(Part::Linked)).collect();
        let objects = parallel::map(&parts, jobs, |_, part| match part {
            Part::Unit => {
                let source = self.worker_source(&self.instrumented.text, self.program.sites.len(), false);
                self.compile_for_worker(toolchain, "instrumented", &source, &self.sanitizers())
            }
            Part::Mutants => self.compile_mutants(toolchain),
            Part::Counted(tally) => self.compile_for_worker(
                toolchain,
                "counted",
                &self.worker_source(&tally.text, second_sites, true),
                &counting_flags,
            ),
            Part::Runtime => {
                let header = protocol_header();
                let inputs: Vec<&[u8]> = RUNTIME
                    .iter()
                    .map(|(_, text)| text.as_bytes())
                    .chain([header.as_bytes(), toolchain.clang_version.as_bytes()])
                    .collect();
                toolchain.cached(&inputs, ".o", &self.work, |object| toolchain.compile_runtime(&[], object))
            }
            Part::Linked(linked) => linked.object_for_worker(toolchain, &linked_flags),
        });
        let objects = objects.into_iter().collect::<Result<Vec<_>>>()?;

        let (units, shared) = objects.split_at(unit_count);
        let (script, scratch) = (self.work.join("worker.ld"), self.work.join("scratch"));
        std::fs::write(&script, LINKER_SCRIPT)?;
        std::fs::create_dir_all(&scratch)?;
        let wrapped = wrapped_symbols(&shared[0])?;
        let layout = Arc::new(Layout::new(&self.program, &self.interface));
        let programs = parallel::map(units, jobs, |index, unit| {
            let path = unit.with_extension("worker");
            let mut command = Command::new(&toolchain.clang);
            command.args(SANITIZERS).args([
                GNU_LINKER,
                "-no-pie",
                LINKED_HIGH,
                "-Wl,-z,now",
                "-Wl,-z,norelro",
                "-T",
            ]);
            // The runtime goes first, so that it confines the process before any code of the unit runs.
            command.arg(&script).args(&wrapped).arg(&shared[0]).arg(unit).args(&shared[1..]);
            command.args(&self.unit.flags.link);
            run_or_fail(command.args(["-lm", "-o"]).arg(&path), "linking the worker")?;
            let sites = [self.program.sites.len(), second_sites][index];
            let shared_bytes = u64::from(protocol::SHARED_WORDS) * 4;
            let program = WorkerProgram { path, scratch: scratch.clone(), shared_bytes };
            Ok(WorkerBinary { program, sites, layout: Arc::clone(&layout) })
        });
        let mut programs = programs.into_iter().collect::<Result<Vec<_>>>()?;
        let function_lines =
            self.function_lines().into_iter().map(|(name, line)| (name.into(), line)).collect();
        Ok(BuiltWorker {
            program: programs.remove(0),
            costs: if self.tally.is_some() { programs.pop() } else { None },
            mutants: programs.pop(),
            linked_objects: shared[1..].to_vec(),
            unit: self.unit.path.clone(),
            function_lines,
        })
    }

    pub(crate) fn compile_for_worker(
        &self,
        toolchain: &Toolchain,
        name: &str,
        text: &[u8],
        flags: &[&str],
    ) -> Result<PathBuf> {
        let (source, object) =
            (self.work.join(format!("{name}-unit.c")), self.work.join(format!("{name}-unit.cw.o")));
        std::fs::write(&source, text)?;
        let mut command = Command::new(&toolchain.clang);
        command.args(["-c", "-undef"]).args(WORKER_FLAGS).args(flags).args(self.unit.preprocessed_flags());
        if !self.tree.functions.values().any(|function| function.is_extern_inline) {
            command.args(NO_FORCED_INLINING);
        }
        let output = run(command.arg(&source).arg("-o").arg(&object))?;
        let errors = excerpt(&output.stderr);
        match errors.lines().find_map(|line| line.strip_prefix("settings:")) {
            _ if output.success() => Ok(object),
            Some(_) => Err(Error::Input(format!(
                "a precondition, a set-up call or a signal in the settings does not compile:\n{errors}"
            ))),
            None => Err(Error::Tool(format!(
                "the instrumented {} does not compile:\n{errors}",
                self.unit.path.display()
            ))),
        }
    }
}
