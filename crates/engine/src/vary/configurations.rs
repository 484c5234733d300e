//! Large records that configure an object. Few random ones are valid, and the calls of one test have to agree on them,
//! as formatting and mounting a disk do. So they are passed from call to call whole.

use casewright_model::{DomainId, Program, Shape, Step, TestCase, Value};

use super::Varier;
use crate::Space;

/// A record with fewer members is soon found again by chance.
const MIN_MEMBERS: usize = 6;

/// The domain of the configuration that a pointer leads to, if it leads to one.
pub fn configuration_behind(program: &Program, pointer: DomainId) -> Option<DomainId> {
    let Shape::Pointer(pointer) = program.shape(pointer) else { return None };
    let fresh = pointer.fresh.as_ref()?;
    let is_large =
        matches!(program.shape(fresh.item), Shape::Record(members) if members.len() >= MIN_MEMBERS);
    (is_large && fresh.is_single() && fresh.relaxation.is_none()).then_some(fresh.item)
}

impl Space {
    /// The arguments of a step that hold a configuration of this domain and refer to no object, with their indexes.
    fn configurations_in<'s>(
        &self,
        step: &'s Step,
        record: DomainId,
    ) -> impl Iterator<Item = (usize, &'s Value)> + Clone {
        let parameters = &self.operation(step.operation).parameters;
        step.arguments.iter().enumerate().filter(move |(index, argument)| {
            let mut is_alone = self.configurations[parameters[*index].domain] == Some(record);
            if is_alone {
                argument.for_each_reference(&mut |_| is_alone = false);
            }
            is_alone && argument.buffer_len().is_some()
        })
    }
}

impl Varier<'_> {
    fn configuration_from(&mut self, test: &TestCase, record: DomainId) -> Option<Value> {
        let space = self.space;
        let found = test.steps.iter().flat_map(|step| space.configurations_in(step, record));
        self.rng.pick_from(found).map(|(_, value)| value.clone())
    }

    /// Most often a configuration that this test or another has already, if the parameter takes one.
    pub fn known_configuration(&mut self, test: &TestCase, parameter: DomainId) -> Option<Value> {
        let record = self.space.configurations[parameter]?;
        if !self.rng.one_in(4)
            && let Some(own) = self.configuration_from(test, record)
        {
            return Some(own);
        }
        let donors = self.donors;
        let donor = donors.donor(self.rng).filter(|_| self.rng.one_in(2))?;
        self.configuration_from(donor, record)
    }

    /// Changes an argument that is a configuration. Most often the steps that had the same one follow.
    pub fn change_configuration(&mut self, test: &mut TestCase, position: usize, index: usize) {
        let space = self.space;
        let parameter = space.operation(test.steps[position].operation).parameters[index].domain;
        let old = test.steps[position].arguments[index].clone();
        let known = if self.rng.one_in(16) { self.known_configuration(test, parameter) } else { None };
        let new = known.unwrap_or_else(|| {
            let mut changed = old.clone();
            self.change_value(parameter, &mut changed, 0);
            changed
        });
        let mut can_be_shared = new.buffer_len().is_some() && !self.rng.one_in(4);
        new.for_each_reference(&mut |_| can_be_shared = false);
        if can_be_shared && let Some(record) = space.configurations[parameter] {
            for other in (0..test.steps.len()).filter(|&other| other != position) {
                let same =
                    space.configurations_in(&test.steps[other], record).find(|(_, value)| **value == old);
                if let Some((index, _)) = same {
                    self.spares.step_mut(test, other).arguments[index].clone_from(&new);
                }
            }
        }
        self.spares.step_mut(test, position).arguments[index] = new;
    }
}
