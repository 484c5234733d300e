//! Stand-ins for what the unit calls but does not have. The worker and the written test share their text,
//! so the search finds only what a test can do.

pub mod library;
mod stub;
mod text;

pub use stub::{
    Linkage, MAX_ANSWERS, MAX_BYTE_ANSWERS, Output, PLACEHOLDER_BYTES, Stub, StubBehaviour, Writing,
};
pub use text::ANSWER_MACROS;
