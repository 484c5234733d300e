//! The compilers and the linker of a run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, PoisonError};

use crate::read::cache::Cache;
use crate::read::flags::Flags;
use crate::read::linker::Linker;
use crate::read::macros::{Macros, read_macros};
use crate::read::tools::run;

/// clang's own limit is 256.
pub const DEEP_BRACKETS: &str = "-fbracket-depth=4096";
/// A worker's linker script, and the messages that name missing functions, are those of GNU ld.
pub(crate) const GNU_LINKER: &str = "-fuse-ld=bfd";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Compiler {
    pub path: PathBuf,
    /// The first line of its `--version`.
    pub version: String,
}

impl Compiler {
    pub(crate) fn is_clang(&self) -> bool {
        self.version.contains("clang version")
    }

    /// What a user types to run it.
    pub(crate) fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// A file's flags as this compiler has to be told them.
    pub(crate) fn spelling_of(&self, flags: &Flags) -> Vec<String> {
        if self.is_clang() { flags.for_clang() } else { flags.compile.clone() }
    }

    pub(crate) fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        command.args(self.is_clang().then_some(DEEP_BRACKETS));
        command
    }
}

/// A compiler and its flags.
pub(super) type Invocation = (PathBuf, Vec<String>);

#[derive(Debug, Clone)]
pub struct Toolchain {
    pub clang: PathBuf,
    pub clang_version: String,
    pub resource_dir: PathBuf,
    /// Where clang finds headers without being told.
    pub(crate) own_folders: Vec<PathBuf>,
    /// The user's compiler, which has to agree with clang on every check.
    pub cc: Compiler,
    pub(crate) linker: Linker,
    pub(super) predefined: Arc<Mutex<BTreeMap<Invocation, Option<Macros>>>>,
    pub(crate) cache: Cache,
}

impl Toolchain {
    pub(crate) fn clang_compiler(&self) -> Compiler {
        Compiler { path: self.clang.clone(), version: self.clang_version.clone() }
    }

    /// The macros that a compiler defines by itself. Gives none if it is not installed, or refuses the flags.
    pub(crate) fn predefined(&self, compiler: &Path, flags: &[String]) -> Option<Macros> {
        let list = || {
            let output =
                run(Command::new(compiler).args(flags).args(["-E", "-dM", "-x", "c", "/dev/null"])).ok()?;
            Some(read_macros(&output.stdout)).filter(|macros| output.success() && !macros.is_empty())
        };
        let mut known = self.predefined.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry((compiler.into(), flags.to_vec())).or_insert_with(list).clone()
    }
}
