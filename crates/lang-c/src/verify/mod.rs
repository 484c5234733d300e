//! Verifying: builds what was written from the untouched source, in several ways, and runs it.

mod builds;
mod confirm;
mod disguises;
mod guard;
mod handover;
mod judge;
mod linked_unit;
mod outcomes;
mod replay;
mod runs;
mod tables;
mod target;

use crate::worker::{Unit, Workers};
use crate::write::Writer;
use builds::Build;
pub use handover::Kit;
pub use target::Target;

/// Builds and runs the written tests of one unit.
#[derive(Clone, Copy)]
pub struct Verifier<'a> {
    pub unit: &'a Unit,
    pub workers: &'a Workers,
    pub writer: &'a Writer<'a>,
}
