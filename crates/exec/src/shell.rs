//! Runs a user's shell command so that nothing it starts outlives it, or casewright.

use std::ffi::OsStr;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use crate::group::Group;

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

impl Shell<'_> {
    fn run_into(&self, stdout: Stdio, stderr: Stdio) -> io::Result<Exit> {
        let (group, mut command) = (Group::new()?, Command::new("sh"));
        command.arg("-c").arg(self.command).current_dir(self.folder).env("PWD", self.folder);
        command.envs(self.environment.iter().copied()).stdin(Stdio::null()).stdout(stdout).stderr(stderr);
        let child = group.spawn(&mut command)?;
        let status = group.finish(child, self.limit, self.stop)?;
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
