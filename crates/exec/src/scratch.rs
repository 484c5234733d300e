//! Temporary folders.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use rustix::fs::{StatVfsMountFlags, statvfs};

/// The script of the janitor, which removes the folder `$1` when casewright's end of its pipe closes.
///
/// It ignores TERM, which a scheduler sends to every process. Its second try is for files that a dying command still
/// wrote.
const JANITOR: &str = r#"trap '' HUP INT TERM; read -r _; rm -rf -- "$1" || { sleep 1; chmod -R u+w -- "$1"; rm -rf -- "$1"; }"#;

/// A temporary folder that goes even if casewright is killed.
pub struct Scratch {
    pub path: PathBuf,
    janitor: Child,
}

impl Scratch {
    pub fn new() -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix("casewright-").tempdir();
        let folder = folder.map_err(|error| {
            io::Error::new(error.kind(), format!("cannot make a temporary folder: {error}"))
        })?;
        if statvfs(folder.path())?.f_flag.contains(StatVfsMountFlags::NOEXEC) {
            return Err(io::Error::other(format!(
                "no program can run in {}, which is mounted with noexec; set TMPDIR to another folder",
                std::env::temp_dir().display()
            )));
        }
        let mut command = Command::new("/bin/sh");
        command.args(["-c", JANITOR, "sh"]).arg(folder.path()).process_group(0);
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        Ok(Self { janitor: command.spawn()?, path: folder.keep().canonicalize()? })
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // Waiting closes its pipe. If that fails, nothing is left to try.
        let _ = self.janitor.wait();
    }
}
