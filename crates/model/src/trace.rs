//! What running a test case shows.

use std::ops::Range;

use crate::{MutantId, Outcome, SiteId, TestCase, Trial};

/// Longer outputs are checked by their start.
pub const MAX_CHECKED_BYTES: usize = 96;

/// Runs test cases, each from the program's initial state.
pub trait Executor: Send {
    /// Replaces `traces` with one trace for each test. An error means that nothing more can be run.
    fn run(&mut self, tests: &[TestCase], options: RunOptions, traces: &mut Traces) -> std::io::Result<()>;

    /// Byte strings that the code compared its input with since the last call.
    fn take_words(&mut self) -> Vec<Vec<u8>>;
}

/// Runs the code with its mutants behind a switch. In [`Executor::run`] none is on, and each hit is a mutant's:
/// it holds where the mutant would have infected the state.
pub trait MutantExecutor: Executor {
    /// Replaces `traces` with one trace for each trial. They have no hits.
    fn run_trials(
        &mut self,
        tests: &[TestCase],
        trials: &[Trial],
        options: RunOptions,
        traces: &mut Traces,
    ) -> std::io::Result<()>;

    /// Stops the hits of a mutant that is no longer of interest.
    fn retire(&mut self, mutant: MutantId);
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Observe {
    Nothing,
    /// One hash of every observable after every step, which is quick to compare.
    Digest,
    /// Every observable before and after every step.
    Readings,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RunOptions {
    /// Loop turns and calls that one test may spend.
    pub fuel: u32,
    pub observe: Observe,
    /// End in a fault if memory was lost.
    pub find_leaks: bool,
    /// What memory holds before the program writes it.
    pub fill: u8,
}

impl RunOptions {
    pub fn with_fuel(fuel: u32) -> Self {
        Self { fuel, observe: Observe::Nothing, find_leaks: false, fill: 0xBE }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FaultKind {
    OutOfBounds,
    UseAfterFree,
    BadFree,
    NullDereference,
    WildPointer,
    DivisionByZero,
    SignedOverflow,
    BadShift,
    BadConversion,
    Misaligned,
    OtherUndefined,
    Hang,
    StackOverflow,
    Leak,
    Crash,
}

impl FaultKind {
    /// In the order of their numbers in a worker's results.
    pub const ALL: [Self; 15] = [
        Self::OutOfBounds,
        Self::UseAfterFree,
        Self::BadFree,
        Self::NullDereference,
        Self::WildPointer,
        Self::DivisionByZero,
        Self::SignedOverflow,
        Self::BadShift,
        Self::BadConversion,
        Self::Misaligned,
        Self::OtherUndefined,
        Self::Hang,
        Self::StackOverflow,
        Self::Leak,
        Self::Crash,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::OutOfBounds => "out-of-bounds access",
            Self::UseAfterFree => "use after free",
            Self::BadFree => "invalid free",
            Self::NullDereference => "null dereference",
            Self::WildPointer => "wild pointer",
            Self::DivisionByZero => "division by zero",
            Self::SignedOverflow => "signed overflow",
            Self::BadShift => "invalid shift",
            Self::BadConversion => "float conversion overflow",
            Self::Misaligned => "misaligned access",
            Self::OtherUndefined => "undefined behaviour",
            Self::Hang => "hang",
            Self::StackOverflow => "stack overflow",
            Self::Leak => "memory leak",
            Self::Crash => "crash",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fault {
    pub kind: FaultKind,
    /// The code address of the fault, and the innermost one within the unit. The front end knows their lines.
    pub places: [u32; 2],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Returned,
    /// The input is not allowed: an assertion failed, or the code decided to stop.
    Rejected,
    /// The test cannot go on here: a needed object is missing, it passes a limit, or it would do harm.
    Abandoned,
    Fault(Fault),
}

/// What one test did at one site.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Hit {
    pub site: SiteId,
    /// How often it was false and true, up to 255.
    pub counts: [u8; 2],
    /// The position of the step that came closest to the missing outcome, or first completed both.
    pub step: u8,
    /// The operands are the bits of doubles.
    pub float: bool,
    /// To the outcome that was not taken, if there is one.
    pub distance: u64,
    /// Those of the closest evaluation.
    pub operands: [u64; 2],
}

impl Hit {
    pub fn took(&self, holds: bool) -> bool {
        self.counts[usize::from(holds)] != 0
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Target {
    Null,
    /// Somewhere that the test has no name for.
    Elsewhere,
    /// Within a step's fresh memory. Its buffers are numbered as [`crate::Program::walk_step`] meets them.
    Buffer {
        step: u8,
        buffer: u32,
        offset: u32,
    },
    /// What an earlier step returned.
    ResultOf(u8),
}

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

/// Where a run stopped that did not return.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Stop {
    /// The innermost address within the unit, or zero.
    pub address: u32,
    /// The number of the system call that it was not allowed to make.
    pub forbidden_call: Option<u16>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Trace {
    pub ending: Ending,
    pub stop: Stop,
    /// The position of the step that ran last, or past the end if that is not known.
    pub last_step: u8,
    pub fuel_used: u32,
    /// The size of the test as it was sent: a measure of its complexity that costs nothing.
    pub size: u32,
    /// It ran code outside the unit that no earlier test of this executor ran.
    pub novel: bool,
    /// Heap blocks that were not freed.
    pub live_blocks: u32,
    pub digest: u32,
    /// Its part of [`Traces::hits`].
    pub hits: Range<usize>,
    /// One for each step, if it was observed and returned.
    pub readings: Vec<StepReadings>,
}

impl Trace {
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
