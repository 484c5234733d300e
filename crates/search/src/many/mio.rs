//! The many independent objective algorithm (Arcuri, 2018): a small population for each goal, and most effort for
//! the goals that gained last.
//!
//! It departs from the paper in two ways. It comes into focus after a number of runs and not a share of the budget,
//! so that a timed search can be repeated by its runs. And the mutations of one sample run side by side.

use std::collections::BTreeMap;

use casewright_random::Rng;

use crate::genetic::Breeder;
use crate::optimiser::Scored;
use crate::problem::{Algorithm, Fitness, Goal, Problem, Scores, Standing};
use crate::settings::{Genetic, Mio};
use crate::subproblem::Subproblem;

/// The size of a batch. The paper learns after each run, but this many go together so that a worker is worth
/// waking.
const BATCH_SIZE: usize = 32;

/// The best candidates for one goal.
struct GoalPopulation<C> {
    /// The candidates, best first.
    members: Vec<Scored<C>>,
    samples_without_gain: u64,
    /// How many times less effort the goal deserves than an open one.
    discount: u64,
}

/// The algorithm `mio`.
pub struct ManyIndependent<C> {
    settings: Mio,
    breeder: Breeder,
    populations: BTreeMap<Goal, GoalPopulation<C>>,
    runs: u64,
    samples: u64,
}

impl<C> ManyIndependent<C> {
    pub fn new(settings: Mio) -> Self {
        // It only mutates, which has no settings.
        Self {
            settings,
            breeder: Breeder::new(Genetic::default()),
            populations: BTreeMap::new(),
            runs: 0,
            samples: 0,
        }
    }

    /// The present value of a setting that moves from `first` to `last` as the search comes into focus.
    fn current_value(&self, first: f64, last: f64) -> f64 {
        first + (last - first) * (self.runs as f64 / f64::from(self.settings.focus_after)).min(1.0)
    }
}

impl<P: Problem> Algorithm<P> for ManyIndependent<P::Candidate> {
    fn ask(&mut self, problem: &P, rng: &mut Rng, count: usize, batch: &mut Vec<P::Candidate>) {
        let random_rate = self.current_value(self.settings.random_rate, 0.0);
        let mutations = self.current_value(1.0, self.settings.mutations.into()).round() as usize;
        while batch.len() < count.min(BATCH_SIZE) {
            self.samples += 1;
            let populations = self.populations.iter_mut();
            let freshest = populations
                .min_by_key(|(_, population)| (population.samples_without_gain + 1) * population.discount);
            if let Some((&goal, population)) = freshest
                && !rng.chance(random_rate)
            {
                population.samples_without_gain += 1;
                let subproblem = Subproblem::new(problem, Some(goal));
                let parent = &population.members[rng.below(population.members.len())].candidate;
                let count = mutations.min(count - batch.len());
                batch.extend((0..count).map(|_| self.breeder.mutated(&subproblem, parent, rng)));
            } else {
                batch.push(problem.random(None, rng));
            }
        }
    }

    fn tell(&mut self, problem: &P, batch: &mut Vec<P::Candidate>, scores: &dyn Scores) {
        self.runs += batch.len() as u64;
        let size = self.current_value(self.settings.population.into(), 1.0).round() as usize;
        let is_near = |goal: &Goal| matches!(problem.standing(*goal), Standing::Open | Standing::Minor);
        let goals: Vec<Goal> = problem.goals().iter().copied().filter(is_near).collect();
        let mut fitnesses = Vec::new();
        self.populations.retain(|goal, _| is_near(goal));
        for (index, candidate) in batch.iter().enumerate() {
            scores.fitnesses(index, &goals, &mut fitnesses);
            let bulk = scores.bulk(index);
            for (&goal, &fitness) in goals.iter().zip(&fitnesses).filter(|(_, fitness)| fitness.approach == 0)
            {
                let blank = || GoalPopulation { members: Vec::new(), samples_without_gain: 0, discount: 1 };
                let population = self.populations.entry(goal).or_insert_with(blank);
                if fitness < population.members.first().map_or(Fitness::WORST, |best| best.fitness) {
                    population.samples_without_gain = 0;
                    population.discount = problem.standing(goal).discount().unwrap_or(1);
                }
                let place = population.members.partition_point(|member| member.rank() < (fitness, bulk));
                if place < size {
                    population.members.insert(place, Scored { candidate: candidate.clone(), fitness, bulk });
                }
                population.members.truncate(size);
            }
        }
    }

    fn iterations(&self) -> u64 {
        self.samples
    }
}
