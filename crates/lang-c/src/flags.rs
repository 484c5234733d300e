//! A project's compiler flags, reduced to those that change what the code means on the host.

use std::ffi::OsString;
use std::path::Path;

const WITH_PATH: [&str; 6] = ["-I", "-isystem", "-iquote", "-idirafter", "-include", "-imacros"];
const DROPPED_WITH_VALUE: [&str; 11] =
    ["-o", "-MF", "-MT", "-MQ", "-x", "-Xlinker", "-Xassembler", "-Xclang", "-T", "--sysroot", "--param"];
const KEPT: [&str; 20] = [
    "-ansi",
    "-funsigned-char",
    "-fsigned-char",
    "-fshort-enums",
    "-fno-short-enums",
    "-fshort-wchar",
    "-fwrapv",
    "-fno-strict-overflow",
    "-fno-strict-aliasing",
    "-fcommon",
    "-fno-common",
    "-fgnu89-inline",
    "-fms-extensions",
    "-fpack-struct",
    "-pthread",
    "-trigraphs",
    "-maes",
    "-mpclmul",
    "-mpopcnt",
    "-mfma",
];
const KEPT_PREFIXES: [&str; 7] = ["-std=", "-fpack-struct=", "-msse", "-mssse", "-mavx", "-mbmi", "-msha"];

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Flags {
    /// For both of the host's compilers.
    pub compile: Vec<String>,
    pub link: Vec<String>,
    /// Those that only mean something to the target's compiler.
    pub dropped: Vec<String>,
    /// The processor that the code is really for, if it is not the host.
    pub target: Option<Target>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Target {
    pub triple: String,
    pub cpu_flags: Vec<String>,
}

fn is_kept(flag: &str) -> bool {
    KEPT.contains(&flag) || KEPT_PREFIXES.iter().any(|prefix| flag.starts_with(prefix))
}

impl Flags {
    /// `compiler` is the program that the flags were meant for. Relative paths are taken from `directory`.
    pub fn for_host(compiler: Option<&str>, words: &[String], directory: &Path) -> Self {
        let mut flags = Self::default();
        let program = compiler.and_then(|compiler| Path::new(compiler).file_name()?.to_str());
        let mut triple = program.and_then(|name| Some(name.split_once("-gcc")?.0.to_string()));
        // `musl-gcc` and `afl-gcc` are for the host.
        triple.take_if(|triple| ["musl", "afl", "hfuzz"].contains(&triple.as_str()));
        let mut cpu_flags = Vec::new();
        let mut words = words.iter();
        while let Some(word) = words.next() {
            let mut value_of = |flag: &str| match &word[flag.len()..] {
                "" => words.next().cloned().unwrap_or_default(),
                joined => joined.to_string(),
            };
            if let Some(flag) = WITH_PATH.iter().find(|flag| word.starts_with(**flag)) {
                let value = value_of(flag);
                // A forced include may be meant to be found on the include path.
                let path =
                    Some(directory.join(&value)).filter(|path| !flag.starts_with("-i") || path.exists());
                let path = path.map_or(value, |path| path.to_string_lossy().into_owned());
                flags.compile.extend(if *flag == "-I" {
                    vec![format!("-I{path}")]
                } else {
                    vec![flag.to_string(), path]
                });
            } else if let Some(flag) = ["-D", "-U"].iter().find(|flag| word.starts_with(**flag)) {
                let definition = value_of(flag);
                // Fortified calls bypass the worker's wrappers, and ASan checks more anyway.
                flags.compile.extend(
                    (!definition.starts_with("_FORTIFY_SOURCE")).then(|| format!("{flag}{definition}")),
                );
            } else if let Some(flag) = ["-l", "-L"].iter().find(|flag| word.starts_with(**flag)) {
                let value = value_of(flag);
                let value = if *flag == "-L" { directory.join(value).display().to_string() } else { value };
                flags.link.push(format!("{flag}{value}"));
            } else if let Some(flag) = ["--target=", "-target"].iter().find(|flag| word.starts_with(**flag)) {
                triple = Some(value_of(flag));
                flags.dropped.push(word.clone());
            } else if is_kept(word) {
                flags.compile.push(word.clone());
            } else if DROPPED_WITH_VALUE.contains(&word.as_str()) {
                words.next();
            } else if word.starts_with("-m") || word.starts_with("--specs") || word.starts_with("-specs") {
                let names_cpu = ["-mcpu=", "-mthumb", "-mmcu=", "-mfpu=", "-mfloat-abi="]
                    .iter()
                    .any(|flag| word.starts_with(flag));
                cpu_flags.extend((names_cpu && word != "-mthumb-interwork").then(|| word.clone()));
                flags.dropped.push(word.clone());
            }
        }
        let is_arm = cpu_flags.iter().any(|flag| flag.starts_with("-mcpu=cortex") || flag == "-mthumb");
        let triple =
            triple.or(is_arm.then(|| "arm-none-eabi".into())).filter(|triple| !triple.starts_with("x86_64"));
        if let Some(triple) = triple {
            flags.assume_target_defaults(&triple);
            flags.target = Some(Target { triple, cpu_flags });
        }
        flags
    }

    pub fn append(&mut self, later: Self) {
        self.compile.extend(later.compile);
        self.link.extend(later.link);
        self.dropped.extend(later.dropped);
        self.target = later.target.or(self.target.take());
    }

    /// They go first, so that flags which the user gave win.
    fn assume_target_defaults(&mut self, triple: &str) {
        let is_arm = triple.starts_with("arm") || triple.starts_with("thumb");
        if is_arm && triple.ends_with("none-eabi") {
            self.compile.insert(0, "-fshort-enums".into());
        }
        if is_arm || ["aarch64", "riscv", "powerpc", "xtensa"].iter().any(|name| triple.starts_with(name)) {
            self.compile.insert(0, "-funsigned-char".into());
        }
    }

    /// Those that still matter once the text is preprocessed.
    pub fn after_preprocessing(&self) -> Vec<OsString> {
        self.compile.iter().filter(|flag| is_kept(flag)).map(OsString::from).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cross_command_keeps_its_meaning_and_loses_its_target() {
        let words =
            "-mcpu=cortex-m4 -mthumb -Os -Wall -I inc -DBOARD=2 --specs=nano.specs -MF a.d -std=c99 -c";
        let words: Vec<String> = words.split(' ').map(String::from).collect();

        let flags = Flags::for_host(Some("/opt/bin/arm-none-eabi-gcc"), &words, Path::new("/project"));

        assert_eq!(
            flags.compile,
            ["-funsigned-char", "-fshort-enums", "-I/project/inc", "-DBOARD=2", "-std=c99"]
        );
        assert_eq!(flags.dropped, ["-mcpu=cortex-m4", "-mthumb", "--specs=nano.specs"]);
    }

    #[test]
    fn a_wrapper_for_the_host_has_no_target_and_libraries_are_found_from_anywhere() {
        let flags = Flags::for_host(Some("musl-gcc"), &["-Llib".into(), "-lz".into()], Path::new("/project"));
        assert!(flags.target.is_none());
        assert_eq!(flags.link, ["-L/project/lib", "-lz"]);
    }
}
