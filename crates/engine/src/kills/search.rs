//! The mutant search of one lane: reach a mutant, infect the state, and carry the difference to a check.
//!
//! Distances guide the first two. For the third, tests that infect a mutant are kept as leads and varied.

use std::cell::Cell;
use std::io;
use std::sync::Arc;

use casewright_model::{Ending, Hit, MutantId, Relaxation, Relaxations, RunOptions, TestCase, Traces};
use casewright_search::{Goal, Rng, Standing};

use super::effect::{MutantEffect, MutantPairing, affordable_mutants, infected};
use crate::Space;
use crate::kept::{FinishedRun, KeptTest, Lead};
use crate::runner::Runner;
use crate::scoring::forget_distances;

const MAX_LEADS: usize = 6;
/// The fuel for running one test on many mutants.
const THOROUGH_FUEL: u64 = 4_000_000;
/// A difference that no check can hold counts as so many runs. It is costly to look into, and tends to recur.
const FALSE_ALARM_RUNS: u64 = 16;
/// A mutant that only a test with relaxations kills is still searched, but with so many times less effort.
const RELAXED_KILL_DISCOUNT: u64 = 8;

/// On how many of the mutants that it infects a test is run. Those that were run least go first.
#[derive(Clone, Copy)]
pub enum Thoroughness {
    FewMutants,
    ManyMutants,
}

/// A mutant, and a test that kills it.
#[derive(Clone)]
pub struct FoundKill {
    pub mutant: MutantId,
    pub killer: Arc<KeptTest>,
}

/// What the search knows of one mutant.
#[derive(Default)]
struct MutantState {
    /// The test that came closest while none infects it, and then a sample of those that do.
    leads: Vec<Lead>,
    infections: usize,
    /// How often it was run.
    runs: u64,
    /// The fuel spent on variants of its leads.
    effort: Cell<u64>,
    is_retired: bool,
    killer: Option<Arc<KeptTest>>,
}

impl MutantState {
    fn discount(&self) -> u64 {
        if self.killer.is_some() { RELAXED_KILL_DISCOUNT } else { 1 }
    }

    /// Whether a kill by a test with these relaxations would be the best so far.
    fn would_gain_from(&self, relaxations: Relaxations) -> bool {
        self.killer.as_ref().is_none_or(|killer| relaxations < killer.relaxations())
    }
}

/// One lane's search for tests that kill mutants.
#[derive(Default)]
pub struct MutantSearch {
    states: Vec<MutantState>,
    /// The mutants that are reached and not retired.
    pub open: Vec<Goal>,
    /// New kills, for the other lanes.
    pub discoveries: Vec<FoundKill>,
    ignores_distances: bool,
    mutants_per_candidate: usize,
}

impl MutantSearch {
    pub fn new(space: &Space, ignores_distances: bool) -> Self {
        Self {
            ignores_distances,
            mutants_per_candidate: space.pace().mutants_per_candidate(),
            states: space.program.mutants.iter().map(|_| MutantState::default()).collect(),
            ..Self::default()
        }
    }

    /// For each mutant, the best test that kills it.
    pub fn kills(&self) -> impl Iterator<Item = Option<&Arc<KeptTest>>> {
        self.states.iter().map(|state| state.killer.as_ref())
    }

    /// The mutants that are neither killed nor retired.
    pub fn survivors(&self) -> impl Iterator<Item = MutantId> {
        (0..)
            .zip(&self.states)
            .filter(|(_, state)| !state.is_retired && state.killer.is_none())
            .map(|(id, _)| id)
    }

    pub fn staleness(&self, mutant: Goal) -> u64 {
        let state = &self.states[mutant as usize];
        state.effort.get() * state.discount()
    }

    /// The next test to make a variant of. Its coming `variants` count as effort on the mutant.
    pub fn choose_parent(&self, mutant: Goal, variants: u64, rng: &mut Rng) -> Option<&Lead> {
        let state = &self.states[mutant as usize];
        let lead = rng.pick(&state.leads)?;
        state.effort.update(|effort| effort + variants * lead.kept.cost);
        Some(lead)
    }

    /// The closest test, while none infects the mutant.
    pub fn closest(&self, mutant: Goal) -> Option<&Lead> {
        let state = &self.states[mutant as usize];
        if state.infections == 0 { state.leads.first() } else { None }
    }

    pub fn effort(&self, mutant: Goal) -> &Cell<u64> {
        &self.states[mutant as usize].effort
    }

    pub fn standing(&self, mutant: Goal) -> Standing {
        match &self.states[mutant as usize] {
            MutantState { is_retired: true, .. } => Standing::Idle,
            MutantState { killer: Some(_), .. } => Standing::Minor,
            state if state.leads.is_empty() => Standing::Remote,
            _ => Standing::Open,
        }
    }

    /// Stops looking at a mutant.
    pub fn retire(&mut self, runner: &mut Runner, mutant: MutantId) {
        let state = &mut self.states[mutant as usize];
        state.is_retired = true;
        state.leads = Vec::new();
        self.open.retain(|&open| open != mutant);
        runner.retire(mutant);
    }

    /// Records a kill, and gives whether it is the best so far.
    pub fn accept(&mut self, runner: &mut Runner, kill: &FoundKill) -> bool {
        let state = &mut self.states[kill.mutant as usize];
        let is_better = state.would_gain_from(kill.killer.relaxations());
        if is_better {
            state.killer = Some(Arc::clone(&kill.killer));
        }
        if kill.killer.relaxations().is_empty() {
            self.retire(runner, kill.mutant);
        }
        is_better
    }

