//! Making test cases and their variants.

mod arrays;
mod bytes;
mod dependencies;
mod numbers;
mod operands;
mod sequence;
mod values;
pub mod variables;

use casewright_model::{Hit, TestCase};
use casewright_search::Rng;

use crate::Space;

/// Recursive types would otherwise give values of any size.
pub const NEW_VALUES: u32 = 120;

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
    /// Whether liberties may be taken.
    pub bold: bool,
    /// How many more values this candidate may get before new ones are the simplest.
    pub values_left: u32,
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

impl<'a> Varier<'a> {
    /// One that takes no liberties.
    pub fn ordinary(space: &'a Space, rng: &'a mut Rng, donors: &'a dyn Donors) -> Self {
        Self { space, rng, donors, seen_words: &[], bold: false, values_left: NEW_VALUES }
    }

    pub fn random_test(&mut self) -> TestCase {
        let mut test = TestCase::default();
        for _ in 0..=self.rng.magnitude(3) {
            let end = test.steps.len();
            self.insert_any(&mut test, end, None);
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
                0..4 if focus.missed && self.copy_operand(&mut test, position, &focus.hit) => {}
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
