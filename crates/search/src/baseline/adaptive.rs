//! Adaptive random testing: of a few random candidates, run the one that is farthest from those that have run
//! (Chen et al., 2004). Its evolutionary form first breeds them by NSGA-II, for dispersion and for balance.

use super::spread::{Point, Spread};
use crate::aim::{Aim, Candidate};
use crate::genetic::{Breeder, Selector};
use crate::pareto::{crowded_order, keep_in_order};
use crate::problem::{Algorithm, Problem};
use crate::rng::Rng;
use crate::settings::{Art, Genetic};

struct Contender<C> {
    candidate: C,
    point: Point,
    /// Negated dispersion and imbalance.
    objectives: [f64; 2],
}

pub struct AdaptiveRandom {
    settings: Art,
    /// For the evolutionary form.
    genetic: Option<Genetic>,
    spread: Spread,
    choices: u64,
}

impl AdaptiveRandom {
    pub fn new(settings: Art, genetic: Option<Genetic>) -> Self {
        Self { settings, genetic, spread: Spread::new(settings.memory as usize), choices: 0 }
    }

    fn assess<C: Candidate>(&self, aim: &Aim<C>, candidate: C) -> Contender<C> {
        let point = Point::new(&aim.genes(&candidate));
        let imbalance = self.genetic.map_or(0.0, |_| self.spread.imbalance(&point));
        Contender { objectives: [-self.spread.dispersion(&point), imbalance], candidate, point }
    }

    /// Leaves the better balanced half of the last generation.
    fn evolve<C: Candidate>(
        &self,
        aim: &Aim<C>,
        genetic: Genetic,
        contenders: &mut Vec<Contender<C>>,
        rng: &mut Rng,
    ) {
        let size = contenders.len();
        let (mut breeder, selector) = (Breeder::new(genetic), Selector::by_place(genetic, size));
        let keep_best = |contenders: &mut Vec<Contender<C>>| {
            let points: Vec<&[f64]> = contenders.iter().map(|contender| &contender.objectives[..]).collect();
            let order = crowded_order(&points, |objective| *objective);
            keep_in_order(contenders, &order[..size]);
        };
        keep_best(contenders);
        for _ in 0..self.settings.generations {
            for _ in 0..size {
                let parents =
                    [selector.pick(rng), selector.pick(rng)].map(|index| &contenders[index].candidate);
                contenders.push(self.assess(aim, breeder.child(aim, parents, rng)));
            }
            keep_best(contenders);
        }
        contenders.sort_by(|a, b| a.objectives[1].total_cmp(&b.objectives[1]));
        contenders.truncate(size.div_ceil(2));
    }
}

impl<P: Problem> Algorithm<P> for AdaptiveRandom {
    fn ask(&mut self, problem: &P, rng: &mut Rng, count: usize, batch: &mut Vec<P::Candidate>) {
        let aim = Aim::at(problem, None);
        for _ in 0..count {
            let mut contenders =
                Vec::from_iter((0..self.settings.candidates).map(|_| self.assess(&aim, aim.random(rng))));
            if let Some(genetic) = self.genetic {
                self.evolve(&aim, genetic, &mut contenders, rng);
            }
            if let Some(farthest) =
                contenders.into_iter().min_by(|a, b| a.objectives[0].total_cmp(&b.objectives[0]))
            {
                self.spread.add(farthest.point);
                batch.push(farthest.candidate);
                self.choices += 1;
            }
        }
    }

    fn iterations(&self) -> u64 {
        self.choices
    }
}
