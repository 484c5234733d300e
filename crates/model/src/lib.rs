//! The words that casewright's parts share. Nothing here knows files, processes or C syntax.

mod domain;
mod goal;
mod liberty;
mod operation;
mod test_case;
mod trace;

pub use domain::{Domain, DomainId, Field, FloatDomain, Fresh, IntDomain, PointerDomain, Shape};
pub use goal::{Decision, Outcome, Site, SiteId, Want};
pub use liberty::{Liberties, Liberty};
pub use operation::{
    FRAME_ARGUMENTS_AFTER, FRAME_RESULT, Leaf, ObjectKind, Observable, Operation, OperationId, Product,
    Program, Purpose, Root,
};
pub use test_case::{MAX_STEPS, Reference, Step, TestCase, Value};
pub use trace::{
    Ending, Executor, Fault, FaultKind, Hit, Reading, RunOptions, StepReadings, Target, Trace, Traces,
};
