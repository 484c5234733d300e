//! Runs programs under the user's command, confined like the commands of `mutate`.

use std::io::Read;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use casewright_exec::{Exit, MAX_OUTPUT_BYTES, Shell};
use casewright_subject::{Error, Result};

use crate::read::tools::excerpt;

/// What stands for the program in a command. Without it, the program goes last.
const PLACEHOLDER: &str = "{}";
/// How long the command may take for a program that runs no test. It may have a board to flash.
pub const START_LIMIT: Duration = Duration::from_secs(20);

/// One run of the command.
pub struct TargetRun {
    pub exit: Exit,
    pub own_time: Duration,
    /// Both streams, since emulators differ in which one they give to the program.
    pub output: String,
}

impl TargetRun {
    /// Whether the suite printed its last line. Many boards cannot pass on an exit status, so that counts for nothing.
    pub fn is_complete(&self) -> bool {
        self.output.lines().any(|line| line.contains(" tests, ") && line.trim_end().ends_with(" failed"))
    }

    /// How a run ended that is not complete.
    pub fn ending(&self) -> &'static str {
        match self.exit {
            Exit::Stopped => "does not end",
            Exit::Crashed | Exit::Failed => "crashes",
            Exit::Passed => "ends the program",
        }
    }
}

/// The command of `--run-with`.
#[derive(Clone, Copy)]
pub struct RunCommand<'a>(pub &'a str);

impl RunCommand<'_> {
    /// Runs `program` in the current folder. The command can write only to `folder`, which is its `TMPDIR`.
    pub fn run(
        self,
        program: &Path,
        argument: Option<&str>,
        folder: &Path,
        limit: Duration,
    ) -> Result<TargetRun> {
        let words = format!("\"$CASEWRIGHT_PROGRAM\" {}", argument.unwrap_or_default());
        let command = if self.0.contains(PLACEHOLDER) {
            self.0.replace(PLACEHOLDER, words.trim_end())
        } else {
            format!("{} {words}", self.0.trim_end())
        };
        let script = format!("exec >\"$CASEWRIGHT_LOG\" 2>&1; cd \"$CASEWRIGHT_FOLDER\" || exit\n{command}");
        let folder = &folder.canonicalize()?;
        let log = folder.join("output.log");
        let log_file = std::fs::File::options().read(true).write(true).create_new(true).open(&log)?;
        let shell = Shell {
            command: script.as_ref(),
            folder,
            temporary: folder,
            writable: &[],
            environment: &[
                ("CASEWRIGHT_PROGRAM", program),
                ("CASEWRIGHT_LOG", &log),
                ("CASEWRIGHT_FOLDER", &std::env::current_dir()?),
            ],
            limit,
            stop: &AtomicBool::new(false),
        };
        let run = shell.run()?;
        let mut output = run.log.into_bytes();
        log_file.take(MAX_OUTPUT_BYTES).read_to_end(&mut output)?;
        Ok(TargetRun {
            exit: run.exit,
            own_time: run.own_time,
            output: String::from_utf8_lossy(&output).into(),
        })
    }

    /// Refuses the command if it did not bring a program without tests to its end, for which no test is to blame.
    pub fn check(self, run: &TargetRun) -> Result<()> {
        let is_silent = run.output.trim().is_empty();
        let problem = match run.exit {
            Exit::Stopped => format!(
                "did not end within {} s; it has to end when the program calls `exit`, so check the start-up code \
                 and that semihosting is on",
                START_LIMIT.as_secs()
            ),
            _ if run.is_complete() => return Ok(()),
            Exit::Failed | Exit::Crashed => "failed before any test ran".into(),
            Exit::Passed if is_silent => {
                "printed nothing; it has to pass on what the program prints, for example by semihosting"
                    .into()
            }
            Exit::Passed => "ended without the suite's last line, `0 tests, 0 failed`".into(),
        };
        let printed = if is_silent { String::new() } else { format!(":\n{}", excerpt(&run.output)) };
        Err(Error::Input(format!("the command of --run-with, `{}`, {problem}{printed}", self.0)))
    }
}
