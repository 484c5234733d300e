//! Finding clang and its libraries, and running tools.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use casewright_exec::{Bounds, Captured, MAX_OUTPUT_BYTES, TimeLimit, capture};
use casewright_subject::{Error, Result};

use crate::read::flags::Flags;
use crate::read::macros::{Macros, read_macros};
use crate::read::syntax::load_libclang;

/// clang's own limit is 256.
pub const DEEP_BRACKETS: &str = "-fbracket-depth=4096";
const OLDEST_CLANG: u32 = 14;
const NEWEST_CLANG_TRIED: u32 = 23;
const INSTALL: &str = "on Debian or Ubuntu: sudo apt-get install";
const TOOL_TIME_LIMIT: Duration = Duration::from_secs(600);
const EXCERPT_LINES: usize = 20;
/// In the C locale, in which all tools run.
const FULL_DISK_MESSAGES: [&str; 2] = ["No space left on device", "Disk quota exceeded"];
pub(crate) const SIGKILL: i32 = 9;
/// No test that a worker has run ever sleeps.
const MAX_TIME_ASLEEP: Duration = Duration::from_secs(3);
/// A worker's linker script, and the messages that name missing functions, are those of GNU ld.
pub(crate) const GNU_LINKER: &str = "-fuse-ld=bfd";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Compiler {
    pub path: PathBuf,
    /// The first line of its `--version`.
    pub version: String,
}

impl Compiler {
    pub(crate) fn is_clang(&self) -> bool {
        self.version.contains("clang version")
    }

    /// What a user types to run it.
    pub(crate) fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// A file's flags as this compiler has to be told them.
    pub(crate) fn spelling_of(&self, flags: &Flags) -> Vec<String> {
        if self.is_clang() { flags.for_clang() } else { flags.compile.clone() }
    }

    pub(crate) fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        command.args(self.is_clang().then_some(DEEP_BRACKETS));
        command
    }
}

/// A compiler and its flags.
type Invocation = (PathBuf, Vec<String>);

#[derive(Debug, Clone)]
pub struct Toolchain {
    pub clang: PathBuf,
    pub clang_version: String,
    pub resource_dir: PathBuf,
    /// Where clang finds headers without being told.
    pub(crate) own_folders: Vec<PathBuf>,
    /// The user's compiler, which has to agree with clang on every check.
    pub cc: Compiler,
    predefined: Arc<Mutex<BTreeMap<Invocation, Option<Macros>>>>,
    /// Holds compiled linked files and the runtime, by the hash of what they were made from.
    pub cache: Option<PathBuf>,
}

pub(crate) fn run_within(command: &mut Command, bounds: Bounds) -> Result<Captured> {
    // A compiler's temporary files go beside its output, where they are removed even if it is killed.
    let output = command.get_args().skip_while(|argument| *argument != "-o").nth(1).map(PathBuf::from);
    let folder = output.as_deref().filter(|path| path.is_absolute()).and_then(Path::parent);
    command.env("LC_ALL", "C").envs(folder.map(|folder| ("TMPDIR", folder)));
    let name = command.get_program().display().to_string();
    let captured =
        capture(command, bounds).map_err(|error| Error::Tool(format!("cannot run {name}: {error}")))?;
    // Callers take a tool's failure for a verdict on its input, which this is not.
    let has_failed = bounds.scratch.is_none() && !captured.success();
    match FULL_DISK_MESSAGES.iter().find(|message| has_failed && captured.stderr.contains(*message)) {
        Some(message) => Err(Error::full_disk(message)),
        None => Ok(captured),
    }
}

/// Runs a program that holds code under test. It can write only to its working folder.
pub fn run_for(command: &mut Command, time: Duration) -> Result<Captured> {
    let scratch = command.get_current_dir().map(PathBuf::from);
    let scratch = scratch.ok_or_else(|| Error::Tool("code under test needs a folder to run in".into()))?;
    let time = TimeLimit { total: time, asleep: MAX_TIME_ASLEEP };
    let bounds =
        Bounds { time, scratch: Some(&scratch), file_bytes: Some(MAX_OUTPUT_BYTES), memory_bytes: None };
    run_within(command, bounds)
}

