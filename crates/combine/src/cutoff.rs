//! When the SAT solver must give up: after the budget, or after Ctrl-C.
//!
//! A short budget should still give a table, so easy questions are always answered, and hard ones
//! share a small allowance once the time is up. Both are counted in the solver's steps, not in
//! seconds, so that an everyday model gets its table however busy the machine is.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

/// The most steps of an easy question. A step is one propagation of the solver.
pub(crate) const EASY_STEPS: u64 = 2_000;
/// The steps that hard questions may still take once the time is up: about half a second.
const ALLOWANCE: u64 = 4_000_000;

/// The end of the time for questions about a model's constraints. Clones share one allowance.
#[derive(Debug, Clone)]
pub struct Cutoff {
    began: Instant,
    budget: Option<Duration>,
    interrupted: Option<&'static AtomicBool>,
    steps: Arc<HardSteps>,
}

/// The steps that hard questions have taken, before and after the time was up.
#[derive(Debug, Default)]
struct HardSteps {
    in_time: AtomicU64,
    late: AtomicU64,
}

/// A cutoff that never comes.
impl Default for Cutoff {
    fn default() -> Self {
        Self::new(None, None)
    }
}

impl Cutoff {
    /// The time is up when `budget` has passed from now, or when `interrupted` is raised.
    pub fn new(budget: Option<Duration>, interrupted: Option<&'static AtomicBool>) -> Self {
        Self { began: Instant::now(), budget, interrupted, steps: Arc::default() }
    }

    /// What is left of the budget, if there is one.
    pub fn time_left(&self) -> Option<Duration> {
        self.budget.map(|budget| budget.saturating_sub(self.began.elapsed()))
    }

    fn has_come(&self) -> bool {
        let is_interrupted = self.interrupted.is_some_and(|flag| flag.load(Ordering::Relaxed));
        is_interrupted || self.time_left() == Some(Duration::ZERO)
    }

    /// Books steps of a hard question, and tells whether the solver may go on.
    pub(crate) fn spend(&self, steps: u64) -> bool {
        if self.has_come() {
            return self.steps.late.fetch_add(steps, Ordering::Relaxed) < ALLOWANCE;
        }
        self.steps.in_time.fetch_add(steps, Ordering::Relaxed);
        true
    }

    /// The time that a search should leave unused, because finishing and checking its table ask
    /// the same questions again. It is zero where the allowance is enough for that.
    pub(crate) fn reserve(&self) -> Duration {
        if self.steps.in_time.load(Ordering::Relaxed) < ALLOWANCE / 4 {
            return Duration::ZERO;
        }
        2 * self.began.elapsed()
    }
}
