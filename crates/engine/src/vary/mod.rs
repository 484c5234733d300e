//! Making test cases and their variants.

mod arrays;
mod boundaries;
mod bytes;
mod dependencies;
mod genes;
mod numbers;
mod operands;
mod sequence;
mod values;

use std::sync::Arc;

use casewright_model::{Hit, Step, TestCase};
use casewright_search::Rng;

use crate::Space;
use crate::scope::Scope;

/// Recursive types would otherwise give values of any size.
const NEW_VALUES: u32 = 120;

/// Other tests to borrow from.
pub trait Donors {
    fn donor(&self, rng: &mut Rng) -> Option<&TestCase>;
}

pub struct NoDonors;

impl Donors for NoDonors {
    fn donor(&self, _: &mut Rng) -> Option<&TestCase> {
        None
    }
}

pub struct Varier<'a> {
    pub space: &'a Space,
    pub rng: &'a mut Rng,
    pub donors: &'a dyn Donors,
    /// Strings that the code was seen to compare its input with.
    pub seen_words: &'a [Vec<u8>],
    /// Whether relaxations may be taken.
    pub bold: bool,
    /// How many more values this candidate may get before new ones are the simplest.
    pub values_left: u32,
    /// Arguments outside it are left alone.
    pub scope: Option<Scope>,
}

/// Where in a test a change is most likely to matter.
#[derive(Clone, Copy)]
pub struct Focus {
    pub hit: Hit,
    /// The function that the hit is in.
    pub function: u32,
    /// Whether the hit's operands are those of a comparison that should go the other way.
    pub missed: bool,
}

impl Space {
    /// For a test whose hits are not known: its last call that can reach the function `toward`, or else any step.
    pub fn focus(&self, test: &TestCase, toward: Option<u32>, rng: &mut Rng) -> Focus {
        let reaches = |step: &Arc<Step>| self.operation(step.operation).reaches.as_slice();
        let caller =
            toward.and_then(|function| test.steps.iter().rposition(|step| reaches(step).contains(&function)));
        let position = caller.unwrap_or_else(|| rng.below(test.steps.len()));
        let function = toward.or_else(|| reaches(test.steps.get(position)?).first().copied()).unwrap_or(0);
        Focus { hit: Hit { step: position as u8, ..Hit::default() }, function, missed: false }
    }
}

impl<'a> Varier<'a> {
    /// One that takes no relaxations.
    pub fn ordinary(space: &'a Space, rng: &'a mut Rng, donors: &'a dyn Donors) -> Self {
        Self { space, rng, donors, seen_words: &[], bold: false, values_left: NEW_VALUES, scope: None }
    }

    /// Its last call is one that can reach the function `toward`.
    pub fn random_test(&mut self, toward: Option<u32>) -> TestCase {
        let mut test = TestCase::default();
        for left in (0..=self.rng.magnitude(3)).rev() {
            let end = test.steps.len();
            self.insert_any(&mut test, end, toward.filter(|_| left == 0));
            if self.rng.one_in(2) {
                self.insert_setup(&mut test, end);
            }
        }
        self.repair(&mut test);
        test
    }

    pub fn variant(&mut self, parent: &TestCase, focus: Focus) -> TestCase {
        let mut test = parent.clone();
        let changes = if self.rng.one_in(2) { 1 } else { 2 + self.rng.magnitude(6) };
        let function = focus.function;
        for _ in 0..changes {
            let count = test.steps.len();
            if count == 0 {
                self.insert_any(&mut test, 0, Some(function));
                continue;
            }
            let focused = usize::from(focus.hit.step).min(count - 1);
            let position = match self.rng.below(8) {
                0..4 => focused,
                4..7 => self.rng.below(focused + 1),
                _ => self.rng.below(count),
            };
            match self.rng.below(32) {
                26.. if self.extend(&mut test, focused, &focus.hit) => {}
                0..4 if focus.missed
                    && self.space.is_seeded
                    && self.copy_operand(&mut test, position, &focus.hit) => {}
                4..7 if self.insert_setup(&mut test, position) => {}
                7..9 => {
                    let at = position + self.rng.below(2);
                    let toward = self.rng.one_in(2).then_some(function);
                    self.insert_any(&mut test, at, toward);
                }
                9 => self.insert_any(&mut test, count, None),
                10 => self.duplicate(&mut test, position),
                11 if count > 1 => drop(test.steps.remove(position)),
                12 if self.rng.one_in(2) => self.change_repeat(&mut test, position),
                12 => self.splice(&mut test, position),
                13 => self.change_operation(&mut test, position, function),
                _ => self.change_argument(&mut test, position),
            }
        }
        self.repair(&mut test);
        test
    }
}