/// Runs a tool. It is an error if the tool does not come to a verdict of its own.
pub fn run(command: &mut Command) -> Result<Captured> {
    let captured = run_within(command, Bounds::only_time(TOOL_TIME_LIMIT))?;
    let name = command.get_program().display();
    match captured.status {
        None => Err(Error::Tool(format!("{name} did not end within {} s", TOOL_TIME_LIMIT.as_secs()))),
        Some(status) if status.signal() == Some(SIGKILL) => {
            Err(Error::Tool(format!("{name} was killed; is memory short?")))
        }
        Some(_) => Ok(captured),
    }
}

/// The start of a compiler's messages, where the cause is.
pub fn excerpt(messages: &str) -> String {
    messages.lines().take(EXCERPT_LINES).collect::<Vec<_>>().join("\n")
}

/// Runs a step that can fail only through a fault of the toolchain or of casewright.
pub fn run_or_fail(command: &mut Command, doing: &str) -> Result<String> {
    match run(command)? {
        output if output.success() => Ok(output.stdout),
        output => Err(Error::Tool(format!("{doing} failed:\n{}", excerpt(&output.stderr)))),
    }
}

fn ask(program: &OsStr, question: &str) -> Option<String> {
    let output = run(Command::new(program).arg(question)).ok().filter(|output| output.success())?;
    output.stdout.lines().next().map(String::from)
}

fn major_of(version: &str) -> Option<u32> {
    version.split_once("clang version ")?.1.split('.').next()?.parse().ok()
}

fn find_clang() -> std::result::Result<(PathBuf, String, u32), String> {
    let versioned = (OLDEST_CLANG..=NEWEST_CLANG_TRIED).rev().map(|major| format!("clang-{major}").into());
    let chosen = std::env::var_os("CASEWRIGHT_CLANG");
    let names: Vec<OsString> = chosen
        .clone()
        .map_or_else(|| ["clang".into()].into_iter().chain(versioned).collect(), |name| vec![name]);
    let found = names.into_iter().find_map(|name| {
        let version = ask(&name, "--version")?;
        let major = major_of(&version)?;
        (major >= OLDEST_CLANG).then(|| (name.into(), version, major))
    });
    found.ok_or_else(|| match chosen {
        Some(name) => {
            format!("CASEWRIGHT_CLANG names {}, which is not clang {OLDEST_CLANG} or later", name.display())
        }
        None => format!(
            "no clang {OLDEST_CLANG} or later was found; {INSTALL} clang libclang-dev libclang-rt-dev"
        ),
    })
}

