//! The seam between the pipeline and a language: the traits that a front end implements, and the data that they pass.
//!
//! A [`FrontEnd`] reads a unit and gives a [`Subject`]. That builds a [`Harness`], which runs and writes tests.
//! Nothing here knows any language.

mod claim;
mod costs;
mod error;
mod existing_suite;
mod front_end;
mod harness;
mod names;
mod paths;
mod subject;
mod tables;
mod text;

pub use claim::{
    Assertion, Claim, ClaimFocus, Counterexample, Evidence, Premise, Replay, Replayer, Series, UNEVALUATED,
    Wait, margin,
};
pub use costs::{CostFocus, CostMeter, CountedPlace, Measurement};
pub use error::{Error, Result};
pub use existing_suite::{BOARD_VARIABLE, Marks, SuiteMeter};
pub use front_end::{FrontEnd, Question, Request, UnitFiles};
pub use harness::{Confirmed, FileOutcome, Harness, Kill, Occasion, TestFailure, TestOutcome};
pub use names::{glob_set, identifier_of, suggestion, words_of};
pub use paths::{digest_of_files, is_same_file, located, relative};
pub use subject::{AffectedFunctions, FileDiff, Focus, Subject};
pub use tables::{ConstantTable, TableTest};
pub use text::{CommentStyle, Draft, OutputFile, Statement, SuiteFiles};
