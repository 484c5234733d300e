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

    fn random_move(&self, rng: &mut Rng) -> Option<(Gene, Move)> {
        let gene = rng.pick(&self.genes)?;
        let mut steps = gene.random_steps(rng);
        if rng.one_in(2) {
            steps = steps.signum() * ((i128::from(self.stride) << rng.below(4)) >> 2).max(1);
        }
        [steps, -steps]
            .into_iter()
            .find_map(|steps| Some((gene.stepped(steps)?, Move { key: gene.key, steps })))
    }

    pub fn propose(&mut self, aim: &Aim<C>, count: u32, rng: &mut Rng, next: &mut Vec<C>) {
        self.moves.clear();
        for _ in 0..count {
            let moved = if rng.one_in(MUTATION_SHARE) { None } else { self.random_move(rng) };
            next.push(match moved {
                Some((gene, _)) => aim.problem.with_genes(&self.at.candidate, &[gene]),
                None => aim.mutated(&self.at.candidate, rng),
            });
            self.moves.push(moved.map(|(_, made)| made));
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
