//! `gen` as users run it, with real compilers and real frameworks.

mod bad_input;
mod cases;
mod contracts;
mod findings;
mod frameworks;
mod instrumentation;
mod isolation;
mod projects;
mod search;
mod support;
