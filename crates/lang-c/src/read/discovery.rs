//! Finding clang and what belongs to it, and saying how to install what is missing.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use casewright_subject::Error;

use super::cache::Cache;
use super::linker::{INPUTS, Linker};
use super::syntax::load_libclang;
use super::toolchain::{Compiler, GNU_LINKER, Toolchain};
use super::tools::run;

const OLDEST_CLANG: u32 = 14;
const NEWEST_CLANG_TRIED: u32 = 23;
const INSTALL: &str = "on Debian or Ubuntu: sudo apt-get install";

/// A part of the toolchain, or a sentence on how to get it.
type Found<T> = Result<T, String>;

fn ask(program: &OsStr, question: &str) -> Option<String> {
    let output = run(Command::new(program).arg(question)).ok().filter(|output| output.success())?;
    output.stdout.lines().next().map(String::from)
}

fn major_of(version: &str) -> Option<u32> {
    version.split_once("clang version ")?.1.split('.').next()?.parse().ok()
}

impl Toolchain {
    /// The flags with which clang starts every local variable at zero. Before version 16 it has to be asked twice.
    pub(crate) fn zeroed_locals(&self) -> Vec<String> {
        let mut flags = vec!["-ftrivial-auto-var-init=zero".into()];
        if major_of(&self.clang_version).is_some_and(|major| major < 16) {
            flags.push("-enable-trivial-auto-var-init-zero-knowing-it-will-be-removed-from-clang".into());
        }
        flags
    }
}

/// What clang says that it would run to build a program with sanitizers. Starting clang takes long, and this one
/// answer holds all that has to be known of it.
struct Clang {
    path: PathBuf,
    version: String,
    major: u32,
    compiling: Vec<String>,
    linking: Vec<String>,
}

impl Clang {
    fn ask(name: OsString) -> Option<Self> {
        let mut command = Command::new(&name);
        command
            .args(["-###", GNU_LINKER, "-no-pie", "-fsanitize=address,undefined"])
            .arg(format!("-Wl,{INPUTS}"));
        // For a header, clang needs no temporary file.
        let answer = run(command.args(["-x", "c-header", "/dev/null"])).ok()?.stderr;
        let version = answer.lines().find(|line| major_of(line).is_some())?;
        let command_with = |word: &str| {
            let mut commands = answer.lines().filter(|line| line.starts_with(" \"")).filter_map(shlex::split);
            commands.find(|words| words.iter().any(|own| own == word)).unwrap_or_default()
        };
        Some(Self {
            path: name.into(),
            version: version.into(),
            major: major_of(version)?,
            compiling: command_with("-cc1"),
            linking: command_with(INPUTS),
        })
    }

    fn find() -> Found<Self> {
        let usable = |name: OsString| Self::ask(name).filter(|clang| clang.major >= OLDEST_CLANG);
        if let Some(name) = std::env::var_os("CASEWRIGHT_CLANG") {
            return usable(name.clone()).ok_or_else(|| {
                format!(
                    "CASEWRIGHT_CLANG names {}, which is not clang {OLDEST_CLANG} or later",
                    name.display()
                )
            });
        }
        let versioned =
            (OLDEST_CLANG..=NEWEST_CLANG_TRIED).rev().map(|major| format!("clang-{major}").into());
        ["clang".into()].into_iter().chain(versioned).find_map(usable).ok_or_else(|| {
            format!(
                "no clang {OLDEST_CLANG} or later was found; {INSTALL} clang libclang-dev libclang-rt-dev"
            )
        })
    }

    /// The paths that follow any of these options in the command that compiles.
    fn paths_after(&self, options: &[&str]) -> Vec<PathBuf> {
        let pairs = self.compiling.windows(2).filter(|pair| options.contains(&pair[0].as_str()));
        pairs.map(|pair| PathBuf::from(&pair[1])).collect()
    }

    fn resource_dir(&self) -> PathBuf {
        self.paths_after(&["-resource-dir"]).pop().unwrap_or_default()
    }

    /// The folders that the user's environment adds come after other options, and may well be the project's.
    fn header_folders(&self) -> Vec<PathBuf> {
        let folders = self.paths_after(&["-internal-isystem", "-internal-externc-isystem", "-isystem"]);
        folders.iter().flat_map(|folder| folder.canonicalize()).collect()
    }

