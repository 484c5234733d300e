//! The lines of a file that differ from a git revision.

use std::ops::Range;
use std::path::Path;
use std::process::Command;

use crate::exit::Failure;

fn git(folder: &Path, arguments: &[&str]) -> Result<String, Failure> {
    let output = Command::new("git").arg("--literal-pathspecs").args(arguments).current_dir(folder).output();
    let output = output.map_err(|error| Failure::input(format!("--in-diff needs git: {error}")))?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        false => Err(Failure::input(format!(
            "--in-diff: git says: {}",
            String::from_utf8_lossy(&output.stderr).trim_end()
        ))),
    }
}

/// The new side of a hunk's header, such as `@@ -3,2 +4,5 @@`.
fn new_lines(header: &str) -> Option<Range<usize>> {
    let side = header.strip_prefix("@@ -")?.split(' ').nth(1)?.strip_prefix('+')?;
    let (first, count) = side.split_once(',').unwrap_or((side, "1"));
    let first: usize = first.parse().ok()?;
    Some(first..first + count.parse::<usize>().ok()?)
}

/// All lines of a file that git does not track are new.
pub fn changed_lines(file: &Path, revision: &str) -> Result<Vec<Range<usize>>, Failure> {
    let file = file.canonicalize()?;
    let (folder, name) =
        (file.parent().unwrap_or(&file), file.file_name().unwrap_or_default().to_string_lossy());
    // Unlike `git diff`, this never writes to the repository.
    let patch = git(folder, &["diff-index", "--text", "-U0", "--end-of-options", revision, "--", &name])?;
    let is_tracked = !git(folder, &["ls-files", "--", &name])?.is_empty();
    Ok(patch.lines().filter_map(new_lines).chain((!is_tracked).then_some(1..usize::MAX)).collect())
}
