//! Experiment plans and statistics. Nothing here knows C.
