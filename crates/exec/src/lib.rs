//! Worker processes, the memory they share with casewright, and their confinement.
//!
//! A worker is a native program that interprets batches of encoded tests. Nothing here knows what a test is for.

mod decode;
mod encode;
mod process;
pub mod protocol;
mod worker;

pub use process::{Confinement, WorkerProgram};
pub use worker::Worker;
