//! Adaptive random testing: of a few random candidates, run the one that is farthest from those that have run
//! (Chen et al., 2004). Its evolutionary form first breeds them by NSGA-II, for dispersion and for balance.

use casewright_random::Rng;

use super::executed::{ExecutedSet, InputPoint};
use crate::genetic::{Breeder, Selector};
use crate::optimiser::Candidate;
use crate::pareto::{crowded_order, keep_in_order};
use crate::problem::{Algorithm, Problem};
use crate::settings::{Art, Genetic};
use crate::subproblem::Subproblem;

/// A candidate that may be chosen to run next.
struct ArtCandidate<C> {
    candidate: C,
    point: InputPoint,
    /// The distance to the nearest candidate that has run. More is better.
    dispersion: f64,
    /// How far it would take the centre of the executed candidates from that of the space. Less is better.
    imbalance: f64,
}

/// Keeps the `count` best contenders by NSGA-II's order, best first.
fn keep_best<C>(contenders: &mut Vec<ArtCandidate<C>>, count: usize) {
    let objectives: Vec<[f64; 2]> =
        contenders.iter().map(|contender| [-contender.dispersion, contender.imbalance]).collect();
    let points: Vec<&[f64]> = objectives.iter().map(|pair| pair.as_slice()).collect();
    let order = crowded_order(&points, |objective| *objective);
    keep_in_order(contenders, &order[..count]);
}

/// The algorithms `art` and `eart`.
pub struct AdaptiveRandom {
    settings: Art,
    /// How to breed the candidates. Only the evolutionary form has these settings.
    genetic: Option<Genetic>,
    executed: ExecutedSet,
    /// How many candidates have been chosen so far.
    choices: u64,
}

impl AdaptiveRandom {
    pub fn new(settings: Art, genetic: Option<Genetic>) -> Self {
        Self { settings, genetic, executed: ExecutedSet::new(settings.memory as usize), choices: 0 }
    }

    fn assess<C: Candidate>(&self, subproblem: &Subproblem<C>, candidate: C) -> ArtCandidate<C> {
        let point = InputPoint::new(&subproblem.genes(&candidate));
        let imbalance = if self.genetic.is_some() { self.executed.imbalance(&point) } else { 0.0 };
        ArtCandidate { dispersion: self.executed.dispersion(&point), imbalance, candidate, point }
    }

    /// Breeds the contenders for a few generations, and leaves the better balanced half of the last one.
    fn evolve<C: Candidate>(
        &self,
        subproblem: &Subproblem<C>,
        genetic: Genetic,
        contenders: &mut Vec<ArtCandidate<C>>,
        rng: &mut Rng,
    ) {
        let size = contenders.len();
        let mut breeder = Breeder::new(genetic);
        let selector = Selector::by_place(genetic, size);
        keep_best(contenders, size);
        for _ in 0..self.settings.generations {
            for _ in 0..size {
                let parents =
                    [selector.pick(rng), selector.pick(rng)].map(|index| &contenders[index].candidate);
                contenders.push(self.assess(subproblem, breeder.child(subproblem, parents, rng)));
            }
            keep_best(contenders, size);
        }
        contenders.sort_by(|a, b| a.imbalance.total_cmp(&b.imbalance));
        contenders.truncate(size.div_ceil(2));
    }
}

impl<P: Problem> Algorithm<P> for AdaptiveRandom {
    fn ask(&mut self, problem: &P, rng: &mut Rng, count: usize, batch: &mut Vec<P::Candidate>) {
        let subproblem = Subproblem::new(problem, None);
        for _ in 0..count {
            let mut contenders = Vec::from_iter(
                (0..self.settings.candidates).map(|_| self.assess(&subproblem, subproblem.random(rng))),
            );
            if let Some(genetic) = self.genetic {
                self.evolve(&subproblem, genetic, &mut contenders, rng);
            }
            // Of equally distant contenders the first is taken, which `max_by` would not do.
            let farthest = contenders.into_iter().min_by(|a, b| b.dispersion.total_cmp(&a.dispersion));
            if let Some(farthest) = farthest {
                self.executed.add(farthest.point);
                batch.push(farthest.candidate);
                self.choices += 1;
            }
        }
    }

    fn iterations(&self) -> u64 {
        self.choices
    }
}
