//! Ctrl-C as a request to stop searching and hand over what was found.

use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};

static REQUESTED: AtomicBool = AtomicBool::new(false);

/// Starts to catch Ctrl-C and `SIGTERM`; the flag is raised when one arrives. Call it once.
pub fn watch() -> Result<&'static AtomicBool> {
    ctrlc::set_handler(|| REQUESTED.store(true, Ordering::Relaxed)).context("cannot catch Ctrl-C")?;
    Ok(&REQUESTED)
}
