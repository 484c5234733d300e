//! The file of test cases that a second run starts from.
//!
//! A test case in memory is made of indexes, which any edit of the source shifts. The store has names in their place.
//! Nothing here knows C: a test's text is only carried along.

mod arguments;
mod file;
mod fit;
mod format;
mod migrate;
mod names;
mod renames;
mod siblings;
mod spell;

pub use file::{Error, VERSION};
pub use fit::{Fitted, Fitter, Misfit};
pub use format::{CheckSlot, Parameter, Reason, SearchedFunction, Store, StoredStep, StoredTest};
pub use names::{Names, spell_reading};
pub use spell::spell;
