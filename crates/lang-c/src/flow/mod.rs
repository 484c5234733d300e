//! A function's flow of control, and what follows from it: its paths and its definition-use pairs.

mod definitions;
mod graph;
mod paths;

pub use definitions::{Access, accesses};
pub use graph::Graph;
pub use paths::{MAX_PATHS, Turn, paths};
