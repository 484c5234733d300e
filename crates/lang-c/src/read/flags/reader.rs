//! Sorts the arguments of one command line into [`Flags`].

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::headers;
use super::host::Flags;
use super::known::{Meaning, habits_allowed_by, meaning_of, portable_standard};
use super::spelling::{Argument, arguments_of};
use super::target::TargetProcessor;

/// The options that only name outputs, or tune the optimiser or the linker.
const HARMLESS_OPTIONS: [&str; 12] =
    ["-o", "-x", "-MF", "-MT", "-MQ", "-MJ", "-T", "-u", "-z", "--param", "-Xassembler", "-mllvm"];

/// The header that each precompiled header is made from, by the latter's name without its `.gch` or `.pch`.
pub(crate) type PrecompiledHeaders = BTreeMap<OsString, PathBuf>;

impl Flags {
    /// Reads the words of a command line, which were meant for `compiler`. Relative paths are taken from `directory`.
    pub fn for_host(compiler: Option<&str>, words: &[String], directory: &Path) -> Self {
        match arguments_of(words, directory) {
            Ok(arguments) => Self::read(compiler, arguments, directory, &PrecompiledHeaders::new()),
            Err(problem) => Self { problem: Some(problem), ..Self::default() },
        }
    }

    /// Sorts the arguments of a command that ran in `directory`.
    pub(crate) fn read(
        compiler: Option<&str>,
        arguments: Vec<Argument>,
        directory: &Path,
        precompiled: &PrecompiledHeaders,
    ) -> Self {
        let compiler =
            compiler.map(|name| if name.contains('/') { directory.join(name) } else { name.into() });
        let sysroot = arguments.iter().rev().find_map(|argument| match argument {
            Argument::Valued { option: "-isysroot", value } => Some(value.clone()),
            _ => None,
        });
        let mut reader = FlagReader {
            flags: Self { compiler, ..Self::default() },
            directory,
            precompiled,
            triple: None,
            host_features: Vec::new(),
            prefix: String::new(),
            sysroot: sysroot.unwrap_or_default(),
        };
        for argument in arguments {
            match argument {
                Argument::Valued { option, value } => reader.add_valued(option, value),
                Argument::Flag(flag) => reader.add_flag(flag),
                Argument::File(file) => reader.add_file(file),
            }
        }
        reader.finish()
    }
}

/// Reads one command line.
struct FlagReader<'a> {
    flags: Flags,
    directory: &'a Path,
    precompiled: &'a PrecompiledHeaders,
    /// The value of `-target`.
    triple: Option<String>,
    /// The flags that choose instructions of x86-64. They wait until it is known whether the code is for the host.
    host_features: Vec<String>,
    /// The value of the last `-iprefix`.
    prefix: String,
    sysroot: String,
}

