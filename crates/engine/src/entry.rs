//! A test that is kept, with what it costs and how it ranks.

use std::sync::Arc;

use casewright_model::{Ending, Hit, Relaxations, TestCase, Trace};

/// What a run costs beyond its fuel, in fuel.
const RUN_OVERHEAD: u64 = 100;

pub struct Entry {
    pub test: TestCase,
    pub relaxations: Relaxations,
    pub fuel: u32,
    /// Of making and running a variant, in fuel.
    pub cost: u64,
    /// Less is better: fewer relaxations, then less size and fuel.
    pub rank: u64,
}

#[derive(Clone)]
pub struct Kept {
    pub entry: Arc<Entry>,
    pub hit: Hit,
}

/// Loop counts that differ by less than about a factor of two say nothing new.
#[inline]
pub fn bucket(count: u8) -> usize {
    const FIRST: [u8; 16] = [0, 0, 1, 2, 3, 3, 3, 3, 4, 4, 4, 4, 4, 4, 4, 4];
    usize::from(
        FIRST.get(usize::from(count)).copied().unwrap_or(5 + u8::from(count >= 32) + u8::from(count >= 128)),
    )
}

pub fn cost(trace: &Trace) -> u64 {
    RUN_OVERHEAD + u64::from(trace.fuel_used) + u64::from(trace.size.min(1 << 20) / 2)
}

pub fn rank(relaxations: Relaxations, trace: &Trace) -> u64 {
    relaxations.severity() << 40 | (u64::from(trace.size) + u64::from(trace.fuel_used / 32))
}

/// Tests that are within a factor of two in size and fuel are about equally good to go on from.
pub fn bulk(trace: &Trace) -> u32 {
    (rank(Relaxations::NONE, trace) + 1).ilog2()
}

impl Entry {
    pub fn new(test: &TestCase, relaxations: Relaxations, trace: &Trace) -> Arc<Self> {
        let mut test = test.clone();
        if trace.ending != Ending::Returned {
            test.steps.truncate(usize::from(trace.last_step) + 1);
        }
        Arc::new(Self {
            test,
            relaxations,
            fuel: trace.fuel_used,
            cost: cost(trace),
            rank: rank(relaxations, trace),
        })
    }
}

/// Enough for a test that spent so much to run again, also with a change or two.
pub fn ample(fuel: u32) -> u32 {
    fuel.saturating_mul(2).saturating_add(10_000)
}
