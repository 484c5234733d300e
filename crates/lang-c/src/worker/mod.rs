//! The worker: the unit with probes and a runtime, in a confined process that runs batches of test cases.

mod decode;
mod encode;
mod executor;
mod layout;
pub mod protocol;

pub use decode::Decoder;
pub use executor::{Confinement, Worker, WorkerBinary};
pub use layout::{Frame, Layout};
