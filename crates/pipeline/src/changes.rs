//! How a unit and its headers differ from a git revision.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;

use casewright_model::Catalog;
use casewright_subject::{Error, FileDiff, Result, located};

fn git(folder: &Path, arguments: &[&str]) -> Result<String> {
    let output = Command::new("git").arg("--literal-pathspecs").args(arguments).current_dir(folder).output();
    let output = output.map_err(|error| Error::input(format!("--in-diff needs git: {error}")))?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        false => Err(Error::input(format!(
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
fn diff_of(file: &Path, revision: &str) -> Result<FileDiff> {
    let file = file.canonicalize()?;
    let folder = file.parent().unwrap_or(&file);
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    // Unlike `git diff`, this never writes to the repository.
    let patch = git(folder, &["diff-index", "--text", "-U0", "--end-of-options", revision, "--", &name])?;
    let is_new = git(folder, &["ls-files", "--", &name])?.is_empty();
    let hunks = patch.lines().skip_while(|line| !line.starts_with("@@"));
    Ok(FileDiff {
        lines: patch.lines().filter_map(new_lines).chain(is_new.then_some(1..usize::MAX)).collect(),
        removed: hunks.filter_map(|line| line.strip_prefix('-')).map(|line| format!("{line}\n")).collect(),
    })
}

/// The differences, by the path of the unit and of each of its headers that differ. A header that git ignores is made by the build, and
/// does not count.
pub fn diffs_of(catalog: &Catalog, revision: &str) -> Result<BTreeMap<PathBuf, FileDiff>> {
    let unit = located(&catalog.file);
    let mut diffs = BTreeMap::from([(unit.clone(), diff_of(&unit, revision)?)]);
    let root = PathBuf::from(
        git(&unit.canonicalize()?.with_file_name(""), &["rev-parse", "--show-toplevel"])?.trim_end(),
    );
    // One question for all, as a unit may have hundreds of headers and few that differ.
    let changed = git(&root, &["diff-index", "--name-only", "-z", "--end-of-options", revision, "--"])?;
    let new = git(&root, &["ls-files", "--others", "--exclude-standard", "-z"])?;
    let differing: Vec<PathBuf> = changed
        .split_terminator('\0')
        .chain(new.split_terminator('\0'))
        .map(|name| root.join(name))
        .collect();
    for header in &catalog.includes {
        let real = header.canonicalize()?;
        if differing.contains(&real) {
            diffs.insert(header.clone(), diff_of(header, revision)?);
        } else if differing.iter().any(|submodule| real.starts_with(submodule)) {
            // The revision means nothing within a submodule, so all of its header counts.
            diffs.insert(
                header.clone(),
                FileDiff { lines: Vec::from_iter(Some(1..usize::MAX)), removed: String::new() },
            );
        }
    }
    Ok(diffs)
}
