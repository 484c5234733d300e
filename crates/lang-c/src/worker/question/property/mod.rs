//! Safety properties: reading them, and making a worker measure how near a run comes to breaking one.
//!
//! `claim` leads through the stages:
//!
//! 1. `tokens` and `parse` read the user's text into a `formula`, which `check` and `windows` may refuse.
//! 2. For a claim over several steps, `planning` makes a `scenario`, with `participants` and `surroundings`.
//! 3. `monitor` writes the C that measures the formula, and `segment` the C that runs a scenario.
//!
//! Afterwards, `breach` finds the step at which a recorded run went wrong.

mod breach;
mod check;
mod claim;
mod formula;
mod monitor;
mod parse;
mod participants;
mod planning;
mod scenario;
mod scope;
mod segment;
mod surroundings;
mod tokens;
mod windows;

pub use breach::find_breach;
pub use claim::Property;
pub use formula::{Formula, Window};
pub use parse::parse;
pub use scenario::{Scenario, ScenarioCall};
pub use scope::{old_declarations, scope_of_call};
pub use segment::{SHAPES, SIGNALS, SegmentArguments};
