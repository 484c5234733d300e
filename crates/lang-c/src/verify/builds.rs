//! The ways in which a written program is built, and the clean surroundings in which it runs.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use casewright_subject::Result;
use rayon::prelude::*;

use super::Verifier;
use crate::read::Linked;
use crate::read::flags::{Word, words_of_flags};
use crate::read::source::lenient_flags;
use crate::read::toolchain::{Compiler, GNU_LINKER};
use crate::read::tools::run;
use crate::worker::build::{LINKED_HIGH, optimisation, sanitizers};

/// gcc leaves the check of conversions out of `undefined`.
pub const SANITIZERS_OF_CC: [&str; 3] =
    ["-g", "-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Build {
    /// clang with ASan and UBSan, and a pattern in fresh memory.
    Sanitized,
    /// clang at `-O0`, with another pattern on the heap.
    Unoptimised,
    /// The user's `cc` at `-O2`.
    Optimised,
    /// The user's `cc` at `-O0`.
    Plain,
    /// The user's `cc` with no flag but those of a suite's build command.
    HandedOver,
    /// The user's `cc` with the flags of a reproducer's build command.
    SanitizedByCc,
}

impl Build {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Sanitized => "clang with sanitizers",
            Self::Unoptimised => "clang without optimisation",
            Self::Optimised => "cc with optimisation",
            Self::Plain => "cc without optimisation",
            Self::HandedOver => "its own build command",
            Self::SanitizedByCc => "cc with sanitizers",
        }
    }
}

/// The program, or the compiler's messages.
pub type Built = std::result::Result<PathBuf, String>;

impl Verifier<'_> {
    /// The linked files, as the user's compiler builds them with these flags.
    pub(super) fn objects_with(&self, flags: &[&str]) -> Result<Vec<PathBuf>> {
        let compile =
            |linked: &Linked| linked.object(&self.unit.code.toolchain, &self.unit.code.compiler, flags);
        self.unit.code.links.par_iter().map(compile).collect::<Vec<_>>().into_iter().collect()
    }

    pub fn plain_objects(&self) -> Result<Vec<PathBuf>> {
        self.objects_with(&["-O2", "-fPIE"])
    }

    fn compiler_of(&self, build: Build) -> Compiler {
        match build {
            Build::Sanitized | Build::Unoptimised => self.unit.code.toolchain.clang_compiler(),
            _ => self.unit.code.compiler.clone(),
        }
    }

    /// The compiler with its flags, and without any file.
    fn compiler_command(&self, build: Build, more_flags: &[String]) -> Command {
        let compiler = self.compiler_of(build);
        let mut command = compiler.command();
        match build {
            Build::Sanitized => {
                command.args(sanitizers(&self.unit.code)).arg("-ftrivial-auto-var-init=pattern")
            }
            Build::Unoptimised | Build::Plain | Build::HandedOver => command.arg("-O0"),
            Build::Optimised => command.args(optimisation(&self.unit.code)),
            Build::SanitizedByCc => command.args(SANITIZERS_OF_CC),
        };
        // To weigh a wide switch for inlining into each of its many tests takes quadratic time.
        if !self.unit.instrumented.wide_switches.is_empty() {
            command.arg("-fno-inline");
        }
        if build != Build::HandedOver {
            command.args(lenient_flags());
        }
        command.args(more_flags).args(compiler.spelling_of(&self.unit.code.file.flags));
        command
    }

    /// All that goes into a program, in order. `main` is its own source or object.
    fn inputs(&self, build: Build, main: &Path, objects: &[PathBuf]) -> Result<Vec<OsString>> {
        let code = &self.unit.code;
        let objects = if build == Build::Sanitized { &self.workers.linked_objects } else { objects };
        let mut inputs = Vec::from(code.toolchain.guard(&code.work)?);
        inputs.push(main.into());
        inputs.extend(objects.iter().map(OsString::from));
        inputs.extend(code.file.flags.link.iter().map(OsString::from));
        Ok(inputs)
    }

    fn program_path(&self, build: Build, source: &Path) -> PathBuf {
        let name = source.file_stem().unwrap_or_default().to_string_lossy();
        self.unit.code.work.join(format!("{name}.{}.out", build as u8))
    }

    /// `objects` go after the source, and may be libraries too. A sanitized build has the worker's linked files instead.
    pub fn build_with(
        &self,
        build: Build,
        more_flags: &[String],
        source: &Path,
        objects: &[PathBuf],
    ) -> Result<Built> {
        let program = self.program_path(build, source);
        let mut command = self.compiler_command(build, more_flags);
        if build == Build::Sanitized {
            command.args(["-no-pie", LINKED_HIGH]);
        }
        command.args(self.inputs(build, source, objects)?);
        command.args(self.linked_unit(build, source)?);
        let output = run(command.args([GNU_LINKER, "-lm", "-o"]).arg(&program))?;
        Ok(if output.success() { Ok(program) } else { Err(output.stderr) })
    }

    /// Builds a source that needs only the unit's linked files. clang's builds use the linker directly, which saves
    /// two starts of clang.
    pub(super) fn build_plainly(&self, build: Build, more_flags: &[String], source: &Path) -> Result<Built> {
        let objects = self.plain_objects()?;
        let mut inputs = match build {
            _ if self.unit.headers.is_some() => return self.build_with(build, more_flags, source, &objects),
            Build::Sanitized => self.workers.sanitizers.clone(),
            Build::Unoptimised => Vec::new(),
            _ => return self.build_with(build, more_flags, source, &objects),
        };
        let program = self.program_path(build, source);
        let object = program.with_extension("o");
        let mut output =
            run(self.compiler_command(build, more_flags).arg("-c").arg(source).arg("-o").arg(&object))?;
        if output.success() {
            inputs.push(LINKED_HIGH.into());
            inputs.extend(self.inputs(build, &object, &objects)?);
            output = run(&mut self.unit.code.toolchain.linker.command(&inputs, &program))?;
        }
        Ok(if output.success() { Ok(program) } else { Err(output.stderr) })
    }

    /// Where the linker was told to look for libraries, so that a program finds them when it starts.
    fn library_path(&self) -> OsString {
        let mut folders = Vec::new();
        for word in words_of_flags(&self.unit.code.file.flags.link) {
            if let Word::Path("-L", folder) = word {
                folders.extend(folder.canonicalize());
            }
        }
        for variable in ["LD_LIBRARY_PATH", "LIBRARY_PATH"].into_iter().filter_map(std::env::var_os) {
            folders.extend(std::env::split_paths(&variable));
        }
        std::env::join_paths(folders).unwrap_or_default()
    }

    /// Runs a program with nothing of the user's environment, which may hold secrets and differs between machines.
    pub fn command(&self, program: &Path, build: Build, leaks: bool) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.workers.plain.program.scratch).env_clear();
        // What only that check shows depends on what fresh memory holds, which `cc` leaves to chance.
        let strings = if build == Build::SanitizedByCc { ":strict_string_checks=0" } else { "" };
        // Newer releases of clang look for a use after return by default, which also moves local variables.
        let checks = format!(
            "detect_leaks={}:symbolize=0:max_malloc_fill_size=1048576:detect_stack_use_after_return=1{strings}",
            u8::from(leaks)
        );
        command.env("ASAN_OPTIONS", checks);
        command.env("MALLOC_PERTURB_", if build == Build::Unoptimised { "77" } else { "0" });
        command.envs(Some(("LD_LIBRARY_PATH", self.library_path())).filter(|(_, path)| !path.is_empty()));
        command
    }
}
