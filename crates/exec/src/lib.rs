//! Worker processes, the memory they share with casewright, and their confinement; and copies of a project, in
//! which its own commands run.
//!
//! A worker is a native program that interprets batches of encoded tests. Nothing here knows what a test is for.

mod capture;
mod decode;
mod encode;
mod group;
mod own_time;
mod private_mounts;
mod process;
pub mod protocol;
mod replica;
mod sandbox;
mod scratch;
mod shell;
mod worker;

pub use capture::{Bounds, Captured, MAX_OUTPUT_BYTES, capture};
pub use decode::Decoder;
pub use group::TimeLimit;
pub use process::{Confinement, WorkerProgram};
pub use replica::Replica;
pub use scratch::Scratch;
pub use shell::{Exit, Shell, ShellConfinement, ShellRun};
pub use worker::Worker;
