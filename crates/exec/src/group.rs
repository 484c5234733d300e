//! Process groups that cannot outlive casewright.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::retry_on_intr;
use rustix::process::{Pid, PidfdFlags, Signal, kill_process_group, pidfd_open};

use crate::own_time::OwnTimeClock;

/// The script of the watcher, which ends the group when casewright's end of its pipe closes, as that does even after
/// `kill -9`. It sits out the signals that a script may send to its own group.
const WATCHER: &str = "trap '' HUP INT TERM; read -r _; kill -KILL 0";
const LOOK_INTERVAL: Timespec = Timespec { tv_sec: 0, tv_nsec: 25_000_000 };

/// How long a program may take in its own time, which does not count what a busy machine adds.
#[derive(Debug, Clone, Copy)]
pub struct TimeLimit {
    pub total: Duration,
    /// The part of that for which it may sleep.
    pub asleep: Duration,
}

impl TimeLimit {
    pub const fn of(total: Duration) -> Self {
        Self { total, asleep: total }
    }
}

pub struct Finished {
    /// The exit status, or none if the program had to be stopped.
    pub status: Option<ExitStatus>,
    pub own_time: Duration,
}

/// A process group. Dropping it ends all that it started.
///
/// Ctrl-C does not reach it, so what was found can still be handed over.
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

    /// Waits for one of its members, and then ends them all.
    pub fn finish(self, mut child: Child, limit: TimeLimit, stop: &AtomicBool) -> io::Result<Finished> {
        let handle = pidfd_open(Pid::from_child(&child), PidfdFlags::empty())?;
        let mut clock = OwnTimeClock::new(child.id());
        let (has_ended, own_time) = loop {
            let wait = || poll(&mut [PollFd::new(&handle, PollFlags::IN)], Some(&LOOK_INTERVAL));
            let has_ended = retry_on_intr(wait)? > 0;
            let own_time = clock.look();
            let is_over = own_time > limit.total || clock.asleep > limit.asleep;
            if has_ended || is_over || stop.load(Ordering::Relaxed) {
                break (has_ended, own_time);
            }
        };
        if !has_ended {
            // It may have moved to a group of its own, as `timeout` does.
            let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
            child.kill()?;
        }
        let status = child.wait()?;
        Ok(Finished { status: has_ended.then_some(status), own_time })
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // Until the watcher is waited for, its id is still the group's. Either call fails only if all are gone.
        let _ = kill_process_group(Pid::from_child(&self.watcher), Signal::KILL);
        let _ = self.watcher.wait();
    }
}
