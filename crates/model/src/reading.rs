//! The values that are read after a step, for checks to rest on.

/// Longer outputs are checked by their start.
pub const MAX_CHECKED_BYTES: usize = 96;

/// What kind of value an observable holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReadingKind {
    Int,
    Float {
        single: bool,
    },
    /// A pointer, which is read as text where it points at some.
    Pointer,
    Bytes,
}

/// Where a pointer that was read points.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Target {
    Null,
    /// Somewhere that the test has no name for. A check of this says only that the value is not null.
    Elsewhere,
    /// Within a step's fresh memory. Its buffers are numbered as [`crate::Program::walk_step`] meets them.
    Buffer {
        step: u8,
        buffer: u32,
        offset: u32,
    },
    /// What an earlier step returned.
    ResultOf(u8),
    /// The entry with this index in the front end's table of known addresses, such as a function.
    Known(u32),
}

/// The value of an observable at one moment.
#[derive(Debug, Clone, PartialEq)]
pub enum Reading {
    /// The way there leads through memory that may not be read.
    Missing,
    Int(i128),
    Float(f64),
    Pointer(Target),
    Text(Vec<u8>),
    Bytes(Vec<u8>),
}

impl Reading {
    /// Equality under which NaN is itself.
    pub fn same(&self, other: &Self) -> bool {
        self == other || matches!((self, other), (Self::Float(a), Self::Float(b)) if a.is_nan() && b.is_nan())
    }
}

/// One reading for each of the operation's observables.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct StepReadings {
    pub before: Vec<Reading>,
    pub after: Vec<Reading>,
}
