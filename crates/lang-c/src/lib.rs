//! The C front end: libclang, contracts, instrumentation, the worker's runtime, and writing tests.
//!
//! Nothing here knows how the search works.

mod analysis;
mod build;
mod compile_commands;
mod contract;
mod error;
mod facts;
mod flags;
mod harness;
mod instrument;
mod mutation;
mod names;
mod parallel;
mod settings;
mod source;
mod stubs;
mod syntax;
mod toolchain;
mod verify;
mod write;

pub use analysis::{Analysis, Request, glob_set};
pub use build::{BuiltWorker, Place};
pub use compile_commands::{Project, read_project};
pub use error::Error;
pub use flags::Flags;
pub use instrument::{DecisionInfo, Role, SiteInfo};
pub use mutation::{Fate, MutantInfo, Operator, Operators};
pub use parallel::STACK_BYTES;
pub use settings::{Contracts, FunctionContract};
pub use source::SourceFile;
pub use toolchain::{Toolchain, diagnose};
pub use verify::Verifier;
pub use write::{Framework, SuiteText, Writer};
