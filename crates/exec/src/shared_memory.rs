//! Memory that casewright shares with a worker.
//!
//! The worker can write to it at any time, so no Rust reference ever points into it. Bytes are copied in and out, and
//! only the copy is looked at. Reading and writing the file instead would need no `unsafe`, but its system calls took
//! a tenth of the time of a fast search.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;

use memmap2::MmapRaw;
use rustix::fs::{MemfdFlags, SealFlags, fcntl_add_seals, memfd_create};

/// A mapping of a file in memory. The file's size is sealed, so that no access within the mapping can fault.
pub struct SharedMemory {
    mapping: MmapRaw,
}

impl SharedMemory {
    /// Makes `len` zero bytes. Gives their file too, for the worker to map.
    pub(crate) fn create(len: u64) -> io::Result<(Self, File)> {
        let file = File::from(memfd_create("casewright", MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?);
        file.set_len(len)?;
        fcntl_add_seals(&file, SealFlags::SHRINK | SealFlags::GROW)?;
        Ok((Self { mapping: MmapRaw::map_raw(&file)? }, file))
    }

    /// The address of `len` bytes at `offset`. It panics unless all of them lie within the mapping.
    fn address_of(&self, offset: usize, len: usize) -> *mut u8 {
        let is_within = offset.checked_add(len).is_some_and(|end| end <= self.mapping.len());
        assert!(is_within, "{len} bytes at {offset} lie outside the shared memory");
        self.mapping.as_mut_ptr().wrapping_add(offset)
    }

    /// Fills `bytes` from the memory at `offset`. They are the worker's word, so check them before they are used.
    pub fn read(&self, offset: usize, bytes: &mut [u8]) {
        let source = self.address_of(offset, bytes.len());
        // SAFETY: The source lies within the mapping, and `bytes` does not, as no reference points into the mapping.
        // A worker that writes meanwhile only changes which bytes arrive, and any byte is a valid `u8`.
        unsafe { source.copy_to_nonoverlapping(bytes.as_mut_ptr(), bytes.len()) }
    }

    /// Copies `bytes` into the memory at `offset`.
    pub fn write(&mut self, offset: usize, bytes: &[u8]) {
        let target = self.address_of(offset, bytes.len());
        // SAFETY: The target lies within the writable mapping, and `bytes` does not, as no reference points into the
        // mapping. No other thread of this process can use the mapping while `self` is borrowed mutably.
        unsafe { target.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) }
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::FileExt;

    use super::*;

    #[test]
    fn each_side_sees_what_the_other_wrote() {
        let (mut memory, file) = SharedMemory::create(4096).unwrap();
        memory.write(4092, b"ab");
        file.write_all_at(b"cd", 4094).unwrap();

        let mut ours = [0; 4];
        let mut theirs = [0; 4];
        memory.read(4092, &mut ours);
        file.read_exact_at(&mut theirs, 4092).unwrap();

        assert_eq!([&ours, &theirs], [b"abcd"; 2]);
    }

    #[test]
    fn the_file_cannot_shrink_under_the_mapping() {
        let (_memory, file) = SharedMemory::create(4096).unwrap();
        assert!(file.set_len(0).is_err());
    }

    #[test]
    #[should_panic(expected = "outside the shared memory")]
    fn a_read_past_the_end_is_refused() {
        let (memory, _file) = SharedMemory::create(4096).unwrap();
        memory.read(4093, &mut [0; 4]);
    }
}
