//! Lets one run at a time work in a folder of results.

use std::fs::{self, File, TryLockError};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use casewright_pipeline::files;
use casewright_subject::{Error, Result};

use crate::messages;

const RETRY_INTERVAL: Duration = Duration::from_millis(50);

/// The kernel's lock on the folder itself, so it leaves no file, and ends with the process however that ends.
pub struct FolderLock {
    _held: Option<File>,
    /// The folders that were made only to be locked, innermost first.
    made: Vec<PathBuf>,
}

fn is_still_at(handle: &File, folder: &Path) -> bool {
    let identity = |metadata: fs::Metadata| (metadata.dev(), metadata.ino());
    handle.metadata().map(identity).ok() == fs::metadata(folder).map(identity).ok()
}

impl FolderLock {
    /// Waits for any other run in `folder`. One that cannot be made is not locked; whatever writes to it says why.
    pub fn acquire(folder: &Path, interrupted: &AtomicBool) -> Result<Self> {
        let mut made = Vec::new();
        let mut has_waited = false;
        loop {
            made.extend(folder.ancestors().take_while(|path| !path.exists()).map(Path::to_path_buf));
            let Ok(handle) = fs::create_dir_all(folder).and_then(|()| File::open(folder)) else {
                return Ok(Self { _held: None, made });
            };
            match handle.try_lock() {
                // The last holder may have removed the folder in between.
                Ok(()) if is_still_at(&handle, folder) => {
                    files::remove_unfinished(folder);
                    return Ok(Self { _held: Some(handle), made });
                }
                Err(TryLockError::Error(_)) => return Ok(Self { _held: None, made }),
                _ if interrupted.load(Ordering::Relaxed) => {
                    return Err(Error::Interrupted(format!(
                        "another run is still using {}",
                        folder.display()
                    )));
                }
                _ => {}
            }
            if !std::mem::replace(&mut has_waited, true) {
                messages::warning(format_args!("waiting for another run to finish in {}", folder.display()));
            }
            std::thread::sleep(RETRY_INTERVAL);
        }
    }
}

impl Drop for FolderLock {
    fn drop(&mut self) {
        // This fails for a folder that now holds results, which is what keeps it.
        for folder in &self.made {
            let _ = fs::remove_dir(folder);
        }
    }
}
