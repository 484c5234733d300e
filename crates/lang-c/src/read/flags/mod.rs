//! A project's compiler flags. Each is kept, is known to be harmless, or is named in a warning.

mod headers;
mod known;
mod spelling;
mod target;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub(crate) use headers::is_precompiled;
pub(crate) use known::OLD_HABITS;
use known::{Meaning, habits_allowed_by, meaning_of, portable_standard};
pub(crate) use spelling::{Argument, arguments_of, split};
pub use target::{Target, file_name};

/// In [`Flags::compile`], their path is the next word.
const BEFORE_PATH: [&str; 5] = ["-isystem", "-iquote", "-idirafter", "-include", "-imacros"];
/// They name outputs, or tune the optimiser or the linker.
const HARMLESS_OPTIONS: [&str; 12] =
    ["-o", "-x", "-MF", "-MT", "-MQ", "-MJ", "-T", "-u", "-z", "--param", "-Xassembler", "-mllvm"];
/// gcc has them, and clang passes over them.
const ONLY_IN_GCC: [&str; 2] = ["-funsigned-bitfields", "-fno-signed-bitfields"];

/// By the name of a precompiled header without its `.gch` or `.pch`, the header that it is made from.
pub(crate) type PrecompiledHeaders = BTreeMap<OsString, PathBuf>;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Flags {
    /// For both of the host's compilers.
    pub compile: Vec<String>,
    pub link: Vec<String>,
    /// Those that only mean something to the target's compiler.
    pub dropped: Vec<String>,
    /// Those that are left out although they may change what the code means.
    pub unknown: Vec<String>,
    /// The processor that the code is really for, if it is not the host.
    pub target: Option<Target>,
    /// The program that the flags were meant for.
    pub compiler: Option<PathBuf>,
    /// Why they cannot be used.
    pub problem: Option<String>,
}

/// One word of [`Flags::compile`] or [`Flags::link`].
pub enum Word<'a> {
    Text(&'a str),
    /// A path, after an option such as `-I` or after nothing.
    Path(&'a str, &'a Path),
}

/// Tells the paths among flags from the rest, as written files have to spell those for another folder.
pub fn words_of_flags(flags: &[String]) -> Vec<Word<'_>> {
    let mut words = Vec::new();
    let mut previous = "";
    for flag in flags {
        let joined = ["-I", "-L"].into_iter().find_map(|option| Some((option, flag.strip_prefix(option)?)));
        // A forced include that is no file is found on the include path.
        let is_folder = BEFORE_PATH[..3].contains(&previous);
        words.push(match joined {
            Some((option, path)) => Word::Path(option, Path::new(path)),
            None if is_folder || (!flag.starts_with('-') && Path::new(flag).exists()) => {
                Word::Path("", Path::new(flag))
            }
            None => Word::Text(flag),
        });
        previous = flag;
    }
    words
}

/// Reads one command line.
struct Reader<'a> {
    flags: Flags,
    directory: &'a Path,
    precompiled: &'a PrecompiledHeaders,
    triple: Option<String>,
    host_features: Vec<String>,
    /// That of `-iprefix`.
    prefix: String,
    sysroot: String,
}