impl FlagReader<'_> {
    /// A path from the command line, resolved against the command's folder and the sysroot.
    fn path(&self, path: &str) -> String {
        let in_sysroot = path.strip_prefix('=').or(path.strip_prefix("$SYSROOT"));
        let path = in_sysroot.map_or(path.to_string(), |rest| format!("{}{rest}", self.sysroot));
        self.directory.join(path).to_string_lossy().into_owned()
    }

    fn add_folder(&mut self, option: &str, folder: &str) {
        let folder = self.path(folder);
        if headers::holds_foreign_library(Path::new(&folder)) {
            // The suite is linked with the host's library, so only what that lacks may come from here.
            self.flags.dropped.push(format!("the standard headers of {folder}"));
            self.flags.for_target.extend(["-isystem".into(), folder.clone()]);
            self.flags.compile.extend(["-idirafter".into(), folder]);
        } else if option == "-I" {
            self.flags.compile.push(format!("-I{folder}"));
        } else {
            self.flags.compile.extend([option.into(), folder]);
        }
    }

    fn add_forced_include(&mut self, option: &str, name: &Path) {
        let here = Some(self.directory.join(name)).filter(|path| path.is_file());
        let precompiled = || self.precompiled.get(name.file_name()?).cloned();
        // Any other is meant to be found on the include path.
        let header = here.or_else(precompiled).unwrap_or(name.into());
        for header in headers::behind_forced_include(header) {
            let pair = [option.to_string(), header.to_string_lossy().into_owned()];
            if !self.flags.compile.windows(2).any(|known| known == pair) {
                self.flags.compile.extend(pair);
            }
        }
    }

    fn add_valued(&mut self, option: &str, value: String) {
        match option {
            "-I" if value == "-" => self.flags.unknown.push("-I-".into()),
            "-I" | "-isystem" | "-iquote" | "-idirafter" => self.add_folder(option, &value),
            "-iprefix" => self.prefix = value,
            "-iwithprefixbefore" => self.add_folder("-I", &format!("{}{value}", self.prefix)),
            "-iwithprefix" => self.add_folder("-idirafter", &format!("{}{value}", self.prefix)),
            "-include" | "-imacros" => self.add_forced_include(option, Path::new(&value)),
            "-include-pch" => self.add_forced_include("-include", &Path::new(&value).with_extension("")),
            // Fortified calls bypass the worker's wrappers, and ASan checks more anyway.
            "-D" | "-U" if value.starts_with("_FORTIFY_SOURCE") => {}
            "-D" | "-U" => self.flags.compile.push(format!("{option}{value}")),
            "-std" => self.flags.set_standard(portable_standard(&value)),
            "-l" => self.flags.link.push(format!("-l{value}")),
            "-L" => self.flags.link.push(format!("-L{}", self.path(&value))),
            "-target" => {
                self.flags.for_target.push(format!("--target={value}"));
                self.triple = Some(value);
            }
            "-isysroot" => {
                self.flags.for_target.push(format!("--sysroot={}", self.path(&value)));
                self.flags.dropped.push(format!("--sysroot={value}"));
            }
            _ if HARMLESS_OPTIONS.contains(&option) => {}
            _ => self.flags.unknown.push(format!("{option} {value}")),
        }
    }

    fn add_flag(&mut self, flag: String) {
        let habits = habits_allowed_by(&flag);
        if !habits.is_empty() {
            for habit in habits {
                self.flags.allow(habit);
            }
            return;
        }
        if flag == "-ffreestanding" {
            self.flags.compile.push("-fno-builtin".into());
        }
        if flag.starts_with("-Wl,-rpath") {
            self.flags.link.push(flag);
            return;
        }
        let meaning = meaning_of(&flag);
        let shapes_code = flag.starts_with("-O") || (meaning == Meaning::Unknown && flag.starts_with("-f"));
        if shapes_code || matches!(meaning, Meaning::HostFeature | Meaning::ForTarget) {
            self.flags.for_target.push(flag.clone());
        }
        match meaning {
            Meaning::Kept => self.flags.compile.push(flag),
            Meaning::HostFeature => self.host_features.push(flag),
            Meaning::Harmless => {}
            Meaning::ForTarget => self.flags.dropped.push(flag),
            Meaning::Unknown => self.flags.unknown.push(flag),
        }
    }

    fn add_file(&mut self, file: String) {
        let is_library = [".a", ".o", ".so"].iter().any(|end| file.ends_with(end)) || file.contains(".so.");
        if self.flags.compiler.is_some() && (is_library || file.ends_with(".c")) {
            // A project's own command names its source, and what the rest of the project makes.
        } else if is_library {
            self.flags.link.push(self.path(&file));
        } else {
            self.flags.unknown.push(file);
        }
    }

    fn finish(mut self) -> Flags {
        let for_processor = [self.flags.dropped.as_slice(), &self.host_features].concat();
        self.flags.target =
            TargetProcessor::of(self.flags.compiler.as_deref(), self.triple.clone(), &for_processor);
        match self.flags.target {
            Some(_) => self.flags.dropped.append(&mut self.host_features),
            None => self.flags.compile.append(&mut self.host_features),
        }
        if !self.sysroot.is_empty() {
            let folders =
                ["usr/include", "include"].map(|name| self.directory.join(&self.sysroot).join(name));
            for folder in folders.iter().filter(|folder| folder.is_dir()) {
                self.flags.compile.extend(["-idirafter".into(), folder.to_string_lossy().into_owned()]);
            }
        }
        self.flags
    }
}
