//! `report.json` and every view of it. Nothing here knows how results were found.

mod answers;
mod carry;
mod format;
mod justify;
mod merge;
mod plot;
mod problems;
mod read;
mod scores;
mod source;
mod summary;
mod trace;
mod verdicts;
mod views;

pub use answers::*;
pub use format::*;
pub use justify::{Claim, Justification, justify};
pub use merge::Merged;
pub use plot::{Line, Plot};
pub use scores::{Score, percent, scores};
pub use trace::{exact, trace_csv};
pub use views::Format;

/// A unit's results, for a terminal.
pub fn summary(unit: &Unit) -> String {
    match (&unit.worst, &unit.falsification) {
        (Some(worst), _) => verdicts::worst(unit, worst),
        (_, Some(result)) => verdicts::falsification(unit, result),
        _ => summary::summary(unit),
    }
}
