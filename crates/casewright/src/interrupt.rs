//! Ctrl-C as a request to stop searching and hand over what was found.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

/// `timeout` and schedulers send one request twice at once: to the process, and to its group.
const ECHO_TIME: Duration = Duration::from_millis(500);
/// What a shell reports for a program that Ctrl-C ended.
const ABORTED_STATUS: i32 = 130;

static REQUESTED: AtomicBool = AtomicBool::new(false);

/// Starts to catch Ctrl-C and `SIGTERM`; the flag is raised when one arrives, and a later one ends casewright at
/// once. Call it once.
pub fn watch() -> Result<&'static AtomicBool> {
    let mut first = None;
    let handler = move || {
        REQUESTED.store(true, Ordering::Relaxed);
        if first.get_or_insert_with(Instant::now).elapsed() > ECHO_TIME {
            std::process::exit(ABORTED_STATUS);
        }
    };
    ctrlc::set_handler(handler).context("cannot catch Ctrl-C")?;
    Ok(&REQUESTED)
}
