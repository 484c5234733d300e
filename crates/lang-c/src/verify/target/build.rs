//! Builds a suite with the cross compiler.

use std::path::{Path, PathBuf};
use std::process::Command;

use casewright_subject::{Error, Result};

use crate::read::Code;
use crate::read::source::{SourceFile, lenient_flags};
use crate::read::tools::{excerpt, run};
use crate::verify::builds::Built;

/// The compiler for the target of one unit.
pub struct CrossCompiler<'a> {
    code: &'a Code,
    path: &'a Path,
    /// Whether its programs run under Linux. Any other target is taken to be bare metal.
    pub has_linux: bool,
}

impl<'a> CrossCompiler<'a> {
    pub fn new(code: &'a Code) -> Result<Self> {
        let flags = &code.file.flags;
        let path = flags.compiler.as_deref().ok_or_else(|| {
            Error::input(
                "--run-with needs the target's compiler; give a compilation database with -p, or name the compiler \
                 and its flags with --target-cc",
            )
        })?;
        let name = path.display();
        let mut command = Command::new(path);
        let output = run(command.args(flags.cross_flags()).args(["-E", "-dM", "-x", "c", "/dev/null"]))
            .map_err(|error| Error::Input(format!("{error}; --target-cc names the target's compiler")))?;
        if !output.success() {
            return Err(Error::Input(format!(
                "the target's compiler {name} refuses its flags:\n{}",
                excerpt(&output.stderr)
            )));
        }
        Ok(Self { code, path, has_linux: output.stdout.contains("#define __linux__ ") })
    }

    fn compile(&self, file: &SourceFile, mut command: Command, object: PathBuf) -> Result<Built> {
        command.args(lenient_flags()).args(file.flags.cross_flags());
        let output = run(command.args(["-c", "-x", "c"]).arg(&file.path).arg("-o").arg(&object))?;
        Ok(if output.success() { Ok(object) } else { Err(output.stderr) })
    }

    /// The error for a file that the compiler refuses.
    pub fn refusal(&self, what: &str, messages: &str) -> Error {
        let compiler = self.path.display();
        Error::Input(format!(
            "{what} does not compile for the target with {compiler}:\n{}",
            excerpt(messages)
        ))
    }

    /// Compiles the files that the unit is linked with into `folder`.
    pub fn linked_objects(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let mut objects = Vec::new();
        for (index, linked) in self.code.links.iter().enumerate() {
            let mut command = Command::new(self.path);
            command.args(SourceFile::prelude_flags(&linked.prelude, &linked.stem)?);
            let built = self.compile(&linked.file, command, folder.join(format!("linked{index}.o")))?;
            let name = linked.file.path.display().to_string();
            objects.push(built.map_err(|messages| self.refusal(&name, &messages))?);
        }
        Ok(objects)
    }

    /// Compiles a `source` that includes the unit, for a suite that links it.
    pub fn unit_object(&self, source: &Path) -> Result<PathBuf> {
        let file = SourceFile { path: source.into(), flags: self.code.file.flags.clone() };
        let built = self.compile(&file, Command::new(self.path), source.with_extension("o"))?;
        built.map_err(|messages| self.refusal(&self.code.file.path.display().to_string(), &messages))
    }

    /// Builds the suite at `source`. With `only_test`, a program for bare metal runs just the test of that name.
    pub fn build(&self, source: &Path, only_test: Option<&str>, linked: &[PathBuf]) -> Result<Built> {
        let flags = &self.code.file.flags;
        let mut command = Command::new(self.path);
        command.args(only_test.map(|name| format!("-DONLY_TEST={name}")));
        let suite = SourceFile { path: source.into(), flags: flags.clone() };
        let object = match self.compile(&suite, command, source.with_extension("o"))? {
            Ok(object) => object,
            Err(messages) => return Ok(Err(messages)),
        };
        let program = source.with_extension(if only_test.is_some() { "one.elf" } else { "elf" });
        let output = run(flags.cross_link(self.path, &[&[object], linked].concat()).arg("-o").arg(&program))?;
        if !output.success() {
            return Err(Error::Input(format!(
                "the suite for {} does not link for the target; give its specs, linker script and start-up code \
                 with --target-link:\n{}",
                self.code.file.path.display(),
                excerpt(&output.stderr)
            )));
        }
        Ok(Ok(program))
    }
}
