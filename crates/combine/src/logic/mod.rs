//! Constraints: what they say, whether a row obeys them, and whether part of a row can.

mod checker;
mod oracle;
mod rule;
mod sat;

pub use checker::Checker;
pub use oracle::Oracle;
pub use rule::{Circuit, Rule, Wire};
pub use sat::{Literal, Sat};
