//! The commands that read C, as users run them, with real compilers and real frameworks.

mod algorithms;
mod bad_input;
mod cases;
mod contracts;
mod criteria;
mod existing_suites;
mod falsify;
mod findings;
mod frameworks;
mod fuzzed;
mod hostile_units;
mod installation;
mod instrumentation;
mod isolation;
mod limits;
mod mishaps;
mod mutation;
mod parts;
mod projects;
mod reports;
mod search;
mod second_runs;
mod studies;
mod support;
mod watching;
mod worst;
