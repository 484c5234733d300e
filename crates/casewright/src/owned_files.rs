//! Generated files end with a checksum, so that one which a user has edited is never overwritten.

use std::path::Path;

use sha2::{Digest, Sha256};

use crate::exit::Failure;
use crate::files::write_text;

const MARK: &str = "casewright checksum ";

/// Line endings do not count, as version control may change them.
fn checksum(body: &[u8]) -> String {
    let kept: Vec<u8> = body.iter().copied().filter(|&byte| byte != b'\r').collect();
    Sha256::digest(kept)[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}

fn seal(path: &Path, body: &[u8]) -> String {
    let is_cmake = path.extension().is_some_and(|extension| extension == "cmake" || extension == "txt");
    let (open, close) = if is_cmake { ("#", "") } else { ("/*", " */") };
    format!("{open} {MARK}{}: an edited file is not overwritten{close}", checksum(body))
}

/// Whether the file is as casewright wrote it.
pub fn is_untouched(path: &Path) -> bool {
    let Ok(contents) = std::fs::read(path) else { return false };
    let contents = contents.trim_ascii_end();
    let last_line = contents.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
    contents[last_line..] == *seal(path, &contents[..last_line]).as_bytes()
}

pub fn check_replaceable(path: &Path, force: bool) -> Result<(), Failure> {
    if force || !path.exists() || is_untouched(path) {
        return Ok(());
    }
    let name = path.display();
    Err(Failure::input(format!(
        "{name} has been edited, or is not casewright's; move it, choose another folder with -o, or overwrite it with --force"
    )))
}

/// Also for the files with these extensions that go beside it. They have no checksum, so they are ours only if it is.
pub fn check_replaceable_with(path: &Path, extensions: &[&str], force: bool) -> Result<(), Failure> {
    check_replaceable(path, force)?;
    let mut companions = extensions.iter().map(|extension| path.with_extension(extension));
    companions.try_for_each(|companion| {
        check_replaceable(&companion, force || (path.exists() && !companion.is_symlink()))
    })
}

pub fn write(path: &Path, text: &str, force: bool) -> Result<(), Failure> {
    check_replaceable(path, force)?;
    let body = format!("{text}\n");
    Ok(write_text(path, &format!("{body}{}\n", seal(path, body.as_bytes())))?)
}

/// Removes a file that is no longer needed, unless a user has edited it.
pub fn remove(path: &Path) -> std::io::Result<()> {
    if is_untouched(path) { std::fs::remove_file(path) } else { Ok(()) }
}
