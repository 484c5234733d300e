//! What is kept between runs in the user's cache folder, by the hash of all that it was made from.
//!
//! The cache only saves time: an entry that is missing, damaged or cannot be written is simply made again.

use std::io::Write;
use std::path::{Path, PathBuf};

use casewright_subject::Result;
use sha2::{Digest, Sha256};

/// The name of one entry.
pub struct Key(String);

impl Key {
    /// `inputs` are all that the entry's contents follow from.
    pub fn new(inputs: &[&[u8]], extension: &str) -> Self {
        let mut hash = Sha256::new();
        for input in inputs {
            hash.update(input.len().to_le_bytes());
            hash.update(input);
        }
        Self(hex::encode(&hash.finalize()[..16]) + extension)
    }

    /// It covers the name too, so that one entry cannot pass for another.
    fn checksum(&self, contents: &[u8]) -> [u8; 32] {
        Sha256::new_with_prefix(&self.0).chain_update(contents).finalize().into()
    }
}

/// A folder of entries. Each file holds an entry's contents, and then their checksum.
#[derive(Debug, Clone)]
pub struct Cache {
    /// There is none for a user without a home.
    folder: Option<PathBuf>,
}

impl Cache {
    pub fn in_folder(folder: PathBuf) -> Self {
        Self { folder: Some(folder) }
    }

    pub fn of_user() -> Self {
        let folder = |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let base = folder("XDG_CACHE_HOME").or(folder("HOME").map(|home| home.join(".cache")));
        base.map_or(Self { folder: None }, |base| Self::in_folder(base.join("casewright")))
    }

    pub fn read(&self, key: &Key) -> Option<Vec<u8>> {
        let file = std::fs::read(self.folder.as_ref()?.join(&key.0)).ok()?;
        let (contents, checksum) = file.split_last_chunk()?;
        (*checksum == key.checksum(contents)).then(|| contents.to_vec())
    }

    /// No other run ever sees a part of the entry.
    pub fn write(&self, key: &Key, contents: &[u8]) {
        let Some(folder) = &self.folder else { return };
        let write = || -> std::io::Result<()> {
            std::fs::create_dir_all(folder)?;
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(contents)?;
            file.write_all(&key.checksum(contents))?;
            file.persist(folder.join(&key.0))?;
            Ok(())
        };
        // A cache that is full or read-only only costs time.
        let _ = write();
    }

    /// The file that `make` writes, as a copy of this run's own in the folder `work`.
    pub fn file(&self, key: &Key, work: &Path, make: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
        let own = work.join(&key.0);
        if own.exists() {
            return Ok(own);
        }
        let unfinished = tempfile::NamedTempFile::new_in(work)?.into_temp_path();
        if let Some(contents) = self.read(key) {
            std::fs::write(&unfinished, contents)?;
        } else {
            make(&unfinished)?;
            self.write(key, &std::fs::read(&unfinished)?);
        }
        unfinished.persist(&own).map_err(|error| error.error)?;
        Ok(own)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_that_is_cut_changed_or_another_ones_is_not_used() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::in_folder(folder.path().into());
        let [key, other] = [b"a", b"b"].map(|input| Key::new(&[input], ".o"));
        cache.write(&key, b"contents");
        cache.write(&other, b"contents");
        assert_eq!(cache.read(&key).unwrap(), b"contents");
        let path = folder.path().join(&key.0);
        let whole = std::fs::read(&path).unwrap();

        let changed = [b"C", &whole[1..]].concat();
        let others = std::fs::read(folder.path().join(&other.0)).unwrap();
        for damaged in [&whole[..whole.len() - 1], &[], &changed, &others] {
            std::fs::write(&path, damaged).unwrap();
            assert_eq!(cache.read(&key), None);
        }
    }

    #[test]
    fn a_file_is_made_once_and_a_cache_that_cannot_be_written_does_no_harm() {
        let folder = tempfile::tempdir().unwrap();
        let contents_from = |cache: &Cache, made: &str| {
            let work = tempfile::tempdir().unwrap();
            let file = cache.file(&Key::new(&[], ".o"), work.path(), |path| Ok(std::fs::write(path, made)?));
            std::fs::read_to_string(file.unwrap()).unwrap()
        };
        let usable = Cache::in_folder(folder.path().into());
        let unusable = Cache::in_folder("/dev/null/cache".into());

        assert_eq!(["1", "2"].map(|made| contents_from(&usable, made)), ["1", "1"]);
        assert_eq!(["1", "2"].map(|made| contents_from(&unusable, made)), ["1", "2"]);
    }
}
