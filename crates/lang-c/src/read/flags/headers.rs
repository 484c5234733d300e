//! Folders and files of headers that cannot be used on the host as the project's compiler uses them.

use std::path::{Path, PathBuf};

use crate::read::includes::included_names;

/// Whether a folder holds another machine's C library or compiler headers, which would hide the host's.
pub fn holds_foreign_library(folder: &Path) -> bool {
    let has_all = |names: &[&str]| names.iter().all(|name| folder.join(name).is_file());
    // Such a header only adds to the host's.
    let wraps = |name: &str| {
        let text = std::fs::read(folder.join(name)).unwrap_or_default();
        String::from_utf8_lossy(&text).contains("include_next")
    };
    let is_library = has_all(&["stdio.h", "stdlib.h", "string.h"]) && !wraps("stdio.h");
    let is_compilers = has_all(&["stddef.h", "stdarg.h", "float.h"]) && !wraps("stddef.h");
    (is_library || is_compilers) && folder.canonicalize().is_ok_and(|path| path != Path::new("/usr/include"))
}

/// The headers that a forced include stands for.
///
/// CMake wraps precompiled headers in one of its own, which lies in the build folder and so in no checkout.
pub fn behind_forced_include(header: PathBuf) -> Vec<PathBuf> {
    match std::fs::read(&header) {
        Ok(text) if header.file_name().is_some_and(|name| name == "cmake_pch.h") => {
            included_names(&text).into_iter().map(PathBuf::from).collect()
        }
        _ => vec![header],
    }
}

/// Whether a compiler's output is a precompiled header.
pub fn is_precompiled(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "gch" || extension == "pch")
}

/// Whether clang would take a precompiled twin of this header in its place, and refuse one that gcc made.
pub fn has_precompiled_twin(header: &str) -> bool {
    [".gch", ".pch"].iter().any(|extension| Path::new(&format!("{header}{extension}")).exists())
}
