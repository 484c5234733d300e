//! One lane's search for kills: reach a mutant, infect the state, and carry the difference to a check.
//!
//! Distances guide the first two. For the third, tests that infect a mutant are kept as leads and varied.

use std::cell::Cell;
use std::io;
use std::sync::Arc;

use casewright_model::{Ending, Hit, MutantId, RunOptions, TestCase, Traces};
use casewright_search::{Goal, Rng, Standing};

use super::verdict::{Verdict, affordable, infected};
use crate::Space;
use crate::entry::{Entry, Kept};
use crate::runner::Runner;
use crate::scoring::forget_distances;

const MAX_LEADS: usize = 6;
/// Of the mutants that a candidate infects, only so many are run on it: those that were run least.
const TRIALS_FOR_A_CANDIDATE: usize = 4;
/// For the trials of a test that is new to the hunt.
const THOROUGH_FUEL: u64 = 4_000_000;
/// A difference that no check can hold is costly to look into, and tends to recur.
const FALSE_ALARM_TRIALS: u64 = 16;
/// A kill that takes relaxations is searched on for one that takes none, but less.
const BOLD_KILL_DISCOUNT: u64 = 8;

#[derive(Clone)]
pub struct Kill {
    pub mutant: MutantId,
    pub entry: Arc<Entry>,
}

#[derive(Default)]
struct Quarry {
    /// The test that came closest while none infects it, and then a sample of those that do.
    leads: Vec<Kept>,
    infections: usize,
    trials: u64,
    effort: Cell<u64>,
    is_settled: bool,
    kill: Option<Arc<Entry>>,
}

#[derive(Default)]
pub struct Hunt {
    quarries: Vec<Quarry>,
    /// The mutants that are reached and not settled.
    pub open: Vec<Goal>,
    /// Kills for the other lanes.
    pub news: Vec<Kill>,
    ignores_distances: bool,
}

impl Quarry {
    fn discount(&self) -> u64 {
        if self.kill.is_some() { BOLD_KILL_DISCOUNT } else { 1 }
    }
}

impl Hunt {
    pub fn new(space: &Space, ignores_distances: bool) -> Self {
        Self {
            ignores_distances,
            quarries: space.program.mutants.iter().map(|_| Quarry::default()).collect(),
            ..Self::default()
        }
    }

    pub fn kills(&self) -> impl Iterator<Item = Option<&Arc<Entry>>> {
        self.quarries.iter().map(|quarry| quarry.kill.as_ref())
    }

    pub fn survivors(&self) -> impl Iterator<Item = MutantId> {
        (0..)
            .zip(&self.quarries)
            .filter(|(_, quarry)| !quarry.is_settled && quarry.kill.is_none())
            .map(|(id, _)| id)
    }

    pub fn staleness(&self, mutant: Goal) -> u64 {
        let quarry = &self.quarries[mutant as usize];
        quarry.effort.get() * quarry.discount()
    }

    /// A test to go on from. Counts as effort on the mutant.
    pub fn lead(&self, mutant: Goal, rng: &mut Rng) -> Option<&Kept> {
        let quarry = &self.quarries[mutant as usize];
        let lead = rng.pick(&quarry.leads)?;
        quarry.effort.update(|effort| effort + lead.entry.cost);
        Some(lead)
    }

    /// The closest test, while none infects the mutant.
    pub fn closest(&self, mutant: Goal) -> Option<&Kept> {
        let quarry = &self.quarries[mutant as usize];
        quarry.leads.first().filter(|_| quarry.infections == 0)
    }

    pub fn effort(&self, mutant: Goal) -> &Cell<u64> {
        &self.quarries[mutant as usize].effort
    }

    pub fn standing(&self, mutant: Goal) -> Standing {
        match &self.quarries[mutant as usize] {
            Quarry { is_settled: true, .. } => Standing::Idle,
            Quarry { kill: Some(_), .. } => Standing::Minor,
            quarry if quarry.leads.is_empty() => Standing::Remote,
            _ => Standing::Open,
        }
    }

    /// Stops looking at a mutant.
    pub fn settle(&mut self, runner: &mut Runner, mutant: MutantId) {
        let quarry = &mut self.quarries[mutant as usize];
        (quarry.is_settled, quarry.leads) = (true, Vec::new());
        self.open.retain(|&open| open != mutant);
        runner.mutants.iter_mut().for_each(|executor| executor.retire(mutant));
    }

