//! The words that casewright's parts share. Nothing here knows files, processes or C syntax.

mod cost;
mod domain;
mod goal;
mod liberty;
mod mutant;
mod operation;
mod test_case;
mod trace;

pub use cost::{Cost, DEFAULT_SIZE, FIRST_PLACE, Figures, MAX_SIZE, STREAKS};
pub use domain::{Domain, DomainId, Field, FloatDomain, Fresh, IntDomain, PointerDomain, Shape};
pub use goal::{Criterion, Decision, Outcome, Site, SiteId, Want};
pub use liberty::{Liberties, Liberty};
pub use mutant::{Death, Mutant, MutantId, Trial};
pub use operation::{
    FRAME_ARGUMENTS_AFTER, FRAME_RESULT, Leaf, ObjectKind, Observable, Operation, OperationId, Product,
    Program, Purpose, Root,
};
pub use test_case::{MAX_STEPS, Reference, Step, TestCase, Value};
pub use trace::{
    Ending, Executor, Fault, FaultKind, Hit, MAX_CHECKED_BYTES, MutantExecutor, Observe, Reading, RunOptions,
    StepReadings, Stop, Target, Trace, Traces,
};
