//! Plans, stored trials, statistics and pages, with made-up trials in place of searches.

mod plans;
mod results;
mod scipy;
mod storage;
mod support;
