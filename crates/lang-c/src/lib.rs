//! The C front end: libclang, contracts, instrumentation, the worker's runtime, and writing tests.
//!
//! Nothing here knows how the search works.

mod analysis;
mod build;
mod cache;
mod compile_commands;
mod contract;
mod double;
mod error;
mod extents;
mod facts;
mod fingerprint;
mod flags;
mod flow;
mod focus;
mod guard;
mod harness;
mod instructions;
mod instrument;
mod limits;
mod locate;
mod mutation;
mod names;
mod parallel;
mod property;
mod recheck;
mod replay;
mod screening;
mod settings;
mod source;
mod stored_names;
mod stubs;
mod syntax;
mod toolchain;
mod verify;
mod write;

pub use analysis::{Analysis, Request, glob_set};
pub use build::BuiltWorker;
pub use compile_commands::{Project, read_project};
pub use double::{BOARD_VARIABLE, INCLUDER_EXTENSIONS, Marks};
pub use error::Error;
pub use flags::Flags;
pub use focus::Subject;
pub use instrument::{DecisionInfo, Role, SiteInfo};
pub use locate::Place;
pub use mutation::{Fate, MutantInfo, Operator, Operators};
pub use parallel::{STACK_BYTES, map as parallel_map};
pub use property::{Claims, Stepping, UNEVALUATED, Watch, parse as parse_property};
pub use recheck::Standing;
pub use replay::{Counterexample, Measurement, Replay};
pub use settings::{Contracts, FunctionContract};
pub use source::SourceFile;
pub use toolchain::{Toolchain, diagnose};
pub use verify::Verifier;
pub use write::{CostlyTest, Framework, SuiteText, Writer};
