//! Finding clang and its libraries, and running tools.

use std::ffi::{OsStr, OsString};
use std::io::{Read, Seek};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use casewright_exec::wait_for_group;

use crate::error::{Error, Result};
use crate::syntax::load_libclang;

const OLDEST_CLANG: u32 = 14;
const NEWEST_CLANG_TRIED: u32 = 23;
const INSTALL: &str = "on Debian or Ubuntu: sudo apt-get install";
const TOOL_TIME_LIMIT: Duration = Duration::from_secs(600);
const MAX_OUTPUT_BYTES: u64 = 64 << 20;

#[derive(Debug, Clone)]
pub struct Toolchain {
    pub clang: PathBuf,
    pub clang_version: String,
    pub clang_major: u32,
    pub resource_dir: PathBuf,
    /// The user's compiler, which has to agree with clang on every check.
    pub cc: PathBuf,
    pub cc_version: String,
    /// Holds compiled linked files and the runtime, by the hash of what they were made from.
    pub cache: PathBuf,
}

pub struct Output {
    pub success: bool,
    pub stdout: String,
    pub stderr: String,
}

/// Runs a program to its end or to the limit. In its own process group, Ctrl-C does not cut it short.
pub fn run_for(command: &mut Command, limit: Duration) -> Result<Output> {
    let (mut stdout, mut stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command
        .env("LC_ALL", "C")
        .process_group(0)
        .stdin(Stdio::null())
        .stdout(stdout.try_clone()?)
        .stderr(stderr.try_clone()?);
    let name = command.get_program().to_string_lossy().into_owned();
    let mut child = command.spawn().map_err(|error| Error::Tool(format!("cannot run {name}: {error}")))?;
    let status = wait_for_group(&mut child, limit, &AtomicBool::new(false))?;
    let text = |file: &mut std::fs::File| -> Result<String> {
        let mut bytes = Vec::new();
        file.rewind()?;
        file.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    };
    Ok(Output {
        success: status.is_some_and(|status| status.success()),
        stdout: text(&mut stdout)?,
        stderr: text(&mut stderr)?,
    })
}

pub fn run(command: &mut Command) -> Result<Output> {
    run_for(command, TOOL_TIME_LIMIT)
}

/// Runs a step that can fail only through a fault of the toolchain or of casewright.
pub fn run_or_fail(command: &mut Command, doing: &str) -> Result<String> {
    let output = run(command)?;
    let message: Vec<&str> = output.stderr.lines().take(20).collect();
    if output.success {
        Ok(output.stdout)
    } else {
        Err(Error::Tool(format!("{doing} failed:\n{}", message.join("\n"))))
    }
}

fn ask(program: &OsStr, question: &str) -> Option<String> {
    let output = run(Command::new(program).arg(question)).ok().filter(|output| output.success)?;
    output.stdout.lines().next().map(String::from)
}

fn find_clang() -> std::result::Result<(PathBuf, String, u32), String> {
    let versioned = (OLDEST_CLANG..=NEWEST_CLANG_TRIED).rev().map(|major| format!("clang-{major}").into());
    let chosen = std::env::var_os("CASEWRIGHT_CLANG");
    let names: Vec<OsString> = chosen
        .clone()
        .map_or_else(|| ["clang".into()].into_iter().chain(versioned).collect(), |name| vec![name]);
    let found = names.into_iter().find_map(|name| {
        let version = ask(&name, "--version")?;
        let major = version.split_once("clang version ")?.1.split('.').next()?.parse().ok()?;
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
    let folders =
        [beside.to_path_buf(), beside.with_file_name("lib64"), format!("/usr/lib/llvm-{major}/lib").into()];
    let names = ["libclang.so".to_string(), "libclang.so.1".into(), format!("libclang-{major}.so.1")];
    let installed = folders
        .iter()
        .flat_map(|folder| names.iter().map(|name| folder.join(name)))
        .find(|path| path.exists());
    let path = std::env::var_os("LIBCLANG_PATH").map(PathBuf::from).or(installed);
    let path =
        path.ok_or_else(|| format!("libclang {major} was not found; {INSTALL} libclang-{major}-dev"))?;
    load_libclang(&path).map(|()| path)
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
        let (cc, cc_version) = match ask("cc".as_ref(), "--version") {
            Some(version) => ("cc".into(), version),
            None => (clang.clone(), clang_version.clone()),
        };
        let folder = |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let cache =
            folder("XDG_CACHE_HOME").or(folder("HOME").map(|home| home.join(".cache"))).unwrap_or_default();
        Ok(Self {
            clang,
            clang_version,
            clang_major,
            resource_dir,
            cc,
            cc_version,
            cache: cache.join("casewright"),
        })
    }
}
