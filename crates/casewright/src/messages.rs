//! Lines on stderr, and results on stdout. Unlike `eprintln!`, these respect `--quiet` and outlive a reader that has left.

use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use casewright_subject::{Error, Result};

static IS_QUIET: AtomicBool = AtomicBool::new(false);

pub fn set_quiet(is_quiet: bool) {
    IS_QUIET.store(is_quiet, Ordering::Relaxed);
}

pub fn is_quiet() -> bool {
    IS_QUIET.load(Ordering::Relaxed)
}

/// A line that even `--quiet` keeps.
pub fn insist(line: impl Display) {
    // There is nowhere left to say that stderr has failed.
    let _ = std::io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// Progress and remarks, which `--quiet` leaves out.
pub fn note(line: impl Display) {
    if !is_quiet() {
        insist(line);
    }
}

pub fn warning(message: impl Display) {
    insist(format_args!("warning: {message}"));
}

pub fn error(message: impl Display) {
    insist(format_args!("error: {message}"));
}

/// Writes a result to stdout. A reader that has left, as `head` does, is no failure.
pub fn print(contents: &[u8]) -> Result<()> {
    let mut stdout = std::io::stdout().lock();
    match stdout.write_all(contents).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::Tool(format!("cannot write to stdout: {error}")))
        }
        _ => Ok(()),
    }
}
