//! What a call can cost.

use crate::SiteId;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cost {
    /// Statements and conditions that run.
    Steps,
    /// Bytes at the peak, above those at the start of the call.
    Heap,
    Stack,
}

/// A counting worker's first sites are the costs of a test's last measured call, each as the distance of its hit.
/// The next is [`STREAKS`], and the others are places in the code. Their hits' distances count the visits in that call, and their first operands
/// those in the whole test.
pub const FIRST_PLACE: SiteId = STREAKS + 1;

/// The bits of a double: the sum, over each time that a loop ran, of the fourth power of its turns.
pub const STREAKS: SiteId = Cost::ALL.len() as SiteId;

impl Cost {
    pub const ALL: [Self; 3] = [Self::Steps, Self::Heap, Self::Stack];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Steps => "steps",
            Self::Heap => "heap",
            Self::Stack => "stack",
        }
    }
}

/// The items of an array or a string whose cost is searched, unless a size is given, and at most.
pub const DEFAULT_SIZE: u32 = 64;
pub const MAX_SIZE: u32 = 4096;
