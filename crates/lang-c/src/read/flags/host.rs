//! A file's flags as the host's compilers take them.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::headers;
use super::known::{Meaning, meaning_of};
use super::target::TargetProcessor;

/// The options in [`Flags::compile`] whose next word is a folder.
const BEFORE_FOLDER: [&str; 3] = ["-isystem", "-iquote", "-idirafter"];
/// The flags that gcc obeys and clang passes over.
const ONLY_IN_GCC: [&str; 2] = ["-funsigned-bitfields", "-fno-signed-bitfields"];

/// The flags of one source file, sorted by what becomes of them on the host.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Flags {
    /// The flags for compiling, which both gcc and clang take.
    pub compile: Vec<String>,
    pub link: Vec<String>,
    /// The flags that are left out because they only mean something to the target's compiler.
    pub dropped: Vec<String>,
    /// The flags that are left out although they may change what the code means.
    pub unknown: Vec<String>,
    /// What the project's own compiler needs besides `compile` to make the same code as it does for the project.
    pub for_target: Vec<String>,
    /// How suites are built for the target, if they are verified there.
    pub cross_build: Option<CrossBuild>,
    /// The processor that the code is really for, if it is not the host.
    pub target: Option<TargetProcessor>,
    /// The program that the flags were meant for.
    pub compiler: Option<PathBuf>,
    /// The reason why the flags cannot be used, if there is one.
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
        // A folder is a path even if it is missing. A forced include that is no file is found on the include path.
        let is_folder = BEFORE_FOLDER.contains(&previous);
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

/// What the user says about building for the target, beyond what a compilation database tells.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct CrossBuild {
    /// The flags that the user named with the compiler.
    pub compile: Vec<String>,
    /// The flags and files for linking, such as specs, a linker script and start-up code.
    pub link: Vec<String>,
}

impl Flags {
    /// Adds flags that come later on the command line, and so win.
    pub fn append(&mut self, later: Self) {
        self.compile.extend(later.compile);
        self.link.extend(later.link);
        self.dropped.extend(later.dropped);
        self.unknown.extend(later.unknown);
        self.for_target.extend(later.for_target);
        self.cross_build = later.cross_build.or(self.cross_build.take());
        self.compiler = later.compiler.or(self.compiler.take());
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
        if !self.dropped.is_empty() && self.cross_build.is_none() {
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

    /// The flags for compiling, in clang's spelling.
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

    /// The flags for clang that still matter once the text is preprocessed.
    pub(crate) fn after_preprocessing(&self) -> Vec<OsString> {
        let matters = |flag: &&String| {
            flag.starts_with("-std=") || matches!(meaning_of(flag), Meaning::Kept | Meaning::HostFeature)
        };
        let kept =
            Self { compile: self.compile.iter().filter(matters).cloned().collect(), ..Self::default() };
        kept.for_clang().into_iter().map(OsString::from).collect()
    }
}
