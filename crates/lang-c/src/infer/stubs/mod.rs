//! Stand-ins for what the unit calls but does not have. The worker and the written test share their text,
//! so the search finds only what a test can do.

pub mod library;
mod text;

use crate::read::syntax::{Signature, TypeId};
pub use text::{ANSWER_MACROS, MAX_ANSWERS, MAX_BYTE_ANSWERS, PLACEHOLDER_BYTES};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Linkage {
    /// Nothing else defines it, so the stub does.
    Undefined,
    /// It is passed as a pointer.
    Callback,
    /// A macro before the unit sends its calls here. The library's header, if it is from one.
    Redirected(Option<String>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Behaviour {
    /// It gives the answers that the test set.
    Scripted,
    /// It calls the real function, except on the call that is set to fail with this result.
    Failable(&'static str),
    Allocates,
    Frees,
    /// It is the unit's assertion handler, which no passing test reaches.
    Asserts,
    /// It never returns, so it leaves the call that the test made.
    Leaves,
}

/// When a stub writes through a parameter.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Writing {
    /// The code hands it data. No new test scripts it, but a stored one may.
    Never,
    /// Nothing reads the memory afterwards, so it stays as it is unless the test has answers for it.
    WhenScripted,
    /// The code may go on to read memory that holds nothing yet, so without answers it gets zeros.
    Always,
}

/// A parameter that a stub can write through.
#[derive(Debug, Clone)]
pub struct Output {
    pub parameter: usize,
    pub item: TypeId,
    /// The parameter that gives the number of bytes, if it is a buffer.
    pub length: Option<usize>,
    pub writing: Writing,
}

#[derive(Debug, Clone)]
pub struct Stub {
    /// The function that it stands for, or a name made up for a callback.
    pub name: String,
    pub signature: Signature,
    /// None is empty, and none clashes with another member of the stub's record.
    pub parameter_names: Vec<String>,
    pub linkage: Linkage,
    pub behaviour: Behaviour,
    /// The parameters whose last values are kept.
    pub recorded: Vec<usize>,
    pub outputs: Vec<Output>,
    /// It is called from a loop that never ends, and can be told to leave it.
    pub can_leave: bool,
}

impl Stub {
    /// The C function.
    pub fn function(&self) -> String {
        if matches!(self.linkage, Linkage::Redirected(_)) {
            format!("stubbed_{}", self.name)
        } else {
            self.name.clone()
        }
    }

    /// What takes the place of a redirected function's name in a worker, where the stub is declared without its type.
    pub fn redirection(&self) -> String {
        format!("(*(__typeof__(&{0}))cw_redirected_{0})", self.name)
    }

    /// The C variable that holds its script and its log.
    pub fn state(&self) -> String {
        format!("{}_stub", self.name)
    }

    pub fn output_member(&self, output: &Output) -> String {
        format!("sets_{}", self.parameter_names[output.parameter])
    }
}
