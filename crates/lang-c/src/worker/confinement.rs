//! How far the kernel confines workers, and what users are told where it cannot.

/// What the kernel agreed to enforce.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Confinement {
    /// Landlock forbids writes outside the scratch folder.
    pub files: bool,
    /// Seccomp forbids opening files, the network and new programs.
    pub system_calls: bool,
}

impl Confinement {
    /// A warning about what the kernel does not enforce.
    pub fn lack(self) -> Option<&'static str> {
        match (self.files, self.system_calls) {
            (true, true) => None,
            (false, true) => Some(
                "this kernel has no Landlock, so seccomp alone keeps the code under test from files, the network and other programs",
            ),
            (true, false) => Some(
                "this kernel has no seccomp, so the code under test can use the network and start programs",
            ),
            (false, false) => {
                Some("this kernel has neither Landlock nor seccomp, so the code under test runs unconfined")
            }
        }
    }
}
