//! Links programs as clang would, without starting clang for it: that start takes as long as a small link.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use casewright_subject::Result;

use super::cache::{Cache, Key};
use super::tools::run_or_fail;

/// Stands for a program's own objects and libraries in the command that clang is asked for.
pub const INPUTS: &str = "cw-inputs";

/// Only the sanitizers need these. A suite is built without them, so they must not seem to define what a unit needs.
const SANITIZER_LIBRARIES: [&str; 4] = ["-lpthread", "-lrt", "-ldl", "-lresolv"];

/// The sanitizers' archives have a section for each function, and most of a link's time goes into those.
const MERGING_SCRIPT: &str = "\
SECTIONS {
    .text : { *(.text .text.*) }
    .rodata : { *(.rodata .rodata.*) }
    .data : { *(.data .data.*) }
    .bss : { *(.bss .bss.*) }
}
";

/// GNU ld, with the arguments that clang gives it for a program at a fixed address.
#[derive(Debug, Clone)]
pub struct Linker {
    pub program: PathBuf,
    /// The first line of its `--version`.
    pub version: String,
    /// The archives of ASan and UBSan.
    sanitizers: Vec<PathBuf>,
    sanitizer_libraries: Vec<String>,
    before_inputs: Vec<String>,
    after_inputs: Vec<String>,
}

/// A compiler's arguments for its linker, as the linker itself takes them.
fn unwrapped(argument: &OsString) -> Vec<OsString> {
    match argument.to_str().and_then(|text| text.strip_prefix("-Wl,")) {
        Some(list) => list.split(',').map(OsString::from).collect(),
        None => vec![argument.clone()],
    }
}

impl Linker {
    /// `command` is clang's for a program with sanitizers, whose only input is [`INPUTS`].
    pub fn new(command: &[String], version: String) -> Option<Self> {
        let (program, arguments) = command.split_first()?;
        let inputs = arguments.iter().position(|argument| argument == INPUTS)?;
        let mut sanitizers = Vec::new();
        let mut before_inputs = Vec::new();
        let mut is_in_whole_archives = false;
        for argument in &arguments[..inputs] {
            match argument.as_str() {
                "--whole-archive" => is_in_whole_archives = true,
                "--no-whole-archive" => is_in_whole_archives = false,
                _ if is_in_whole_archives => sanitizers.push(argument.into()),
                _ if argument.starts_with("--dynamic-list=") => {}
                _ => before_inputs.push(argument.clone()),
            }
        }
        let (sanitizer_libraries, after_inputs) = arguments[inputs + 1..]
            .iter()
            .cloned()
            .partition(|argument| SANITIZER_LIBRARIES.contains(&argument.as_str()));
        Some(Self {
            program: program.into(),
            version,
            sanitizers,
            sanitizer_libraries,
            before_inputs,
            after_inputs,
        })
    }

    /// The command that links `inputs`, which are objects, libraries and options as a compiler takes them.
    pub fn command(&self, inputs: &[OsString], program: &Path) -> Command {
        // The user's folders of libraries come before the system's.
        let (folders, inputs): (Vec<_>, Vec<_>) =
            inputs.iter().partition(|input| input.as_encoded_bytes().starts_with(b"-L"));
        let mut command = Command::new(&self.program);
        command.args(folders).args(&self.before_inputs).args(inputs.into_iter().flat_map(unwrapped));
        command.args(&self.after_inputs).arg("--output").arg(program);
        command
    }

    /// The inputs that put the sanitizers into a program. They go before all others.
    pub fn sanitizer_inputs(&self, cache: &Cache, work: &Path) -> Result<Vec<OsString>> {
        let archives = self.sanitizers.iter().map(std::fs::read).collect::<std::io::Result<Vec<_>>>()?;
        let mut inputs = vec![self.version.as_bytes(), MERGING_SCRIPT.as_bytes()];
        inputs.extend(archives.iter().map(Vec::as_slice));
        let object = cache.file(&Key::new(&inputs, ".o"), work, |object| {
            let script = object.with_extension("ld");
            std::fs::write(&script, MERGING_SCRIPT)?;
            let mut command = Command::new(&self.program);
            command.args(["--relocatable", "--strip-debug", "--force-group-allocation", "-T"]).arg(script);
            command.arg("--whole-archive").args(&self.sanitizers).arg("-o").arg(object);
            run_or_fail(&mut command, "joining the sanitizers' archives").map(drop)
        })?;
        // Libraries have to find the functions that ASan replaces.
        let mut inputs = vec![object.into(), "--export-dynamic".into()];
        inputs.extend(self.sanitizer_libraries.iter().map(OsString::from));
        Ok(inputs)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inputs_take_their_place_and_the_sanitizers_are_set_apart() {
        let clangs = "ld -o a.out crt1.o -L/lib --whole-archive asan.a --no-whole-archive --dynamic-list=asan.syms \
                      cw-inputs -lresolv -lc crtn.o";
        let words: Vec<String> = clangs.split(' ').map(String::from).collect();
        let linker = Linker::new(&words, String::new()).unwrap();

        let command =
            linker.command(&["a,b.o", "-Wl,-z,now", "-L/own", "-lz"].map(OsString::from), "out".as_ref());

        let arguments: Vec<_> = command.get_args().map(|argument| argument.to_str().unwrap()).collect();
        assert_eq!(
            arguments.join(" "),
            "-L/own -o a.out crt1.o -L/lib a,b.o -z now -lz -lc crtn.o --output out"
        );
        assert_eq!(linker.sanitizers, [Path::new("asan.a")]);
    }
}
