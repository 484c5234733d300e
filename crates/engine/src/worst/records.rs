//! The best tests so far: for each cost, for each place in the code, and for the costs together.

use std::cell::Cell;
use std::sync::Arc;

use casewright_model::{Cost, FIRST_PLACE, Figures, Hit, TestCase};
use casewright_search::Rng;

use super::Question;
use crate::vary::Donors;

const MAX_FRONT: usize = 24;

pub struct Run {
    pub test: TestCase,
    pub costs: Figures,
    /// A norm of its loops' turns, in which the longest runs count most.
    pub streaks: f64,
    /// For the whole test.
    pub fuel: u32,
}

#[derive(Clone)]
pub struct Place {
    pub visits: u64,
    pub holder: Arc<Run>,
    /// The fuel spent on variants since the visits last doubled.
    pub effort: Cell<u64>,
}

pub struct Records<'a> {
    question: &'a Question,
    /// The tests that no other beats in every cost that is asked about.
    pub front: Vec<Arc<Run>>,
    /// For each place, two tests with their counts: the most visits in the measured call, and the most, to a power
    /// of two, in the calls that prepare it.
    places: Vec<Option<Place>>,
    /// Those of `places` that have a test.
    pub held: Vec<u32>,
}

impl Question {
    /// Higher is better.
    pub(super) fn merit(&self, run: &Run, cost: Cost) -> i128 {
        i128::from(run.costs[cost as usize]) * if self.wants_cheapest { -1 } else { 1 }
    }

    pub(super) fn is_as_good(&self, run: &Run, other: &Run) -> bool {
        self.costs.iter().all(|&cost| self.merit(run, cost) >= self.merit(other, cost))
    }
}

impl<'a> Records<'a> {
    pub fn new(question: &'a Question) -> Self {
        Self { question, front: Vec::new(), places: Vec::new(), held: Vec::new() }
    }

    pub fn best(&self, cost: Cost) -> Option<&Arc<Run>> {
        self.front.iter().max_by_key(|run| self.question.merit(run, cost))
    }

    pub fn place(&self, place: u32) -> Option<&Place> {
        self.places.get(place as usize)?.as_ref()
    }

    /// Gives whether the front has moved. An equal test takes the other's place, which carries the search across plateaus.
    pub fn offer(&mut self, run: &Arc<Run>) -> bool {
        let question = self.question;
        if let Some(known) = self.front.iter_mut().find(|known| question.is_as_good(known, run)) {
            if question.is_as_good(run, known) && run.fuel <= known.fuel {
                *known = Arc::clone(run);
            }
            return false;
        }
        self.front.retain(|known| !question.is_as_good(run, known));
        let is_record = question.costs.iter().any(|&cost| {
            self.best(cost).is_none_or(|best| question.merit(run, cost) > question.merit(best, cost))
        });
        if self.front.len() == MAX_FRONT {
            let is_inner = |known: &Arc<Run>| {
                !question
                    .costs
                    .iter()
                    .any(|&cost| self.best(cost).is_some_and(|best| Arc::ptr_eq(best, known)))
            };
            match self.front.iter().position(is_inner).filter(|_| is_record) {
                Some(index) => drop(self.front.remove(index)),
                None => return false,
            }
        }
        self.front.push(Arc::clone(run));
        true
    }

    /// Keeps the run for each place that it visits most. A total alone stalls where one count trades against another.
    pub fn note_places(&mut self, run: &Arc<Run>, hits: &[Hit]) {
        for hit in hits.iter().filter(|hit| hit.site >= FIRST_PLACE) {
            let before = hit.operands[0].saturating_sub(hit.distance);
            let counts =
                [hit.distance, before.checked_ilog2().map_or(0, |power| u64::from(power.min(3)) + 1)];
            for (place, count) in (hit.site as usize * 2..).zip(counts).filter(|(_, count)| *count > 0) {
                self.places.resize(self.places.len().max(place + 1), None);
                // The cheapest test may lie behind any branch, but not behind more turns of a loop.
                let count = if self.question.wants_cheapest { 1 } else { count };
                let Some(known) = &mut self.places[place] else {
                    self.places[place] =
                        Some(Place { visits: count, holder: Arc::clone(run), effort: Cell::new(0) });
                    self.held.push(place as u32);
                    continue;
                };
                // Of equals the cheapest stays, or one costly place would crowd out what the others could become.
                if count > known.visits || (count == known.visits && run.fuel <= known.holder.fuel) {
                    known
                        .effort
                        .update(|effort| if count.ilog2() > known.visits.ilog2() { 0 } else { effort });
                    (known.visits, known.holder) = (count, Arc::clone(run));
                }
            }
        }
    }
}

impl Donors for Records<'_> {
    fn donor(&self, rng: &mut Rng) -> Option<&TestCase> {
        Some(&self.place(*rng.pick(&self.held)?)?.holder.test)
    }
}
