//! Runs a program to its end or to a limit, and keeps what it printed.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use rustix::fs::{MemfdFlags, memfd_create};
use rustix::process::{Pid, Resource, Rlimit, getrlimit, prlimit, setrlimit};

use crate::group::{Finished, Group, TimeLimit};
use crate::sandbox::spawn_confined;

/// The most that is kept of a program's standard output, and of its standard error.
pub const MAX_OUTPUT_BYTES: u64 = 64 << 20;

/// The limits within which a program runs.
#[derive(Debug, Clone, Copy)]
pub struct Bounds<'a> {
    pub time: TimeLimit,
    /// The only folder that it may write to. It also works there.
    pub scratch: Option<&'a Path>,
    /// The greatest size of each file that it writes, and of each of its two streams.
    pub file_bytes: Option<u64>,
    pub memory_bytes: Option<u64>,
}

impl Bounds<'_> {
    pub fn only_time(time: Duration) -> Self {
        Self { time: TimeLimit::of(time), scratch: None, file_bytes: None, memory_bytes: None }
    }
}

/// How a program ended, and what it printed.
pub struct Captured {
    /// Its exit status, or none if its time ran out.
    pub status: Option<ExitStatus>,
    pub own_time: Duration,
    pub stdout: String,
    pub stderr: String,
}

impl Captured {
    pub fn success(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }
}

/// A file in memory, so that a full disk loses nothing of what a program says.
pub(crate) fn log_file() -> io::Result<File> {
    Ok(memfd_create("casewright-log", MemfdFlags::CLOEXEC)?.into())
}

/// The start of a log, as text.
pub(crate) fn text_of(mut log: &File, max_bytes: u64) -> io::Result<String> {
    let mut bytes = Vec::new();
    log.rewind()?;
    log.take(max_bytes).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Runs a program until it ends or its time runs out.
pub fn capture(command: &mut Command, bounds: Bounds) -> io::Result<Captured> {
    let group = Group::new()?;
    let stdout = log_file()?;
    let stderr = log_file()?;
    // The program inherits this. A sanitizer reads and sets the same limit as it starts, and would end the program
    // if the limit were lowered from outside in between.
    setrlimit(Resource::Core, Rlimit { current: Some(0), ..getrlimit(Resource::Core) })?;
    command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let child = match bounds.scratch {
        Some(scratch) => spawn_confined(&group, command, scratch)?.0,
        None => group.spawn(command)?,
    };
    let limits = [(Resource::Fsize, bounds.file_bytes), (Resource::As, bounds.memory_bytes)];
    for (resource, most) in limits.into_iter().filter(|(_, most)| most.is_some()) {
        // This fails if the user's own limit is lower, which serves as well.
        let _ = prlimit(Some(Pid::from_child(&child)), resource, Rlimit { current: most, maximum: most });
    }
    let Finished { status, own_time } = group.finish(child, bounds.time, &AtomicBool::new(false))?;
    Ok(Captured {
        status,
        own_time,
        stdout: text_of(&stdout, MAX_OUTPUT_BYTES)?,
        stderr: text_of(&stderr, MAX_OUTPUT_BYTES)?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_dumps_no_core_and_its_hard_limit_never_changes_under_it() {
        let mut command = Command::new("sh");
        command.args(["-c", "ulimit -Sc; sleep 0.1; ulimit -Hc"]);
        let own = Command::new("sh").args(["-c", "ulimit -Hc"]).output().unwrap().stdout;

        let output = capture(&mut command, Bounds::only_time(Duration::from_secs(60))).unwrap();

        assert_eq!(output.stdout, format!("0\n{}", String::from_utf8_lossy(&own)));
    }
}
