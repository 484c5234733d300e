//! `report.json` and every view of it. Nothing here knows how results were found.

mod format;
mod summary;

pub use format::*;
pub use summary::summary;