/// Loads the libclang that belongs to this clang, so that both see the same built-in headers.
fn find_libclang(resource_dir: &Path, major: u32) -> std::result::Result<PathBuf, String> {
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

fn find_linker(clang: &Path) -> std::result::Result<String, String> {
    let output = run(Command::new(clang).args([GNU_LINKER, "-Wl,--version"])).ok();
    let version = output.and_then(|output| output.stdout.lines().next().map(String::from));
    let version = version.filter(|version| version.starts_with("GNU ld"));
    version.ok_or_else(|| format!("clang does not find GNU ld as ld.bfd; {INSTALL} binutils"))
}

/// The folders that `clang -v` lists as its search path for headers.
fn header_folders(clang: &Path) -> Result<Vec<PathBuf>> {
    let mut command = Command::new(clang);
    // Those that the user's environment adds may well be the project's.
    command.env_remove("CPATH").env_remove("C_INCLUDE_PATH");
    let listing = run(command.args(["-E", "-v", "-x", "c", "/dev/null"]))?.stderr;
    let lines = listing.lines().skip_while(|line| !line.starts_with("#include <"));
    let folders = lines.skip(1).map_while(|line| line.strip_prefix(' '));
    Ok(folders.filter_map(|folder| Path::new(folder).canonicalize().ok()).collect())
}

fn find_sanitizers(resource_dir: &Path, major: u32) -> std::result::Result<PathBuf, String> {
    let header = resource_dir.join("include/sanitizer/asan_interface.h");
    let folders = std::fs::read_dir(resource_dir.join("lib")).into_iter().flatten().flatten();
    let mut files =
        folders.flat_map(|folder| std::fs::read_dir(folder.path()).into_iter().flatten().flatten());
    let library = files.find(|file| {
        ["libclang_rt.asan-x86_64.a", "libclang_rt.asan.a"].iter().any(|name| file.file_name() == *name)
    });
    let found = library.map(|file| file.path()).filter(|_| header.exists());
    found.ok_or_else(|| {
        format!("the sanitizer runtimes of clang {major} were not found; {INSTALL} libclang-rt-{major}-dev")
    })
}

fn find_addr2line() -> std::result::Result<String, String> {
    ask("addr2line".as_ref(), "--version")
        .ok_or_else(|| format!("addr2line was not found; {INSTALL} binutils"))
}

/// Each part of the toolchain, with what was found or how to get it. Call it before starting threads.
pub fn diagnose() -> Vec<(&'static str, std::result::Result<String, String>)> {
    let clang = find_clang();
    let mut parts = vec![("clang", clang.clone().map(|(_, version, _)| version))];
    if let Ok((clang, _, major)) = clang {
        let resource_dir = PathBuf::from(ask(clang.as_os_str(), "-print-resource-dir").unwrap_or_default());
        let shown = |path: PathBuf| path.display().to_string();
        parts.push(("libclang", find_libclang(&resource_dir, major).map(shown)));
        parts.push(("sanitizers", find_sanitizers(&resource_dir, major).map(shown)));
        parts.push(("linker", find_linker(&clang)));
    }
    parts.push(("addr2line", find_addr2line()));
    parts
}

impl Toolchain {
    /// Call it before starting threads.
    pub fn find() -> Result<Self> {
        let (clang, clang_version, clang_major) = find_clang().map_err(Error::Tool)?;
        let resource_dir = PathBuf::from(ask(clang.as_os_str(), "-print-resource-dir").unwrap_or_default());
        find_libclang(&resource_dir, clang_major).map_err(Error::Tool)?;
        find_sanitizers(&resource_dir, clang_major).map_err(Error::Tool)?;
        find_addr2line().map_err(Error::Tool)?;
        find_linker(&clang).map_err(Error::Tool)?;
        let cc = match ask("cc".as_ref(), "--version") {
            Some(version) => Compiler { path: "cc".into(), version },
            None => Compiler { path: clang.clone(), version: clang_version.clone() },
        };
        let folder = |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let cache = folder("XDG_CACHE_HOME").or(folder("HOME").map(|home| home.join(".cache")));
        Ok(Self {
            own_folders: header_folders(&clang)?,
            clang,
            clang_version,
            resource_dir,
            cc,
            predefined: Arc::default(),
            cache: cache.map(|folder| folder.join("casewright")),
        })
    }

    pub(crate) fn clang_compiler(&self) -> Compiler {
        Compiler { path: self.clang.clone(), version: self.clang_version.clone() }
    }

    /// The macros that a compiler defines by itself. Gives none if it is not installed, or refuses the flags.
    pub(crate) fn predefined(&self, compiler: &Path, flags: &[String]) -> Option<Macros> {
        let list = || {
            let output =
                run(Command::new(compiler).args(flags).args(["-E", "-dM", "-x", "c", "/dev/null"])).ok()?;
            Some(read_macros(&output.stdout)).filter(|macros| output.success() && !macros.is_empty())
        };
        let mut known = self.predefined.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry((compiler.into(), flags.to_vec())).or_insert_with(list).clone()
    }
}
