//! Which files a source takes in, and where a file is for the compiler.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use casewright_subject::located;

use crate::read::syntax::unescape;

/// Libraries and compilers keep their headers here, and no project does.
const SYSTEM_FOLDERS: [&str; 4] = ["/usr/include", "/usr/lib", "/usr/local/include", "/usr/local/lib"];

/// The name between the quotes or the angle brackets of an `#include` line.
pub fn included_name(line: &str) -> Option<&str> {
    let rest = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include")?.trim_start();
    let quoted = rest.strip_prefix('"').and_then(|rest| rest.split_once('"'));
    quoted.or_else(|| rest.strip_prefix('<')?.split_once('>')).map(|(name, _)| name)
}

pub fn included_names(text: &[u8]) -> Vec<String> {
    String::from_utf8_lossy(text).lines().filter_map(included_name).map(String::from).collect()
}

/// Whether a file belongs to the machine or to the compiler, whose own headers are in `compiler_folders`.
pub fn is_system_file(path: &Path, compiler_folders: &[PathBuf]) -> bool {
    let folders = SYSTEM_FOLDERS.iter().map(Path::new).chain(compiler_folders.iter().map(PathBuf::as_path));
    folders.into_iter().any(|folder| path.starts_with(folder))
}

/// The files that the line markers of preprocessed text name, in the order in which they first appear.
pub fn files_named_in(preprocessed: &[u8]) -> Vec<PathBuf> {
    let mut seen = BTreeSet::new();
    let mut files = Vec::new();
    for line in preprocessed.split(|&byte| byte == b'\n').filter(|line| line.starts_with(b"# ")) {
        let Some(end) = line.iter().rposition(|&byte| byte == b'"') else { continue };
        let start = line.iter().position(|&byte| byte == b'"').unwrap_or(end);
        if seen.insert(&line[start..end]) {
            let name = unescape(&String::from_utf8_lossy(&line[start..=end]));
            files.push(located(Path::new(&OsString::from_vec(name))));
        }
    }
    let mut known = BTreeSet::new();
    files.retain(|path| path.is_file() && known.insert(path.clone()));
    files
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_kinds_of_include_are_read() {
        let text = b"#include \"a b.c\" /* one */\n # include<b.c>\n#define X \"c.c\"\n";
        assert_eq!(included_names(text), ["a b.c", "b.c"]);
    }
}
