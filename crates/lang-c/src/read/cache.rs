//! Objects that are compiled once, by the hash of what they were made from.

use std::fs::File;
use std::path::{Path, PathBuf};

use casewright_subject::Result;
use sha2::{Digest, Sha256};

use crate::read::toolchain::Toolchain;

/// No other run ever sees a part of the copy.
fn copy_whole(from: &Path, folder: &Path, to: &Path) -> std::io::Result<()> {
    std::fs::create_dir_all(folder)?;
    let mut copy = tempfile::NamedTempFile::new_in(folder)?;
    std::io::copy(&mut File::open(from)?, &mut copy)?;
    copy.persist(to)?;
    Ok(())
}

impl Toolchain {
    /// The object that `compile` makes, from the cache if it was made from the same `inputs` before.
    pub(crate) fn cached(
        &self,
        inputs: &[&[u8]],
        extension: &str,
        work: &Path,
        compile: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<PathBuf> {
        let add =
            |hash: Sha256, input: &&[u8]| hash.chain_update(input.len().to_le_bytes()).chain_update(input);
        let digest = inputs.iter().fold(Sha256::new(), add).finalize();
        let name: String =
            digest[..16].iter().map(|byte| format!("{byte:02x}")).chain([extension.to_string()]).collect();
        let (kept, own) = (self.cache.as_ref().map(|folder| (folder, folder.join(&name))), work.join(&name));
        if let Some((_, object)) = kept.as_ref().filter(|(_, object)| object.exists()) {
            return Ok(object.clone());
        }
        if !own.exists() {
            let unfinished = tempfile::NamedTempFile::new_in(work)?.into_temp_path();
            compile(&unfinished)?;
            unfinished.persist(&own).map_err(|error| error.error)?;
        }
        if let Some((folder, object)) = kept {
            // A cache that is full or read-only only costs time.
            let _ = copy_whole(&own, folder, &object);
        }
        Ok(own)
    }
}
