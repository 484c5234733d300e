//! Constraints: what they say, whether a row obeys them, and whether part of a row can.

mod checker;
mod compiled;
mod level_set;
mod oracle;
mod pair_tables;
mod part;
mod propagator;
mod rule;
mod sat;

pub use checker::Checker;
pub use oracle::Oracle;
pub use rule::{Circuit, Rule, Wire};
pub use sat::{Literal, Sat};

/// A column of this many levels or more is *wide*. The SAT solver handles levels one by one, so
/// rules over wide columns are worked out on whole sets of levels first.
const WIDE: usize = 32;
