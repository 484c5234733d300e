//! Ctrl-C as a request to stop searching and hand over what was found.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use casewright_subject::{Error, Result};

use crate::exit::INTERRUPTED_STATUS;

/// `timeout` and schedulers send one request twice at once: to the process, and to its group.
const ECHO_TIME: Duration = Duration::from_millis(500);

static REQUESTED: AtomicBool = AtomicBool::new(false);

/// Starts to catch Ctrl-C and `SIGTERM`; the flag is raised when one arrives, and a later one ends casewright at
/// once. Call it once.
pub fn watch() -> Result<&'static AtomicBool> {
    let mut first = None;
    let handler = move || {
        REQUESTED.store(true, Ordering::Relaxed);
        if first.get_or_insert_with(Instant::now).elapsed() > ECHO_TIME {
            std::process::exit(INTERRUPTED_STATUS.into());
        }
    };
    ctrlc::set_handler(handler).map_err(|error| Error::Tool(format!("cannot catch Ctrl-C: {error}")))?;
    Ok(&REQUESTED)
}
