//! Starting, confining and ending one worker process.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::Duration;

use landlock::{ABI, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus, path_beneath_rules};
use rustix::fs::{MemfdFlags, SealFlags, fcntl_add_seals, memfd_create};

use crate::protocol::{READY_FILTERED, SHARED_WORDS};

/// A worker stops a test that stalls by itself, well within this. So it is only the last resort.
const SILENCE_LIMIT: Duration = Duration::from_secs(15);

#[derive(Debug, Clone)]
pub struct WorkerProgram {
    pub path: PathBuf,
    /// Its working folder, and the only one that it may write to.
    pub scratch: PathBuf,
    /// How many sites its hits can name.
    pub sites: usize,
}

/// What the kernel agreed to enforce.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Confinement {
    /// Landlock forbids writes outside the scratch folder.
    pub files: bool,
    /// Seccomp forbids opening files, the network and new programs.
    pub system_calls: bool,
}

pub struct Process {
    child: Child,
    channel: UnixStream,
    /// Read and written by position only, so that no Rust reference points at memory that the worker can change.
    pub shared: File,
    pub confinement: Confinement,
}

pub enum Answer {
    Finished,
    Silent,
    Died,
}

impl Process {
    pub fn start(program: &WorkerProgram) -> io::Result<Self> {
        let shared = File::from(memfd_create("casewright", MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?);
        shared.set_len(u64::from(SHARED_WORDS) * 4)?;
        fcntl_add_seals(&shared, SealFlags::SHRINK | SealFlags::GROW)?;
        let mut log = File::from(memfd_create("casewright-log", MemfdFlags::CLOEXEC)?);
        let (channel, theirs) = UnixStream::pair()?;
        channel.set_read_timeout(Some(SILENCE_LIMIT))?;

        let mut command = Command::new(&program.path);
        command.current_dir(&program.scratch).env_clear();
        // In its own group, Ctrl-C does not reach it, and the tests found so far can still be reduced.
        command
            .process_group(0)
            .stdin(OwnedFd::from(theirs))
            .stdout(shared.try_clone()?)
            .stderr(log.try_clone()?);
        // Landlock binds the calling thread and its children, so a thread is given up for it.
        let spawn = move || (forbid_writes_outside(&program.scratch), command.spawn());
        let (files, child) = std::thread::scope(|scope| scope.spawn(spawn).join())
            .map_err(|_| io::Error::other("the thread that starts workers failed"))?;

        let confinement = Confinement { files, system_calls: false };
        let mut process = Self { child: child?, channel, shared, confinement };
        let mut ready = [0];
        if process.channel.read_exact(&mut ready).is_err() {
            drop(process);
            let mut message = Vec::new();
            log.rewind()?;
            log.take(2000).read_to_end(&mut message)?;
            let message = String::from_utf8_lossy(&message);
            return Err(io::Error::other(format!("a worker did not start: {}", message.trim())));
        }
        process.confinement.system_calls = u32::from(ready[0]) == READY_FILTERED;
        Ok(process)
    }

    pub fn ask(&mut self) -> Answer {
        if self.channel.write_all(&[1]).is_err() { Answer::Died } else { self.wait() }
    }

    pub fn wait(&mut self) -> Answer {
        match self.channel.read_exact(&mut [0]) {
            Ok(()) => Answer::Finished,
            Err(error) if error.kind() == ErrorKind::WouldBlock => Answer::Silent,
            Err(_) => Answer::Died,
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Either call fails only if the worker is gone already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn forbid_writes_outside(scratch: &Path) -> bool {
    let writes = AccessFs::from_write(ABI::V3);
    let status = Ruleset::default()
        .handle_access(writes)
        .and_then(Ruleset::create)
        .and_then(|rules| rules.add_rules(path_beneath_rules([scratch, Path::new("/dev/null")], writes)))
        .and_then(|rules| rules.restrict_self());
    status.is_ok_and(|status| status.ruleset != RulesetStatus::NotEnforced)
}