impl Reader<'_> {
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
            "-target" => self.triple = Some(value),
            "-isysroot" => self.flags.dropped.push(format!("--sysroot={value}")),
            _ if HARMLESS_OPTIONS.contains(&option) => {}
            _ => self.flags.unknown.push(format!("{option} {value}")),
        }
    }

    fn add_flag(&mut self, flag: String) {
        let habits = habits_allowed_by(&flag);
        if !habits.is_empty() {
            habits.into_iter().for_each(|habit| self.flags.allow(habit));
            return;
        }
        if flag == "-ffreestanding" {
            self.flags.compile.push("-fno-builtin".into());
        }
        match meaning_of(&flag) {
            _ if flag.starts_with("-Wl,-rpath") => self.flags.link.push(flag),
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
        self.flags.target = Target::of(self.flags.compiler.as_deref(), self.triple.clone(), &for_processor);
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

impl Flags {
    /// `compiler` is the program that the flags were meant for. Relative paths are taken from `directory`.
    pub fn for_host(compiler: Option<&str>, words: &[String], directory: &Path) -> Self {
        match arguments_of(words, directory) {
            Ok(arguments) => Self::read(compiler, arguments, directory, &PrecompiledHeaders::new()),
            Err(problem) => Self { problem: Some(problem), ..Self::default() },
        }
    }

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
        let mut reader = Reader {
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

    pub fn append(&mut self, later: Self) {
        self.compile.extend(later.compile);
        self.link.extend(later.link);
        self.dropped.extend(later.dropped);
        self.unknown.extend(later.unknown);
        self.target = later.target.or(self.target.take());
        self.problem = self.problem.take().or(later.problem);
    }

    /// The folders in which headers are looked for.
    pub(crate) fn header_folders(&self) -> Vec<&Path> {
        let folder = |word| if let Word::Path(_, path) = word { Some(path) } else { None };
        words_of_flags(&self.compile).into_iter().filter_map(folder).filter(|path| path.is_dir()).collect()
    }

    pub(crate) fn has(&self, flag: &str) -> bool {
        self.compile.iter().any(|known| known == flag)
    }

    /// The language standard that the flags ask for.
    pub(crate) fn standard(&self) -> Option<&str> {
        let mut flags = self.compile.iter().rev();
        flags.find_map(|flag| if flag == "-ansi" { Some("c89") } else { flag.strip_prefix("-std=") })
    }

    pub(crate) fn set_standard(&mut self, standard: &str) {
        self.compile.retain(|flag| !flag.starts_with("-std=") && flag != "-ansi");
        self.compile.push(format!("-std={standard}"));
    }

    /// Lets one of [`OLD_HABITS`] pass. Unlike `-Wno-error=`, no compiler refuses `-Wno-` with a name that it lacks.
    pub(crate) fn allow(&mut self, habit: &str) {
        let flag = format!("-Wno-{habit}");
        if !self.has(&flag) {
            self.compile.push(flag);
        }
    }

    /// What users are told about the flags that do not reach the tests.
    pub(crate) fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if !self.dropped.is_empty() {
            warnings.push(format!("flags for the target are left out: {}", self.dropped.join(" ")));
        }
        if !self.unknown.is_empty() {
            warnings.push(format!(
                "these flags are left out, although they may change what the code means: {}",
                self.unknown.join(" ")
            ));
        }
        for flag in ONLY_IN_GCC.iter().filter(|flag| self.has(flag)) {
            warnings.push(format!("clang passes over {flag}, so no test checks a value that it changes"));
        }
        warnings
    }

    /// [`Self::compile`] as clang has to be told it.
    pub(crate) fn for_clang(&self) -> Vec<String> {
        let has_twin = |pair: &[String]| pair[0] == "-include" && headers::has_precompiled_twin(&pair[1]);
        let avoids_twins = self.compile.windows(2).any(has_twin);
        let mut flags = Vec::new();
        let mut previous = "";
        for flag in &self.compile {
            // Only the driver looks for a precompiled twin.
            if avoids_twins && (flag == "-include" || previous == "-include") {
                flags.push("-Xclang".into());
            }
            match flag.as_str() {
                "-fsingle-precision-constant" => flags.push("-cl-single-precision-constant".into()),
                flag if ONLY_IN_GCC.contains(&flag) => {}
                flag => flags.push(flag.into()),
            }
            previous = flag;
        }
        flags
    }

    /// Those of clang's that still matter once the text is preprocessed.
    pub(crate) fn after_preprocessing(&self) -> Vec<OsString> {
        let matters = |flag: &&String| {
            flag.starts_with("-std=") || matches!(meaning_of(flag), Meaning::Kept | Meaning::HostFeature)
        };
        let kept =
            Self { compile: self.compile.iter().filter(matters).cloned().collect(), ..Self::default() };
        kept.for_clang().into_iter().map(OsString::from).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(compiler: Option<&str>, line: &str) -> Flags {
        Flags::for_host(compiler, &shlex::split(line).unwrap(), Path::new("/project"))
    }

    #[test]
    fn a_cross_command_keeps_its_meaning_and_loses_its_target() {
        let flags = read(
            Some("/opt/bin/arm-none-eabi-gcc"),
            "-mcpu=cortex-m4 -mthumb -Os -Wall -I inc -DBOARD=2 --specs=nano.specs -MF a.d -std=c99 -c a.c",
        );

        assert_eq!(flags.compile, ["-I/project/inc", "-DBOARD=2", "-std=c99"]);
        assert_eq!(flags.dropped, ["-mcpu=cortex-m4", "-mthumb", "--specs=nano.specs"]);
        assert_eq!(flags.unknown, [""; 0]);
    }

    #[test]
    fn a_wrapper_for_the_host_has_no_target_and_libraries_are_found_from_anywhere() {
        let flags = read(Some("musl-gcc"), "-Llib -lz -march=haswell");
        assert!(flags.target.is_none());
        assert_eq!(flags.link, ["-L/project/lib", "-lz"]);
        assert_eq!(flags.compile, ["-march=haswell"]);
    }

    #[test]
    fn every_spelling_of_a_flag_is_understood() {
        for (line, kept) in [
            ("-Wp,-DLIMIT=77,-UOLD -DFIRST", "-DFIRST -DLIMIT=77 -UOLD"),
            ("-Wp,-MD,a.d -Wp,-D_FORTIFY_SOURCE=2", ""),
            ("-Xpreprocessor -D -Xpreprocessor A", "-DA"),
            ("--imacros=cfg.h --include cfg.h", "-imacros cfg.h -include cfg.h"),
            ("-Xclang -include -Xclang cfg.h", "-include cfg.h"),
            ("-include-pch all.h.pch -include all.h", "-include all.h"),
            (
                "-iprefix inc/ -iwithprefixbefore deep -iwithprefix low",
                "-I/project/inc/deep -idirafter /project/inc/low",
            ),
            ("--define-macro=A=1 --std gnu23", "-DA=1 -std=gnu2x"),
            ("-Wno-error=return-mismatch -Wno-unused", "-Wno-return-mismatch"),
            (
                "-funsigned-bitfields -fsingle-precision-constant",
                "-funsigned-bitfields -fsingle-precision-constant",
            ),
            ("-O2 -g3 -fPIC -fno-omit-frame-pointer -fstack-protector-strong -pipe", ""),
        ] {
            let flags = read(None, line);
            assert_eq!(flags.compile.join(" "), kept, "{line}");
            assert_eq!(flags.unknown, [""; 0], "{line}");
        }
    }

    #[test]
    fn a_flag_that_is_neither_kept_nor_harmless_is_named() {
        let flags =
            "-ffast-math -Ofast -fnew-in-next-release -Wl,--wrap=malloc -fexec-charset=latin1 other.c";
        assert!(read(None, flags).warnings()[0].ends_with(flags));
    }

    #[test]
    fn flags_that_cannot_be_read_say_why() {
        assert!(read(None, "@missing.rsp").problem.unwrap().contains("/project/missing.rsp"));
        assert!(read(None, "-I").problem.unwrap().contains("lacks its value"));
    }
}
