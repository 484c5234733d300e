//! Measured calls that never return. What they cost until they end still counts against a limit.

use casewright_model::{Cost, Ending, FIRST_PLACE, FaultKind, Figures, Hit, Relaxation, TestCase, Traces};

use crate::Space;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Abort {
    Fault(FaultKind),
    /// The call asked for more memory than a worker has.
    OutOfMemory,
}

#[derive(Debug, Clone)]
pub struct Aborted {
    pub test: TestCase,
    pub cause: Abort,
    /// What the call had cost when it ended. The stack is not known.
    pub costs: Figures,
}

/// What a measured call that did not return had cost, from the counters of its places.
pub fn costs_so_far(hits: &[Hit]) -> Figures {
    let mut costs = Figures::default();
    for hit in hits {
        if hit.site >= FIRST_PLACE {
            costs[Cost::Steps as usize] = costs[Cost::Steps as usize].saturating_add(hit.distance);
            costs[Cost::Instructions as usize] =
                costs[Cost::Instructions as usize].saturating_add(hit.operands[1]);
        } else if hit.site == Cost::Heap as u32 {
            costs[Cost::Heap as usize] = hit.distance;
        }
    }
    costs
}

impl Aborted {
    /// Gives none unless the run with this index ended within its last call, through no fault of the test.
    pub fn of(space: &Space, test: &TestCase, traces: &Traces, index: usize) -> Option<Self> {
        let trace = &traces.traces[index];
        if trace.ending == Ending::Returned || usize::from(trace.last_step) + 1 != test.steps.len() {
            return None;
        }
        let costs = costs_so_far(traces.hits_of(index));
        let cause = match trace.ending {
            Ending::Abandoned if costs[Cost::Heap as usize] > 0 => Abort::OutOfMemory,
            Ending::Fault(fault) if fault.kind != FaultKind::Hang => Abort::Fault(fault.kind),
            _ => return None,
        };
        let doubts = match cause {
            Abort::OutOfMemory | Abort::Fault(FaultKind::StackOverflow) => space.relaxations(test),
            Abort::Fault(kind) => space.excuses(test, kind),
        };
        let is_fair = doubts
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

    /// Higher is costlier.
    pub fn rank(&self, cost: Cost) -> u64 {
        if self.is_unbounded(cost) { u64::MAX } else { self.costs[cost as usize] }
    }
}
