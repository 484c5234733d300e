//! Success as a goal: how far the calls that fail have got, and which tests go on after a set-up has failed.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::Arc;

use casewright_model::{
    Ending, Hit, OperationId, Outcome, Program, RunOptions, SiteId, Step, StepSet, TestCase, Traces, Want,
};

use crate::Space;
use crate::runner::Runner;

/// The distance to success of a call that fails at once. Each site that a call gets to takes one off.
const MAX_DISTANCE: u64 = 1 << 16;
/// A site of the called function itself counts as so many, because its callees also have long ways to fail.
const OWN_SITE_WEIGHT: u64 = 16;

impl Space {
    /// The goals of success that still want a test.
    pub(crate) fn success_goals(&self) -> impl Iterator<Item = Outcome> {
        let goals = self.program.operations.iter().filter_map(|operation| operation.success_goal);
        goals.filter(|&goal| self.program.want(goal) == Want::Extra)
    }

    /// The functions that other calls build on, and whose success is still wanted.
    pub(crate) fn setup_functions(&self) -> BTreeSet<u32> {
        let operations = self.program.operations.iter().zip(&self.required);
        let setups = operations.filter(|(operation, is_required)| {
            **is_required || operation.products.iter().any(|product| !product.borrowed)
        });
        let goals = setups.filter_map(|(operation, _)| operation.success_goal);
        goals
            .filter(|&goal| self.program.want(goal) == Want::Extra)
            .map(|goal| self.program.function_of(goal))
            .collect()
    }

    /// The goal that stands for an ordinary use of an operation: its success, or else the entry of its function.
    pub(crate) fn main_goal(&self, id: OperationId) -> Option<Outcome> {
        let operation = self.operation(id);
        let function = *operation.reaches.first()?;
        let entry = self.program.sites.iter().position(|site| site.function == function)?;
        Some(operation.success_goal.unwrap_or(Outcome::new(entry as SiteId, true)))
    }

    /// Whether a step uses an object whose maker has `failed`, or requires a call that has.
    pub fn builds_on_failure(&self, steps: &[Arc<Step>], failed: StepSet) -> bool {
        if failed.is_empty() || !self.has_dependencies {
            return false;
        }
        steps.iter().enumerate().any(|(position, step)| {
            let is_built_on = |later: &Arc<Step>| {
                later.needs() >> step.id & 1 == 1
                    || self.operation(later.operation).requires.contains(&step.operation)
            };
            failed.contains(position) && steps[position + 1..].iter().any(is_built_on)
        })
    }
}

impl Runner<'_> {
    /// Whether a test goes on after a set-up has failed. It is run only if it has a set-up that can fail.
    pub fn builds_on_failure(&mut self, test: &TestCase, options: RunOptions) -> io::Result<bool> {
        let space = self.space;
        let mut fallible = StepSet::default();
        for (position, step) in test.steps.iter().enumerate() {
            if space.operation(step.operation).success.is_some() {
                fallible.insert(position);
            }
        }
        Ok(space.builds_on_failure(&test.steps, fallible)
            && space.builds_on_failure(&test.steps, self.run_one(test, options)?.traces[0].failed_steps))
    }
}

/// A call that did not succeed.
#[derive(Clone, Default)]
pub struct Attempt {
    /// It came back with a bad status. Otherwise an assertion stopped it.
    has_returned: bool,
    /// How far it got, in sites.
    depth: u64,
    /// What it did, in the order in which it first came to each site.
    hits: Vec<Hit>,
}

impl Attempt {
    pub fn is_made(&self) -> bool {
        self.has_returned || !self.hits.is_empty()
    }

    fn progress(&self) -> (bool, u64) {
        (self.has_returned, self.depth)
    }

    /// The outcome that the call would have needed to get further.
    ///
    /// A failure is passed up through conditions that no test got to go the other way. The first of those is its cause.
    pub fn obstacle(&self, program: &Program, is_reached: impl Fn(Outcome) -> bool) -> Option<Outcome> {
        let one_way = self.hits.iter().rev().filter(|hit| hit.took(false) != hit.took(true));
        let mut missed = one_way
            .map(|hit| Outcome::new(hit.site, hit.took(false)))
            .filter(|&outcome| matches!(program.want(outcome), Want::Goal | Want::Guide));
        if !self.has_returned {
            return missed.next();
        }
        missed.skip_while(|&outcome| is_reached(outcome)).take_while(|&outcome| !is_reached(outcome)).last()
    }
}

/// For each goal of success that a lane lacks, the call that got furthest.
pub struct Attempts(BTreeMap<Outcome, Attempt>);

impl Attempts {
    pub fn new(space: &Space) -> Self {
        Self(space.success_goals().map(|goal| (goal, Attempt::default())).collect())
    }

    /// The furthest attempts of several lanes.
    pub fn furthest_of<'a>(lanes: impl Iterator<Item = &'a Self>) -> BTreeMap<Outcome, Attempt> {
        let mut furthest = BTreeMap::<Outcome, Attempt>::new();
        for (&goal, attempt) in lanes.flat_map(|lane| &lane.0) {
            let known = furthest.entry(goal).or_default();
            if attempt.progress() > known.progress() {
                known.clone_from(attempt);
            }
        }
        furthest
    }

    /// Stops measuring the way to an outcome, which is now covered. Gives whether it was a goal of success.
    pub fn close(&mut self, outcome: Outcome) -> bool {
        self.0.remove(&outcome).is_some()
    }

    /// Gives the failed calls of a batch their distances to success. A status tells none, but a call that gets to more
    /// sites has usually passed more of its checks.
    pub fn measure(&mut self, space: &Space, batch: &[TestCase], traces: &mut Traces) {
        if self.0.is_empty() {
            return;
        }
        for (test, trace) in batch.iter().zip(&traces.traces) {
            let mut failed = trace.failed_steps;
            if matches!(trace.ending, Ending::Rejected(_)) && usize::from(trace.last_step) < test.steps.len()
            {
                failed.insert(trace.last_step.into());
            }
            for (position, step) in
                test.steps.iter().enumerate().filter(|(position, _)| failed.contains(*position))
            {
                let Some(goal) = space.operation(step.operation).success_goal else { continue };
                let Some(furthest) = self.0.get_mut(&goal) else { continue };
                let hits = &mut traces.hits[trace.hits.clone()];
                let is_of_call = |hit: &Hit| usize::from(hit.step) == position && hit.site != goal.site();
                let function = space.program.function_of(goal);
                let weight = |hit: &Hit| {
                    if space.program.sites[hit.site as usize].function == function {
                        OWN_SITE_WEIGHT
                    } else {
                        1
                    }
                };
                let depth = hits.iter().filter(|hit| is_of_call(hit)).map(weight).sum();
                let has_returned = trace.failed_steps.contains(position);
                if (has_returned, depth) > furthest.progress() {
                    *furthest = Attempt {
                        has_returned,
                        depth,
                        hits: hits.iter().copied().filter(is_of_call).collect(),
                    };
                }
                if let Some(hit) = hits.iter_mut().find(|hit| hit.site == goal.site() && !hit.took(true)) {
                    hit.distance = MAX_DISTANCE.saturating_sub(depth).max(1);
                }
            }
        }
    }
}
