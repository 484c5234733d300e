//! The many independent objective algorithm (Arcuri, 2018): a small population for each goal, and most effort for
//! the goals that gained last.
//!
//! It departs from the paper in two ways. It comes into focus after a number of runs and not a share of the budget,
//! so that a timed search can be repeated by its runs. And the mutations of one sample run side by side.

use std::collections::BTreeMap;

use crate::aim::{Aim, Scored};
use crate::genetic::Breeder;
use crate::problem::{Algorithm, Fitness, Goal, Problem, Scores, Standing};
use crate::rng::Rng;
use crate::settings::{Genetic, Mio};

/// The paper learns after each run. This many go together, so that a worker is worth waking.
const BATCH: usize = 32;

struct Target<C> {
    /// Best first.
    members: Vec<Scored<C>>,
    samples_without_gain: u64,
    discount: u64,
}

pub struct ManyIndependent<C> {
    settings: Mio,
    breeder: Breeder,
    targets: BTreeMap<Goal, Target<C>>,
    runs: u64,
    samples: u64,
}

impl<C> ManyIndependent<C> {
    pub fn new(settings: Mio) -> Self {
        // It only mutates, which has no settings.
        Self {
            settings,
            breeder: Breeder::new(Genetic::default()),
            targets: BTreeMap::new(),
            runs: 0,
            samples: 0,
        }
    }

    /// What a setting is now, on its way from exploration to focus.
    fn now(&self, first: f64, last: f64) -> f64 {
        first + (last - first) * (self.runs as f64 / f64::from(self.settings.focus_after)).min(1.0)
    }
}

impl<P: Problem> Algorithm<P> for ManyIndependent<P::Candidate> {
    fn ask(&mut self, problem: &P, rng: &mut Rng, count: usize, batch: &mut Vec<P::Candidate>) {
        let random_rate = self.now(self.settings.random_rate, 0.0);
        let mutations = self.now(1.0, self.settings.mutations.into()).round() as usize;
        while batch.len() < count.min(BATCH) {
            self.samples += 1;
            let targets = self.targets.iter_mut();
            match targets.min_by_key(|(_, target)| (target.samples_without_gain + 1) * target.discount) {
                Some((&goal, target)) if !rng.chance(random_rate) => {
                    target.samples_without_gain += 1;
                    let aim = Aim::at(problem, Some(goal));
                    let parent = &target.members[rng.below(target.members.len())].candidate;
                    let count = mutations.min(count - batch.len());
                    batch.extend((0..count).map(|_| self.breeder.mutated(&aim, parent, rng)));
                }
                _ => batch.push(problem.random(None, rng)),
            }
        }
    }

    fn tell(&mut self, problem: &P, batch: &mut Vec<P::Candidate>, scores: &dyn Scores) {
        self.runs += batch.len() as u64;
        let size = self.now(self.settings.population.into(), 1.0).round() as usize;
        let is_near = |goal: &Goal| matches!(problem.standing(*goal), Standing::Open | Standing::Minor);
        let (goals, mut all): (Vec<Goal>, _) =
            (problem.goals().iter().copied().filter(is_near).collect(), Vec::new());
        self.targets.retain(|goal, _| is_near(goal));
        for (index, candidate) in batch.iter().enumerate() {
            scores.fitnesses(index, &goals, &mut all);
            let bulk = scores.bulk(index);
            for (&goal, &fitness) in goals.iter().zip(&all).filter(|(_, fitness)| fitness.approach == 0) {
                let blank = || Target { members: Vec::new(), samples_without_gain: 0, discount: 1 };
                let target = self.targets.entry(goal).or_insert_with(blank);
                if fitness < target.members.first().map_or(Fitness::WORST, |best| best.fitness) {
                    target.samples_without_gain = 0;
                    target.discount = problem.standing(goal).discount().unwrap_or(1);
                }
                let place = target.members.partition_point(|member| member.rank() < (fitness, bulk));
                if place < size {
                    target.members.insert(place, Scored { candidate: candidate.clone(), fitness, bulk });
                }
                target.members.truncate(size);
            }
        }
    }

    fn iterations(&self) -> u64 {
        self.samples
    }
}