    fn linker(&self) -> Found<Linker> {
        let version = self.linking.first().and_then(|program| ask(program.as_ref(), "--version"));
        let version = version.filter(|version| version.starts_with("GNU ld"));
        let linker = version.and_then(|version| Linker::new(&self.linking, version));
        linker.ok_or_else(|| format!("clang does not find GNU ld as ld.bfd; {INSTALL} binutils"))
    }

    /// The archive of ASan's runtime.
    fn sanitizers(&self) -> Found<PathBuf> {
        let header = self.resource_dir().join("include/sanitizer/asan_interface.h");
        let is_archive = |word: &&String| word.contains("libclang_rt.asan") && word.ends_with(".a");
        let archive = self.linking.iter().rfind(is_archive).map(PathBuf::from);
        archive.filter(|archive| archive.exists() && header.exists()).ok_or_else(|| {
            let major = self.major;
            format!(
                "the sanitizer runtimes of clang {major} were not found; {INSTALL} libclang-rt-{major}-dev"
            )
        })
    }
}

/// Loads the libclang that belongs to this clang, so that both see the same built-in headers.
fn find_libclang(resource_dir: &Path, major: u32) -> Found<PathBuf> {
    let beside = resource_dir.ancestors().nth(2).unwrap_or(resource_dir);
    let folders = [
        beside.to_path_buf(),
        beside.with_file_name("lib64"),
        format!("/usr/lib/llvm-{major}/lib").into(),
        "/usr/lib/x86_64-linux-gnu".into(),
    ];
    // From version 13 on, the number after `.so` stays 13 or is the version, as the packager likes.
    let is_library = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        ["libclang.so", &format!("libclang-{major}.so")].iter().any(|start| name.starts_with(start))
    };
    let first_in = |folder: &PathBuf| {
        let files = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|file| file.path());
        files.filter(|path| is_library(path) && path.exists()).min()
    };
    let path = match std::env::var_os("LIBCLANG_PATH").map(PathBuf::from) {
        Some(given) if given.is_dir() => first_in(&given).ok_or_else(|| {
            format!("LIBCLANG_PATH names {}, which holds no libclang {major}", given.display())
        })?,
        Some(given) => given,
        None => (folders.iter().find_map(first_in))
            .ok_or_else(|| format!("libclang {major} was not found; {INSTALL} libclang-{major}-dev"))?,
    };
    let version = load_libclang(&path)?;
    if major_of(&version) != Some(major) {
        return Err(format!(
            "{} is of {version}, and clang is of version {major}; set LIBCLANG_PATH to its own, or {INSTALL} libclang-{major}-dev",
            path.display()
        ));
    }
    Ok(path)
}

fn find_addr2line() -> Found<String> {
    ask("addr2line".as_ref(), "--version")
        .ok_or_else(|| format!("addr2line was not found; {INSTALL} binutils"))
}

/// Each part of the toolchain, with what was found or how to get it. Call it before starting threads.
pub fn diagnose() -> Vec<(&'static str, Result<String, String>)> {
    let shown = |path: PathBuf| path.display().to_string();
    let mut parts = match Clang::find() {
        Ok(clang) => vec![
            ("clang", Ok(clang.version.clone())),
            ("libclang", find_libclang(&clang.resource_dir(), clang.major).map(shown)),
            ("sanitizers", clang.sanitizers().map(shown)),
            ("linker", clang.linker().map(|linker| linker.version)),
        ],
        Err(advice) => vec![("clang", Err(advice))],
    };
    parts.push(("addr2line", find_addr2line()));
    parts
}

impl Toolchain {
    /// Call it before starting threads.
    pub fn find() -> casewright_subject::Result<Self> {
        let clang = Clang::find().map_err(Error::Tool)?;
        find_libclang(&clang.resource_dir(), clang.major).map_err(Error::Tool)?;
        let linker = clang.linker().map_err(Error::Tool)?;
        clang.sanitizers().map_err(Error::Tool)?;
        find_addr2line().map_err(Error::Tool)?;
        let cc = match ask("cc".as_ref(), "--version") {
            Some(version) => Compiler { path: "cc".into(), version },
            None => Compiler { path: clang.path.clone(), version: clang.version.clone() },
        };
        Ok(Self {
            resource_dir: clang.resource_dir(),
            own_folders: clang.header_folders(),
            clang: clang.path,
            clang_version: clang.version,
            cc,
            linker,
            predefined: Arc::default(),
            cache: Cache::of_user(),
        })
    }
}
