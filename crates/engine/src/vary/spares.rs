//! The memory of tests that have run, from which the next ones are made.
//!
//! Nearly every candidate is dropped after one run. To allocate and free its parts is much of the work for a fast
//! subject.

use std::cell::RefCell;
use std::sync::Arc;

use casewright_model::{OperationId, Step, TestCase, Value};

/// The most spare tests, and the most spare steps of one operation. That is more than a batch usually needs.
const MAX_SPARES: usize = 2048;

/// Tests and steps that nothing refers to any more. What they held never shows in what is made of them.
#[derive(Default)]
pub struct Spares {
    /// Tests without steps.
    tests: RefCell<Vec<TestCase>>,
    /// For each operation, steps of it. Their arguments have much the same shapes as those that replace them.
    steps: RefCell<Vec<Vec<Arc<Step>>>>,
}

impl Spares {
    /// Empties a batch, and keeps what can be used again.
    pub fn recycle(&self, batch: &mut Vec<TestCase>) {
        let mut tests = self.tests.borrow_mut();
        for mut test in batch.drain(..) {
            while let Some(step) = test.steps.pop() {
                self.recycle_step(step);
            }
            if tests.len() < MAX_SPARES {
                tests.push(test);
            }
        }
    }

    #[inline]
    pub fn recycle_step(&self, step: Arc<Step>) {
        if Arc::strong_count(&step) > 1 {
            return;
        }
        let mut steps = self.steps.borrow_mut();
        if steps.len() <= step.operation {
            steps.resize_with(step.operation + 1, Vec::new);
        }
        let of_operation = &mut steps[step.operation];
        if of_operation.len() < MAX_SPARES {
            of_operation.push(step);
        }
    }

    /// A test without steps.
    pub fn empty_test(&self) -> TestCase {
        self.tests.borrow_mut().pop().unwrap_or_default()
    }

    /// A step of an operation that is not shared. All else in it is left over, and has to be set.
    #[inline]
    pub fn step(&self, operation: OperationId) -> Arc<Step> {
        let spare = self.steps.borrow_mut().get_mut(operation).and_then(Vec::pop);
        spare.unwrap_or_else(|| Arc::new(Step { id: 0, operation, arguments: Vec::new(), repeat: 1 }))
    }

    /// Does what [`TestCase::step_mut`] does, but copies a shared step into a spare one.
    #[inline]
    pub fn step_mut<'t>(&self, test: &'t mut TestCase, position: usize) -> &'t mut Step {
        let step = &mut test.steps[position];
        if Arc::strong_count(step) == 1 {
            return Arc::make_mut(step);
        }
        let original = std::mem::replace(step, self.step(step.operation));
        overwrite(step, &original)
    }

    /// Appends a copy of a step to a test, without sharing it first.
    #[inline]
    pub fn push_copy<'t>(&self, test: &'t mut TestCase, original: &Step) -> &'t mut Step {
        overwrite(test.steps.push_mut(self.step(original.operation)), original)
    }
}

/// Makes a spare step equal to another of the same operation.
#[inline]
fn overwrite<'s>(spare: &'s mut Arc<Step>, original: &Step) -> &'s mut Step {
    let copy = Arc::make_mut(spare);
    copy.id = original.id;
    copy.repeat = original.repeat;
    copy_values(&mut copy.arguments, &original.arguments);
    copy
}

/// Makes `targets` equal to `sources`, in the memory that they have where it fits.
#[inline]
fn copy_values(targets: &mut Vec<Value>, sources: &[Value]) {
    if targets.len() != sources.len() {
        targets.resize_with(sources.len(), Value::default);
    }
    for (target, source) in targets.iter_mut().zip(sources) {
        match (target, source) {
            (Value::Int(target), Value::Int(source)) => *target = *source,
            (target, source) => copy_value(target, source),
        }
    }
}

#[inline(never)]
fn copy_value(target: &mut Value, source: &Value) {
    match (target, source) {
        (Value::List(targets), Value::List(sources)) => copy_values(targets, sources),
        (Value::Items { head, len }, Value::Items { head: source_head, len: source_len }) => {
            copy_values(head, source_head);
            *len = *source_len;
        }
        (Value::Bytes { head, len }, Value::Bytes { head: source_head, len: source_len }) => {
            head.clone_from(source_head);
            *len = *source_len;
        }
        (target, source) => *target = source.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn test_with(id: u8, arguments: Vec<Value>) -> TestCase {
        TestCase { steps: vec![Arc::new(Step { id, operation: 3, arguments, repeat: 1 + u32::from(id) })] }
    }

    #[test]
    fn nothing_of_a_spare_step_shows_in_a_copy() {
        let values = [
            Value::Zero,
            Value::Int(7),
            Value::Int(8),
            Value::List(vec![Value::Int(1), Value::Float(2.0)]),
            Value::List(vec![Value::Int(3)]),
            Value::Bytes { head: b"long".to_vec(), len: 9 },
            Value::Bytes { head: b"a".to_vec(), len: 1 },
            Value::Items { head: vec![Value::Int(4)], len: 5 },
            Value::Items { head: Vec::new(), len: 2 },
        ];
        for (old, new) in values.iter().flat_map(|old| values.iter().map(move |new| (old, new))) {
            let spares = Spares::default();
            spares.recycle(&mut vec![test_with(1, vec![old.clone()])]);
            let parent = test_with(2, vec![new.clone()]);
            let mut variant = parent.clone();

            spares.step_mut(&mut variant, 0);

            assert_eq!(variant, parent);
            assert!(!Arc::ptr_eq(&variant.steps[0], &parent.steps[0]));
        }
    }

    #[test]
    fn a_step_that_a_kept_test_shares_is_not_recycled() {
        let spares = Spares::default();
        let kept = test_with(1, vec![Value::Int(7)]);
        spares.recycle(&mut vec![kept.clone()]);
        assert!(!Arc::ptr_eq(&spares.step(3), &kept.steps[0]));
    }
}
