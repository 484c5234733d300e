//! Ant colony optimisation for continuous domains (Socha and Dorigo, 2008).
//!
//! The pheromone is a table of the best trails. An ant picks one by its rank, and draws each number from a bell
//! around that trail's, as wide as the other trails are far. Dropping the worst trails is the evaporation.

use crate::aim::{Aim, Candidate, Optimiser, Scored};
use crate::gene::Gene;
use crate::rng::Rng;
use crate::settings::AntColony;

pub struct Colony<C> {
    settings: AntColony,
    /// Best first.
    trails: Vec<(Scored<C>, Vec<Gene>)>,
    /// The running sum of the ranks' weights.
    totals: Vec<f64>,
}

impl<C: Candidate> Colony<C> {
    pub fn new(settings: AntColony) -> Self {
        let (width, mut total) = (settings.locality * f64::from(settings.trails), 0.0);
        let totals = (0..settings.trails).map(|rank| {
            total += (-0.5 * (f64::from(rank) / width).powi(2)).exp();
            total
        });
        Self { settings, trails: Vec::new(), totals: totals.collect() }
    }

    fn ant(&self, aim: &Aim<C>, rng: &mut Rng) -> C {
        let (guide, genes) = &self.trails[rng.weighted(&self.totals)];
        let drawn = |(index, gene): (usize, &Gene)| {
            let twins = self.trails.iter().filter_map(|(_, others)| gene.twin(index, others));
            let (sum, count) =
                twins.fold((0.0, -1.0), |(sum, count), twin| (sum + gene.gap_to(twin).abs(), count + 1.0));
            Some(gene.moved(rng.normal() * self.settings.spread * sum / f64::max(count, 1.0)))
                .filter(|new| new != gene)
        };
        let changed: Vec<Gene> = genes.iter().enumerate().filter_map(drawn).collect();
        // Where all trails agree, or none is like this one, the pheromone says nothing.
        if changed.is_empty() {
            return aim.mutated(&guide.candidate, rng);
        }
        aim.problem.with_genes(&guide.candidate, &changed)
    }
}

impl<C: Candidate> Optimiser<C> for Colony<C> {
    fn step(&mut self, aim: &Aim<C>, results: &mut Vec<Scored<C>>, rng: &mut Rng, next: &mut Vec<C>) {
        let size = self.settings.trails as usize;
        if results.is_empty() {
            return aim.add_starts(size, rng, next);
        }
        for result in results.drain(..) {
            let place = self.trails.partition_point(|(trail, _)| trail.rank() < result.rank());
            if place < size {
                let genes = aim.genes(&result.candidate);
                self.trails.insert(place, (result, genes));
                self.trails.truncate(size);
            }
        }
        next.extend((0..self.settings.ants).map(|_| self.ant(aim, rng)));
    }
}
