//! What a stub is, and what it can be told to do.

use super::device::DeviceAccess;
use super::log::LoggedCall;
use super::streams::{Input, Printing};
use crate::read::syntax::{Signature, TypeId, Types};

/// The most answers in one script.
pub const MAX_ANSWERS: u32 = 8;
/// The most answers in the script for a buffer, where each is one byte.
pub const MAX_BYTE_ANSWERS: u32 = 64;
/// The size of the memory that stands in for an object which no code looks into.
pub const PLACEHOLDER_BYTES: u32 = 512;

/// A function that a test defines in place of a real one.
#[derive(Debug, Clone)]
pub struct Stub {
    /// The function that it stands for, or a name made up for a callback.
    pub name: String,
    pub signature: Signature,
    /// A name for each parameter. None is empty, and none clashes with another member of the stub's state.
    pub parameter_names: Vec<String>,
    pub linkage: Linkage,
    pub behaviour: StubBehaviour,
    /// The parameters whose last values are kept.
    pub recorded: Vec<usize>,
    pub outputs: Vec<Output>,
    /// Whether it is called from a loop that never ends, and so can be told to leave that loop.
    pub can_leave: bool,
    /// What it puts into the log of calls.
    pub log: Option<LoggedCall>,
    /// What it prints, which goes into that log too.
    pub printing: Option<Printing>,
    /// How it reads standard input.
    pub input: Option<Input>,
    /// Whether a test can have it set `errno`.
    pub sets_errno: bool,
    pub device: Option<DeviceAccess>,
}

/// How the unit's calls reach a stub.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Linkage {
    /// Nothing else defines it, so the stub does.
    Undefined,
    /// It is passed as a pointer.
    Callback,
    /// A macro before the unit sends the calls here. For a library's function, it holds the name of the header.
    Redirected(Option<String>),
}

/// What a stub does when it is called.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StubBehaviour {
    /// It gives the answers that the test set.
    Scripted,
    /// It calls the real function, except on the call that is set to fail with this result.
    Failable(&'static str),
    /// It calls the real function of a linked file, unless the test has answers for it.
    Overridable,
    /// It calls the real function, and is there only for what that prints or reads.
    Forwards,
    /// It is an allocator, which takes its memory from `malloc` and can be told to fail.
    Allocates,
    /// It gives its last pointer to `free`.
    Frees,
    /// It is the unit's assertion handler, which no passing test reaches.
    Asserts,
    /// It never returns, so it leaves the call that the test made.
    Leaves,
}

impl StubBehaviour {
    /// Whether a test can say what such a stub returns, and what it writes through its parameters.
    pub fn takes_scripts(self) -> bool {
        matches!(self, Self::Scripted | Self::Overridable)
    }

    /// Whether tests check how often such a stub was called, and with which arguments.
    pub fn logs_calls(self) -> bool {
        matches!(self, Self::Scripted | Self::Leaves)
    }
}

/// A parameter that a stub can write through.
#[derive(Debug, Clone)]
pub struct Output {
    pub parameter: usize,
    pub item: TypeId,
    /// The parameter that gives the number of bytes, if it is a buffer.
    pub length: Option<usize>,
    /// The name of the record that some calls pass as this buffer, if the answers are such records and not bytes.
    pub record: Option<String>,
    pub writing: Writing,
}

impl Output {
    /// Whether each answer is one byte of a buffer.
    pub fn is_bytes(&self) -> bool {
        self.length.is_some() && self.record.is_none()
    }

    pub fn max_answers(&self) -> u32 {
        if self.is_bytes() { MAX_BYTE_ANSWERS } else { MAX_ANSWERS }
    }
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

/// Whether a pointer of this type may point at a placeholder.
pub(super) fn takes_placeholder(types: &Types, pointer: TypeId) -> bool {
    types
        .pointee(pointer)
        .is_some_and(|item| types[item].size <= PLACEHOLDER_BYTES && types.signature(item).is_none())
}

impl Stub {
    /// The name of its C function.
    pub fn function(&self) -> String {
        if matches!(self.linkage, Linkage::Redirected(_)) {
            format!("stubbed_{}", self.name)
        } else {
            self.name.clone()
        }
    }

    /// The parameters of the macro that redirects it. Only calls of `printf` and `scanf` are redirected, because
    /// those names also stand in the attributes of other functions.
    pub fn macro_parameters(&self) -> [&'static str; 2] {
        if matches!(self.name.as_str(), "printf" | "scanf") { ["(...)", "(__VA_ARGS__)"] } else { ["", ""] }
    }

    /// What takes the place of a redirected function's name in a worker, where the stub is declared without its type.
    pub fn redirection(&self) -> String {
        format!("(*(__typeof__(&{0}))cw_redirected_{0})", self.name)
    }

    /// The declaration that [`Self::redirection`] needs before the unit.
    ///
    /// Once clang sees that a function which was declared without its type is variadic, it drops the further arguments
    /// from the calls so far. So only the assembler learns that such a stub has two names.
    pub fn redirection_declaration(&self) -> String {
        let alias = format!("cw_redirected_{}", self.name);
        let function = self.function();
        if self.signature.variadic {
            format!("void {alias}(void);\n__asm__(\".set {alias}, {function}\");\n")
        } else {
            format!("void {alias}(void) __asm__(\"{function}\");\n")
        }
    }

    /// The C variable that holds its scripts and its count of calls.
    pub fn state(&self) -> String {
        format!("{}_stub", self.name)
    }

    /// The member of its state that holds the answers for an output.
    pub fn output_member(&self, output: &Output) -> String {
        let parameter = &self.parameter_names[output.parameter];
        match &output.record {
            Some(record) => format!("sets_{parameter}_to_{record}"),
            None => format!("sets_{parameter}"),
        }
    }

    /// Whether a test can give it any answers.
    pub fn has_answers(&self, types: &Types) -> bool {
        let gives_values = !types.is_void(self.signature.result) || !self.outputs.is_empty();
        self.sets_errno || (self.behaviour.takes_scripts() && gives_values)
    }

    /// Whether it returns a placeholder when it has no answers. Null would be simpler, but few callers expect it.
    pub fn returns_placeholder(&self, types: &Types) -> bool {
        self.behaviour == StubBehaviour::Scripted
            && !matches!(self.linkage, Linkage::Redirected(Some(_)))
            && takes_placeholder(types, self.signature.result)
    }

    /// Whether its macro also renames a type, as that for `stat` does.
    ///
    /// Such a macro has to hold from the first header to the last test. That would leave a failable stub with no name
    /// for the real function, so those never count.
    pub fn renames_a_tag(&self, types: &Types) -> bool {
        matches!(self.linkage, Linkage::Redirected(_))
            && !matches!(self.behaviour, StubBehaviour::Failable(_))
            && types.is_tag(&self.name)
    }
}
