//! Where a local search stands, and the neighbourhood around it.

use crate::aim::{Aim, Candidate, Scored};
use crate::gene::Gene;
use crate::rng::Rng;

/// One neighbour in this many is a mutation, as numbers alone cannot add a call or give a pointer a target.
const MUTATION_SHARE: usize = 4;

/// A change of one gene.
#[derive(Clone, Copy)]
pub struct Move {
    pub key: u64,
    pub steps: i128,
}

pub struct Walker<C> {
    pub at: Scored<C>,
    pub genes: Vec<Gene>,
    /// The length of the last move that gained. The next such move is likely to be about as long.
    stride: u64,
    /// For each neighbour last proposed, how it was made, unless by mutation.
    pub moves: Vec<Option<Move>>,
}

impl<C: Candidate> Walker<C> {
    pub fn new(aim: &Aim<C>, at: Scored<C>) -> Self {
        Self { genes: aim.genes(&at.candidate), at, stride: 1, moves: Vec::new() }
    }

    /// Of any order of magnitude, or of about that of the stride.
    fn random_steps(&self, gene: &Gene, rng: &mut Rng) -> i128 {
        let steps = gene.random_steps(rng);
        if rng.one_in(2) {
            steps
        } else {
            steps.signum() * ((i128::from(self.stride) << rng.below(4)) >> 2).max(1)
        }
    }

    /// False if a bound is in the way.
    fn add_step(&mut self, aim: &Aim<C>, gene: Gene, steps: i128, next: &mut Vec<C>) -> bool {
        let Some(stepped) = gene.stepped(steps) else { return false };
        next.push(aim.problem.with_genes(&self.at.candidate, &[stepped]));
        self.moves.push(Some(Move { key: gene.key, steps }));
        true
    }

    fn add_mutation(&mut self, aim: &Aim<C>, rng: &mut Rng, next: &mut Vec<C>) {
        next.push(aim.mutated(&self.at.candidate, rng));
        self.moves.push(None);
    }

    /// So many neighbours at random.
    pub fn sample(&mut self, aim: &Aim<C>, count: u32, rng: &mut Rng, next: &mut Vec<C>) {
        self.moves.clear();
        for _ in 0..count {
            let gene = rng.pick(&self.genes).copied().filter(|_| !rng.one_in(MUTATION_SHARE));
            let has_stepped = gene.is_some_and(|gene| {
                let steps = self.random_steps(&gene, rng);
                self.add_step(aim, gene, steps, next) || self.add_step(aim, gene, -steps, next)
            });
            if !has_stepped {
                self.add_mutation(aim, rng, next);
            }
        }
    }

    /// For up to so many genes: the least step and a longer one, each way, and a mutation (Díaz et al., 2008).
    pub fn surround(&mut self, aim: &Aim<C>, count: u32, rng: &mut Rng, next: &mut Vec<C>) {
        self.moves.clear();
        let first = rng.below(self.genes.len());
        for index in first..first + self.genes.len().clamp(1, count as usize) {
            if let Some(gene) = index.checked_rem(self.genes.len()).map(|index| self.genes[index]) {
                let long = self.random_steps(&gene, rng).abs().max(2);
                for steps in [long, -long, 1, -1] {
                    self.add_step(aim, gene, steps, next);
                }
            }
            self.add_mutation(aim, rng, next);
        }
    }

    pub fn go_to(&mut self, aim: &Aim<C>, neighbour: Scored<C>, made: Option<Move>) {
        if let Some(made) = made.filter(|_| neighbour.fitness < self.at.fitness) {
            self.stride = made.steps.unsigned_abs().min(u64::MAX.into()) as u64;
        }
        aim.read_genes(&neighbour.candidate, &mut self.genes);
        self.at = neighbour;
    }
}
