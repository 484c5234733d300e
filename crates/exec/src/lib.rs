//! Worker processes, the memory they share with casewright, and their confinement; and copies of a project, in
//! which its own commands run.
//!
//! A worker is a native program that interprets batches of encoded tests. Nothing here knows what a test is for.

mod decode;
mod encode;
mod process;
pub mod protocol;
mod replica;
mod shell;
mod worker;

pub use process::{Confinement, WorkerProgram};
pub use replica::{Replica, Scratch};
pub use shell::{Exit, Shell, wait_for_group};
pub use worker::Worker;
