//! The file of test cases that a second run starts from.
//!
//! A test case in memory is made of indexes, which any edit of the source shifts. The store has names in their place.
//! Nothing here knows C: a test's text is only carried along.

mod file;
mod fit;
mod format;
mod migrate;
mod names;
mod renames;
mod spell;

pub use file::{Error, VERSION};
pub use fit::{Fitted, Fitter, Misfit};
pub use format::{Parameter, Reason, Store, StoredStep, StoredTest, Watch};
pub use names::Names;
pub use spell::spell;
