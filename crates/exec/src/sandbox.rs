//! Starts programs that hold code under test, so that they can change nothing outside one folder.

use std::io;
use std::path::Path;
use std::process::{Child, Command};

use landlock::{
    ABI, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus, Scope, path_beneath_rules,
};

use crate::group::Group;

/// Also gives whether the kernel enforces it.
pub fn spawn_confined(group: &Group, command: &mut Command, scratch: &Path) -> io::Result<(Child, bool)> {
    command.current_dir(scratch);
    // Landlock binds the calling thread and its children, so a thread is given up for it.
    let spawn = || {
        let is_enforced = confine_thread(scratch);
        Ok((group.spawn(command)?, is_enforced))
    };
    std::thread::scope(|scope| scope.spawn(spawn).join())
        .map_err(|_| io::Error::other("the thread that starts confined programs failed"))?
}

/// Forbids writes outside `scratch` and, from Linux 6.12, signals to other processes.
fn confine_thread(scratch: &Path) -> bool {
    let writes = AccessFs::from_write(ABI::V3);
    let status = Ruleset::default()
        .handle_access(writes)
        .and_then(|rules| rules.scope(Scope::Signal))
        .and_then(Ruleset::create)
        .and_then(|rules| rules.add_rules(path_beneath_rules([scratch, Path::new("/dev/null")], writes)))
        .and_then(|rules| rules.restrict_self());
    status.is_ok_and(|status| status.ruleset != RulesetStatus::NotEnforced)
}
