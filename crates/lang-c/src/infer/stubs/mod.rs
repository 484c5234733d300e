//! Stand-ins for what the unit calls but does not have. The worker and the written test share their text,
//! so the search finds only what a test can do.

pub mod device;
pub mod library;
pub mod log;
pub mod streams;
mod stub;
mod text;
pub mod verbs;

pub use stub::{
    Linkage, MAX_ANSWERS, MAX_BYTE_ANSWERS, Output, PLACEHOLDER_BYTES, Stub, StubBehaviour, Writing,
};
pub use text::{ANSWER_MACROS, shared_definitions};
