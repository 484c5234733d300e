//! A front end whose code under test is made of Rust closures. It lets tests drive the whole pipeline without a
//! compiler, and it is the smallest example of what a new language has to implement.
//!
//! A test describes its [`Code`], and gives that to a [`ClosureFrontEnd`]. Suites are written in a small script
//! language, and verified by reading that text back.

mod code;
mod comparison;
mod executor;
mod front_end;
mod harness;
mod machine;
mod script;
mod unit;

pub use code::{Code, Function};
pub use front_end::ClosureFrontEnd;
pub use machine::{Build, Call};
