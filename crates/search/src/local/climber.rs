//! The alternating variable method (Korel, 1990), one evaluation at a time.

use crate::aim::{Aim, Candidate, Optimiser, Scored};
use crate::gene::Gene;
use crate::problem::Fitness;
use crate::rng::Rng;

/// A long buffer has too many variables for a hasty climber to try them all.
const MAX_FRUITLESS_VARIABLES: usize = 24;
const MAX_HASTY_EVALUATIONS: u32 = 600;

#[derive(Clone, Copy, PartialEq)]
pub enum Manner {
    /// As in the paper, except that half of the searches begin with longer probes, and floats move by rank.
    Plain,
    /// It gives up early. After a first improvement it jumps to where a straight line through the two distances
    /// meets zero, which solves a linear condition in three evaluations.
    Hasty,
}

pub struct Climber<C> {
    manner: Manner,
    current: C,
    fitness: Fitness,
    genes: Vec<Gene>,
    variable: usize,
    delta: i128,
    /// The size of the exploratory moves. Above one, they see past rounding and division.
    probe: i128,
    phase: Phase,
    fruitless: usize,
    evaluations: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Up,
    Down,
    /// Following the line; on failure, go on from this move.
    Jump(i128),
    Accelerate,
}

impl<C: Candidate> Climber<C> {
    pub fn new(aim: &Aim<C>, current: C, fitness: Fitness, manner: Manner, rng: &mut Rng) -> Self {
        let genes = aim.genes(&current);
        let probe = if rng.one_in(2) { 1 } else { 1 + i128::from(rng.magnitude(1 << 24)) };
        Self {
            manner,
            current,
            fitness,
            variable: rng.below(genes.len()),
            genes,
            delta: probe,
            probe,
            phase: Phase::Up,
            fruitless: 0,
            evaluations: 0,
        }
    }

    /// The next candidate to score, or none at a local optimum.
    pub fn propose(&mut self, aim: &Aim<C>) -> Option<C> {
        let (most_variables, most_evaluations) = match self.manner {
            Manner::Plain => (usize::MAX, u32::MAX),
            Manner::Hasty => (MAX_FRUITLESS_VARIABLES, MAX_HASTY_EVALUATIONS),
        };
        while self.fitness != Fitness::REACHED && self.evaluations < most_evaluations {
            if self.fruitless >= self.genes.len().min(most_variables) {
                if self.probe == 1 {
                    break;
                }
                (self.probe, self.fruitless) = ((self.probe / 16).max(1), 0);
                self.explore();
            }
            self.evaluations += 1;
            match self.genes.get(self.variable)?.stepped(self.delta) {
                Some(gene) => return Some(aim.problem.with_genes(&self.current, &[gene])),
                None => self.retreat(),
            }
        }
        None
    }

    pub fn learn(&mut self, aim: &Aim<C>, candidate: C, fitness: Fitness) {
        if fitness >= self.fitness {
            return self.retreat();
        }
        let exploring = matches!(self.phase, Phase::Up | Phase::Down);
        if self.manner == Manner::Hasty && exploring && fitness.approach == self.fitness.approach {
            let gain = self.fitness.distance - fitness.distance;
            self.phase = Phase::Jump(self.delta);
            self.delta *= i128::from(fitness.distance.div_ceil(gain));
        } else if let Phase::Jump(_) = self.phase {
            self.explore();
        } else {
            self.phase = Phase::Accelerate;
            self.delta = self.delta.saturating_mul(2);
        }
        aim.read_genes(&candidate, &mut self.genes);
        (self.current, self.fitness, self.fruitless) = (candidate, fitness, 0);
    }

    fn explore(&mut self) {
        (self.phase, self.delta) = (Phase::Up, self.probe);
    }

    fn retreat(&mut self) {
        match self.phase {
            Phase::Up => (self.phase, self.delta) = (Phase::Down, -self.probe),
            Phase::Down => {
                self.variable = (self.variable + 1) % self.genes.len();
                self.fruitless += 1;
                self.explore();
            }
            // The line overshot, so come back towards the move that worked.
            Phase::Jump(worked) if self.delta.abs() > 8 * worked.abs() => self.delta /= 4,
            Phase::Jump(worked) => (self.phase, self.delta) = (Phase::Accelerate, worked * 2),
            Phase::Accelerate => self.explore(),
        }
    }
}

impl<C: Candidate> Optimiser<C> for Climber<C> {
    fn step(&mut self, aim: &Aim<C>, results: &mut Vec<Scored<C>>, _: &mut Rng, next: &mut Vec<C>) {
        if let Some(result) = results.pop() {
            self.learn(aim, result.candidate, result.fitness);
        }
        next.extend(self.propose(aim));
    }
}
