//! Killing mutants: whether a written test would, the search for tests that do, and their place in a suite.

mod credit;
mod hunt;
mod score;
mod verdict;

pub use credit::{Credits, TRIAL_FUEL};
pub use hunt::Hunt;
pub use score::first_killers;
pub use verdict::{affordable, infected};
