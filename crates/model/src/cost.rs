//! What a call can cost.

use crate::{Hit, SiteId};

/// A measure of what one call takes.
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

/// The first site of a counting executor that is a place in the code. The sites before it are the costs, in the order
/// of [`Cost::ALL`], and [`STREAKS`].
pub const FIRST_PLACE: SiteId = STREAKS + 1;

/// The site of a counting executor that holds [`Counters::streaks`].
pub const STREAKS: SiteId = Cost::ALL.len() as SiteId;

/// How often one run came to one place in the code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Visits {
    pub place: SiteId,
    /// The visits during the test's last measured call.
    pub in_call: u64,
    /// The visits during the whole test.
    pub in_test: u64,
    /// The instructions that the last measured call spent here.
    pub instructions: u64,
}

/// The hits of one run on a counting executor, read as what they stand for.
#[derive(Debug, Clone, Copy)]
pub struct Counters<'a>(pub &'a [Hit]);

impl<'a> Counters<'a> {
    /// The costs of the last measured call, if any were recorded. Each is the distance of its hit.
    pub fn costs(self) -> Option<Figures> {
        let mut costs = None;
        for hit in self.0.iter().filter(|hit| hit.site < STREAKS) {
            costs.get_or_insert(Figures::default())[hit.site as usize] = hit.distance;
        }
        costs
    }

    /// The sum, over each time that a loop ran, of the fourth power of its turns. Its bits are the distance of its hit.
    pub fn streaks(self) -> f64 {
        self.0.iter().find(|hit| hit.site == STREAKS).map_or(0.0, |hit| f64::from_bits(hit.distance))
    }

    /// The places in the code that the test came to.
    pub fn places(self) -> impl Iterator<Item = Visits> + 'a {
        self.0.iter().filter(|hit| hit.site >= FIRST_PLACE).map(|hit| Visits {
            place: hit.site,
            in_call: hit.distance,
            in_test: hit.operands[0],
            instructions: hit.operands[1],
        })
    }
}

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
