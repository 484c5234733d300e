//! Runs a user's shell command so that nothing it starts outlives it, or casewright.

use std::ffi::OsStr;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::retry_on_intr;
use rustix::process::{Pid, PidfdFlags, Signal, kill_process_group, pidfd_open};

/// The watcher ends the group when casewright's end of the pipe closes, as it does even after `kill -9`.
const WATCHED: &str = r#"exec 3<&0 </dev/null; ( (read -r _ <&3; kill -KILL 0) & ); exec sh -c "$1" 3<&-"#;
const STOP_CHECK_INTERVAL: Duration = Duration::from_millis(100);
const TAIL_BYTES: u64 = 2000;
/// A shell reports a command that a signal ended as this plus the signal's number.
const SIGNAL_STATUS: i32 = 128;
const LAST_SIGNAL: i32 = 31;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Passed,
    Failed,
    Crashed,
    /// It reached its limit, or was told to stop.
    Stopped,
}

pub struct Shell<'a> {
    pub command: &'a OsStr,
    pub folder: &'a Path,
    pub environment: &'a [(&'a str, &'a Path)],
    pub limit: Duration,
    pub stop: &'a AtomicBool,
}

/// Waits for a child that leads its own process group, and then ends the group. Gives none if it had to be stopped.
pub fn wait_for_group(
    child: &mut Child,
    limit: Duration,
    stop: &AtomicBool,
) -> io::Result<Option<ExitStatus>> {
    let (id, started) = (Pid::from_child(child), Instant::now());
    let (handle, mut has_ended) = (pidfd_open(id, PidfdFlags::empty())?, false);
    while !has_ended
        && !stop.load(Ordering::Relaxed)
        && let Some(left) = limit.checked_sub(started.elapsed())
    {
        let slice = Timespec::try_from(left.min(STOP_CHECK_INTERVAL)).unwrap_or_default();
        has_ended = retry_on_intr(|| poll(&mut [PollFd::new(&handle, PollFlags::IN)], Some(&slice)))? > 0;
    }
    // Until the child is waited for, its id is still its own. This fails if the whole group has ended already.
    let _ = kill_process_group(id, Signal::KILL);
    Ok(Some(child.wait()?).filter(|_| has_ended))
}

impl Shell<'_> {
    fn run_into(&self, stdout: Stdio, stderr: Stdio) -> io::Result<Exit> {
        let mut command = Command::new("sh");
        command
            .args(["-c", WATCHED, "sh"])
            .arg(self.command)
            .current_dir(self.folder)
            .env("PWD", self.folder);
        command.envs(self.environment.iter().copied()).process_group(0);
        let mut child = command.stdin(Stdio::piped()).stdout(stdout).stderr(stderr).spawn()?;
        let status = wait_for_group(&mut child, self.limit, self.stop)?;
        Ok(
            match status
                .map(|status| status.signal().map_or(status.code(), |signal| Some(SIGNAL_STATUS + signal)))
            {
                None => Exit::Stopped,
                Some(Some(0)) => Exit::Passed,
                Some(Some(code)) if (1..=LAST_SIGNAL).contains(&(code - SIGNAL_STATUS)) => Exit::Crashed,
                Some(_) => Exit::Failed,
            },
        )
    }

    pub fn run_silently(&self) -> io::Result<Exit> {
        self.run_into(Stdio::null(), Stdio::null())
    }

    /// Also gives the end of what it printed.
    pub fn run(&self) -> io::Result<(Exit, String)> {
        let (mut log, mut tail) = (tempfile::tempfile()?, Vec::new());
        let exit = self.run_into(log.try_clone()?.into(), log.try_clone()?.into())?;
        log.seek(SeekFrom::Start(log.metadata()?.len().saturating_sub(TAIL_BYTES)))?;
        log.read_to_end(&mut tail)?;
        Ok((exit, String::from_utf8_lossy(&tail).trim_end().to_string()))
    }
}
