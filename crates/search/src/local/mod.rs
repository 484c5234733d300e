//! Searches that move from one candidate to a neighbour.

mod annealing;
mod climber;
mod hill;
mod tabu;
mod walker;

pub use climber::{Climber, Manner};

use crate::aim::{Aim, Candidate, Optimiser, Scored, take_best};
use crate::rng::Rng;
use crate::settings::{Local, LocalSearch};
use walker::Walker;

pub fn search_from<C: Candidate>(
    kind: LocalSearch,
    settings: Local,
    aim: &Aim<C>,
    start: Scored<C>,
    rng: &mut Rng,
) -> Box<dyn Optimiser<C>> {
    match kind {
        LocalSearch::HillClimbing => Box::new(hill::HillClimbing::new(settings, Walker::new(aim, start))),
        LocalSearch::Avm => Box::new(Climber::new(aim, start.candidate, start.fitness, Manner::Plain, rng)),
        LocalSearch::Annealing => Box::new(annealing::Annealing::new(settings, Walker::new(aim, start))),
        LocalSearch::Tabu => Box::new(tabu::Tabu::new(settings, Walker::new(aim, start))),
    }
}

/// A local search from the best of a few starts, since many tests never come near the goal.
pub struct FromScratch<C> {
    kind: LocalSearch,
    settings: Local,
    search: Option<Box<dyn Optimiser<C>>>,
}

impl<C> FromScratch<C> {
    pub fn new(kind: LocalSearch, settings: Local) -> Self {
        Self { kind, settings, search: None }
    }
}

impl<C: Candidate> Optimiser<C> for FromScratch<C> {
    fn step(&mut self, aim: &Aim<C>, results: &mut Vec<Scored<C>>, rng: &mut Rng, next: &mut Vec<C>) {
        if self.search.is_none() {
            self.search =
                take_best(results).map(|start| search_from(self.kind, self.settings, aim, start, rng));
        }
        match &mut self.search {
            Some(search) => search.step(aim, results, rng, next),
            None => aim.add_starts(self.settings.starts as usize, rng, next),
        }
    }
}
