//! Test generation as a search problem. Its goals are outcomes, or while it hunts, mutants.

use casewright_model::{Hit, Outcome, TestCase, Want};
use casewright_search::{Fitness, Goal, Problem, Rng};

use crate::Space;
use crate::archive::{Archive, Class};
use crate::entry::Kept;
use crate::kills::Hunt;
use crate::vary::{Donors, Focus, NEW_VALUES, NoDonors, Varier};

pub struct Testing<'a> {
    pub space: &'a Space,
    pub archive: Archive,
    pub hunt: Hunt,
    pub is_hunting: bool,
    pub seen_words: Vec<Vec<u8>>,
    /// Whether the ordinary search has stalled, so that liberties may be tried.
    pub bold: bool,
    pub guided: bool,
}

impl Testing<'_> {
    fn varier<'a>(&'a self, rng: &'a mut Rng) -> Varier<'a> {
        let bold = self.bold && rng.one_in(4);
        let donors: &dyn Donors = if self.guided { &self.archive } else { &NoDonors };
        Varier { space: self.space, rng, donors, seen_words: &self.seen_words, bold, values_left: NEW_VALUES }
    }

    fn variant(&self, parent: &TestCase, hit: &Hit, missed: bool, rng: &mut Rng) -> TestCase {
        let function = self.space.program.sites[hit.site as usize].function;
        self.varier(rng).variant(parent, Focus { hit: *hit, function, missed })
    }

    fn pursue(&self, mutant: Goal, rng: &mut Rng) -> TestCase {
        let Some(Kept { entry, hit }) = self.hunt.lead(mutant, rng) else { return self.explore(rng) };
        let function = self.space.program.mutants[mutant as usize].function;
        self.varier(rng).variant(&entry.test, Focus { hit: *hit, function, missed: !hit.took(true) })
    }

    pub fn closest_that_returned(&self, goal: Goal) -> Option<&Kept> {
        self.archive.closest[goal as usize][..Class::Failed as usize]
            .iter()
            .flatten()
            .min_by_key(|kept| kept.hit.distance)
    }
}

impl Problem for Testing<'_> {
    type Candidate = TestCase;

    fn random(&self, rng: &mut Rng) -> TestCase {
        self.varier(rng).random_test()
    }

    fn explore(&self, rng: &mut Rng) -> TestCase {
        if self.space.program.objective.is_some()
            && rng.one_in(2)
            && let Some(Kept { entry, hit }) = self.archive.niches.pick(rng)
        {
            // On the very edge, the least move of one number may be all that is missing.
            let (variable, delta) = (rng.below(self.variables(&entry.test)), rng.between(0, 1) * 2 - 1);
            let neighbour = rng.one_in(4).then(|| self.shifted(&entry.test, variable, delta)).flatten();
            return neighbour.unwrap_or_else(|| self.variant(&entry.test, hit, false, rng));
        }
        match self.archive.stepping_stone(rng) {
            Some(Kept { entry, hit }) => {
                let missed = hit.operands[0] != hit.operands[1];
                self.variant(&entry.test, hit, missed, rng)
            }
            None => self.random(rng),
        }
    }

    fn open_goals(&self) -> &[Goal] {
        if self.is_hunting { &self.hunt.open } else { &self.archive.open }
    }

    fn staleness(&self, goal: Goal) -> u64 {
        if self.is_hunting {
            return self.hunt.staleness(goal);
        }
        let is_covered = self.archive.holders[goal as usize].is_some();
        let discount = match self.space.program.want(Outcome(goal)) {
            Want::Goal | Want::Vector if !is_covered => 1,
            _ => 6,
        };
        self.archive.effort[goal as usize].get() * discount
    }

    fn approach(&self, goal: Goal, rng: &mut Rng) -> TestCase {
        if self.is_hunting {
            return self.pursue(goal, rng);
        }
        let slots = &self.archive.closest[goal as usize];
        let preferred = [Class::Ordinary, Class::Ordinary, Class::Bold, Class::Failed][rng.below(4)];
        let Some(Kept { entry, hit }) = slots[preferred as usize].as_ref().or(slots.iter().flatten().next())
        else {
            return self.explore(rng);
        };
        self.archive.effort[goal as usize].update(|effort| effort + entry.cost);
        // The closest test may be a dead end, so go on from another that reaches the site now and then.
        let other = self.archive.holders[Outcome(goal).opposite().index()].as_ref().filter(|_| rng.one_in(8));
        self.variant(&other.unwrap_or(entry).test, hit, hit.distance > 0, rng)
    }

    fn closest(&self, goal: Goal) -> Option<(TestCase, Fitness)> {
        let kept = if self.is_hunting {
            self.hunt.closest(goal)?
        } else {
            let kept = self.closest_that_returned(goal)?;
            self.archive.effort[goal as usize].update(|effort| effort + kept.entry.cost);
            kept
        };
        Some((kept.entry.test.clone(), Fitness { approach: 0, distance: kept.hit.distance }))
    }

    fn variables(&self, test: &TestCase) -> usize {
        self.space.variable_count(test)
    }

    fn shifted(&self, test: &TestCase, variable: usize, delta: i128) -> Option<TestCase> {
        self.space.shifted(test, variable, delta)
    }
}
