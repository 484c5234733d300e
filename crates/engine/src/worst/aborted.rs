//! Measured calls that never return. What they cost until they end still counts against a limit.

use casewright_model::{Cost, Counters, Ending, FaultKind, Figures, Relaxation, TestCase, Traces};

use crate::Space;

/// Why a measured call did not return.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Abort {
    Fault(FaultKind),
    /// The call asked for more memory than a worker has.
    OutOfMemory,
}

/// A test whose measured call did not return.
#[derive(Debug, Clone)]
pub struct Aborted {
    pub test: TestCase,
    pub cause: Abort,
    /// What the call had cost when it ended. The stack is not known.
    pub costs: Figures,
}

/// What a measured call that did not return had cost, from the counters of its places.
pub fn costs_so_far(counters: Counters) -> Figures {
    let mut costs = Figures::default();
    costs[Cost::Steps as usize] = counters.places().map(|visits| visits.in_call).fold(0, u64::saturating_add);
    costs[Cost::Instructions as usize] =
        counters.places().map(|visits| visits.instructions).fold(0, u64::saturating_add);
    costs[Cost::Heap as usize] = counters.costs().map_or(0, |recorded| recorded[Cost::Heap as usize]);
    costs
}

impl Aborted {
    /// The run with this index, if it ended within its last call, through no fault of the test.
    pub fn of(space: &Space, test: &TestCase, traces: &Traces, index: usize) -> Option<Self> {
        let trace = &traces.traces[index];
        if trace.ending == Ending::Returned || usize::from(trace.last_step) + 1 != test.steps.len() {
            return None;
        }
        let costs = costs_so_far(Counters(traces.hits_of(index)));
        let cause = match trace.ending {
            Ending::Abandoned if costs[Cost::Heap as usize] > 0 => Abort::OutOfMemory,
            Ending::Fault(fault) if fault.kind != FaultKind::Hang => Abort::Fault(fault.kind),
            _ => return None,
        };
        let to_blame = match cause {
            Abort::OutOfMemory | Abort::Fault(FaultKind::StackOverflow) => space.relaxations(test),
            Abort::Fault(kind) => space.relaxations_to_blame(test, kind),
        };
        let is_fair = to_blame
            .iter()
            .all(|relaxation| matches!(relaxation, Relaxation::OddStub | Relaxation::ForgedState));
        is_fair.then(|| Self { test: test.clone(), cause, costs })
    }

    /// Whether the call outgrew the worker, so that no figure for this cost can be given.
    pub fn is_unbounded(&self, cost: Cost) -> bool {
        match self.cause {
            Abort::OutOfMemory => cost == Cost::Heap,
            Abort::Fault(kind) => kind == FaultKind::StackOverflow,
        }
    }

    /// A figure by which aborted calls are compared. Higher is costlier.
    pub fn rank(&self, cost: Cost) -> u64 {
        if self.is_unbounded(cost) { u64::MAX } else { self.costs[cost as usize] }
    }
}
