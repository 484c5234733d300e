//! Builds the worker that runs mutants.

use std::path::PathBuf;

use crate::analysis::Analysis;
use crate::error::{Error, Result};
use crate::instrument::meter;
use crate::toolchain::Toolchain;

/// Optimising all the mutants takes longer than it saves. The checks are those for faults that a build without
/// sanitizers may or may not show.
const FLAGS: [&str; 3] = [
    "-O0",
    "-fsanitize=address,shift-exponent,bounds,float-cast-overflow,integer-divide-by-zero",
    "-fno-sanitize-recover=all",
];

impl Analysis {
    pub(crate) fn compile_mutants(&self, toolchain: &Toolchain) -> Result<PathBuf> {
        let stem = self.work.join("mutants");
        let copy = self.unit.copy_at(stem.with_extension("c"));
        std::fs::write(&copy.path, self.sensing_schemata())?;
        let tree = match copy.read(toolchain, &self.prelude, &stem, false) {
            Err(Error::Input(_)) => Err(Error::Input(format!(
                "with its mutants {} is past the limit on size or nesting; choose fewer functions with --function, or leave mutation out of --criteria",
                self.unit.path.display()
            ))),
            tree => tree?.map_err(Error::Tool),
        }?;
        let source = self.worker_source(&meter(&tree, &self.redirects()), self.mutants.len(), false);
        self.compile_for_worker(toolchain, "mutants", &source, &FLAGS)
    }
}
