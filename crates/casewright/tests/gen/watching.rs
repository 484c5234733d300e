//! Looks at the processes of one run of casewright.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, ChildStderr, Command, Stdio};
use std::time::{Duration, Instant};

use crate::support::Folder;

/// Each process's folder in `/proc`, with its id.
pub fn processes() -> impl Iterator<Item = (PathBuf, i32)> {
    let entries = std::fs::read_dir("/proc").unwrap().flatten();
    entries.filter_map(|entry| Some((entry.path(), entry.file_name().to_str()?.parse().ok()?)))
}

/// The command lines of the processes that a run in `folder` has left. Workers have no environment, but work in `TMPDIR`.
pub fn strays(folder: &Folder) -> Vec<String> {
    let is_ours = |process: &PathBuf| {
        let environment = std::fs::read(process.join("environ")).unwrap_or_default();
        String::from_utf8_lossy(&environment).contains(folder.path("").to_str().unwrap())
            || process.join("cwd").read_link().is_ok_and(|cwd| cwd.starts_with(folder.path("")))
    };
    let ours = processes().map(|(process, _)| process).filter(is_ours);
    ours.filter_map(|process| std::fs::read_to_string(process.join("cmdline")).ok()).collect()
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(60), "it never came true that {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// A run that is ended with the test, even if that fails.
pub struct Running {
    pub child: Child,
    stderr: BufReader<ChildStderr>,
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        Self { stderr: BufReader::new(child.stderr.take().unwrap()), child }
    }

    #[track_caller]
    pub fn wait_for(&mut self, words: &str) {
        let mut said = String::new();
        while !said.contains(words) {
            assert!(self.stderr.read_line(&mut said).unwrap() > 0, "no `{words}` in:\n{said}");
        }
    }

    #[track_caller]
    pub fn succeeds(mut self) {
        let rest = std::io::read_to_string(&mut self.stderr).unwrap();
        assert!(self.child.wait().unwrap().success(), "{rest}");
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
