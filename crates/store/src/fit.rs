//! From stored steps to a test case of today's program, which does what the stored text would do.

use std::collections::BTreeMap;
use std::sync::Arc;

use casewright_model::{MAX_STEPS, OperationId, Step, TestCase, Value};

use crate::arguments::ArgumentFitter;
use crate::renames::Renames;
use crate::{CheckSlot, Names, Parameter, Store, StoredStep};

/// Why stored steps are no test case of this program.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Misfit {
    /// A step is gone or takes something else, so the test's text has lost its meaning too.
    Call(String),
    /// An input no longer fits its domain, although the test's text may still run.
    Input(String),
}

/// A stored test as a test case of today's program.
#[derive(Debug, Clone)]
pub struct Fitted {
    pub test: TestCase,
    /// Where it has checks, except for checks of what no call can change any more.
    pub slots: Vec<CheckSlot>,
    /// What the store expects of each of those checks.
    pub results: BTreeMap<CheckSlot, String>,
    /// The position from which its steps only free what it made.
    pub cleanup: usize,
    /// Whether a search could have made it, so that it can be varied and written again.
    pub is_typical: bool,
}

/// Fits the tests of one store to today's program.
pub struct Fitter<'a> {
    names: &'a dyn Names,
    store: &'a Store,
    /// Today's value of each constant, as the bits of a 64-bit integer.
    constants: BTreeMap<String, i64>,
    /// Today's operations, by the names that the store may have for them.
    operations: BTreeMap<String, OperationId>,
    renames: Renames,
}

impl<'a> Fitter<'a> {
    /// A fitter that knows today's `constants`. A constant that is gone keeps the value that it had.
    pub fn new(names: &'a dyn Names, store: &'a Store, mut constants: BTreeMap<String, i64>) -> Self {
        for (name, value) in &store.constants {
            if let Ok(value) = value.parse() {
                constants.entry(name.clone()).or_insert(value);
            }
        }
        let renames = Renames::between(&store.members, &names.members());
        let mut operations = BTreeMap::new();
        for id in (0..names.program().operations.len()).rev() {
            operations.insert(names.operation(id), id);
        }
        for (name, id) in operations.clone() {
            if names.signature(id).is_none() {
                operations.entry(renames.undo(&name)).or_insert(id);
            }
        }
        Self { names, store, constants, operations, renames }
    }

    /// Checks that the function which a step calls is still there, and still takes the same arguments.
    fn check_call(&self, step: &StoredStep) -> Result<(), Misfit> {
        let name = &step.operation;
        let Some(before) = self.store.signatures.get(name) else { return Ok(()) };
        let now = self.operations.get(name).and_then(|&operation| self.names.signature(operation));
        let now = now.ok_or_else(|| Misfit::Call(format!("`{name}` is gone, or cannot be called")))?;
        // A parameter may get a new name, but one that moved would be given its neighbour's argument.
        let has_moved = |old: &Parameter, new: &Parameter| {
            !old.name().is_empty()
                && old.name() != new.name()
                && now.iter().any(|any| any.name() == old.name())
        };
        let is_same = before.len() == now.len()
            && before
                .iter()
                .zip(&now)
                .all(|(old, new)| self.names.is_same_type(old.ty(), new.ty()) && !has_moved(old, new));
        if is_same { Ok(()) } else { Err(Misfit::Call(format!("`{name}` has other parameters now"))) }
    }

    /// The test case that does today what these stored steps did.
    pub fn fit(&self, steps: &[StoredStep]) -> Result<Fitted, Misfit> {
        for step in steps {
            self.check_call(step)?;
        }
        if steps.len() > MAX_STEPS {
            return Err(Misfit::Input("it has too many steps".into()));
        }
        let mut fitted = Fitted {
            test: TestCase::default(),
            slots: Vec::new(),
            results: BTreeMap::new(),
            cleanup: 0,
            is_typical: true,
        };
        for (stored, id) in steps.iter().zip(0..) {
            let name = &stored.operation;
            let operation = match self.operations.get(name) {
                Some(&operation) => operation,
                None if self.names.is_optional(name) => continue,
                None => return Err(Misfit::Call(format!("`{name}` is no longer a step of tests"))),
            };
            let arguments = self.fit_arguments(stored, operation, &mut fitted)?;
            self.fit_checks(stored, operation, &mut fitted);
            let repeat = stored.times.unwrap_or(1).max(1);
            fitted.test.steps.push(Arc::new(Step { id, operation, arguments, repeat }));
            if !stored.cleanup {
                fitted.cleanup = fitted.test.steps.len();
            }
        }
        if fitted.cleanup == 0 {
            return Err(Misfit::Input("its steps are not in the store".into()));
        }
        Ok(fitted)
    }

    /// The arguments of the step that comes next in `fitted`.
    fn fit_arguments(
        &self,
        stored: &StoredStep,
        operation: OperationId,
        fitted: &mut Fitted,
    ) -> Result<Vec<Value>, Misfit> {
        let program = self.names.program();
        let mut fitter = ArgumentFitter {
            program,
            addresses: self.names.addresses(),
            constants: &self.constants,
            renames: &self.renames,
            test: &fitted.test,
            is_typical: true,
        };
        let arguments = fitter.arguments(&program.operations[operation].parameters, &stored.with);
        fitted.is_typical &= fitter.is_typical;
        arguments.map_err(|why| Misfit::Input(format!("an input of `{}` {why}", stored.operation)))
    }

    /// Adds the checks of the step that comes next in `fitted`.
    fn fit_checks(&self, stored: &StoredStep, operation: OperationId, fitted: &mut Fitted) {
        let position = fitted.test.steps.len();
        for observable in 0..self.names.program().operations[operation].observables.len() {
            let name = self.names.observable(operation, observable);
            let Some(&min_bytes) = self.renames.find(&stored.checks, &name) else { continue };
            let slot = CheckSlot { position, observable, min_bytes };
            fitted.slots.push(slot);
            if let Some(result) = self.renames.find(&stored.results, &name) {
                fitted.results.insert(slot, result.clone());
            }
        }
    }
}
