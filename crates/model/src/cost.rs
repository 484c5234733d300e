//! What a call can cost.

use crate::SiteId;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cost {
    /// Statements and conditions that run.
    Steps,
    /// Bytes at the peak, above those at the start of the call.
    Heap,
    Stack,
    /// An estimate of the machine instructions that run on the processor that the code is for.
    Instructions,
}

/// One figure for each of [`Cost::ALL`].
pub type Figures = [u64; Cost::ALL.len()];

/// A counting worker's first sites are the costs of a test's last measured call, each as the distance of its hit.
/// The next is [`STREAKS`], and the others are places in the code. A place's distance counts its visits in that call,
/// its first operand those in the whole test, and its second operand its instructions in the call.
pub const FIRST_PLACE: SiteId = STREAKS + 1;

/// The bits of a double: the sum, over each time that a loop ran, of the fourth power of its turns.
pub const STREAKS: SiteId = Cost::ALL.len() as SiteId;

impl Cost {
    pub const ALL: [Self; 4] = [Self::Steps, Self::Heap, Self::Stack, Self::Instructions];

    /// Whether it grows for as long as a call runs.
    pub fn is_time(self) -> bool {
        matches!(self, Self::Steps | Self::Instructions)
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Steps => "steps",
            Self::Heap => "heap",
            Self::Stack => "stack",
            Self::Instructions => "instructions",
        }
    }
}

/// The items of an array or a string whose cost is searched, unless a size is given, and at most.
pub const DEFAULT_SIZE: u32 = 64;
pub const MAX_SIZE: u32 = 4096;
