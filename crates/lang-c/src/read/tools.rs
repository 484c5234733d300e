//! Running compilers, linkers and the programs that they build, each within its limits.

use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use casewright_exec::{Bounds, Captured, MAX_OUTPUT_BYTES, TimeLimit, capture};
use casewright_subject::{Error, Result};

const TOOL_TIME_LIMIT: Duration = Duration::from_secs(600);
const EXCERPT_LINES: usize = 20;
/// In the C locale, in which all tools run.
const FULL_DISK_MESSAGES: [&str; 2] = ["No space left on device", "Disk quota exceeded"];
pub(crate) const SIGKILL: i32 = 9;
/// No test that a worker has run ever sleeps.
const MAX_TIME_ASLEEP: Duration = Duration::from_secs(3);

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
