//! A function's flow of control, and what follows from it: its paths, its definition-use pairs, and what
//! each parameter can affect.

mod definitions;
mod graph;
mod influence;
mod paths;

pub use definitions::{Access, accesses};
pub use graph::Graph;
pub use influence::{influences, widen_recursive};
pub use paths::{MAX_PATHS, Turn, paths};
