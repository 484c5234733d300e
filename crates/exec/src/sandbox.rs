//! Starts programs that hold code under test, so that they can change nothing outside their own folders.

use std::io;
use std::path::Path;
use std::process::{Child, Command};

use landlock::{
    ABI, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError, RulesetStatus, Scope,
    path_beneath_rules,
};

use crate::group::Group;

/// Starts a program in `scratch`. Also gives whether the kernel enforces that it writes nowhere else.
pub fn spawn_confined(group: &Group, command: &mut Command, scratch: &Path) -> io::Result<(Child, bool)> {
    spawn_under_landlock(group, command.current_dir(scratch), Some(&[scratch, Path::new("/dev/null")]))
}

/// Starts a program that can write only below the `writable` paths, if those are given. From Linux 6.12 it can also
/// signal only what it starts itself. Also gives whether the kernel enforces any of that.
pub fn spawn_under_landlock(
    group: &Group,
    command: &mut Command,
    writable: Option<&[&Path]>,
) -> io::Result<(Child, bool)> {
    // Landlock binds the calling thread and its children, so a thread is given up for it.
    let spawn = || {
        let is_enforced = confine_thread(writable).is_ok_and(|status| status != RulesetStatus::NotEnforced);
        Ok((group.spawn(command)?, is_enforced))
    };
    std::thread::scope(|scope| scope.spawn(spawn).join())
        .map_err(|_| io::Error::other("the thread that starts confined programs failed"))?
}

fn confine_thread(writable: Option<&[&Path]>) -> Result<RulesetStatus, RulesetError> {
    let writes = AccessFs::from_write(ABI::V3);
    let rules = Ruleset::default().scope(Scope::Signal)?;
    let rules = match writable {
        Some(paths) => rules.handle_access(writes)?.create()?.add_rules(path_beneath_rules(paths, writes))?,
        None => rules.create()?,
    };
    Ok(rules.restrict_self()?.ruleset)
}
