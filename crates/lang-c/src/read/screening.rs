//! Has clang meet a file in a process of its own, within limits, before libclang reads it in casewright's.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use casewright_exec::{Bounds, Captured, TimeLimit};
use casewright_subject::{Error, Result};

use crate::read::limits::{MAX_READING_BYTES, MAX_READING_TIME, MAX_SOURCE_BYTES, too_deep};
use crate::read::toolchain::{Toolchain, run_within};

/// What clang says of a file that it can read to its end: its warnings, or its errors.
pub type Diagnosis = std::result::Result<String, String>;

/// `crash` says what it means if clang crashes.
fn run_clang(toolchain: &Toolchain, file: &Path, arguments: &[OsString], crash: &str) -> Result<Diagnosis> {
    let bounds = Bounds {
        time: TimeLimit::of(MAX_READING_TIME),
        scratch: None,
        file_bytes: Some(MAX_SOURCE_BYTES),
        memory_bytes: Some(MAX_READING_BYTES),
    };
    let mut command = Command::new(&toolchain.clang);
    command.arg("-fno-crash-diagnostics").args(arguments).env("LLVM_DISABLE_SYMBOLIZATION", "1");
    let Captured { status, stderr, .. } = run_within(&mut command, bounds)?;
    let says = |words: &[&str]| words.iter().any(|word| stderr.contains(word));
    let cause = match status.map(|status| status.code()) {
        Some(Some(0)) => return Ok(Ok(stderr)),
        None => format!("clang takes more than {} s over it, which is the limit", MAX_READING_TIME.as_secs()),
        _ if says(&["LLVM ERROR: out of memory", "std::bad_alloc"]) => {
            format!("clang needs more than {} GB for it, which is the limit", MAX_READING_BYTES >> 30)
        }
        _ if says(&["bracket nesting level exceeded"]) => too_deep(),
        Some(Some(1)) if !says(&["PLEASE submit a bug report", "File too large"]) => return Ok(Err(stderr)),
        _ => crash.into(),
    };
    Err(Error::Input(format!("cannot read {}: {cause}", file.display())))
}

pub fn preprocess(toolchain: &Toolchain, file: &Path, flags: &[OsString], to: &Path) -> Result<Diagnosis> {
    let arguments = [flags, &["-E".into(), file.into(), "-o".into(), to.into()]].concat();
    let crash =
        format!("its macros and headers make it larger than the limit of {} MB", MAX_SOURCE_BYTES >> 20);
    run_clang(toolchain, file, &arguments, &crash)
}

/// A parser's stack can overflow, which in libclang would end casewright.
pub fn try_parser(
    toolchain: &Toolchain,
    file: &Path,
    flags: &[OsString],
    preprocessed: &Path,
) -> Result<Diagnosis> {
    let arguments = [flags, &["-fsyntax-only".into(), preprocessed.into()]].concat();
    run_clang(
        toolchain,
        file,
        &arguments,
        &format!("clang's parser crashes on it, as it does when {}", too_deep()),
    )
}
