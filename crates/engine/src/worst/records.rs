//! The best tests so far: for each cost, for each place in the code, and for the costs together.

use std::cell::Cell;
use std::sync::Arc;

use casewright_model::{Cost, Counters, Figures, TestCase};
use casewright_search::Rng;

use super::CostQuestion;
use crate::vary::Donors;

const MAX_FRONT: usize = 24;

/// A test whose measured call returned, with what that cost.
pub struct MeasuredRun {
    pub test: TestCase,
    pub costs: Figures,
    /// A norm of its loops' turns, in which the longest runs count most.
    pub streaks: f64,
    /// The fuel that the whole test used.
    pub fuel: u32,
}

/// The run with most visits to one place in the code.
#[derive(Clone)]
pub struct PlaceRecord {
    pub visits: u64,
    pub run: Arc<MeasuredRun>,
    /// The fuel spent on variants since the visits last doubled.
    pub effort: Cell<u64>,
}

/// The best runs of a search for costs.
pub struct Records<'a> {
    question: &'a CostQuestion,
    /// The tests that no other beats in every cost that is asked about.
    pub front: Vec<Arc<MeasuredRun>>,
    /// For each place, two tests with their counts: the most visits in the measured call, and the most, to a power
    /// of two, in the calls that prepare it.
    places: Vec<Option<PlaceRecord>>,
    /// The indices of those `places` that have a test.
    pub held: Vec<u32>,
}

impl CostQuestion {
    /// How good a run is in one cost. Higher is better.
    pub(super) fn merit(&self, run: &MeasuredRun, cost: Cost) -> i128 {
        i128::from(run.costs[cost as usize]) * if self.wants_cheapest { -1 } else { 1 }
    }

    pub(super) fn is_as_good(&self, run: &MeasuredRun, other: &MeasuredRun) -> bool {
        self.costs.iter().all(|&cost| self.merit(run, cost) >= self.merit(other, cost))
    }
}

impl<'a> Records<'a> {
    pub fn new(question: &'a CostQuestion) -> Self {
        Self { question, front: Vec::new(), places: Vec::new(), held: Vec::new() }
    }

    pub fn best(&self, cost: Cost) -> Option<&Arc<MeasuredRun>> {
        self.front.iter().max_by_key(|run| self.question.merit(run, cost))
    }

    pub fn place(&self, place: u32) -> Option<&PlaceRecord> {
        self.places.get(place as usize)?.as_ref()
    }

    /// Adds a run to the front unless another beats it, and gives whether the front has moved. An equal test takes the
    /// other's place, which carries the search across plateaus.
    pub fn offer(&mut self, run: &Arc<MeasuredRun>) -> bool {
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
            let is_inner = |known: &Arc<MeasuredRun>| {
                !question
                    .costs
                    .iter()
                    .any(|&cost| self.best(cost).is_some_and(|best| Arc::ptr_eq(best, known)))
            };
            match self.front.iter().position(is_inner) {
                Some(index) if is_record => drop(self.front.remove(index)),
                _ => return false,
            }
        }
        self.front.push(Arc::clone(run));
        true
    }

    /// Keeps the run for each place that it visits most. A total alone stalls where one count trades against another.
    pub fn note_places(&mut self, run: &Arc<MeasuredRun>, counters: Counters) {
        for visits in counters.places() {
            let before_call = visits.in_test.saturating_sub(visits.in_call);
            let counts =
                [visits.in_call, before_call.checked_ilog2().map_or(0, |power| u64::from(power.min(3)) + 1)];
            for (place, count) in (visits.place as usize * 2..).zip(counts).filter(|(_, count)| *count > 0) {
                self.places.resize(self.places.len().max(place + 1), None);
                // The cheapest test may lie behind any branch, but not behind more turns of a loop.
                let count = if self.question.wants_cheapest { 1 } else { count };
                let Some(known) = &mut self.places[place] else {
                    self.places[place] =
                        Some(PlaceRecord { visits: count, run: Arc::clone(run), effort: Cell::new(0) });
                    self.held.push(place as u32);
                    continue;
                };
                // Of equals the cheapest stays, or one costly place would crowd out what the others could become.
                if count > known.visits || (count == known.visits && run.fuel <= known.run.fuel) {
                    if count.ilog2() > known.visits.ilog2() {
                        known.effort.set(0);
                    }
                    known.visits = count;
                    known.run = Arc::clone(run);
                }
            }
        }
    }
}

impl Donors for Records<'_> {
    fn donor(&self, rng: &mut Rng) -> Option<&TestCase> {
        Some(&self.place(*rng.pick(&self.held)?)?.run.test)
    }
}
