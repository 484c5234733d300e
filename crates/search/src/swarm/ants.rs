//! Ant colony optimisation for continuous domains (Socha and Dorigo, 2008).
//!
//! The pheromone is a table of the best trails. An ant picks one by its rank, and draws each number from a bell
//! around that trail's, as wide as the other trails are far. Dropping the worst trails is the evaporation.

use casewright_random::Rng;

use crate::gene::Gene;
use crate::optimiser::{Candidate, Optimiser, Scored};
use crate::settings::AntColony;
use crate::subproblem::Subproblem;

/// A good candidate that ants may follow.
struct Trail<C> {
    scored: Scored<C>,
    genes: Vec<Gene>,
}

/// The algorithm `ant-colony`.
pub struct Colony<C> {
    settings: AntColony,
    /// The pheromone table, best first.
    trails: Vec<Trail<C>>,
    /// The running sum of the weights with which the trails are picked, by their rank.
    totals: Vec<f64>,
}

impl<C: Candidate> Colony<C> {
    pub fn new(settings: AntColony) -> Self {
        let width = settings.locality * f64::from(settings.trails);
        let mut total = 0.0;
        let mut totals = Vec::new();
        for rank in 0..settings.trails {
            total += (-0.5 * (f64::from(rank) / width).powi(2)).exp();
            totals.push(total);
        }
        Self { settings, trails: Vec::new(), totals }
    }

    /// A new candidate near one of the trails.
    fn ant(&self, subproblem: &Subproblem<C>, rng: &mut Rng) -> C {
        let Trail { scored: guide, genes } = &self.trails[rng.weighted(&self.totals)];
        let mut changed = Vec::new();
        for (index, gene) in genes.iter().enumerate() {
            let mut total_gap = 0.0;
            let mut trail_count = 0.0;
            for counterpart in self.trails.iter().filter_map(|trail| gene.counterpart(index, &trail.genes)) {
                total_gap += gene.gap_to(counterpart).abs();
                trail_count += 1.0;
            }
            // The guide is one of the trails, and does not count toward the mean gap.
            let other_trails = f64::max(trail_count - 1.0, 1.0);
            let drawn = gene.moved(rng.normal() * self.settings.spread * total_gap / other_trails);
            if drawn != *gene {
                changed.push(drawn);
            }
        }
        // Where all trails agree, or none is like this one, the pheromone says nothing.
        if changed.is_empty() {
            return subproblem.mutated(&guide.candidate, rng);
        }
        subproblem.problem.with_genes(&guide.candidate, &changed)
    }
}

impl<C: Candidate> Optimiser<C> for Colony<C> {
    fn step(
        &mut self,
        subproblem: &Subproblem<C>,
        results: &mut Vec<Scored<C>>,
        rng: &mut Rng,
        next: &mut Vec<C>,
    ) {
        let size = self.settings.trails as usize;
        if results.is_empty() {
            return subproblem.add_starts(size, rng, next);
        }
        for result in results.drain(..) {
            let place = self.trails.partition_point(|trail| trail.scored.rank() < result.rank());
            if place < size {
                let genes = subproblem.genes(&result.candidate);
                self.trails.insert(place, Trail { scored: result, genes });
                self.trails.truncate(size);
            }
        }
        next.extend((0..self.settings.ants).map(|_| self.ant(subproblem, rng)));
    }
}
