//! Tabu search (Glover, 1989). It always moves, and two memories keep it from going round in circles.
//!
//! The short-term one forbids undoing a recent move, unless that beats the best so far. The long-term one counts
//! the moves of each gene. It favours the neglected ones. When the search has stalled, it goes back to the best
//! and draws the most neglected gene anew.

use std::collections::{BTreeMap, VecDeque};

use casewright_random::Rng;

use super::neighbourhood::{GeneMove, Neighbourhood};
use crate::optimiser::{Candidate, Optimiser, Scored};
use crate::problem::Fitness;
use crate::settings::Local;
use crate::subproblem::Subproblem;

/// The energy that is added to a move without a gain, if its gene has had all the moves so far. Other genes
/// pay their share of it.
const FREQUENCY_PENALTY: f64 = 0.5;

/// The algorithm `tabu`.
pub struct TabuSearch<C> {
    settings: Local,
    neighbourhood: Neighbourhood<C>,
    best: Scored<C>,
    /// The best fitness since the search last diversified.
    recent_best: Fitness,
    /// The short-term memory: the latest moves, newest first.
    recent: VecDeque<GeneMove>,
    /// The long-term memory: how often each gene has moved, by its key.
    frequency: BTreeMap<u64, u32>,
    moves: u32,
    /// The number of steps since `recent_best` last improved.
    stalled: u32,
}

impl<C: Candidate> TabuSearch<C> {
    pub fn new(settings: Local, neighbourhood: Neighbourhood<C>) -> Self {
        let best = neighbourhood.current.clone();
        let recent_best = neighbourhood.current.fitness;
        Self {
            settings,
            neighbourhood,
            best,
            recent_best,
            recent: VecDeque::new(),
            frequency: BTreeMap::new(),
            moves: 0,
            stalled: 0,
        }
    }

    /// Whether a move would undo one of the latest moves.
    fn is_tabu(&self, made: GeneMove) -> bool {
        self.recent
            .iter()
            .any(|recent| recent.key == made.key && recent.steps.signum() != made.steps.signum())
    }

    fn frequency(&self, key: u64) -> u32 {
        self.frequency.get(&key).copied().unwrap_or(0)
    }

    /// The index of the neighbour to move to, or none if all are tabu.
    fn choose(&self, subproblem: &Subproblem<C>, results: &[Scored<C>]) -> Option<usize> {
        let is_allowed = |&index: &usize| {
            results[index].fitness < self.best.fitness
                || !self.neighbourhood.moves[index].is_some_and(|made| self.is_tabu(made))
        };
        let allowed = (0..results.len()).filter(is_allowed);
        let best = allowed.clone().min_by_key(|&index| results[index].rank())?;
        if results[best].fitness < self.neighbourhood.current.fitness {
            return Some(best);
        }
        let penalised = |index: usize| {
            let share = |made: GeneMove| f64::from(self.frequency(made.key)) / f64::from(self.moves.max(1));
            let penalty = FREQUENCY_PENALTY * self.neighbourhood.moves[index].map_or(1.0, share);
            (subproblem.problem.energy(results[index].fitness) + penalty, index)
        };
        allowed.map(penalised).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, index)| index)
    }

    /// Goes back to the best candidate, and proposes it with its most neglected gene drawn anew. Returns
    /// false if it has no genes.
    fn diversify(&mut self, subproblem: &Subproblem<C>, rng: &mut Rng, next: &mut Vec<C>) -> bool {
        self.neighbourhood.go_to(subproblem, self.best.clone(), None);
        self.recent_best = Fitness::WORST;
        self.stalled = 0;
        self.recent.clear();
        let Some(&gene) = self.neighbourhood.genes.iter().min_by_key(|gene| self.frequency(gene.key)) else {
            return false;
        };
        next.push(subproblem.problem.with_genes(&self.best.candidate, &[gene.redrawn(rng)]));
        self.neighbourhood.moves = vec![None];
        true
    }

    fn remember(&mut self, made: GeneMove) {
        self.recent.push_front(made);
        self.recent.truncate(self.settings.tenure as usize);
        *self.frequency.entry(made.key).or_default() += 1;
        self.moves += 1;
    }
}

impl<C: Candidate> Optimiser<C> for TabuSearch<C> {
    fn step(
        &mut self,
        subproblem: &Subproblem<C>,
        results: &mut Vec<Scored<C>>,
        rng: &mut Rng,
        next: &mut Vec<C>,
    ) {
        self.stalled += 1;
        if let Some(index) = self.choose(subproblem, results) {
            let made = self.neighbourhood.moves[index];
            self.neighbourhood.go_to(subproblem, results.swap_remove(index), made);
            if let Some(made) = made {
                self.remember(made);
            }
        } else {
            // Every neighbour was forbidden, so the oldest ban lapses early.
            self.recent.pop_back();
        }
        let here = &self.neighbourhood.current;
        if here.fitness < self.recent_best {
            self.recent_best = here.fitness;
            self.stalled = 0;
        }
        if here.fitness < self.best.fitness {
            self.best = here.clone();
        }
        if self.stalled < self.settings.diversify_after || !self.diversify(subproblem, rng, next) {
            self.neighbourhood.surround(subproblem, self.settings.neighbours, rng, next);
        }
    }
}
