//! Waits for the work on a thread of its own, so that Ctrl-C is answered at once wherever that work is.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, anyhow};

use crate::exit::Failure;

const POLL_INTERVAL: Duration = Duration::from_millis(20);
/// The stack of the working thread, which is as large as that of a main thread.
const STACK_BYTES: usize = 8 << 20;

/// The result of `work`, or None if Ctrl-C kept it from having one.
///
/// `work` raises the flag that it is given once it has a table to hand over, and is then waited
/// for. Before that it is abandoned to the end of the process, so it must write no file.
pub fn for_answer<T: Send + 'static>(
    interrupted: &AtomicBool,
    work: impl FnOnce(&AtomicBool) -> Result<T, Failure> + Send + 'static,
) -> Result<Option<T>, Failure> {
    let has_table = Arc::new(AtomicBool::new(false));
    let flag = Arc::clone(&has_table);
    let (sender, receiver) = mpsc::channel();
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
    thread.spawn(move || sender.send(work(&flag)).is_ok()).context("cannot start a thread")?;
    loop {
        let received = receiver.recv_timeout(POLL_INTERVAL);
        let is_interrupted = interrupted.load(Ordering::Relaxed);
        if is_interrupted && !has_table.load(Ordering::Relaxed) {
            return Ok(None);
        }
        match received {
            // The solver gave up on a question that finishing the table needed.
            Ok(Err(Failure::Tool(_))) if is_interrupted => return Ok(None),
            Ok(result) => return result.map(Some),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                return Err(anyhow!("the work ended without an answer; please report this as a bug").into());
            }
        }
    }
}