    /// Keeps a run as a lead for the mutant of `hit`, if it is worth that.
    fn offer(&mut self, run: &mut FinishedRun, hit: &Hit, rng: &mut Rng) {
        let state = &mut self.states[hit.site as usize];
        if state.leads.is_empty() {
            self.open.push(hit.site);
        }
        if hit.took(true) {
            if state.infections == 0 {
                state.leads.clear();
            }
            state.infections += 1;
            if state.leads.len() < MAX_LEADS {
                state.leads.push(run.keep_for(*hit));
            } else if rng.one_in(state.infections.min(64)) {
                // Of two leads the larger gives way, so that the sample drifts without bloating.
                let first = rng.below(MAX_LEADS);
                let second = rng.below(MAX_LEADS);
                let larger = std::cmp::max_by_key(first, second, |&index| state.leads[index].kept.rank);
                state.leads[larger] = run.keep_for(*hit);
            }
        } else if state.infections == 0
            && state.leads.first().is_none_or(|lead| hit.distance < lead.hit.distance)
        {
            state.effort.update(|effort| effort - effort / 4);
            state.leads = vec![run.keep_for(*hit)];
        }
    }

    /// Replaces `chosen` with the mutants to run a test on, out of those that its `hits` show to be infected.
    fn choose_mutants(
        &self,
        run: &FinishedRun,
        hits: &[Hit],
        thoroughness: Thoroughness,
        chosen: &mut Vec<MutantId>,
    ) {
        let state = |mutant: MutantId| &self.states[mutant as usize];
        chosen.clear();
        chosen.extend(infected(hits).filter(|&mutant| state(mutant).would_gain_from(run.rank.relaxations)));
        let few = self.mutants_per_candidate;
        let count = match thoroughness {
            Thoroughness::FewMutants => few,
            Thoroughness::ManyMutants => affordable_mutants(run.space, run.trace, THOROUGH_FUEL).max(few),
        };
        if chosen.len() > count {
            chosen.select_nth_unstable_by_key(count, |&mutant| {
                (state(mutant).runs * state(mutant).discount(), mutant)
            });
            chosen.truncate(count);
        }
    }

    /// Runs a batch, and then each test on some of the mutants that it infects. Gives the batch's traces.
    pub fn run(
        &mut self,
        runner: &mut Runner,
        batch: &[TestCase],
        fuel: u32,
        thoroughness: Thoroughness,
        rng: &mut Rng,
    ) -> io::Result<Traces> {
        let space = runner.space;
        let mut baseline = runner.run_baseline(batch, fuel)?;
        if self.ignores_distances {
            forget_distances(&mut baseline);
        }
        let mut pairings = Vec::new();
        let mut chosen = Vec::new();
        for (index, (test, trace)) in batch.iter().zip(&baseline.traces).enumerate() {
            let hits = baseline.hits_of(index);
            if trace.ending != Ending::Returned || hits.is_empty() {
                continue;
            }
            let mut run =
                FinishedRun::new(space, test, space.relaxations_of_run(test, trace.failed_steps), trace);
            for hit in hits {
                self.offer(&mut run, hit, rng);
            }
            self.choose_mutants(&run, hits, thoroughness, &mut chosen);
            for &mutant in &chosen {
                self.states[mutant as usize].runs += 1;
                pairings.push(MutantPairing { test: index, mutant });
            }
        }
        let effects = runner.mutant_effects(batch, &baseline, &pairings)?;
        for (&MutantPairing { test, mutant }, effect) in pairings.iter().zip(&effects) {
            if matches!(effect, MutantEffect::Survives) || self.states[mutant as usize].is_retired {
                continue;
            }
            if !(effect.is_kill() && self.confirm_kill(runner, &batch[test], mutant, effect, fuel)?) {
                self.states[mutant as usize].runs += FALSE_ALARM_RUNS;
            }
        }
        Ok(baseline)
    }

    /// Records a kill if its test also returns on the plain executor, which has more sanitizers. Gives whether
    /// the kill was worth the look.
    fn confirm_kill(
        &mut self,
        runner: &mut Runner,
        test: &TestCase,
        mutant: MutantId,
        effect: &MutantEffect,
        fuel: u32,
    ) -> io::Result<bool> {
        let space = runner.space;
        let mut relaxations = space.relaxations(test);
        if space.ends_with_setup(test) {
            return Ok(false);
        }
        if !effect.is_outward_kill() {
            // To read private state counts as much as to write it, so the search goes on for a kill that callers see.
            relaxations.add(Relaxation::ForgedState);
            if !self.states[mutant as usize].would_gain_from(relaxations) {
                return Ok(false);
            }
        }
        let trace = &runner.run_one(test, RunOptions::with_fuel(fuel.saturating_mul(8)))?.traces[0];
        if trace.ending != Ending::Returned {
            return Ok(false);
        }
        if space.builds_on_failure(&test.steps, trace.failed_steps) {
            relaxations.add(Relaxation::FailedSetup);
        }
        let kill = FoundKill { mutant, killer: KeptTest::new(space, test, relaxations, trace) };
        if self.accept(runner, &kill) {
            self.discoveries.push(kill);
        }
        Ok(true)
    }
}
