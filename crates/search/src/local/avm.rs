//! The alternating variable method (Korel, 1990), one evaluation at a time.
//!
//! It changes one variable at a time. Small *exploratory moves* find a direction that gains, and *pattern
//! moves* of doubling length follow it. When neither direction gains, the next variable has its turn.

use casewright_random::Rng;

use crate::gene::Gene;
use crate::optimiser::{Candidate, Optimiser, Scored};
use crate::problem::Fitness;
use crate::subproblem::Subproblem;

/// The quick mode gives up after this many variables without a gain, as a long buffer has too many to try.
const MAX_FRUITLESS_VARIABLES: usize = 24;
/// The quick mode also gives up after this many evaluations.
const MAX_QUICK_EVALUATIONS: u32 = 600;

/// How closely the search keeps to the paper.
#[derive(Clone, Copy, PartialEq)]
pub enum AvmMode {
    /// The paper's search, except that half of the searches begin with longer exploratory moves, and that
    /// floats move by representable values.
    Classic,
    /// A search that gives up early, for use within `guided`. After a first gain it jumps to where a straight
    /// line through the two distances meets zero, which solves a linear condition in three evaluations.
    Quick,
}

/// The algorithm `avm`.
pub struct AlternatingVariable<C> {
    mode: AvmMode,
    /// The best candidate so far, which `fitness` and `genes` describe.
    current: C,
    fitness: Fitness,
    genes: Vec<Gene>,
    /// The index of the gene that is being changed.
    variable: usize,
    /// The steps of the next move, with their sign.
    delta: i128,
    /// The size of the exploratory moves. Above one, they see past rounding and division.
    exploratory_steps: i128,
    move_kind: MoveKind,
    /// The number of variables in a row that gave no gain.
    fruitless: usize,
    evaluations: u32,
}

/// The kind of the next move.
#[derive(Clone, Copy, PartialEq)]
enum MoveKind {
    /// An exploratory move upward.
    Up,
    /// An exploratory move downward.
    Down,
    /// A jump to where the distance should be zero. It holds the exploratory move that gained, to go on from
    /// if the jump fails.
    Jump(i128),
    /// A pattern move, twice as long as the one before it.
    Accelerate,
}

impl<C: Candidate> AlternatingVariable<C> {
    pub fn new(
        subproblem: &Subproblem<C>,
        current: C,
        fitness: Fitness,
        mode: AvmMode,
        rng: &mut Rng,
    ) -> Self {
        let genes = subproblem.genes(&current);
        let exploratory_steps = if rng.one_in(2) { 1 } else { 1 + i128::from(rng.magnitude(1 << 24)) };
        Self {
            mode,
            current,
            fitness,
            variable: rng.below(genes.len()),
            genes,
            delta: exploratory_steps,
            exploratory_steps,
            move_kind: MoveKind::Up,
            fruitless: 0,
            evaluations: 0,
        }
    }

    /// The next candidate to score, or none at a local optimum.
    pub fn propose(&mut self, subproblem: &Subproblem<C>) -> Option<C> {
        let (most_variables, most_evaluations) = match self.mode {
            AvmMode::Classic => (usize::MAX, u32::MAX),
            AvmMode::Quick => (MAX_FRUITLESS_VARIABLES, MAX_QUICK_EVALUATIONS),
        };
        while self.fitness != Fitness::REACHED && self.evaluations < most_evaluations {
            if self.fruitless >= self.genes.len().min(most_variables) {
                if self.exploratory_steps == 1 {
                    break;
                }
                self.exploratory_steps = (self.exploratory_steps / 16).max(1);
                self.fruitless = 0;
                self.explore();
            }
            self.evaluations += 1;
            match self.genes.get(self.variable)?.stepped(self.delta) {
                Some(gene) => return Some(subproblem.problem.with_genes(&self.current, &[gene])),
                None => self.retreat(),
            }
        }
        None
    }

    /// Takes the fitness of the last proposal, and chooses the next move.
    pub fn learn(&mut self, subproblem: &Subproblem<C>, candidate: C, fitness: Fitness) {
        if fitness >= self.fitness {
            return self.retreat();
        }
        let exploring = matches!(self.move_kind, MoveKind::Up | MoveKind::Down);
        if self.mode == AvmMode::Quick && exploring && fitness.approach == self.fitness.approach {
            let gain = self.fitness.distance - fitness.distance;
            self.move_kind = MoveKind::Jump(self.delta);
            self.delta *= i128::from(fitness.distance.div_ceil(gain));
        } else if let MoveKind::Jump(_) = self.move_kind {
            self.explore();
        } else {
            self.move_kind = MoveKind::Accelerate;
            self.delta = self.delta.saturating_mul(2);
        }
        subproblem.read_genes(&candidate, &mut self.genes);
        self.current = candidate;
        self.fitness = fitness;
        self.fruitless = 0;
    }

    /// Starts the exploratory moves on the current variable.
    fn explore(&mut self) {
        self.move_kind = MoveKind::Up;
        self.delta = self.exploratory_steps;
    }

    /// Chooses the next move after one that did not gain.
    fn retreat(&mut self) {
        match self.move_kind {
            MoveKind::Up => {
                self.move_kind = MoveKind::Down;
                self.delta = -self.exploratory_steps;
            }
            MoveKind::Down => {
                self.variable = (self.variable + 1) % self.genes.len();
                self.fruitless += 1;
                self.explore();
            }
            // The line overshot, so come back towards the move that worked.
            MoveKind::Jump(worked) if self.delta.abs() > 8 * worked.abs() => self.delta /= 4,
            MoveKind::Jump(worked) => {
                self.move_kind = MoveKind::Accelerate;
                self.delta = worked * 2;
            }
            MoveKind::Accelerate => self.explore(),
        }
    }
}

impl<C: Candidate> Optimiser<C> for AlternatingVariable<C> {
    fn step(
        &mut self,
        subproblem: &Subproblem<C>,
        results: &mut Vec<Scored<C>>,
        _: &mut Rng,
        next: &mut Vec<C>,
    ) {
        if let Some(result) = results.pop() {
            self.learn(subproblem, result.candidate, result.fitness);
        }
        next.extend(self.propose(subproblem));
    }
}