    /// Gives whether the kill is the best so far.
    pub fn accept(&mut self, runner: &mut Runner, kill: &Kill) -> bool {
        let known = &mut self.quarries[kill.mutant as usize].kill;
        let is_better = known.as_ref().is_none_or(|known| kill.entry.relaxations < known.relaxations);
        if is_better {
            *known = Some(Arc::clone(&kill.entry));
        }
        if kill.entry.relaxations.is_empty() {
            self.settle(runner, kill.mutant);
        }
        is_better
    }

    fn note(&mut self, hit: &Hit, rng: &mut Rng, entry: &mut dyn FnMut() -> Arc<Entry>) {
        let quarry = &mut self.quarries[hit.site as usize];
        if quarry.leads.is_empty() {
            self.open.push(hit.site);
        }
        if hit.took(true) {
            if quarry.infections == 0 {
                quarry.leads.clear();
            }
            quarry.infections += 1;
            if quarry.leads.len() < MAX_LEADS {
                quarry.leads.push(Kept { entry: entry(), hit: *hit });
            } else if rng.one_in(quarry.infections.min(64)) {
                // Of two leads the larger gives way, so that the sample drifts without bloating.
                let places = [rng.below(MAX_LEADS), rng.below(MAX_LEADS)];
                let place =
                    places.into_iter().max_by_key(|&place| quarry.leads[place].entry.rank).unwrap_or(0);
                quarry.leads[place] = Kept { entry: entry(), hit: *hit };
            }
        } else if quarry.infections == 0
            && quarry.leads.first().is_none_or(|lead| hit.distance < lead.hit.distance)
        {
            quarry.effort.update(|effort| effort - effort / 4);
            quarry.leads = vec![Kept { entry: entry(), hit: *hit }];
        }
    }

    /// Runs a batch and some of the mutants that it infects, with `is_thorough` many. Gives the batch's traces.
    pub fn run(
        &mut self,
        runner: &mut Runner,
        batch: &[TestCase],
        fuel: u32,
        is_thorough: bool,
        rng: &mut Rng,
    ) -> io::Result<Traces> {
        let (space, mut sensed) = (runner.space, runner.sense(batch, fuel)?);
        if self.ignores_distances {
            forget_distances(&mut sensed);
        }
        let mut pairs = Vec::new();
        for (index, test) in
            batch.iter().enumerate().filter(|(index, _)| sensed.traces[*index].ending == Ending::Returned)
        {
            let (relaxations, mut entry) = (space.relaxations(test), None);
            let mut entry = || {
                Arc::clone(entry.get_or_insert_with(|| Entry::new(test, relaxations, &sensed.traces[index])))
            };
            sensed.hits_of(index).iter().for_each(|hit| self.note(hit, rng, &mut entry));
            let could_improve = |mutant: &MutantId| {
                self.quarries[*mutant as usize]
                    .kill
                    .as_ref()
                    .is_none_or(|kill| relaxations < kill.relaxations)
            };
            let mut chosen: Vec<MutantId> = infected(sensed.hits_of(index)).filter(could_improve).collect();
            let count = affordable(&sensed.traces[index], if is_thorough { THOROUGH_FUEL } else { 0 })
                .max(TRIALS_FOR_A_CANDIDATE);
            if chosen.len() > count {
                chosen.select_nth_unstable_by_key(count, |&mutant| {
                    let quarry = &self.quarries[mutant as usize];
                    (quarry.trials * quarry.discount(), mutant)
                });
                chosen.truncate(count);
            }
            for mutant in chosen {
                self.quarries[mutant as usize].trials += 1;
                pairs.push((index, mutant));
            }
        }
        let verdicts = runner.examine(batch, &sensed, &pairs)?;
        for (&(index, mutant), verdict) in pairs.iter().zip(verdicts) {
            let (test, quarry) = (&batch[index], &mut self.quarries[mutant as usize]);
            if quarry.is_settled || verdict == Verdict::Survives {
                continue;
            }
            // The worker for mutants has fewer sanitizers.
            let options = RunOptions::with_fuel(fuel.saturating_mul(8));
            if verdict.is_kill() && runner.run_one(test, options)?.traces[0].ending == Ending::Returned {
                let kill = Kill {
                    mutant,
                    entry: Entry::new(test, space.relaxations(test), &runner.traces.traces[0]),
                };
                if self.accept(runner, &kill) {
                    self.news.push(kill);
                }
            } else {
                quarry.trials += FALSE_ALARM_TRIALS;
            }
        }
        Ok(sensed)
    }
}
