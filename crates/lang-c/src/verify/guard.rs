//! What keeps written tests harmless while casewright runs them itself.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use casewright_subject::Result;

use crate::read::toolchain::{Toolchain, run_or_fail};

const GUARD: &str = include_str!("../../runtime/guard.c");
const FILTER: &str = include_str!("../../runtime/filter.h");
const HARM: &str = include_str!("../../runtime/harm.h");

impl Toolchain {
    /// Compiles `runtime/guard.c` with these flags added.
    pub fn compile_guard(&self, flags: &[&str], object: &Path) -> Result<()> {
        // Several builds may want it at once, so each has a source of its own.
        let source = object.with_extension("guard.c");
        std::fs::write(
            &source,
            GUARD.replace("#include \"filter.h\"\n", FILTER).replace("#include \"harm.h\"\n", HARM),
        )?;
        let mut command = Command::new(&self.clang);
        command.args(["-c", "-O1", "-std=gnu11", "-fPIE"]).args(flags).arg(source).arg("-o").arg(object);
        run_or_fail(&mut command, "compiling the guard of tests").map(drop)
    }

    /// The arguments that link the guard into a program. They go before its sources, so that the guard starts first.
    pub fn guard(&self, work: &Path) -> Result<[OsString; 2]> {
        let inputs = [GUARD, FILTER, HARM, &self.clang_version].map(str::as_bytes);
        let object = self.cached(&inputs, ".o", work, |object| self.compile_guard(&[], object))?;
        Ok([object.into(), "-Wl,--wrap=alarm,--wrap=setitimer,--wrap=tmpfile,--wrap=tmpfile64".into()])
    }
}
