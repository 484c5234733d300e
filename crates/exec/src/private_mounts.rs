//! Gives a command a view of the file system in which all is read-only but some folders.
//!
//! Unlike Landlock, that also keeps the modes and times of files as they are, and it lets programs that insist on
//! `/tmp`, as `tmpfile` does, write to a layer over it that goes with them.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString};
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use rustix::fs::{CWD, Mode, OFlags, chmod, mkdir, open};
use rustix::mount::{
    MountFlags, MountPropagationFlags, MoveMountFlags, OpenTreeFlags, mount, mount_change, move_mount,
    open_tree,
};
use rustix::process::{chdir, getegid, geteuid};
use rustix::thread::{UnshareFlags, unshare_unsafe};

/// Shared memory gets an empty file system, because programs expect to write there. That file system also holds the
/// layer over `/tmp`.
const SHARED_MEMORY: &CStr = c"/dev/shm";
const UPPER_LAYER: &CStr = c"/dev/shm/.upper";
const LAYER_WORK: &CStr = c"/dev/shm/.work";
const LAYER_OPTIONS: &CStr = c"lowerdir=/tmp,upperdir=/dev/shm/.upper,workdir=/dev/shm/.work";

/// All that the new process needs, made beforehand because it must not allocate.
struct View {
    writable: Vec<CString>,
    /// A copy of the mounts of each writable path. The room for them is reserved beforehand.
    trees: Vec<OwnedFd>,
    folder: CString,
    user_map: String,
    group_map: String,
}

fn write_setting(path: &CStr, value: &str) -> io::Result<()> {
    rustix::io::write(open(path, OFlags::WRONLY | OFlags::CLOEXEC, Mode::empty())?, value.as_bytes())?;
    Ok(())
}

fn unshare(flags: UnshareFlags) -> io::Result<()> {
    // SAFETY: only a table of descriptors is unsafe to unshare, and no caller asks for that.
    Ok(unsafe { unshare_unsafe(flags) }?)
}

fn make_all_read_only() -> io::Result<()> {
    let change =
        libc::mount_attr { attr_set: libc::MOUNT_ATTR_RDONLY, attr_clr: 0, propagation: 0, userns_fd: 0 };
    // SAFETY: the path and the structure outlive the call, and the size is that of the structure.
    let result = unsafe {
        libc::syscall(
            libc::SYS_mount_setattr,
            libc::AT_FDCWD,
            c"/".as_ptr(),
            libc::AT_RECURSIVE,
            &raw const change,
            size_of_val(&change),
        )
    };
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

fn add_temporary_layers() -> io::Result<()> {
    mount(c"tmpfs", SHARED_MEMORY, c"tmpfs", MountFlags::empty(), None)?;
    mkdir(UPPER_LAYER, Mode::RWXU)?;
    chmod(UPPER_LAYER, Mode::from_raw_mode(0o1777))?;
    mkdir(LAYER_WORK, Mode::RWXU)?;
    Ok(mount(c"overlay", c"/tmp", c"overlay", MountFlags::empty(), LAYER_OPTIONS)?)
}

impl View {
    fn enter(&mut self) -> io::Result<()> {
        // Only root has mounts of its own without a namespace of users.
        if unshare(UnshareFlags::NEWNS).is_err() {
            unshare(UnshareFlags::NEWUSER | UnshareFlags::NEWNS)?;
            write_setting(c"/proc/self/setgroups", "deny")?;
            write_setting(c"/proc/self/uid_map", &self.user_map)?;
            write_setting(c"/proc/self/gid_map", &self.group_map)?;
        }
        mount_change(c"/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)?;
        let copy =
            OpenTreeFlags::OPEN_TREE_CLONE | OpenTreeFlags::OPEN_TREE_CLOEXEC | OpenTreeFlags::AT_RECURSIVE;
        for path in &self.writable {
            self.trees.push(open_tree(CWD, path.as_c_str(), copy)?);
        }
        make_all_read_only()?;
        // An empty file system would hide a writable folder that lies in its place.
        if !self.writable.iter().any(|path| path.to_bytes().starts_with(SHARED_MEMORY.to_bytes())) {
            // Where the kernel refuses them, those folders stay read-only like the rest.
            let _ = add_temporary_layers();
        }
        for (tree, path) in self.trees.iter().zip(&self.writable) {
            move_mount(tree, c"", CWD, path.as_c_str(), MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH)?;
        }
        Ok(chdir(self.folder.as_c_str())?)
    }
}

/// Makes `command` run in `folder`, with only these paths writable. All paths have to be absolute and free of links.
///
/// The command then fails to start where the kernel gives no namespace.
pub fn restrict_to(command: &mut Command, writable: &[&Path], folder: &Path) -> io::Result<()> {
    let c_path = |path: &&Path| CString::new(path.as_os_str().as_bytes());
    let mut view = View {
        writable: writable.iter().map(c_path).collect::<Result<_, _>>()?,
        trees: Vec::with_capacity(writable.len()),
        folder: c_path(&folder)?,
        user_map: format!("{0} {0} 1", geteuid().as_raw()),
        group_map: format!("{0} {0} 1", getegid().as_raw()),
    };
    // SAFETY: between `fork` and `exec`, `enter` only makes system calls. It takes no lock and allocates nothing.
    unsafe { command.pre_exec(move || view.enter()) };
    Ok(())
}
