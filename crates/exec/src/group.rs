//! Process groups that cannot outlive casewright.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::retry_on_intr;
use rustix::process::{Pid, PidfdFlags, Signal, kill_process_group, pidfd_open};

/// The watcher ends the group when casewright's end of its pipe closes, as it does even after `kill -9`.
/// It sits out the signals that a script may send to its own group.
const WATCHER: &str = "trap '' HUP INT TERM; read -r _; kill -KILL 0";
const STOP_CHECK_INTERVAL: Duration = Duration::from_millis(100);

/// Dropping it ends all that it started. Ctrl-C does not reach it, so what was found can still be handed over.
pub struct Group {
    watcher: Child,
}

impl Group {
    pub fn new() -> io::Result<Self> {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", WATCHER]).process_group(0);
        Ok(Self {
            watcher: command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?,
        })
    }

    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        command.process_group(self.watcher.id() as i32).spawn()
    }

    /// Waits for one of its members, and then ends them all. Gives none if that one had to be stopped.
    pub fn finish(
        self,
        mut child: Child,
        limit: Duration,
        stop: &AtomicBool,
    ) -> io::Result<Option<ExitStatus>> {
        let started = Instant::now();
        let (handle, mut has_ended) = (pidfd_open(Pid::from_child(&child), PidfdFlags::empty())?, false);
        while !has_ended
            && !stop.load(Ordering::Relaxed)
            && let Some(left) = limit.checked_sub(started.elapsed())
        {
            let slice = Timespec::try_from(left.min(STOP_CHECK_INTERVAL)).unwrap_or_default();
            has_ended = retry_on_intr(|| poll(&mut [PollFd::new(&handle, PollFlags::IN)], Some(&slice)))? > 0;
        }
        if !has_ended {
            // It may have moved to a group of its own, as `timeout` does.
            let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
            child.kill()?;
        }
        Ok(Some(child.wait()?).filter(|_| has_ended))
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // Until the watcher is waited for, its id is still the group's. Either call fails only if all are gone.
        let _ = kill_process_group(Pid::from_child(&self.watcher), Signal::KILL);
        let _ = self.watcher.wait();
    }
}
