//! The things that a test can do.
//!
//! Calling a function, scripting a stub and setting a global are all operations, so the search treats them alike.

use crate::{Field, Outcome, Path, ReadingKind, Relaxation, Success};

/// An index into [`crate::Program::operations`].
pub type OperationId = usize;

/// Objects of one kind can stand in for each other.
pub type ObjectKind = usize;

/// Why a test has a step of an operation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Purpose {
    /// Runs the code under test.
    #[default]
    Tested,
    /// Makes, fills or frees an object with code from elsewhere.
    Support,
    /// Prepares a later call.
    Setup,
    /// Only ever frees what a finished test made.
    Cleanup,
}

/// Something that a step can do.
#[derive(Debug, Clone, Default)]
pub struct Operation {
    pub name: String,
    pub purpose: Purpose,
    pub parameters: Vec<Field>,
    pub products: Vec<Product>,
    /// The parameter whose object no longer exists afterwards.
    pub releases: Option<usize>,
    /// It is safe to append to a test, to free what `releases` names.
    pub is_destructor: bool,
    /// It can free objects on its own account, as a scheduler frees finished tasks.
    pub may_free: bool,
    /// It changes nothing but what its arguments point at.
    pub is_stateless: bool,
    /// It is a stretch of a scenario, and its first parameter is how many steps that lasts.
    pub is_segment: bool,
    pub relaxation: Option<Relaxation>,
    /// It is a set-up that plays a device or a peer. The code has to survive whatever that sends.
    pub is_outside_data: bool,
    /// Set-ups that can change what this operation does.
    pub related: Vec<OperationId>,
    /// Operations that have to come first.
    pub requires: Vec<OperationId>,
    /// Whether leaving out `requires` may be tried as a relaxation.
    pub requirements_inferred: bool,
    /// The functions that it can run, its own first.
    pub reaches: Vec<u32>,
    pub observables: Vec<Observable>,
    /// How a step shows that it succeeded. Without this, every step that returns has succeeded.
    pub success: Option<Success>,
    /// The outcome that a run takes when a step of this operation succeeds, if that deserves a test of its own.
    pub success_goal: Option<Outcome>,
    /// It is the user's own code for making an object, which beats any other way to make one.
    pub is_fixture: bool,
}

/// An object that exists once a step has run.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Product {
    pub kind: ObjectKind,
    /// The parameter that gives it, or none for the result.
    pub parameter: Option<usize>,
    /// The parameter points at the object's address, rather than being that address.
    pub indirect: bool,
    /// The step only found the object inside another, so the test does not own it.
    pub borrowed: bool,
}

/// A value that a test could check after a step.
#[derive(Debug, Clone, PartialEq)]
pub struct Observable {
    pub path: Path,
    pub kind: ReadingKind,
    /// The way to it leads through a pointer.
    pub is_indirect: bool,
    /// No caller of the unit can see it, so it is checked only where nothing else shows a fault.
    pub is_private: bool,
    /// It lies in this member of the union with this identity.
    pub union_member: Option<(usize, usize)>,
    /// Check it even where the step did not change it.
    pub always: bool,
    /// Check it only if this other observable changed, as a stub's arguments follow its count of calls.
    pub follows: Option<usize>,
}

impl Observable {
    /// One that is checked whenever a step changes it.
    pub fn new(path: Path, kind: ReadingKind) -> Self {
        Self {
            path,
            kind,
            is_indirect: false,
            is_private: false,
            union_member: None,
            always: false,
            follows: None,
        }
    }
}
