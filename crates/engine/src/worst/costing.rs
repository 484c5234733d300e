//! The costliest or the cheapest call as a search problem. Its goals are the costs and the places in the code.

use std::sync::Arc;

use casewright_model::{Cost, Hit, TestCase};
use casewright_search::{Fitness, Goal, Problem, Rng};

use super::Question;
use super::records::{Place, Records, Run};
use super::walk::{Change, Walk};
use crate::Space;
use crate::vary::{Donors, Focus, NoDonors, Varier};

/// Of the candidates that aim at a place, only one in this many is not a step of the walk instead.
const PLACE_SHARE: usize = 4;
const WALK_FUEL: usize = 5000;

#[derive(Clone)]
pub struct Candidate {
    pub test: TestCase,
    /// For a variant of where the walk stands, how it was made.
    pub step: Option<Change>,
}

pub struct Costing<'a> {
    pub space: &'a Space,
    pub question: &'a Question,
    pub records: Records<'a>,
    pub walk: Walk,
    pub guided: bool,
    /// The subject has an array of numbers or records among its parameters.
    pub takes_arrays: bool,
}

impl<'a> Costing<'a> {
    fn varier(&'a self, rng: &'a mut Rng) -> Varier<'a> {
        Varier::ordinary(self.space, rng, if self.guided { &self.records as &dyn Donors } else { &NoDonors })
    }

    /// Makes a test end with the measured call, and keep to the size.
    pub fn settled(&self, mut test: TestCase, rng: &mut Rng) -> TestCase {
        let (subject, size) = (self.question.subject, self.question.size);
        let mut varier = self.varier(rng);
        if !test.steps.iter().any(|step| step.operation == subject) {
            let end = test.steps.len();
            varier.insert(&mut test, end, subject);
            varier.repair(&mut test);
        }
        test.steps.truncate(
            test.steps.iter().rposition(|step| step.operation == subject).map_or(0, |last| last + 1),
        );
        for position in 0..test.steps.len() {
            if test.steps[position].repeat > size {
                test.step_mut(position).repeat = size;
            }
            if self.question.wants_cheapest {
                varier.fill_arrays(test.step_mut(position), false);
            }
        }
        test
    }

    /// A call with random inputs of the full size, after only the calls that it needs.
    pub fn typical(&self, rng: &mut Rng) -> TestCase {
        let mut test = TestCase::default();
        let mut varier = Varier::ordinary(self.space, rng, &NoDonors);
        varier.insert(&mut test, 0, self.question.subject);
        varier.repair(&mut test);
        (0..test.steps.len()).for_each(|position| varier.fill_arrays(test.step_mut(position), true));
        varier.repair(&mut test);
        self.settled(test, rng)
    }

    fn variant(&self, parent: &Run, is_step: bool, rng: &mut Rng) -> Candidate {
        let (mut test, last) = (parent.test.clone(), parent.test.steps.len() - 1);
        let position = if rng.one_in(2) { last } else { rng.below(last + 1) };
        let change = self.walk.choose_change(rng);
        let mut varier = self.varier(rng);
        if change != Change::Any && varier.rearrange(test.step_mut(position), change == Change::Values) {
            varier.repair(&mut test);
        } else {
            let function = self.space.operation(self.question.subject).reaches.first().copied().unwrap_or(0);
            test = varier.variant(
                &test,
                Focus { hit: Hit { step: position as u8, ..Hit::default() }, function, missed: false },
            );
        }
        Candidate { test: self.settled(test, rng), step: is_step.then_some(change) }
    }

    pub fn fitness(&self, run: &Run) -> Fitness {
        let (cost, ceiling) = (run.costs[self.question.costs[0] as usize], u64::from(u32::MAX));
        Fitness {
            approach: 0,
            distance: if self.question.wants_cheapest { cost } else { ceiling.saturating_sub(cost) },
        }
    }

    fn leader(&self) -> Option<&Arc<Run>> {
        self.records.best(*self.question.costs.first().unwrap_or(&Cost::Steps))
    }
}

impl Problem for Costing<'_> {
    type Candidate = Candidate;

    fn random(&self, rng: &mut Rng) -> Candidate {
        let test = if rng.one_in(2) { self.typical(rng) } else { self.varier(rng).random_test() };
        Candidate { test: self.settled(test, rng), step: None }
    }

    fn explore(&self, rng: &mut Rng) -> Candidate {
        match &self.walk.at {
            // A costly walk gets fewer steps, so that it does not take all the time from the places.
            Some(at)
                if !self.takes_arrays
                    && rng.below(at.fuel as usize) > WALK_FUEL
                    && let Some(&goal) = rng.pick(&self.records.held) =>
            {
                self.approach(goal, rng)
            }
            Some(at) => self.variant(at, true, rng),
            None => Candidate { step: Some(Change::Any), ..self.random(rng) },
        }
    }

    fn open_goals(&self) -> &[Goal] {
        &self.records.held
    }

    /// Places that are visited often have more promise.
    fn staleness(&self, goal: Goal) -> u64 {
        self.records.place(goal).map_or(u64::MAX, |place| {
            (place.effort.get() + 1000) / u64::from(place.visits.ilog2() + 1).pow(2)
        })
    }

    fn approach(&self, goal: Goal, rng: &mut Rng) -> Candidate {
        // Arrays are where a walk does best; objects and texts need the variety of the places.
        if self.takes_arrays && !rng.one_in(PLACE_SHARE) {
            return self.explore(rng);
        }
        match self.records.place(goal).filter(|_| !rng.one_in(if self.takes_arrays { 2 } else { 16 })) {
            Some(Place { holder, effort, .. }) => {
                effort.update(|effort| effort + u64::from(holder.fuel));
                self.variant(holder, false, rng)
            }
            None => match rng.pick(&self.records.front) {
                Some(parent) => self.variant(parent, false, rng),
                None => self.random(rng),
            },
        }
    }

    fn closest(&self, _: Goal) -> Option<(Candidate, Fitness)> {
        self.leader()
            .filter(|run| self.takes_arrays || run.fuel as usize <= WALK_FUEL)
            .map(|run| (Candidate { test: run.test.clone(), step: None }, self.fitness(run)))
    }

    fn variables(&self, candidate: &Candidate) -> usize {
        self.space.variable_count(&candidate.test)
    }

    fn shifted(&self, candidate: &Candidate, variable: usize, delta: i128) -> Option<Candidate> {
        let test = self.space.shifted(&candidate.test, variable, delta)?;
        Some(Candidate { test: self.settled(test, &mut Rng::new(variable as u64, 0)), step: None })
    }
}
