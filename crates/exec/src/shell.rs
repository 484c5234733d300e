//! Runs a user's shell command so that it changes only its own folders, and nothing it starts outlives it.

use std::ffi::OsStr;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use crate::capture::log_file;
use crate::group::{Group, TimeLimit};
use crate::private_mounts::restrict_to;
use crate::sandbox::spawn_under_landlock;

/// How much of the end of a command's output is kept.
const TAIL_BYTES: u64 = 2000;
/// A shell reports a command that a signal ended as this plus the signal's number.
const SIGNAL_STATUS: i32 = 128;
const LAST_SIGNAL: i32 = 31;
/// The devices that every command may write to. They keep nothing, but Landlock has to be told of them.
const DEVICES: [&str; 6] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", "/dev/pts"];

/// How a shell command ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Passed,
    Failed,
    Crashed,
    /// It reached its limit, or was told to stop.
    Stopped,
}

impl Exit {
    fn of(status: ExitStatus) -> Self {
        let reports_signal =
            status.code().is_some_and(|code| (1..=LAST_SIGNAL).contains(&(code - SIGNAL_STATUS)));
        if status.success() {
            Self::Passed
        } else if status.signal().is_some() || reports_signal {
            Self::Crashed
        } else {
            Self::Failed
        }
    }
}

/// The result of one run of a shell command.
pub struct ShellRun {
    pub exit: Exit,
    pub own_time: Duration,
    /// The end of what it printed, if that was asked for.
    pub log: String,
}

/// A shell command, with the folders and the time that it may use.
pub struct Shell<'a> {
    pub command: &'a OsStr,
    /// Where it runs, and may write.
    pub folder: &'a Path,
    /// Its `TMPDIR`.
    pub temporary: &'a Path,
    /// Where else it may write.
    pub writable: &'a [&'a Path],
    pub environment: &'a [(&'a str, &'a Path)],
    /// How long it may take, in its own time.
    pub limit: Duration,
    /// A flag that stops the command when it is set.
    pub stop: &'a AtomicBool,
}

/// How the kernel keeps a shell command from the user's files.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ShellConfinement {
    /// The command sees a file system that is read-only outside its folders.
    PrivateMounts,
    /// Landlock refuses writes outside its folders, but does not guard the modes and times of files.
    Landlock,
    None,
}

impl ShellConfinement {
    /// The best confinement that this kernel gives.
    pub fn available() -> Self {
        static FOUND: OnceLock<ShellConfinement> = OnceLock::new();
        let works = |way: &Self| -> io::Result<bool> {
            let group = Group::new()?;
            let mut command = Command::new("/bin/sh");
            let (mut child, is_enforced) =
                way.spawn(&group, command.args(["-c", ":"]), &[], Path::new("/"))?;
            Ok(child.wait()?.success() && is_enforced)
        };
        *FOUND.get_or_init(|| {
            let mut ways = [Self::PrivateMounts, Self::Landlock].into_iter();
            ways.find(|way| works(way).unwrap_or(false)).unwrap_or(Self::None)
        })
    }

    /// Starts a command in `folder` under this confinement. Also gives whether the kernel enforces it.
    fn spawn(
        self,
        group: &Group,
        command: &mut Command,
        writable: &[&Path],
        folder: &Path,
    ) -> io::Result<(Child, bool)> {
        if self == Self::PrivateMounts {
            restrict_to(command, writable, folder)?;
            return Ok((spawn_under_landlock(group, command, None)?.0, true));
        }
        let writable = [writable, &DEVICES.map(Path::new)].concat();
        spawn_under_landlock(group, command.current_dir(folder), Some(&writable))
    }
}

impl Shell<'_> {
    fn run_into(&self, stdout: Stdio, stderr: Stdio) -> io::Result<ShellRun> {
        let group = Group::new()?;
        let mut command = Command::new("sh");
        command.arg("-c").arg(self.command).env("PWD", self.folder).env("TMPDIR", self.temporary);
        // Compilers' caches are outside its folders, and should not fill with mutants anyway.
        command.env("XDG_CACHE_HOME", self.temporary).env("CCACHE_DISABLE", "1");
        command.envs(self.environment.iter().copied()).stdin(Stdio::null()).stdout(stdout).stderr(stderr);
        let mut writable = [self.writable, &[self.folder, self.temporary]].concat();
        // A mount for a folder within another would keep files from being moved between the two.
        writable.sort();
        writable.dedup_by(|inner, outer| inner.starts_with(outer));
        // Nothing can be mounted over the root, and with that writable there is nothing to guard.
        let is_free = writable.contains(&Path::new("/"));
        let confinement = if is_free { ShellConfinement::None } else { ShellConfinement::available() };
        let (child, _) = confinement.spawn(&group, &mut command, &writable, self.folder)?;
        let finished = group.finish(child, TimeLimit::of(self.limit), self.stop)?;
        let exit = finished.status.map_or(Exit::Stopped, Exit::of);
        Ok(ShellRun { exit, own_time: finished.own_time, log: String::new() })
    }

    pub fn run_silently(&self) -> io::Result<ShellRun> {
        self.run_into(Stdio::null(), Stdio::null())
    }

    /// Runs the command, and keeps the end of what it printed.
    pub fn run(&self) -> io::Result<ShellRun> {
        let mut log = log_file()?;
        let run = self.run_into(log.try_clone()?.into(), log.try_clone()?.into())?;
        let mut tail = Vec::new();
        log.seek(SeekFrom::Start(log.metadata()?.len().saturating_sub(TAIL_BYTES)))?;
        log.read_to_end(&mut tail)?;
        Ok(ShellRun { log: String::from_utf8_lossy(&tail).trim_end().to_string(), ..run })
    }
}
