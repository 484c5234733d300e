//! `report.json` and every view of it. Nothing here knows how results were found.

mod format;
mod justify;
mod summary;

pub use format::*;
pub use justify::{Claim, Justification, justify};
pub use summary::{percent, summary};
