//! Tabu search (Glover, 1989). It always moves, and two memories keep it from going round in circles.
//!
//! The short-term one forbids undoing a recent move, unless that beats the best so far. The long-term one counts
//! the moves of each gene. It favours the neglected ones. When the search has stalled, it goes back to the best
//! and draws the most neglected gene anew.

use std::collections::{BTreeMap, VecDeque};

use super::walker::{Move, Walker};
use crate::aim::{Aim, Candidate, Optimiser, Scored};
use crate::problem::Fitness;
use crate::rng::Rng;
use crate::settings::Local;

/// In energy: what a move that gains nothing pays if its gene has had all the moves so far.
const FREQUENCY_PENALTY: f64 = 0.5;

pub struct Tabu<C> {
    settings: Local,
    walker: Walker<C>,
    best: Scored<C>,
    /// The best since it last stalled.
    recent_best: Fitness,
    recent: VecDeque<Move>,
    /// By key.
    frequency: BTreeMap<u64, u32>,
    moves: u32,
    stalled: u32,
}

impl<C: Candidate> Tabu<C> {
    pub fn new(settings: Local, walker: Walker<C>) -> Self {
        let (best, recent_best) = (walker.at.clone(), walker.at.fitness);
        Self {
            settings,
            walker,
            best,
            recent_best,
            recent: VecDeque::new(),
            frequency: BTreeMap::new(),
            moves: 0,
            stalled: 0,
        }
    }

    fn is_tabu(&self, made: Move) -> bool {
        self.recent
            .iter()
            .any(|recent| recent.key == made.key && recent.steps.signum() != made.steps.signum())
    }

    fn frequency(&self, key: u64) -> u32 {
        self.frequency.get(&key).copied().unwrap_or(0)
    }

    fn choose(&self, aim: &Aim<C>, results: &[Scored<C>]) -> Option<usize> {
        let is_allowed = |&index: &usize| {
            results[index].fitness < self.best.fitness
                || !self.walker.moves[index].is_some_and(|made| self.is_tabu(made))
        };
        let allowed = (0..results.len()).filter(is_allowed);
        let best = allowed.clone().min_by_key(|&index| results[index].rank())?;
        if results[best].fitness < self.walker.at.fitness {
            return Some(best);
        }
        let penalised = |index: usize| {
            let share = |made: Move| f64::from(self.frequency(made.key)) / f64::from(self.moves.max(1));
            let penalty = FREQUENCY_PENALTY * self.walker.moves[index].map_or(1.0, share);
            (aim.problem.energy(results[index].fitness) + penalty, index)
        };
        allowed.map(penalised).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, index)| index)
    }

    fn diversify(&mut self, aim: &Aim<C>, rng: &mut Rng, next: &mut Vec<C>) -> bool {
        self.walker.go_to(aim, self.best.clone(), None);
        (self.recent_best, self.stalled) = (Fitness::WORST, 0);
        self.recent.clear();
        let Some(&gene) = self.walker.genes.iter().min_by_key(|gene| self.frequency(gene.key)) else {
            return false;
        };
        next.push(aim.problem.with_genes(&self.best.candidate, &[gene.redrawn(rng)]));
        self.walker.moves = vec![None];
        true
    }

    fn remember(&mut self, made: Move) {
        self.recent.push_front(made);
        self.recent.truncate(self.settings.tenure as usize);
        *self.frequency.entry(made.key).or_default() += 1;
        self.moves += 1;
    }
}

impl<C: Candidate> Optimiser<C> for Tabu<C> {
    fn step(&mut self, aim: &Aim<C>, results: &mut Vec<Scored<C>>, rng: &mut Rng, next: &mut Vec<C>) {
        self.stalled += 1;
        if let Some(index) = self.choose(aim, results) {
            let made = self.walker.moves[index];
            self.walker.go_to(aim, results.swap_remove(index), made);
            made.into_iter().for_each(|made| self.remember(made));
        } else {
            // Every neighbour was forbidden, so the oldest ban lapses early.
            self.recent.pop_back();
        }
        let here = &self.walker.at;
        if here.fitness < self.recent_best {
            (self.recent_best, self.stalled) = (here.fitness, 0);
        }
        if here.fitness < self.best.fitness {
            self.best = here.clone();
        }
        if self.stalled < self.settings.diversify_after || !self.diversify(aim, rng, next) {
            self.walker.surround(aim, self.settings.neighbours, rng, next);
        }
    }
}
