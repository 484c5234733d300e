//! Searches that move from one candidate to a neighbour.

mod annealing;
mod avm;
mod hill;
mod neighbourhood;
mod tabu;

pub use avm::{AlternatingVariable, AvmMode};

use casewright_random::Rng;

use crate::optimiser::{Candidate, Optimiser, Scored, take_best};
use crate::settings::{Local, LocalSearch};
use crate::subproblem::Subproblem;
use neighbourhood::Neighbourhood;

/// Starts a local search of the given kind at `start`.
pub fn search_from<C: Candidate>(
    kind: LocalSearch,
    settings: Local,
    subproblem: &Subproblem<C>,
    start: Scored<C>,
    rng: &mut Rng,
) -> Box<dyn Optimiser<C>> {
    match kind {
        LocalSearch::HillClimbing => {
            Box::new(hill::HillClimbing::new(settings, Neighbourhood::new(subproblem, start)))
        }
        LocalSearch::Avm => Box::new(AlternatingVariable::new(
            subproblem,
            start.candidate,
            start.fitness,
            AvmMode::Classic,
            rng,
        )),
        LocalSearch::Annealing => {
            Box::new(annealing::Annealing::new(settings, Neighbourhood::new(subproblem, start)))
        }
        LocalSearch::Tabu => Box::new(tabu::TabuSearch::new(settings, Neighbourhood::new(subproblem, start))),
    }
}

/// A local search that starts from the best of a few random candidates, since many never come near the goal.
pub struct FromScratch<C> {
    kind: LocalSearch,
    settings: Local,
    /// The local search, once the starts have run.
    search: Option<Box<dyn Optimiser<C>>>,
}

impl<C> FromScratch<C> {
    pub fn new(kind: LocalSearch, settings: Local) -> Self {
        Self { kind, settings, search: None }
    }
}

impl<C: Candidate> Optimiser<C> for FromScratch<C> {
    fn step(
        &mut self,
        subproblem: &Subproblem<C>,
        results: &mut Vec<Scored<C>>,
        rng: &mut Rng,
        next: &mut Vec<C>,
    ) {
        if self.search.is_none() {
            self.search =
                take_best(results).map(|start| search_from(self.kind, self.settings, subproblem, start, rng));
        }
        match &mut self.search {
            Some(search) => search.step(subproblem, results, rng, next),
            None => subproblem.add_starts(self.settings.starts as usize, rng, next),
        }
    }
}
