//! The alternating variable method (Korel, 1990), one evaluation at a time.
//!
//! It departs from the paper in one way: after a first improvement it jumps to where a straight line through
//! the two distances meets zero, which solves a linear condition in three evaluations.

use crate::{Fitness, Goal, Problem, Rng};

/// A long buffer has too many variables to try them all.
const MAX_FRUITLESS_VARIABLES: usize = 24;
const MAX_EVALUATIONS: u32 = 600;

pub struct Climber<C> {
    pub goal: Goal,
    current: C,
    fitness: Fitness,
    variables: usize,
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

impl<C: Clone> Climber<C> {
    pub fn start<P: Problem<Candidate = C>>(problem: &P, goal: Goal, rng: &mut Rng) -> Option<Self> {
        let (current, fitness) = problem.closest(goal)?;
        let variables = problem.variables(&current);
        let probe = if rng.one_in(2) { 1 } else { 1 + i128::from(rng.magnitude(1 << 24)) };
        (variables > 0).then(|| Self {
            goal,
            current,
            fitness,
            variables,
            variable: rng.below(variables),
            delta: probe,
            probe,
            phase: Phase::Up,
            fruitless: 0,
            evaluations: 0,
        })
    }

    /// The next candidate to score, or none at a local optimum.
    pub fn propose<P: Problem<Candidate = C>>(&mut self, problem: &P) -> Option<C> {
        while self.fitness != Fitness::REACHED && self.evaluations < MAX_EVALUATIONS {
            if self.fruitless >= self.variables.min(MAX_FRUITLESS_VARIABLES) {
                if self.probe == 1 {
                    break;
                }
                (self.probe, self.fruitless) = ((self.probe / 16).max(1), 0);
                self.explore();
            }
            self.evaluations += 1;
            match problem.shifted(&self.current, self.variable, self.delta) {
                Some(candidate) => return Some(candidate),
                None => self.retreat(),
            }
        }
        None
    }

    pub fn learn(&mut self, candidate: &C, fitness: Fitness) {
        if fitness >= self.fitness {
            return self.retreat();
        }
        let exploring = matches!(self.phase, Phase::Up | Phase::Down);
        if exploring && fitness.approach == self.fitness.approach {
            let gain = self.fitness.distance - fitness.distance;
            self.phase = Phase::Jump(self.delta);
            self.delta *= i128::from(fitness.distance.div_ceil(gain));
        } else if let Phase::Jump(_) = self.phase {
            self.explore();
        } else {
            self.phase = Phase::Accelerate;
            self.delta = self.delta.saturating_mul(2);
        }
        (self.current, self.fitness, self.fruitless) = (candidate.clone(), fitness, 0);
    }

    fn explore(&mut self) {
        (self.phase, self.delta) = (Phase::Up, self.probe);
    }

    fn retreat(&mut self) {
        match self.phase {
            Phase::Up => (self.phase, self.delta) = (Phase::Down, -self.probe),
            Phase::Down => {
                self.variable = (self.variable + 1) % self.variables;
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
