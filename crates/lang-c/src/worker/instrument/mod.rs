//! Adds probes to preprocessed text, and says what each one stands for.
//!
//! A *probe* is a call into the worker's runtime, and a *site* is the number under which it reports. `instrumenter`
//! holds the text and the sites so far, `walk` visits the code, and each criterion has a file. `meter` and `counters`
//! make the two other variants of a unit: one that only spends fuel, and one that counts the cost of a call.
//!
//! # Adding a coverage criterion
//!
//! `statements.rs` is the shortest example to follow.
//!
//! 1. In `casewright-model`, add a `Criterion` (also to `Criterion::ALL`) and a `Role` for its sites. `catalog.rs` there
//!    maps the role back to the criterion, names its goals, and tells the criterion from such a name.
//! 2. Add a file here that calls `add_site` and inserts a probe wherever `asks` says so, and call it from `walk.rs`.
//! 3. If `cw_mark` and `cw_flag` are not enough, declare a probe in `runtime/probes.h` and define it in
//!    `runtime/criteria.c`, which both a worker and a project's own build get.
//! 4. Word its tests in `write/naming.rs` and `write/reasons.rs`. In `casewright-pipeline`, `generate/reporting.rs` says
//!    why a goal was missed.
//! 5. Describe it in `docs/criteria.md`.
//!
//! The search needs no change, as it knows only sites and what is wanted of them.

mod boundary;
mod comparison;
mod counters;
mod dataflow;
mod decision;
mod family;
mod hazards;
mod instrumenter;
mod mcdc;
mod meter;
mod paths;
mod shape;
mod statements;
mod switch;
mod walk;

pub use counters::CostCounters;
pub use family::{Metric, ProbeFamily};
pub use instrumenter::{Instrumented, ProbePlan};
pub use meter::meter;
pub use walk::{instrument, probed_bodies};
