//! Generated files end with a checksum, so that one which a user has edited is never overwritten.

use std::path::Path;

use casewright_subject::{CommentStyle, Error, OutputFile, Result};
use sha2::{Digest, Sha256};

use crate::files::write_text;

const MARK: &str = "casewright checksum ";

/// Line endings do not count, as version control may change them.
fn checksum(body: &[u8]) -> String {
    let kept: Vec<u8> = body.iter().copied().filter(|&byte| byte != b'\r').collect();
    hex::encode(&Sha256::digest(kept)[..8])
}

/// The last line of a file whose other lines are `body`.
fn seal(style: CommentStyle, body: &[u8]) -> String {
    style.comment(&format!("{MARK}{}: an edited file is not overwritten", checksum(body)))
}

/// Whether the file is as casewright wrote it.
pub fn is_untouched(path: &Path) -> bool {
    let Ok(contents) = std::fs::read(path) else { return false };
    let contents = contents.trim_ascii_end();
    let last_line = contents.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
    let (body, ending) = contents.split_at(last_line);
    CommentStyle::ALL.into_iter().any(|style| ending == seal(style, body).as_bytes())
}

/// Refuses a path at which there is a file that is not as casewright wrote it.
pub fn check_replaceable(path: &Path, force: bool) -> Result<()> {
    if force || !path.exists() || is_untouched(path) {
        return Ok(());
    }
    let name = path.display();
    Err(Error::input(format!(
        "{name} has been edited, or is not casewright's; move it, choose another folder with -o, or overwrite it with --force"
    )))
}

/// The same for a file and for those with these extensions that go beside it. They have no checksum, so they are ours only if it is.
pub fn check_replaceable_with(path: &Path, extensions: &[&str], force: bool) -> Result<()> {
    check_replaceable(path, force)?;
    let mut companions = extensions.iter().map(|extension| path.with_extension(extension));
    companions.try_for_each(|companion| {
        check_replaceable(&companion, force || (path.exists() && !companion.is_symlink()))
    })
}

/// Writes a file with its checksum. With `force`, it replaces one that has been edited.
pub fn write(file: &OutputFile, force: bool) -> Result<()> {
    check_replaceable(&file.path, force)?;
    let body = format!("{}\n", file.text);
    write_text(&file.path, &format!("{body}{}\n", seal(file.comment_style, body.as_bytes())))
}

/// Removes a file that is no longer needed, unless a user has edited it.
pub fn remove(path: &Path) -> std::io::Result<()> {
    if is_untouched(path) { std::fs::remove_file(path) } else { Ok(()) }
}
