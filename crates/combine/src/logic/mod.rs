//! Constraints: what they say, whether a row obeys them, and whether part of a row can.

mod checker;
mod compiled;
mod component;
mod handler;
mod level_set;
mod pair_tables;
mod propagator;
mod rule;
mod sat;

pub use checker::Checker;
pub use handler::ConstraintHandler;
pub use rule::{Circuit, Rule, Wire};
pub use sat::{Literal, Sat};

/// The fewest levels of a *wide* column. The SAT solver handles levels one by one, so rules over wide columns
/// are worked out on whole sets of levels first.
const WIDE: usize = 32;
