//! Where files are, and whether they have changed.

use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

/// A file's absolute path, without links among its folders. It need not exist.
///
/// The file itself may stay a link, because a compiler looks for headers beside the link.
pub fn located(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or(path.into());
    match (absolute.parent(), absolute.file_name()) {
        (Some(folder), Some(name)) => folder.canonicalize().unwrap_or_else(|_| located(folder)).join(name),
        _ => absolute.canonicalize().unwrap_or(absolute),
    }
}

/// `to` as seen from the folder `from`. Both are absolute, and their folders are free of links.
pub fn relative(from: &Path, to: &Path) -> PathBuf {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    from.components()
        .skip(shared)
        .flat_map(|_| Path::new("..").components())
        .chain(to.components().skip(shared))
        .collect()
}

pub fn is_same_file(a: &Path, b: &Path) -> bool {
    a == b || a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}

/// A digest of what the files hold. Line endings do not count, as version control may change them.
pub fn digest_of_files(files: &[PathBuf]) -> String {
    let mut hash = Sha256::new();
    for file in files {
        let mut text = std::fs::read(file).unwrap_or_default();
        text.retain(|&byte| byte != b'\r');
        hash.update(Sha256::digest(text));
    }
    hex::encode(&hash.finalize()[..8])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_keeps_its_own_name_and_its_folders_lose_theirs() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        std::fs::create_dir(root.join("real")).unwrap();
        std::fs::write(root.join("shared.c"), "").unwrap();
        std::os::unix::fs::symlink("real", root.join("alias")).unwrap();
        std::os::unix::fs::symlink("../shared.c", root.join("real/led.c")).unwrap();

        assert_eq!(located(&root.join("alias/led.c")), root.join("real/led.c"));
        assert_eq!(located(&root.join("alias/new/file.c")), root.join("real/new/file.c"));
    }
}
