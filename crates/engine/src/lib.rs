//! Making and varying test cases, fitness, the archive, reduction and the choice of checks.
//!
//! Nothing here knows C or the terminal.

mod archive;
mod campaign;
mod checks;
mod enrich;
mod findings;
mod fitness;
mod lane;
mod nodes;
mod runner;
mod shrink;
mod simplicity;
mod space;
mod suite;
mod vary;

pub use campaign::{Harvest, Progress, SearchSettings, search};
pub use casewright_search::AlgorithmName;
pub use checks::Check;
pub use findings::{Finding, reduce_findings};
pub use fitness::{Miss, proven_pair};
pub use space::Space;
pub use suite::{SuiteTest, build_suite};
