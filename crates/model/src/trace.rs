//! What running a test case shows.

use std::ops::Range;

use crate::{Fault, FaultKind, Outcome, SiteId, StepReadings, StepSet};

/// How a run ended. Only runs that return become tests. So an error that a test should expect, such as an exception
/// or an HTTP status, is a reading of a step that returned and [failed](Trace::failed_steps).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Ending {
    #[default]
    Returned,
    /// The input is not allowed: an assertion failed, or the code decided to stop. It has places as a fault does.
    Rejected([u32; 2]),
    /// The test cannot go on here: a needed object is missing, it passes a limit, or it would do harm.
    Abandoned,
    Fault(Fault),
}

impl Ending {
    /// The fault, or the one that a rejection is if data from outside has caused it.
    pub fn possible_fault(self) -> Option<Fault> {
        match self {
            Self::Fault(fault) => Some(fault),
            Self::Rejected(places) => Some(Fault { kind: FaultKind::FailedAssertion, places }),
            Self::Returned | Self::Abandoned => None,
        }
    }
}

/// What one test did at one site, over all its evaluations there. A run has one hit for each site that it reached.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Hit {
    pub site: SiteId,
    /// How often it was false and true, up to 255.
    pub counts: [u8; 2],
    /// The position of the step that came closest to the missing outcome, or first completed both.
    pub step: u8,
    /// The operands are the bits of doubles.
    pub float: bool,
    /// The least of all evaluations' distances to the outcome that was not taken. It is at least 1, and just 1 where
    /// nothing measures it. It is 0 once both outcomes were taken.
    pub distance: u64,
    /// The left and the right side of the closest evaluation, or zeros.
    pub operands: [u64; 2],
}

/// The two sides of a comparison.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Operands {
    /// Only the site knows whether these bits are signed.
    Integers([u64; 2]),
    Floats([f64; 2]),
}

impl Hit {
    /// The operands of the closest evaluation, as what they are.
    pub fn closest_operands(&self) -> Operands {
        if self.float {
            Operands::Floats(self.operands.map(f64::from_bits))
        } else {
            Operands::Integers(self.operands)
        }
    }

    #[inline]
    pub fn took(&self, holds: bool) -> bool {
        self.counts[usize::from(holds)] != 0
    }
}

/// An input that the code read or wrote past.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Overrun {
    /// The [`crate::Step::id`] of the step that gave it.
    pub step: u8,
    /// Its number among that step's buffers, in the order of [`crate::Program::walk_step`].
    pub buffer: u16,
    /// The bytes that it would have needed.
    pub bytes: u32,
    /// Whether the access is known to be a read.
    pub is_load: bool,
}

/// Where a run stopped that did not return.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Stop {
    /// The innermost place within the unit, as in [`Fault::places`], or zero.
    pub address: u32,
    /// The number of the system call that it was not allowed to make.
    pub forbidden_call: Option<u16>,
    pub overrun: Option<Overrun>,
    /// Whether it ran past memory whose size the code itself has chosen.
    pub is_in_own_memory: bool,
}

/// What one run of a test case did. A front end leaves at their defaults the fields that mean nothing to it.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Trace {
    pub ending: Ending,
    pub stop: Stop,
    /// The position of the step that ran last, or past the end if that is not known.
    pub last_step: u8,
    /// The steps that returned without [success](crate::Operation::success).
    pub failed_steps: StepSet,
    pub fuel_used: u32,
    /// About the bytes of the test as it was sent. Of two tests that do the same, the smaller one is kept.
    pub size: u32,
    /// It ran code outside the unit that no earlier test of this executor ran.
    pub novel: bool,
    /// The heap blocks or other resources that were not freed. A test gets a destructor only if that lowers this.
    pub live_blocks: u32,
    /// A hash of all readings, if the run was asked for one. It is equal for equal readings, whatever the mutant.
    pub digest: u32,
    /// Its part of [`Traces::hits`].
    pub hits: Range<usize>,
    /// One for each step, if it was observed and returned.
    pub readings: Vec<StepReadings>,
}

impl Trace {
    #[inline]
    pub fn ran_dry(&self) -> bool {
        matches!(self.ending, Ending::Fault(fault) if fault.kind == FaultKind::Hang)
    }
}

/// The traces of a batch, in storage that is reused from batch to batch.
#[derive(Debug, Clone, Default)]
pub struct Traces {
    pub traces: Vec<Trace>,
    pub hits: Vec<Hit>,
}

impl Traces {
    #[inline]
    pub fn hits_of(&self, index: usize) -> &[Hit] {
        &self.hits[self.traces[index].hits.clone()]
    }

    pub fn outcomes_of(&self, index: usize) -> impl Iterator<Item = Outcome> {
        self.hits_of(index).iter().flat_map(|hit| {
            [false, true]
                .into_iter()
                .filter(|&holds| hit.took(holds))
                .map(|holds| Outcome::new(hit.site, holds))
        })
    }
}
